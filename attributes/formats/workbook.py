"""Spreadsheets as CSV."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from attributes import limits
from attributes.errors import InputError, listed, shown
from attributes.formats.text import Chunk

MAGIC = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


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
