"""The means of a matrix's columns, with intervals from resampling blocks of its rows."""

import numpy as np

from analysis.stats.uncertainty import MOST_BLOCKS, RESAMPLES, draws, tail
from attributes.track import Floats, Ints

LEAST_BLOCKS = 5


def blocks_of(loci: Ints) -> Ints:
    """Each row's block: a run of consecutive loci. Rows of one locus are never parted."""
    distinct, ranks = np.unique(loci, return_inverse=True)
    return ranks * min(len(distinct), MOST_BLOCKS) // max(len(distinct), 1)


def band(sums: Floats, counts: Floats, seed: int) -> tuple[Floats, Floats, Floats]:
    """Each column's mean and its 95% interval, from its sums and counts by block. NaN if too few have data."""
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = sums.sum(0) / counts.sum(0)
        if len(sums) < LEAST_BLOCKS:
            return mean, np.full_like(mean, np.nan), np.full_like(mean, np.nan)
        drawn = draws(len(sums), seed)
        resampled = np.sort((sums.T @ drawn) / (counts.T @ drawn), 1)
    blocks, defined = (counts > 0).sum(0), RESAMPLES - np.isnan(resampled).sum(1)
    tails = np.array([tail(max(count, LEAST_BLOCKS)) for count in range(len(sums) + 1)])
    outside, columns = (tails[blocks] * defined).astype(np.int64), np.arange(len(mean))
    low, high = resampled[columns, outside], resampled[columns, defined - 1 - outside]
    enough = blocks >= LEAST_BLOCKS
    return mean, np.where(enough, np.fmin(low, mean), np.nan), np.where(enough, np.fmax(high, mean), np.nan)
