"""The threshold that an HMM has to beat: call observations past a cutoff, join calls at most `maxgap` bases apart with
all that lies between them, and drop runs shorter than `minrun` bases."""

import numpy as np

from attributes.compiler import kernel
from attributes.track import Ints

GAP_STEPS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100)
RUN_STEPS = (0, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 100, 150)
"""The maxgaps and minruns to try, in usual distances between observations."""


def called(starts: Ints, ends: Ints, levels: Ints, labels: Ints, count: int, maxgaps: Ints, minruns: Ints) -> Ints:
    """How many observations labelled 0 and 1 each setting calls: shape (cutoffs, maxgaps, minruns, 2).

    Cutoff c, from 0 to `count` - 1, is passed by the levels above c. `maxgaps` and `minruns` rise, the latter from 0.
    """
    before = np.zeros((len(labels) + 1, 2), np.int64)
    np.cumsum(labels[:, None] == np.arange(2), axis=0, out=before[1:])
    changes = np.zeros((count, len(maxgaps), len(minruns), 2), np.int64)
    rows = np.argsort((count - levels).astype(np.uint16), kind="stable")[: np.count_nonzero(levels)]
    tally_runs(starts, ends, levels, before, rows, maxgaps, minruns, changes)
    # What passes a cutoff passes the lower ones, and a run that meets a minrun meets the shorter ones.
    return changes[::-1, :, ::-1].cumsum(axis=0).cumsum(axis=2)[::-1, :, ::-1]


@kernel
def called_before(levels: Ints) -> tuple[Ints, Ints]:
    """For each observation, the nearest on its left with at least its level, and on its right with a higher one.

    Where there is none, the numbers are -1 and the number of observations.
    """
    left, right = np.empty(len(levels), np.int64), np.full(len(levels), len(levels))
    for i in range(len(levels)):
        other = i - 1
        while other >= 0 and levels[other] < levels[i]:
            right[other], other = i, left[other]
        left[i] = other
    return left, right


@kernel
def tally_runs(
    starts: Ints, ends: Ints, levels: Ints, before: Ints, rows: Ints, maxgaps: Ints, minruns: Ints, out: Ints
) -> None:
    """Call the `rows`, highest level first, and note how each changes the runs under the longest minrun they meet.

    A new call can only start a run, lengthen one or join two, so the work does not grow with the number of cutoffs.
    """
    lefts, rights = called_before(levels)
    other_end = np.empty((len(levels), len(maxgaps)), np.int32)  # Only a run's first and last call keep it true.

    def count(cutoff: int, gap: int, first: int, last: int, sign: int) -> None:
        length, met = ends[last] - starts[first], -1
        for minrun in minruns:
            met += length >= minrun
        for label in range(2):
            out[cutoff, gap, met, label] += sign * (before[last + 1, label] - before[first, label])

    for row in rows:
        left, right, cutoff = lefts[row], rights[row], levels[row] - 1
        for gap, maxgap in enumerate(maxgaps):
            joins_left = left >= 0 and starts[row] - ends[left] <= maxgap
            joins_right = right < len(levels) and starts[right] - ends[row] <= maxgap
            if joins_left and joins_right and starts[right] - ends[left] <= maxgap:
                break  # It lies within a run, also at every longer maxgap.
            first = last = row
            if joins_left:
                first = other_end[left, gap]
                count(cutoff, gap, first, left, -1)
            if joins_right:
                last = other_end[right, gap]
                count(cutoff, gap, right, last, -1)
            other_end[first, gap], other_end[last, gap] = last, first
            count(cutoff, gap, first, last, 1)
