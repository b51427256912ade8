"""Which sites stayed the same between the groups. If many move one way, the average site is not one of them."""

import numpy as np

from analysis.methods.differences.design import Design
from analysis.methods.differences.humps import humps
from analysis.methods.differences.scaling import MOST_SITES, relative
from analysis.methods.differences.shifts import heights_of
from attributes.track import Floats

LEAST_SITES, LEAST_READS, SURE_READS = 50, 3, 10
YARDSTICK_ERROR = 0.25
"""In log2: how far a library's size may mislead even where the replicates agree."""


def on_unchanged(counts: Floats, sizes: Floats, depths: Floats | None, design: Design) -> Floats:
    """The sizes at which one hump of the sites' log ratios lies at zero.

    That hump is the highest, unless `depths` plainly point to another.
    """
    every, pooled_sizes = design.pooled(counts[:: len(counts) // MOST_SITES + 1]), design.pooled(sizes)
    pooled = every[np.minimum(every @ design.in_first, every @ ~design.in_first) >= LEAST_READS]
    if len(pooled) < 2 * LEAST_SITES or not design.freedom:
        return sizes
    # By the geometric mean, which favours neither the sites that rose nor those that fell.
    logs = np.log2((pooled + 0.5) / pooled_sizes)
    places, heights = humps(logs[logs.mean(1) >= np.median(logs.mean(1))], design)
    # Sites that rose are stronger for it, and may outnumber the others among the stronger half.
    if (are_sure := np.log2(pooled + 0.5).mean(1) >= np.log2(SURE_READS)).mean() > 0.5:
        among_all = humps(logs[are_sure], design)
        places, heights = among_all if len(among_all[0]) > 1 else (places, heights)
    scores = 2 * np.log(heights)
    if depths is not None:
        fit = design.unweighted_fit(heights_of(sizes, depths, design)[None])
        variance = fit.residual / fit.freedom / fit.information + YARDSTICK_ERROR**2
        scores -= (places + fit.effect) ** 2 / (2 * variance)
    centre, highest = places[np.argmax(scores)], places[np.argmax(heights)]
    if centre != highest:
        centre = by_sums(every, pooled_sizes, centre, abs(centre - highest) / 2, design)
    return relative(sizes * 2 ** (centre * design.sides[0]))


def by_sums(counts: Floats, sizes: Floats, centre: float, reach: float, design: Design) -> float:
    """A lesser hump's place from the sums over its sites. It is often the background, whose few reads bias logs."""
    logs = np.log2((counts + 0.5) / sizes)
    near = counts[np.abs(design.unweighted_fit(logs).effect - centre) <= reach]
    sums = np.log2((near / (near.mean(1, keepdims=True) + 1)).sum(0) / sizes)[None]
    return float(design.unweighted_fit(sums).effect[0])
