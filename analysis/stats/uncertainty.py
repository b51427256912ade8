"""How sure a genome-wide r is, from consecutive cells of the data that weigh alike.

Neighbouring observations are alike, so both methods keep long stretches together.
"""

from functools import cache, lru_cache
from statistics import NormalDist

import numpy as np

from analysis.stats.correlation import Moments, Observations
from analysis.stats.ranks import largest
from attributes.compiler import kernel
from attributes.track import Floats, Ints

CELLS = 4096
RESAMPLES = 1000
MOST_BLOCKS = 100
LEAST_BLOCKS = 10
LEAST_IN_BLOCK = 20
Z = NormalDist().inv_cdf(0.975)
NOTABLE = 0.2
"""A change in r that changes the answer."""
LOCUS_BASES = 10_000
LEAST_LOCI, FEW_LOCI, MOST_CELLS = 30, 0.01, 0.1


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
def in_equal_cells(observations: Observations, by_length: bool, before: int, whole: Moments) -> Floats:
    """`sums_about` the whole for each of its cells, from the observations that follow a weight of `before`."""
    total = int(whole.weight[0])
    count = min(CELLS, total)
    per_x, per_y = np.sqrt(total / whole.xx[0]), np.sqrt(total / whole.yy[0])
    sums, cell = np.zeros((6, count)), ((before + 1) * count - 1) // total
    at, rows, left, x, y = np.uint64(0), np.uint64(len(observations.x)), 0, 0.0, 0.0
    while cell < count and (left or at < rows):
        room = size = (cell + 1) * total // count - before
        sx = sy = xx = yy = xy = 0.0
        while room and (left or at < rows):
            if not left:
                left = observations.ends[at] - observations.starts[at] if by_length else 1
                x, y = (observations.x[at] - whole.mean_x[0]) * per_x, (observations.y[at] - whole.mean_y[0]) * per_y
                at += np.uint64(1)
            w = min(left, room)
            left, room, wx, wy = left - w, room - w, w * x, w * y
            sx, sy, xx, yy, xy = sx + wx, sy + wy, xx + wx * x, yy + wy * y, xy + wx * y
        sums[0, cell], sums[1, cell], sums[2, cell] = size - room, sx, sy
        sums[3, cell], sums[4, cell], sums[5, cell] = xx, yy, xy
        cell, before = cell + 1, before + size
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
    cells = sums.shape[1]
    if count == cells:
        return sums
    runs = np.empty((6, count))
    for run in range(count):
        first, stop = run * cells // count, (run + 1) * cells // count
        for row in range(6):
            runs[row, run] = sums[row, first:stop].sum()
    return runs


def interval(sums: Floats, observations: int, seed: int) -> tuple[float, float] | None:
    """A 95% interval of r from resampled blocks of cells, or None if there are too few blocks."""
    count = min(MOST_BLOCKS, observations // LEAST_IN_BLOCK, sums.shape[1])
    if count < LEAST_BLOCKS:
        return None
    resampled = np.sort(redrawn_r(sums, draws(count, seed)))
    defined = int(resampled.searchsorted(np.inf))
    if defined < RESAMPLES / 2:
        return None
    outside = int(tail(count) * defined)
    return float(resampled[outside]), float(resampled[defined - 1 - outside])


@cache
def tail(blocks: int) -> float:
    """The share of resamples to leave out on each side. With few blocks, 2.5% would give too narrow an interval.

    It is widened as Student's t widens a normal one. Two terms of t's series spare the time to import SciPy.
    """
    freedom = blocks - 1
    t = Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
    return NormalDist().cdf(-t * (blocks / freedom) ** 0.5)


@kernel
def redrawn_r(cells: Floats, times: Floats) -> Floats:
    """The r of `blocks @ times`, a product whose rounding could depend on how many threads the library has."""
    blocks, sums = in_runs(cells, len(times)), np.zeros((6, times.shape[1]))
    for block in range(len(times)):
        drawn, (w, x, y, xx, yy, xy) = times[block], blocks[:, block]
        for at in range(RESAMPLES):
            for row, amount in enumerate((w, x, y, xx, yy, xy)):
                sums[row, at] += amount * drawn[at]
    return r_of(sums)


@lru_cache(16)
def draws(blocks: int, seed: int) -> Floats:
    """How often each resample, a column, draws each block."""
    counts = np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES)
    return np.ascontiguousarray(counts.T, float)


def shift_p(sums: Floats) -> tuple[float, float]:
    """The share of circular shifts of one track's cell means that correlate as strongly as none does; and its floor."""
    x, y = np.fft.rfft(centred_means(sums))
    cells = sums.shape[1]
    return as_large_as_first(np.fft.irfft(x * y.conj(), cells)) / cells, 1 / cells


@kernel
def centred_means(sums: Floats) -> Floats:
    x, y = sums[1] / sums[0], sums[2] / sums[0]
    return np.vstack((x - x.mean(), y - y.mean()))


@kernel
def as_large_as_first(products: Floats) -> int:
    return int(np.count_nonzero(np.abs(products) >= abs(products[0]) * (1 - 1e-9) - 1e-12))


def carrying_loci(sums: Floats, bases: int) -> tuple[int, float] | None:
    """How few loci it takes to change r notably, and r without them; or None if a hundredth of the loci does not.

    A locus is a run of cells of about 10 kb, or one cell if that is longer. Those with the most variance go first.
    Long cells make a hundredth of the 10-kb stretches more of the loci, but never over a tenth.
    """
    count = min(max(bases // LOCUS_BASES, LEAST_LOCI), sums.shape[1])
    if count < LEAST_LOCI:
        return None
    loci = in_runs(sums, count)
    # Two at the least, since one artefact may lie on the border between them.
    order = largest(loci[3] + loci[4], max(int(min(FEW_LOCI * bases / LOCUS_BASES, MOST_CELLS * count)), 2))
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
