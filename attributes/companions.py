"""The files that lie in a folder beside its tracks, and are passed over when the whole folder is taken."""

import re

INDEX = re.compile(r"\.(bai|crai|csi|tbi|fai|gzi|md5)$")
"""Checksums too."""
DOCUMENT = re.compile(r"^readme(\.te?xt)?$|\.(md|rst|rtf|pdf|docx?|odt|html?)$", re.I)
MAY_BE_NOTE = re.compile(rf"^[^.]*$|\.(te?xt|log)$|{DOCUMENT.pattern}", re.I)
NOTE_BYTES = 2**16
"""So much of a file is enough for `is_note`."""


def is_note(name: str, head: bytes) -> bool:
    """Whether a file that MAY_BE_NOTE is for people to read: a document, or text of which most lines are sentences."""
    lines = [line for line in head.decode(errors="replace").splitlines() if line.strip() and line[0] != "#"]
    return bool(DOCUMENT.search(name)) or (b"\0" not in head and 2 * sum(map(is_sentence, lines)) > len(lines))


def is_sentence(line: str) -> bool:
    """A track's row has tabs, or a single word, or a position before a number or a strand. FASTA has its >."""
    return len(line.split()) > 2 and not re.search(r"\t|^>|[ ,;]\d+[ ,;]+[-+.\d]", line)
