"""Where inputs come from. This is all that differs between the command line and the web."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from attributes import store
from attributes.attribute import Attribute
from attributes.columns import Columns
from attributes.errors import InputError, listed
from attributes.genome import Genome, built_in, load_genome, read_sizes
from attributes.options import ReadOptions, path_in, split_reference
from attributes.read import glance, read
from attributes.references import data_folder, is_reference
from attributes.references.shelf import Shelf


class Source(Protocol):
    knows_genomes: bool
    """Whether an input brings its genome along, which a command on the original files then has to name."""

    @property
    def shelf(self) -> Shelf: ...

    def genome_of(self, reference: str) -> Genome | None:
        """The genome that an input was imported on."""

    def glance(self, reference: str) -> tuple[str, str | None]:
        """An input's name and sample, without reading it."""

    def is_stored(self, reference: str) -> bool:
        """Whether an input is imported already, and so has nothing to be parsed."""

    def expect(self, references: Iterable[str]) -> None:
        """Says that the values of these will be asked for, on one genome, and none of their files' other columns."""

    def attributes(self, reference: str, genome: Genome | None) -> list[Attribute]: ...

    def genome(self, reference: str) -> Genome: ...

    def sizes_file(self, reference: str) -> Path | None:
        """That of a genome, if it was given as one."""

    def trained(self, reference: str) -> Path: ...

    def spelled(self, reference: str) -> str:
        """How a command would name this input, genome or model."""


class Paths:
    """Inputs named as `PATH::key=value`."""

    knows_genomes = False

    def __init__(self, *, checksums: bool = True, data: Path | None = None) -> None:
        """Only what is stored with its provenance needs `checksums`. `data` is the folder with the references."""
        self.checksums = checksums
        self.shelf = Shelf(data.expanduser() if data else data_folder())
        self.columns = Columns()

    def genome_of(self, reference: str) -> Genome | None:
        path = Path(path_in(reference))
        return store.load(path).genome if path.is_dir() else None

    def glance(self, reference: str) -> tuple[str, str | None]:
        if is_reference(reference):
            return reference, None
        path, options = split_reference(reference)
        return glance(Path(path), options)

    def is_stored(self, reference: str) -> bool:
        return is_reference(reference) or Path(path_in(reference)).is_dir()

    def expect(self, references: Iterable[str]) -> None:
        self.columns = Columns(reference for reference in references if not self.is_stored(reference))

    def attributes(self, reference: str, genome: Genome | None) -> list[Attribute]:
        if is_reference(reference):
            return [self.shelf.open(reference, genome)]
        if column := self.columns.take(reference, genome, checksum=self.checksums):
            return [column]
        path, options = split_reference(reference)
        return read(Path(path), options, genome, checksum=self.checksums)

    def attribute(self, reference: str, genome: Genome | None) -> Attribute:
        found = self.attributes(reference, genome)
        if len(found) > 1:
            raise InputError(
                f"{reference} holds several tracks: {listed([attribute.name for attribute in found])}. "
                "Choose one with the read option column or track."
            )
        return found[0]

    def genome(self, reference: str) -> Genome:
        return load_genome(reference)

    def sizes_file(self, reference: str) -> Path | None:
        return Path(reference) if not built_in(reference) and Path(reference).is_file() else None

    def trained(self, reference: str) -> Path:
        if not Path(reference).is_file():
            raise InputError(f"trained: {reference} is not a file. Name the model file of an earlier run.")
        return Path(reference)

    def spelled(self, reference: str) -> str:
        return reference


@dataclass
class Pinned:
    """Inputs that the web side has looked up and checked. An id means nothing unless it is listed here."""

    root: Path
    inputs: dict[str, dict[str, Any]]
    """By reference: `path` below `root`, `spelled`, and for an attribute its read `options`.

    `alone` marks a column that another user chose from their file, and shared.
    """
    knows_genomes = True

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.root)

    def genome_of(self, reference: str) -> Genome | None:
        return store.load(self.root / self.inputs[reference]["path"]).genome

    def glance(self, reference: str) -> tuple[str, str | None]:
        if is_reference(reference):
            return reference, None
        pinned = self.inputs[reference]
        return glance(self.root / pinned["path"], ReadOptions(**pinned["options"]))

    def is_stored(self, reference: str) -> bool:
        return True

    def expect(self, references: Iterable[str]) -> None:
        """Stored inputs share no work."""

    def attribute(self, reference: str, genome: Genome | None = None) -> Attribute:
        return self.attributes(reference, genome)[0]

    def attributes(self, reference: str, genome: Genome | None) -> list[Attribute]:
        if is_reference(reference):
            return [self.shelf.open(reference, genome)]
        pinned = self.inputs[reference]
        found = read(self.root / pinned["path"], ReadOptions(**pinned["options"]), genome)
        return [attribute.without_other_columns() for attribute in found] if pinned.get("alone") else found

    def genome(self, reference: str) -> Genome:
        """A built-in assembly, an uploaded sizes file, or the genome of stored arrays."""
        if genome := built_in(reference):
            return genome
        path = self.root / self.inputs[reference]["path"]
        return (store.load(path).genome if path.is_dir() else None) or read_sizes(path, self.spelled(reference))

    def sizes_file(self, reference: str) -> Path | None:
        pinned = self.inputs.get(reference)
        return path if pinned and (path := self.root / pinned["path"]).is_file() else None

    def trained(self, reference: str) -> Path:
        if not (path := self.root / self.inputs[reference]["path"]).exists():
            raise InputError("trained: the result that held this model has been deleted.")
        return path

    def spelled(self, reference: str) -> str:
        return self.inputs[reference]["spelled"] if reference in self.inputs else reference
