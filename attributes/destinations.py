"""Where output goes. It appears whole or not at all, and replaces only our own earlier output, never an input."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from attributes.errors import InputError

DRAFTS: set[Path] = set()
"""The temporary folders in use, for a process that has to end without unwinding."""


@contextmanager
def drafting(parent: Path | None = None) -> Iterator[Path]:
    DRAFTS.add(folder := Path(tempfile.mkdtemp(prefix=".draft-", dir=parent)))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        DRAFTS.discard(folder)


def file_name(text: str) -> str:
    """Users' text as part of a file's name."""
    return re.sub(r"[^\w.+-]+", "_", text, flags=re.ASCII).lstrip("._-+")[:120] or "unnamed"


def require_no_input(out: Path, replaced: Sequence[Path], inputs: Iterable[Path]) -> None:
    @cache  # A thousand inputs may share their folders.
    def lineage(path: Path) -> list[tuple[int, int]]:
        """The device and inode of a path, if it exists, and of each folder that it really is in."""
        if path.name in ("", "..") or path.is_symlink():
            path = path.resolve()
        above = lineage(path.parent) if path.name else []
        return [((found := path.stat()).st_dev, found.st_ino), *above] if path.exists() else above

    lineages = [lineage(path) for path in replaced if path.exists()]
    for source in inputs if lineages else ():
        theirs, exists = lineage(source), source.exists()
        if any(ours[0] in theirs or (exists and theirs[0] in ours) for ours in lineages):
            raise InputError(f"Writing to {out} would replace the input {source}. Choose another --out.")


@contextmanager
def new_file(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A temporary file that becomes `path` only once it is whole."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file for the output.")
    if path.exists() and not path.is_file():  # such as /dev/stdout
        yield path
        return
    require_no_input(path, [path], inputs)
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with drafting(target.parent) as folder:
        yield folder / path.name
        (folder / path.name).replace(target)


def write_marker(folder: Path, marker: str, facts: dict, indent: int | None = None) -> None:
    """The marker lists what we wrote, which is all that a later run may replace. An indent slows json down."""
    written = sorted({marker, *(path.name for path in folder.iterdir())})
    (folder / marker).write_text(json.dumps(facts | {"written": written}, indent=indent, allow_nan=False), "utf-8")


def earlier_output(folder: Path, markers: Sequence[str], purpose: Mapping[str, str]) -> list[Path]:
    """What an earlier run of the same purpose left in a folder."""
    names: set[str] = set()
    for path in (folder / marker for marker in markers if (folder / marker).exists()):
        try:
            facts = json.loads(path.read_bytes())
            names.update(facts["written"])
            other = next((facts[key] for key in purpose if facts[key] != purpose[key]), None)
        except (ValueError, KeyError, TypeError, IsADirectoryError):
            raise foreign(folder, path.name) from None
        if other:
            raise InputError(f"{folder} holds a result of {other}, which would be lost. Choose another folder.")
    earlier = [path for path in folder.iterdir() if path.name in names]
    for part in filter(Path.is_dir, earlier):
        require_free(part, ["*"], earlier_output(part, markers, purpose))
    return earlier


def foreign(folder: Path, name: str) -> InputError:
    return InputError(f"{folder} already holds a {name} that is not from an earlier run. Choose another folder.")


def require_free(folder: Path, patterns: Sequence[str], earlier: Sequence[Path]) -> None:
    """Letter case is ignored, as a Mac's disk ignores it."""
    for path in sorted(set(folder.iterdir()) - set(earlier)):
        if not path.name.startswith(".") and any(fnmatchcase(path.name.lower(), p.lower()) for p in patterns):
            raise foreign(folder, path.name)


@contextmanager
def new_folder(
    folder: Path,
    *markers: str,
    names: Sequence[str] = (),
    inputs: Sequence[Path] = (),
    purpose: Mapping[str, str] | None = None,
) -> Iterator[Path]:
    """Fill a temporary folder, whose files move to `folder` only if all went well.

    An earlier output is known by one of the `markers`, whose facts must agree with `purpose`. It is replaced file by
    file. `names` are patterns for what will be written, so that a clash is refused before the work begins.
    """
    shown, folder = folder, folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose a folder for the output.")

    def replaceable(patterns: Sequence[str]) -> list[Path]:
        earlier = earlier_output(folder, markers, purpose or {})
        require_no_input(shown, earlier, inputs)
        require_free(folder, patterns, earlier)
        return earlier

    stack = ExitStack()
    try:
        if folder.exists():
            replaceable(names)
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = stack.enter_context(drafting(folder if folder.exists() else folder.parent)) / "new"
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    with stack:
        draft.mkdir()
        yield draft
        if not folder.exists():
            draft.rename(folder)
            return
        written = sorted(draft.iterdir(), key=lambda path: path.name in markers)
        for path in replaceable([path.name for path in written]):
            path.rename(draft.parent / f"old-{path.name}")
        for path in written:
            path.rename(folder / path.name)
