"""The one path from parsed rows to an attribute: what the rows are, what overlaps become, what gaps mean."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from attributes import limits
from attributes.assembly import require_lengths
from attributes.attribute import Attribute, Content, Gaps
from attributes.counts import SiteReads, sums_over
from attributes.errors import InputError, counted
from attributes.genome import Genome, built_in_lengths, spelling
from attributes.intervals import union
from attributes.meaning import CHOSEN, PEAKS, UNKNOWN, Meaning, by_values
from attributes.rows import Rows, numbers_for
from attributes.sorting import by_numbers
from attributes.track import EMPTY, Floats, Ints, Track

NO_STATE = {"", "NA", "."}
Reading = Literal["signal", "measured", "methylation", "score", "peaks", "regions", "states"]


@dataclass
class Parsed:
    """What a format hands over. `batches` have chrom, start, end and value; states have `label` for value."""

    format: str
    batches: Iterable[pl.DataFrame]
    reading: Reading
    """`signal` and `score` leave the meaning of gaps to the values; `measured` gaps are missing; a `score` that never
    varies makes regions."""
    base: int | None = 0
    chosen: bool = False
    """Whether the user named the column, which then is the value even if it never varies."""
    name: str | None = None
    part: str | None = None
    """Which of the file's measurements this is; added to the name."""
    sample: str | None = None
    state_model: int | None = None
    meaning: Meaning | None = None
    """What the format says that the values measure."""
    header_sizes: dict[str, int] = field(default_factory=dict)
    columns: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()
    picked: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """May grow while the batches are read."""


def build(parsed: Parsed, source: str, genome: Genome | None, gaps: Gaps | None = None) -> Attribute:
    labels: dict[str, int] = {}
    rows = Rows(source, numbered(parsed.batches, labels, source) if parsed.reading == "states" else parsed.batches)
    if not len(rows.starts):
        raise InputError(" ".join([f"{source} has no rows to read.", *parsed.notes]))
    rows.check(parsed.base)
    header_sizes = trusted_sizes(parsed.header_sizes, rows, genome)
    rows.place(genome)
    kind = kind_of(parsed, rows)
    origins = rows.onto_axis()
    overlapping = bool((rows.starts[1:] < rows.ends[:-1]).any())
    usual_gaps, reason, peaks = meaning_of_gaps(parsed.reading, kind, rows)
    ordered = order_labels(labels, rows)
    few = len(rows.starts) <= limits.ROWS_WITH_COLUMNS
    table = table_of(rows, origins) if rows.others is not None or (overlapping and few) else None
    track = Track(rows.starts, rows.ends, rows.values)
    reads = rows.reads
    if overlapping:
        track = without_overlaps(track, kind, rows, origins)
        reads = reads and SiteReads(*(sums_over(rows.starts, rows.ends, part, *track[:2]) for part in reads))
    meaning = parsed.meaning or (PEAKS if peaks else UNKNOWN)
    if kind == "signal" and meaning is UNKNOWN:
        meaning = by_values(track, zero_gaps=(gaps or usual_gaps) == "zero", is_table=parsed.reading == "measured")
    spans = rows.off_axis(track, origins, genome)
    return Attribute(
        name=source,
        kind=kind,
        gaps=gaps or usual_gaps,
        gaps_reason=CHOSEN if gaps else reason,
        track=track,
        spans=spans,
        genome=genome,
        header_sizes=header_sizes,
        table=None if table is None else in_genome_order(table, list(spans)).lazy(),
        columns=parsed.columns,
        labels=ordered,
        sample=parsed.sample,
        state_model=parsed.state_model,
        meaning=meaning,
        peaks=peaks and kind == "signal",
        site_reads=reads,
        undecided=parsed.undecided,
        format=parsed.format,
        source_rows=len(rows.starts),
        foreign_rows=rows.foreign,
        picked=parsed.picked,
        remarks=(*parsed.notes, *rows.notes),
    )


