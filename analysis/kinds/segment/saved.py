"""Whether a saved model fits a signal. Its densities and transitions hold only for observations like its training's."""

from dataclasses import replace

import numpy as np

from analysis.engine.work import Work
from analysis.kinds.segment import Params
from analysis.kinds.segment.levels import drift, has_other_depth, is_on_another_scale
from analysis.kinds.segment.model import Trained
from analysis.methods.observations import choose_sites, described
from analysis.methods.series import Series
from analysis.text import words
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.meaning import WHOLE
from attributes.sites import Sites

FARTHEST_SPACING = 1.5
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
