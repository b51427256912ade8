"""The least that any use of some text files takes: their SHA-256, and polars' parser without a check of the rows."""

import hashlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy  # noqa: F401  Every use needs it.
import polars as pl


def checksum(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


with ThreadPoolExecutor(1) as pool:
    checksums = pool.map(checksum, sys.argv[1:])
    rows = sum(pl.read_csv(path, separator="\t", has_header=False).height for path in sys.argv[1:])
    print(rows, *checksums, flush=True)
os._exit(0)
