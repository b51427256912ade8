"""The one private folder that holds uploads, arrays, results, the secret key and the embedded database."""

import fcntl
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from attributes.errors import InputError

PARTS = ("uploads", "store", "tmp", "broker", "references")
MARKER = ".epigraph-data"
NO_CONTENT = {"lost+found", ".DS_Store"}
DRAFT = re.compile(r"(job|discarded)-[0-9a-f-]{36}(-\d+)?|tmp[a-z0-9_]{8}(\.upload.*)?")
"""The names that we, Django and `tempfile` give to what they put in tmp."""


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @property
    def tmp(self) -> Path:
        """For drafts, which workers sweep."""
        return self.root / "tmp"

    @property
    def store(self) -> Path:
        """For arrays and results."""
        return self.root / "store"

    @property
    def broker(self) -> Path:
        return self.root / "broker"

    @property
    def reserve(self) -> Path:
        """For files that only hold room."""
        return self.root / "reserve"

    def __truediv__(self, place: str) -> Path:
        """A place as the database has it: relative, so that the folder can move."""
        return self.root / place


def is_ours(folder: Path) -> bool:
    """A backup, and a folder of format version 1, have no marker."""
    names = {path.name for path in folder.iterdir()} - NO_CONTENT
    restored = {"uploads", "store"} <= names and bool({"secret_key", "db.sqlite3"} & names)
    return not names or MARKER in names or restored


def prepare(folder: Path) -> DataFolder:
    folder = folder.expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not is_ours(folder):
        raise InputError(
            f"{folder} holds other files, and EpiGRAPH needs a folder to itself. Name a new or empty one, such as "
            f"{folder / 'epigraph-data'}."
        )
    (folder / MARKER).touch()
    if not (folder / "secret_key").exists():
        with suppress(PermissionError):  # exFAT and some shares have no permissions to set.
            folder.chmod(0o700)
        write_key(folder)
    for part in PARTS:
        (folder / part).mkdir(mode=0o700, exist_ok=True)
    return DataFolder(folder)


def write_key(folder: Path) -> None:
    """It appears whole or not at all, and processes that start together agree on it."""
    with (folder / MARKER).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "secret_key").exists():
            (draft := folder / "secret_key.draft").touch(0o600)
            draft.write_text(secrets.token_urlsafe(50))
            draft.rename(folder / "secret_key")


def size_of(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # It may be a draft that has just been renamed.
                size += Path(parent, name).stat().st_size
    return size
