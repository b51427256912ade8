"""The one private folder that holds uploads, arrays, results, the secret key and the embedded database."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

PARTS = ("uploads", "store", "tmp", "broker")


def prepare(folder: Path) -> Path:
    folder = folder.expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder / "secret_key").exists():
        folder.chmod(0o700)
        # A link appears whole or not at all, so processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            (folder / "secret_key").hardlink_to(draft.name)
    for part in PARTS:
        (folder / part).mkdir(mode=0o700, exist_ok=True)
    return folder


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
