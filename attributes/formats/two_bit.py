"""UCSC's 2bit: an index of sequences, each with its runs of N, its runs of lower case, and four bases to a byte."""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from attributes import limits
from attributes.errors import damaged
from attributes.formats.dna import CODES, MASKED, TWO_BIT, UNKNOWN, Piece
from attributes.formats.text import check_size

STEP = 2**22
"""Bases, and a multiple of four."""
BASES = np.frombuffer(b"TCAG".translate(CODES), np.uint8)
FOURS = np.ascontiguousarray(BASES[np.arange(256)[:, None] >> [6, 4, 2, 0] & 3]).view(np.uint32).ravel()
"""By a byte, its four bases."""


def pieces(path: Path, source: str) -> Iterator[Piece]:
    total = 0
    try:
        file = np.memmap(path, np.uint8, "r").data
        for name, at in index_of(file):
            (size,) = struct.unpack_from("<I", file, at)
            unknown, at = runs_at(file, at + 4, size)
            masked, at = runs_at(file, at, size)
            packed = np.frombuffer(file, np.uint8, (size + 3) // 4, at + 4)
            check_size(total := total + size, source)
            yield "".join(name.split()[:1]), b""
            for start in range(0, size, STEP):
                end = min(start + STEP, size)
                codes = FOURS[packed[start // 4 : (end + 3) // 4]].view(np.uint8)[: end - start]
                codes += covered(masked, start, end).view(np.uint8) * np.uint8(MASKED)
                codes[covered(unknown, start, end)] = UNKNOWN
                yield None, codes.tobytes()
    except (struct.error, ValueError, OverflowError):
        raise damaged(source) from None


def index_of(file: memoryview) -> Iterator[tuple[str, int]]:
    """Each sequence's name, and where its record begins. Version 1, for genomes past 4 GB, has longer offsets."""
    signature, version, count = struct.unpack_from("<4sII", file)
    if signature != TWO_BIT or version > 1 or count > limits.SEQUENCES:
        raise ValueError
    at = 16
    for _ in range(count):
        (length,) = struct.unpack_from("B", file, at)
        name, offset = struct.unpack_from(entry := f"<x{length}s{'IQ'[version]}", file, at)
        at += struct.calcsize(entry)
        yield name.decode(), offset


def runs_at(file: memoryview, at: int, size: int) -> tuple[np.ndarray, int]:
    """A list of runs as the start and end of each in turn, and where the list ends."""
    (count,) = struct.unpack_from("<I", file, at)
    runs = np.frombuffer(file, "<u4", 2 * count, at + 4).reshape(2, count)
    edges = np.cumsum(runs, axis=0, dtype=np.int64).T.ravel()
    if (np.diff(edges, append=size) < 0).any():
        raise ValueError
    return edges, at + 4 + 8 * count


def covered(edges: np.ndarray, start: int, end: int) -> np.ndarray:
    first, stop = np.searchsorted(edges, [start, end])
    return np.repeat(np.arange(first, stop + 1) % 2 == 1, np.diff(edges[first:stop], prepend=start, append=end))
