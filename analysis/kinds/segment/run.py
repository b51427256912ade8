"""Learn a model or read one, test it, and segment the whole signal."""

from itertools import pairwise

import numpy as np

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work
from analysis.kinds.segment import Params, wording
from analysis.kinds.segment.evaluate import CrossValidation, Evaluation, evaluate_saved, reach_of_luck
from analysis.kinds.segment.labels import labels_of, rounds_of, tally
from analysis.kinds.segment.learn import Examples, Learner
from analysis.kinds.segment.levels import drifts_by_chromosome
from analysis.kinds.segment.model import Trained, read_model
from analysis.kinds.segment.outputs import Summary
from analysis.kinds.segment.places import lie_apart
from analysis.kinds.segment.saved import fitted, require_same_settings, sites_for
from analysis.kinds.segment.tables import evaluation_tables, model_tables, segments_of
from analysis.methods.observations import choose_sites
from analysis.methods.series import overview_cells, series_of
from analysis.text.tables import ranked_bed
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.track import Floats, Track

PART = 2**20
"""About this many observations are decoded at a time."""


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    signal = inputs.one(params.signal)
    saved = read_model(inputs.trained) if inputs.trained else None
    if saved:
        require_same_settings(saved, params)
    sites = sites_for(saved, signal, params, work) if saved else choose_sites(signal, work.layout, params.bin_size)
    work.progress(0.05, "Reading the data points")
    series = series_of(signal, sites, params.max_gap or (saved.max_gap if saved else None), work)
    labels = labels_of(series, params, inputs, work)
    if saved:
        learner = None
        model = saved.changed(is_tuned=params.tuned or (saved.is_tuned and not (params.viterbi or params.cutoff)))
        require_tuning(model, params)
        series = fitted(series, model, signal, params, work.notes)
        examples = Examples(series, model.symbols(series.values), labels)
        if params.has_labels:
            work.notes.append(
                "The labels only test the saved model. If it was learned from them, the figures flatter it."
            )
        evaluation = evaluate_saved(model, examples, params.cutoff, work) if params.has_labels else Evaluation()
    else:
        learner, examples = Learner.of(series, labels, params, sites.bin_size, bool(signal.methylation_scale))
        model = learner.fit(examples.labelled())
        rounds = rounds_of(series, labels, params, inputs)
        evaluation, model = CrossValidation(learner, examples, work).evaluate(model, rounds)
        model = model.changed(scale=signal.methylation_scale)
        require_tuning(model, params)
    work.progress(0.75, "Segmenting")
    active, posterior, log_likelihood = decode(model, examples, params.cutoff, work)
    segments = segments_of(model, examples, active, posterior)
    tables = evaluation_tables(evaluation) | {"segments": segments, "_cells": overview_cells(series, active)}
    inactive_labels, active_labels = tally(labels).tolist()
    summary: Summary = {
        "observations": len(series),
        "unit": sites.name,
        "bin_size": sites.bin_size,
        "max_gap": series.max_gap,
        "chains": len(series.bounds) - 1,
        "model": model.model,
        "states": len(model.emissions),
        "direction": model.direction,
        "labelled_active": active_labels,
        "labelled_inactive": inactive_labels,
        "segments": segments.height,
        "active_bases": int((segments["end"] - segments["start"]).sum()),
        "active_share": active.mean(),
        "log_likelihood": log_likelihood,
        "calls": "cutoff" if params.cutoff else "tuned" if model.is_tuned else "viterbi",
        "spacing": model.use_of_spacing,
        "tuned_cutoff": model.tuned_cutoff,
        "tuned_weight": model.tuned_weight,
        "folds": evaluation.folds,
        **wording.contest(tables["evaluation"]),
    }
    regions = from_frame(f"{signal.name} segments", segments.select("chrom", "start", "end"), signal.genome, "zero")
    # To four decimals, so that long stretches of near certainty take one row.
    chances = series.axis.off_axis(Track(series.starts, series.ends, posterior.round(4)).joined())
    posterior_track = work.layout.attribute(f"{signal.name}, chance of being active", *chances)
    false_share = wording.false_share(tables["evaluation"], summary["active_share"], params)
    drifts = {} if params.include else drifts_by_chromosome(model, examples)
    cautions = wording.cautions(summary, false_share, drifts, are_apart=lie_apart(examples))
    luck = reach_of_luck(examples, summary["youden"], summary["specificity"])
    return Result(
        headline=" ".join([wording.headline(signal.name, summary, params, luck), *cautions]),
        methods=wording.methods(signal.name, sites, model, learner, summary, params),
        summary=summary,
        tables={**tables, **model_tables(model)},
        tracks={"posterior.bw": posterior_track, "segments.bed": regions},
        files={"segments.bed": ranked_bed(segments), "model.json": model.model_dump_json() + "\n"},
        notes=wording.notes(summary, tables["evaluation"], false_share, learner, params),
    )


def require_tuning(model: Trained, params: Params) -> None:
    if params.tuned and not model.tuned_cutoff:
        raise InputError("tuned: a model from negatives alone has no tuned cutoff. Add positives, or set cutoff.")


def decode(model: Trained, examples: Examples, cutoff: float | None, work: Work) -> tuple[np.ndarray, Floats, float]:
    """The calls, the posteriors and the log-likelihood. Tuning moves the calls only: it makes no probabilities."""
    series, (caller, cutoff) = examples.series, model.caller(cutoff)
    active, posterior = np.empty(len(series), bool), np.empty(len(series))
    cuts = series.bounds[np.searchsorted(series.bounds, [*range(0, len(series), PART), len(series)])]

    def on_part(span: tuple[int, int]) -> float:
        part, here = examples.take(np.arange(*span)), slice(*span)
        posterior[here], log_likelihood = model.posterior(part.series, part.symbols)
        if cutoff and caller.weight == model.weight:
            active[here] = posterior[here] >= cutoff
        else:
            active[here] = caller.calls(part.series, part.symbols, cutoff)
        return log_likelihood

    return active, posterior, sum(work.map(on_part, pairwise(np.unique(cuts).tolist())))
