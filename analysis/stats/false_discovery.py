"""Which tests to report, so that only a given share of them, or of the regions that they merge into, is false.

For regions, Benjamini and Hochberg's rule would count windows. But one true region holds many, and would excuse as
many false windows that each become a region. So the expected false windows are set against the number of regions.
"""

import math
from statistics import NormalDist

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats, Ints


def benjamini_hochberg(p: Floats, tested: float | None = None) -> Floats:
    """For each p, the least false discovery rate at which it is selected. NaN is no test, and stays NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    rates = p[order] * (len(order) if tested is None else tested) / np.arange(1, len(order) + 1)
    q = np.full(len(p), np.nan)
    q[order] = np.minimum(np.minimum.accumulate(rates[::-1])[::-1], 1)
    return q


def candidates(scores: Floats, tested: int, rate: float) -> Ints:
    """The windows that Benjamini and Hochberg's rule selects. Regions are fewer than windows, so no other can pass."""
    sizes, kept, before = np.abs(scores), np.arange(len(scores)), 0
    while len(kept) not in (0, before) and tested:
        before = len(kept)
        beyond = np.flatnonzero(sizes >= -NormalDist().inv_cdf(rate * min(before / tested, 1) / 2))
        sizes, kept = sizes[beyond], kept[beyond]
    return kept if tested else kept[:0]


def q_values(starts: Ints, ends: Ints, scores: Floats, tested: int) -> Floats:
    """`region_rates` of standard normal scores."""
    p = np.array([math.erfc(score) for score in (np.abs(scores) / math.sqrt(2)).tolist()])
    return region_rates(starts, ends, p, scores > 0, tested)


def region_rates(starts: Ints, ends: Ints, p: Floats, rising: np.ndarray, tested: int) -> Floats:
    """For each window, the least false discovery rate of regions at which it is selected.

    At a threshold p, the rate is the expected number of false windows, `tested` * p, over the number of regions
    that the selected windows merge into. Windows merge if they overlap, and both or neither are `rising`.
    """
    # A window opens a region from its own p on, until the threshold admits an earlier window that overlaps it.
    joins = np.empty(len(p))
    for side in (rising, ~rising):
        by_start = np.flatnonzero(side)[np.argsort(starts[side], kind="stable")]
        joins[by_start] = np.maximum(p[by_start], least_before(starts[by_start], ends[by_start], p[by_start]))
    thresholds = p[order := np.argsort(p)]
    regions = np.searchsorted(thresholds, thresholds, "right") - np.searchsorted(np.sort(joins), thresholds, "right")
    rates = np.empty(len(p))
    rates[order] = np.minimum.accumulate((tested * thresholds / regions)[::-1])[::-1]
    return np.minimum(rates, 1)


@kernel
def least_before(starts: Ints, ends: Ints, values: Floats) -> Floats:
    """For each of some stretches sorted by start, the least value of the earlier ones that overlap it."""
    out = np.full(len(starts), np.inf)
    for earlier in range(len(starts)):
        later = earlier + 1
        while later < len(starts) and starts[later] < ends[earlier]:
            out[later] = min(out[later], values[earlier])
            later += 1
    return out
