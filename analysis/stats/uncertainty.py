"""How sure a genome-wide r is, from consecutive cells of the data that weigh alike.

Neighbouring observations are alike, so both methods keep long stretches together.
"""

from functools import lru_cache

import numpy as np

from analysis.stats.correlation import Moments
from analysis.stats.ranks import largest
from attributes.compiler import kernel
from attributes.track import Floats, Ints

RESAMPLES = 1000
MOST_BLOCKS = 100
LEAST_BLOCKS = 10
LEAST_IN_BLOCK = 20
NOTABLE = 0.2
"""A change in r that changes the answer."""
LOCUS_BASES = 10_000
LEAST_LOCI, FEW_LOCI = 30, 0.01


@kernel
def sums_about(cells: Moments, whole: Moments) -> Floats:
    """Rows of weight and the sums of x, y, xx, yy and xy, in standard units of the whole. These add up."""
    per_x, per_y = np.sqrt(whole.weight[0] / whole.xx[0]), np.sqrt(whole.weight[0] / whole.yy[0])
    sums = np.empty((6, len(cells.weight)))
    for i, w in enumerate(cells.weight):
        x, y = (cells.mean_x[i] - whole.mean_x[0]) * per_x, (cells.mean_y[i] - whole.mean_y[0]) * per_y
        sums[0, i], sums[1, i], sums[2, i] = w, w * x, w * y
        sums[3, i] = cells.xx[i] * per_x * per_x + w * x * x
        sums[4, i] = cells.yy[i] * per_y * per_y + w * y * y
        sums[5, i] = cells.xy[i] * per_x * per_y + w * x * y
    return sums


@kernel
def r_of(sums: Floats) -> Floats:
    """The r of each column of such sums; NaN where a track does not vary."""
    r = np.empty(sums.shape[1])
    for i in range(len(r)):
        w, x, y = sums[0, i], sums[1, i], sums[2, i]
        xx, yy, xy = sums[3, i] - x * x / w, sums[4, i] - y * y / w, sums[5, i] - x * y / w
        # In standard units, less than this is the rounding error of a constant.
        varies = xx > 1e-12 * w and yy > 1e-12 * w
        r[i] = min(max(xy / np.sqrt(xx * yy), -1.0), 1.0) if varies else np.nan
    return r


@kernel
def in_runs(sums: Floats, count: int) -> Floats:
    """The sums of so many runs of consecutive cells, of nearly equal lengths."""
    runs, cells = np.zeros((6, count)), sums.shape[1]
    for run in range(count):
        for cell in range(run * cells // count, (run + 1) * cells // count):
            for row in range(6):
                runs[row, run] += sums[row, cell]
    return runs


def interval(sums: Floats, observations: int, seed: int) -> tuple[float, float] | None:
    """The middle 95% of r over resampled blocks of cells, or None if there are too few blocks."""
    count = min(MOST_BLOCKS, observations // LEAST_IN_BLOCK, sums.shape[1])
    if count < LEAST_BLOCKS:
        return None
    resampled = np.sort(r_of(redrawn(in_runs(sums, count), draws(count, seed))))
    defined = int(np.isfinite(resampled).sum())
    if defined < RESAMPLES / 2:
        return None
    return float(resampled[defined // 40]), float(resampled[defined - 1 - defined // 40])


@kernel
def redrawn(blocks: Floats, times: Floats) -> Floats:
    """`blocks @ times`, whose rounding could depend on how many threads the library has."""
    sums = np.zeros((len(blocks), times.shape[1]))
    for block in range(len(times)):
        for row in range(len(blocks)):
            amount, total, drawn = blocks[row, block], sums[row], times[block]
            for resample in range(len(total)):
                total[resample] += amount * drawn[resample]
    return sums


@lru_cache(16)
def draws(blocks: int, seed: int) -> Floats:
    """How often each resample, a column, draws each block."""
    counts = np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES)
    return np.ascontiguousarray(counts.T, float)


def shift_p(sums: Floats) -> tuple[float, float]:
    """The share of circular shifts of one track's cell means that correlate as strongly as none does; and its floor."""
    means = sums[1:3] / sums[0]
    x, y = np.fft.rfft(means - means.mean(1, keepdims=True))
    products = np.abs(np.fft.irfft(x * y.conj(), cells := sums.shape[1]))
    return int(np.count_nonzero(products >= products[0] * (1 - 1e-9) - 1e-12)) / cells, 1 / cells


def carrying_loci(sums: Floats, bases: int) -> tuple[int, float] | None:
    """How few loci it takes to change r notably, and r without them; or None if a hundredth of the loci does not.

    A locus is a run of cells of about 10 kb, or one cell if that is longer. Those with the most variance go first.
    """
    count = min(max(bases // LOCUS_BASES, LEAST_LOCI), sums.shape[1])
    if count < LEAST_LOCI:
        return None
    loci = in_runs(sums, count)
    # Two at the least, since one artefact may lie on the border between them.
    order = largest(loci[3] + loci[4], max(int(FEW_LOCI * count), 2))
    with_all, without = np.split(r_of(left_after(loci, order)), [1])
    changes = np.abs(np.where(np.isnan(without), 0, without) - with_all)
    if not changes.max() >= NOTABLE:
        return None
    last = int(np.argmax(changes >= max(NOTABLE, 0.9 * changes.max())))
    separate = 1 + np.count_nonzero(np.diff(np.sort(order[: last + 1])) > 1)
    return int(separate), float(without[last])


@kernel
def left_after(loci: Floats, order: Ints) -> Floats:
    """Column i has the sums without the first i loci of `order`. Subtracting huge loci would lose the rest's digits."""
    left, is_kept = np.zeros((6, len(order) + 1)), np.ones(loci.shape[1], np.bool_)
    is_kept[order] = False
    for locus in np.flatnonzero(is_kept):
        for row in range(6):
            left[row, -1] += loci[row, locus]
    for taken in range(len(order) - 1, -1, -1):
        for row in range(6):
            left[row, taken] = left[row, taken + 1] + loci[row, order[taken]]
    return left
