"""bigWig's rows, straight from its data blocks into arrays (the layout is in Kent et al. 2010).

pybigtools hands rows over one Python tuple at a time, which takes ten times as long. The tests hold this
reader to it. Zoom levels are never read: they are approximate.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
from isal import isal_zlib

from attributes.errors import InputError
from attributes.formats.text import DAMAGED
from attributes.track import ranges

MAGIC = bytes.fromhex("26fc8f88")
HEADER = struct.Struct("<4sHHQQQHHQQI")
NODE = struct.Struct("<BxH")
BATCH_BYTES = 2**22
BLOCK_BYTES = 2**24
WORDS_PER_ROW = np.array([0, 3, 2, 1])
"""By a section's type: 1 is bedGraph, 2 variableStep and 3 fixedStep."""


class BigWig:
    def __init__(self, path: Path, source: str) -> None:
        self.path, self.size = path, path.stat().st_size
        self.damaged = InputError(f"{source} is cut off or damaged. Download or copy it again.")
        with path.open("rb") as file:
            _, _, _, tree, _, index, *_, self.packed = HEADER.unpack(self.read(file, 0, HEADER.size))
            (width,) = struct.unpack("<I", self.read(file, tree + 8, 4))
            named = list(self.leaves(file, tree + 32, f"<{min(width, 2**16)}sII", f"<{min(width, 2**16)}sQ"))
            self.blocks = sorted(leaf[-2:] for leaf in self.leaves(file, index + 48, "<4I2Q", "<4IQ"))
        self.names = {number: name.rstrip(b"\0").decode(errors="replace") for name, number, _ in named}
        self.sizes = {self.names[number]: size for _, number, size in named}

    def read(self, file: IO[bytes], place: int, length: int) -> bytes:
        if place + length > self.size:
            raise self.damaged
        file.seek(place)
        return file.read(length)

    def leaves(self, file: IO[bytes], root: int, leaf: str, branch: str) -> Iterator[tuple]:
        """The items of the chromosome tree or of the index, whose nodes have the same shape."""
        waiting, seen = [root], set()
        while waiting:
            if (place := waiting.pop()) in seen:
                raise self.damaged
            seen.add(place)
            is_leaf, count = NODE.unpack(self.read(file, place, NODE.size))
            item = struct.Struct(leaf if is_leaf else branch)
            items = list(item.iter_unpack(self.read(file, place + NODE.size, count * item.size)))
            if is_leaf:
                yield from items
            else:
                waiting += [item[-1] for item in reversed(items)]

    def batches(self) -> Iterator[pl.DataFrame]:
        sections: list[bytes] = []
        held = 0
        with self.path.open("rb") as file:
            for place, length in self.blocks:
                sections.append(self.unpacked(self.read(file, place, length)))
                if (held := held + len(sections[-1])) >= BATCH_BYTES:
                    yield self.rows(sections)
                    sections, held = [], 0
        if sections:
            yield self.rows(sections)

    def unpacked(self, block: bytes) -> bytes:
        if self.packed:
            stream = isal_zlib.decompressobj()
            try:
                block = stream.decompress(block, BLOCK_BYTES)
            except DAMAGED:
                raise self.damaged from None
            if not stream.eof:
                raise self.damaged
        if len(block) < 24 or len(block) % 4:
            raise self.damaged
        return block

    def rows(self, sections: list[bytes]) -> pl.DataFrame:
        """A section is six words of header, and then its rows, whose last word is the value."""
        words = np.frombuffer(b"".join(sections), "<u4")
        lengths = np.array([len(section) // 4 for section in sections])
        firsts = np.cumsum(lengths) - lengths
        chrom, origin, _, step, span, last = (words[firsts + word].astype(np.int64) for word in range(6))
        kind, count = last & 0xFF, last >> 16
        if kind.min() < 1 or kind.max() > 3 or (6 + count * WORDS_PER_ROW[kind] > lengths).any():
            raise self.damaged
        if not self.names.keys() >= set(chrom.tolist()):
            raise self.damaged
        if (kind == 1).all() and (6 + 3 * count == lengths).all():
            starts, ends, values = (
                np.frombuffer(b"".join([section[24:] for section in sections]), "<u4").reshape(-1, 3).T
            )
        else:
            number, kinds = ranges(np.zeros_like(count), count), np.repeat(kind, count)
            places = np.repeat(firsts + 6, count) + number * WORDS_PER_ROW[kinds]
            values = words[places + WORDS_PER_ROW[kinds] - 1]
            starts = np.where(kinds == 3, np.repeat(origin, count) + number * np.repeat(step, count), words[places])
            ends = np.where(kinds == 1, words[places + (kinds == 1)], starts + np.repeat(span, count))
        present, codes = np.unique(chrom, return_inverse=True)
        names = pl.Series([self.names[number] for number in present.tolist()], dtype=pl.Categorical)
        with np.errstate(invalid="ignore"):  # A signalling NaN is a missing value like any other.
            values = values.view("<f4").astype(np.float64)
        columns = {"start": starts.astype(np.int64), "end": ends.astype(np.int64), "value": values}
        return pl.DataFrame({"chrom": names.gather(np.repeat(codes.astype(np.uint32), count)), **columns})
