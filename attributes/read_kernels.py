"""Compiled loops over fragments, which lie on one axis."""

import numpy as np

from attributes.compiler import kernel
from attributes.track import Ints, Track


@kernel
def pile_up(starts: Ints, ends: Ints, state: Ints, most: int) -> Track:
    """The next rows of coverage, at most `most`, from the pieces' sorted starts and their sorted ends.

    `state` carries on from call to call: the starts passed, the ends passed, and where the present depth began.
    """
    out = Track(np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most))
    i, j, since = state
    n = 0
    while j < len(ends) and n < most:
        depth = i - j
        at = min(starts[i], ends[j]) if i < len(starts) else ends[j]
        while i < len(starts) and starts[i] == at:
            i += 1
        while j < len(ends) and ends[j] == at:
            j += 1
        if i - j != depth:
            out.starts[n], out.ends[n], out.values[n] = since, at, depth
            n += depth > 0
            since = at
    state[0], state[1], state[2] = i, j, since
    return Track(out.starts[:n], out.ends[:n], out.values[:n])


@kernel
def gaps_within(gap_starts: Ints, gap_ends: Ints, starts: Ints, ends: Ints) -> Ints:
    """For each region, in the order of their starts, the gaps that it passes on both sides."""
    reach, found = ends.copy(), np.zeros(len(starts), np.int64)
    for k in range(1, len(reach)):
        reach[k] = max(reach[k], reach[k - 1])
    for gap in range(len(gap_starts)):
        if starts[0] < gap_starts[gap] and gap_ends[gap] < reach[-1]:
            k = np.searchsorted(starts, gap_starts[gap]) - 1
            while k >= 0 and reach[k] > gap_ends[gap]:
                found[k] += ends[k] > gap_ends[gap]
                k -= 1
    return found
