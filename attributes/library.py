"""From a file's reads to an attribute: their coverage, and the fragments from which counts are taken.

Everything that grows with the number of reads lies in temporary files.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from attributes import mapped
from attributes.ahead import ahead
from attributes.assembly import beyond_the_end, in_order, placement_notes, require_lengths
from attributes.attribute import Attribute
from attributes.counts import Fragments
from attributes.errors import InputError, counted
from attributes.genome import Genome, is_mitochondrial
from attributes.intervals import CHROMOSOME_STEP
from attributes.meaning import Meaning
from attributes.options import ReadOptions
from attributes.track import Ints, Track, slices

PER_MILLION = "fragments per base and million"
NOTHING = np.empty(0, np.int64)


class Reads(NamedTuple):
    """Some fragments, on an axis where chromosome number i begins at i × CHROMOSOME_STEP."""

    starts: Ints
    ends: Ints
    direction: np.ndarray
    """Where `extend` lengthens each: 1 at its end, -1 at its start, and 0 not at all."""
    gap_starts: Ints = NOTHING
    gap_ends: Ints = NOTHING
    between_mates: np.ndarray = NOTHING.astype(bool)
    """Whether each gap is the unread middle of a pair, and not a part that an alignment skips."""


@dataclass
class Library:
    """What a format of reads hands over. All but `format` and `batches` may change while the batches are read."""

    format: str
    batches: Iterable[Reads] = ()
    chroms: list[str] = field(default_factory=list)
    header_sizes: dict[str, int] = field(default_factory=dict)
    spliced: bool = False
    """Whether these are reads of RNA. An intron may then lie between two mates, so those bases are not covered."""
    notes: list[str] = field(default_factory=list)


def build_library(library: Library, source: str, genome: Genome | None, options: ReadOptions) -> Attribute:
    fragments = gathered(library, options.extend)
    if not fragments.library_size:
        raise InputError(" ".join([f"{source} has no read to count.", *library.notes, "Check the read options."]))
    if genome:
        require_lengths(library.header_sizes, genome, source)
    names = genome.resolve(library.chroms) if genome else {chrom: chrom for chrom in library.chroms}
    known = genome.sizes if genome else library.header_sizes
    sizes = np.array([known.get(names[chrom], CHROMOSOME_STEP) if chrom in names else 0 for chrom in library.chroms])
    factor = 1e6 / fragments.library_size if options.scale else 1
    track, rows, covered = coverage(fragments, sizes, factor)
    notes = [f"The library has {counted(fragments.library_size, 'fragment')}.", *library.notes]
    if genome:
        require_within(fragments, sizes, names, genome, source)
        used = [chrom for chrom, is_covered in zip(library.chroms, covered, strict=True) if is_covered]
        kept = {chrom: names[chrom] for chrom in used if chrom in names}
        notes += placement_notes(source, genome, used, kept, "the reads")
    if beyond := past_their_ends(fragments, sizes):
        notes.append(f"Past their sequence's end, and so not drawn: {counted(beyond, 'read')}.")
    if options.extend:
        notes.append(f"Single reads are lengthened to {counted(options.extend, 'base')}.")
    stops = np.cumsum(rows).tolist()
    spans = {names[library.chroms[i]]: (stops[i] - int(rows[i]), stops[i]) for i in np.flatnonzero(rows)}
    unit = PER_MILLION if options.scale else "fragments per base"
    return Attribute(
        name=source,
        kind="signal",
        gaps="zero",
        gaps_reason="a base without reads has no coverage",
        track=track,
        spans=in_order(spans, genome),
        genome=genome,
        header_sizes={} if genome else library.header_sizes,
        meaning=Meaning("coverage", unit, "the file holds reads"),
        fragments=fragments.renamed(names),
        format=library.format,
        remarks=tuple(notes),
    )


def gathered(library: Library, extend: int | None) -> Fragments:
    starts, ends, gap_starts, gap_ends, middle_starts, middle_ends = (mapped.Growing() for _ in range(6))
    for reads in library.batches:
        first, last = extended(reads, extend) if extend else reads[:2]
        starts.add(first)
        ends.add(last)
        for gaps, middles, places in zip(
            (gap_starts, gap_ends), (middle_starts, middle_ends), (reads.gap_starts, reads.gap_ends), strict=True
        ):
            gaps.add(places[~reads.between_mates])
            middles.add(places[reads.between_mates])
    library_size = starts.length
    copies = [(middle_starts, gap_starts), (middle_ends, gap_ends)] if library.spliced else []
    # A gap ends one piece, and starts the next.
    for origin, target in [*copies, (gap_starts, ends), (gap_ends, starts)]:
        whole = origin.mapped()
        for part in slices(len(whole)):
            target.add(whole[part])
        mapped.drop_pages(whole)
    starts.sort()
    ends.sort()
    origins = {chrom: number * CHROMOSOME_STEP for number, chrom in enumerate(library.chroms)}
    return Fragments(starts.mapped(), ends.mapped(), gap_starts.mapped(), gap_ends.mapped(), origins, library_size)


def extended(reads: Reads, length: int) -> tuple[Ints, Ints]:
    """Starts and ends. No read is shortened, and none begins before its chromosome."""
    origins = reads.starts - reads.starts % CHROMOSOME_STEP
    starts = np.where(reads.direction < 0, np.clip(reads.ends - length, origins, reads.starts), reads.starts)
    return starts, np.where(reads.direction > 0, np.maximum(reads.starts + length, reads.ends), reads.ends)


def coverage(fragments: Fragments, sizes: Ints, factor: float) -> tuple[Track, Ints, np.ndarray]:
    """The rows with reads, cut at `sizes`; their number on each chromosome; and whether each had any before the cut."""
    from attributes.read_kernels import pile_up

    columns = mapped.Growing(), mapped.Growing(), mapped.Growing(np.float64)
    origins, state = np.arange(len(sizes) + 1) * CHROMOSOME_STEP, np.zeros(3, np.int64)
    rows, covered = np.zeros(len(sizes), np.int64), np.zeros(len(sizes), bool)

    def parts() -> Iterator[Track]:
        while (part := pile_up(fragments.starts, fragments.ends, state, 2**18)).rows:
            firsts = np.searchsorted(part.starts, origins)
            counts = np.diff(firsts)
            covered[counts > 0] = True
            rows[:] += np.searchsorted(part.starts, origins[:-1] + sizes) - firsts[:-1]
            shift, size = np.repeat(origins[:-1], counts), np.repeat(sizes, counts)
            part = Track(part.starts - shift, np.minimum(part.ends - shift, size), part.values * factor)
            inside = part.starts < size
            yield part if inside.all() else part.take(inside)
            mapped.drop_pages(fragments.starts)
            mapped.drop_pages(fragments.ends)

    for part in ahead(parts()):
        for column, values in zip(columns, part, strict=True):
            column.add(values)
    return Track(*(column.mapped() for column in columns)), rows, covered


def past_their_ends(fragments: Fragments, sizes: Ints) -> int:
    origins = np.flatnonzero(sizes) * CHROMOSOME_STEP
    bounds = np.searchsorted(fragments.starts, [origins + sizes[sizes > 0], origins + CHROMOSOME_STEP])
    return int((bounds[1] - bounds[0]).sum())


def require_within(fragments: Fragments, sizes: Ints, names: dict[str, str], genome: Genome, source: str) -> None:
    for (chrom, origin), size in zip(fragments.origins.items(), sizes.tolist(), strict=True):
        if size and (first := np.searchsorted(fragments.starts, origin + size)) < len(fragments.starts):
            start = int(fragments.starts[first]) - origin
            if start < CHROMOSOME_STEP and not is_mitochondrial(chrom):
                raise InputError(f"{source}: {beyond_the_end(names[chrom], start, genome)}")
