"""Scale and noise from the tracks' own peaks, where the tested sites cannot give them."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from analysis.engine.work import Mapper
from analysis.methods.differences import scaling, windows
from analysis.methods.differences.amounts import GIVEN, LEAST_SITES, PAIR_DISPERSION, Amounts
from analysis.methods.differences.count_model import Counts
from analysis.methods.differences.measuring import unmasked
from analysis.methods.differences.survey import Surveyor
from attributes import intervals
from attributes.attribute import Attribute
from attributes.track import Floats

MOST_PICKED = 0.5
"""Given sites that hold a larger share of the tracks' peaks are no choice among them."""


def by_peaks(
    amounts: Amounts, tracks: list[Attribute], surveyor: Surveyor, replicated: bool, mapper: Mapper
) -> Amounts:
    """For two single samples, and for given sites, which may all have changed. Other amounts stay as they are."""
    study, sites = amounts.study, amounts.study.sites
    if study.kind == "windows" and not replicated:
        are_shared = intervals.rows_overlapping(sites, shared_peaks(tracks, surveyor))
        return between_peaks(amounts, study.model.counts[are_shared])
    if study.kind != GIVEN or not study.measure or not surveyor.has_enrichment(tracks, mapper):
        return amounts
    amounts = among_peaks(amounts, surveyor.peaks(tracks), study.measure)
    if replicated:
        return amounts
    peaks = shared_peaks(tracks, surveyor)
    peaks = peaks.filter(unmasked(peaks, surveyor.grid.layout))
    if amounts.whole:
        peaks = peaks.filter(~intervals.rows_overlapping(peaks, sites))
    at_peaks, leanings = study.measure(peaks), None
    if peaks.height and "background" in amounts.sizes:
        bases = surveyor.grid.size * min(surveyor.survey(track).background.windows for track in tracks)
        per_base = amounts.sizes["background"] / bases
        backgrounds = (
            background_in(*one, per_base, amounts.steps) for one in ((sites, study.model), (peaks, at_peaks))
        )
        leanings = leanings_of(study.model.counts, at_peaks.counts, *backgrounds)
    if amounts.are_picked or amounts.whole:
        return replace(between_peaks(amounts, at_peaks.counts), leanings=leanings)
    if leanings is None:
        return amounts
    sizes = amounts.sizes | {"sites": scaling.typical_sizes(study.model.counts / leanings)}
    return replace(amounts, sizes=sizes, leanings=leanings)


def background_in(sites: pl.DataFrame, model: Counts, per_base: Floats, steps: Floats) -> Floats:
    """Sites by samples: the counts that the background alone would give. Coverage has them only where it has data."""
    lengths = (sites["end"] - sites["start"]).to_numpy()
    return np.outer(lengths if model.are_reads else np.exp(np.log(steps).mean()) / model.units, per_base)


def leanings_of(counts: Floats, peaks: Floats, background: Floats, under_peaks: Floats) -> Floats:
    """Sites by samples: what an unchanged site would have, against what the typical peak has.

    A better IP raises only what stands above the background, so a wide or weak site gains less by it than a peak.
    """
    efficiency = median_sizes(np.maximum(peaks - under_peaks, 0))
    bound = np.maximum((counts - background).sum(1, keepdims=True), 0)
    logs = np.log((background + bound * efficiency / efficiency.sum()) / median_sizes(peaks))
    return np.exp(logs - logs.mean(1, keepdims=True))


def centred_logs(counts: Floats) -> Floats:
    logs = np.log(counts + 0.5)
    return logs - logs.mean(1, keepdims=True)


def median_sizes(counts: Floats) -> Floats:
    return np.exp(np.median(centred_logs(counts), 0))


def shared_peaks(tracks: list[Attribute], surveyor: Surveyor) -> pl.DataFrame:
    """The windows that stand out in all tracks, unless they are too few to go by."""
    peaks = surveyor.grid.places(reduce(np.intersect1d, (surveyor.survey(track).standing.narrow for track in tracks)))
    return peaks if peaks.height >= windows.LEAST_STANDING / 2 else peaks.clear()


def among_peaks(amounts: Amounts, peaks: pl.DataFrame, measure: Callable[[pl.DataFrame], Counts]) -> Amounts:
    """Scaled on all peaks of the tracks, if the given sites are a choice among them, which may all have changed."""
    study = amounts.study
    if peaks.height < LEAST_SITES or intervals.rows_overlapping(peaks, study.sites).mean() > MOST_PICKED:
        return amounts
    model = measure(peaks)
    # Lower sites follow the background, and a better IP would make them all look lower than the peaks.
    if np.quantile(density(study.sites, study.model), 0.75) < np.median(density(peaks, model)):
        return amounts
    sizes = amounts.sizes | {"sites": scaling.typical_sizes(model.counts)}
    whole = Amounts(replace(study, sites=peaks, model=model), amounts.steps, sizes, are_picked=False)
    return replace(whole, study=study, whole=whole)


def density(sites: pl.DataFrame, model: Counts) -> Floats:
    return model.counts.sum(1) / (sites["end"] - sites["start"]).to_numpy()


def between_peaks(amounts: Amounts, counts: Floats) -> Amounts:
    """Without replicates, the scale and the noise come from the counts at the peaks that all tracks have, if any."""
    sizes, dispersion = amounts.sizes.get("background", amounts.sizes["sites"]), PAIR_DISPERSION[1]
    if len(counts):
        logs, sizes = centred_logs(counts), median_sizes(counts)
        dispersion = float(np.clip(2 * (1.4826 * np.median(np.abs(logs - np.log(sizes)))) ** 2, *PAIR_DISPERSION))
    study = replace(amounts.study, model=replace(amounts.study.model, dispersion=dispersion))
    are_picked = amounts.are_picked and not len(counts)
    return replace(amounts, study=study, sizes=amounts.sizes | {"sites": sizes}, are_picked=are_picked)
