"""How sure a genome-wide r is, from consecutive cells of the data that weigh alike.

Neighbouring observations are alike, so both methods keep long stretches together.
"""

from functools import lru_cache

import numpy as np

from analysis.stats.correlation import Moments
from attributes.track import Floats

RESAMPLES = 1000
MOST_BLOCKS = 100
LEAST_BLOCKS = 10
LEAST_IN_BLOCK = 20
NOTABLE = 0.2
"""A change in r that changes the answer."""
LOCUS_BASES = 10_000
LEAST_LOCI, FEW_LOCI = 30, 0.01


def sums_about(cells: Moments, whole: Moments) -> Floats:
    """Rows of weight and the sums of x, y, xx, yy and xy, in standard units of the whole. These add up."""
    scale_x, scale_y = np.sqrt(whole.xx / whole.weight), np.sqrt(whole.yy / whole.weight)
    x, y, w = (cells.mean_x - whole.mean_x) / scale_x, (cells.mean_y - whole.mean_y) / scale_y, cells.weight
    within = cells.xx / scale_x**2, cells.yy / scale_y**2, cells.xy / scale_x / scale_y
    return np.array([w, w * x, w * y, within[0] + w * x * x, within[1] + w * y * y, within[2] + w * x * y])


def r_of(sums: Floats) -> Floats:
    w, x, y, xx, yy, xy = sums
    with np.errstate(invalid="ignore", divide="ignore"):
        xx, yy = xx - x * x / w, yy - y * y / w
        # In standard units, less than this is the rounding error of a constant.
        varies = np.minimum(xx, yy) > 1e-12 * w
        return np.where(varies, np.clip((xy - x * y / w) / np.sqrt(xx * yy), -1, 1), np.nan)


def interval(sums: Floats, observations: int, seed: int) -> tuple[float, float] | None:
    """The middle 95% of r over resampled blocks of cells, or None if there are too few blocks."""
    count = min(MOST_BLOCKS, observations // LEAST_IN_BLOCK, sums.shape[1])
    if count < LEAST_BLOCKS:
        return None
    blocks = np.add.reduceat(sums, np.arange(count) * sums.shape[1] // count, 1)
    resampled = np.sort(r_of(np.einsum("sb,br->sr", blocks, draws(count, seed))))
    defined = int(np.isfinite(resampled).sum())
    if defined < RESAMPLES / 2:
        return None
    return float(resampled[defined // 40]), float(resampled[defined - 1 - defined // 40])


@lru_cache(16)
def draws(blocks: int, seed: int) -> Floats:
    """How often each resample, a column, draws each block."""
    counts = np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES)
    return np.ascontiguousarray(counts.T, float)


def shift_p(sums: Floats) -> tuple[float, float]:
    """The share of circular shifts of one track's cell means that correlate as strongly as none does; and its floor."""
    x, y = sums[1] / sums[0], sums[2] / sums[0]
    x, y = x - x.mean(), y - y.mean()
    products = np.abs(np.fft.irfft(np.fft.rfft(x) * np.fft.rfft(y).conj(), len(x)))
    return float(np.mean(products >= products[0] * (1 - 1e-9) - 1e-12)), 1 / len(x)


def carrying_loci(sums: Floats, bases: int) -> tuple[int, float] | None:
    """How few loci it takes to change r notably, and r without them; or None if a hundredth of the loci does not.

    A locus is a run of cells of about 10 kb, or one cell if that is longer. Those with the most variance go first.
    """
    count = min(max(bases // LOCUS_BASES, LEAST_LOCI), sums.shape[1])
    if count < LEAST_LOCI:
        return None
    loci = np.add.reduceat(sums, np.arange(count) * sums.shape[1] // count, 1)
    order = np.argsort(-(loci[3] + loci[4]), kind="stable")
    # Two at the least, since one artefact may lie on the border between them.
    most = max(int(FEW_LOCI * count), 2)
    rest = np.cumsum(loci[:, order[most - 1 :: -1]], 1) + loci[:, order[most:]].sum(1, keepdims=True)
    r, *without = r_of(np.column_stack([rest[:, ::-1], loci[:, order[most:]].sum(1)]))
    changes = np.abs(np.nan_to_num(without) - r)
    if not changes.max() >= NOTABLE:
        return None
    last = int(np.argmax(changes >= max(NOTABLE, 0.9 * changes.max())))
    separate = 1 + np.count_nonzero(np.diff(np.sort(order[: last + 1])) > 1)
    return int(separate), float(without[last])
