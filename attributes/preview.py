"""Read the start of a file as the whole will be read, before it is uploaded."""

import io
import tempfile
from contextlib import suppress
from pathlib import Path

from isal import igzip

from attributes.attribute import Attribute
from attributes.formats import bam
from attributes.formats.text import DAMAGED, GZIP
from attributes.genome import Genome
from attributes.options import ReadOptions
from attributes.read import RANDOM_ACCESS, read

HEAD_BYTES = 2**18


def preview(head: bytes, whole: bool, source: str, options: ReadOptions, genome: Genome | None) -> list[Attribute]:
    """`whole` says that `head` is the entire file. Nothing comes back for a format that cannot be read in part."""
    if head.startswith(GZIP):
        stream, head, ended = igzip.open(io.BytesIO(head)), b"", False
        with suppress(*DAMAGED):  # It is cut off on purpose.
            while len(head) < HEAD_BYTES and not (ended := not (part := stream.read(4096))):
                head += part
        whole = whole and ended
    if (
        head.startswith((bam.MAGIC, bam.CRAM_MAGIC))
        or bam.SAM_HEADER.match(head)
        or (not whole and (head.startswith(RANDOM_ACCESS) or not head))
    ):
        return []
    with tempfile.NamedTemporaryFile() as file:
        file.write(head if whole else head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head)
        file.flush()
        return read(Path(file.name), options, genome, source)


def glimpse(path: Path, options: ReadOptions) -> list[Attribute]:
    """A file's attributes, from its first rows where it is large and its format allows that."""
    found = []
    if path.is_file() and path.stat().st_size > HEAD_BYTES:
        with path.open("rb") as file:
            found = preview(file.read(HEAD_BYTES), False, path.name, options, None)
    return found or read(path, options, checksum=False)
