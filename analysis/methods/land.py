"""The land on which regions could have lain: what is sequenced, and left by the masks."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from analysis.engine.work import Work
from attributes import intervals, unsequenced
from attributes.attribute import PLACE, Attribute
from attributes.layout import Block
from attributes.track import EMPTY, Ints, Track, as_ints

AVOIDED = 0.25
"""Regions avoid some stretches if less than this share of the expected number lies in them."""
MOST_WITNESSES = 20


def open_land(
    regions: pl.DataFrame, work: Work, dna: Attribute | None, witnesses: Sequence[Attribute]
) -> dict[str, Track]:
    """By chromosome, the bases that are sequenced and that the masks leave.

    Long stretches in which none of the `witnesses` shows anything are taken for unsequenced.
    """
    blocks, genome = work.layout.blocks, work.layout.genome
    tracks = sorted((one for one in witnesses if one.kind != "sequence"), key=lambda one: -one.track.rows)
    middles = [(starts + ends) // 2 for starts, ends in work.layout.place(regions)]
    land = work.map(lambda block: sequenced(block, dna), blocks)
    bands = unsequenced.unmappable_bands(genome)
    for blanks in (
        [intervals.union(*places) for places in work.layout.place(bands)],
        work.map(lambda block: unsequenced.empty_stretches(block, tracks[:MOST_WITNESSES], EMPTY), blocks),
    ):
        # Blanks in which regions do occur are part of where they could have been.
        inside = expected = 0.0
        for middle, here, blank in zip(middles, land, blanks, strict=True):
            inside += intervals.overlaps(middle, middle + 1, blank).sum()
            expected += len(middle) * intervals.intersect(here, blank).bases / max(here.bases, 1)
        if inside < AVOIDED * expected:
            land = list(map(intervals.subtract, land, blanks))
    return {chrom: part for block, here in zip(blocks, land, strict=True) for chrom, part in split(block, here)}


def sequenced(block: Block, dna: Attribute | None) -> Track:
    land = block.masked(block.extent)
    return intervals.subtract(land, unsequenced.unknown_bases(block, dna, [])) if dna else land


def split(block: Block, track: Track) -> Iterator[tuple[str, Track]]:
    """Each chromosome's part of a track, in its own coordinates."""
    rows, counts = block.off_axis(track)
    for chrom, stop, count in zip(block.chroms, np.cumsum(counts), counts, strict=True):
        yield chrom, rows.take(slice(stop - count, stop))


def by_chromosome(rows: pl.DataFrame) -> dict[str, tuple[Ints, Ints, Ints]]:
    """The numbers, starts and ends of the rows on each."""
    parts = rows.select(PLACE).with_row_index().partition_by("chrom", as_dict=True)
    return {
        chrom: (as_ints(part["index"].to_numpy()), as_ints(part["start"].to_numpy()), as_ints(part["end"].to_numpy()))
        for (chrom,), part in parts.items()
    }


def within(rows: pl.DataFrame, land: dict[str, Track]) -> np.ndarray:
    """Whether the middle of each row is on the land."""
    found = np.zeros(rows.height, bool)
    for chrom, (numbers, starts, ends) in by_chromosome(rows).items():
        middles = (starts + ends) // 2
        found[numbers] = intervals.overlaps(middles, middles + 1, land.get(chrom, EMPTY))
    return found
