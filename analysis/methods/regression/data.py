"""From the inputs to the rows that the models learn from, and what was left out on the way."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.work import Work
from analysis.methods.observations import Features, choose_sites, column_names, observe
from analysis.methods.regression.matrix import FeatureMatrix, build
from analysis.methods.regression.params import RegressionParams
from attributes import sequence
from attributes.attribute import Attribute
from attributes.errors import InputError, counted, listed
from attributes.layout import BinCost
from attributes.sites import Sites
from attributes.track import Track

LEAST_ROWS = 20
LEAST_ROWS_PER_MODEL = 50
MOST_MODELS = 100
BIN_COST = BinCost(kept=170, passing=60)

Widen = Callable[[Attribute, Sites, list[Attribute], list[Track]], tuple[Features, int | None]]
"""From the target, its sites, the features and each block's observations: other columns, and `Data.gap`."""


@dataclass(frozen=True)
class Data:
    target: Attribute
    sites: Sites
    matrix: FeatureMatrix
    features: pl.DataFrame
    """For each attribute: its columns, and how many of the target's observations lack it."""
    notes: list[str]
    warnings: list[str]
    """Notes that a reader must see before the numbers."""
    gap: int | None
    """The sites in a long one of the gaps that the model will fill from their surroundings, if it will."""


def gather(params: RegressionParams, inputs: Inputs, work: Work, widen: Widen | None = None) -> Data:
    target = inputs.one(params.target)
    if target.kind == "sequence":
        sequence.require_single(target)
    attributes, warnings = without_target(inputs.many(params.features), target)
    sites = choose_sites(target, work.layout, params.bin_size, inputs.optional(params.regions))
    observed = observe(target, sites, work, BIN_COST)
    total = sum(track.rows for track in observed)
    if total < LEAST_ROWS:
        raise InputError(
            f"{target.name} has data in {counted(total, sites.name)}, and a regression needs at least {LEAST_ROWS}. "
            "Use smaller bins or more regions, and check any masks and chromosomes."
        )
    features, gap = widen(target, sites, attributes, observed) if widen else (Features(attributes), None)
    matrix, lacking = build(observed, features, work)
    notes: list[str] = []
    if matrix.rows < total:
        loss = describe_loss(attributes, lacking.tolist(), total, matrix.rows, sites)
        if matrix.rows < LEAST_ROWS:
            raise InputError(loss)
        (warnings if 2 * matrix.rows < total else notes).append(loss)
    if params.scope == "chromosome":
        allowed = modelled_chromosomes(matrix, work, sites)
        if small := [work.layout.chroms[number] for number in matrix.spans if not allowed[number]]:
            notes.append(f"Left out, with under {LEAST_ROWS_PER_MODEL} {sites.name}s for a model: {listed(small)}.")
            matrix, _ = build(observed, features, work, allowed)
    table = pl.DataFrame(
        {
            "feature": [attribute.name for attribute in attributes],
            "kind": [attribute.kind for attribute in attributes],
            "columns": [len(column_names(attribute)) for attribute in attributes],
            "missing": lacking,
        },
        {"feature": pl.String, "kind": pl.String, "columns": pl.Int64, "missing": pl.Int64},
    )
    matrix = matrix.with_region_features(params.region_features, work.layout.chroms)
    return Data(target, sites, matrix, table, notes, warnings, gap)


def without_target(features: list[Attribute], target: Attribute) -> tuple[list[Attribute], list[str]]:
    copies = [feature for feature in features if are_same(feature, target)]
    if copies and len(copies) == len(features):
        raise InputError(f"features: {copies[0].name} is the target itself. Choose other tracks to predict it from.")
    notes = [f"{copy.name} is the target itself, so it is left out of the features." for copy in copies]
    return [feature for feature in features if feature not in copies], notes


def are_same(a: Attribute, b: Attribute) -> bool:
    """Whether two attributes hold the same rows, whatever their names."""
    if (a.kind, a.spans, a.measure or "gc") != (b.kind, b.spans, b.measure or "gc"):
        return False
    if a.kind == "sequence":
        return a.checksum == b.checksum
    return all(
        np.array_equal(ours[part], theirs[part], equal_nan=True)
        for part in (slice(None, None, a.track.rows // 100 + 1), slice(None))
        for ours, theirs in zip(a.track[::-1], b.track[::-1], strict=True)
    )


def describe_loss(attributes: list[Attribute], lacking: list[int], total: int, kept: int, sites: Sites) -> str:
    worst = sorted(zip(lacking, (a.name for a in attributes), strict=True), key=lambda pair: -pair[0])
    counts = listed([f"{name} in {count:,}" for count, name in worst if count])
    loss = f"{total - kept:,} of the target's {counted(total, sites.name)} lack a feature and are left out: {counts}."
    if 2 * kept >= total and kept >= LEAST_ROWS:
        return loss
    feature = attributes[int(np.argmax(lacking))]
    remedies = [f"Check that {feature.name} covers the same chromosomes and stretches as the target."]
    if feature.is_of_sites:
        remedies.append("It is of single sites, so choose a larger bin size.")
    elif feature.kind == "signal":
        remedies.append("If it is sparse, choose a larger bin size; if a gap means no signal, read it with gaps=zero.")
    if feature.kind == "sequence" and sites.name == "row":
        remedies.append("DNA is measured within each row, so single sites need a bin size.")
    if len(attributes) > 1:
        remedies.append(f"Or leave out {feature.name}.")
    return f"{loss} That leaves {kept:,}. {' '.join(remedies)}"


def modelled_chromosomes(matrix: FeatureMatrix, work: Work, sites: Sites) -> np.ndarray:
    enough = np.bincount(matrix.chroms, minlength=len(work.layout.sizes)) >= LEAST_ROWS_PER_MODEL
    if not 0 < enough.sum() <= MOST_MODELS:
        raise InputError(
            f"scope: one model per chromosome needs 1 to {MOST_MODELS} chromosomes with {LEAST_ROWS_PER_MODEL} "
            f"{sites.name}s each, and there are {enough.sum():,}. Use scope=genome, or choose some chromosomes."
        )
    return enough
