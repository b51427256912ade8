"""Whether most sites have moved together, which scaling on the typical site would hide."""

import numpy as np
from scipy import special

from analysis.methods.differences.amounts import Amounts
from analysis.methods.differences.design import Design
from analysis.methods.differences.scaling import relative
from analysis.stats import site_fits
from attributes.track import Floats

NOTABLE_SHIFT, PLAIN_SHIFT, PLAIN_PAIR_SHIFT = 0.4, 1.0, 2.0


def heights_of(sizes: Floats, depths: Floats, design: Design) -> Floats:
    """By replicate, in log2: one way of scaling against another."""
    return np.log2(relative(design.pooled(sizes)) / relative(design.pooled(depths)))


def heights_fit(sizes: Floats, depths: Floats, design: Design) -> site_fits.Fits:
    """The groups' difference in those."""
    heights = heights_of(sizes, depths, design)[None]
    return site_fits.linear(design.matrix, heights, np.ones_like(heights))


def clear_shift(typical: Floats, depths: Floats, design: Design) -> float | None:
    """The groups' difference in the typical site's height, if it is notable and the replicates agree on it."""
    fit = heights_fit(typical, depths, design)
    shift = float(fit.effect[0])
    if not design.freedom:
        return shift if abs(shift) >= PLAIN_SHIFT else None
    p = special.fdtrc(1, design.freedom, fit.gain[0] * design.freedom / (fit.residual[0] + 1e-12))
    # Three or four samples can fail that test however far apart the groups are.
    heights = np.sign(shift) * heights_of(typical, depths, design)
    are_apart = heights[design.in_first].min() - heights[~design.in_first].max() >= PLAIN_SHIFT
    return shift if abs(shift) >= NOTABLE_SHIFT and (p < 0.05 or are_apart) else None


def is_global(shift: float | None, amounts: Amounts, typical: Floats, design: Design, rate: float) -> bool:
    """Whether a shift is too large to be the IP's doing, or scaling it away would call just the sites that stayed."""
    if shift is None:
        return False
    if abs(shift) >= (PLAIN_SHIFT if design.freedom else PLAIN_PAIR_SHIFT):
        return True
    calls = amounts.scaled(typical).calls(design, rate)
    effects = calls.tests.effect[calls.q <= rate]
    return len(effects) >= 0.02 * len(calls.q) and bool(np.median(np.abs(effects + shift)) < abs(shift) / 2)
