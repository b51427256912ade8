"""Binarise the marks, learn a model or read one, and segment every sample."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work
from analysis.kinds.discover import Params, wording
from analysis.kinds.discover.binarise import Binarised, binarise
from analysis.kinds.discover.decode import decode, segmentation
from analysis.kinds.discover.learn import learn
from analysis.kinds.discover.model_file import Binarising, ModelFile, read_model
from analysis.kinds.discover.samples import Design, check_crowd, design_of, lacking, matched
from analysis.methods.observations import distinct
from analysis.text import words
from attributes import store
from attributes.attribute import Attribute
from attributes.destinations import file_name
from attributes.errors import InputError, listed
from attributes.layout import BinCost
from attributes.track import Floats

__all__ = ["check_crowd", "run"]

FARTHEST_ODDS = 10
MARK_COLUMNS = {
    "sample": pl.String,
    "mark": pl.String,
    "rule": pl.String,
    "cutoff": pl.Float64,
    "present": pl.Int64,
    "bins": pl.Int64,
}


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    saved = read_model(inputs.trained) if inputs.trained else None
    settings = binarising_of(saved, params, work.notes)
    design = checked_design(saved, params, settings.bin_size, inputs, work)
    parts, marks = binarise_all(design, settings, work)
    if saved:
        model, fit = saved, None
        if settings.threshold is not None and params.threshold is None:
            require_same_scale(saved, marks)
    else:
        require_informative(marks)
        fit = learn([part.piece for part in parts], params, work)
        model = ModelFile(design.marks, fit.parameters, "E", fit.history[-1], fit.passes)
    model = replace(model, binarising=settings)
    labels = labels_of(model, params)
    annotations = inputs.many(params.annotations)
    tracks, cells, overlaps, log_likelihood = segment_all(parts, model, labels, annotations, settings.bin_size, work)
    bases = bases_by_state(cells, len(tracks), len(labels))
    samples = [str(track.sample) for track in tracks.values()]
    _, transitions, emissions = model.parameters
    described = [wording.description(design.marks, chances) for chances in emissions]
    with np.errstate(invalid="ignore", divide="ignore"):
        folds = overlaps / bases.sum(axis=0)[:, None] / (overlaps.sum(axis=0) / bases.sum())
    history = fit.history if fit else []
    tables = {
        "states": pl.DataFrame({"state": labels, "marks": described, "share": bases.sum(axis=0) / bases.sum()}),
        "emissions": by_state(labels, design.marks, emissions),
        "transitions": by_state(labels, labels, transitions),
        "enrichment": by_state(labels, [annotation.name for annotation in annotations], folds),
        "shares": by_state(labels, samples, (bases / bases.sum(axis=1, keepdims=True)).T),
        "training": pl.DataFrame(
            {"iteration": range(1, len(history) + 1), "log_likelihood": history},
            {"iteration": pl.Int64, "log_likelihood": pl.Float64},
        ),
        "_cells": cells,
        "_inputs": inputs_table(design, samples),
    }
    summary = {
        "states": len(labels),
        "marks": design.marks,
        "samples": samples,
        "bin_size": settings.bin_size,
        "bins": sum(int(part.piece.bins.sum()) for part in parts),
        "log_likelihood": log_likelihood,
        "converged": fit.converged if fit else None,
        "iterations": fit.passes if fit else None,
    }
    missed = [annotation.name for annotation, own in zip(annotations, overlaps.T, strict=True) if not own.any()]
    return Result(
        headline=wording.headline(summary, tables["states"]),
        methods=wording.methods(summary, marks, params, settings),
        summary=summary,
        tables={**tables, "marks": marks},
        tracks=tracks,
        files={"model.txt": model.text()},
        notes=wording.notes(summary, tables["states"], marks, missed, params, settings),
    )


def binarising_of(saved: ModelFile | None, params: Params, notes: list[str]) -> Binarising:
    """What the user chose; or else what the model was learned with; or else ChromHMM's defaults."""
    learned = saved.binarising if saved else None
    if learned and params.bin_size not in (None, learned.bin_size):
        raise InputError(
            f"bin_size: this model was learned from bins of {words.bases(learned.bin_size)}. Leave this out."
        )
    if saved and not (learned or params.bin_size):
        notes.append("ChromHMM's model files do not state their bin size, so its usual 200 bp was taken.")
    chosen = params.model_dump(include=set(Binarising.model_fields), exclude_none=True)
    return (learned or Binarising()).model_copy(update=chosen)


def checked_design(saved: ModelFile | None, params: Params, bin_size: int, inputs: Inputs, work: Work) -> Design:
    tracks = inputs.many(params.tracks)
    design = design_of(tracks, [inputs.origins[track.name].name for track in tracks], work.notes)
    states = len(saved.parameters.start) if saved else params.states
    if saved:
        design = matched(design, saved.marks)
        if params.states not in (None, states):
            raise InputError(f"states: the model in trained has {states} states. Leave this out.")
    if params.state_names and len(params.state_names) != states:
        have = f"the model has {states} states" if states else "states is not set"
        raise InputError(f"state_names: there are {len(params.state_names)}, but {have}. Give one for each state.")
    if gaps := lacking(design):
        problem = f"{'The tracks do not match the model' if saved else 'The samples have different marks'}: "
        problem += "; ".join(gaps[:3]) + (f"; and {len(gaps) - 3:,} more" if len(gaps) > 3 else "")
        if not params.allow_missing_marks:
            raise InputError(
                f"{problem}. Name each mark alike with the read option name, or set allow_missing_marks to leave "
                "those out of the likelihood."
            )
        work.notes.append(f"{problem}. Those marks are left out of the likelihood, not read as absent.")
    cost = BinCost(kept=len(design.marks) + 40, passing=8 * (states or 10) + 80)
    work.layout.require_room(None, bin_size, cost, work.threads)
    return design


