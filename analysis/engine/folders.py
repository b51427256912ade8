"""Folders of tracks, which a command takes where the site takes its library."""

import re
from pathlib import Path
from typing import TypeVar

from analysis.engine.params import AnalysisParams, references
from analysis.engine.result import REPORT
from attributes import store
from attributes.companions import INDEX
from attributes.errors import InputError, listed
from attributes.genome import natural_order
from attributes.options import path_in, with_path
from attributes.read import ENDINGS
from attributes.validation import changed, validated

Params = TypeVar("Params", bound=AnalysisParams)
ANY_TABLE = re.compile(r"(\.(b?gz|gzip|xlsx?|ods|[ct]sv|txt|tab|parquet))+", re.I)
"""Endings that a sample sheet or a note may have just as well as a track."""


def with_folders(params: Params) -> tuple[Params, list[str]]:
    """The parameters with each folder's tracks in its place, and sentences on the files that were passed over."""
    values, passed = changed(params), list[Path]()
    for option, mark, named in references(params):
        if not (mark.library and named):
            continue
        values[option.name] = []
        for reference in named:
            name = path_in(reference)
            if not Path(name).is_dir():
                values[option.name].append(reference)
            elif tracks := tracks_in(Path(name), passed):
                values[option.name] += [with_path(reference, path) for path in tracks]
            else:
                raise InputError(f"{option.name}: the folder {name} holds no file named like a track, such as .bed.")
    names = listed([path.name for path in passed])
    notes = [f"Not named like tracks, and passed over: {names}. Name any that is one beside its folder."]
    return validated(type(params), values), notes if passed else []


def tracks_in(folder: Path, passed: list[Path]) -> list[Path]:
    """Imported folders and track files, at any depth. Results, hidden files and links to folders are no tracks."""
    if (folder / store.FACTS).exists():
        return [folder]
    found = []
    for path in sorted(folder.iterdir(), key=lambda path: natural_order(path.name)):
        ending = ENDINGS.search(path.name)
        if path.name.startswith(".") or INDEX.search(path.name):
            continue
        if path.is_dir() and not (path / REPORT).exists() and (not path.is_symlink() or (path / store.FACTS).exists()):
            found += tracks_in(path, passed)
        elif path.is_file() and ending and not ANY_TABLE.fullmatch(ending[0]):
            found.append(path)
        else:
            passed.append(path)
    return found
