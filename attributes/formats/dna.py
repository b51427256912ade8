"""DNA as one byte per base, and FASTA."""

import re
from collections.abc import Iterator
from pathlib import Path

from attributes import limits
from attributes.errors import InputError, shown
from attributes.formats.text import CHUNK, check_size, unpacked

TWO_BIT = bytes.fromhex("4327411a")
UNKNOWN, MASKED, INVALID = 4, 8, 255
"""A, C, G and T are 0 to 3. MASKED is added for lower case."""

LETTERS = dict.fromkeys("NRYSWKMBDHVX", UNKNOWN) | {"A": 0, "C": 1, "G": 2, "T": 3, "U": 3}
LETTERS |= {letter.lower(): code + MASKED for letter, code in LETTERS.items()}
CODES = bytes(LETTERS.get(chr(byte), INVALID) for byte in range(256))
HEADER = re.compile(rb"[>;][^\r\n]*")

Piece = tuple[str | None, bytes]
"""A new sequence's name, or None for more of the same one; and its bases."""


def recognise(head: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*(;.*\s+)*>", head))


def fasta_pieces(path: Path, source: str) -> Iterator[Piece]:
    # A whole chromosome may stand on one line, so this reads by bytes and not by lines.
    with unpacked(path, source) as raw:
        size, line = 0, 1
        while block := raw.read(CHUNK):
            block = (block + raw.readline(limits.LINE_LENGTH)).removeprefix(b"\xef\xbb\xbf")
            check_size(size := size + len(block), source)
            at = 0
            for header in HEADER.finditer(block) if b">" in block or b";" in block else ():
                yield None, encoded(block[at : header.start()], source, line)
                line += block.count(b"\n", at, header.start())
                at = header.end()
                if header[0].startswith(b">"):
                    yield "".join(header[0][1:].decode(errors="replace").split()[:1]), b""
            yield None, encoded(block[at:], source, line)
            line += block.count(b"\n", at)


def encoded(letters: bytes, source: str, line: int) -> bytes:
    codes = letters.translate(CODES, b" \t\r\n")
    if INVALID in codes:
        at = next(at for at, byte in enumerate(letters) if CODES[byte] == INVALID and byte not in b" \t\r\n")
        line += letters.count(b"\n", 0, at)
        raise InputError(f"{source}, line {line}: {shown(chr(letters[at]))} is not a DNA letter. Is this a genome?")
    return codes
