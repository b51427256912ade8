"""Write an attribute's values, or its means over bins or regions, in the format that a file's name asks for."""

import sys
from collections.abc import Iterator
from pathlib import Path

from isal import igzip

from attributes import export
from attributes.attribute import Attribute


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
