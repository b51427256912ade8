"""Delimited text as a sheet: its header, a sample of its rows, and all of them in batches."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, filterfalse, islice, starmap
from operator import itemgetter

import polars as pl

from attributes.ahead import two_at_a_time
from attributes.errors import InputError
from attributes.formats.cells import THOUSANDS
from attributes.formats.text import Chunk
from attributes.rows import LINE

SAMPLE = 1000
NOT_A_ROW = re.compile(r'^[\s,;"\ufeff]*(#|browser\s|$)')
FAILED_FORMULA = re.compile(r'^[\s,;"\ufeff]*#(N/A"? |(N/?[ABDV]|[^\sa-z,;"#]{2,12}[!?])"?[\t,;])')
"""A row that only looks like a comment, as where a spreadsheet has put #N/A, #NV or #REF! for its gene."""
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
    "chromosomescaffoldname",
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
    "genestartbp",
)
END = ("end", "chromend", "txend", "genoend", "endposition", "endpos", "chrend", "endbp", "stop", "locend", "geneendbp")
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

    def padded(self, names: list[str]) -> list[str]:
        """These names, and one for each further column."""
        return names + [f"column_{index + 1}" for index in range(len(names), self.width)]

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
            rows = [row for row in quoted_rows(chunk, self.separator, self.source) if is_row("\t".join(row[1]))]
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
            contains = pl.col("line").str.contains
            frame = lines.filter(~contains(NOT_A_ROW.pattern) | contains(FAILED_FORMULA.pattern)).select(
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
    text = chunk.text.replace("\t", " ") if separator == " " else chunk.text
    text = re.sub(r"(?m)^#.*", lambda line: line[0] if is_row(line[0]) else "", text)  # Comments may hold any quotes.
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


def is_row(line: str) -> bool:
    return not NOT_A_ROW.match(line + " ") or bool(FAILED_FORMULA.match(line))


def names_columns(cells: list[str]) -> bool:
    names = {plain(cell) for cell in cells}
    return bool(names.intersection(CHROM)) and bool(names.intersection(START + POSITION))


def is_bed(cells: list[str]) -> bool:
    return len(cells) >= 3 and cells[1].isdecimal() and cells[2].isdecimal()
