"""What an analysis returns, and the folder in which it is kept."""

import json
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from analysis.kinds import Kind, all_kinds
from attributes import store
from attributes.attribute import Attribute
from attributes.destinations import file_name, write_marker
from attributes.errors import InputError
from attributes.export import write_bed, write_bigwig
from attributes.genome import Genome, built_in
from attributes.placement import renamed

FORMAT_VERSION = 1
REPORT = "report.json"


@dataclass
class Result:
    """The headline, methods, summary and notes are shown to anyone with a share link: keep input values out of them."""

    headline: str
    """What was found, in one or two plain sentences."""
    methods: str
    """A paragraph to paste into a paper."""
    summary: dict[str, Any]
    tables: dict[str, pl.DataFrame | pl.LazyFrame]
    """A name that starts with _ serves the pages only, and is not exported."""
    tracks: dict[str, Attribute] = field(default_factory=dict)
    """By file name, ending in .bw or .bed. Each is drawn in the locus view and can be saved to the library."""
    files: dict[str, str] = field(default_factory=dict)
    """Other text files, by name."""
    notes: list[str] = field(default_factory=list)


def plain(value: Any) -> Any:
    """A value as JSON can hold it: no numpy, and null for what is undefined."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | pl.Series):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def save(result: Result, facts: dict[str, Any], sizes: dict[str, int], folder: Path) -> None:
    """Fill an empty folder. `facts` are the parts of report.json that do not come from the analysis."""
    if unsafe := [name for name in [*result.tracks, *result.files] if name != file_name(name[:120]) + name[120:]]:
        raise ValueError(f"Pass users' text through file_name: {unsafe}")
    for part in ("tables", "tracks", "files"):
        (folder / part).mkdir()
    for name, text in result.files.items():
        (folder / "files" / name).write_text(text, "utf-8", newline="\n")
    with ThreadPoolExecutor(1) as pool:
        problems = pool.map(lambda item: save_track(item[0], item[1], folder), result.tracks.items())
        for name, table in result.tables.items():
            table = table.lazy().with_columns(pl.col(pl.Float64, pl.Float32).fill_nan(None))
            table.sink_parquet(folder / "tables" / f"{name}.parquet", compression="lz4", row_group_size=2**17)
        notes = [*result.notes, *filter(None, problems)]
    (folder / "sizes.json").write_text(json.dumps(sizes), "utf-8")
    report = {
        "format_version": FORMAT_VERSION,
        "headline": result.headline,
        "summary": result.summary,
        **facts,
        "notes": list(dict.fromkeys([*notes, *facts["notes"]])),
        "methods": result.methods,
        "tables": list(result.tables),
        "tracks": {name: track.name for name, track in result.tracks.items()},
        "files": sorted(path.name for path in (folder / "files").iterdir()),
    }
    write_marker(folder, REPORT, plain(report))


def save_track(name: str, track: Attribute, folder: Path) -> str | None:
    """Gives a note if the track cannot be written in the format that its name asks for."""
    store.save(track, folder / "tracks" / name)
    try:
        if not (folder / "files" / name).exists():  # or else the analysis wrote a richer file of its own
            (write_bigwig if name.endswith(".bw") else write_bed)(track, folder / "files" / name)
    except InputError as error:
        return f"There is no {name}: {error}"
    return None


class Withheld(InputError):
    """A view asked for something that its reader may not see."""


@dataclass
class Stored:
    """A finished result, as its views read it. It hands out nothing that its reader may not see."""

    folder: Path
    open_reference: Callable[[str], Attribute]
    reveal: bool = True
    """Whether the reader may see the inputs' values."""

    @cached_property
    def report(self) -> dict[str, Any]:
        report = json.loads((self.folder / REPORT).read_text("utf-8"))
        if report["format_version"] > FORMAT_VERSION:
            raise InputError("This result was written by a newer version of EpiGRAPH. Upgrade to open it.")
        return report

    @property
    def summary(self) -> dict[str, Any]:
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

    def open_input(self, name: str) -> Attribute:
        """An input, with its chromosomes spelt as in the result."""
        if not self.reveal:
            raise Withheld("This link does not reveal the inputs' values.")
        attribute = replace(self.open_reference(self.references[name]), name=name)
        if attribute.spans.keys() <= self.sizes.keys():
            return attribute
        found = (self.genome or Genome("", self.sizes)).resolve(attribute.spans)
        return renamed(
            attribute, {chrom: found.get(chrom, chrom) for chrom in [*attribute.header_sizes, *attribute.spans]}
        )

    @property
    def kind(self) -> Kind:
        return all_kinds()[self.report["analysis"]]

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
        rows = pl.scan_parquet(self.path("tables", name), glob=False)
        # An annotation is an input like any other.
        return (
            rows if self.reveal or not self.kind.output(name).genes else rows.drop("nearest", "distance", strict=False)
        )

    def track(self, name: str) -> Attribute:
        return store.load(self.path("tracks", name))

    def file(self, name: str) -> Path:
        return self.path("files", name)
