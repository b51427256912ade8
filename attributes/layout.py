"""The stretch of genome that a computation covers, cut into blocks that threads can take one at a time.

A block lays its chromosomes end to end on one axis, a base apart. Kernels then see plain tracks, and 50,000 scaffolds
cost about as much as a few chromosomes.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from attributes import intervals, kernels, memory, sequence
from attributes.attribute import Attribute, Content
from attributes.counts import SiteReads, sums_over
from attributes.errors import InputError, counted, listed
from attributes.floods import floods_in
from attributes.genome import Genome, natural_order, organelles_among, spike_ins_among
from attributes.track import EMPTY, Floats, Ints, Track, as_ints, counts_from, packed, ranges

BLOCK_BASES = 2**25
LONG = 1_000_000
"""Where coverage is zero for so many bases, no read can have mapped."""


class BinCost(NamedTuple):
    """The bytes that a computation needs for each bin."""

    kept: int
    """Until its end."""
    passing: int
    """While it works on the bin's block."""


@dataclass(frozen=True)
class Block:
    chroms: list[str]
    origins: Ints
    sizes: Ints
    known: np.ndarray
    """Whether each size is a stated length, and not just the last base that the inputs name."""
    include: Attribute | None = None
    exclude: Attribute | None = None
    unsequenced: Attribute | None = None
    """DNA in which no input can have data. With this set, even if empty, long zeros of coverage are missing too."""

    @cached_property
    def extent(self) -> Track:
        return Track(self.origins, self.origins + self.sizes, np.ones(len(self.sizes)))

    def ending_with(self, *attributes: Attribute) -> "Block":
        """The same axis, on which a chromosome of unknown length ends with these attributes' last base.

        It is this very block if that changes no length.
        """
        if self.known.all():
            return self
        last = np.max([[attribute.last_bases.get(chrom, 0) for chrom in self.chroms] for attribute in attributes], 0)
        sizes = np.where(self.known, self.sizes, last)
        return self if np.array_equal(sizes, self.sizes) else replace(self, sizes=sizes)

    def has(self, attribute: Attribute) -> np.ndarray:
        """Whether the attribute has a row on each chromosome."""
        return np.array([chrom in attribute.spans for chrom in self.chroms])

    def stored(self, attribute: Attribute) -> Track:
        """The attribute's own rows on this axis: unmasked, gaps not filled, NaN where a value is missing."""
        if len(self.chroms) == 1:
            return attribute.on(self.chroms[0])
        spans = np.array([attribute.spans.get(chrom, (0, 0)) for chrom in self.chroms], np.int64)
        return kernels.end_to_end(attribute.track, spans, self.origins)

    def rows_of(self, attribute: Attribute) -> slice | Ints:
        """Which of the attribute's rows `stored` gives."""
        firsts, stops = np.array([attribute.spans.get(chrom, (0, 0)) for chrom in self.chroms]).T
        return slice(firsts[0], stops[0]) if len(firsts) == 1 else ranges(firsts, stops - firsts)

    def covered(self, attribute: Attribute) -> Track:
        """The bases in an attribute's rows, as for a mask or a label. Of a 0/1 signal, those with 1."""
        track = attribute.in_regions(self.stored(attribute))
        return intervals.intersect(track._replace(values=np.ones(track.rows)).joined(), self.extent)

    @cached_property
    def mask(self) -> Track | None:
        """The bases that `include` and `exclude` leave, or None if neither is given."""
        if not (self.include or self.exclude):
            return None
        mask = self.covered(self.include) if self.include else self.extent
        return intervals.subtract(mask, self.covered(self.exclude)) if self.exclude else mask

    @cached_property
    def holes(self) -> Track:
        """The unsequenced bases."""
        return self.covered(self.unsequenced) if self.unsequenced and self.unsequenced.spans else EMPTY

    def masked(self, track: Track) -> Track:
        track = intervals.subtract(track, self.holes) if self.holes.rows else track
        return track if self.mask is None else intervals.intersect(track, self.mask)

    def filled(self, attribute: Attribute) -> Track:
        """Every base with data, before masking: zero gaps are rows, and missing values are not."""
        track = self.stored(attribute)
        if attribute.gaps == "zero":
            track = kernels.fill(track, self.extent.take(self.has(attribute)), 0.0)
        return track.defined()

    def long_runs(self, attribute: Attribute) -> tuple[Track, Ints]:
        """`kernels.long_runs` of an attribute, on the chromosomes where it has a row."""
        gap = 0.0 if attribute.gaps == "zero" else np.nan
        return kernels.long_runs(self.stored(attribute), self.extent.take(self.has(attribute)), gap, LONG)

    def long_zeros(self, attribute: Attribute) -> Track:
        """Where a coverage track is missing although it reads as zero."""
        if self.unsequenced is None or not attribute.is_of_reads or attribute.is_indicator:
            return EMPTY
        runs, _ = self.long_runs(attribute)
        return runs.take(runs.values == 0)

    def track(self, attribute: Attribute) -> Track:
        """Every base with data that the masks leave."""
        track, zeros = self.filled(attribute), self.long_zeros(attribute)
        return self.masked(intervals.subtract(track, zeros) if zeros.rows else track)

    def most_bins(self, size: int, touching: Track) -> int:
        return min(int((-(-self.sizes // size)).sum()), touching.bases // size + 2 * touching.rows)

    def bins(self, size: int, touching: Track | None = None) -> tuple[Ints, Ints]:
        """Bins from each chromosome's start, the last one cut at its end; all, or those that a track's rows touch."""
        touching = self.extent.take(self.sizes > 0) if touching is None else touching
        return kernels.bins_touching(touching, self.extent, size, self.most_bins(size, touching))

    def means(self, attribute: Attribute, starts: Ints, ends: Ints) -> Floats:
        """One value per stretch, NaN without data: a signal's mean, the share in regions, or DNA's measure."""
        if attribute.kind == "sequence":
            sequence.require_single(attribute)
            return self.measures(attribute, starts, ends)[:, 0]
        track = self.track(attribute)
        return kernels.means(track, as_ints(starts), as_ints(ends))

    def fragments(self, attribute: Attribute, starts: Ints, ends: Ints) -> Floats:
        """How many of a library's fragments touch each stretch; NaN on a chromosome that has none at all."""
        assert attribute.fragments
        counts = attribute.fragments.count(self.frame(starts, ends))
        return np.where(self.has(attribute)[self.chrom_of(starts)], counts, np.nan)

    def site_reads(self, attribute: Attribute, starts: Ints, ends: Ints) -> SiteReads:
        """The sums of a methylome's reads over the sites that touch each stretch."""
        assert attribute.site_reads
        rows, sites = self.rows_of(attribute), self.stored(attribute)
        return SiteReads(*(sums_over(*sites[:2], amounts[rows], starts, ends) for amounts in attribute.site_reads))

    def measures(self, attribute: Attribute, starts: Ints, ends: Ints) -> Floats:
        """DNA's measure over each stretch, with one column for each of `sequence.column_names`."""
        return sequence.measure(attribute, self.masked(self.dna_pieces(attribute)), as_ints(starts), as_ints(ends))

    def dna_pieces(self, attribute: Attribute) -> Track:
        """DNA's rows, each with what must be added to a place on this axis to find its base in `dna`."""
        whole = self.stored(attribute)
        return whole._replace(values=whole.values - whole.starts)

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

    def counts(self, positions: Ints) -> Ints:
        """How many of some sorted places on the axis lie on each chromosome."""
        return counts_from(self.origins, positions)

    def off_axis(self, track: Track) -> tuple[Track, Ints]:
        """A sorted track in its chromosomes' own coordinates, and the number of its rows on each."""
        counts = self.counts(track.starts)
        shift = np.repeat(self.origins, counts)
        return Track(track.starts - shift, track.ends - shift, track.values), counts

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
        *,
        organelles: bool = True,
    ) -> None:
        """Without `organelles`, those and spike-ins are left out, unless `chromosomes` names them or they are all."""
        self.genome: Genome | None = attributes[0].genome
        stated: dict[str, int] = {}
        last: dict[str, int] = {}
        for attribute in attributes:
            stated |= attribute.sizes
            last |= {chrom: end for chrom, end in attribute.last_bases.items() if end > last.get(chrom, -1)}
        order = [chrom for chrom in stated if chrom in last] if self.genome else sorted(last, key=natural_order)
        sizes = {chrom: max(stated.get(chrom, 0), last[chrom]) for chrom in order}

        def blocks_of(kept: list[str]) -> list[Block]:
            blocks = []
            for chroms in packed(kept, sizes.__getitem__, BLOCK_BASES):
                lengths = np.array([sizes[chrom] for chrom in chroms], np.int64)
                known = np.array([chrom in stated for chrom in chroms])
                blocks.append(Block(chroms, np.cumsum(lengths + 1) - lengths - 1, lengths, known, include, exclude))
            return blocks

        self.organelles: list[str] = []
        self.spike_ins: list[str] = []
        """These two were left out."""
        if not (chromosomes or organelles):
            found_organelles = organelles_among(order, stated)
            self.organelles = found_organelles if len(found_organelles) < len(order) else []
            order = [chrom for chrom in order if chrom not in self.organelles]
            ends = {chrom: last[chrom] for chrom in order}
            spike_ins = set(spike_ins_among(ends, lambda chrom: sum(one.on(chrom).rows for one in attributes)))
            spike_ins |= floods_in(blocks_of([chrom for chrom in order if chrom not in spike_ins]), attributes)
            self.spike_ins = [chrom for chrom in order if chrom in spike_ins]
            order = [chrom for chrom in order if chrom not in spike_ins]
        if chromosomes:
            aliases = self.genome.aliases if self.genome else {}
            named = Genome("", last, {other: name for other, name in aliases.items() if name in last})
            found = {name: named.resolve([name]).get(name) for name in chromosomes}
            if unknown := [name for name, ours in found.items() if ours is None]:
                raise InputError(f"No input has a row on {listed(unknown)}. They have {listed(order, 10)}.")
            chosen = set(found.values())
            order = [chrom for chrom in order if chrom in chosen]
        self.sizes = {chrom: sizes[chrom] for chrom in order}
        self.guessed = [chrom for chrom in order if chrom not in stated]
        """Chromosomes that end at the last base the inputs name, for want of a stated length."""
        self.blocks = blocks_of(order)

    @property
    def chroms(self) -> list[str]:
        return list(self.sizes)

    def axis(self, step: int | None = None) -> Block:
        """All chromosomes as one block without masks: a base apart, or starting at every `step`."""
        sizes = np.array(list(self.sizes.values()), np.int64)
        origins = np.arange(len(sizes)) * step if step else np.cumsum(sizes + 1) - sizes - 1
        return Block(self.chroms, origins, sizes, np.concatenate([block.known for block in self.blocks]))

    @cached_property
    def block_origins(self) -> Ints:
        """Where each block begins on `axis()`."""
        return np.cumsum([0, *((block.sizes + 1).sum() for block in self.blocks[:-1])])

    @cached_property
    def block_firsts(self) -> Ints:
        """The number of each block's first chromosome, and then how many there are in all."""
        return np.cumsum([0, *(len(block.chroms) for block in self.blocks)])

    def place(self, frame: pl.DataFrame) -> list[tuple[Ints, Ints]]:
        """For each block, the starts and ends that `Block.place` gives, from one pass over the table."""
        _, starts, ends = self.axis().place(frame)
        origins = self.block_origins
        numbers = np.searchsorted(origins, starts, "right") - 1
        return [(starts[numbers == at] - origin, ends[numbers == at] - origin) for at, origin in enumerate(origins)]

    def attribute(self, name: str, track: Track, counts: Ints, labels: Sequence[str] = ()) -> Attribute:
        """A result's values as a signal, or with `labels` as states. `from_frame` would check and copy them again.

        The rows are in genome order and do not overlap, and `counts` are how many each chromosome has.
        """
        stops = np.cumsum(counts).tolist()
        spans = {
            chrom: (stop - int(rows), stop) for chrom, rows, stop in zip(self.sizes, counts, stops, strict=True) if rows
        }
        guessed = set(self.guessed)
        stated = {} if self.genome else {chrom: size for chrom, size in self.sizes.items() if chrom not in guessed}
        kind: Content = "states" if labels else "signal"
        return Attribute(name, kind, "missing", track, spans, self.genome, stated, labels=tuple(labels))

    def with_masks(self, **masks: Attribute | None) -> "Layout":
        """The same blocks with another `include`, `exclude` or `unsequenced`."""
        changed = copy(self)
        changed.blocks = [replace(block, **masks) for block in self.blocks]  # type: ignore[arg-type]
        return changed

    def require_room(self, attributes: list[Attribute] | None, size: int, cost: BinCost, threads: int = 1) -> None:
        """Refuse bins that would not fit in memory: those where these attributes have data, or with None all."""

        def needed(bins: list[int]) -> int:
            return cost.kept * sum(bins) + cost.passing * sum(sorted(bins)[-threads:])

        bins = [block.most_bins(size, block.extent) for block in self.blocks]
        room = memory.budget()
        if attributes and needed(bins) > room:
            bins = [max(block.most_bins(size, block.track(one)) for one in attributes) for block in self.blocks]
        if needed(bins) > room:
            raise InputError(
                f"bin_size: {sum(bins):,} bins of {counted(size, 'base')} are too many. They need about "
                f"{needed(bins) / 2**30:,.1f} GB of memory, and the limit here is {room / 2**30:,.1f} GB. Choose a "
                "larger bin size, or fewer chromosomes."
            )
