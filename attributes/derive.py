"""A new attribute from others, by a formula."""

from dataclasses import replace

import numpy as np
import polars as pl

from attributes import formula, intervals, kernels, transforms
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.formula import Term
from attributes.formula_types import SIGNAL, typed
from attributes.genome import Genome
from attributes.layout import BinCost, Block, Layout
from attributes.placement import harmonise
from attributes.sites import Sites
from attributes.track import Floats, Track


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
    sets = [leaf for leaf, attribute in operands.items() if attribute.kind == "regions" and attribute.gaps == "zero"]

    def on_block(block: Block) -> pl.DataFrame:
        tracks = {leaf: Sites(bin_size).means(block, a) if bin_size else block.track(a) for leaf, a in operands.items()}
        # A mask that names only some chromosomes masks nothing on the others.
        tracks |= {leaf: kernels.fill(tracks[leaf].defined(), block.extent, 0.0) for leaf in sets}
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
