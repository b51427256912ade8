"""A finished result, as its pages and downloads read it."""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import polars as pl

from analysis.engine.kind import Kind, kind_named
from analysis.engine.result import FORMAT_VERSION, REPORT
from analysis.engine.shared_rows import as_measured
from analysis.methods.genes import gene_list, has_gene_columns
from attributes import store
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.genome import Genome, built_in
from attributes.options import path_in, with_path, without_fields
from attributes.placement import spelt_as
from attributes.references import PUBLIC
from attributes.references.shelf import Shelf

NEWER = "This result was written by a newer version of EpiGRAPH. Upgrade to open it."
FIRST_GENES = 6
UNSEQUENCED = "unsequenced"
SMALL_TABLE_BYTES = 2**20
"""A page asks many things of a table. One this small is read once for all of them."""
Summary = TypeVar("Summary", covariant=True)


class Withheld(InputError):
    """A view asked for something that its reader may not see."""


def drop_folders(report: dict[str, Any]) -> None:
    """A result that was made on someone's computer has its paths, which may name people and projects."""
    provenance, parameters = report["provenance"], report["parameters"]
    paths = [row.get("file") for row in provenance["inputs"]] + [parameters.get(key) for key in ("genome", "trained")]
    names = {path: Path(path).name for path in paths if path}
    rename_files(provenance, names)
    provenance.pop("other_files", None)
    parameters |= {key: names[parameters[key]] for key in ("genome", "trained") if parameters.get(key)}


def drop_former_names(provenance: dict[str, Any]) -> None:
    """A track may have been renamed because its file's name says who the donor is."""
    rows = [row for row in provenance["inputs"] if row.get("file") and row["format"] != PUBLIC]
    kept = {row["file"] for row in rows if Path(row["file"]).name.startswith(row["name"] + ".")}
    rename_files(provenance, {row["file"]: row["name"] for row in reversed(rows) if row["file"] not in kept})


def rename_files(provenance: dict[str, Any], names: dict[str, str]) -> None:
    words = shlex.split(provenance["command"])
    provenance["command"] = shlex.join(with_path(word, names.get(path_in(word), path_in(word))) for word in words)
    for row in provenance["inputs"]:
        if row.get("file") in names:  # The reports of version 0.1 name no files here.
            row["file"] = names[row["file"]]


