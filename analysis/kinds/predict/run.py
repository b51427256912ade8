"""Run the regression, fit its best method to all the data, and predict where the target is missing."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work, between, in_batches
from analysis.kinds.predict import Params
from analysis.kinds.predict.accuracy import PRIOR_SITES, Accuracy, LikeGaps
from analysis.kinds.predict.beyond import Beyond
from analysis.kinds.predict.coverage import calibrated, poor_coverage, possible_range
from analysis.kinds.predict.places import Places, gaps_of
from analysis.kinds.predict.summary import Doubt, PredictionSummary
from analysis.kinds.predict.surroundings import Surroundings
from analysis.kinds.predict.unlike import Comparison, are_extreme, are_unseen
from analysis.kinds.predict.wording import headline, methods_paragraph
from analysis.methods.observations import Features
from analysis.methods.regression.evaluate import evaluate, one_thread_each
from analysis.methods.regression.fitting import Validation
from analysis.methods.regression.matrix import FeatureMatrix
from analysis.methods.regression.params import LABELS
from analysis.methods.regression.tracks import as_attribute, coarse
from analysis.stats.scaling import Model
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.errors import InputError, counted
from attributes.layout import Block
from attributes.sites import Sites
from attributes.track import Floats, Track


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    found: list[Places] = []

    def widen(
        target: Attribute, sites: Sites, features: list[Attribute], observed: list[Track]
    ) -> tuple[Features, int | None]:
        found.append(Places(target, sites, features, inputs.optional(params.sequence), params.features_only, work))
        if params.features_only:
            return Features(features), None
        surroundings = Surroundings.of(features, observed, found[0].stretches, work)
        if surroundings.fills_chromosomes and not features:
            raise InputError(
                f"Most of what {target.name} lacks is whole chromosomes, where it has no neighbours to go by. Add "
                "features that have data there, or choose the chromosomes on which it was measured."
            )
        return surroundings, surroundings.long_gap

    with one_thread_each(params):
        result, regression, validation = evaluate(params, inputs, work, between(work.progress, 0, 0.8), widen)
        work.progress(0.8, "Measuring the features where the target is missing")
        gaps, notes, obstacle = gaps_of(validation, found[0])
        best, by_r = regression["best_method"], regression["best_method_by_r"]
        work.progress(0.85, "Predicting")
        values = {method: predicted(validation, gaps, method) for method in dict.fromkeys([best, by_r])}
    matrix, layout, name = validation.matrix, work.layout, validation.data.target.name
    limits = possible_range(validation.data.target, matrix.y)
    intervals, coverage = calibrated(validation, best, limits)
    value, lower, upper = intervals.around(values[best], limits)
    beyond = Beyond.of(validation, gaps)
    doubt = why_untested(validation, gaps, best, values[best]) or ("beyond" if beyond.is_far else None)
    if doubt == "extreme":
        lower = upper = np.full(gaps.rows, np.nan)
    columns = {"value": value, "lower": lower, "upper": upper, "extrapolated": beyond.rows}
    tracks = {"predicted.bw": as_attribute(f"{name} (predicted, not measured)", gaps, value, layout)}
    tracks["filled.bw"] = filled(validation, gaps.frame(layout.chroms, value=value))
    if by_r != best:
        columns["value_by_r"] = np.clip(values[by_r], *limits)
        label = f"{name} (predicted by {by_r}, not measured)"
        tracks["predicted_by_r.bw"] = as_attribute(label, gaps, columns["value_by_r"], layout)
        notes.append(f"By r, the best method is {LABELS[by_r]}. Its prediction is value_by_r, and has no interval.")
    expected = Accuracy() if doubt or not gaps.rows else accuracy(validation, best, values[best])
    if are_unseen(matrix.columns.features, expected.r2):
        doubt, expected = "unseen", Accuracy()
    summary: PredictionSummary = {
        **regression,
        "r2": expected.r2 if doubt or (gaps.rows and not params.features_only) else regression["r2"],
        "r2_range": expected.r2_range,
        "r2_held_out": regression["r2"],
        "predicted": gaps.rows,
        "r2_neighbours": None if np.isnan(expected.r2_neighbours) else expected.r2_neighbours,
        "doubt": doubt,
        "obstacle": None if gaps.rows else obstacle,
        "extrapolated": int(columns["extrapolated"].sum()),
        "coverage": float(np.average(coverage["coverage"], weights=coverage["n"])),
    }
    if warning := poor_coverage(coverage):
        summary["warnings"] = [*summary["warnings"], warning]
        notes.insert(0, warning)
    if summary["extrapolated"]:
        notes.append(
            f"In {counted(summary['extrapolated'], summary['unit'])}, marked as extrapolated, a feature lies beyond "
            "the range seen in training. The interval may be too narrow there."
        )
    tables = {"predicted": gaps.frame(layout.chroms, **columns), "coverage": coverage}
    pages = {"_predicted": coarse(gaps, value, layout), "_coverage": coverage.select("tenth", "n", "coverage")}
    return replace(
        result,
        headline=headline(summary),
        methods=f"{result.methods} {methods_paragraph(summary, params)}",
        summary=summary,
        tables=tables | pages | result.tables,
        tracks=(tracks if gaps.rows else {}) | result.tracks,
        notes=[*result.notes, *notes],
    )


def predicted(validation: Validation, gaps: FeatureMatrix, method: str) -> Floats:
    values = np.empty(gaps.rows)

    def on_run(model: Model, run: slice) -> None:
        values[run] = model.predict(gaps.read(run))

    for stratum in validation.strata:
        number = int(validation.matrix.chroms[stratum.rows.start])
        rows = slice(0, gaps.rows) if stratum.chrom is None else gaps.spans.get(number, slice(0, 0))
        if runs := gaps.runs(rows):
            list(in_batches(partial(on_run, validation.final_model(stratum, method)), runs, validation.work))
    return values


def filled(validation: Validation, predictions: pl.DataFrame) -> Attribute:
    """The measurements, with the predictions in their gaps."""
    target, sites, work = validation.data.target, validation.data.sites, validation.work

    def on_block(block: Block) -> pl.DataFrame:
        starts, ends, values = sites.means(block, target)
        return block.frame(starts, ends, value=values)

    rows = pl.concat([*work.map(on_block, work.layout.blocks), predictions])
    return from_frame(f"{target.name} (measured, with gaps predicted)", rows, work.layout.genome, "missing")


def accuracy(validation: Validation, method: str, in_gaps: Floats) -> Accuracy:
    """Not known where the neighbours were left out, nor for a handful of sites."""
    matrix, features, work = validation.matrix, validation.matrix.columns.features, validation.work
    if not isinstance(features, Surroundings) or len(in_gaps) < PRIOR_SITES:
        return Accuracy()
    like = LikeGaps.of(matrix.y, validation.predictions[method], in_gaps)
    runs = matrix.runs(slice(0, matrix.rows))
    plain = np.concatenate(work.map(lambda run: matrix.read(run)[:, features.baseline] - matrix.y[run], runs))
    return like.accuracy(features.gap_lengths(work.layout.blocks), plain, work.rng)


def why_untested(validation: Validation, gaps: FeatureMatrix, method: str, in_gaps: Floats) -> Doubt | None:
    """If nothing that was held out shows how well these gaps are filled."""
    if not gaps.rows:
        return None
    if validation.matrix.columns.features.fills_chromosomes and validation.strata[0].folds.scheme != "chromosome":
        return "other chromosomes"
    sites = Comparison(gaps, validation.matrix)
    if not validation.data.sites.bin_size and sites.are_sparser():
        return "sparser"
    if are_extreme(in_gaps, validation.predictions[method]) or sites.flanks_lean() or sites.features_lean():
        return "extreme"
    return None
