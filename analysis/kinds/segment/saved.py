"""Whether a saved model fits a signal. Its densities and transitions hold only for observations like its training's."""

from dataclasses import replace

import numpy as np

from analysis.engine.work import Work
from analysis.kinds.segment import Params
from analysis.kinds.segment.levels import drift
from analysis.kinds.segment.model import Trained, cell_counts
from analysis.methods.observations import choose_sites, described
from analysis.methods.series import Series
from analysis.text import words
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.meaning import WHOLE
from attributes.sites import Sites
from attributes.track import Floats

FARTHEST_SCALE = 2
FARTHEST_SPACING = 1.5
FARTHEST_DEPTH, LEAST_COUNTS = 1.7, 500
"""Twice the depth doubles the ones per zero. Ten times the active bins raise them by about half."""
SHARES, LEAST_VALUES = (0.1, 0.5, 0.9), 20
REMEDY = "train on this track, or set trust_scale if you are sure"


def require_same_settings(model: Trained, params: Params) -> None:
    """Refuse options that shape a model, since they cannot change one that is learned already."""
    learned = {
        "model": model.model,
        "states": len(model.emissions),
        "spacing": model.use_of_spacing,
        "region_length": None,
    }
    for name, value in learned.items():
        if getattr(params, name) not in (Params.model_fields[name].default, value):
            has = f"was learned with {name}={value}" if value else "has its transitions already"
            raise InputError(f"{name}: the saved model {has}. Leave this out, or leave out trained to learn anew.")


def sites_for(model: Trained, signal: Attribute, params: Params, work: Work) -> Sites:
    sites = Sites(model.bin_size)
    if params.bin_size and params.bin_size != model.bin_size:
        raise InputError(f"bin_size: this model was learned from {described(sites)}. Leave bin_size out.")
    if model.bin_size or model.spacing < 10 or model.scale or model.gap_transitions or signal.is_of_sites:
        return sites
    width = int(np.median(signal.track.ends - signal.track.starts))
    is_uneven = choose_sites(signal, work.layout).bin_size and (signal.gaps == "zero" or width >= model.spacing)
    if is_uneven or np.median(np.diff(signal.track.starts[:1_000_000])) * FARTHEST_SPACING < model.spacing:
        work.notes.append(f"{signal.name} was binned at the model's own spacing, {words.bases(model.spacing)}.")
        return Sites(model.spacing)
    return sites


def fitted(series: Series, model: Trained, signal: Attribute, params: Params, notes: list[str]) -> Series:
    """The observations on the model's scale, or an error if they look unlike those that it knows."""
    scale = signal.methylation_scale
    if model.scale and scale and scale != model.scale:
        notes.append(f"{signal.name} is in {scale}s and the model in {model.scale}s, so it was converted.")
        series = replace(series, values=series.values * WHOLE[model.scale] / WHOLE[scale])
    if params.trust_scale:
        return series
    # What is included may be nearly all active, and so have no background to judge by.
    has_drifted = not params.include and (drift(model, series.values, model.overall) or has_other_depth(model, series))
    if not (model.scale and scale) and (has_drifted or is_on_another_scale(model, series)):
        raise InputError(
            f"trained: the values of {signal.name} are distributed unlike those that the model was learned from, as "
            f"on another scale. Put both on one scale with a formula, {REMEDY}."
        )
    knows_distances = model.gap_transitions or (model.scale and scale)
    if not (knows_distances or 1 / FARTHEST_SPACING <= series.spacing / model.spacing <= FARTHEST_SPACING):
        raise InputError(
            f"trained: data points of {signal.name} are typically {words.bases(series.spacing)} apart, but the model "
            f"was learned from ones {words.bases(model.spacing)} apart, so it expects regions of the wrong length. "
            f"Learn it in bins as wide as both, {REMEDY}."
        )
    return series


def has_other_depth(model: Trained, series: Series) -> bool:
    """Sparse counts have the same quantiles at any depth. Their ones per zero are the background's rate."""
    values = series.values[:: len(series) // 1_000_000 + 1]
    if model.direction != "high" or values.min() < 0 or (values != values.round()).any():
        return False
    cells = len(model.overall)
    zero, one = (cell_counts(model.symbols(np.array([count])), cells).argmax() for count in (0.0, 1.0))
    seen = cell_counts(model.symbols(values), cells)
    if zero == one or min(seen[zero], seen[one]) < LEAST_COUNTS or not 0 < model.overall[one] < model.overall[zero]:
        return False
    ratio = seen[one] / seen[zero] / (model.overall[one] / model.overall[zero])
    return not 1 / FARTHEST_DEPTH <= ratio <= FARTHEST_DEPTH


def is_on_another_scale(model: Trained, series: Series) -> bool:
    """Whether the values other than 0 are, low and high alike, over twice or under half the training's; or shifted.

    Another share of active regions moves only the high ones, and is no reason to refuse.
    """
    edges = np.array(model.edges)
    weights = np.where((edges[:-1] <= 0) & (edges[1:] > 0), 0, model.overall)
    values = series.values[:: len(series) // 1_000_000 + 1]
    values = values[values != 0]
    if len(values) < LEAST_VALUES or not weights.any():
        return False
    middles = (edges[:-1] + edges[1:]) / 2

    def known(levels: Floats) -> Floats:
        return np.quantile(levels, SHARES, weights=weights, method="inverted_cdf")

    ratios = np.quantile(np.abs(values), SHARES) / known(np.abs(middles))
    low, middle, high = known(middles)
    is_shifted = abs(np.median(values) - middle) > 2 * (high - low) + np.median(np.diff(edges))
    return bool(ratios.min() > FARTHEST_SCALE or ratios.max() < 1 / FARTHEST_SCALE or is_shifted)