@dataclass
class Stored(Generic[Summary]):
    """A finished result, as its views read it. It hands out nothing that its reader may not see."""

    folder: Path
    open_reference: Callable[[str], Attribute]
    reveal: bool = True
    """Whether the reader may see the inputs' values."""
    shelf: Shelf | None = None
    small_tables: dict[Path, pl.DataFrame] = field(default_factory=dict, init=False, repr=False)
    opened: dict[Path | str, Attribute] = field(default_factory=dict, init=False, repr=False)
    """Its tracks and inputs, which a report draws at many loci."""

    @cached_property
    def report(self) -> dict[str, Any]:
        report = json.loads((self.folder / REPORT).read_text("utf-8"))
        if report["format_version"] > FORMAT_VERSION:
            raise InputError(NEWER)
        if not self.reveal:
            # A sample sheet may say much more of its donors than a result is about.
            provenance = report["provenance"]
            provenance["command"] = shlex.join(map(without_fields, shlex.split(provenance["command"])))
            for row in provenance["inputs"]:
                row["reference"] = without_fields(row["reference"])
                row.pop("spelled", None)
            if "absent" in report:
                drop_folders(report)
            drop_former_names(provenance)
        return report

    @property
    def summary(self) -> Summary:
        return self.report["summary"]

    @property
    def parameters(self) -> dict[str, Any]:
        """With the attributes' names in place of paths or ids."""
        return self.report["parameters"]

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The chromosomes in use, in genome order, with their lengths."""
        return json.loads((self.folder / "sizes.json").read_text("utf-8"))

    @cached_property
    def genome(self) -> Genome | None:
        """The built-in assembly, if the result is on one."""
        provenance = self.report["provenance"]
        return built_in(provenance["genome"]) if provenance["built_in"] else None

    @property
    def references(self) -> dict[str, str]:
        """The path or id of each input, by its name in the result."""
        return {row["name"]: row["reference"] for row in self.report["provenance"]["inputs"]}

    def may_open(self, name: str | None) -> bool:
        """Whether the reader may see an input. Anyone may see a public reference."""
        return name not in self.absent and (self.reveal or name in self.public_inputs)

    @property
    def absent(self) -> dict[str, str]:
        """Of a result that was made elsewhere: the inputs that are not here, each with the reason."""
        return self.report.get("absent", {})

    @cached_property
    def public_inputs(self) -> set[str]:
        return {row["name"] for row in self.report["provenance"]["inputs"] if row["format"] == PUBLIC}

    def open_input(self, name: str) -> Attribute:
        """An input, with its chromosomes spelt as in the result."""
        if self.reveal and name in self.absent:
            raise InputError(f"This view needs the input {name}. {self.absent[name]}")
        if not self.may_open(name):
            raise Withheld("This link does not reveal the inputs' values.")
        if name not in self.opened:
            attribute = replace(self.open_reference(self.references[name]), name=name)
            facts = next(row for row in self.report["provenance"]["inputs"] if row["name"] == name)
            attribute = as_measured(attribute) if attribute.peaks and facts.get("is_set") is False else attribute
            self.opened[name] = spelt_as(attribute, self.sizes, self.genome)
        return self.opened[name]

    @cached_property
    def installed(self) -> dict[str, Attribute]:
        """By role, the references that its assembly has today and that the reader may see."""
        found = self.shelf.opened(self.genome) if self.shelf else {}
        return {role: each for role, each in found.items() if self.reveal or each.format == PUBLIC}

    @property
    def has_genes(self) -> bool:
        name = self.parameters["annotation"]
        return bool(name and self.may_open(name)) or "genes" in self.installed

    @cached_property
    def genes(self) -> Attribute | None:
        """Its annotation, or else the installed genes."""
        name = self.parameters["annotation"]
        return self.open_input(name) if name and self.may_open(name) else self.installed.get("genes")

    def unsequenced(self) -> Attribute | None:
        """What the run left out as such. It says where the inputs show nothing."""
        return store.load(folder) if self.reveal and (folder := self.folder / UNSEQUENCED).exists() else None

    @property
    def kind(self) -> Kind:
        return kind_named(self.report["analysis"])

    def allows(self, name: str) -> bool:
        """By today's declarations, however old the result is."""
        return self.reveal or self.kind.output(name).safe(self.report)

    def offered(self, part: str) -> list[str]:
        """The tables, tracks or files that this reader may download."""
        return [name for name in self.report[part] if self.allows(name) and not name.startswith("_")]

    def contents(self, *, safe: bool) -> list[str]:
        """In words: what a link that hides the inputs' values shows, or what it leaves out."""
        outputs = [self.kind.output(name) for part in ("tables", "files") for name in self.report[part]]
        return list(dict.fromkeys(output.about for output in outputs if output.safe(self.report) == safe))

    def path(self, part: str, name: str) -> Path:
        if not self.allows(name):
            raise Withheld(f"This link does not show {self.kind.output(name).about}.")
        return self.folder / part / (f"{name}.parquet" if part == "tables" else name)

    def table(self, name: str) -> pl.LazyFrame:
        path = self.path("tables", name)
        if path not in self.small_tables and path.stat().st_size <= SMALL_TABLE_BYTES:
            self.small_tables[path] = pl.read_parquet(path, glob=False)
        rows = self.small_tables[path].lazy() if path in self.small_tables else pl.scan_parquet(path, glob=False)
        if self.reveal:
            return rows
        declared = filter(None, map(self.kind.output(name).column, rows.collect_schema()))
        private = [column for column in declared if column.private]
        return rows.drop(each.name for each in private if not self.may_open(self.parameters.get(each.from_input or "")))

    def gene_list(self, rows: pl.LazyFrame) -> pl.Series:
        return gene_list(rows, None if has_gene_columns(rows) else self.genes)

    def first_genes(self) -> dict[str, str]:
        """By table, the genes at its first rows."""
        tables = {name: self.table(name) for name in self.offered("tables") if self.kind.output(name).genes}
        found = {name: gene_list(table.head(FIRST_GENES)) for name, table in tables.items() if has_gene_columns(table)}
        return {name: listed(genes.to_list(), FIRST_GENES) for name, genes in found.items() if len(genes)}

    def track(self, name: str) -> Attribute:
        if (path := self.path("tracks", name)) not in self.opened:
            self.opened[path] = store.load(path)
        return self.opened[path]

    def file(self, name: str) -> Path:
        return self.path("files", name)
