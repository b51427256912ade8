"""Where the features in the gaps lie beyond all that the models learnt from."""

from typing import NamedTuple

import numpy as np

from analysis.methods.regression.fitting import Validation
from analysis.methods.regression.matrix import FeatureMatrix
from attributes.track import Floats


class Beyond(NamedTuple):
    rows: np.ndarray
    """Which gaps have a column outside the range of the training rows."""
    is_far: bool
    """Whether a signal's mean squared excess over that range, in all gaps, is more than its variance in training.

    A few such sites, as in a pile of misplaced reads, decide R². Shares of bases cannot pile up, and do not count.
    """

    @classmethod
    def of(cls, validation: Validation, gaps: FeatureMatrix) -> "Beyond":
        work, matrix, features = validation.work, validation.matrix, validation.matrix.columns.features
        if not gaps.rows:
            return cls(np.zeros(0, bool), False)

        def extremes(run: slice) -> tuple[Floats, Floats]:
            return (x := matrix.read(run)).min(0), x.max(0)

        def outside(run: slice) -> tuple[np.ndarray, Floats]:
            excess = (x := gaps.read(run)) - x.clip(lowest, highest)
            return excess.any(1), np.square(excess).sum(0)

        lows, highs = zip(*work.map(extremes, matrix.runs(slice(0, matrix.rows))), strict=True)
        lowest, highest = np.min(lows, 0), np.max(highs, 0)
        rows, squares = zip(*work.map(outside, gaps.runs(slice(0, gaps.rows))), strict=True)
        variances = validation.whole.spread[:-1] ** 2
        is_far = (np.sum(squares, 0) / gaps.rows > variances) & (variances > 0)
        owners = {features.owners[column] for column in np.flatnonzero(is_far[: len(features.owners)])} - {-1}
        return cls(np.concatenate(rows), any(features.attributes[owner].kind == "signal" for owner in owners))
