"""What bigWig and bigBed share: a tree of chromosomes, and an index of packed blocks (Kent et al. 2010)."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from isal import isal_zlib

from attributes.errors import damaged
from attributes.formats.text import DAMAGED

HEADER = struct.Struct("<4sHHQQQHHQQI")
NODE = struct.Struct("<BxH")
BATCH_BYTES = 2**22
BLOCK_BYTES = 2**24
BUFFER_BYTES = 2**20


class Indexed:
    def __init__(self, path: Path, source: str) -> None:
        self.path, self.size = path, path.stat().st_size
        self.damaged = damaged(source)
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

    def groups(self) -> Iterator[list[bytes]]:
        """The unpacked blocks in the file's order, a few megabytes at a time."""
        group: list[bytes] = []
        held = 0
        # Blocks are small, and each call to the system lets another thread keep this one waiting.
        with self.path.open("rb", buffering=BUFFER_BYTES) as file:
            for place, length in self.blocks:
                group.append(self.unpacked(self.read(file, place, length)))
                if (held := held + len(group[-1])) >= BATCH_BYTES:
                    yield group
                    group, held = [], 0
        if group:
            yield group

    def unpacked(self, block: bytes) -> bytes:
        if not self.packed:
            return block
        stream = isal_zlib.decompressobj()
        try:
            block = stream.decompress(block, BLOCK_BYTES)
        except DAMAGED:
            raise self.damaged from None
        if not stream.eof:
            raise self.damaged
        return block
