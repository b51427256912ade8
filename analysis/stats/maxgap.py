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
    by_length = np.zeros((count, len(maxgaps), len(minruns), 2), np.int64)
    tally_runs(starts, ends, levels, before, maxgaps, minruns, by_length)
    return np.cumsum(by_length[:, :, ::-1], axis=2)[:, :, ::-1]


@kernel
def tally_runs(starts: Ints, ends: Ints, levels: Ints, before: Ints, maxgaps: Ints, minruns: Ints, out: Ints) -> None:
    """Count each run under the longest minrun that it meets. Each maxgap joins the runs of the one before."""
    firsts, lasts = np.empty(len(levels), np.int64), np.empty(len(levels), np.int64)
    for cutoff in range(len(out)):
        runs = 0
        for i in range(len(levels)):
            firsts[runs] = lasts[runs] = i
            runs += levels[i] > cutoff
        for gap in range(len(maxgaps)):
            joined = 0
            for run in range(runs):
                if joined == 0 or starts[firsts[run]] - ends[lasts[joined - 1]] > maxgaps[gap]:
                    firsts[joined] = firsts[run]
                    joined += 1
                lasts[joined - 1] = lasts[run]
            runs = joined
            for run in range(runs):
                length, met = ends[lasts[run]] - starts[firsts[run]], 0
                while met + 1 < len(minruns) and length >= minruns[met + 1]:
                    met += 1
                for label in range(2):
                    out[cutoff, gap, met, label] += before[lasts[run] + 1, label] - before[firsts[run], label]
