"""How far a state lasts, from the signal around labels that show no boundaries."""

import numpy as np

from attributes.track import Floats, Ints

MOST_SITES = 2_000
STEP = 1.3
"""Each ring of distances from the labels reaches so many times as far as the one before."""


def persistence(sums: Floats, active: Ints, inactive: Ints) -> float:
    """The distance, in observations, at which the contrast between the two classes' surroundings has fallen to 1 / e.

    In a chain of two states, its inverse is the sum of the chances of switching. `sums` are the running sums of the
    signal, from 0, and the others are the labelled rows.
    """
    count = len(sums) - 1
    edges = np.unique(np.append(0, (STEP ** np.arange(np.log(count) / np.log(STEP) + 1)).astype(np.int64)))

    def around(rows: Ints) -> Floats:
        rows = rows[:: len(rows) // MOST_SITES + 1, None]
        after, before = (rows + edges).clip(0, count), (rows + 1 - edges).clip(0, count)
        totals, sizes = np.diff(sums[after] - sums[before]).sum(axis=0), np.diff(after - before).sum(axis=0)
        return np.divide(totals, sizes, out=np.full(len(sizes), np.nan), where=sizes > 0)

    contrast = around(active) - around(inactive)
    lasts = contrast * np.sign(contrast[0]) > abs(contrast[0]) / np.e
    return float(edges[np.append(lasts, False).argmin()])
