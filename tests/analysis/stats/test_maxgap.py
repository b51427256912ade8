from itertools import product

import numpy as np

from analysis.stats.maxgap import called
from tests.reference.threshold import threshold_calls


def test_every_setting_matches_a_plain_loop():
    rng = np.random.default_rng(0)
    starts, ends = np.cumsum(rng.integers([0, 1], [12, 5], (300, 2))).reshape(-1, 2).T.copy()
    levels, labels = rng.integers(6, size=300), rng.integers(-1, 2, 300)
    maxgaps, minruns = np.array([0, 3, 10, 40]), np.array([0, 4, 25, 200])
    counts = called(starts, ends, levels, labels, 5, maxgaps, minruns)
    for cutoff, gap, run in product(range(5), range(4), range(4)):
        calls = threshold_calls(starts, ends, levels > cutoff, maxgaps[gap], minruns[run])
        assert counts[cutoff, gap, run].tolist() == [np.sum(labels[calls] == label) for label in (0, 1)]
