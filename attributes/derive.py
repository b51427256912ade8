"""New attributes from old ones: by a formula, or as means over bins or regions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from attributes import formula, intervals, kernels, mapped, sequence, store, transforms
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.counts import with_percent
from attributes.errors import InputError, listed
from attributes.formula import Term
from attributes.formula_types import SIGNAL, typed
from attributes.genome import Genome
from attributes.layout import BinCost, Block, Layout
from attributes.placement import harmonise
from attributes.sites import Sites
from attributes.states import state_shares
from attributes.track import Floats, Ints, Track


def compute(
    text: str, attributes: list[Attribute], name: str, genome: Genome | None = None, bin_size: int | None = None
) -> Attribute:
    """Evaluate a formula on the collection of the tracks that it names, or on their means in bins."""
    term = formula.parse(text, [attribute.name for attribute in attributes])
    used = harmonise([attribute for attribute in attributes if attribute.name in term.names], genome)
    for attribute in used:
        if attribute.kind == "states":
            raise InputError(
                f"{attribute.name} holds states, which are not numbers. A formula takes signals, regions and DNA."
            )
        if attribute.kind == "sequence" and not bin_size:
            raise InputError(f"{attribute.name} is DNA, which is measured over bins. Set a bin size.")
    layout = Layout(used)
    if bin_size:
        layout.require_room(used, bin_size, BinCost(kept=90, passing=40 + 50 * len(used)))
    known: dict[str | Term, Attribute] = {attribute.name: attribute for attribute in used}
    written = term
    term, meaning = typed(written, {attribute.name: attribute for attribute in used})
    for part in term.walk():
        if part.value in formula.WHOLE and part.arguments:
            known[part] = whole(part, known, layout, bin_size)
    rows = evaluated(term, known, layout, bin_size)
    if rows.is_empty():
        raise InputError(
            "The formula is undefined everywhere: its tracks share no bases, or it divides by or takes the log of 0."
        )
    notes = [f"Computed as {text}" + (f", on means in bins of {bin_size:,} bases." if bin_size else ".")]
    if len(term.walk()) > len(written.walk()):
        notes.append("Where fractions of methylation meet percentages, they are turned into percent.")
    made = from_frame(name, rows, layout.genome)
    # Coverage that is scaled or logged is still zero where no read can map, as it would be if read from a file.
    if not meaning and made.is_of_reads and all(attribute.is_of_reads for attribute in used):
        meaning = made.meaning.averaged()
    return replace(
        made,
        header_sizes={chrom: size for attribute in used for chrom, size in attribute.header_sizes.items()},
        meaning=meaning or SIGNAL,
        remarks=tuple(notes),
        gaps_reason="the formula is undefined there, or one of its tracks has no data",
    )


def leaves(term: Term) -> list[str | Term]:
    if isinstance(term.value, str):
        return [term if term.arguments else term.value]
    return list(dict.fromkeys(leaf for argument in term.arguments for leaf in leaves(argument)))


def evaluated(term: Term, known: dict[str | Term, Attribute], layout: Layout, bin_size: int | None) -> pl.DataFrame:
    operands = {leaf: known[leaf] for leaf in leaves(term)}
    for attribute in operands.values():
        attribute.require_decided()

    def on_block(block: Block) -> pl.DataFrame:
        tracks = {leaf: Sites(bin_size).means(block, a) if bin_size else block.track(a) for leaf, a in operands.items()}
        # Filled with NaN, every track covers the same bases, so their ends alone cut the collection.
        tracks = {leaf: kernels.fill(track, block.extent, np.nan) for leaf, track in tracks.items()}
        ends = np.sort(np.concatenate([track.ends for track in tracks.values()]), kind="stable")
        ends = ends[np.diff(ends, prepend=-1) > 0]
        starts = np.maximum(np.append(0, ends[:-1]), block.origins[block.chrom_of(ends - 1)])

        def leaf_values(leaf: Term) -> Floats:
            track = tracks[leaves(leaf)[0]]
            return track.values[np.searchsorted(track.ends, ends)]

        pieces = Track(starts, ends, term.evaluate(leaf_values)).defined()
        return block.frame(pieces.starts, pieces.ends, value=pieces.values)

    return pl.concat(map(on_block, layout.blocks))


def whole(term: Term, known: dict[str | Term, Attribute], layout: Layout, bin_size: int | None) -> Attribute:
    (argument,) = term.arguments
    if term.value != "distance":
        rows = evaluated(argument, known, layout, bin_size)
        transform = transforms.z_scores if term.value == "zscore" else transforms.ranks
        values = transform(rows["value"].to_numpy(), (rows["end"] - rows["start"]).to_numpy())
        return from_frame(str(term.value), rows.with_columns(value=values).drop_nans("value"), layout.genome)
    if not bin_size:
        raise InputError("A distance changes with every base, so it is computed for bins. Set a bin size.")
    if isinstance(argument.value, str):
        regions = known[leaves(argument)[0]]
    else:
        rows = evaluated(
            argument, known, layout, bin_size if any(known[n].dna is not None for n in argument.names) else None
        )
        regions = from_frame("regions", rows.filter(pl.col("value") != 0).drop("value"), layout.genome)
    bins = pl.concat(block.frame(*block.bins(bin_size)) for block in layout.blocks)
    covered = pl.concat(block.frame(*block.covered(regions)[:2]) for block in layout.blocks)
    distances = intervals.nearest_rows(bins, covered)["distance"]
    return from_frame("distance", bins.with_columns(value=distances).drop_nulls("value"), layout.genome)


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
    return block.frame(starts, ends, value=block.fragments(attribute, starts, ends))


def commonest(attribute: Attribute, block: Block, starts: Ints, ends: Ints) -> Floats:
    """The lower state wins a tie."""
    track, parts = block.track(attribute), [np.empty(0)]
    for first in range(0, len(starts), 2**17):
        part = slice(first, first + 2**17)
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
    if attribute.labels:
        rows = rows.select(
            "chrom", "start", "end", label=pl.Series(attribute.labels).gather(rows["value"].cast(pl.UInt32))
        )
    made = from_frame(attribute.name, rows, attribute.genome or (regions.genome if regions else None))
    how = f"bins of {bin_size:,} bases" if bin_size else f"the regions of {regions and regions.name}"
    remarks = (f"{attribute.name} over {how}.",)
    return replace(made, header_sizes=attribute.header_sizes, meaning=attribute.meaning.averaged(), remarks=remarks)


def binned_library(attribute: Attribute, size: int, counts: bool) -> Attribute:
    """Reads in bins, with each run of equal bins as one row. Most of a genome's small bins hold no read."""
    layout = Layout([attribute])
    layout.require_room([attribute], size, BinCost(kept=0, passing=100))
    columns, rows = (mapped.Growing(), mapped.Growing(), mapped.Growing(np.float64)), []
    for block in layout.blocks:
        stored = block.stored(attribute)
        starts, ends = block.bins(size, stored)
        values = (
            block.fragments(attribute, starts, ends) if counts else kernels.sums(stored, starts, ends) / (ends - starts)
        )
        track, on_each = block.off_axis(kernels.fill(Track(starts, ends, values), block.extent, 0.0).joined())
        for column, part in zip(columns, track, strict=True):
            column.add(part)
        rows.append(on_each)
        store.drop_pages(attribute)
    return layout.attribute(attribute.name, Track(*(column.mapped() for column in columns)), np.concatenate(rows))
