"""bigWig and bigBed. Only the stored rows are read: zoom levels are approximate."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pybigtools

from attributes.errors import InputError
from attributes.formats.text import Block

BIGWIG, BIGBED = bytes.fromhex("26fc8f88"), bytes.fromhex("ebf28987")
ROW = np.dtype([("start", np.int64), ("end", np.int64), ("value", np.float64)])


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


def bigwig_batches(path: Path, source: str) -> Iterator[pl.DataFrame]:
    with opened(path, source) as file:
        chroms: list[str] = []
        parts: list[np.ndarray] = []
        held = 0
        for chrom in file.chroms():
            records = file.records(chrom)
            while len(rows := np.fromiter(islice(records, 2**20), ROW)):
                chroms.append(chrom)
                parts.append(rows)
                if (held := held + len(rows)) >= 2**18:
                    yield batch_of(chroms, parts)
                    chroms, parts, held = [], [], 0
        if parts:
            yield batch_of(chroms, parts)


def batch_of(chroms: list[str], parts: list[np.ndarray]) -> pl.DataFrame:
    names = pl.Series(chroms).gather(np.repeat(np.arange(len(parts)), [len(part) for part in parts]))
    return pl.DataFrame(
        {"chrom": names} | {name: np.concatenate([part[name] for part in parts]) for name in ROW.names or ()}
    )


def bigbed_blocks(path: Path, source: str) -> Iterator[Block]:
    """The BED text inside a bigBed."""
    with opened(path, source) as file:
        rows = ("\t".join(map(str, (chrom, *row))) + "\n" for chrom in file.chroms() for row in file.records(chrom))
        line = 1
        while lines := list(islice(rows, 100_000)):
            yield Block(line, "".join(lines))
            line += len(lines)
