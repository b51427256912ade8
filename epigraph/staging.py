"""A call's values as a command would have them. A frame becomes a Parquet file, and from there on is like any file."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from analysis.commands.request import requested
from analysis.commands.sheets import sheet_names
from analysis.engine.folders import with_folders
from analysis.engine.kind import Kind
from analysis.engine.params import FITTING_KINDS, AnalysisParams, options_of
from analysis.engine.sources import Paths
from attributes.attribute import Attribute
from attributes.destinations import file_name
from attributes.errors import InputError, shown
from attributes.genome import Genome
from attributes.options import ReadOptions, join_reference, overlaid, path_in, split_reference, with_path
from attributes.placement import on_genome
from attributes.validation import changed, validated
from epigraph.frames import as_polars, is_frame

KEPT = "input."
"""How the name begins of an input that has no lasting file of its own, and that a saved result therefore keeps."""
LENT: dict[Path, "Staging"] = {}
"""The temporary files of results that users have been handed. They last until Python ends."""


class Staging(Paths):
    """A source of inputs with a temporary folder, which lasts as long as anything refers to this."""

    def __init__(self, *, checksums: bool = True) -> None:
        super().__init__(checksums=checksums)
        self.folder = Path(tempfile.mkdtemp(prefix="epigraph-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self.held: dict[str, Attribute] = {}
        """By reference, what has been read already."""
        self.genomes: list[str] = []
        """Those that these were read on."""

    @property
    def kept(self) -> list[Path]:
        return sorted(self.folder.glob(f"{KEPT}*"))

    def attributes(self, reference: str, genome: Genome | None) -> list[Attribute]:
        if not (attribute := self.held.get(reference)):
            return super().attributes(reference, genome)
        return [on_genome(attribute, genome) if genome else attribute]

    def spelled(self, reference: str) -> str:
        """A frame goes by the name of its copy in a saved result."""
        return reference.removeprefix(f"{self.folder}/")

    def place_for(self, name: str, ending: str = ".parquet") -> Path:
        stem, taken = KEPT + file_name(name), {path.name.lower() for path in self.kept}
        names = (f"{stem}_{number}{ending}" if number else stem + ending for number in range(len(taken) + 1))
        return self.folder / next(name for name in names if name.lower() not in taken)

    def stored(self, frame: Any, name: str) -> str:
        try:
            as_polars(frame, name).sink_parquet(
                path := self.place_for(name), compression="uncompressed", statistics=False
            )
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{name} cannot be read as a table: {shown(error, 200)}") from None
        return str(path)

    def copied(self, reference: str, name: str) -> str:
        path = path_of(reference)
        return with_path(reference, shutil.copyfile(path, self.place_for(name, path.suffix)))

    def one(self, value: Any, field: str, name: str | None = None, **options: Any) -> str:
        """An input as `PATH::key=value`. A frame without a `name` is called after its `field`."""
        from epigraph.tracks import Track

        if is_frame(value):
            reference, name = self.stored(value, name or field), name or field
        elif isinstance(value, Track):
            reference = value.reference
            if path_of(reference) in value._staging.kept:
                reference = self.copied(reference, name or value.name)
            self.genomes += value._staging.genomes
        elif isinstance(value, str | PathLike):
            if (lent := path_of(reference := fspath(value))) in LENT:
                reference = self.copied(reference, lent.stem)
                name = name or split_reference(reference)[1].name or lent.stem
        else:
            raise InputError(f"{field}: give a path or a data frame, and not {type(value).__name__} {shown(value)}.")
        if name or options:
            path, given = split_reference(reference)
            more = options | ({"name": name} if name else {})
            reference = join_reference(path, changed(validated(ReadOptions, overlaid(changed(given), more))))
        if isinstance(value, Track) and not options:
            attribute = value._staging.held[value.reference]
            self.held[reference] = replace(attribute, name=name or attribute.name)
        return reference

    def many(self, value: Any, field: str) -> list[str]:
        if isinstance(value, Mapping):
            return [self.one(item, field, str(name)) for name, item in value.items()]
        if isinstance(value, str) or is_frame(value) or not isinstance(value, Iterable):
            return [self.one(value, field)]
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)
        return [self.one(item, f"{field}_{n}" if is_frame(item) else field) for n, item in enumerate(items, 1)]

    def single(self, value: Any, field: str) -> str:
        if len(found := self.many(value, field)) != 1:
            raise InputError(f"{field} takes one input, and not {len(found)}.")
        return found[0]

    def sheet(self, value: Any) -> str:
        """A frame's files are relative to the working directory."""
        if not is_frame(value):
            return self.one(value, "samples")

        def located(column: str, cell: Any) -> str | None:
            text = None if cell is None or cell != cell else str(cell)
            is_file = text and (column == "file" or ("." in text and Path(path_in(text)[:4000]).is_file()))
            return f"{Path.cwd() / text}" if text and is_file and column.lower() != "sample" else text

        rows = as_polars(value, "samples").collect()
        # pandas turns whole numbers into floats where one is missing.
        whole = [column.name for column in rows if column.dtype.is_float() and (column.drop_nans() % 1 == 0).all()]
        rows = rows.with_columns(pl.col(name).fill_nan(None).cast(pl.Int64) for name in whole)
        cells = {column.name: [located(column.name, cell) for cell in column] for column in rows}
        pl.DataFrame(cells, dict.fromkeys(cells, pl.String)).write_csv(path := self.folder / "samples.csv")
        return str(path)

    def parameters(self, kind: Kind, given: dict[str, Any]) -> tuple[AnalysisParams, list[str]]:
        """Also gives notes on the sample sheet and on folders."""
        values = dict(given)
        for option in (option for option in options_of(kind.params) if option.name in given):
            value = given[option.name]
            if option.input and option.input.role in FITTING_KINDS:
                values[option.name] = (self.many if option.many else self.single)(value, option.name)
            elif option.many:
                is_one = isinstance(value, str) or not isinstance(value, Iterable)
                values[option.name] = [plain(item) for item in ([value] if is_one else value)]
            else:
                values[option.name] = plain(value)
        if isinstance(model := values.get("trained"), str) and Path(model) in LENT:
            values["trained"] = self.copied(model, Path(model).stem)
        for name in given.keys() & sheet_names(kind):
            value = given[name]
            is_table = name == "counts" and is_frame(value)
            values[name] = self.stored(value, name) if is_table else self.sheet(value)
        values["genome"] = self.genome_for(values.get("genome"))
        params, notes = requested(kind, values)
        params, passed_over = with_folders(params)
        return params, notes + passed_over

    def genome_for(self, chosen: Any) -> str | None:
        """The one that was chosen, or else the one on which tracks were read."""
        if not chosen and len(names := list(dict.fromkeys(self.genomes))) > 1:
            raise InputError(f"The tracks were read on different genomes, {names[0]} and {names[1]}. Choose one.")
        return plain(chosen) or next(iter(self.genomes), None)


def path_of(reference: str) -> Path:
    return Path(path_in(reference))


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else fspath(value) if isinstance(value, PathLike) else value
