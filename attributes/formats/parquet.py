"""Parquet, in which data frames come: a sheet whose numbers never were text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from attributes import limits
from attributes.errors import InputError, counted, listed, shown
from attributes.formats import bed, known, table
from attributes.formats.plan import NO_MEASUREMENT
from attributes.formats.sheet import CHROM, END, SAMPLE, START, Sheet, is_locus, names_columns
from attributes.options import ReadOptions
from attributes.rows import LINE
from attributes.validation import changed

MAGIC = b"PAR1\x15"
"""With the first byte of its first page, since a region or sequence may be named PAR1."""
BATCH_ROWS = 2**20
NAMED_BY_HEADER = ("methylkit", "dss")
BIOFRAME_PEAKS = ("fc", "log10p", "log10q")


@dataclass(kw_only=True)
class Frame(Sheet):
    rows: pl.LazyFrame
    height: int
    keeps_numbers: bool = True
    """False for a format whose reader looks at the text of its cells."""

    def batches(self, numeric: dict[int, type[pl.DataType]]) -> Iterator[pl.DataFrame]:
        """A row's line is its number, from 1."""
        for first in range(0, self.height, BATCH_ROWS):
            rows = collected(self.rows.slice(first, BATCH_ROWS), self.source)
            lines, *columns = without_empty_rows(rows.with_row_index(LINE, first + 1))
            cells = (self.cells(column, numeric.get(index)).alias(str(index)) for index, column in enumerate(columns))
            if len(lines):
                yield pl.DataFrame([lines, *cells])

    def cells(self, column: pl.Series, wanted: type[pl.DataType] | None) -> pl.Series:
        """What is not plainly as wanted becomes text, which the readers check cell by cell."""
        is_whole = column.dtype.is_integer() and column.dtype != pl.UInt64 and not column.has_nulls()
        if wanted == pl.Categorical and not column.has_nulls():
            names = column if column.dtype == pl.Categorical else as_text(column).cast(pl.Categorical)
            is_padded = names.unique().cast(pl.String).str.contains(r"^\s|\s$").any()
            return as_text(names).str.strip_chars().cast(pl.Categorical) if is_padded else names
        if is_whole and wanted != pl.Categorical and (wanted or self.keeps_numbers):
            return column.cast(wanted or pl.Int64)
        if column.dtype.is_float() and (wanted == pl.Float64 or (wanted is None and self.keeps_numbers)):
            return column.cast(pl.Float64).fill_null(float("nan"))
        return as_text(column).str.strip_chars()


def without_empty_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out the rows that have nothing but their LINE, as a workbook's blank rows have in a frame."""
    empty = pl.repeat(True, rows.height, eager=True)
    for column in rows.drop(LINE):
        if column.dtype.is_float():
            empty &= column.is_nan().fill_null(True)
        else:
            empty &= (column == "").fill_null(True) if column.dtype == pl.String else column.is_null()
        if not empty.any():
            return rows
    return rows.filter(~empty)


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.cast(pl.Float64).fill_nan(None).cast(pl.String).str.strip_suffix(".0").fill_null("")
    return column.cast(pl.String).fill_null("")


def collected(rows: pl.LazyFrame, source: str) -> pl.DataFrame:
    try:
        return rows.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{source} is not a readable Parquet file ({shown(error)}). Save it again.") from None


def open_frame(path: Path, source: str) -> Frame:
    rows = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
    height, schema = collected(rows.select(pl.len()), source).item(), collected(rows.head(0), source).schema
    if not 0 < height <= limits.ROWS or len(schema) > limits.COLUMNS:
        raise InputError(
            f"{source} has {height:,} rows of {len(schema):,} columns. It needs 1 to {limits.ROWS:,} rows, and at most "
            f"{limits.COLUMNS:,} columns."
        )
    if odd := [name for name, kind in schema.items() if kind.is_nested() or kind in (pl.Binary, pl.Duration)]:
        raise InputError(f"{source} has neither numbers nor text in {listed(odd)}. Drop those columns.")
    rows = rows.with_columns(pl.col(pl.Boolean).cast(pl.Int8))
    head = without_empty_rows(collected(rows.head(SAMPLE), source).with_row_index(LINE)).drop(LINE)
    if head.is_empty():
        raise InputError(f"{source} has nothing in its first {counted(min(height, SAMPLE), 'row')}. Drop empty rows.")
    columns = [as_text(column).str.strip_chars().to_list() for column in head]
    sample = [[cell or "NA" for cell in row] for row in zip(*columns, strict=True)]
    return Frame(source, "\t", list(schema), sample, 1, 0, iter(()), False, source.lower(), rows=rows, height=height)


def format_of(frame: Frame, options: ReadOptions) -> known.Known:
    """A frame that begins as BED does is read as that file would be, and any other as a table with a header.

    Formats that are 1-based by their shape alone, such as GFF, are never guessed: PyRanges has made those 0-based.
    """
    assert frame.header
    form = known.by_columns(frame, options)
    if not options.format and form.plan is not table.plan and form.name not in NAMED_BY_HEADER:
        form = known.BY_NAME["table"]
    if not options.format and form.name == "table":
        if not (names_columns(frame.header) or options.chrom_column or any(map(is_locus, frame.sample[0]))):
            raise InputError(
                f"{frame.source} has the columns {listed(frame.header, 12)}. Name those of its places chrom, start "
                "and end, or Chromosome, Start and End."
            )
        if frame.width == 4 and not any(key.endswith("column") for key in changed(options)):
            put_places_first(frame)
        form = like_bed(frame) or form
    if not form.plan:
        raise InputError(f"{frame.source} is a table, which cannot be read as {form.title}. Remove the format.")
    frame.keeps_numbers = form.plan is table.plan or form.name == "bedgraph"
    form.require_applicable(options, frame.source)
    return form


def put_places_first(frame: Frame) -> None:
    """The order of a frame's columns must not decide what its gaps mean."""
    assert frame.header
    ranks = [next((rank for rank, names in enumerate((CHROM, START, END)) if key in names), 3) for key in frame.keys]
    if sorted(ranks) == [0, 1, 2, 3]:
        order = list(map(ranks.index, range(4)))
        frame.header, *frame.sample = ([row[index] for index in order] for row in (frame.header, *frame.sample))
        frame.rows = frame.rows.select(pl.nth(order))


def like_bed(frame: Frame) -> known.Known | None:
    keys, bare = frame.keys, replace(frame, header=None)
    if frame.width < 4 or not (keys[0] in CHROM and keys[1] in START and keys[2] in END):
        return None
    if bed.is_bedgraph(bare) and keys[3] not in (*NO_MEASUREMENT, *table.STATES):
        return known.BY_NAME["bedgraph"]
    if tuple(keys[6:9]) == BIOFRAME_PEAKS and frame.width <= 10:
        return known.BY_NAME["narrowpeak" if frame.width == 10 else "broadpeak"]
    return known.BY_NAME["states"] if keys[3] == "name" and bed.is_segmentation(bare) else None
