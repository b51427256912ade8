"""Write an attribute's values, or its means over bins or regions, in the format that a file's name asks for."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from isal import igzip

from attributes import export
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.formats import bigwig
from attributes.formats.text import unpacked


def extract(
    attribute: Attribute, path: Path | None, bin_size: int | None = None, regions: Attribute | None = None
) -> None:
    """bigWig for .bw, and otherwise bedGraph: gzipped for .gz, and on standard output without a path."""
    if bin_size or regions:
        from attributes import derive  # It loads the compiler, which plain values can do without.
    if path and path.suffix.lower() in (".bw", ".bigwig"):
        export.write_bigwig(derive.extracted(attribute, bin_size, regions) if bin_size or regions else attribute, path)
        return
    if bin_size or regions:
        parts: Iterator[bytes] = (
            export.as_text(rows, attribute.labels) for rows in derive.means_over(attribute, bin_size, regions)
        )
    else:
        parts = export.bedgraph_parts(attribute)
    if path is None:
        sys.stdout.buffer.writelines(parts)
        return
    with igzip.open(path, "wb") if path.suffix == ".gz" else path.open("wb") as file:
        file.writelines(parts)


def require_replaceable(path: Path) -> None:
    """A file can bear no mark of ours, so one that `extract` could have written is taken for its earlier output."""
    if not path.is_file():
        return
    with unpacked(path, path.name) as file:
        head = file.readline(1000)
    if head and not (head.startswith(bigwig.MAGIC) or re.fullmatch(rb"[^\t]+\t\d+\t\d+\t[^\t]+\n", head)):
        raise InputError(f"{path} exists, and is not a bedGraph or bigWig. Remove it, or choose another --out.")
