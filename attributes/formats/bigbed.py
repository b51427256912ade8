"""bigBed, as the BED text inside it. pybigtools would split a name at its spaces, and so shift the columns."""

import re
import struct
from collections.abc import Iterator

from attributes.formats.bbi import Indexed
from attributes.formats.text import Chunk

MAGIC = bytes.fromhex("ebf28987")
PLACE = struct.Struct("<3I")
RECORD = re.compile(rb"(.{12})([^\0]*)\0", re.S)
"""A chromosome's number, a start and an end, and then the other columns as text."""


class BigBed(Indexed):
    def text(self) -> Iterator[Chunk]:
        line = 1
        for group in self.groups():
            records = RECORD.findall(content := b"".join(group))
            if sum(len(rest) + PLACE.size + 1 for _, rest in records) != len(content):
                raise self.damaged
            yield Chunk(line, "".join(self.row(*record) for record in records))
            line += len(records)

    def row(self, place: bytes, rest: bytes) -> str:
        chrom, start, end = PLACE.unpack(place)
        if chrom not in self.names:
            raise self.damaged
        return f"{self.names[chrom]}\t{start}\t{end}\t{rest.decode(errors='replace')}".removesuffix("\t") + "\n"
