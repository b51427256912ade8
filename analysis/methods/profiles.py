"""A track around many sites: the matrix of sites by bins, and its mean curve with a band.

Sites are a table of chrom, start and end, in any order. With a column `strand`, those on `-` are turned; the anchor
`summit` needs a column `summit`, the position of that base.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.methods.params import Anchor
from analysis.stats import bands, pooling
from attributes import intervals, sequence
from attributes.attribute import Attribute
from attributes.compiler import kernel
from attributes.layout import Block, Layout
from attributes.track import Ints, Track, slices

LOCUS_BASES = 100_000
"""Sites this close may be alike, so a band resamples them together."""


@dataclass(frozen=True)
class Bins:
    """The columns of a matrix, from 5' to 3'. All lengths are in bases, and multiples of `size`."""

    anchor: Anchor
    upstream: int
    downstream: int
    size: int
    body: int = 0
    """With the anchor `scale`, the length to which each region is stretched."""

    @property
    def width(self) -> int:
        return self.upstream + self.body + self.downstream

    @property
    def count(self) -> int:
        return self.width // self.size

    @property
    def positions(self) -> Ints:
        """Each bin's first base, negative upstream."""
        return np.arange(self.count) * self.size - self.upstream


def are_turned(sites: pl.DataFrame) -> np.ndarray:
    if "strand" not in sites.columns:
        return np.zeros(sites.height, bool)
    return sites["strand"].cast(pl.String).eq_missing("-").to_numpy()


def cores_of(sites: pl.DataFrame, anchor: Anchor) -> tuple[Ints, Ints]:
    """Where each site's left flank ends and its right flank begins. The two differ only for `scale`."""
    starts, ends, turned = sites["start"].to_numpy(), sites["end"].to_numpy(), are_turned(sites)
    if anchor == "scale":
        return starts, ends
    if anchor == "summit":
        points = sites["summit"].to_numpy() + turned
    elif anchor == "center":
        points = (starts + ends) // 2
    else:
        points = np.where(turned == (anchor == "start"), ends, starts)
    return points, points


