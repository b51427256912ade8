"""Studies of tracks with negative values, such as log ratios."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from analysis.engine.work import Mapper
from analysis.methods.differences.assays import are_counted_regions
from analysis.methods.differences.design import Design
from analysis.methods.differences.facts import SiteKind
from analysis.methods.differences.humps import humps
from analysis.methods.differences.level_model import Levels
from analysis.methods.differences.measuring import NothingToTest, measured, unmasked
from analysis.methods.differences.study import Study
from analysis.methods.differences.windows import LEAST_STANDING, Grid
from attributes.attribute import Attribute
from attributes.track import Floats, Ints

PEAK_DEVIATIONS, MOST_IN_PEAKS = 3, 0.25
TYPICAL_PLACES, LEAST_ROWS = 20_000, 100
LOST = 0.25
"""Peaks are lost if less than this share of their height is left."""


@dataclass(frozen=True)
class Scaled:
    """Tracks less their medians, over their spreads."""

    tracks: list[Attribute]
    grid: Grid
    mapper: Mapper
    centres: Floats
    spreads: Floats
    shared: Ints
    """The numbers of the windows that all tracks have."""
    means: Floats
    """Those windows by tracks, as measured. Empty if they were not asked for."""

    @classmethod
    def of(cls, tracks: list[Attribute], grid: Grid, mapper: Mapper, *, with_means: bool) -> "Scaled":
        """By their standard deviations, from the one pass over each track's windows."""
        means = np.empty((grid.firsts[-1] if with_means else 0, len(tracks)))

        def overview(number: int) -> tuple[np.ndarray, float, float]:
            own = grid.means(tracks[number])
            if not len(known := own[has_data := ~np.isnan(own)]):
                raise NothingToTest
            means[:, number] = own[: len(means)]
            return np.packbits(has_data), np.median(known), known.std() or 1.0

        has_data, centres, spreads = map(np.array, zip(*mapper(overview, range(len(tracks))), strict=True))
        shared = np.flatnonzero(np.unpackbits(np.bitwise_and.reduce(has_data)))
        return cls(tracks, grid, mapper, centres, spreads, shared, means[shared] if with_means else means)

    def levels(self, means: Floats) -> Levels:
        values = (means - self.centres) / self.spreads
        return Levels(values, np.isfinite(values) * 1.0, False)

    def study(self, given: pl.DataFrame | None) -> Study[Levels]:
        """Of the given sites, or else of all shared windows."""
        # The study outlives the windows' means.
        measure = replace(self, shared=np.empty(0, np.int64), means=np.empty(0)).measure
        sites = self.grid.places(self.shared) if given is None else given
        sites = sites.filter(kept := unmasked(sites, self.grid.layout))
        model = self.levels(self.means if kept.all() else self.means[kept]) if given is None else measure(sites)
        kind: SiteKind = "all windows" if given is None else "given"
        return Study(sites, kind, model, measure, self.grid.size + 1, factors=1 / self.spreads)

    def measure(self, places: pl.DataFrame) -> Levels:
        return self.levels(measured(self.tracks, places, self.grid.layout, self.mapper)[0])


def signed_study(
    tracks: list[Attribute], given: pl.DataFrame | None, grid: Grid, design: Design, mapper: Mapper
) -> Study[Levels]:
    """Each track is centred on its median. Without replicates, it is also divided by its standard deviation."""
    rows = None
    if are_counted_regions(tracks):
        rows = tracks[0].regions().select(pl.col("chrom").cast(pl.String), "start", "end")
        # A row without reads has the same floor in all samples, and would seem to differ by their centres.
        rows = rows.filter(np.ptp(measured(tracks, rows, grid.layout, mapper)[0], axis=1) != 0)
    if not design.freedom:
        return of_one_pair(Scaled.of(tracks, grid, mapper, with_means=True), given, rows)
    sites = rows if given is None else given
    scaled = replace(Scaled.of(tracks, grid, mapper, with_means=sites is None), spreads=np.ones(len(tracks)))
    study = (scaled if rows is None else on_highest_hump(scaled, rows, design)).study(sites)
    return replace(study, weights=toward_peaks(study.model.levels)) if sites is None else study


def on_highest_hump(scaled: Scaled, rows: pl.DataFrame, design: Design) -> Scaled:
    """A table's rows are all peaks, of which many may change one way and so move a group's medians."""
    levels = scaled.measure(rows.gather_every(rows.height // TYPICAL_PLACES + 1)).levels
    levels = design.pooled(levels[np.isfinite(levels).all(1)]) / design.members.sum(0)
    if len(levels) < LEAST_ROWS:
        return scaled
    places, heights = humps(levels, design)
    return replace(scaled, centres=scaled.centres + places[heights.argmax()] * design.sides[0])


def of_one_pair(scaled: Scaled, given: pl.DataFrame | None, rows: pl.DataFrame | None) -> Study[Levels]:
    """`rows` are the tracks' own, if they are a table's."""
    some, is_lost = slice(None, None, len(scaled.shared) // TYPICAL_PLACES + 1), False
    if len(scaled.shared):
        centred = (scaled.means[some] - scaled.centres).T
        noise = np.array([noise_in(row) for row in centred])
        if is_lost := one_lacks_peaks(centred, noise):
            scaled = replace(scaled, spreads=noise)
    study, typical = scaled.study(rows if given is None else given), None
    if given is not None and study.sites.height and len(scaled.shared):
        # The given regions may all differ, so the noise is learned elsewhere.
        places = of_like_lengths(study.sites, scaled.shared[some], scaled.grid) if rows is None else rows
        typical = scaled.measure(places)
    if is_lost:
        usual = typical or study.model
        typical = usual.take(usual.levels.mean(1) <= np.nanmedian(usual.levels.mean(1)))
    return replace(study, model=replace(study.model, typical=typical), least=1)


def one_lacks_peaks(centred: Floats, noise: Floats) -> bool:
    """Of two tracks, as after a knock-out. The other's peaks are then neither its scale nor the usual difference."""
    are_peaks = centred > (PEAK_DEVIATIONS + 1) * noise[:, None]
    low, *_, high = np.argsort(found := are_peaks.sum(1))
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
