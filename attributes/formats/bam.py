"""BAM, CRAM and SAM as fragments. They need no index and may be in any order."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from isal import igzip

from attributes import limits
from attributes.ahead import ahead
from attributes.assembly import require_sequence_name
from attributes.errors import InputError, counted
from attributes.formats.text import DAMAGED, bgzip_parts, lines_of
from attributes.library import Library, Reads
from attributes.options import ReadOptions
from attributes.track import Ints

MAGIC = b"BAM\1"
CRAM_MAGIC = b"CRAM"
CRAM_END = bytes.fromhex("010001000100")
"""What the last, empty container of a CRAM file holds."""
SAM_HEADER = re.compile(rb"@(HD\tVN|SQ\tSN):")
BATCH_BYTES = 2**22
LONGEST_RECORD = 2**28
LEAST_SPLICED = 0.01
"""A library with this share of spliced fragments is taken for RNA."""
LEFT_OUT = ("unmapped", "secondary", "supplementary", "QC-failed", "duplicate", "below min_quality")
# With only the fields before the bases, htslib decodes CRAM without its reference, and so never looks for that.
AS_BAM = """import pysam, sys
pysam.view("-u", "--no-PG", "--input-fmt-option", "required_fields=0x1ff", sys.argv[1], catch_stdout=False)"""


class Stream:
    """Unpacked bytes that come in parts."""

    def __init__(self, parts: Iterator[bytes], damaged: InputError) -> None:
        self.parts, self.damaged, self.rest = parts, damaged, memoryview(b"")

    def some(self) -> memoryview:
        """The next bytes; none at the end."""
        found, self.rest = self.rest or memoryview(next(filter(None, self.parts), b"")), memoryview(b"")
        return found

    def take(self, length: int) -> bytes:
        if length > LONGEST_RECORD:
            raise self.damaged
        taken = bytearray()
        while len(taken) < length:
            if not (part := self.some()):
                raise self.damaged
            wanted = length - len(taken)
            taken += part[:wanted]
            self.rest = part[wanted:]
        return bytes(taken)

    def number(self) -> int:
        return int.from_bytes(self.take(4), "little")


def read(path: Path, source: str, kind: str, options: ReadOptions) -> Library:
    library = Library(kind)
    library.batches = batches(path, source, library, options)
    return library


@contextmanager
def opened(path: Path, source: str, kind: str) -> Iterator[Stream]:
    damaged = InputError(f"{source} is a {kind.upper()} file that is cut off or damaged. Download or copy it again.")
    if kind == "bam":
        yield Stream(bgzip_parts(path, source), damaged)
        return
    if kind == "cram":
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 16))
            if CRAM_END not in file.read():
                raise damaged
    # htslib does the decoding, in a process of its own, which a damaged file cannot take us down with.
    command = [sys.executable, "-P", "-c", AS_BAM, str(path.absolute())]
    offline = os.environ | {"REF_PATH": os.devnull, "REF_CACHE": os.devnull}
    try:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=offline) as decoder:
            assert decoder.stdout
            yield Stream(piped_parts(decoder.stdout, damaged), damaged)
        if decoder.returncode:
            raise damaged
    except InputError as error:
        if error is damaged and kind == "sam":
            refuse_blank_lines(path, source)
        raise


def refuse_blank_lines(path: Path, source: str) -> None:
    for number, line in lines_of(path, source):
        if not line.strip():
            raise InputError(f"{source}, line {number}: SAM allows no blank lines. Remove them.") from None


def piped_parts(pipe: IO[bytes], damaged: InputError) -> Iterator[bytes]:
    stream = igzip.open(pipe)
    try:
        yield from ahead(iter(lambda: stream.read(BATCH_BYTES), b""))
    except DAMAGED:
        raise damaged from None


def read_header(stream: Stream, source: str, library: Library) -> bool:
    """Give the library its chromosomes, and say whether the reads are sorted by position."""
    stream.take(len(MAGIC))
    text = stream.take(stream.number())
    if (count := stream.number()) > limits.SEQUENCES:
        raise InputError(f"{source} names over {limits.SEQUENCES:,} sequences, the most that can be read.")
    for _ in range(count):
        chrom = stream.take(stream.number()).rstrip(b"\0").decode(errors="replace")
        require_sequence_name(chrom, source)
        library.header_sizes[chrom] = stream.number()
    if len(library.header_sizes) < count:
        raise InputError(f"{source} has two sequences of one name in its header. Each needs a name of its own.")
    library.chroms = list(library.header_sizes)
    return bool(re.match(rb"@HD[^\n]*\tSO:coordinate", text))


def batches(path: Path, source: str, library: Library, options: ReadOptions) -> Iterator[Reads]:
    from attributes.formats import bam_records as records

    allowed = {None: 0, "duplicates": records.DUPLICATE, "all": ~records.UNMAPPED}[options.keep]
    unwanted, join = sum(records.FLAGS) & ~allowed, options.cover == "fragments"
    cut_deletions = not (join or options.extend)
    tally = np.zeros(records.TALLIES, np.int64)
    unmatched = partial = np.empty(0, np.uint8)
    with opened(path, source, library.format) as stream:
        is_sorted, is_last = read_header(stream, source, library), False
        while not is_last:
            # At least as much is new as is carried over, so that reads which wait long do not slow the others.
            fresh = [stream.some()]
            while fresh[-1] and sum(map(len, fresh)) < len(unmatched) + len(partial):
                fresh.append(stream.some())
            data, is_last = np.concatenate([unmatched, partial, *fresh]), not fresh[-1]
            fragments, waiting, whole, place = records.match_mates(
                data, len(library.chroms), unwanted, options.min_quality, join, len(unmatched), tally
            )
            partial = data[whole:]
            if tally[records.DAMAGED] or len(partial) > (0 if is_last else LONGEST_RECORD):
                raise stream.damaged
            alone = records.are_passed(data, waiting, place if is_sorted else 0) | is_last
            singles = np.column_stack([waiting[alone], np.full(alone.sum(), -1)])
            unmatched = records.heads_of(data, waiting[~alone])
            yield Reads(*records.outlines(data, np.concatenate([fragments, singles]), cut_deletions, tally))
    library.spliced = bool(
        tally[records.SPLICED] >= max(1, LEAST_SPLICED * (tally[records.KEPT] - tally[records.PAIRS]))
    )
    library.notes += notes_of(
        tally[: records.KEPT], int(tally[records.KEPT]), int(tally[records.PAIRS]), library.spliced
    )


def notes_of(left_out: Ints, kept: int, pairs: int, spliced: bool) -> list[str]:
    notes = (
        [f"They are {counted(pairs, 'proper pair')} and {counted(kept - 2 * pairs, 'single read')}."] if kept else []
    )
    if reasons := [f"{count:,} {why}" for why, count in zip(LEFT_OUT, left_out.tolist(), strict=True) if count]:
        notes.append(f"Of {counted(kept + int(left_out.sum()), 'read')}, these were left out: {', '.join(reasons)}.")
    if spliced:
        notes.append("Reads are spliced, as those of RNA are, so introns and the bases between mates are not covered.")
    return notes
