"""Rows as a file gives them, gathered into arrays, placed on a genome and put in order."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import NoReturn

import numpy as np
import polars as pl

from attributes import limits
from attributes.ahead import ahead
from attributes.assembly import beyond_the_end, in_order, placement_notes, require_sequence_name
from attributes.counts import READ_COLUMNS, SiteReads
from attributes.errors import InputError, counted, shown
from attributes.genome import TOTALS, Genome
from attributes.track import Ints, Track, slices

LINE = "\0line"  # a batch's column of line numbers, under a name that no header can have
CACHED_ROWS = 2**16
"""So many stay in the processor's cache from one step to the next."""
REUSED_ROWS = 2**20
"""An array of so many comes from memory that was freed before. A larger one is new, and must be cleared first."""


def extended(buffer: np.ndarray, count: int, parts: list[np.ndarray]) -> np.ndarray:
    """Put `parts` after a buffer's first `count` items. Unfilled room takes no memory, so there is plenty."""
    total = count + sum(map(len, parts))
    kind = np.result_type(buffer, *parts)
    if total > len(buffer) or kind != buffer.dtype:
        room = total if not count else REUSED_ROWS if total <= REUSED_ROWS else max(4 * total, 2**24)
        larger = np.empty(room, kind)
        larger[:count] = buffer[:count]
        buffer = larger
    np.concatenate(parts, out=buffer[count:total])
    return buffer


def numbers_for(names: pl.Series, known: dict[str, int]) -> np.ndarray:
    """Each name's number in `known`, to which new names are added."""
    names = names.cast(pl.Categorical)
    categories, distinct = names.to_physical().to_numpy(), names.unique(maintain_order=True)
    found = [known.setdefault(name, len(known)) for name in distinct.to_list()]
    numbers = np.empty(categories.max() + 1, np.min_scalar_type(len(known)))
    numbers[distinct.to_physical().to_numpy()] = found
    return numbers.take(categories)


def numbers_for_runs(names: pl.Series, known: dict[str, int]) -> np.ndarray:
    """`numbers_for` names that come in long runs, as chromosomes do. Only each run's first is looked up."""
    if names[0] == names[-1] and (names == names[0]).all():
        number = known.setdefault(names[0], len(known))
        return np.full(len(names), number, np.min_scalar_type(len(known)))
    lengths, firsts = names.rle().struct.unnest()
    return np.repeat(numbers_for(firsts, known), lengths.to_numpy())


def implied_base(starts: Ints, ends: Ints, notes: list[str]) -> int:
    """For a format that leaves it open."""
    if not np.array_equal(starts, ends):
        return 0
    notes.append("Every row has start = end, so the file was read as 1-based positions.")
    return 1


