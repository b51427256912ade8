"""Simulated pairs of tracks whose truth is known, for the tests and the calibration benchmark of `correlate`."""

import numpy as np
import polars as pl
from scipy.signal import lfilter

from analysis.methods.simulation import smooth_noise
from attributes import kernels
from attributes.build import from_frame
from attributes.layout import Layout
from tests.support.running import analyse

STEP, ROWS, CHROMOSOMES, PLANTED = 200, 60_000, 3, 20
SHAPES = ("autocorrelated", "uneven", "skewed", "zeros", "unequal")
PLANTED_R = {0: 0.9, 0.5: -0.6, 0.8: -0.3}
"""By the r of the rest of the genome."""


def rows_of(lengths):
    """Rows that follow one another, dealt to the chromosomes in equal numbers."""
    ends = np.cumsum(np.reshape(lengths, (CHROMOSOMES, -1)), 1).ravel()
    chroms = np.repeat([f"chr{number + 1}" for number in range(CHROMOSOMES)], len(lengths) // CHROMOSOMES)
    return pl.DataFrame({"chrom": chroms, "start": ends - lengths, "end": ends})


def tracks_of(rows, *columns, gaps="missing"):
    return [
        from_frame(name, rows.with_columns(value=np.asarray(values, float)).drop_nans("value"), None, gaps)
        for name, values in zip("abcdefgh", columns, strict=False)
    ]


def stretches(rows, firsts, length):
    return rows[firsts].with_columns(end=rows["end"].gather(firsts + length - 1))


def constant_pair(shape, r, rng, planted_rows=0):
    """Two tracks whose underlying correlation is r, but for 20 stretches of `planted_rows`; and those stretches."""
    lengths = np.full(ROWS, STEP)
    if shape == "unequal":
        lengths = np.ceil(rng.lognormal(np.log(STEP) - 1.125, 1.5, ROWS)).astype(int)
    rows, local = rows_of(lengths), np.full(ROWS, float(r))
    count = PLANTED + 1  # seven to a chromosome, so that none spans two
    firsts = (np.arange(count) * (ROWS // count) + rng.integers(500, 1500, count))[: PLANTED if planted_rows else 0]
    for first in firsts:
        local[first : first + planted_rows] = PLANTED_R[r]
    x, noise = (smooth_noise(ROWS, 4 if shape in ("autocorrelated", "very skewed") else 2, rng) for _ in range(2))
    y = local * x + np.sqrt(1 - local**2) * noise
    if shape == "uneven":
        kept = 0.2 + 0.8 / (1 + np.exp(-2 * smooth_noise(ROWS, 400, rng)))
        x[rng.random(ROWS) > kept] = np.nan
    if shape == "skewed":
        x, y = np.exp(x), np.exp(y)
    if shape == "very skewed":
        x, y = np.exp(1.5 * x), np.exp(1.5 * y)
    if shape == "zeros":
        x, y = (np.floor(np.exp(latent - 0.25)) for latent in (x, y))  # 60% zeros
    return tracks_of(rows, x, y), stretches(rows, firsts, planted_rows)


def drifting_pair(rng, heavy_tails, noise=0.0):
    """Rows that correlate by 0.9 with the one before. r is 0.5, and -0.6 in 20 stretches of 200; and those."""
    rows, local = rows_of(np.full(ROWS, STEP)), np.full(ROWS, 0.5)
    firsts = np.arange(PLANTED) * (ROWS // (PLANTED + 1)) + rng.integers(500, 1500, PLANTED)
    local[firsts[:, None] + np.arange(200)] = -0.6
    x, other = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], rng.standard_normal((2, ROWS)))
    both = np.array([x, local * x + np.sqrt(1 - local**2) * other]) + noise * rng.standard_normal((2, ROWS))
    return tracks_of(rows, *(np.exp(1.5 * both) if heavy_tails else both)), stretches(rows, firsts, 200)


def replicates(rng, lost=0, peaks=600, strongest=False):
    """Two Poisson samples of one peaked profile. The second lacks `lost` peaks of the strongest third."""
    rows, rates = rows_of(np.full(ROWS, STEP)), np.ones((2, ROWS))
    firsts = rng.choice(ROWS // 50, peaks, replace=False) * 50 + rng.integers(0, 35, peaks)
    heights = np.sort(rng.lognormal(3, 0.8, peaks))[::-1]
    gone = np.arange(lost) if strongest else rng.choice(peaks // 3, lost, replace=False)
    for number, (first, height) in enumerate(zip(firsts, heights, strict=True)):
        rates[: 1 if number in gone else 2, first : first + 15] += height * np.exp(-0.5 * (np.arange(-7, 8) / 2) ** 2)
    return tracks_of(rows, *rng.poisson(rates)), stretches(rows, firsts[gone], 15)


def halves(attribute, rng):
    """Deal a track's reads at random to two tracks."""
    rows = attribute.frame()
    reads = rows["value"].to_numpy().astype(int)
    half = rng.binomial(reads, 0.5)
    return tracks_of(rows, half, reads - half)


def swapped(a, b, rng, count=10, reach=2500):
    """b with background in place of the strongest peaks that it shares with a; and those peaks' summits."""
    found = []
    for block in Layout([a, b]).blocks:
        starts, ends = block.bins(500, block.stored(b))
        x, y = (kernels.means(block.stored(track), starts, ends) for track in (a, b))
        found.append(block.frame(starts, ends, x=x, y=y))
    bins = pl.concat(found).drop_nans()
    shared = pl.min_horizontal(pl.col("x") / pl.col("x").mean(), pl.col("y") / pl.col("y").mean())
    summits = []
    for chrom, start, end in bins.sort(shared, descending=True).select("chrom", "start", "end").iter_rows():
        if len(summits) < count and all(chrom != other or abs(start - at) > 4 * reach for other, at, _ in summits):
            summits.append((chrom, start, end))
    rows = b.frame()
    values = rows["value"].to_numpy().copy()
    lengths = (rows["end"] - rows["start"]).to_numpy()
    quiet = values <= np.quantile(values, 0.9, weights=lengths, method="inverted_cdf")
    for chrom, start, end in summits:
        near = ((rows["chrom"] == chrom) & (rows["end"] > start - reach) & (rows["start"] < end + reach)).to_numpy()
        values[near] = rng.choice(values[quiet], near.sum(), p=lengths[quiet] / lengths[quiet].sum())
    changed = from_frame("swapped", rows.with_columns(value=values), b.genome, b.gaps)
    return changed, pl.DataFrame(summits, ["chrom", "start", "end"], orient="row")


def touching(rows, others):
    """Whether each row overlaps any of the others."""
    mine, theirs = ([table[name].to_numpy() for name in ("start", "end")] for table in (rows, others))
    same = np.equal.outer(*(table["chrom"].hash().to_numpy() for table in (rows, others)))
    return (same & (mine[0][:, None] < theirs[1]) & (mine[1][:, None] > theirs[0])).any(1)


THESIS_SIZES = (20, 40, 80, 160, 320)
THESIS_SPECIFICITY = {0.7: (0.87, 0.98, 1, 1, 1), 0.5: (0.74, 0.9, 0.98, 1, 1), 0.3: (0.56, 0.7, 0.87, 0.96, 1)}
"""At z = 1, by local r and region size: the legible cells of table 4.1 in Halachev (2006)."""
THESIS_SENSITIVITY = {
    0.9: (0.72, 1, 1, 1, 1),
    0.7: (None, 0.73, 0.93, 0.99, 1),
    0.5: (None, None, 0.7, 0.88, 0.97),
    0.3: (None, None, None, None, 0.78),
}
"""At z = 3, from table 4.3."""


def thesis_pair(local_r, size, rng, points=250_000):
    """Blocks of five points whose sample correlation is exactly 0, or `local_r` in regions that cover under 5%."""
    x, noise = rng.standard_normal((2, points // 5, 5))
    x -= x.mean(1, keepdims=True)
    x /= x.std(1, keepdims=True)
    noise -= noise.mean(1, keepdims=True) + x * (x * noise).mean(1, keepdims=True)
    noise /= noise.std(1, keepdims=True)
    count, blocks = (points // 20 - 1) // size, size // 5
    room = len(x) // count
    firsts = np.arange(count) * room + rng.integers(0, room - blocks, count)
    r = np.zeros((len(x), 1))
    r[(firsts[:, None] + np.arange(blocks)).ravel()] = local_r
    rows = pl.DataFrame({"chrom": "chr1", "start": np.arange(points), "end": np.arange(points) + 1})
    y = r * x + np.sqrt(1 - r * r) * noise
    return tracks_of(rows, x.ravel(), y.ravel()), stretches(rows, 5 * firsts, size)


def thesis_cell(folder, local_r, size, rng):
    """The share of windows with z ≥ 1 that touch a planted region, and of those regions that one with z ≥ 3 touches."""
    tracks, planted = thesis_pair(local_r, size, rng)
    sizes = [round(2 * size / 3), round(4 * size / 3)]
    result = analyse(folder, "correlate", tracks=tracks, window_sizes=sizes, select="z", checks="no")
    windows = result.table("windows").collect()
    return touching(windows.filter(pl.col("z") >= 1), planted).mean(), touching(
        planted, windows.filter(pl.col("z") >= 3)
    ).mean()


def calls(folder, tracks, table="regions"):
    """What the default settings call. The checks of r change none of it."""
    return analyse(folder, "correlate", tracks=tracks, checks="no").table(table).collect()
