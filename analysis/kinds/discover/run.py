"""Binarise the marks, learn a model or read one, and segment every sample."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work
from analysis.kinds.discover import Params, adequacy, naming, wording
from analysis.kinds.discover.binarise import binarise_all
from analysis.kinds.discover.checks import binarising_of, checked_panel, require_informative, require_same_scale
from analysis.kinds.discover.decode import FLANK_BINS, Landmarks, Segmented, segment_all
from analysis.kinds.discover.depths import common_depths
from analysis.kinds.discover.learn import learn
from analysis.kinds.discover.model_file import ModelFile, read_model
from analysis.kinds.discover.outputs import Summary
from analysis.kinds.discover.samples import Panel, check_crowd
from analysis.methods import genes
from analysis.methods.observations import distinct
from attributes.errors import InputError
from attributes.track import Floats

__all__ = ["check_crowd", "run"]


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    saved = read_model(inputs.trained) if inputs.trained else None
    settings = binarising_of(saved, params, work.notes)
    panel = checked_panel(saved, params, settings.bin_size, inputs, work)
    depths = {}
    if params.equal_depth:
        depths = common_depths(panel, settings.bin_size, work, to_shallowest=params.thin_to_shallowest)
    by_sample, marks, doubts = binarise_all(panel, settings, depths, work)
    data = [part.runs for parts in by_sample.values() for part in parts]
    if saved:
        model, fit = saved, None
        if settings.threshold is not None and params.threshold is None:
            require_same_scale(saved, marks)
    else:
        require_informative(marks)
        fit = learn(data, params, work)
        settings = settings.model_copy(update={"rules": "+".join(marks["rule"].unique().sort())})
        model = ModelFile(panel.marks, fit.parameters, "E", fit.history[-1], fit.passes)
    model = replace(model, binarising=settings)
    labels = labels_of(model, params)
    annotations = inputs.many(params.annotations)
    landmarks = Landmarks(annotations, start_sites(params, inputs, work.notes), panel.backgrounds)
    found = segment_all(by_sample, model, labels, landmarks, settings, work)
    samples, bases, overlaps = list(panel.samples), found.bases, found.overlaps
    _, transitions, emissions = model.parameters
    described = [wording.description(panel.marks, chances, naming.faintest(emissions)) for chances in emissions]
    with np.errstate(invalid="ignore", divide="ignore"):
        folds = overlaps / bases.sum(axis=0)[:, None] / (overlaps.sum(axis=0) / bases.sum())
    history = pl.Series("log_likelihood", fit.history if fit else [], pl.Float64)
    states = pl.DataFrame({"state": labels, "marks": described, "share": bases.sum(axis=0) / bases.sum()})
    combinations = adequacy.combinations(data, panel.marks, emissions, states["share"].to_numpy())
    around = around_start_sites(found, labels, settings.bin_size)
    states = interpreted(states, model, found, panel, around)
    tables: dict[str, pl.DataFrame | pl.LazyFrame] = {
        "states": states,
        "emissions": by_state(labels, panel.marks, emissions),
        "transitions": by_state(labels, labels, transitions),
        "enrichment": by_state(labels, [annotation.name for annotation in annotations], folds),
        "shares": by_state(labels, samples, (bases / bases.sum(axis=1, keepdims=True)).T),
        "training": pl.DataFrame([pl.int_range(1, len(history) + 1, eager=True).alias("iteration"), history]),
        "_cells": found.cells,
        "_inputs": inputs_table(panel),
        "marks": marks,
        "combinations": combinations,
    }
    if around is not None:
        tables["start_sites"] = around
    summary: Summary = {
        "states": len(labels),
        "marks": panel.marks,
        "samples": samples,
        "advice": adequacy.advice(labels, emissions, combinations),
        "bin_size": settings.bin_size,
        "bins": sum(int(runs.bins.sum()) for runs in data),
        "log_likelihood": found.log_likelihood,
        "converged": fit.converged if fit else None,
        "iterations": fit.passes if fit else None,
    }
    missed = [annotation.name for annotation, inside in zip(annotations, overlaps.T, strict=True) if not inside.any()]
    cautions = [
        *wording.on_depth(marks, doubts, params),
        *wording.unseen_marks(model.marks, emissions),
        *wording.cautions(marks, doubts, panel, settings),
    ]
    return Result(
        headline=" ".join([wording.headline(summary, states), *cautions]),
        methods=wording.methods(summary, marks, panel, params, settings),
        summary=summary,
        tables=tables,
        tracks=found.tracks,
        files={"model.txt": model.text()},
        notes=wording.notes(summary, states, marks, missed, params, settings),
    )


def start_sites(params: Params, inputs: Inputs, notes: list[str]) -> pl.DataFrame | None:
    annotation = inputs.optional(params.annotation)
    try:
        return genes.start_sites(annotation) if annotation else None
    except InputError as error:
        notes.append(f"The states are not shown around start sites. {error}")
        return None


def around_start_sites(found: Segmented, labels: list[str], bin_size: int) -> pl.DataFrame | None:
    if not found.around.any():
        return None
    with np.errstate(invalid="ignore", divide="ignore"):
        folds = found.around / found.around.sum(axis=1, keepdims=True) / (found.bases.sum(axis=0) / found.bases.sum())
    return by_state(labels, [str(bin_size * step) for step in range(-FLANK_BINS, FLANK_BINS + 1)], folds.T)


def interpreted(
    states: pl.DataFrame, model: ModelFile, found: Segmented, panel: Panel, around: pl.DataFrame | None
) -> pl.DataFrame:
    """The table of states with each one's proposed name, the evidence for it, and any sign of an artefact."""
    emissions = model.parameters.emissions
    names, evidence = zip(*naming.proposals(model.marks, emissions), strict=True)
    if around is not None:
        folds = zip(evidence, around["0"], strict=True)
        evidence = tuple(
            f"{text}; {fold:.0f} times enriched at start sites" if fold >= 2 else text for text, fold in folds
        )
    bases = found.bases[[bool(panel.backgrounds[sample]) for sample in panel.samples]].sum(axis=0)
    high = found.in_control.sum(axis=0)
    flags = naming.artefacts(model.marks, emissions, high / np.maximum(bases, 1), high.sum() / max(bases.sum(), 1))
    proposed = names if naming.can_name(model.marks) else [None] * len(names)
    columns = {"proposed": proposed, "evidence": evidence, "artefact": flags}
    return states.with_columns(pl.Series(name, values, pl.String) for name, values in columns.items())


