"""How well the held-out predictions fit: by method, by chromosome and by fold."""

import numpy as np
import polars as pl

from analysis.engine.work import Work, in_batches
from analysis.methods.regression.fitting import Stratum, Validation
from analysis.stats import correlation
from analysis.stats.densities import even_edges
from analysis.stats.linear import LinearModel
from analysis.stats.scaling import Model
from attributes.track import Floats, Ints

DENSITY_CELLS, DENSITY_RUN = 60, 2**17


def score_tables(validation: Validation) -> dict[str, pl.DataFrame]:
    matrix, names = validation.matrix, validation.work.layout.chroms
    firsts, stops = np.array([(rows.start, rows.stop) for rows in matrix.spans.values()]).T.copy()
    places = np.arange(matrix.rows + 1)
    total = validation.whole.scatter[-1, -1]

    def on_method(method: str) -> tuple[pl.DataFrame, pl.DataFrame, tuple]:
        predicted = validation.predictions[method]
        pairs = correlation.Observations(places[:-1], places[1:], matrix.y, predicted)
        moments = correlation.moments(pairs, firsts, stops, False)
        squares = (predicted - matrix.y) ** 2
        rss = np.add.reduceat(squares, firsts)
        # The mean's prediction changes from fold to fold only, so its r would be an artefact of the folds.
        defined = np.nan if method == "mean" else 1
        r = np.where(moments.n > 2, moments.r, np.nan) * defined
        r2 = 1 - rss / np.where(moments.xx > 0, moments.xx, np.nan)
        columns = {"chrom": [names[number] for number in matrix.spans], "r": r, "rss": rss, "r2": r2}
        return (
            pl.DataFrame({"method": method, **columns, "n": stops - firsts}),
            pl.concat(fold_table(stratum, method, squares) for stratum in validation.strata),
            (method, float(moments.pooled().r[0] * defined), rss.sum(), 1 - rss.sum() / total, matrix.rows),
        )

    chromosomes, folds, methods = zip(
        *in_batches(on_method, list(validation.predictions), validation.work, 4), strict=True
    )
    by_chromosome, by_fold = (pl.concat(frames).fill_nan(None) for frames in (chromosomes, folds))
    table = pl.DataFrame(list(methods), ["method", "r", "rss", "r2", "n"], orient="row").fill_nan(None)
    for more in (training_scores(by_fold, validation), ranges(by_chromosome)):
        table = table.join(more, "method", maintain_order="left")
    table = table.insert_column(5, (pl.col("rss") / pl.col("n")).sqrt().alias("rmse"))
    return {"methods": table, "chromosomes": by_chromosome, "folds": by_fold}


def fold_table(stratum: Stratum, method: str, squares: Floats) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "method": method,
            "chrom": pl.Series([stratum.chrom] * stratum.folds.count, dtype=pl.String),
            "fold": np.arange(stratum.folds.count) + 1,
            "n": np.bincount(stratum.folds.of),
            "rss": np.bincount(stratum.folds.of, squares[stratum.rows]),
            "training_r2": 1 - np.array(stratum.training_error[method]),
            "tuned": pl.Series([tuned_value(model) for model in stratum.models[method]], dtype=pl.Float64),
        }
    )


def tuned_value(model: Model) -> float | None:
    """The penalty of ridge or lasso, or SVR's gamma."""
    return model.penalty if isinstance(model, LinearModel) else getattr(getattr(model, "inner", None), "gamma", None)


def training_scores(folds: pl.DataFrame, validation: Validation) -> pl.DataFrame:
    """Training R² on the scale of the held-out one: with a model per chromosome, its level counts as explained."""
    total = validation.whole.scatter[-1, -1]
    shares = [stratum.linear.whole.gram.scatter[-1, -1] / total for stratum in validation.strata]
    counts = [stratum.folds.count for stratum in validation.strata]
    weights = np.repeat(np.divide(shares, counts), counts)
    of_mean = folds.filter(method="mean")["rss"].to_numpy()
    rows = [
        (
            method,
            1 - weights @ (1 - scores["training_r2"].fill_null(0).to_numpy()),
            None if method == "mean" else int((scores["rss"].to_numpy() < of_mean).sum()),
        )
        for (method,), scores in folds.group_by("method", maintain_order=True)
    ]
    table = pl.DataFrame(rows, ["method", "training_r2", "folds_won"], orient="row")
    return table.with_columns(pl.col("training_r2").round(12))


def ranges(chromosomes: pl.DataFrame) -> pl.DataFrame:
    """The lowest, mean and highest of r and RSS over chromosomes, without those of a few points."""
    chromosomes = chromosomes.filter(correlation.count_in_range(chromosomes["n"].to_numpy()))
    return pl.concat(
        scores.select(
            pl.col("method").first(),
            *(
                getattr(pl.col(score), statistic)().alias(f"{score}_{statistic}")
                for score in ("r", "rss")
                for statistic in ("min", "mean", "max")
            ),
        )
        for scores in chromosomes.partition_by("method")
    )


def density_table(observed: Floats, predictions: dict[str, Floats], work: Work) -> pl.DataFrame:
    """Counts of observed against predicted, on one grid for all methods. What lies beyond it is in its outer cells."""
    step = len(observed) // 1_000_000 + 1
    low, high = np.quantile(observed[::step], [0.0005, 0.9995])
    if low == high:
        low, high = observed.min(), observed.max()
    low, high = low - 0.1 * (high - low), high + 0.02 * (high - low)
    are_whole = np.array_equal(observed[::step], observed[::step].round()) and high - low > 10
    edges = even_edges(low, high, DENSITY_CELLS, of_whole_numbers=are_whole)
    low, width, cells = edges[0], edges[1] - edges[0], len(edges) - 1

    def cell_of(values: Floats) -> np.ndarray:
        return np.clip((values - low) / width, 0, cells - 1).astype(np.int32)

    def on_run(first: int) -> Ints:
        run = slice(first, first + DENSITY_RUN)
        rows = cell_of(observed[run])
        grids = (cell_of(values[run]) * cells + rows for values in predictions.values())
        return np.array([np.bincount(grid, minlength=cells**2) for grid in grids])

    counts = np.sum(work.map(on_run, range(0, len(observed), DENSITY_RUN)), axis=0)
    columns = {"method": list(predictions), "counts": [grid.tolist() for grid in counts]}
    return pl.DataFrame({**columns, "low": low, "width": width, "cells": cells})
