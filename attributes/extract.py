"""Write an attribute's values, or its means over bins or regions, in the format that a file's name asks for."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from isal import igzip

from attributes import export
from attributes.attribute import Attribute
from attributes.errors import InputError


def extract(
    attribute: Attribute, path: Path | None, bin_size: int | None = None, regions: Attribute | None = None
) -> None:
    """bigWig for .bw, and otherwise bedGraph: gzipped for .gz, and on standard output without a path."""
    if bin_size or regions:
        from attributes import derive  # It loads the compiler, which plain values can do without.
    if path and path.suffix.lower() in (".bw", ".bigwig"):
        with new_file(path) as draft:
            export.write_bigwig(
                derive.extracted(attribute, bin_size, regions) if bin_size or regions else attribute, draft
            )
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
    with new_file(path) as draft, igzip.open(draft, "wb") if path.suffix == ".gz" else draft.open("wb") as file:
        file.writelines(parts)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A temporary file that becomes `path` only once it is whole."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file for the output.")
    if path.exists() and not path.is_file():  # such as /dev/stdout
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
        yield Path(folder) / path.name
        (Path(folder) / path.name).replace(path)