def from_frame(name: str, frame: pl.DataFrame, genome: Genome | None, gaps: Gaps | None = None) -> Attribute:
    """Make an attribute from chrom, start, end and `value` (a signal), `label` (states) or neither (regions)."""
    reading: Reading = "measured" if "value" in frame.columns else "states" if "label" in frame.columns else "regions"
    if frame.is_empty():
        kinds: dict[str, Content] = {"measured": "signal", "states": "states", "regions": "regions"}
        return Attribute(name, kinds[reading], gaps or "missing", EMPTY, {}, genome)
    frame = frame.with_columns(value=1.0) if reading == "regions" else frame
    return replace(build(Parsed("derived", [frame], reading), name, genome, gaps), remarks=(), gaps_reason="")


def numbered(batches: Iterable[pl.DataFrame], labels: dict[str, int], source: str) -> Iterator[pl.DataFrame]:
    for batch in batches:
        if batch.is_empty():
            continue
        column = batch["label"] if batch["label"].dtype == pl.Categorical else batch["label"].cast(pl.String)
        numbers = numbers_for(column.fill_null(""), labels)
        if len(labels.keys() - NO_STATE) > limits.STATES:
            raise InputError(f"{source} has more than {limits.STATES} states. Set format=bed if these are names.")
        yield pl.DataFrame({part.name: part for part in batch if part.name != "label"} | {"value": numbers})


def order_labels(labels: dict[str, int], rows: Rows) -> tuple[str, ...]:
    """Renumber states in the order of their labels' numbers, so that the order of rows changes nothing."""
    ordered = sorted(labels.keys() - NO_STATE, key=by_numbers)
    if labels:
        renumbered = np.array([ordered.index(label) if label in ordered else np.nan for label in labels], float)
        rows.values = renumbered.take(rows.values.astype(np.int64))
    return tuple(ordered)


def trusted_sizes(stated: dict[str, int], rows: Rows, genome: Genome | None) -> dict[str, int]:
    """The header's lengths, checked against the genome.

    A writer that knows no lengths states each chromosome's last base instead. Such a length says nothing about the
    assembly, unless it is a built-in one's.
    """
    if not stated:
        return {}
    last = np.zeros(len(rows.chroms), np.int64)
    runs = np.flatnonzero(np.append(True, rows.codes[1:] != rows.codes[:-1]))
    np.maximum.at(last, rows.codes[runs], np.maximum.reduceat(rows.ends, runs))
    ends = dict(zip(rows.chroms, last.tolist(), strict=True))
    sizes = {c: size for c, size in stated.items() if size != ends.get(c) or (spelling(c), size) in built_in_lengths()}
    if genome:
        require_lengths(sizes, genome, rows.source)
    return {} if genome else sizes


def kind_of(parsed: Parsed, rows: Rows) -> Content:
    reading = "signal" if parsed.chosen and parsed.reading == "score" else parsed.reading
    if reading == "states":
        return "states"
    is_finite = np.isfinite(rows.values)
    if missing := len(is_finite) - int(np.count_nonzero(is_finite)):
        rows.values[~is_finite] = np.nan
    if reading == "regions" or not is_scored(reading, rows.values):
        if reading != "regions":
            rows.notes.append("The rows have no score that varies, so they are plain regions.")
        rows.values[:] = 1
        return "regions"
    # In ChromHMM's files, a column of nothing but missing calls says that the sample lacks that mark.
    if missing == len(rows.values) and parsed.format != "binary":
        raise InputError(f"{rows.source} has no value: all are missing. Check the options column and min_coverage.")
    if missing:
        rows.notes.append(f"{counted(missing, 'row')} without a finite value count as missing.")
    return "signal"


def is_scored(reading: Reading, values: Floats) -> bool:
    """A score must vary, and some peak's must be positive. Any other value is a measurement."""
    if reading not in ("score", "peaks"):
        return True
    return bool(np.fmax.reduce(values) > (np.fmin.reduce(values) if reading == "score" else 0))


