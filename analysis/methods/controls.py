"""Control regions: places that are like the given regions in what is not of interest.

A control has its region's chromosome and length. With genes it is as near to a start site, and with DNA as rich in G
and C. It avoids the masks, unsequenced DNA and the regions themselves.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.random import Generator

from analysis.engine.work import Work
from analysis.methods.genes import start_sites
from analysis.methods.land import by_chromosome, within
from analysis.stats import matching
from attributes import intervals, sequence
from attributes.attribute import PLACE, Attribute
from attributes.track import EMPTY, Floats, Ints, Track, as_ints

TERRITORY = 5
"""A background whose rows are this many times as long as the regions is land to draw in, and no set of sites."""


@dataclass(frozen=True)
class Matcher:
    regions: pl.DataFrame
    work: Work
    genes: Attribute | None = None
    dna: Attribute | None = None
    background: Attribute | None = None
    by_length: bool = True
    """Whether a background's rows must be about as long as their region. Other controls are always as long."""
    avoids_regions: bool = True
    """Whether drawn places keep off the regions. A background's rows always do."""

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
            free = land.get(chrom, EMPTY)
            if self.avoids_regions:
                free = intervals.subtract(free, intervals.union(starts, ends))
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
