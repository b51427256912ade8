"""An attribute's means or counts over bins or regions, as tables or as another attribute."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from attributes import intervals, kernels, mapped, sequence, store
from attributes.ahead import two_at_a_time
from attributes.attribute import Attribute, Content
from attributes.build import from_frame
from attributes.counts import with_percent
from attributes.errors import InputError, listed
from attributes.layout import BinCost, Block, Layout
from attributes.placement import harmonise
from attributes.sites import Sites
from attributes.states import state_shares
from attributes.track import Floats, Ints, Track, slices

BINS_AT_ONCE = 2**16


def means_over(
    attribute: Attribute, bin_size: int | None, regions: Attribute | None, kept: int = 0, *, counts: bool = False
) -> Iterator[pl.DataFrame]:
    """chrom, start, end and value of each bin or region that has data. Of states, the one that covers most.

    `kept` are the bytes that the caller will hold for each bin. With `counts`, these are the columns of `counts_in`.
    """
    attribute.require_decided()
    if attribute.kind == "sequence":
        sequence.require_single(attribute)
    attribute, *others = harmonise([attribute, *filter(None, [regions])])
    if others and not others[0].spans.keys() & attribute.spans.keys():
        raise InputError(
            f"{attribute.name} is on {listed(list(attribute.spans), 3)}, and the regions of {others[0].name} are on "
            f"{listed(list(others[0].spans), 3)}. They share no chromosome: check their names, or give a genome."
        )
    sites = Sites(bin_size, *others)
    layout = Layout([attribute, *others])
    if bin_size:
        layout.require_room([attribute], bin_size, BinCost(kept=kept, passing=100))
    found = 0
    for block in layout.blocks:
        if counts:
            means = counts_in(attribute, block, *sites.places(block, attribute))
        elif attribute.kind == "states":
            starts, ends = sites.places(block, attribute)
            means = block.frame(starts, ends, value=commonest(attribute, block, starts, ends))
        else:
            starts, ends, values = sites.means(block, attribute)
            means = block.frame(starts, ends, value=values)
        yield (means := means.drop_nans("value"))
        store.drop_pages(attribute)
        found += means.height
    if not found:
        raise InputError(f"{attribute.name} has no data in those regions. Check that both are on one assembly.")


def counts_in(attribute: Attribute, block: Block, starts: Ints, ends: Ints) -> pl.DataFrame:
    """The stretches with their fragments as the value; or with their reads of methylation, and the percentage."""
    if attribute.site_reads:
        methylated, total = block.site_reads(attribute, starts, ends)
        return with_percent(block.frame(starts, ends, methylated=methylated, total=total))
    # A chromosome that the header names could have had reads. Without its regions, samples' rows would not align.
    named = attribute.fragments.origins if attribute.fragments else {}
    is_named = np.array([chrom in named for chrom in block.chroms])[block.chrom_of(starts)]
    counts = block.fragments(attribute, starts, ends)
    return block.frame(starts, ends, value=np.where(is_named, np.nan_to_num(counts), counts))


def commonest(attribute: Attribute, block: Block, starts: Ints, ends: Ints) -> Floats:
    """The lower state wins a tie."""
    track, parts = block.track(attribute), [np.empty(0)]
    for part in slices(len(starts), 2**17):
        shares = state_shares(
            track.touching(starts[part].min(), ends[part].max()), len(attribute.labels), starts[part], ends[part]
        )
        parts.append(np.where(np.isnan(shares[:, 0]), np.nan, shares.round(12).argmax(1)))
    return np.concatenate(parts)


def extracted(attribute: Attribute, bin_size: int | None, regions: Attribute | None, counts: bool = False) -> Attribute:
    """`means_over` as an attribute, which has one value at each base."""
    if attribute.fragments and attribute.gaps == "zero" and bin_size:
        return binned_library(attribute, bin_size, counts)
    rows = pl.concat(means_over(attribute, bin_size, regions, kept=90, counts=counts))
    if regions:
        rows = rows.unique(maintain_order=True)
        overlaps = (pl.col("chrom") == pl.col("chrom").shift()) & (pl.col("start") < pl.col("end").shift())
        for chrom, start, *_ in rows.filter(overlaps).head(1).iter_rows():
            raise InputError(
                f"The regions of {regions.name} overlap, first at {chrom}:{start + 1:,}, and a bigWig cannot hold a "
                "value for each. Write a bedGraph, or merge the regions."
            )
    made = from_frame(attribute.name, rows, attribute.genome or (regions.genome if regions else None))
    kind: Content = "states" if attribute.labels else made.kind
    return replace(made, kind=kind, labels=attribute.labels, header_sizes=attribute.header_sizes)


def binned_library(attribute: Attribute, size: int, counts: bool) -> Attribute:
    """Reads in bins, with each run of equal bins as one row. Most of a genome's small bins hold no read."""
    layout = Layout([attribute])
    layout.require_room([attribute], size, BinCost(kept=0, passing=100))
    columns, rows = (mapped.Growing(), mapped.Growing(), mapped.Growing(np.float64)), []
    for block in layout.blocks:
        rows.append(np.zeros(len(block.chroms), np.int64))
        for track, on_each in binned_parts(attribute, block, size, counts):
            for column, part in zip(columns, track, strict=True):
                column.add(part)
            rows[-1] += on_each
        store.drop_pages(attribute)
    return layout.attribute(attribute.name, Track(*(column.mapped() for column in columns)), np.concatenate(rows))


def binned_parts(attribute: Attribute, block: Block, size: int, counts: bool) -> Iterator[tuple[Track, Ints]]:
    """A block's rows of `binned_library`, as `off_axis` gives them, in parts that fit the processor's cache."""
    stored = block.stored(attribute)
    starts, ends = block.bins(size, stored)
    edges = np.concatenate([[0], starts[BINS_AT_ONCE::BINS_AT_ONCE], block.extent.ends[-1:]])
    found = block.fragments(attribute, starts, ends) if counts else np.empty(0)  # Each call passes over all introns.

    def binned(number: int) -> tuple[Track, Ints]:
        part, (left, right) = slice(number * BINS_AT_ONCE, (number + 1) * BINS_AT_ONCE), edges[number : number + 2]
        bins = starts[part], ends[part]
        values = found[part] if counts else kernels.sums(stored.touching(left, right), *bins) / (bins[1] - bins[0])
        extent = intervals.intersect(block.extent, Track(np.array([left]), np.array([right]), np.ones(1)))
        return block.off_axis(kernels.fill(Track(*bins, values), extent, 0.0).joined())

    return two_at_a_time(binned, range(len(edges) - 1))
