"""Which features matter: held-out permutation importance, coefficients and the lasso path."""

import numpy as np
import polars as pl

from analysis.methods.regression.fitting import Scope, Validation, some_of
from analysis.methods.regression.params import LINEAR
from attributes.track import Floats, Ints

MOST_ROWS, LEAST_ROWS = 50_000, 2_000
PREDICTIONS = 500_000
"""For each method, over all features."""
SHUFFLED_ROWS = 20_000
"""Few rows are shuffled several times, until there are about this many."""
MOST_SHUFFLES = 5


def importance_table(validation: Validation) -> pl.DataFrame:
    """The held-out R² that a model loses when a feature takes its values from other rows."""
    design, methods = validation.design, validation.params.chosen_methods
    groups = design.columns.groups()
    budget = max(min(PREDICTIONS // len(groups), MOST_ROWS), LEAST_ROWS)
    sample = some_of(design.rows, budget, validation.work.rng)
    shuffles = max(min(min(budget, SHUFFLED_ROWS) // len(sample), MOST_SHUFFLES), 1)
    rises, weights = [], []
    for scope in validation.scopes:
        rows = sample[(sample >= scope.rows.start) & (sample < scope.rows.stop)]
        for count, rise in shuffled_errors(validation, scope, rows, shuffles, list(groups.values())):
            weights.append(count)
            rises.append(rise / count)
    # The sample's own variance: whether it happened to catch the tallest peaks then matters less.
    variance = design.y[sample].var() or validation.whole.spread[-1] ** 2
    losses = np.array(rises) / variance
    return pl.DataFrame(
        {
            "method": [method for method in methods for _ in groups],
            "feature": list(groups) * len(methods),
            "importance": np.average(losses, 0, weights).ravel(),
            "lowest": losses.min(0).ravel(),
            "highest": losses.max(0).ravel(),
        }
    ).sort(pl.col("method").cast(pl.Enum(methods)), -pl.col("importance"), maintain_order=True)


def shuffled_errors(
    validation: Validation, scope: Scope, rows: Ints, shuffles: int, groups: list[Ints]
) -> list[tuple[int, Floats]]:
    """For each fold: its number of rows, and the rise of their RSS with shape (methods, groups)."""
    x, y = validation.design.read(rows), validation.design.y[rows]
    takers = np.tile(np.arange(len(rows)), shuffles)
    # Donors come from all folds: within one, a slow feature such as the chromosome may hardly vary.
    donors = np.concatenate([validation.work.rng.permutation(len(rows)) for _ in range(shuffles)])
    folds = scope.folds.of[rows - scope.rows.start][takers]

    def on_fold(fold: int) -> tuple[int, Floats]:
        own, other, observed = x[takers[folds == fold]], x[donors[folds == fold]], y[takers[folds == fold]]
        models = [scope.models[method][fold] for method in validation.params.chosen_methods]

        def errors(columns: Ints) -> list[float]:
            mixed = own.copy()
            mixed[:, columns] = other[:, columns]
            return [np.square(model.predict(mixed) - observed).sum() for model in models]

        return len(own), (np.array([errors(columns) for columns in groups]) - errors(np.empty(0, np.int64))).T

    return validation.work.map(on_fold, np.unique(folds).tolist())


def coefficient_tables(validation: Validation) -> dict[str, pl.DataFrame]:
    """Of the linear models of all rows. Those for the pages are standardised, and so give away no value."""
    names = validation.design.columns.names
    keys = {"method": pl.String, "chrom": pl.String, "feature": pl.String}
    rows, steps = [], []
    for scope in validation.scopes:
        problem = scope.linear.whole
        for method in (method for method in LINEAR if method in scope.final):
            model = scope.final[method]
            values = zip(names, model.coefficients.tolist(), problem.standardised(model).tolist(), strict=True)
            rows += [(method, scope.chrom, *own) for own in [("(intercept)", model.intercept, None), *values]]
        if "lasso" in scope.final:
            penalties, chosen = (problem.thresholds * problem.spread[-1]).tolist(), scope.final["lasso"].penalty
            steps += [
                ("lasso", scope.chrom, name, penalty, weight, penalty == chosen)
                for name, weights in zip(names, problem.rough_lasso.T.tolist(), strict=True)
                for penalty, weight in zip(penalties, weights, strict=True)
            ]
    coefficients = pl.DataFrame(rows, keys | dict.fromkeys(["coefficient", "standardised"], pl.Float64), orient="row")
    path = pl.DataFrame(
        steps, keys | {"penalty": pl.Float64, "standardised": pl.Float64, "chosen": pl.Boolean}, orient="row"
    )
    return {
        "coefficients": coefficients,
        "_coefficients": coefficients.drop("coefficient").drop_nulls("standardised"),
        "lasso_path": path.drop("method"),
    }
