"""Ranks of weighted values, as if each were repeated as often as it weighs. Ties share their middle rank."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from analysis.stats.densities import cells_of
from attributes.track import Floats, Ints, mid_ranks

CACHED_VALUES = 2**17
"""So many stay in the processor's cache."""


class Tally(NamedTuple):
    """The distinct values in order, and the weight of each."""

    values: Floats
    weights: Floats

    def ranks(self) -> Floats:
        return mid_ranks(self.weights)

    def quantile(self, share: float) -> float:
        return float(self.values[np.searchsorted(np.cumsum(self.weights), share * self.weights.sum())])


def tally(values: Floats, weights: Floats) -> Tally:
    distinct = np.unique(values)
    which = places_among(values, distinct)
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


def places_among(values: Floats, known: Floats) -> np.ndarray:
    """Where each value stands among the sorted `known`, which hold them all."""
    if len(known) <= CACHED_VALUES:
        return cells_of(values, np.append(known, np.inf))
    # Searching in order is then several times faster than at random.
    order = np.argsort(values)
    found = np.empty(len(values), np.int32)
    found[order] = np.searchsorted(known, values[order])
    return found


def centred(values: np.ndarray) -> Floats:
    """Mid-ranks less their mean. A missing value gets 0, as if tied with every other."""
    found, known = np.zeros(len(values)), ~np.isnan(values)
    _, which, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    found[known] = mid_ranks(counts)[which] - len(which) / 2
    return found


def share_below(values: np.ndarray, ordered: np.ndarray) -> Floats:
    """For each value, the share of the sorted ones that are lower, with half of those that are equal."""
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / (2 * len(ordered))


def largest(values: np.ndarray, count: int) -> Ints:
    """The indices of so many of the largest values, from the top down. Of equal ones, the earlier comes first."""
    least = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    candidates = np.flatnonzero(~(values < least))
    return candidates[np.argsort(-values[candidates], kind="stable")[:count]]
