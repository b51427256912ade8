"""A text file as chunks of whole lines."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from isal import igzip, isal_zlib

from attributes import limits
from attributes.ahead import two_at_a_time
from attributes.errors import InputError, damaged

CHUNK = 2**22
DAMAGED: tuple[Any, ...] = (EOFError, igzip.BadGzipFile, isal_zlib.error, zlib.error)
GZIP = b"\x1f\x8b"
BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
BGZIP_GROUP = 2**20
TRACK_LINE = re.compile(r"^[ \t\"]*track(?:[ \t,;]+\"?\w+ ?=.*|[ \t,;]*)$", re.M | re.I)


class Chunk(NamedTuple):
    line: int
    """The number of its first line."""
    text: str


@contextmanager
def unpacked(path: Path, source: str) -> Iterator[IO[bytes]]:
    with path.open("rb") as raw:
        head = raw.read(16)
        if is_bgzip(head):
            # Each bgzip block is a whole gzip file, so only the end marker shows that none is lost.
            raw.seek(max(0, path.stat().st_size - len(BGZIP_END)))
            if raw.read() != BGZIP_END:
                raise InputError(f"{source} is cut off: it lacks bgzip's end marker. Download or copy it again.")
        raw.seek(0)
        try:
            yield igzip.open(raw) if head.startswith(GZIP) else raw
        except DAMAGED as error:
            raise damaged(source, error) from None


def bgzip_parts(path: Path, source: str) -> Iterator[bytes]:
    """A bgzipped file's bytes. Its blocks state their lengths, so two threads can unpack them."""

    def groups(raw: IO[bytes]) -> Iterator[list[memoryview]]:
        while packed := memoryview(raw.read(BGZIP_GROUP)):
            at, blocks = 0, []
            while at + 18 <= len(packed) and (end := at + 1 + packed[at + 16] + 256 * packed[at + 17]) <= len(packed):
                blocks.append(packed[at:end])
                at = end
            if not blocks:
                raise EOFError("a block is not whole")
            raw.seek(at - len(packed), io.SEEK_CUR)
            yield blocks

    def inflated(blocks: list[memoryview]) -> bytes:
        return b"".join([isal_zlib.decompress(block, wbits=31, bufsize=2**16) for block in blocks])

    with unpacked(path, source) as stream, path.open("rb") as raw:
        if is_bgzip(raw.peek(16)):
            yield from two_at_a_time(inflated, groups(raw))
        else:
            yield from iter(lambda: stream.read(CHUNK), b"")


def is_bgzip(head: bytes) -> bool:
    return head[:4] == BGZIP_END[:4] and head[12:14] == b"BC"


def chunks_of(path: Path, source: str) -> Iterator[Chunk]:
    with unpacked(path, source) as raw:
        stream = io.TextIOWrapper(raw, encoding="utf-8-sig", errors="replace")
        line, size = 1, 0
        while text := stream.read(CHUNK):
            rest = stream.readline(limits.LINE_LENGTH)
            if len(rest) == limits.LINE_LENGTH:
                where = line + text.count("\n")
                raise InputError(f"{source}, line {where}: longer than {limits.LINE_LENGTH:,} characters. Is it text?")
            text += rest
            if "\0" in text:
                raise InputError(f"{source} is not UTF-8 text: it is UTF-16, binary or damaged. Save it as UTF-8 text.")
            check_size(size := size + len(text), source)
            yield Chunk(line, text)
            line += int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))  # quicker than str.count


def check_size(size: int, source: str) -> None:
    if size > limits.UNPACKED_BYTES:
        raise InputError(f"{source} unpacks to more than {limits.UNPACKED_BYTES // 2**30} GB. Bin it, or split it.")


def lines_of(path: Path, source: str) -> Iterator[tuple[int, str]]:
    for chunk in chunks_of(path, source):
        yield from enumerate(chunk.text.removesuffix("\n").split("\n"), chunk.line)


def tracks_of(chunks: Iterator[Chunk]) -> Iterator[tuple[str, Iterator[Chunk]]]:
    """Split a file at its `track` lines: each line (empty before the first) with the chunks that follow it."""

    def tagged() -> Iterator[tuple[tuple[int, str], Chunk]]:
        track = (0, "")
        for line, text in chunks:
            at = 0
            # Looking for its letters, and then for the word, is far quicker than the pattern.
            suspect = any(all(part in text for part in (*reversed(word), word)) for word in ("rack", "RACK"))
            for match in TRACK_LINE.finditer(text) if suspect else ():
                yield track, Chunk(line, text[at : match.start()])
                line += text.count("\n", at, match.end() + 1)
                track, at = (line, match[0]), match.end() + 1
            yield track, Chunk(line, text[at:])

    for (_, header), group in groupby(tagged(), key=lambda item: item[0]):
        yield header, (chunk for _, chunk in group if chunk.text)