def binarise_all(design: Design, settings: Binarising, work: Work) -> tuple[list[Binarised], pl.DataFrame]:
    """One sample at a time, so that only its runs stay in memory."""
    parts, rows = [], []
    for number, sample in enumerate(design.samples):
        work.progress(0.2 * number / len(design.samples), f"Binarising {sample}")
        own, marks = binarise(sample, design, settings, work)
        if not own:
            raise InputError(f"No mark of {sample} has data left. Check include, exclude and chromosomes.")
        parts += own
        rows += marks
    return parts, pl.DataFrame(rows, MARK_COLUMNS).with_columns(share=pl.col("present") / pl.col("bins"))


def require_same_scale(model: ModelFile, marks: pl.DataFrame) -> None:
    """The model's own threshold must call each signal about as often as the model expects it."""
    start, transitions, emissions = model.parameters
    shares = start @ np.linalg.matrix_power(transitions / transitions.sum(1, keepdims=True), 2**20)
    expected = dict(zip(model.marks, shares @ emissions, strict=True))
    for sample, mark, present, bins in (
        marks.filter(rule="threshold").select("sample", "mark", "present", "bins").rows()
    ):
        odds = (present + 1) / (bins - present + 1) / ((expected[mark] * bins + 1) / ((1 - expected[mark]) * bins + 1))
        if not 1 / FARTHEST_ODDS < odds < FARTHEST_ODDS:
            raise InputError(
                f"trained: by the model's threshold, {mark} of {sample} is present in {present / bins:.1%} of the "
                f"bins, where the model expects {expected[mark]:.1%}. Is it on another scale? "
                "Set threshold for these tracks."
            )


def require_informative(marks: pl.DataFrame) -> None:
    totals = marks.group_by("mark", maintain_order=True).agg(pl.col("present", "bins").sum(), pl.col("rule").first())
    for problem, wrong in (
        ("empty: present in no bin", pl.col("present") == 0),
        ("everywhere: present in every bin with data", pl.col("present") == pl.col("bins")),
    ):
        if (found := totals.filter(wrong)).height:
            remedy = {"overlap": "check the file", "Poisson": "change p_value", "threshold": "change threshold"}
            first, *others = found["mark"]
            raise InputError(
                f"The mark {first} is {problem}, so it tells no states apart. Leave it out, or "
                f"{remedy[found['rule'][0]]}." + (f" The same goes for {listed(others)}." if others else "")
            )


def labels_of(model: ModelFile, params: Params) -> list[str]:
    """As ChromHMM writes them: E1, or with a name 1_TssA."""
    if not params.state_names:
        return [f"{model.letter}{number}" for number in range(1, len(model.parameters.start) + 1)]
    names = [re.sub(r"\s", "_", name) for name in params.state_names]
    return [f"{number}_{name.removeprefix(f'{number}_')}" for number, name in enumerate(names, 1)]


def segment_all(
    parts: list[Binarised], model: ModelFile, labels: list[str], annotations: list[Attribute], bin_size: int, work: Work
) -> tuple[dict[str, Attribute], pl.DataFrame, Floats, float]:
    """The tracks by file name, the overview's cells, the overlaps with annotations and the log-likelihood."""
    layout = work.layout
    samples = list(dict.fromkeys(part.sample for part in parts))
    tracks: dict[str, Attribute] = {}
    cells, overlaps, log_likelihood = [], np.zeros((len(labels), len(annotations))), 0.0
    for number, sample in enumerate(samples):
        work.progress(0.85 + 0.15 * number / len(samples), f"Segmenting {sample}")
        decoded = work.map(
            lambda part: decode(part, model.parameters, bin_size, annotations, layout),
            [part for part in parts if part.sample == sample],
        )
        name = f"{file_name(sample)[:100]}_segments.bed"
        while name.lower() in map(str.lower, tracks):
            name = f"{number + 1}_{name}"
        # On disk, so that memory does not grow with the samples.
        store.save(
            segmentation(sample, decoded, labels, model.number, layout), folder := work.scratch / f"states-{number}"
        )
        tracks[name] = store.load(folder)
        for part in decoded:
            cells.append(part.cells.with_columns(sample=number))
            overlaps += part.overlaps
            log_likelihood += part.log_likelihood
    return tracks, pl.concat(cells), overlaps, log_likelihood


def bases_by_state(cells: pl.DataFrame, samples: int, states: int) -> np.ndarray:
    places = (cells["sample"] * states + cells["state"]).to_numpy()
    return np.bincount(places, cells["bases"].to_numpy(), samples * states).reshape(samples, states)


def by_state(labels: list[str], columns: list[str], values: Floats) -> pl.DataFrame:
    first, *names = distinct(["state", *columns])
    return pl.DataFrame({first: labels, **dict(zip(names, values.T, strict=True))})


def inputs_table(design: Design, samples: list[str]) -> pl.DataFrame:
    """Which inputs to draw for a sample. A mark that is split over files has a row for each chromosome."""
    rows: list[tuple[Any, ...]] = [
        (number, part.name, chrom)
        for number, sample in enumerate(samples)
        for parts in design.samples[sample].values()
        for part in parts
        for chrom in (part.spans if len(parts) > 1 else [None])
    ]
    return pl.DataFrame(rows, {"sample": pl.Int64, "name": pl.String, "chrom": pl.String}, orient="row")
