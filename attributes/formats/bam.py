"""BAM, as read coverage. bedtools does the counting."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from attributes.errors import InputError, shown
from attributes.formats.text import Chunk, chunks_of

MAGIC = b"BAM\1"


def header_sizes(path: Path, source: str) -> dict[str, int]:
    import pysam

    if not shutil.which("bedtools"):
        raise InputError(f"{source} is a BAM file, which needs the bedtools program. Install it, or use a bigWig.")
    try:
        with pysam.AlignmentFile(str(path), check_sq=False) as file:
            order = file.header.to_dict().get("HD", {}).get("SO")
            sizes = dict(zip(file.references, file.lengths, strict=True))
    except (OSError, ValueError) as error:
        raise InputError(f"{source} is not a readable BAM file ({shown(error)}). Copy it again.") from None
    if order != "coordinate":
        raise InputError(f"{source} is not sorted by position. Run samtools sort on it first.")
    return sizes


def coverage_chunks(path: Path, source: str) -> Iterator[Chunk]:
    """Reads per base as bedGraph, not counting the introns that spliced reads skip."""
    import pybedtools

    with tempfile.TemporaryDirectory() as folder:
        coverage = Path(folder) / "coverage.bedGraph"
        try:
            pybedtools.BedTool(str(path)).genome_coverage(bg=True, split=True, output=str(coverage))
        except pybedtools.helpers.BEDToolsError:
            raise InputError(f"{source} is cut off or damaged. Download or copy it again.") from None
        yield from chunks_of(coverage, source)
