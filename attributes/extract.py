"""Write an attribute's values, or its means over bins or regions, in the format that a file's name asks for."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from isal import igzip

from attributes import export
from attributes.ahead import ahead
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.formats import bigwig
from attributes.formats.text import unpacked


def extract(
    attribute: Attribute,
    path: Path | None,
    bin_size: int | None = None,
    regions: Attribute | None = None,
    counts: bool = False,
) -> None:
    """bigWig for .bw, and otherwise bedGraph: gzipped for .gz, and on standard output without a path."""
    is_bigwig, is_summed = bool(path and path.suffix.lower() in (".bw", ".bigwig")), bool(bin_size or regions)
    if counts:
        require_counts(attribute, is_summed, is_bigwig)
    if is_summed:
        from attributes import site_means  # It loads the compiler, which plain values can do without.
    if path and is_bigwig:
        export.write_bigwig(
            site_means.extracted(attribute, bin_size, regions, counts) if is_summed else attribute, path
        )
        return
    if is_summed:
        tables = site_means.means_over(attribute, bin_size, regions, counts=counts)
        parts: Iterator[bytes] = (export.as_text(rows, attribute) for rows in ahead(tables))
    else:
        parts = export.bedgraph_parts(attribute, reads=counts)
    if path is None:
        sys.stdout.buffer.writelines(parts)
        return
    with igzip.open(path, "wb") if path.suffix.lower() == ".gz" else path.open("wb") as file:
        file.writelines(parts)


def require_counts(attribute: Attribute, is_summed: bool, is_bigwig: bool) -> None:
    if not (attribute.fragments or attribute.site_reads):
        raise InputError(
            f"counts: {attribute.name} has no reads to count. They come from BAM and other files of reads, and from "
            "methylation with its reads. If it was stored by an earlier version, read its file again."
        )
    if attribute.fragments and not is_summed:
        raise InputError("counts: fragments are counted in bins or regions. Choose one of the two.")
    if attribute.site_reads and is_bigwig:
        raise InputError("counts: a bigWig cannot hold both methylated and unmethylated reads. Write a bedGraph.")


def require_replaceable(path: Path) -> None:
    """A file can bear no mark of ours, so one that `extract` could have written is taken for its earlier output."""
    if not path.is_file():
        return
    with unpacked(path, path.name) as file:
        head = file.readline(1000)
    if head and not (head.startswith(bigwig.MAGIC) or re.fullmatch(rb"[^\t]+\t\d+\t\d+\t[^\t]+(\t\d+\t\d+)?\n", head)):
        raise InputError(f"{path} exists, and is not a bedGraph or bigWig. Remove it, or choose another --out.")
