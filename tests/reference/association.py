"""Regions against their controls, one place at a time."""

import math
from collections import defaultdict
from statistics import fmean


def compare(places):
    """`places` are (is_region, of, block, value). Gives both means, the AUC, and each block's share of the error."""
    regions = {of: (block, value) for is_region, of, block, value in places if is_region and not math.isnan(value)}
    controls = defaultdict(list)
    for is_region, of, block, value in places:
        if not is_region and of in regions and not math.isnan(value):
            controls[of].append((block, value))
    ours = [regions[of] for of in controls]
    theirs = [(block, value, 1 / len(some)) for some in controls.values() for block, value in some]
    mean = fmean(value for _, value in ours)
    control_mean = fmean(fmean(value for _, value in some) for some in controls.values())
    wins = sum(weight * ((x > y) + (x == y) / 2) for _, x in ours for _, y, weight in theirs)
    blocks = defaultdict(float)
    for block, value in ours:
        blocks[block] += (value - mean) / len(ours)
    for block, value, weight in theirs:
        blocks[block] -= weight * (value - control_mean) / len(ours)
    return mean, control_mean, wins / len(ours) ** 2, blocks
