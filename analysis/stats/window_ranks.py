"""Spearman's r in sliding windows, with ranks taken within each.

Neighbouring windows share most of their observations. Those are sorted once, and dealt out to the windows in order.
"""

from itertools import pairwise

import numpy as np

from analysis.stats.correlation import Observations
from attributes.compiler import kernel
from attributes.track import Floats, Ints

BATCH_MEMBERS = 2**16
"""Windows with so many observations in all stay in the processor's cache."""


def spearman(observations: Observations, starts: Ints, ends: Ints, by_length: bool) -> Floats:
    """The windows' starts must be in order, and their ends too. NaN where a side does not vary."""
    firsts, stops = np.searchsorted(observations.ends, starts, "right"), np.searchsorted(observations.starts, ends)
    batches = np.cumsum(stops - firsts) // BATCH_MEMBERS
    found = np.empty(len(starts))
    for first, stop in pairwise([*np.flatnonzero(np.diff(batches, prepend=-1)).tolist(), len(starts)]):
        some, rows = slice(first, stop), slice(firsts[first], stops[stop - 1])
        near = Observations._make(column[rows] for column in observations)
        bounds = firsts[some] - rows.start, stops[some] - rows.start
        weights = member_weights(near.starts, near.ends, *bounds, starts[some], ends[some], by_length)
        x, y = (centred_ranks(values, np.argsort(values), *bounds, weights) for values in (near.x, near.y))
        found[some] = window_r(x, y, weights, stops[some] - firsts[some])
    return found


@kernel
def member_weights(
    lefts: Ints, rights: Ints, firsts: Ints, stops: Ints, starts: Ints, ends: Ints, by_length: bool
) -> Floats:
    """Members are the observations of one window after another."""
    weights, at = np.ones((stops - firsts).sum()), 0
    for k in range(len(starts) if by_length else 0):
        for i in range(firsts[k], stops[k]):
            weights[np.uint64(at)] = min(rights[np.uint64(i)], ends[k]) - max(lefts[np.uint64(i)], starts[k])
            at += 1
    return weights


@kernel
def centred_ranks(values: Floats, order: Ints, firsts: Ints, stops: Ints, weights: Floats) -> Floats:
    """Each member's weight below its value, less that above it: twice its rank's distance from its window's mean."""
    # An observation is in the windows from `closed` up to `opened`, and is there the member `offsets` further on.
    opened, closed = np.zeros(len(values) + 1, np.uint32), np.zeros(len(values) + 1, np.uint32)
    for k in range(len(firsts)):
        opened[firsts[k]] = closed[stops[k]] = k + 1
    for i in range(1, len(values)):
        opened[i], closed[i] = max(opened[i], opened[i - 1]), max(closed[i], closed[i - 1])
    offsets = np.cumsum(stops - firsts) - stops
    found = np.zeros(len(weights))
    for sign, in_turn in ((1.0, order[::1]), (-1.0, order[::-1])):
        passed, before, last = np.zeros(len(firsts)), np.zeros(len(firsts)), np.full(len(firsts), np.nan)
        for i in in_turn:
            for k in range(closed[i], opened[i]):
                member = np.uint64(offsets[k] + i)
                before[k] = before[k] if values[i] == last[k] else passed[k]
                found[member] += sign * before[k]
                passed[k] += weights[member]
                last[k] = values[i]
    return found


@kernel
def window_r(x: Floats, y: Floats, weights: Floats, counts: Ints) -> Floats:
    found, first = np.full(len(counts), np.nan), np.uint64(0)
    for k, count in enumerate(counts):
        xx = yy = xy = 0.0
        for i in range(first, first + np.uint64(count)):
            xx += weights[i] * x[i] * x[i]
            yy += weights[i] * y[i] * y[i]
            xy += weights[i] * x[i] * y[i]
        if xx > 0 and yy > 0:
            found[k] = max(-1.0, min(1.0, xy / np.sqrt(xx * yy)))
        first += np.uint64(count)
    return found
