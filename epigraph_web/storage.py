"""The folders of the lab's storage that the operator has opened to users. Nothing is ever written there.

A file goes by its *origin*: its folder's name, and then its path in it. Links are followed only as far as they stay
in these folders. Whatever is read is then opened one step at a time without following any, so a link that is swapped
in after the check leads nowhere. This needs no Django, since jobs use it too.
"""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from attributes.companions import INDEX
from attributes.errors import InputError, shown

MOST_SEARCHED = 20_000


@dataclass(frozen=True)
class Item:
    origin: str
    is_folder: bool
    size: int
    modified: float

    @property
    def name(self) -> str:
        return self.origin.rpartition("/")[2]


@dataclass(frozen=True)
class Storage:
    roots: dict[str, str]
    private: str
    """The data folder, which stays closed even if it lies in one of them."""

    @classmethod
    def named(cls, folders: Sequence[str], private: Path) -> "Storage":
        """From `NAME=PATH`, or from a path whose last part is the name."""
        roots: dict[str, str] = {}
        for folder in filter(None, map(str.strip, folders)):
            name, _, place = ("", "", folder) if folder.startswith(("/", "~")) else folder.partition("=")
            path = Path(place.strip()).expanduser()
            name = name.strip() or path.name
            if not path.is_absolute() or not name or "/" in name or name in roots:
                raise InputError(
                    f"EPIGRAPH_FOLDERS: {shown(folder, 200)} needs a whole path and a name of its own, as in "
                    "Sequencing=/mnt/sequencing."
                )
            roots[name] = str(path)
        return cls(roots, str(private))

    def steps_to(self, origin: str) -> tuple[Path, Sequence[str]]:
        """A root, and the steps from it to where an origin really lies."""
        name, *steps = origin.split("/")
        if name in self.roots and is_shown(steps):
            real = Path(os.path.realpath(Path(self.roots[name], *steps)))
            # From the outermost root, in case one lies in another, where it could be swapped.
            for root in sorted(Path(os.path.realpath(root)) for root in self.roots.values()):
                is_inside = real.is_relative_to(root) and not real.is_relative_to(self.private)
                if is_inside and is_shown(steps := list(real.relative_to(root).parts)):
                    return root, steps
        raise FileNotFoundError

    @contextmanager
    def opened(self, origin: str) -> Iterator[int]:
        """The descriptor of a plain file or a folder."""
        descriptors: list[int] = []
        try:
            try:
                root, steps = self.steps_to(origin)
                descriptors.append(os.open(root, os.O_RDONLY | os.O_DIRECTORY))
                for step in steps:
                    descriptors.append(
                        os.open(step, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptors[-1])
                    )
                    found = os.fstat(descriptors[-1])
                    if not is_plain(found) or os.path.samestat(found, Path(self.private).stat()):
                        raise FileNotFoundError
            except PermissionError:
                raise InputError(f"The server may not read {shown(origin, 200)}. Tell the administrator.") from None
            except OSError:
                raise InputError(f"There is no {shown(origin, 200)} in the lab's folders.") from None
            yield descriptors[-1]
        finally:
            for descriptor in descriptors:
                os.close(descriptor)

    def item(self, origin: str) -> Item:
        with self.opened(origin) as descriptor:
            return item_of(origin, os.fstat(descriptor))

    def listing(self, origin: str = "") -> list[Item]:
        """Folders first. Without an origin, the named folders themselves."""
        if not origin:
            return [Item(name, True, 0, 0) for name in self.roots]
        items = []
        with self.opened(origin) as descriptor:
            if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
                raise InputError(f"{shown(origin, 200)} is a file, not a folder.")
            with os.scandir(descriptor) as entries:
                for entry in (entry for entry in entries if is_shown([entry.name])):
                    with suppress(InputError, OSError):
                        if is_plain(found := entry.stat(follow_symlinks=False)) and not entry.is_dir():
                            items.append(item_of(f"{origin}/{entry.name}", found))
                        elif entry.is_symlink() or entry.is_dir():
                            items.append(self.item(f"{origin}/{entry.name}"))
        return sorted(items, key=lambda item: (not item.is_folder, item.name.casefold()))

    def files_in(self, origin: str) -> list[Item]:
        """Those of a folder and of all folders below it, but for indexes."""
        files, folders, seen, count = [], [origin], set(), 0
        for folder in folders:
            with self.opened(folder) as descriptor:
                identity = os.fstat(descriptor)[stat.ST_INO : stat.ST_DEV + 1]
            if identity in seen:  # Links can lead in a circle.
                continue
            seen.add(identity)
            items = self.listing(folder)
            if (count := count + len(items)) > MOST_SEARCHED:
                raise InputError(f"{shown(origin, 200)} holds over {MOST_SEARCHED:,} files. Choose a folder in it.")
            folders += [item.origin for item in items if item.is_folder]
            files += [item for item in items if not item.is_folder and not INDEX.search(item.name)]
        return files

    def head(self, origin: str, size: int) -> bytes:
        with self.opened(origin) as descriptor:
            return os.read(descriptor, size)

    def copy(self, origin: str, size: int, target: Path) -> Path:
        """Readers take a path and open it many times, which is safe only with a copy of our own."""
        with self.opened(origin) as descriptor:
            before = item_of(origin, os.fstat(descriptor))
            if not before.is_folder and before.size == size:
                with open(descriptor, "rb", closefd=False) as file, target.open("wb") as copy:
                    shutil.copyfileobj(file, copy, 2**22)
                if item_of(origin, os.fstat(descriptor)) == before:
                    return target
        raise InputError(f"{origin} has changed since it was added, or is still being written. Add it again.")


def is_shown(steps: Sequence[str]) -> bool:
    """Not hidden files, nor `..`, nor names that are not text."""
    return all(step and step.isprintable() and not step.startswith(".") for step in steps)


def is_plain(found: os.stat_result) -> bool:
    return stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)


def item_of(origin: str, found: os.stat_result) -> Item:
    is_folder = stat.S_ISDIR(found.st_mode)
    return Item(origin, is_folder, 0 if is_folder else found.st_size, found.st_mtime)
