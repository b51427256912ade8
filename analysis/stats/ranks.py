"""Ranks of weighted values, as if each were repeated as often as it weighs. Ties share their middle rank."""

from typing import NamedTuple

import numpy as np

from attributes.kernels import kernel
from attributes.track import Floats, Ints


class Tally(NamedTuple):
    """The distinct values in order, and the weight of each."""

    values: Floats
    weights: Floats

    def ranks(self) -> Floats:
        return np.cumsum(self.weights) - self.weights / 2

    def quantile(self, share: float) -> float:
        return float(self.values[np.searchsorted(np.cumsum(self.weights), share * self.weights.sum())])


def tally(values: Floats, weights: Floats) -> Tally:
    distinct, which = np.unique(values, return_inverse=True)
    return Tally(distinct, np.bincount(which, weights, len(distinct)).astype(float))


def combined(tallies: list[Tally]) -> Tally:
    return tallies[0] if len(tallies) == 1 else tally(*map(np.concatenate, zip(*tallies, strict=True)))


def looked_up(values: Floats, known: Floats, answers: Floats) -> Floats:
    """The answer for each value, all of which are among the sorted `known`."""
    # Searching in order is several times faster than at random.
    order = np.argsort(values)
    found = np.empty(len(values))
    found[order] = answers[np.searchsorted(known, values[order])]
    return found


@kernel
def spearman(lefts: Ints, rights: Ints, xs: Floats, ys: Floats, starts: Ints, ends: Ints, by_length: bool) -> Floats:
    """Spearman's r in each of many short stretches, with ranks taken within it. NaN where a side does not vary."""
    out = np.full(len(starts), np.nan)
    for k in range(len(starts)):
        first, stop = np.searchsorted(rights, starts[k] + 1), np.searchsorted(lefts, ends[k])
        weights = np.ones(max(stop - first, 0))
        if by_length:
            for i in range(first, stop):
                weights[i - first] = min(rights[i], ends[k]) - max(lefts[i], starts[k])
        x, y, groups = xs[first:stop], ys[first:stop], np.zeros(len(weights), np.int64)
        x = within(x, weights, np.argsort(x, kind="mergesort"), groups, 1) - weights.sum() / 2
        y = within(y, weights, np.argsort(y, kind="mergesort"), groups, 1) - weights.sum() / 2
        xx = yy = xy = 0.0
        for i, weight in enumerate(weights):
            xx += weight * x[i] * x[i]
            yy += weight * y[i] * y[i]
            xy += weight * x[i] * y[i]
        if xx > 0 and yy > 0:
            out[k] = max(-1.0, min(1.0, xy / np.sqrt(xx * yy)))
    return out


@kernel
def within(values: Floats, weights: Floats, order: Ints, groups: Ints, count: int) -> Floats:
    """Each value's rank within its group, one of `count`. `order` sorts the values."""
    out, below = np.empty(len(values)), np.zeros(count)
    first = 0
    while first < len(order):
        stop = first
        while stop < len(order) and (stop == first or values[order[stop]] == values[order[first]]):
            out[order[stop]] = below[groups[order[stop]]]
            stop += 1
        for i in order[first:stop]:
            below[groups[i]] += weights[i]
        for i in order[first:stop]:
            out[i] = (out[i] + below[groups[i]]) / 2
        first = stop
    return out
