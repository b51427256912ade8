"""The least that any use of some files takes: polars' parser or a bigWig's unpacking, without a check of the rows.

Arguments: `checksums` if their SHA-256 is wanted too, or else `plain`; then the files.
"""

import hashlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy  # noqa: F401  Every use needs it.
import polars as pl


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def unpacked_blocks(path: Path) -> int:
    from attributes.formats.bbi import Indexed

    return sum(map(len, Indexed(path, path.name).groups()))


paths = list(map(Path, sys.argv[2:]))
with ThreadPoolExecutor(2) as pool:
    checksums = pool.map(checksum, paths if sys.argv[1] == "checksums" else [])
    if paths[0].suffix == ".bw":
        parts = sum(pool.map(unpacked_blocks, paths))
    else:
        parts = sum(pl.read_csv(path, separator="\t", has_header=False).height for path in paths)
    print(parts, *checksums, flush=True)
os._exit(0)
