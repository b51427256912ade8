"""A result's input files, found again and recognised by their checksums."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from analysis.engine import layers
from analysis.engine.sources import Paths
from analysis.engine.stored import Stored
from attributes import store
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.genome import Genome, built_in
from attributes.options import path_in, with_path
from attributes.read import sha256
from attributes.references import is_reference
from attributes.references.shelf import Shelf


class Originals:
    def __init__(self, report: dict[str, Any], result: Path, folders: Sequence[Path] = ()) -> None:
        """Files are looked for in `folders`, in and beside the `result`, where its command ran, and from here."""
        provenance = report["provenance"]
        ran = [Path(provenance["directory"])] if provenance.get("directory") else []
        result = result.absolute()
        self.folders = list(dict.fromkeys([*map(Path.absolute, folders), result, *ran, Path.cwd(), result.parent]))
        self.genome = built_in(provenance["genome"]) if provenance["built_in"] else None
        self.checksum = cache(checksum_of)

    def find(self, file: str, checksum: str | None) -> Path:
        """The first candidate with the checksum. Without one, the first that exists."""
        paths = (folder / name for name in (file, Path(file).name) for folder in self.folders)
        found = [path for path in paths if path.is_file() or (path / store.FACTS).is_file()]
        if same := next((path for path in found if not checksum or self.checksum(path) == checksum), None):
            return same
        if found:
            raise changed_since(found[0])
        raise InputError(f"{file} was not found. Name the folder that holds it with --inputs.")

    def reference(self, row: layers.Row, source: Paths) -> str:
        if is_reference(spelled := row.get("spelled", "")):
            return installed_reference(spelled, source.shelf, self.genome)
        if not (spelled and row["sha256"]):
            raise InputError(f"{row['name']} was not read from a file that can be recognised.")
        return with_path(spelled, self.find(path_in(spelled), row["sha256"]))


def changed_since(path: Path) -> InputError:
    return InputError(f"{path} has changed since the result was made: its SHA-256 is another.")


def installed_reference(reference: str, shelf: Shelf, genome: Genome | None) -> str:
    shelf.open(reference, genome)
    return reference


def checksum_of(path: Path) -> str:
    """An imported folder has that of the file that it was made from."""
    return store.load(path).checksum if path.is_dir() else sha256(path)


def linked(folder: Path, result: Path, folders: Sequence[Path] = (), data: Path | None = None) -> Stored:
    """The result that was unpacked to `folder`. Its inputs are read when a page first draws them."""
    source = Paths(checksums=False, data=data)
    originals = Originals(Stored(folder, unlinked).report, result, folders)
    layers.link(folder, lambda row: originals.reference(row, source))

    @cache
    def read(reference: str) -> Attribute:
        return source.attribute(reference, originals.genome)

    stored: Stored = Stored(folder, read, shelf=source.shelf)
    inputs = stored.report["provenance"]["inputs"]
    source.expect(row["reference"] for row in inputs if row["reference"] and row.get("kind") == "signal")
    return stored


def unlinked(reference: str) -> Attribute:
    raise InputError("This result's inputs have not been looked for.")
