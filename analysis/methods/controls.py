"""Control regions: places that are like the given regions in what is not of interest.

A control has its region's chromosome and length. With genes it is as near to a start site, and with DNA as rich in G
and C. It avoids the masks, unsequenced DNA and the regions themselves.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.random import Generator

from analysis.engine.work import Work
from analysis.methods.genes import start_sites
from analysis.stats import matching
from attributes import intervals, sequence, unsequenced
from attributes.attribute import PLACE, Attribute
from attributes.layout import Block
from attributes.track import EMPTY, Floats, Ints, Track, as_ints

TERRITORY = 5
"""A background whose rows are this many times as long as the regions is land to draw in, and no set of sites."""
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


@dataclass(frozen=True)
class Matcher:
    regions: pl.DataFrame
    work: Work
    genes: Attribute | None = None
    dna: Attribute | None = None
    background: Attribute | None = None
    by_length: bool = True
    """Whether a background's rows must be about as long as their region. Other controls are always as long."""

    @cached_property
    def takes_rows(self) -> bool:
        """Whether the controls are rows of the background, and not places within them."""
        if not self.background:
            return False
        ours, theirs = (np.median(rows["end"] - rows["start"]) for rows in (self.regions, self.background.regions()))
        return bool(theirs < TERRITORY * ours)

    @property
    def matched(self) -> list[int]:
        """The numbers of the `matching` variables in which controls are like their regions."""
        length = [matching.LENGTH] if self.by_length or not self.takes_rows else []
        genes = [matching.DISTANCE, matching.SIDE, matching.CROWD] if self.genes else []
        dna = [matching.GC, matching.GC_BESIDE, matching.GC_AROUND] if self.dna else []
        return [*length, *genes, *dna]

    @property
    def likeness(self) -> list[str]:
        """The same in words."""
        names = {matching.LENGTH: "length", matching.DISTANCE: "distance to a start site", matching.GC: "GC content"}
        return [name for number, name in names.items() if number in self.matched]

    @cached_property
    def sites(self) -> dict[str, tuple[Ints, Ints]]:
        """By chromosome: their positions and strands."""
        if not self.genes:
            return {}
        sites = start_sites(self.genes).unique(["chrom", "start"], keep="first", maintain_order=True)
        signs = as_ints(sites["strand"].replace_strict({"+": 1, "-": -1}, default=0).to_numpy())
        return {chrom: (starts, signs[numbers]) for chrom, (numbers, starts, _) in by_chromosome(sites).items()}

    def landscape(self, chrom: str) -> matching.Landscape:
        dna = np.asarray(sequence.bases_of(self.dna, chrom)) if self.dna else np.empty(0, np.uint8)
        sites, strands = self.sites.get(chrom, (EMPTY.starts, EMPTY.starts))
        return matching.Landscape(sites, strands, dna, matching.running_counts(dna))

    def variables(self, rows: pl.DataFrame) -> Floats:
        """`matching.variables` of a table of chrom, start and end."""
        out = np.empty((rows.height, len(matching.TOLERANCES)))

        def on_chromosome(item: tuple[str, tuple[Ints, Ints, Ints]]) -> None:
            chrom, (numbers, starts, ends) = item
            out[numbers] = matching.variables(self.landscape(chrom), starts, ends)

        self.work.map(on_chromosome, by_chromosome(rows).items())
        return out

    def draw(self, each: int, land: dict[str, Track]) -> pl.DataFrame:
        """Up to `each` controls for every region: chrom, start, end and `of`, the region's row, in that order."""
        found = self.draw_rows(each, land) if self.takes_rows else self.draw_places(each, land)
        return found.sort("of", maintain_order=True)

    def draw_places(self, each: int, land: dict[str, Track]) -> pl.DataFrame:
        starts_found = np.full((self.regions.height, each), -1)

        def on_chromosome(item: tuple[tuple[str, tuple[Ints, Ints, Ints]], Generator]) -> None:
            (chrom, (numbers, starts, ends)), rng = item
            free = intervals.subtract(land.get(chrom, EMPTY), intervals.union(starts, ends))
            if self.background:
                rows = self.background.in_regions(self.background.on(chrom))
                free = intervals.intersect(free, intervals.union(rows.starts, rows.ends).joined())
            if free.rows:
                landscape = self.landscape(chrom)
                wanted = matching.variables(landscape, starts, ends)
                order = alike_together(wanted)
                lengths = (ends - starts)[order]
                starts_found[numbers[order]] = matching.draw_places(landscape, free, lengths, wanted[order], each, rng)

        parts = by_chromosome(self.regions)
        self.work.map(on_chromosome, zip(parts.items(), self.work.rng.spawn(len(parts)), strict=True))
        of, slots = np.nonzero(starts_found >= 0)
        start = pl.Series(starts_found[of, slots])
        return self.regions[of].select("chrom", start=start, end=start + pl.col("end") - pl.col("start"), of=of)

    def draw_rows(self, each: int, land: dict[str, Track]) -> pl.DataFrame:
        assert self.background
        rows = self.background.regions().select(PLACE).unique(maintain_order=True)
        rows = rows.filter(within(rows, land) & ~intervals.rows_overlapping(rows, self.regions))
        wanted, offered = self.variables(self.regions), self.variables(rows)
        if not self.by_length:
            wanted[:, matching.LENGTH] = offered[:, matching.LENGTH] = np.nan
        found = np.full((self.regions.height, each), -1)

        def match(ours: Ints, theirs: Ints, worst: float) -> None:
            ours = ours[alike_together(wanted[ours])]
            drawn = matching.draw_rows(offered[theirs], wanted[ours], each, worst, self.work.rng)
            found[ours] = np.append(theirs, -1)[drawn]

        near = by_chromosome(rows)
        for chrom, (numbers, _, _) in by_chromosome(self.regions).items():
            if chrom in near:
                match(numbers, near[chrom][0], matching.CLOSE)
        # A small background has few rows on each chromosome, and one from another is better than a poor one.
        match(np.flatnonzero((found[:, 0] < 0) & within(self.regions, land)), np.arange(rows.height), np.inf)
        of, slots = np.nonzero(found >= 0)
        return rows[found[of, slots]].with_columns(of=of)


def alike_together(variables: Floats) -> Ints:
    """An order of places in which neighbours are alike."""
    known = np.nan_to_num(variables)
    gc, distance = known[:, matching.GC], known[:, matching.DISTANCE]
    return np.lexsort((known[:, matching.LENGTH], distance, gc, distance.round()))
