"""Runs of CpGs at which two groups differ (after Korthauer et al. 2019), and each sample's level over a run."""

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats, Ints

FLANK = 3
"""CpGs on each side over which the difference is smoothed."""
LEAST_POINTS, LEAST_SITES, LONGEST_GAP = 10.0, 3, 1000


@kernel
def runs(positions: Ints, differences: Floats, information: Floats) -> tuple[Ints, Ints]:
    """The first site, and one past the last, of each run whose smoothed difference is large and of one sign.

    `information` is each difference's weight. Smoothing blurs the edges, so they are then set by the sites' own values.
    """
    count = len(positions)
    signs = np.zeros(count + 1, np.int8)
    for site in range(count):
        total, weight = information[site] * differences[site], information[site]
        for direction in (-1, 1):
            for step in range(1, FLANK + 1):
                other = site + direction * step
                if not 0 <= other < count or abs(positions[other] - positions[other - direction]) > LONGEST_GAP:
                    break
                total += information[other] * differences[other]
                weight += information[other]
        if abs(total) >= LEAST_POINTS * weight:
            signs[site] = np.sign(total)
    firsts, stops = np.empty((2, count // LEAST_SITES + 1), np.int64)
    found = first = 0
    for site in range(1, count + 1):
        if site < count and signs[site] == signs[first] and positions[site] - positions[site - 1] <= LONGEST_GAP:
            continue
        if signs[first] and site - first >= LEAST_SITES:
            left, right = trimmed(signs[first] * differences[first:site], information[first:site])
            if right - left >= LEAST_SITES:
                firsts[found], stops[found] = first + left, first + right
                found += 1
        first = site
    return firsts[:found].copy(), stops[:found].copy()


@kernel
def trimmed(differences: Floats, information: Floats) -> tuple[int, int]:
    """A run of positive differences without the ends that are nearer to zero than to its mean."""
    half = (differences * information).sum() / information.sum() / 2
    excess = (differences - half) * information
    left, right = 0, len(excess)
    lowest = total = 0.0
    for site in range(len(excess)):
        total += excess[site]
        if total < lowest:
            lowest, left = total, site + 1
    lowest = total = 0.0
    for site in range(len(excess) - 1, left, -1):
        total += excess[site]
        if total < lowest:
            lowest, right = total, site
    return left, right


@kernel
def levels_over(levels: Floats, weights: Floats, firsts: Ints, stops: Ints) -> tuple[Floats, Floats]:
    """Runs by samples: the weighted mean level, NaN without data; and the sum of the weights.

    Samples cover different CpGs, which differ in their own right. So a level is the run's mean plus how far the sample
    is from the mean of each CpG that it shares with another.
    """
    samples = levels.shape[1]
    means, totals = np.zeros((len(firsts), samples)), np.zeros((len(firsts), samples))
    for run in range(len(firsts)):
        overall = overall_weight = 0.0
        for site in range(firsts[run], stops[run]):
            present, centre, weight = 0, 0.0, 0.0
            for sample in range(samples):
                if weights[site, sample] > 0:
                    present += 1
                    centre += levels[site, sample]
                    weight += weights[site, sample]
            if present > 1:
                centre /= present
                overall += weight * centre
                overall_weight += weight
                for sample in range(samples):
                    means[run, sample] += weights[site, sample] * (levels[site, sample] - centre)
                    totals[run, sample] += weights[site, sample]
        for sample in range(samples):
            level = overall / overall_weight + means[run, sample] / totals[run, sample]
            means[run, sample] = min(max(level, 0.0), 100.0) if totals[run, sample] else np.nan
    return means, totals
