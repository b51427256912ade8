"""The library's own jobs. Each takes parameters, pinned inputs and an empty folder, and says what it made."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from analysis.engine.glance import profile
from analysis.engine.sources import Pinned
from attributes import derive, limits, store, zoom
from attributes.attribute import Attribute
from attributes.destinations import file_name
from attributes.errors import InputError
from attributes.extract import extract
from attributes.options import ReadOptions
from attributes.read import read, stem_of
from attributes.references import install
from attributes.states import holds_counts

Outcome = dict[str, Any]


def import_file(params: dict[str, Any], source: Pinned, folder: Path) -> Outcome:
    genome = source.genome(params["genome"]) if params["genome"] else None
    path, name = source.root / source.inputs[params["upload"]]["path"], source.spelled(params["upload"])
    return stored_attributes(read(path, ReadOptions(**params["options"]), genome, name), folder, name)


def compute(params: dict[str, Any], source: Pinned, folder: Path) -> Outcome:
    tracks = [source.attribute(reference) for reference in dict.fromkeys(params["tracks"])]
    return stored_attributes(
        [derive.compute(params["formula"], tracks, params["name"], None, params.get("bin_size"))], folder
    )


def save_track(params: dict[str, Any], source: Pinned, folder: Path) -> Outcome:
    if not (source.root / source.inputs["track"]["path"]).exists():
        raise InputError("The result that held this track has been deleted.")
    track = source.attribute("track")
    if not track.track.rows:
        raise InputError(f"{track.name} has no rows, so there is nothing to save.")
    return stored_attributes([replace(track, checksum="")], folder)


def export(params: dict[str, Any], source: Pinned, folder: Path) -> Outcome:
    attribute = source.attribute(params["attribute"])
    name = file_name(attribute.name) + {"bedgraph": ".bedGraph", "bigwig": ".bw"}[params["format"]]
    regions = source.attribute(params["regions"]) if params["regions"] else None
    extract(attribute, folder / name, params["bin_size"], regions, params.get("counts", False))
    return {"summary": {"file": name}}


def reference(params: dict[str, Any], source: Pinned, folder: Path) -> Outcome:
    """It fills the data folder's references, and leaves its own folder empty."""
    genome = source.genome(params["genome"])
    if upload := params.get("upload"):
        path = source.root / source.inputs[upload]["path"]
        outcome = install.Outcome(install.register(source.shelf, genome, params["role"], path, source.spelled(upload)))
    else:
        outcome = install.install(source.shelf, genome, update=params["update"])
    text = "\n".join(outcome.lines()) or "Everything is installed already."
    if outcome.problems and not outcome.installed:
        raise InputError(text)
    return {"summary": {"text": text}}


def stored_attributes(attributes: list[Attribute], folder: Path, source: str = "") -> Outcome:
    entries = []
    for number, attribute in enumerate(attributes):
        # The library holds the fields and the sample, since they can change.
        attribute = replace(attribute, fields={})
        store.save(replace(attribute, sample=None), folder / str(number))
        zoom.write(attribute, folder / str(number))
        about = {"facts": attribute.describe(), "profile": profile(attribute), "picked": attribute.picked}
        entries.append(about | {"can_be_states": can_be_states(attribute), "stem": stem_of(source)})
    return {"attributes": entries}


def can_be_states(attribute: Attribute) -> bool:
    """Whether a form should offer it as a segmentation: by its first rows, it has few labels or whole numbers."""
    if attribute.table is not None and "name" in attribute.table.collect_schema():
        names = attribute.table.select("name").head(5000).collect()["name"]
        return names.n_unique() <= min(limits.STATES, max(len(names) // 2, 1)) or attribute.kind == "states"
    levels = np.unique(attribute.track.take(slice(5000)).defined().values)
    numbered = attribute.kind == "signal" and len(levels) <= limits.STATES and bool((levels == levels.round()).all())
    return attribute.kind == "states" or (numbered and not holds_counts(attribute))


WORK = {"import": import_file, "derive": compute, "save": save_track, "export": export, "reference": reference}
