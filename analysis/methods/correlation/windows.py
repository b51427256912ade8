"""Sliding windows: which sizes suit a pair, and what each window holds."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from analysis.methods.correlation.observe import Observed
from analysis.methods.correlation.pair import Pair
from analysis.stats import correlation
from analysis.stats.correlation import Cells, Moments, Observations
from analysis.stats.rounding import one_two_five
from analysis.stats.whitening import Whitening
from analysis.stats.window_ranks import spearman
from attributes.compiler import kernel
from attributes.track import Floats, Ints

EFFECTIVE_N = 20
MOST_SIZES = 5
LEAST_WINDOWS = 100
NEARLY_ALL = 0.95
SMALLEST_CLUSTER, IN_CLUSTERS = 500, 0.05
CAP_IN_MEAN_RUNS, FINE_CAP = 2.0, 0.1
OFFSET_IN_MEANS = 0.3


class Windows(NamedTuple):
    """Those of one size with enough observations, in order on the axis of all chromosomes."""

    starts: Ints
    ends: Ints
    n: Ints
    r: Floats
    weight: Floats
    tamed_r: Floats
    """This and the rest are for the test: on tamed values, with a run of equal observations as one of capped weight."""
    tamed_n: Floats
    variance_x: Floats
    variance_y: Floats
    fine_r: Floats
    """Of what the values before each do not predict. NaN where that is not looked at."""
    fine_n: Floats

    def where(self, which: np.ndarray) -> "Windows":
        return self if which.all() else Windows._make(column[which] for column in self)


NONE = Windows._make([*np.empty((3, 0), np.int64), *np.empty((8, 0))])


def default_sizes(pair: Pair, overlap: float, clustered: bool) -> list[int]:
    """Window sizes, from the smallest 1-2-5 size whose median window is well filled, while enough windows remain.

    `clustered` sites, as CpGs are, start where their clusters fill windows, however empty the rest may be.
    """
    longest = max(pair.observer.layout.sizes.values())
    # Regions may overlap, so only for pieces and bins does the mean length bound the size from below.
    smallest = 20 if pair.observer.regions else max(20, 9 * pair.survey.bases // pair.survey.n)
    smallest = max(smallest, SMALLEST_CLUSTER) if clustered else smallest
    sizes: list[int] = []
    counts: dict[int, tuple[int, int]] = {}
    for size in one_two_five(smallest):
        if len(sizes) == MOST_SIZES or size > (longest if sizes else 2.5 * longest):
            break
        # It takes at least so many windows to cover the data, which mostly settles the larger sizes without a pass.
        if sizes and not pair.observer.regions and pair.survey.bases / size / (1 - overlap) >= LEAST_WINDOWS:
            sizes.append(size)
            continue
        if size not in counts:
            batch = list(islice(one_two_five(size), 1 if pair.small else 3))
            counts |= dict(zip(batch, occupancy(pair, batch, longest), strict=True))
        with_data, full = counts[size]
        if sizes and with_data / (1 - overlap) < LEAST_WINDOWS:
            break
        if sizes or 2 * full >= with_data > 0 or (clustered and EFFECTIVE_N * full >= IN_CLUSTERS * pair.survey.n):
            sizes.append(size)
    return sizes


def occupancy(pair: Pair, sizes: list[int], longest: int) -> list[tuple[int, int]]:
    def on_part(observed: Observed) -> list[tuple[int, int]]:
        block, found = observed.block, []
        for size in sizes:
            # No size can fill a window on a tiny scaffold, so thousands of those must not outvote the chromosomes.
            observations, long_enough = observed.observations, block.sizes >= min(size, longest)
            if not long_enough.all():
                observations = observations.take(long_enough[block.chrom_of(observations.starts)])
            found.append(
                correlation.occupancy(observations, block.extent, size, pair.observer.by_length, float(EFFECTIVE_N))
            )
        return found

    return np.sum(pair.map(on_part), 0).tolist()


def scan(
    observed: Observed, pair: Pair, sizes: list[int], overlap: float, ranked: bool, whitening: Whitening | None
) -> list[Windows]:
    """A part's windows of each size. `ranked` asks for Spearman's r within each."""
    observations, extent, texture = observed.observations, observed.block.extent, pair.survey.texture
    assert texture
    found = [
        correlation.windows(*observations[:2], extent.starts, extent.ends, size, size * (1 - overlap)) for size in sizes
    ]
    starts, ends, n = np.hstack(found)
    cells = Cells(starts, ends)
    if pair.observer.by_length:
        plain = cells.moments(observations)
    else:  # A piece that counts once cannot be shared out among cells.
        each = [correlation.moments(observations, sized[0].copy(), sized[1].copy(), False) for sized in found]
        plain = Moments(*np.hstack(each))
    r = plain.r
    if ranked:
        r = np.hstack([spearman(observations, sized[0], sized[1], pair.observer.by_length) for sized in found])
    begins = correlation.run_starts(observations, extent.ends)
    runs = correlation.spread_over_runs(observations.starts, observations.ends, begins)
    in_runs = partial(cells.moments, runs=runs, cap=CAP_IN_MEAN_RUNS * texture.run_length)
    tame = in_runs(tame_values := tamed(observations, pair.survey.whole, texture.lowest))
    tame_n = tame.weight**2 / tame.n * share_carrying(tame_values, tame, in_runs)
    detail = np.full((2, len(starts)), np.nan)
    if whitening:
        firsts = np.searchsorted(observations.starts, extent.starts)
        x, y = (whitening(track, values, begins, firsts) for track, values in enumerate(observations[2:]))
        fine = cells.moments(observations._replace(x=x, y=y), runs, FINE_CAP * texture.run_length)
        detail[:] = fine.r, fine.weight**2 / fine.n
    windows = Windows(
        *(starts + observed.offset, ends + observed.offset, n, r, plain.weight),
        *(tame.r, tame_n, tame.xx / tame.weight, tame.yy / tame.weight, *detail),
    )
    edges = np.cumsum([0, *(sized.shape[1] for sized in found)]).tolist()
    return [Windows._make(column[first:stop] for column in windows) for first, stop in pairwise(edges)]


def share_carrying(values: Observations, plain: Moments, moments_of: Callable[[Observations], Moments]) -> Floats:
    """Under 1 where a window's r rests on few of its observations, as when one read meets one unmethylated CpG.

    It is the mean square of the centred products that normal values would have, over the one that these have.
    """
    products = values.x * values.y
    with_x, with_y = (moments_of(values._replace(x=products, y=side)) for side in (values.x, values.y))
    a, b = plain.mean_x, plain.mean_y
    # (x - a)(y - b) is xy - bx - ay but for a constant, so its scatter follows from the sums of squares of those.
    scatter = with_x.xx + b**2 * plain.xx + a**2 * plain.yy - 2 * (b * with_x.xy + a * with_y.xy - a * b * plain.xy)
    normal, actual = plain.xx * plain.yy + 2 * plain.xy**2, plain.weight * scatter + plain.xy**2
    return np.divide(normal, actual, out=np.ones_like(normal), where=actual > np.abs(normal))


def tamed(observations: Observations, whole: Moments, lowest: Floats) -> Observations:
    """The values with skew and outliers drawn in: a fourth root, or if signed a curve that ends as a square root."""

    def tame(values: Floats, least: float, mean: float, squares: float) -> Floats:
        if least >= 0:
            # A square root alone leaves log-normal spikes that pass for agreement when two happen to coincide.
            return fourth_roots(values, OFFSET_IN_MEANS * mean)
        return drawn_in(values, mean, np.sqrt(squares / whole.weight[0]))

    return observations._replace(
        x=tame(observations.x, lowest[0], whole.mean_x[0], whole.xx[0]),
        y=tame(observations.y, lowest[1], whole.mean_y[0], whole.yy[0]),
    )


@kernel
def fourth_roots(values: Floats, offset: float) -> Floats:
    return np.sqrt(np.sqrt(values + offset))


@kernel
def drawn_in(values: Floats, mean: float, deviation: float) -> Floats:
    scores = (values - mean) / deviation
    return scores / np.sqrt(np.sqrt(1 + scores * scores))


def joined(parts: Sequence[Windows]) -> Windows:
    return parts[0] if len(parts) == 1 else Windows._make(map(np.concatenate, zip(*parts, strict=True)))


def recommended(by_size: dict[int, Windows]) -> int | None:
    """The smallest size whose windows with an r cover nearly as much of the data as those of any size."""
    covered = {size: windows.weight[np.isfinite(windows.r)].sum() for size, windows in by_size.items()}
    return min((size for size in covered if covered[size] >= NEARLY_ALL * max(covered.values()) > 0), default=None)
