"""Ranks of weighted values, as if each were repeated as often as it weighs. Ties share their middle rank."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats, Ints, mid_ranks


class Tally(NamedTuple):
    """The distinct values in order, and the weight of each."""

    values: Floats
    weights: Floats

    def ranks(self) -> Floats:
        return mid_ranks(self.weights)

    def quantile(self, share: float) -> float:
        return float(self.values[np.searchsorted(np.cumsum(self.weights), share * self.weights.sum())])


def tally(values: Floats, weights: Floats) -> Tally:
    distinct, which = np.unique(values, return_inverse=True)
    return Tally(distinct, np.bincount(which, weights, len(distinct)).astype(float))


def combined(tallies: list[Tally]) -> Tally:
    return tallies[0] if len(tallies) == 1 else tally(*map(np.concatenate, zip(*tallies, strict=True)))


def codes(values: Floats, firsts: Ints) -> np.ndarray:
    """Whole numbers in the order of the values, within groups that begin at `firsts` and follow on; -1 for NaN."""
    found = np.empty(len(values), np.int32)
    for first, stop in pairwise([*np.unique(firsts).tolist(), len(values)]):
        found[first:stop] = first + np.unique(values[first:stop], return_inverse=True)[1]
    found[np.isnan(values)] = -1
    return found


def of_codes(coded: Floats, weights: Floats) -> Floats:
    """The ranks of any of the values that `codes` has numbered."""
    which = coded.astype(np.int64)
    return mid_ranks(np.bincount(which, weights))[which]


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
        x, y = centred(xs[first:stop], weights), centred(ys[first:stop], weights)
        xx = yy = xy = 0.0
        for i, weight in enumerate(weights):
            xx += weight * x[i] * x[i]
            yy += weight * y[i] * y[i]
            xy += weight * x[i] * y[i]
        if xx > 0 and yy > 0:
            out[k] = max(-1.0, min(1.0, xy / np.sqrt(xx * yy)))
    return out


@kernel
def centred(values: Floats, weights: Floats) -> Floats:
    """Ranks less their mean."""
    order = np.argsort(values, kind="mergesort")
    out = np.empty(len(values))
    first, below = 0, -weights.sum() / 2
    while first < len(order):
        stop, tied = first + 1, weights[order[first]]
        while stop < len(order) and values[order[stop]] == values[order[first]]:
            tied += weights[order[stop]]
            stop += 1
        for i in order[first:stop]:
            out[i] = below + tied / 2
        first, below = stop, below + tied
    return out


def largest(values: np.ndarray, count: int) -> Ints:
    """The indices of so many of the largest values, from the top down. Of equal ones, the earlier comes first."""
    least = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    candidates = np.flatnonzero(~(values < least))
    return candidates[np.argsort(-values[candidates], kind="stable")[:count]]
