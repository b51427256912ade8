"""Tables whose columns are known by their headers: CSV, TSV, workbooks, R exports and MACS's peaks.xls."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from attributes import limits
from attributes.errors import InputError, listed, shown
from attributes.formats.bed import STATE, not_given
from attributes.formats.cells import is_numeric
from attributes.formats.plan import Plan
from attributes.formats.sheet import CHROM, END, LOCUS, POSITION, START, Sheet, plain
from attributes.formats.text import Chunk

VALUE = ("signalvalue", "value", "datavalue", "signal", "score")
LABELS = 10
STATES = ("state", "chromatinstate", "label")


def plan(sheet: Sheet, kind: str | None) -> Plan:
    names = sheet.header or [f"column_{index + 1}" for index in range(sheet.width)]
    keys = list(map(plain, names))

    def first(wanted: tuple[str, ...]) -> int | None:
        return next((keys.index(key) for key in wanted if key in keys), None)

    result = Plan("table", "regions", names)
    chrom, start = first(CHROM), first(START + POSITION)
    if chrom is not None and start is not None:
        result.chrom, result.start, result.end = chrom, start, first(END)
        if result.end is None and keys[start] not in POSITION and start + 1 < sheet.width:
            find_unnamed_end(sheet, keys, result)
    else:
        result.chrom, result.start, result.end = by_content(sheet)
    result.base = base_of(sheet, result, first(("width", "length")))
    measurements = result.measurements(sheet)
    state = first(STATES)
    if kind == "macs" or {"abssummit", "foldenrichment"} <= set(keys) or {"pileup", "foldenrichment"} <= set(keys):
        result.format, result.reading, result.value, result.base = "macs", "peaks", first(("foldenrichment",)), 1
    elif state is not None and (keys[state] != "label" or all(map(STATE.fullmatch, sheet.column(state)))):
        result.reading, result.value, result.keep = "states", state, sheet.width > 4
    elif "signalvalue" in keys:
        result.reading, result.value, result.refine = "peaks", keys.index("signalvalue"), not_given
    elif len(measurements) == 1 or (keys[3:5] == ["name", "score"] and 4 in measurements):
        result.value = measurements[0]
        scored = keys[result.value] == "score" and ("name" in keys or len(set(sheet.column(result.value))) == 1)
        result.reading = "score" if scored and len(sheet.sample) > 1 else "measured"
    elif len(named := [index for index in measurements if keys[index] in VALUE[:4]]) == 1:
        result.reading, result.value = "measured", named[0]
    else:
        result.undecided = bool(measurements)
    # A bedGraph with a header has nothing more to keep. Only labels are wanted as their own text.
    if sheet.width == 4 and result.value == 3 and len(set(sheet.column(3))) > LABELS:
        result.keep = False
    return result


def find_unnamed_end(sheet: Sheet, keys: list[str], result: Plan) -> None:
    """A start without a column named end: take the next column if its numbers are ends, or else single positions."""
    assert result.start is not None
    pairs = [(row[result.start], row[result.start + 1]) for row in sheet.sample]
    if all(start.isdecimal() and end.isdecimal() and int(start) <= int(end) for start, end in pairs):
        result.end = result.start + 1
        result.notes.append(f"The column {shown(result.names[result.end])} was taken for the end.")


def by_content(sheet: Sheet) -> tuple[int, int | None, int | None]:
    """Without telling headers: a column of loci, or else the first two columns of positions after another column."""
    for index in range(sheet.width):
        if 2 * sum(bool(re.match(LOCUS, cell)) for cell in sheet.column(index)) > len(sheet.sample):
            return index, None, None
    unnamed = 1 if sheet.header and not sheet.header[0] else 0
    for index in range(unnamed, sheet.width - 2):
        if is_numeric(sheet.column(index + 1)) and is_numeric(sheet.column(index + 2)):
            return index, index + 1, index + 2
    raise InputError(
        f"{sheet.source}, line {sheet.first_line}: found no chromosome, start and end in "
        f"{shown(' '.join(sheet.sample[0]))}. Name the columns chrom, start and end in a header."
    )


def base_of(sheet: Sheet, result: Plan, width: int | None) -> int | None:
    if result.start is None or result.end is None:
        return 1
    if width is not None:
        cells = [(row[result.start], row[result.end], row[width]) for row in sheet.sample]
        numbers = [[float(cell) for cell in row] for row in cells if all(re.fullmatch(WHOLE, cell) for cell in row)]
        closed = sum(end - start + 1 == length for start, end, length in numbers)
        if numbers and 2 * closed > len(numbers):
            result.notes.append(f"{result.names[width]} = end - start + 1 shows that the coordinates are 1-based.")
            return 1
    return None


WHOLE = r"\d+|\d(\.\d+)?e\+\d\d"


def workbook_chunks(path: Path, source: str, sheet: str | None) -> Iterator[Chunk]:
    """A workbook's one sheet of data, as CSV."""
    import fastexcel

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if not any(name.startswith("xl/") or name == "content.xml" for name in archive.namelist()):
                    raise InputError(f"{source} is a zip archive. Unpack it, and choose the files inside.")
                if sum(item.file_size for item in archive.infolist()) > limits.WORKBOOK_BYTES:
                    raise InputError(
                        f"{source} unpacks to more than {limits.WORKBOOK_BYTES // 2**30} GB. Save it as CSV."
                    )
        book = fastexcel.read_excel(path.read_bytes())
        names = [name for name in book.sheet_names if sheet in (None, name)]
        frames = {name: exact_cells(book, name) for name in names}
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise InputError(f"{source} is not a readable workbook ({shown(error)}). Save it again, or as CSV.") from None
    filled = [name for name, frame in frames.items() if frame.height and frame.width > 1]
    if len(filled) != 1:
        raise InputError(f"{source} has the sheets {listed(book.sheet_names, 10)}. Choose one with the option sheet.")
    yield Chunk(1, frames[filled[0]].write_csv(include_header=False))


def exact_cells(book: Any, sheet: str) -> pl.DataFrame:
    """A sheet's cells as text. The library's own text has nine decimals, which would turn 1e-12 into 0."""
    texts, numbers = (
        book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars() for kind in ("string", "float")
    )
    return pl.DataFrame(
        number.cast(pl.String).zip_with((text.cast(pl.Float64, strict=False) != number).fill_null(False), text)
        for text, number in zip(texts, numbers, strict=True)
    )