class Rows:
    """Gathers batches with the columns chrom, start, end and value, and optionally LINE, label and others."""

    def __init__(self, source: str, batches: Iterable[pl.DataFrame]) -> None:
        self.source = source
        self.notes: list[str] = []
        self.foreign = 0
        self.lines: list[tuple[int, int | np.ndarray]] = []
        chroms: dict[str, int] = {}
        # Filled as the batches come, where joining them at the end would hold everything twice.
        buffers: list[np.ndarray] = [np.empty(0, kind) for kind in (np.uint8, np.int64, np.int64, np.float64)]
        others: list[pl.DataFrame] = []
        reads: list[pl.DataFrame] = []
        count = 0
        for batch in ahead(iter(batches)):
            if batch.is_empty():
                continue
            if LINE in batch.columns:
                lines = batch[LINE]
                self.lines.append((count, lines[0] if lines[-1] - lines[0] == len(lines) - 1 else lines.to_numpy()))
            columns = [[part.to_numpy() for part in batch[name].cast(kind).get_chunks()] for name, kind in COLUMNS]
            for index, column in enumerate([[self.encode(batch["chrom"], chroms)], *columns]):
                buffers[index] = extended(buffers[index], count, column)
            count += batch.height
            if count > limits.ROWS:
                raise InputError(f"{source} has more than {limits.ROWS:,} rows. Bin it, or split it by chromosome.")
            if READ_COLUMNS[0] in batch.columns:
                reads.append(batch.select(READ_COLUMNS))
            extra = [part for part in batch if part.name not in (LINE, "chrom", "start", "end", "value", *READ_COLUMNS)]
            if extra and count <= limits.ROWS_WITH_COLUMNS:
                others.append(pl.DataFrame(extra))
        self.chroms = list(chroms)
        for buffer in buffers:
            buffer.resize(count, refcheck=False)
        self.codes, self.starts, self.ends, self.values = buffers
        self.reads = SiteReads(*(column.to_numpy(writable=True) for column in pl.concat(reads))) if reads else None
        self.others = pl.concat(others) if others and count <= limits.ROWS_WITH_COLUMNS else None
        if others and self.others is None:
            self.notes.append(f"Names and other columns are not kept past {limits.ROWS_WITH_COLUMNS:,} rows.")

    def encode(self, names: pl.Series, chroms: dict[str, int]) -> np.ndarray:
        before = len(chroms)
        codes = numbers_for_runs(names, chroms)
        for name in islice(reversed(chroms), len(chroms) - before):
            require_sequence_name(name, self.source)
        if len(chroms) > limits.SEQUENCES:
            raise InputError(f"{self.source} names over {limits.SEQUENCES:,} sequences. Are these the right columns?")
        return codes

    def fail(self, row: int, problem: str) -> NoReturn:
        if not self.lines:
            raise InputError(f"{self.source}: {problem}")
        first, lines = self.lines[bisect_right(self.lines, row, key=lambda batch: batch[0]) - 1]
        line = lines + row - first if isinstance(lines, int) else lines[row - first]
        raise InputError(f"{self.source}, line {line}: {problem}")

    def check(self, base: int | None) -> None:
        """Refuse impossible coordinates, and make them 0-based. `base` is None where the format leaves it open."""
        for code, chrom in enumerate(self.chroms):
            if chrom.lower().rstrip(":") in TOTALS:
                self.fail(
                    int((self.codes == code).argmax()),
                    f"{shown(chrom)} is a row of totals, not a chromosome. Remove it.",
                )
        base = implied_base(self.starts, self.ends, self.notes) if base is None else base
        if (wrong := self.ends < self.starts).any():
            self.fail(int(wrong.argmax()), "the end lies before the start. Correct the row, or check the columns.")
        if self.starts.min() < base:
            problem = "a start of 0 in 1-based coordinates. Set base=0 if the file is 0-based."
            row = int((self.starts < base).argmax())
            self.fail(row, "the start is negative. Correct the row." if self.starts[row] < 0 else problem)
        if self.ends.max() > limits.POSITION:
            self.fail(int(self.ends.argmax()), f"no chromosome is longer than {limits.POSITION:,} bases.")
        if base:
            self.starts -= 1

    def place(self, genome: Genome | None) -> None:
        """Rename chromosomes as the genome has them, clip rows to their ends, and drop what covers nothing."""
        keep = self.starts < self.ends
        if empty := len(keep) - int(np.count_nonzero(keep)):
            self.notes.append(f"{counted(empty, 'row')} with start = end covered nothing and were left out.")
        if genome:
            names = genome.resolve(self.chroms)
            sizes = np.array([genome.sizes.get(names.get(chrom, ""), 0) for chrom in self.chroms], np.int64)
            clipped = 0
            for part in slices(len(keep), CACHED_ROWS):
                size, ends = sizes.take(self.codes[part]), self.ends[part]
                if (ends <= size).all() and size.all():
                    continue
                self.foreign += int(np.count_nonzero(size == 0))
                keep[part] &= size > 0
                if (beyond := keep[part] & (self.starts[part] >= size)).any():
                    row = part.start + int(beyond.argmax())
                    self.fail(row, beyond_the_end(names[self.chroms[self.codes[row]]], self.starts[row], genome))
                clipped += int(np.count_nonzero(keep[part] & (ends > size)))
                np.minimum(ends, size, out=ends)
            self.notes += placement_notes(self.source, genome, self.chroms, names, counted(self.foreign, "row"))
            if clipped:
                self.notes.append(f"{counted(clipped, 'row')} crossed a chromosome's end and were clipped.")
            self.chroms = [names.get(chrom, chrom) for chrom in self.chroms]
        if not keep.any():
            raise InputError(f"{self.source} has no row that covers a base. Check the columns and the base.")
        if not keep.all():
            self.select(keep)

    def select(self, which: np.ndarray) -> None:
        """Keep rows by a mask, or reorder them by an index; one column at a time, to spare memory."""
        if self.others is not None:
            self.others = self.others.filter(which) if which.dtype == bool else self.others[which]
        if self.reads:
            self.reads = SiteReads(*(amounts[which] for amounts in self.reads))
        for name in ("codes", "starts", "ends", "values"):
            if len(column := getattr(self, name)):
                setattr(self, name, column[which])

    def onto_axis(self) -> Ints:
        """Lay the chromosomes end to end and sort the rows. Returns where each chromosome starts, and the axis' end."""
        origins = np.arange(len(self.chroms) + 1) * (int(self.ends.max()) + 1)
        for part in slices(len(self.codes), CACHED_ROWS):
            codes = self.codes[part]
            shift = origins[codes[0] if codes.min() == codes.max() else codes]
            self.starts[part] += shift
            self.ends[part] += shift
        self.codes = np.empty(0, np.int32)
        if (self.starts[1:] < self.starts[:-1]).any():
            self.select(np.argsort(self.starts).astype(np.uint32))
        return origins

    def off_axis(self, track: Track, origins: Ints, genome: Genome | None) -> dict[str, tuple[int, int]]:
        """Undo `onto_axis` on a track, in place, and say which rows each chromosome has, in genome order."""
        bounds = np.searchsorted(track.starts, origins).tolist()
        spans = {chrom: span for chrom, span in zip(self.chroms, pairwise(bounds), strict=True) if span[1] > span[0]}
        for starts, ends, _ in map(track.take, slices(track.rows, CACHED_ROWS)):
            is_one = starts[0] // origins[1] == starts[-1] // origins[1]
            shift = (starts[0] if is_one else starts) // origins[1] * origins[1]
            starts -= shift
            ends -= shift
        return in_order(spans, genome)


COLUMNS = (("start", pl.Int64), ("end", pl.Int64), ("value", pl.Float64))
