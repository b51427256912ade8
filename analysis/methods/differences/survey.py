"""Each track's background, and the windows that stand above it in a set of tracks."""

from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from analysis.engine.work import Mapper
from analysis.methods.differences import windows
from analysis.methods.differences.facts import SiteKind
from analysis.methods.differences.measuring import unmasked
from analysis.methods.differences.windows import Background, Grid, Standing
from attributes import intervals
from attributes.attribute import Attribute
from attributes.track import Floats


class Survey(NamedTuple):
    background: Background
    standing: Standing
    has_enrichment: bool
    broad_means: Floats


@dataclass
class Surveyor:
    """Knows each track's background, for all the studies that it is part of."""

    grid: Grid
    known: dict[tuple[str, str], Survey] = field(default_factory=dict)
    coarser: dict[int, "Surveyor"] = field(default_factory=dict)

    def for_pair(self, tracks: list[Attribute]) -> "Surveyor":
        """Itself for tracks with peaks. Other large tracks get larger windows, or there would be millions to test."""
        size = windows.size_without_peaks(tracks, self.grid.layout)
        if size <= self.grid.size or any(track.has_peaks and self.survey(track).has_enrichment for track in tracks):
            return self
        return self.coarser.setdefault(size, Surveyor(Grid(self.grid.layout, size)))

    def survey(self, track: Attribute, means: Floats | None = None) -> Survey:
        if (key := (track.name, track.gaps)) not in self.known:
            means = self.grid.means(track) if means is None else means
            background = windows.background_of(means)
            standing = windows.standing_out(means, background, windows.IN_ONE_TRACK)
            is_enriched = windows.has_enrichment(means, background)
            self.known[key] = Survey(background, standing, is_enriched, windows.in_broad(means).mean(1))
        return self.known[key]

    def pool(self, tracks: list[Attribute], mapper: Mapper) -> Floats:
        """The sum over the tracks of their windows' reads; NaN where any has no data."""

        def reads(track: Attribute) -> Floats:
            means = self.grid.means(track)
            return means / self.survey(track, means).background.step

        pairs = (tracks[first : first + 2] for first in range(0, len(tracks), 2))
        return reduce(np.add, (reduce(np.add, mapper(reads, pair)) for pair in pairs))

    def background_levels(self, tracks: list[Attribute]) -> Floats:
        """Each track's mean over the broad windows that are lowest in all of them together; 0 if there are few."""
        surveys = [self.survey(track) for track in tracks]
        means = np.column_stack([survey.broad_means for survey in surveys])
        steps = np.array([survey.background.step for survey in surveys])
        reads = means @ (1 / steps)
        if np.count_nonzero(reads > 0) < windows.LEAST_STANDING:
            return np.zeros(len(tracks))
        # Where a mark covers most of the genome, the lower half would hold some of its domains.
        tenth, half = np.quantile(reads[reads > 0], [0.1, 0.5])
        is_low = reads <= min(half, 2 * tenth)
        # Nor does the sum show the domains that only some tracks have, as after a knock-out.
        own = means / steps * windows.BROAD
        tenths = np.quantile(own[reads > 0], 0.1, axis=0) + 1
        is_low_in_all = is_low & (own <= 2 * tenths + 4 * np.sqrt(tenths)).all(1)
        return means[is_low_in_all if is_low_in_all.sum() >= windows.LEAST_STANDING else is_low].mean(0)

    def peaks(self, tracks: list[Attribute]) -> pl.DataFrame:
        """Those of any track, with a window on either side, so that a peak counts the same whatever its width."""
        numbers = reduce(np.union1d, (self.survey(track).standing.narrow for track in tracks))
        runs = intervals.union(np.maximum(numbers - 1, 0), np.minimum(numbers + 2, self.grid.firsts[-1]))
        peaks = self.grid.places(runs.starts, runs.ends - runs.starts)
        return peaks.filter(unmasked(peaks, self.grid.layout))

    def has_enrichment(self, tracks: list[Attribute], mapper: Mapper) -> bool:
        return any(survey.has_enrichment for survey in mapper(self.survey, tracks))

    def windows(self, tracks: list[Attribute], replicated: bool, mapper: Mapper) -> tuple[pl.DataFrame, SiteKind]:
        if not replicated and self.has_enrichment(tracks, mapper):
            parts = zip(*(self.survey(track).standing for track in tracks), strict=True)
            return Standing(*map(np.concatenate, parts)).places(self.grid), "windows"
        pool = self.pool(tracks, mapper)
        background = windows.background_of(pool)
        if replicated and windows.has_enrichment(pool, background):
            return windows.standing_out(pool, background, windows.IN_THE_POOL).places(self.grid), "windows"
        return self.grid.places(np.flatnonzero(pool > 0)), "all windows"
