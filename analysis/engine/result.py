"""What an analysis returns, and the folder in which it is kept."""

import json
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from attributes import store
from attributes.attribute import Attribute
from attributes.destinations import file_name, write_marker
from attributes.errors import InputError
from attributes.export import write_bed, write_bigwig

FORMAT_VERSION = 1
REPORT = "report.json"


@dataclass
class Result:
    """The headline, methods, summary and notes are shown to anyone with a share link: keep input values out of them."""

    headline: str
    """What was found, in one or two plain sentences."""
    methods: str
    """A paragraph to paste into a paper."""
    summary: Mapping[str, Any]
    """The main numbers, as a TypedDict that the analysis's pages read back."""
    tables: dict[str, pl.DataFrame | pl.LazyFrame]
    """A name that starts with _ serves the pages only, and is not exported."""
    tracks: dict[str, Attribute] = field(default_factory=dict)
    """By file name, ending in .bw or .bed. Each is drawn in the locus view and can be saved to the library."""
    files: Mapping[str, str | Path] = field(default_factory=dict)
    """Other files, by name: their text, or a file in `Work.scratch`, which is moved."""
    notes: list[str] = field(default_factory=list)
    gaps: dict[str, str] = field(default_factory=dict)
    """By input: what its gaps were taken for, where the analysis decides that itself."""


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
    for name, content in result.files.items():
        if isinstance(content, Path):
            content.rename(folder / "files" / name)
        else:
            (folder / "files" / name).write_text(content, "utf-8", newline="\n")
    with ThreadPoolExecutor(1) as pool:
        written = [pool.submit(save_table, name, table, folder) for name, table in result.tables.items()]
        problems = [save_track(name, track, folder) for name, track in result.tracks.items()]
    for writing in written:
        writing.result()
    notes = [*result.notes, *filter(None, problems)]
    (folder / "sizes.json").write_text(json.dumps(sizes), "utf-8")
    report = {
        "format_version": FORMAT_VERSION,
        "headline": result.headline,
        "summary": result.summary,
        **facts,
        "notes": list(dict.fromkeys(notes)),
        "methods": result.methods,
        "tables": list(result.tables),
        "tracks": {name: track.name for name, track in result.tracks.items()},
        "files": sorted(path.name for path in (folder / "files").iterdir()),
    }
    write_marker(folder, REPORT, plain(report))


def save_table(name: str, table: pl.DataFrame | pl.LazyFrame, folder: Path) -> None:
    table = table.lazy().with_columns(pl.col(pl.Float64, pl.Float32).fill_nan(None))
    table.sink_parquet(folder / "tables" / f"{name}.parquet", compression="snappy", row_group_size=2**17)


def save_track(name: str, track: Attribute, folder: Path) -> str | None:
    """Gives a note if the track cannot be written in the format that its name asks for."""
    store.save(track, folder / "tracks" / name)
    try:
        if not (folder / "files" / name).exists():  # or else the analysis wrote a richer file of its own
            (write_bigwig if name.endswith(".bw") else write_bed)(track, folder / "files" / name)
    except InputError as error:
        return f"There is no {name}: {error}"
    return None
