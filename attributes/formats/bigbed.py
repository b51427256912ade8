"""bigBed, as the BED text inside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pybigtools

from attributes.errors import InputError
from attributes.formats.text import Block

MAGIC = bytes.fromhex("ebf28987")


@contextmanager
def opened(path: Path, source: str) -> Iterator[Any]:
    with path.open("rb") as file:
        try:
            yield pybigtools.open(file, "r")
        except BaseException as error:
            # A corrupt block makes the library panic, which is no Exception.
            if type(error).__name__ != "PanicException" and not isinstance(error, Exception):
                raise
            raise InputError(f"{source} is cut off or damaged. Download or copy it again.") from None


def header_sizes(path: Path, source: str) -> dict[str, int]:
    with opened(path, source) as file:
        return dict(file.chroms())


def blocks(path: Path, source: str) -> Iterator[Block]:
    with opened(path, source) as file:
        rows = ("\t".join(map(str, (chrom, *row))) + "\n" for chrom in file.chroms() for row in file.records(chrom))
        line = 1
        while lines := list(islice(rows, 100_000)):
            yield Block(line, "".join(lines))
            line += len(lines)
