"""Studies of tracks with negative values, such as log ratios."""

from dataclasses import replace

import numpy as np
import polars as pl

from analysis.engine.work import Mapper
from analysis.methods.differences.assays import are_counted_regions
from analysis.methods.differences.facts import SiteKind
from analysis.methods.differences.measuring import NothingToTest, measured, unmasked
from analysis.methods.differences.models import Levels
from analysis.methods.differences.study import Study
from analysis.methods.differences.windows import LEAST_STANDING, Grid
from attributes.attribute import Attribute
from attributes.track import Floats, Ints

PEAK_DEVIATIONS, MOST_IN_PEAKS = 3, 0.25
TYPICAL_PLACES = 20_000
LOST = 0.25
"""Peaks are lost if less than this share of their height is left."""


def signed_study(
    tracks: list[Attribute], given: pl.DataFrame | None, grid: Grid, replicated: bool, mapper: Mapper
) -> Study[Levels]:
    """Each track is centred on its median. Without replicates, it is also divided by its standard deviation."""
    rows = None
    if are_counted_regions(tracks):
        rows = tracks[0].regions().select(pl.col("chrom").cast(pl.String), "start", "end")
        given = rows if given is None else given

    def overview(track: Attribute) -> tuple[np.ndarray, float, float]:
        means = grid.means(track)
        known = means[has_data := ~np.isnan(means)]
        if not len(known):
            raise NothingToTest
        return np.packbits(has_data), np.median(known), 1.0 if replicated else known.std() or 1.0

    has_data, centres, spreads = map(np.array, zip(*mapper(overview, tracks), strict=True))

    numbers = np.flatnonzero(np.unpackbits(np.bitwise_and.reduce(has_data)))
    some, is_lost = numbers[:: len(numbers) // TYPICAL_PLACES + 1], False
    if not replicated and len(some):
        centred = np.array([grid.means(track)[some] for track in tracks]) - centres[:, None]
        noise = np.array([noise_in(row) for row in centred])
        if is_lost := one_lacks_peaks(centred, noise):
            spreads = noise

    def measure(places: pl.DataFrame) -> Levels:
        values = (measured(tracks, places, grid.layout, mapper)[0] - centres) / spreads
        return Levels(values, np.isfinite(values) * 1.0, False)

    sites = grid.places(numbers) if given is None else given
    sites = sites.filter(unmasked(sites, grid.layout))
    kind: SiteKind = "all windows" if given is None else "given"
    model = measure(sites)
    if not replicated and given is not None and given is not rows and sites.height and len(some):
        # The given regions may all differ, so the noise is learned elsewhere.
        model = replace(model, typical=measure(of_like_lengths(sites, some, grid) if rows is None else rows))
    if is_lost:
        usual = model.typical or model
        model = replace(model, typical=usual.take(usual.levels.mean(1) <= np.nanmedian(usual.levels.mean(1))))
    study = Study(sites, kind, model, measure, grid.size + 1, 0 if replicated else 1, factors=1 / spreads)
    return replace(study, weights=toward_peaks(study.model.levels)) if replicated and given is None else study


def one_lacks_peaks(centred: Floats, noise: Floats) -> bool:
    """Of two tracks, as after a knock-out. The other's peaks are then neither its scale nor the usual difference."""
    are_peaks = centred > (PEAK_DEVIATIONS + 1) * noise[:, None]
    low, high = np.argsort(found := are_peaks.sum(1))
    if not noise.all() or found[high] < max(LEAST_STANDING, 10 * found[low]):
        return False
    heights = np.median(centred[:, are_peaks[high]], 1)
    return bool(heights[low] < LOST * heights[high] * min(noise[low] / noise[high], 1))


def of_like_lengths(sites: pl.DataFrame, numbers: Ints, grid: Grid) -> pl.DataFrame:
    """Places as long as the sites, which begin at the windows of these numbers."""
    places = grid.places(numbers)
    lengths = (sites["end"] - sites["start"]).to_numpy()[np.arange(places.height) % sites.height]
    return places.with_columns(end=pl.col("start") + pl.Series(lengths))


def toward_peaks(levels: Floats) -> Floats | float:
    """Weights that spend half of the error rate on the windows that stand out in the mean of all samples."""
    means = levels.mean(1)
    stands_out = means > PEAK_DEVIATIONS * noise_in(means)
    share = stands_out.mean()
    return np.where(stands_out, 0.5 / share, 0.5 / (1 - share)) if 0 < share < MOST_IN_PEAKS else 1.0


def noise_in(centred: Floats) -> float:
    """A standard deviation from the values below the median, which peaks do not touch."""
    return float(np.sqrt(2 * np.mean(np.minimum(centred, 0) ** 2)))
