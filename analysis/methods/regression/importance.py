"""Which features matter: held-out permutation importance, coefficients and the lasso path."""

import numpy as np
import polars as pl

from analysis.methods.regression.fitting import Stratum, Validation, some_of
from analysis.methods.regression.params import LINEAR
from analysis.stats.ranks import largest
from analysis.stats.scaling import Model
from attributes.track import Floats, Ints

MOST_ROWS, LEAST_ROWS = 50_000, 2_000
PREDICTIONS = 500_000
"""For each method, over all features."""
SHUFFLED_ROWS = 20_000
"""Few rows are shuffled several times, until there are about this many."""
MOST_SHUFFLES = 5
EXTREME_SHARE = 0.02


def weighted_sample(y: Floats, budget: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Some rows in order, and how many each stands for. The most extreme are all in, since they may decide R²."""
    rows = some_of(len(y), budget, rng)
    if len(rows) == len(y):
        return rows, np.ones(len(y))
    extremes = largest(np.abs(y - y.mean()), int(EXTREME_SHARE * budget))
    rows = np.union1d(rows, extremes)
    return rows, np.where(np.isin(rows, extremes), 1, (len(y) - len(extremes)) / (len(rows) - len(extremes)))


def importance_table(validation: Validation) -> pl.DataFrame:
    """The held-out R² that a model loses when a feature takes its values from other rows, and which way it acts."""
    matrix, methods = validation.matrix, validation.params.chosen_methods
    groups = matrix.columns.groups()
    budget = max(min(PREDICTIONS // len(groups), MOST_ROWS), LEAST_ROWS)
    sample, stands_for = weighted_sample(matrix.y, budget, validation.work.rng)
    shuffles = max(min(min(budget, SHUFFLED_ROWS) // len(sample), MOST_SHUFFLES), 1)
    sums, weights = [], []
    for stratum in validation.strata:
        here = (sample >= stratum.rows.start) & (sample < stratum.rows.stop)
        for count, found in shuffled_errors(
            validation, stratum, sample[here], stands_for[here], shuffles, list(groups.values())
        ):
            weights.append(count)
            sums.append(found)
    rises, along, moved = (np.array(sums)[..., part] for part in range(3))
    losses = rises / np.reshape(weights, (-1, 1, 1)) / validation.whole.spread[-1] ** 2
    with np.errstate(invalid="ignore"):
        direction = along.sum(0) / moved.sum(0)
    return pl.DataFrame(
        {
            "method": [method for method in methods for _ in groups],
            "feature": list(groups) * len(methods),
            "importance": np.average(losses, 0, weights).ravel(),
            "lowest": losses.min(0).ravel(),
            "highest": losses.max(0).ravel(),
            "direction": pl.Series(direction.ravel(), nan_to_null=True),
        }
    ).sort(pl.col("method").cast(pl.Enum(methods)), -pl.col("importance"), maintain_order=True)


def shuffled_errors(
    validation: Validation, stratum: Stratum, rows: Ints, stands_for: Floats, shuffles: int, groups: list[Ints]
) -> list[tuple[float, Floats]]:
    """For each fold: the rows that it stands for, and three sums with shape (methods, groups, 3).

    They are the rise of the RSS, how far predictions moved along with the feature, and how far they moved at all.
    """
    x, y = validation.matrix.read(rows), validation.matrix.y[rows]
    takers = np.tile(np.arange(len(rows)), shuffles)
    # Donors come from all folds: within one, a slow feature such as the chromosome may hardly vary.
    donors = np.concatenate([validation.work.rng.permutation(len(rows)) for _ in range(shuffles)])
    folds = stratum.folds.of[rows - stratum.rows.start][takers]

    # An extreme row gives its values once and takes once, as it would among all rows.
    of_pairs = np.minimum(stands_for[takers], stands_for[donors])

    def on_fold(fold: int) -> tuple[float, Floats]:
        held_out = folds == fold
        weights = of_pairs[held_out]
        original, donated, observed = x[takers[held_out]], x[donors[held_out]], y[takers[held_out]]
        models = [stratum.models[method][fold] for method in validation.params.chosen_methods]
        unknown = np.full(len(observed), np.nan)
        steps = np.sign([donated[:, some[0]] - original[:, some[0]] if len(some) == 1 else unknown for some in groups])

        def changes(model: Model) -> Floats:
            before, after = model.predict(original), np.array(list(model.swapped(original, donated, groups)))
            rise = np.square(after - observed) - np.square(before - observed)
            return np.column_stack([part @ weights for part in (rise, (after - before) * steps, abs(after - before))])

        return weights.sum(), np.array([changes(model) for model in models])

    return validation.work.map(on_fold, np.unique(folds).tolist())


def coefficient_tables(validation: Validation) -> dict[str, pl.DataFrame]:
    """The coefficients and lasso path of the models of all rows."""
    names = validation.matrix.columns.names
    keys = {"method": pl.String, "chrom": pl.String, "feature": pl.String}
    rows, steps = [], []
    for stratum in validation.strata:
        problem = stratum.linear.whole
        for method in (method for method in LINEAR if method in stratum.final):
            model = stratum.final[method]
            values = zip(names, model.coefficients.tolist(), problem.standardised(model).tolist(), strict=True)
            rows += [(method, stratum.chrom, *term) for term in [("(intercept)", model.intercept, None), *values]]
        if "lasso" in stratum.final:
            penalties, chosen = (problem.thresholds * problem.spread[-1]).tolist(), stratum.final["lasso"].penalty
            steps += [
                ("lasso", stratum.chrom, name, penalty, weight, penalty == chosen)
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