def labels_of(model: ModelFile, params: Params) -> list[str]:
    """The states' labels as ChromHMM writes them: E1, or with a name 1_TssA."""
    names = [re.sub(r"\s", " ", name).strip() for name in params.state_names or ()]
    if not names and (params.numbered or not naming.can_name(model.marks)):
        return [f"{model.letter}{number}" for number in range(1, len(model.parameters.start) + 1)]
    names = names or [proposal.name for proposal in naming.proposals(model.marks, model.parameters.emissions)]
    return [f"{number}_{name.removeprefix(f'{number}_')}" for number, name in enumerate(names, 1)]


def by_state(labels: list[str], columns: list[str], values: Floats) -> pl.DataFrame:
    first, *names = distinct(["state", *columns])
    return pl.DataFrame({first: labels, **dict(zip(names, values.T, strict=True))})


def inputs_table(panel: Panel) -> pl.DataFrame:
    """Which inputs to draw for a sample. A mark that is split over files has a row for each chromosome."""
    rows = [
        (number, part.name, chrom)
        for number, marks in enumerate(panel.samples.values())
        for parts in marks.values()
        for part in parts
        for chrom in (part.spans if len(parts) > 1 else [None])
    ]
    return pl.DataFrame(rows, {"sample": pl.Int64, "name": pl.String, "chrom": pl.String}, orient="row")
