"""Delimited text as a sheet: its separator, its header and its rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, filterfalse, islice, starmap
from operator import itemgetter

import polars as pl

from attributes import limits
from attributes.ahead import two_at_a_time
from attributes.errors import InputError, shown
from attributes.formats.cells import THOUSANDS, is_number
from attributes.formats.text import Chunk
from attributes.rows import LINE

SAMPLE = 1000
TITLE_ROWS = 30
NOT_A_ROW = re.compile(r'^[\s,;"\ufeff]*(#|browser\s|$)')
COMMENT = r'^([\t,;]*"?)#[# ]*'
TABBED = re.compile(r"^[^\t ]+ *\t *[^\t ]+ *\t *[^\t ]+ *(\t|$)")
LOCUS = r"^([^\s:]+):\s*(\d[\d,]*)(?:\s*(?:-|–|\.\.)\s*(\d[\d,]*))?(?::[-+*])?$"
JOINED_LOCUS = r"^(chr[\w.]+?|\d{1,2}|[XY]|MT)[-_](\d+)[-_](\d+)$"
"""A locus as a row's name, such as chr1-1001-1500."""
NO_LOCUS = re.compile(r"CpG:|\d{1,2}-\d{1,2}-\d{1,4}$")
"""The names of CpG islands, and dates."""
CHROM = (
    "chrom",
    "chr",
    "chromosome",
    "seqnames",
    "seqname",
    "seqid",
    "chromosomename",
    "chrname",
    "contig",
    "genoname",
)
START = (
    "start",
    "chromstart",
    "txstart",
    "genostart",
    "startposition",
    "startpos",
    "chrstart",
    "startbp",
    "begin",
    "locstart",
)
END = ("end", "chromend", "txend", "genoend", "endposition", "endpos", "chrend", "endbp", "stop", "locend")
POSITION = ("pos", "position", "base", "bp", "mapinfo")


def plain(header: str) -> str:
    return re.sub(r"[^a-z0-9]", "", header.lower())


def is_locus(cell: str) -> bool:
    return bool(re.match(LOCUS, cell) or re.match(JOINED_LOCUS, cell)) and not NO_LOCUS.match(cell)


