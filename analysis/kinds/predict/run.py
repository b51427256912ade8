"""Run the regression, fit its best method to all the data, and predict where the target is missing."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work
from analysis.kinds.predict.places import Places
from analysis.methods.regression import wording
from analysis.methods.regression.design import Design, build, in_batches
from analysis.methods.regression.evaluate import between, evaluate, one_thread_each
from analysis.methods.regression.fitting import Validation, some_of
from analysis.methods.regression.params import LABELS, RegressionParams
from analysis.methods.regression.tracks import as_attribute, coarse
from analysis.stats.intervals import LEVEL, Intervals, cross_checked
from analysis.stats.scaling import Model
from analysis.text import words
from attributes.attribute import Attribute
from attributes.errors import counted, listed
from attributes.track import Floats

CALIBRATION_ROWS = 500_000


def run(params: RegressionParams, inputs: Inputs, work: Work) -> Result:
    with one_thread_each(params):
        result, validation = evaluate(params, inputs, work, between(work.progress, 0, 0.8))
        work.progress(0.8, "Measuring the features where the target is missing")
        gaps, notes, obstacle = gaps_of(validation)
        best, by_r = result.summary["best_method"], result.summary["best_method_by_r"]
        work.progress(0.85, "Predicting")
        values = {method: predicted(validation, gaps, method) for method in dict.fromkeys([best, by_r])}
    design, layout, name = validation.design, work.layout, validation.data.target.name
    limits = possible_range(validation.data.target, design.y)
    intervals, coverage = calibrated(validation, best, limits)
    value, lower, upper = intervals.around(values[best], limits)
    columns = {"value": value, "lower": lower, "upper": upper, "extrapolated": extrapolated(validation, gaps)}
    tracks = {"predicted.bw": as_attribute(f"{name} (predicted, not measured)", gaps, value, layout)}
    if by_r != best:
        columns["value_by_r"] = np.clip(values[by_r], *limits)
        label = f"{name} (predicted by {by_r}, not measured)"
        tracks["predicted_by_r.bw"] = as_attribute(label, gaps, columns["value_by_r"], layout)
        notes.append(f"By r, the best method is {LABELS[by_r]}. Its prediction is value_by_r, and has no interval.")
    summary: dict[str, Any] = {
        **result.summary,
        "predicted": gaps.rows,
        "obstacle": None if gaps.rows else obstacle,
        "extrapolated": int(columns["extrapolated"].sum()),
        "coverage": np.average(coverage["coverage"], weights=coverage["n"]),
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
        methods=f"{result.methods} {methods_paragraph(best)}",
        summary=summary,
        tables=tables | pages | result.tables,
        tracks=(tracks if gaps.rows else {}) | result.tracks,
        notes=[*result.notes, *notes],
    )


def gaps_of(validation: Validation) -> tuple[Design, list[str], str]:
    """The stretches that have every feature and no measurement; notes on the others; and why, if there are none."""
    data, params, work = validation.data, validation.params, validation.work
    places, names = Places(data, work), work.layout.chroms
    stretches = work.map(places.on, work.layout.blocks)
    notes = []
    allowed = None
    if params.scope == "chromosome" or "chrom" in params.region_features:
        allowed = np.isin(np.arange(len(names)), list(data.design.spans))
        if unseen := [name for name, known in zip(names, allowed, strict=True) if not known]:
            notes.append(f"Nothing is predicted on {listed(unseen)}: this model knows only its training chromosomes.")
    gaps, lacking = build(stretches, places.features, work, allowed)
    pairs = zip(places.features.attributes, lacking, strict=True)
    if short := [f"{attribute.name} in {count:,}" for attribute, count in pairs if count]:
        notes.append(f"Where the target is missing, a feature is too, so there is no prediction: {listed(short)}.")
    if places.unknown:
        notes.append(
            f"{data.target.name} is of single sites, and no feature says where its other sites are, so only its rows "
            "without a value are predicted. To predict elsewhere, set bin_size, or give the sites as regions."
        )
    if data.target.gaps == "zero":
        notes.append(
            f"Gaps in {data.target.name} count as measured zeros, and are not predicted. If they were not measured, "
            "read it with gaps=missing."
        )
    name = data.target.name
    if places.unknown:
        obstacle = f"{name} is of single sites, and no feature says where its other sites are. Set a bin size."
    elif lacking.any():
        obstacle = f"wherever {name} is missing, a feature is too."
    elif any(track.rows for track in stretches):
        obstacle = f"{name} is missing only on chromosomes that this model does not know."
    elif data.target.gaps == "zero":
        obstacle = f"the gaps of {name} were read as measured zeros. If they are not, read it with gaps=missing."
    else:
        obstacle = f"wherever the features have data, {name} is measured."
    return replace(gaps, columns=data.design.columns), notes, obstacle


def predicted(validation: Validation, gaps: Design, method: str) -> Floats:
    values = np.empty(gaps.rows)

    def on_run(model: Model, run: slice) -> None:
        values[run] = model.predict(gaps.read(run))

    for scope in validation.scopes:
        number = int(validation.design.chroms[scope.rows.start])
        rows = slice(0, gaps.rows) if scope.chrom is None else gaps.spans.get(number, slice(0, 0))
        if runs := gaps.runs(rows):
            list(in_batches(partial(on_run, validation.final_model(scope, method)), runs, validation.work))
    return values


def extrapolated(validation: Validation, gaps: Design) -> np.ndarray:
    """Which rows have a feature outside the range of the training rows."""
    work, design = validation.work, validation.design
    if not gaps.rows:
        return np.zeros(0, bool)

    def extremes(run: slice) -> tuple[Floats, Floats]:
        return (x := design.read(run)).min(0), x.max(0)

    def outside(run: slice) -> np.ndarray:
        return (((x := gaps.read(run)) < lowest) | (x > highest)).any(1)

    lows, highs = zip(*work.map(extremes, design.runs(slice(0, design.rows))), strict=True)
    lowest, highest = np.min(lows, 0), np.max(highs, 0)
    return np.concatenate(work.map(outside, gaps.runs(slice(0, gaps.rows))))


def possible_range(target: Attribute, observed: Floats) -> tuple[float, float]:
    """A target that is never negative stays so, and a share or a percentage stays below its whole."""
    if observed.min() < 0:
        return -np.inf, np.inf
    if target.nature == "methylation":
        return 0, 100
    highest = observed.max()
    if highest <= 1:
        return 0, 1
    return 0, 100 if highest == 100 else np.inf


def calibrated(validation: Validation, method: str, limits: tuple[float, float]) -> tuple[Intervals, pl.DataFrame]:
    """The intervals, and how often those from other folds cover the held-out values, by tenth of the predictions."""
    rows = some_of(validation.design.rows, CALIBRATION_ROWS, validation.work.rng)
    rows = rows[np.argsort(validation.predictions[method][rows], kind="stable")]
    held_out, observed = validation.predictions[method][rows], validation.design.y[rows]
    folds = np.concatenate([scope.folds.of for scope in validation.scopes])[rows]
    lower, upper = cross_checked(held_out, observed, folds, limits)
    covered = (lower <= observed) & (observed <= upper)
    tenths = [
        (number, len(own), covered[own].mean(), held_out[own].mean(), (upper - lower)[own].mean())
        for number, own in enumerate(np.array_split(np.arange(len(rows)), 10), 1)
    ]
    table = pl.DataFrame(tenths, ["tenth", "n", "coverage", "mean_prediction", "mean_width"], orient="row")
    return Intervals.of(held_out, observed), table


def poor_coverage(coverage: pl.DataFrame) -> str | None:
    """A warning if some tenth's intervals miss far more often than chance would have them."""
    worst = coverage.sort("coverage", "tenth").row(0, named=True)
    if worst["coverage"] >= LEVEL - max(0.05, 3 * np.sqrt(LEVEL * (1 - LEVEL) / worst["n"])):
        return None
    return (
        f"In tenth {worst['tenth']} of the predictions (10 is the highest), intervals from other folds held only "
        f"{worst['coverage']:.0%} of a fold's values, so errors differ from place to place. Far from the measured "
        "stretches, such predictions may be less certain than their intervals say."
    )


def headline(summary: dict[str, Any]) -> str:
    target, count = summary["target"], counted(summary["predicted"], summary["unit"])
    count += f" of {words.bases(summary['bin_size'])}" if summary["bin_size"] else ""
    if not summary["predicted"]:
        nothing = f"Nothing was predicted: {summary['obstacle']}"
        parts = [nothing, wording.finding(summary)]
        return " ".join(parts if summary["beats_mean"] else parts[::-1])
    if not summary["beats_mean"]:
        return f"{wording.finding(summary)} Its predictions for {count} therefore say no more than the mean would."
    return f"{target} was predicted in {count} where it was not measured. {wording.finding(summary)}"


def methods_paragraph(best: str) -> str:
    return (
        f"The best method, {LABELS[best]}, was refitted without holding out a fold, and applied wherever all features "
        f"had data and the target had none. The {LEVEL:.0%} intervals are conformal quantiles of the held-out errors "
        "within groups of similar predictions. Values and intervals were kept within the target's possible range."
    )
