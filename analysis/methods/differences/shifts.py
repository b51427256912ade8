"""Whether most sites have moved together, which scaling on the typical site would hide."""

import numpy as np
from scipy import special

from analysis.methods.differences.amounts import Amounts
from analysis.methods.differences.design import Design
from analysis.methods.differences.scaling import relative
from attributes.track import Floats

NOTABLE_SHIFT, PLAIN_SHIFT, PLAIN_PAIR_SHIFT = 0.4, 1.0, 2.0


def heights_of(sizes: Floats, depths: Floats, design: Design) -> Floats:
    """By replicate, in log2: one way of scaling against another."""
    return np.log2(relative(design.pooled(sizes)) / relative(design.pooled(depths)))


def clear_shift(typical: Floats, depths: Floats, design: Design) -> float | None:
    """The groups' difference in the typical site's height, if it is notable and the replicates agree on it."""
    heights = heights_of(typical, depths, design)
    fit = design.unweighted_fit(heights[None])
    shift = float(fit.effect[0])
    if not design.freedom:
        return shift if abs(shift) >= PLAIN_SHIFT else None
    p = special.fdtrc(1, design.freedom, fit.gain[0] * design.freedom / (fit.residual[0] + 1e-12))
    # Three or four samples can fail that test however far apart the groups are.
    heights = np.sign(shift) * heights
    are_apart = heights[design.in_first].min() - heights[~design.in_first].max() >= PLAIN_SHIFT
    return shift if abs(shift) >= NOTABLE_SHIFT and (p < 0.05 or are_apart) else None


def needs_yardstick(shift: float | None, amounts: Amounts, typical: Floats, design: Design, rate: float) -> bool:
    """Whether the `typical` sizes will not do.

    The sites may be too few, their shift too large to be the IP's doing, or scaling it away may call just the sites
    that stayed.
    """
    if amounts.are_picked:
        return True
    if shift is None:
        return False
    if abs(shift) >= (PLAIN_SHIFT if design.freedom else PLAIN_PAIR_SHIFT):
        return True
    calls = (amounts.whole or amounts).scaled(typical).calls(design, rate)
    effects = calls.tests.effect[calls.q <= rate]
    return len(effects) >= 0.02 * len(calls.q) and bool(np.median(np.abs(effects + shift)) < abs(shift) / 2)
