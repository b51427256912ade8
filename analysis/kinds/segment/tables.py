"""The tables of a result."""

import numpy as np
import polars as pl

from analysis.kinds.segment.evaluate import Evaluation
from analysis.kinds.segment.labels import ACTIVE, INACTIVE
from analysis.kinds.segment.learn import Examples
from analysis.kinds.segment.model import STATE_NAMES, Trained
from analysis.kinds.segment.scores import Rates, rates_of
from analysis.stats import roc
from attributes.track import Floats, Ints


def segments_of(model: Trained, examples: Examples, active: np.ndarray, posterior: Floats) -> pl.DataFrame:
    """The active runs, ranked by the log-odds of their strongest stretches, since posteriors saturate."""
    firsts, lasts = examples.series.runs(active)
    counts = lasts - firsts + 1
    odds = model.log_emissions[:, ACTIVE] - model.log_emissions[:, INACTIVE]
    log_odds = strongest_stretches(odds[examples.symbols[active]], counts)
    chance = np.add.reduceat(posterior[active], np.cumsum(counts) - counts)
    table = examples.series.frame(firsts, lasts, log_odds=log_odds, posterior=chance / counts, observations=counts)
    table = table.sort("log_odds", descending=True, maintain_order=True)
    return table.insert_column(3, pl.int_range(1, pl.len() + 1).alias("rank"))


def strongest_stretches(odds: Floats, counts: Ints) -> Floats:
    """For each run of `counts` values, the highest sum of consecutive ones.

    Tuned calls reach far into the background around a strong region, and the whole sum would rank those last.
    """
    after = pl.col("odds").cum_sum()
    best = (after - (after - pl.col("odds")).cum_min()).max()
    runs = pl.DataFrame({"run": np.arange(len(counts)).repeat(counts), "odds": odds})
    return runs.group_by("run", maintain_order=True).agg(best)["odds"].to_numpy()


def model_tables(model: Trained) -> dict[str, pl.DataFrame]:
    names = STATE_NAMES[: len(model.emissions)]
    emissions = {"lower": model.edges[:-1], "upper": model.edges[1:], **dict(zip(names, model.emissions, strict=True))}
    tables = {
        "emissions": pl.DataFrame(emissions),
        "transitions": pl.DataFrame({"from": names, **dict(zip(names, np.transpose(model.transitions), strict=True))}),
    }
    if model.threshold:
        tables["threshold"] = pl.DataFrame([model.threshold.model_dump()])
    if model.hazards:
        hazards = np.array(model.hazards)
        chances = hazards * np.cumprod(1 - hazards, axis=1) / (1 - hazards)
        lengths = np.arange(1, hazards.shape[1] + 1)
        tables["lengths"] = pl.DataFrame({"observations": lengths, "inactive": chances[0], "active": chances[1]})
    return tables


def evaluation_tables(evaluation: Evaluation) -> dict[str, pl.DataFrame]:
    """The tables of the test. Folds are pooled by adding their counts, and the three main methods always have a row."""
    pooled: list[dict[str, object]] = []
    per_fold = []
    curves = [pl.DataFrame(schema={"method": pl.String, "false_positive_rate": pl.Float64, "sensitivity": pl.Float64})]

    def row(method: str, totals: Ints, called: Ints) -> dict[str, object]:
        rates = rates_of(totals, called)._asdict()
        return {"method": method, **rates, "active": totals[ACTIVE], "inactive": totals[INACTIVE]}

    for method in dict.fromkeys(["hmm", "hmm_tuned", "threshold", *(score.method for score in evaluation.scores)]):
        scores = [score for score in evaluation.scores if score.method == method]
        if not scores:
            pooled.append({"method": method})
            continue
        per_fold += [row(method, score.totals, score.called) | {"fold": score.fold + 1} for score in scores]
        totals, called = np.sum([(score.totals, score.called) for score in scores], axis=0)
        levels = np.sum([score.by_level for score in scores], axis=0)
        ranked = np.repeat(np.arange(len(levels)), 2), np.tile([False, True], len(levels)), levels.ravel()
        youdens = [rates_of(score.totals, score.called).youden for score in scores]
        spread = {"youden_min": np.fmin.reduce(youdens), "youden_max": np.fmax.reduce(youdens)}
        pooled.append(row(method, totals, called) | spread | {"auc": roc.auc(*ranked)})
        if totals.all():
            points = roc.curve(*ranked, most=400)
            curves.append(pl.DataFrame({"method": method, "false_positive_rate": points[0], "sensitivity": points[1]}))
    rates, counts = dict.fromkeys(Rates._fields, pl.Float64), {"active": pl.Int64, "inactive": pl.Int64}
    more = dict.fromkeys(("auc", "youden_min", "youden_max"), pl.Float64)
    learning = {"share": pl.Float64, "repeat": pl.Int64, "observations": pl.Int64, "youden": pl.Float64}
    tables = {
        "evaluation": pl.DataFrame(pooled, {"method": pl.String, **rates, **more, **counts}),
        "folds": pl.DataFrame(per_fold, {"method": pl.String, "fold": pl.Int64, **rates, **counts}),
        "roc": pl.concat(curves),
        "learning_curve": pl.DataFrame(evaluation.learning, learning, orient="row"),
    }
    if evaluation.rounds:
        tables["rounds"] = pl.DataFrame(evaluation.rounds, orient="row").with_columns(gain=pl.col("youden").diff())
    return {name: table.fill_nan(None) for name, table in tables.items()}
