"""The stretch of genome that a computation covers, cut into blocks that threads can take one at a time.

A block lays its chromosomes end to end on one axis, a base apart. Kernels then see plain tracks, and 50,000 scaffolds
cost about as much as a few chromosomes.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from attributes import kernels, limits, sequence
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.genome import Genome, natural_order
from attributes.track import Floats, Ints, Track, as_ints, ranges

BLOCK_BASES = 2**25
UNSEQUENCED = 1_000_000


@dataclass(frozen=True)
class Block:
    chroms: list[str]
    origins: Ints
    sizes: Ints
    known: np.ndarray
    """Whether each size is a stated length, and not just the last base that the inputs name."""
    include: Attribute | None = None
    exclude: Attribute | None = None

    @property
    def extent(self) -> Track:
        return Track(self.origins, self.origins + self.sizes, np.ones(len(self.sizes)))

    def ending_with(self, *attributes: Attribute) -> "Block":
        """The same axis, on which a chromosome of unknown length ends with these attributes' last base."""
        if self.known.all():
            return self
        last = np.max([[attribute.last_bases.get(chrom, 0) for chrom in self.chroms] for attribute in attributes], 0)
        return replace(self, sizes=np.where(self.known, self.sizes, last))

    def has(self, attribute: Attribute) -> np.ndarray:
        """Whether the attribute has a row on each chromosome."""
        return np.array([chrom in attribute.spans for chrom in self.chroms])

    def stored(self, attribute: Attribute) -> Track:
        """The attribute's own rows on this axis: unmasked, gaps not filled, NaN where a value is missing."""
        if len(self.chroms) == 1:
            track = attribute.on(self.chroms[0])
        else:
            firsts, stops = np.array([attribute.spans.get(chrom, (0, 0)) for chrom in self.chroms]).T
            track, shift = attribute.track.take(ranges(firsts, stops - firsts)), np.repeat(self.origins, stops - firsts)
            track = Track(track.starts + shift, track.ends + shift, track.values)
        return track

    def covered(self, attribute: Attribute) -> Track:
        """The bases in an attribute's rows, as for a mask or a label. Of a 0/1 signal, those with 1."""
        track = self.stored(attribute)
        track = track.take(track.values == 1) if attribute.is_indicator and attribute.table is None else track
        return kernels.restrict(track._replace(values=np.ones(track.rows)).joined(), self.extent)

    @cached_property
    def mask(self) -> Track | None:
        """The bases that `include` and `exclude` leave, or None if neither is given."""
        mask = self.covered(self.include) if self.include else None
        if self.exclude:
            filled = kernels.fill(self.covered(self.exclude), self.extent, 0.0)
            outside = filled.take(filled.values == 0)
            mask = outside if mask is None else kernels.restrict(mask, outside)
        return mask

    def masked(self, track: Track) -> Track:
        return track if self.mask is None else kernels.restrict(track, self.mask)

    def filled(self, attribute: Attribute) -> Track:
        """Every base with data, before masking: zero gaps are rows, and missing values are not."""
        track = self.stored(attribute)
        if attribute.gaps == "zero":
            track = kernels.fill(track, self.extent.take(self.has(attribute)), 0.0)
        return track.defined()

    def unsequenced(self, attribute: Attribute, filled: Track) -> np.ndarray:
        """Which rows of `filled` are in a run of zeros so long that no read can have mapped there."""
        if attribute.nature != "coverage" or attribute.is_indicator:
            return np.zeros(filled.rows, bool)
        return kernels.long_zero_runs(filled, UNSEQUENCED)

    def track(self, attribute: Attribute, *, keep_long_zeros: bool = True) -> Track:
        """Every base with data that the masks leave."""
        track = self.filled(attribute)
        if not keep_long_zeros and (dropped := self.unsequenced(attribute, track)).any():
            track = track.take(~dropped)
        return self.masked(track)

    def bins(self, size: int, touching: Track | None = None) -> tuple[Ints, Ints]:
        """Bins from each chromosome's start, the last one cut at its end; all, or those that a track's rows touch."""
        touching = self.extent.take(self.sizes > 0) if touching is None else touching
        most = min(int((-(-self.sizes // size)).sum()), touching.bases // size + 2 * touching.rows)
        if most > limits.BINS_PER_CHROMOSOME:
            raise InputError(
                f"Bins of {size:,} bases cut {self.chroms[0]} into more than {limits.BINS_PER_CHROMOSOME:,}. "
                "Choose a larger bin size."
            )
        return kernels.bins_touching(touching, self.extent, size, most)

    def means(self, attribute: Attribute, starts: Ints, ends: Ints, *, keep_long_zeros: bool = True) -> Floats:
        """One value per stretch, NaN without data: a signal's mean, the share in regions, or DNA's measure."""
        if attribute.kind == "sequence":
            sequence.require_single(attribute)
            return self.measures(attribute, starts, ends)[:, 0]
        track = self.track(attribute, keep_long_zeros=keep_long_zeros)
        return kernels.means(track, as_ints(starts), as_ints(ends))

    def measures(self, attribute: Attribute, starts: Ints, ends: Ints) -> Floats:
        """DNA's measure over each stretch, with one column for each of `sequence.column_names`."""
        whole = self.stored(attribute)
        # A piece's value becomes what must be added to a place on the axis to find its base in `dna`.
        pieces = self.masked(whole._replace(values=whole.values - whole.starts))
        return sequence.measure(attribute, pieces, as_ints(starts), as_ints(ends))

    def binned(self, attribute: Attribute, size: int, *, keep_long_zeros: bool = True) -> Track:
        """The means of the bins that have data."""
        track = self.track(attribute, keep_long_zeros=keep_long_zeros)
        starts, ends = self.bins(size, track)
        is_dna = attribute.kind == "sequence"
        values = self.means(attribute, starts, ends) if is_dna else kernels.means(track, starts, ends)
        return Track(starts, ends, values).defined()

    def place(self, frame: pl.DataFrame) -> tuple[Ints, Ints, Ints]:
        """Put a table's chrom, start and end on this axis: the numbers of its rows here, their starts and ends."""
        codes = frame["chrom"].cast(pl.Enum(self.chroms), strict=False).to_physical()
        rows = codes.is_not_null().arg_true()
        index = codes.gather(rows).to_numpy()
        starts, ends = (np.minimum(frame[name].gather(rows).to_numpy(), self.sizes[index]) for name in ("start", "end"))
        return rows.to_numpy().astype(np.int64), starts + self.origins[index], ends + self.origins[index]

    def chrom_of(self, positions: Ints) -> Ints:
        """The index in `chroms` of each place on the axis."""
        return np.searchsorted(self.origins, positions, "right") - 1

    def frame(self, starts: Ints, ends: Ints, **columns: np.ndarray | pl.Series) -> pl.DataFrame:
        """Take stretches off the axis: a table of chrom, start, end and the given columns."""
        index = self.chrom_of(starts)
        chroms, shift = pl.Series(self.chroms, dtype=pl.String).gather(index), self.origins[index]
        return pl.DataFrame({"chrom": chroms, "start": starts - shift, "end": ends - shift, **columns})


class Layout:
    """The chromosomes on which any of some harmonised attributes has a row, in genome order."""

    def __init__(
        self,
        attributes: list[Attribute],
        chromosomes: list[str] | None = None,
        include: Attribute | None = None,
        exclude: Attribute | None = None,
    ) -> None:
        self.genome: Genome | None = attributes[0].genome
        stated: dict[str, int] = {}
        last: dict[str, int] = {}
        for attribute in attributes:
            stated |= attribute.sizes
            last |= {chrom: max(end, last.get(chrom, 0)) for chrom, end in attribute.last_bases.items()}
        order = [chrom for chrom in stated if chrom in last] if self.genome else sorted(last, key=natural_order)
        if chromosomes:
            aliases = self.genome.aliases if self.genome else {}
            named = Genome("", last, {other: name for other, name in aliases.items() if name in last})
            found = {name: named.resolve([name]).get(name) for name in chromosomes}
            if unknown := [name for name, ours in found.items() if ours is None]:
                raise InputError(f"No input has a row on {listed(unknown)}. They have {listed(order, 10)}.")
            chosen = set(found.values())
            order = [chrom for chrom in order if chrom in chosen]
        self.sizes = {chrom: max(stated.get(chrom, 0), last[chrom]) for chrom in order}
        self.guessed = [chrom for chrom in order if chrom not in stated]
        """Chromosomes that end at the last base the inputs name, for want of a stated length."""
        self.blocks = []
        for chroms in grouped(self.sizes):
            sizes = np.array([self.sizes[chrom] for chrom in chroms], np.int64)
            known = np.array([chrom in stated for chrom in chroms])
            self.blocks.append(Block(chroms, np.cumsum(sizes + 1) - sizes - 1, sizes, known, include, exclude))

    @property
    def chroms(self) -> list[str]:
        return list(self.sizes)


def grouped(sizes: dict[str, int]) -> list[list[str]]:
    groups: list[list[str]] = []
    room = -1
    for chrom, size in sizes.items():
        if size > room:
            groups.append([])
            room = BLOCK_BASES
        groups[-1].append(chrom)
        room -= size
    return groups
