"""How delimited text is laid out: its separator, its titles, its header and its first row."""

import csv
import re
from collections.abc import Iterator
from itertools import chain

from attributes import limits
from attributes.errors import InputError, shown
from attributes.formats.cells import THOUSANDS, is_number
from attributes.formats.sheet import (
    CHROM,
    END,
    SAMPLE,
    START,
    TABBED,
    Sheet,
    is_bed,
    is_locus,
    is_row,
    names_columns,
    plain,
)
from attributes.formats.text import Chunk

TITLE_ROWS = 30
COMMENT = r'^([\t,;]*"?)#[# ]*'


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
            if is_row(line):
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
