"""Distributions of a signal, as probabilities of the cells of a grid.

A kernel density on a fine grid costs one look-up per observation, however many it was learned from.
"""

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats

VALUES_LOOKED_AT = 1_000_000
SEARCHED_TOGETHER = 256
FURTHEST = 15.0
"""On the asinh scale: about three million times the bulk's spread."""
COMMON_SHARE, COMMON_COUNT, ABOVE_NEIGHBOURS = 0.01, 20, 10
"""A cell holds one common value if it has this share and count, and so many times its neighbours'."""


def cell_edges(values: Floats, cells: int) -> Floats:
    """At most `cells + 1` edges from the lowest value to the highest, which must differ.

    Cells are of even width over the bulk of the values and widen with the logarithm beyond it, so that skewed counts
    and log ratios both get cells where their values are, and an outlier does not take them all.
    """
    ordered = np.sort(values[:: -(-len(values) // VALUES_LOOKED_AT)])
    lowest, highest, centre = values.min(), values.max(), ordered[len(ordered) // 2]
    distances = np.abs(ordered - centre)
    spread = 3 * float(np.median(distances[distances > 0])) if distances.any() else highest - lowest
    outliers = len(ordered) // 10_000 + 1
    inner = ordered[[outliers, -1 - outliers]] if len(ordered) >= 100 else ordered[[0, -1]]
    inner = inner if inner[0] < inner[1] else np.array([lowest, highest])
    with np.errstate(over="ignore"):
        ends = np.arcsinh((inner - centre) / spread).clip(-FURTHEST, FURTHEST)
    edges = centre + spread * np.sinh(np.linspace(ends[0], ends[1], cells + 1)[1:-1])
    return np.unique([lowest, *edges.clip(lowest, highest), highest])


def even_edges(low: float, high: float, cells: int, *, of_whole_numbers: bool) -> Floats:
    """About so many cells of one width, for a picture. Unequal numbers of whole values in them would draw stripes."""
    if not of_whole_numbers or high >= 2**50:
        return np.unique(np.linspace(low, high, cells + 1))
    step = np.ceil((high - low + 1) / cells)
    return np.arange(np.floor(low) - 0.5, high + step, step)


@kernel
def cells_of(values: Floats, edges: Floats) -> np.ndarray:
    """Each value's cell. Those beyond the edges fall in the outermost ones.

    It is `np.searchsorted`, but with many values taking each step together, so that the processor need not guess.
    """
    cells = np.zeros(len(values), np.int32)
    for first in range(0, len(values), SEARCHED_TOGETHER):
        some, found = values[first : first + SEARCHED_TOGETHER], cells[first : first + SEARCHED_TOGETHER]
        count = len(edges) - 1
        while count > 1:
            half = count >> 1
            for row in range(len(some)):
                found[row] += half * (not some[row] < edges[np.uint32(found[row] + half)])
            count -= half
    return cells


def quantile_cells(counts: Floats, shares: list[float]) -> np.ndarray:
    return np.searchsorted(np.cumsum(counts), np.multiply(shares, counts.sum()))


def mean_cell(counts: Floats) -> float:
    return float(np.average(np.arange(len(counts)), weights=counts))


def bandwidth(counts: Floats) -> float:
    """Silverman's rule of thumb, in cells."""
    deviation = np.sqrt(np.average((np.arange(len(counts)) - mean_cell(counts)) ** 2, weights=counts))
    lower, upper = quantile_cells(counts, [0.25, 0.75])
    spread = min(deviation, (upper - lower) / 1.34) if upper > lower else deviation
    return max(0.9 * spread * counts.sum() ** -0.2, 0.5)


def spread_out(counts: Floats, weights: Floats) -> Floats:
    """The probabilities after each count is shared among the cells by the `weights` of distance 0, 1, 2 and so on."""
    both_sides = np.concatenate([weights[:0:-1], weights])
    # What a kernel would spill past the grid's ends stays inside.
    inside = np.convolve(np.ones(len(counts)), both_sides, "valid")
    return np.convolve(counts / inside, both_sides, "valid") / counts.sum()


def kernel_density(counts: Floats, width: float) -> Floats:
    distances = np.arange(len(counts)) / width
    return spread_out(counts, np.exp(-0.5 * distances**2) * (distances < 9))


def with_tails(probabilities: Floats, share: float) -> Floats:
    """The probabilities with a share given to slowly falling tails.

    Then no cell is impossible, and a cell where neither of two distributions was seen favours the nearer.
    """
    cells = len(probabilities)
    return (1 - share) * probabilities + share * spread_out(probabilities, np.exp(-10 * np.arange(cells) / cells))


def class_density(counts: Floats, overall: Floats) -> Floats:
    """The kernel density of one class of the `overall` values. Both are counts.

    A value that many share, such as 0 or 1 read, is smoothed alike in every class. Each class's own bandwidth would
    lower it by another factor, and so make every such value speak for the class with the narrowest.
    """
    beside = np.maximum(np.append(overall[1:], 0), np.append(0, overall[:-1]))
    is_common = (overall >= max(COMMON_SHARE * overall.sum(), COMMON_COUNT)) & (overall > ABOVE_NEIGHBOURS * beside)
    if not is_common.any():
        return kernel_density(counts, bandwidth(counts))
    # One more observation, like the overall ones, keeps a common value possible in a small class.
    common, rest = (counts + overall / overall.sum()) * is_common, counts * ~is_common
    found = common.sum() * kernel_density(common, bandwidth(overall))
    if rest.any():
        found += rest.sum() * kernel_density(rest, bandwidth(counts))
    return found / found.sum()


def excesses(overall: Floats, inactive: Floats) -> list[float]:
    """By how many standard errors all values exceed the inactive ones at the low end and at the high end, each at the
    cutoff that shows it best. Both are counts."""
    scores = []
    for order in (slice(None), slice(None, None, -1)):
        whole, part = (np.cumsum(counts[order]) / counts.sum() for counts in (overall, inactive))
        tail = (part <= 0.5) & (whole > 0) & (whole < 1)
        errors = np.sqrt(whole[tail] * (1 - whole[tail]) / inactive.sum())
        scores.append(float(((whole - part)[tail] / errors).max(initial=0)))
    return scores


def subtracted(overall: Floats, inactive: Floats, high: bool) -> Floats:
    """What is left of the overall probabilities without the inactive ones' share. Its sum is the active share.

    Active values are taken to be rare in the central half of the inactive ones, and absent on their far side.
    """
    lower, median, upper = quantile_cells(inactive, [0.25, 0.5, 0.75])
    share = min(overall[lower : upper + 1].sum() / inactive[lower : upper + 1].sum(), 1)
    cells = np.arange(len(overall))
    return np.maximum(overall - share * inactive, 0) * (cells > median if high else cells < median)


def mixture_share(overall: Floats, inactive: Floats, active: Floats) -> float:
    """The share of `active` in the mixture of the two that explains the overall probabilities best."""
    share = 0.1
    for _ in range(200):
        share = float(overall @ (share * active / (share * active + (1 - share) * inactive)))
    return share
