"""Genes, CpG islands, assembly gaps and blacklists that are installed once, and then named as inputs: `@genes`."""

import os
import re
from pathlib import Path

TITLES = {
    "genes": "genes",
    "tss": "transcription start sites",
    "islands": "CpG islands",
    "gaps": "assembly gaps",
    "blacklist": "blacklist",
}
OWN_REFERENCES = {
    "genes": "your own genes (GTF, GFF3, genePred or BED)",
    "islands": "your own CpG islands (BED)",
    "gaps": "your own assembly gaps (BED)",
    "blacklist": "your own blacklist (BED)",
}
"""What an administrator can register."""
NOTHING = "@none"
"""Keeps a field empty that an installed reference would otherwise fill."""
VERSION_DIGITS = 12
NAME = re.compile(rf"@({'|'.join(TITLES)})(?::([0-9a-f]{{{VERSION_DIGITS}}}))?(::.*)?", re.S)
"""The role, then perhaps a version, which is the start of its file's SHA-256, and read options."""
PUBLIC = "public reference"
"""The format of one that was downloaded. Its rows are anyone's to see."""


def is_reference(text: str) -> bool:
    return bool(NAME.fullmatch(text))


def data_folder() -> Path:
    return Path(os.environ.get("EPIGRAPH_DATA") or "~/.epigraph").expanduser()