def meaning_of_gaps(reading: Reading, kind: Content, rows: Rows) -> tuple[Gaps, str, bool]:
    """The default meaning of a gap, its reason, and whether the rows are peaks."""
    if kind == "regions" or reading == "peaks":
        return "zero", "a base outside the rows is outside the regions", True
    if reading == "methylation":
        return "missing", "a site without reads was not measured", False
    if kind == "states":
        return "missing", "a base without a row has no state", False
    lowest = np.fmin.reduce(rows.values)
    if reading == "score" and lowest >= 0 and are_peaks(rows):
        return "zero", "separate, wide rows with positive scores are peaks", True
    if reading != "measured" and lowest > 0 and len(rows.values) >= 100:
        if is_commonest(lowest, rows.values):
            return "zero", "the smallest value is positive and the commonest, as in coverage without its zeros", False
        if rises_from(lowest, rows):
            return "zero", "after most of them it starts at its smallest value, as coverage without zeros does", False
    return "missing", "nothing in the file shows that they mean zero", False


def are_peaks(rows: Rows) -> bool:
    # A weak peak's score may be rounded to 0, but a measurement that is often 0 is no peak score.
    positive = np.mean(rows.values == 0) < 0.05
    separate = np.count_nonzero(rows.starts[1:] > rows.ends[:-1]) >= (len(rows.starts) - 1) / 2
    return bool(positive and separate and np.median(rows.ends - rows.starts) > 50)


def rises_from(lowest: float, rows: Rows) -> bool:
    """However deep coverage is, it leaves zero one read at a time."""
    firsts = rows.values[1:][rows.starts[1:] > rows.ends[:-1]]
    return len(firsts) >= 10 and 2 * int(np.count_nonzero(firsts == lowest)) > len(firsts)


def is_commonest(lowest: float, values: Floats) -> bool:
    count = int(np.count_nonzero(values == lowest))
    if 2 * count > len(values):
        return True
    # Most signals are settled by their first rows, without sorting them all.
    for part in (values[:100_000], values):
        rest = np.sort(part)
        rest = rest[np.searchsorted(rest, lowest, "right") :]
        if len(rest) >= count and (rest[count - 1 :] == rest[: len(rest) - count + 1]).any():
            return False
    return True


def without_overlaps(track: Track, kind: Content, rows: Rows, origins: Ints) -> Track:
    if kind == "regions":
        rows.notes.append("Some regions overlap; each base counts once.")
        return union(track.starts, track.ends)
    from attributes.kernels import overlap_means

    by_end = np.argsort(track.ends)
    merged = overlap_means(track, by_end)
    if kind == "states":
        squares = overlap_means(track._replace(values=track.values**2), by_end)
        if (mixed := squares.values > merged.values**2).any():
            code, position = divmod(int(merged.starts[mixed.argmax()]), int(origins[1]))
            raise InputError(
                f"{rows.source}: two states overlap at {rows.chroms[code]}:{position + 1:,}. A segmentation has one "
                "state per base; split the file by sample, or set format=bed to read plain regions."
            )
    else:
        rows.notes.append("Some rows overlap; such bases take the mean of their rows.")
    return merged


def table_of(rows: Rows, origins: Ints) -> pl.DataFrame:
    codes = rows.starts // origins[1]
    chroms = pl.Series(rows.chroms, dtype=pl.String).gather(codes)
    shift = origins[codes]
    table = pl.DataFrame(
        {"chrom": chroms, "start": rows.starts - shift, "end": rows.ends - shift, "value": rows.values}
    )
    return table if rows.others is None else table.hstack(rows.others)


def in_genome_order(table: pl.DataFrame, chroms: list[str]) -> pl.DataFrame:
    rank = pl.col("chrom").cast(pl.Enum(chroms)).to_physical()
    # Every column breaks ties, so that the order of the file's rows changes nothing.
    return table.sort(rank, *(pl.nth(index) for index in range(1, table.width)))
