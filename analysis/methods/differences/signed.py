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
from analysis.methods.differences.windows import Grid
from attributes.attribute import Attribute
from attributes.track import Floats

PEAK_DEVIATIONS, MOST_IN_PEAKS = 3, 0.25


def signed_study(
    tracks: list[Attribute], given: pl.DataFrame | None, grid: Grid, replicated: bool, mapper: Mapper
) -> Study[Levels]:
    """Each track is centred on its median. Without replicates, it is also divided by its standard deviation."""
    if given is None and are_counted_regions(tracks):
        given = tracks[0].regions().select(pl.col("chrom").cast(pl.String), "start", "end")

    def overview(track: Attribute) -> tuple[np.ndarray, float, float]:
        means = grid.means(track)
        known = means[has_data := ~np.isnan(means)]
        if not len(known):
            raise NothingToTest
        return np.packbits(has_data), np.median(known), 1.0 if replicated else known.std() or 1.0

    has_data, centres, spreads = map(np.array, zip(*mapper(overview, tracks), strict=True))

    def measure(places: pl.DataFrame) -> Levels:
        values = (measured(tracks, places, grid.layout, mapper)[0] - centres) / spreads
        return Levels(values, np.isfinite(values) * 1.0, False)

    sites = grid.places(np.flatnonzero(np.unpackbits(np.bitwise_and.reduce(has_data)))) if given is None else given
    sites = sites.filter(unmasked(sites, grid.layout))
    kind: SiteKind = "all windows" if given is None else "given"
    study = Study(sites, kind, measure(sites), measure, grid.size + 1, 0 if replicated else 1, factors=1 / spreads)
    return replace(study, weights=toward_peaks(study.model.levels)) if replicated and given is None else study


def toward_peaks(levels: Floats) -> Floats | float:
    """Weights that spend half of the error rate on the windows that stand out in the mean of all samples."""
    means = levels.mean(1)
    stands_out = means > PEAK_DEVIATIONS * noise_in(means)
    share = stands_out.mean()
    return np.where(stands_out, 0.5 / share, 0.5 / (1 - share)) if 0 < share < MOST_IN_PEAKS else 1.0


def noise_in(centred: Floats) -> float:
    """A standard deviation from the values below the median, which peaks do not touch."""
    return float(np.sqrt(2 * np.mean(np.minimum(centred, 0) ** 2)))