def matrix_of(
    attribute: Attribute, sites: pl.DataFrame, bins: Bins, work: Work, layout: Layout | None = None
) -> np.ndarray:
    """The base-weighted mean in each bin of each site, as float32 of shape (sites, bins). Without data it is NaN.

    `layout` is the work's with other masks.
    """
    matrix = np.full((sites.height, bins.count), np.nan, np.float32)
    (lows, highs), turned = cores_of(sites, bins.anchor), are_turned(sites)
    shape = (bins.upstream // bins.size, bins.body // bins.size, bins.downstream // bins.size, bins.size)
    chroms = sites["chrom"].cast(pl.String).cast(pl.Enum(work.layout.chroms), strict=False).to_physical()
    numbers = chroms.cast(pl.Int64).fill_null(-1).to_numpy()
    firsts = work.layout.block_firsts

    def measure(item: tuple[Block, int]) -> None:
        block, first = item
        rows = np.flatnonzero((numbers >= first) & (numbers < first + len(block.chroms)))
        if not len(rows):
            return
        origins, sizes = block.origins[numbers[rows] - first], block.sizes[numbers[rows] - first]
        places = np.column_stack([lows[rows] + origins, highs[rows] + origins, turned[rows], origins, origins + sizes])
        if attribute.kind != "sequence":
            fill_rows(matrix, rows, block.track(attribute), places, shape)
            return
        for is_turned, read, step in ((False, attribute, 1), (True, other_strand(attribute), -1)):
            which = np.flatnonzero(turned[rows] == is_turned)
            for part in (which[some] for some in slices(len(which), 2**18 // bins.count + 1)):
                matrix[rows[part]] = block.means(read, *all_bins(places[part], shape)).reshape(len(part), -1)[:, ::step]

    work.map(measure, zip((layout or work.layout).blocks, firsts, strict=False))
    return matrix


def other_strand(dna: Attribute) -> Attribute:
    """DNA whose pattern, if it counts one, is counted on the minus strand."""
    kind, _, pattern = (dna.measure or "").partition(":")
    return replace(dna, measure=f"pattern:{sequence.opposite(pattern)}") if kind == "pattern" else dna


Shape = tuple[int, int, int, int]
"""The numbers of bins upstream, in the body and downstream, and the bases in a bin of the flanks."""


@kernel
def lay_bins(place: Ints, shape: Shape, starts: Ints, ends: Ints) -> None:
    """Write one site's bins from left to right, cut at its chromosome's ends.

    `place` is the two ends of its core, whether it is turned, and the two ends of its chromosome.
    """
    low, high, turned, first, last = place[0], place[1], place[2], place[3], place[4]
    upstream, body, downstream, size = shape
    left, right = (downstream, upstream) if turned else (upstream, downstream)
    for k in range(left):
        starts[k] = low - (left - k) * size
        ends[k] = starts[k] + size
    for k in range(body):
        starts[left + k] = low + k * (high - low) // body
        # In a region with fewer bases than bins, a base fills several.
        ends[left + k] = max(low + (k + 1) * (high - low) // body, starts[left + k] + 1)
    for k in range(right):
        starts[left + body + k] = high + k * size
        ends[left + body + k] = high + (k + 1) * size
    if starts[0] < first or ends[-1] > last:
        for k in range(len(starts)):
            starts[k], ends[k] = min(max(starts[k], first), last), min(max(ends[k], first), last)


@kernel
def all_bins(places: Ints, shape: Shape) -> tuple[Ints, Ints]:
    count = shape[0] + shape[1] + shape[2]
    starts, ends = np.empty((len(places), count), np.int64), np.empty((len(places), count), np.int64)
    for site in range(len(places)):
        lay_bins(places[site], shape, starts[site], ends[site])
    return starts.ravel(), ends.ravel()


@kernel
def fill_rows(matrix: np.ndarray, rows: Ints, track: Track, places: Ints, shape: Shape) -> None:
    """`kernels.means` over `all_bins`, without holding the bins of more than one site."""
    count, last = matrix.shape[1], len(track.starts)
    starts, ends = np.empty(count, np.int64), np.empty(count, np.int64)
    for site in range(len(rows)):
        lay_bins(places[site], shape, starts, ends)
        out = matrix[rows[site], ::-1] if places[site, 2] else matrix[rows[site], ::1]
        first = int(np.searchsorted(track.ends, starts[0], side="right"))
        k = -1
        while (k := k + 1) < count:
            start, end = starts[k], ends[k]
            while first < last and track.ends[first] <= start:
                first += 1
            if first == last or start == end:
                continue
            if track.starts[first] <= start and track.ends[first] >= end:
                # A long row fills many bins, up to the first that is cut off at the chromosome's end.
                value, reach, stop = track.values[first], track.ends[first], k + 1
                while stop < count and starts[stop] < ends[stop] <= reach:
                    stop += 1
                out[k:stop], k = value, stop - 1
                continue
            i, bases, total = first, 0, 0.0
            while i < last and track.starts[i] < end:
                shared = min(track.ends[i], end) - max(track.starts[i], start)
                bases += shared
                total += shared * track.values[i]
                i += 1
            if bases:
                out[k] = total / bases


def middles_of(sites: pl.DataFrame, bins: Bins) -> Ints:
    """Where each site's row is centred, with all chromosomes on one axis."""
    lows, highs = cores_of(sites, bins.anchor)
    [(starts, ends)] = intervals.on_one_axis(sites.select("chrom", start=lows, end=highs))
    return (starts + ends) // 2


def loci_of(middles: Ints, bins: Bins) -> Ints:
    """A number for each site that rises along the genome, and that neighbours share."""
    loci = middles // max(LOCUS_BASES, bins.width)
    # Sites from a short stretch of genome would all be a few loci.
    count = 1 + np.count_nonzero(np.diff(np.sort(loci)))
    return loci if count >= 4 * bands.LEAST_BLOCKS else middles // (2 * bins.width)


def mean_curves(matrix: np.ndarray, middles: Ints, groups: Ints, bins: Bins, seed: int = 0) -> list[pl.DataFrame]:
    """mean, low, high and n of each column, for each group of rows from 0. A row of a negative group is in none."""
    labels, bounds, has_data = np.full(len(groups), -1), [0], pooling.rows_with_data(matrix)
    for group in range(groups.max(initial=-1) + 1):
        rows = (groups == group) & has_data
        blocks = bands.blocks_of(loci_of(middles[rows], bins))
        labels[rows] = bounds[-1] + blocks
        bounds.append(bounds[-1] + blocks.max(initial=-1) + 1)
    sums, counts = np.zeros((2, bounds[-1], matrix.shape[1]))
    pooling.add_rows(matrix, labels, sums, counts)
    curves = []
    for part in map(slice, bounds, bounds[1:]):
        mean, low, high = bands.band(sums[part], counts[part], seed)
        sites = counts[part].sum(0).astype(np.int64)
        curves.append(pl.DataFrame({"mean": mean, "low": low, "high": high, "n": sites}))
    return curves
