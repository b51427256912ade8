"""Prediction intervals from the held-out errors of like predictions.

Errors grow with the signal, so one width for all would be too wide for background and far too narrow for peaks.
Predictions are ranked and cut into groups, and each group has its own conformal quantiles of the error.
"""

from dataclasses import dataclass

import numpy as np

from attributes.track import Floats, Ints

LEVEL = 0.9
GROUPS = 20
GROUP_ROWS = 100
OUTER_GROUP_ROWS = 50
SMALLEST_SIZE = 0.3


@dataclass(frozen=True)
class Growth:
    """How large errors are, relative to their mean: a straight line that rises with the prediction, or is flat.

    It carries the widening on within a group, and beyond the highest prediction seen.
    """

    centre: float
    slope: float

    @classmethod
    def of(cls, predicted: Floats, errors: Floats) -> "Growth":
        centred, sizes = predicted - predicted.mean(), np.abs(errors)
        if np.ptp(predicted) <= 1e-6 * sizes.mean() or not sizes.any():
            return cls(0, 0)
        return cls(predicted.mean(), max(centred @ sizes / (centred @ centred), 0) / sizes.mean())

    def at(self, predicted: Floats) -> Floats:
        return np.maximum(1 + self.slope * (predicted - self.centre), SMALLEST_SIZE)


@dataclass(frozen=True)
class Intervals:
    growth: Growth
    cuts: Floats
    """The lowest prediction of each group but the first."""
    below: Floats
    above: Floats
    """For each group, what to add to a prediction, in units of `growth`."""

    @classmethod
    def of(cls, predicted: Floats, observed: Floats) -> "Intervals":
        order = np.argsort(predicted, kind="stable")
        ranked = predicted[order]
        firsts = group_starts(ranked)
        errors = observed[order] - ranked
        growth = Growth.of(ranked, errors)
        below, above = np.transpose([tails(group) for group in np.split(errors / growth.at(ranked), firsts)])
        return cls(growth, ranked[firsts], np.minimum(below, 0), np.maximum(above, 0))

    def around(self, predicted: Floats, limits: tuple[float, float]) -> tuple[Floats, Floats, Floats]:
        """The values, lower ends and upper ends, all within the limits. An interval always holds its value."""
        group = np.searchsorted(self.cuts, predicted, "right")
        size = self.growth.at(predicted)
        lower, upper = predicted + size * self.below[group], predicted + size * self.above[group]
        return np.clip(predicted, *limits), np.clip(lower, *limits), np.clip(upper, *limits)


def group_starts(ranked: Floats) -> Ints:
    """Where each group but the first begins. Ties stay together.

    Groups are equal, with the outer two halved repeatedly, since errors change fastest there.
    """
    count = len(ranked)
    groups = min(max(count // GROUP_ROWS, 1), GROUPS)
    outer = count // groups >> np.arange(1, 40)
    outer = outer[outer >= OUTER_GROUP_ROWS]
    wanted = np.concatenate([outer, np.arange(1, groups) * count // groups, count - outer])
    firsts = [0]
    for first in np.unique(np.searchsorted(ranked, ranked[wanted])).tolist():
        if first - firsts[-1] >= OUTER_GROUP_ROWS:
            firsts.append(first)
    return np.array(firsts[1:], np.int64)


def tails(errors: Floats) -> tuple[float, float]:
    """The two errors between which a further one like them lies with a chance of at least `LEVEL`."""
    outside = max(int((1 - LEVEL) / 2 * (len(errors) + 1) + 1e-9), 1)
    ordered = np.sort(errors)
    return ordered[outside - 1], ordered[-outside]


def cross_checked(
    predicted: Floats, observed: Floats, folds: Ints, limits: tuple[float, float]
) -> tuple[Floats, Floats]:
    """Each row's interval from the other folds' errors only, so that its coverage is a fair test."""
    lower, upper = np.empty_like(predicted), np.empty_like(predicted)
    for fold in np.unique(folds):
        held_out = folds == fold
        _, lower[held_out], upper[held_out] = Intervals.of(predicted[~held_out], observed[~held_out]).around(
            predicted[held_out], limits
        )
    return lower, upper