@dataclass
class Sheet:
    source: str
    separator: str
    """A space stands for any run of spaces and tabs."""
    header: list[str] | None
    sample: list[list[str]]
    """The first rows, all as wide as the widest."""
    first_line: int
    titles: int
    chunks: Iterator[Chunk]
    mixed: bool
    """Whether spaces may stand for some of the tabs."""
    hint: str = ""
    """The file's name and its track line, in lower case. It only breaks ties."""

    @property
    def keys(self) -> list[str]:
        """The header's names, without case, spaces or signs."""
        return [plain(name) for name in self.header or []]

    def has(self, *keys: str) -> bool:
        return set(self.keys) >= set(keys)

    def matches(self, index: int, pattern: str | re.Pattern[str]) -> bool:
        """Whether nine in ten of a column's cells fit. One odd row must not turn a file into another format."""
        misfits = filterfalse(re.compile(pattern).fullmatch, map(itemgetter(index), self.sample))
        return index < self.width and next(islice(misfits, len(self.sample) // 10, None), None) is None

    def with_plain_positions(self) -> "Sheet":
        """For recognising a file, which must not become another format because it writes 1234 as 1234.0 or 1,234."""
        named = [index for index, key in enumerate(self.keys) if key in (*START, *END, *POSITION, "width", "length")]
        places = named or ([1, 2, 3] if self.matches(4, "[-+.]") else [1, 2])  # SAF's end is its fourth column
        cells = filterfalse(str.isdecimal, chain.from_iterable(map(self.column, places)))
        if not any(cell.endswith(".0") or THOUSANDS.fullmatch(cell) for cell in cells):
            return self

        def whole(index: int, cell: str) -> str:
            is_grouped = index in places and THOUSANDS.fullmatch(cell)
            return re.sub(r"\D", "", cell) if is_grouped else cell.removesuffix(".0")

        return replace(self, sample=[list(starmap(whole, enumerate(row))) for row in self.sample])

    @property
    def width(self) -> int:
        return len(self.sample[0])

    def require_width(self, least: int, kind: str) -> None:
        if self.width < least:
            raise InputError(f"{self.source} has only {self.width} columns, too few for {kind}. Check the format.")

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.sample] if index < self.width else []

    def batches(self, numeric: dict[int, type[pl.DataType]]) -> Iterator[pl.DataFrame]:
        """The rows, with columns named "0", "1", … and LINE. Columns in `numeric` are numbers if they parse as such."""
        schema = {str(index): numeric.get(index, pl.String) for index in range(self.width)}

        def parsed(chunk: Chunk) -> pl.DataFrame:
            tidy = self.tidy(chunk, schema)
            return self.untidy(chunk) if tidy is None else tidy

        return two_at_a_time(parsed, self.below_the_header())

    def below_the_header(self) -> Iterator[Chunk]:
        for line, text in self.chunks:
            if line < self.first_line:
                *skipped, text = (text.removesuffix("\n") + "\n").split("\n", self.first_line - line)
                line += len(skipped)
            if text:
                yield Chunk(line, text)

    def tidy(self, chunk: Chunk, schema: dict) -> pl.DataFrame | None:
        """Parse a chunk whose every line is a full row without quotes or padding, as programs write them."""
        if any(mark in chunk.text for mark in ('"', "#", "\ufeff", "\t" if self.separator == " " else " ")):
            return None
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(
                chunk.text.encode(), has_header=False, separator=self.separator, quote_char=None, schema=schema
            )
            if not any(column.has_nulls() for column in frame):
                return frame.with_row_index(LINE, chunk.line)
        return None

    def untidy(self, chunk: Chunk) -> pl.DataFrame:
        if '"' in chunk.text and (self.header or self.separator in ",;" or chunk.text.lstrip().startswith('"')):
            rows = [(line, row) for line, row in quoted_rows(chunk, self.separator, self.source) if is_row(row)]
            frame = pl.DataFrame(rows, schema={LINE: pl.UInt32, "cells": pl.List(pl.String)}, orient="row")
        else:
            lines = pl.read_lines(chunk.text.encode(), row_index_name=LINE, row_index_offset=chunk.line)
            line = pl.col("line")
            spaced = line.str.strip_chars().str.replace_all(r"\s+", "\t")
            if self.separator == " ":
                line = spaced
            elif self.mixed:
                # Spaces stand for some of the tabs where only that gives the row all its columns.
                tabs, gaps = (text.str.count_matches("\t") + 1 for text in (line, spaced))
                patchy = (tabs < self.width) & (gaps == self.width)
                line = pl.when(line.str.contains(TABBED.pattern) & ~patchy).then(line).otherwise(spaced)
            frame = lines.filter(~pl.col("line").str.contains(NOT_A_ROW.pattern)).select(
                LINE, cells=line.str.split(self.separator.replace(" ", "\t"))
            )
        wide = frame.filter(pl.col("cells").list.len() > self.width)
        wide = wide.filter(pl.col("cells").list.slice(self.width).list.join("").str.strip_chars() != "")
        if wide.height:
            raise InputError(
                f"{self.source}, line {wide[LINE][0]}: {len(wide['cells'][0])} columns where {self.width} are "
                "expected. Are two rows run together, or does a cell hold the separator?"
            )
        cell = pl.col("cells").list.get
        return frame.select(
            LINE,
            **{
                str(i): cell(i, null_on_oob=True).str.strip_chars().str.strip_prefix("\ufeff")
                for i in range(self.width)
            },
        )


def quoted_rows(chunk: Chunk, separator: str, source: str) -> Iterator[tuple[int, list[str]]]:
    text = re.sub(r"(?m)^#.*", "", chunk.text.replace("\t", " ") if separator == " " else chunk.text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = chunk.line
    try:
        for row in reader:
            if any(cell.count("\n") and cell.count(separator) > 1 for cell in row):
                raise csv.Error("it takes in the rows below")
            yield line, row
            line = chunk.line + reader.line_num
    except csv.Error as error:
        raise InputError(f"{source}, line {line}: a quotation mark is not closed ({error}). Remove it.") from None


def is_row(cells: list[str]) -> bool:
    return not NOT_A_ROW.match(" ".join(cells) + " ")


def split(line: str, separator: str) -> list[str]:
    """One line's cells, for recognising a file."""
    if separator == " ":
        line = " ".join(line.split())
    try:
        quoted = separator != "\t" or line.startswith('"') or '\t"' in line
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if quoted else line.split("\t")
    except csv.Error:
        cells = [line]
    cells = list(map(str.strip, cells))
    if "'" in line and all(len(cell) > 1 and cell[0] == cell[-1] == "'" for cell in cells):  # as deepTools writes
        cells = [cell[1:-1] for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def names_columns(cells: list[str]) -> bool:
    names = {plain(cell) for cell in cells}
    return bool(names.intersection(CHROM)) and bool(names.intersection(START + POSITION))


def holds_coordinates(cells: list[str]) -> bool:
    whole = [is_number(cell) for cell in cells] + [False] * 3
    if len(cells) >= 3 and any(whole[i] and (whole[i + 1] or whole[i + 2] or i == 1) for i in range(1, len(cells))):
        return True
    return any(map(is_locus, cells))


def find_sheet(chunks: Iterator[Chunk], source: str) -> Sheet | None:
    """Work out how the text is laid out, from its first rows. None if it has no rows."""
    seen: list[Chunk] = []
    lines: list[tuple[int, str]] = []
    comments: dict[int, str] = {}  # the last one above each of the lines
    for chunk in chunks:
        seen.append(chunk)
        for number, line in enumerate((match[0] for match in re.finditer(r".*\n|.+", chunk.text)), chunk.line):
            if not NOT_A_ROW.match(line):
                lines.append((number, line.rstrip("\n")))
            elif len(lines) < TITLE_ROWS and re.match(COMMENT, line):
                comments[len(lines)] = re.sub(COMMENT, r"\1", line).rstrip("#\n ")
            if len(lines) == SAMPLE:
                break
        if lines:
            break
        seen.clear()
    if not lines:
        return None
    found = [(start, mark) for mark in "\t;, " if (start := first_row(lines, mark)) is not None]
    if not found:
        raise InputError(
            f"{source}, line {lines[0][0]}: found no chromosome, start and end in {shown(lines[0][1])}. Give the "
            "columns these names in a header, or see the list of formats."
        )
    # A title's words can look like a row when split at spaces, so spaces win only if nothing else fits the same rows.
    exact = [choice for choice in found if choice[1] != " "]
    start, separator = min(exact or found, key=lambda choice: choice[0])
    if separator == "\t" and found[-1][1] == " " and found[-1][0] < start and is_bed(lines[found[-1][0]][1].split()):
        start = found[-1][0]
    above = [comment for index, comment in comments.items() if index <= start]
    return sheet_from(source, separator, lines, start, above, chain(seen, chunks))


def is_bed(cells: list[str]) -> bool:
    return len(cells) >= 3 and cells[1].isdigit() and cells[2].isdigit()


def first_row(lines: list[tuple[int, str]], separator: str) -> int | None:
    """Which line is the first of data: the one under a header, or else the first with coordinates."""
    rows = [split(line, separator) for _, line in lines[:TITLE_ROWS]]
    first = next((index for index, row in enumerate(rows) if holds_coordinates(row) and fits(row, rows[index:])), None)
    header = next((index for index, row in enumerate(rows) if names_columns(row)), None)
    if header is not None and (first is None or header <= first or not is_bed(rows[first])):
        return header + 1
    return first


def fits(row: list[str], following: list[list[str]]) -> bool:
    """Whether a row is of a piece with those under it, unlike a title that happens to hold numbers."""
    if not any(map(is_locus, row)) and any(re.search(r"\S\s+\d+\s+\d", cell) for cell in row[:1]):
        return False
    return is_bed(row) or len(following) == 1 or any(len(other) == len(row) for other in following[1:])


def sheet_from(
    source: str, separator: str, lines: list[tuple[int, str]], start: int, comments: list[str], chunks: Iterator[Chunk]
) -> Sheet | None:
    if start == len(lines):
        return None
    above = [split(line, separator) for _, line in lines[:start]]
    header = above[-1] if above and names_columns(above[-1]) else None
    first = lines[start][1]
    if separator == "\t" and not header and re.search(r"^(\S+\t){9}(?=.* )\d+\s[\d.]+\s\d+\s", first):
        separator = " "  # bedMethyl changes from tabs to spaces after its tenth column
    tabbed = [line.split("\t") for _, line in lines[start:]]
    spaced_names = any(" " in row[0].strip() for row in tabbed) and all(
        len(row) == len(tabbed[0]) and is_bed(row) for row in tabbed
    )
    # A GFF's source may hold a space, as RefSeq's "Curated Genomic" does.
    is_gff = all(len(row) >= 8 and not row[1].isdigit() and is_bed(row[2:]) for row in tabbed)
    headers = [cells for comment in comments if names_columns(cells := split(comment, "\t"))]
    is_headed = any(all(len(row) == len(cells) for row in tabbed) for cells in headers)
    mixed = separator == "\t" and not (header or is_headed or spaced_names or is_gff)
    rows = [split(line, " " if mixed and not TABBED.match(line) else separator) for _, line in lines[start:]]
    width = max(map(len, rows))
    if mixed:
        rows = [words if len(row) < width == len(words := " ".join(row).split()) else row for row in rows]
    if header is None and above and len(above[-1]) >= max(width - 1, 2) and not any(map(is_number, above[-1])):
        header = above[-1] if separator != " " or len(above[-1]) <= width else None
        rows = [split(line, separator) for _, line in lines[start:]] if header else rows
    titles = above[:-1] if header else above
    for (number, line), cells in zip(lines, titles, strict=False):
        if len(cells) > 1 and (any(map(is_number, cells[1:3])) if separator != " " else cells[0] == rows[0][0]):
            raise InputError(f"{source}, line {number}: {shown(line)} is not a whole row. Correct or remove it.")
    if sum(line.count('"') for _, line in lines[:start]) % 2 and first.count('"') % 2:
        opened = next(number for number, line in reversed(lines[:start]) if line.count('"') % 2)
        raise InputError(f"{source}, line {opened}: a quotation mark is not closed on its line. Remove the line break.")
    for commented in (split(comment, separator) for comment in comments):
        # HOMER's pos2bed keeps the comments of a file whose columns were others.
        starts = [cell for name, cell in zip(commented, rows[0], strict=False) if plain(name) in START + END]
        is_header = names_columns(commented) or {"peakid", "start"} <= set(map(plain, commented))
        are_positions = all(is_number(cell) or THOUSANDS.fullmatch(cell) for cell in starts)
        describes = is_header and are_positions and len(commented) >= width > len(commented) / 2
        if describes and not names_columns(header or []):
            header, titles = commented, above
    if header:
        # R writes no header above its row names.
        shifted = all(len(row) == len(header) + 1 for row in rows) and has_row_names(header, rows)
        header = ["", *header] if shifted else header
        width = len(header)
    if width > limits.COLUMNS:
        raise InputError(f"{source} has {width:,} columns; the limit is {limits.COLUMNS:,}. Split it.")
    sample = [row if len(row) == width else (row + [""] * width)[:width] for row in rows]
    return Sheet(source, separator, header, sample, lines[start][0], len(titles), chunks, mixed and not header)


def has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    chrom = next((index for index, name in enumerate(header) if plain(name) in CHROM), 0)
    unique = len({row[0] for row in rows}) == len(rows)
    if all(is_locus(row[0]) for row in rows):
        return True
    return unique and not (chrom == 0 and len(rows[0]) > 3 and all(row[0].lower().startswith("chr") for row in rows))
