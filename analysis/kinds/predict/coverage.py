"""The predictions' intervals, and whether they hold."""

import numpy as np
import polars as pl

from analysis.methods.regression.fitting import Validation, some_of
from analysis.stats.intervals import LEVEL, Intervals, cross_checked
from attributes.attribute import Attribute
from attributes.meaning import WHOLE
from attributes.track import Floats

CALIBRATION_ROWS = 500_000


def possible_range(target: Attribute, observed: Floats) -> tuple[float, float]:
    """The lowest and highest value: a target that is never negative stays so, and a share stays below its whole."""
    if observed.min() < 0:
        return -np.inf, np.inf
    if target.methylation_scale:
        return 0, WHOLE[target.methylation_scale]
    highest = observed.max()
    if highest <= 1:
        return 0, 1
    return 0, 100 if highest == 100 else np.inf


def calibrated(validation: Validation, method: str, limits: tuple[float, float]) -> tuple[Intervals, pl.DataFrame]:
    """The intervals, and how often those from elsewhere cover the held-out values, by tenth of the predictions."""
    rows = some_of(validation.matrix.rows, CALIBRATION_ROWS, validation.work.rng)
    rows = rows[np.argsort(validation.predictions[method][rows], kind="stable")]
    held_out, observed = validation.predictions[method][rows], validation.matrix.y[rows]
    lower, upper = cross_checked(held_out, observed, validation.fold_of[rows], limits)
    covered = (lower <= observed) & (observed <= upper)
    tenths = [
        (number, len(tenth), covered[tenth].mean(), held_out[tenth].mean(), (upper - lower)[tenth].mean())
        for number, tenth in enumerate(np.array_split(np.arange(len(rows)), 10), 1)
    ]
    table = pl.DataFrame(tenths, ["tenth", "n", "coverage", "mean_prediction", "mean_width"], orient="row")
    return Intervals.of(held_out, observed), table


def poor_coverage(coverage: pl.DataFrame) -> str | None:
    """A warning if some tenth's intervals miss far more often than chance would have them."""
    worst = coverage.sort("coverage", "tenth").row(0, named=True)
    if worst["coverage"] >= LEVEL - max(0.05, 3 * np.sqrt(LEVEL * (1 - LEVEL) / worst["n"])):
        return None
    return (
        f"In tenth {worst['tenth']} of the predictions (10 is the highest), intervals from elsewhere held only "
        f"{worst['coverage']:.0%} of one part's values, so errors differ from place to place. Far from the measured "
        "stretches, such predictions may be less certain than their intervals say."
    )
