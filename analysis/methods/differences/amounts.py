"""Studies of reads, count tables, coverage and other signals."""

from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from analysis.engine.work import Mapper
from analysis.methods.differences import scaling, windows
from analysis.methods.differences.assays import are_counted_regions
from analysis.methods.differences.facts import Assay, SiteKind
from analysis.methods.differences.models import Counts, Levels
from analysis.methods.differences.study import Study
from analysis.methods.differences.windows import Background, Grid, Standing
from analysis.text import words
from attributes import intervals, kernels
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.layout import Layout
from attributes.track import Floats, as_ints

GIVEN: SiteKind = "given"
REACH = 2
"""Calls join across so many windows."""
FAR_QUIETER = 0.1
"""Without replicates, the steps are the only guard against calling single reads, so they shrink only below this."""
LEAST_READS = 8
"""In all samples together. With fewer, a window could not be called."""
PAIR_DISPERSION = 0.01, 0.08
"""The bounds of the dispersion between two single samples, which must not be learned from their real differences."""
PAIR_LEAST, PEAK_PAIR_LEAST = 1.0, 2.0
"""The least effect without replicates: twofold, and fourfold at peaks, whose heights vary that much between IPs."""


class NothingToTest(InputError):
    def __init__(self) -> None:
        super().__init__(
            "No site has data in all samples. Check their chromosome names and assembly, the regions and any masks."
        )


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

    def survey(self, track: Attribute, means: Floats | None = None) -> Survey:
        if (key := (track.name, track.gaps)) not in self.known:
            means = self.grid.means(track) if means is None else means
            background = windows.background_of(means)
            standing = windows.standing_out(means, background, windows.IN_ONE_TRACK)
            lower = windows.standing_out(means, background, windows.IN_THE_POOL)
            is_enriched = windows.has_enrichment(means, background, lower)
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
        reads = means @ [1 / survey.background.step for survey in surveys]
        if np.count_nonzero(reads > 0) < windows.LEAST_STANDING:
            return np.zeros(len(tracks))
        return means[reads <= np.median(reads[reads > 0])].mean(0)

    def windows(self, tracks: list[Attribute], replicated: bool, mapper: Mapper) -> tuple[pl.DataFrame, SiteKind]:
        if not replicated and any(survey.has_enrichment for survey in mapper(self.survey, tracks)):
            parts = zip(*(self.survey(track).standing for track in tracks), strict=True)
            return Standing(*map(np.concatenate, parts)).places(self.grid), "windows"
        pool = self.pool(tracks, mapper)
        background = windows.background_of(pool)
        standing = windows.standing_out(pool, background, windows.IN_THE_POOL)
        if replicated and windows.has_enrichment(pool, background, standing):
            return standing.places(self.grid), "windows"
        return self.grid.places(np.flatnonzero(pool > 0)), "all windows"


def measured(
    tracks: list[Attribute], sites: pl.DataFrame, layout: Layout, mapper: Mapper, *, as_coverage: bool = False
) -> tuple[Floats, Floats]:
    """Sites by tracks: the fragments that touch each site, or the mean over it. And the bases that all tracks have."""
    values, bases = np.full((len(tracks), sites.height), np.nan), np.full((len(tracks), sites.height), 0.0)
    placed = [(block, tuple(map(as_ints, block.place(sites)))) for block in layout.blocks]

    def fill(number: int) -> None:
        track = tracks[number]
        for block, (rows, starts, ends) in placed:
            if not len(rows):
                continue
            if track.fragments and not as_coverage:
                values[number, rows], bases[number, rows] = block.fragments(track, starts, ends), ends - starts
            else:
                counted = np.empty(len(rows))
                values[number, rows] = kernels.counted_means(block.track(track), starts, ends, counted)
                bases[number, rows] = counted

    mapper(fill, range(len(tracks)))
    return np.ascontiguousarray(values.T), bases.min(0)


def unmasked(sites: pl.DataFrame, layout: Layout) -> np.ndarray:
    """Whether each site is on a chromosome in use, touches what is included, and does not touch what is excluded."""
    kept = np.zeros(sites.height, bool)
    for block in layout.blocks:
        rows, starts, ends = block.place(sites)
        kept[rows] = starts < ends
        if block.include:
            kept[rows] &= intervals.overlaps(starts, ends, block.covered(block.include))
        if block.exclude:
            kept[rows] &= ~intervals.overlaps(starts, ends, block.covered(block.exclude))
    return kept


def table_rows(tracks: list[Attribute]) -> tuple[pl.DataFrame, Floats]:
    """The regions of count tables, which may overlap, and their counts."""
    tables = [track.regions(every=True) for track in tracks]
    sites = tables[0].select(pl.col("chrom").cast(pl.String), "start", "end")
    for track, rows in zip(tracks, tables, strict=True):
        if not sites.equals(rows.select(pl.col("chrom").cast(pl.String), "start", "end")):
            raise InputError(
                f"{track.name} and {tracks[0].name} are counted in different regions. Count all samples in the same "
                "ones, or compare their reads."
            )
    values = np.column_stack([rows["value"].to_numpy() for rows in tables]).astype(float)
    repeats = sites.select(pl.all_horizontal(pl.all() == pl.all().shift()).fill_null(False)).to_series().to_numpy()
    if len(unlike := np.flatnonzero(repeats[1:] & (values[1:] != values[:-1]).any(1))):
        place = words.position(*sites.row(int(unlike[0])))
        raise InputError(f"{place} is in several rows with different counts. Add them up, or keep one.")
    return sites.filter(~repeats), values[~repeats]


@dataclass(frozen=True)
class Amounts:
    """A study of counts, and what its samples' sizes could be."""

    study: Study[Counts]
    steps: Floats
    """What a count is in each track's own unit, summed over bases. 1 for reads."""
    sizes: dict[str, Floats]
    """By way of scaling, in counts."""

    def scaled(self, sizes: Floats) -> Study[Counts]:
        study, sizes = self.study, scaling.relative(sizes)
        measure = study.measure
        return replace(
            study,
            model=replace(study.model, sizes=sizes),
            measure=measure and (lambda places: replace(measure(places), sizes=sizes)),
            factors=1 / (scaling.relative(self.steps) * sizes),
        )


@dataclass(frozen=True)
class Counter:
    """Turns what the tracks hold at some sites into counts."""

    steps: Floats | None
    """Of coverage: what one count is in each track's own unit, summed over bases. Reads are counts already."""

    def counts(self, values: Floats, bases: Floats) -> Counts:
        values, ones = np.nan_to_num(values), np.ones(values.shape[1])
        if self.steps is None:
            return Counts(values, ones, True, np.ones(len(values)))
        units = np.exp(np.log(self.steps).mean()) / np.maximum(bases, 1)
        return Counts(values * bases[:, None] / self.steps, ones, False, units)

    def refined(self, values: Floats, bases: Floats, replicated: bool) -> "Counter":
        """With smaller steps, if the samples agree better than that: a background that all share is no noise."""
        if self.steps is None:
            return self
        counts = self.counts(values, bases).counts
        noise = scaling.noise_of(counts, scaling.typical_sizes(counts))
        return Counter(self.steps * max(noise, 1e-4)) if noise < (1 if replicated else FAR_QUIETER) else self


def with_signal(values: Floats) -> np.ndarray:
    """Whether each site has data in all samples, and more than zero in one."""
    if not (kept := values.sum(1) > 0).any():
        raise NothingToTest
    return kept


def table_amounts(tracks: list[Attribute], given: pl.DataFrame | None, layout: Layout, replicated: bool) -> Amounts:
    """At the table's own rows, or those of them that touch the given regions."""
    sites, values = table_rows(tracks)
    kept = unmasked(sites, layout) & (True if given is None else intervals.rows_overlapping(sites, given))
    kept[kept] = with_signal(values[kept])
    ones, counts = np.ones(len(tracks)), values[kept]
    are_reads = not (counts % 1).any()
    # Normalised counts may be in any unit, in which the prior count must still be small.
    step = 1.0 if are_reads else float(np.median(counts[counts > 0])) / 50
    model = Counts(counts / step, ones, are_reads, np.full(len(counts), step))
    study = Study(sites.filter(kept), "given", model, None, least=0 if replicated else PAIR_LEAST)
    return Amounts(study, ones, {"sites": scaling.typical_sizes(model.counts), "none": ones})


def amounts_of(
    tracks: list[Attribute],
    assay: Assay,
    given: pl.DataFrame | None,
    surveyor: Surveyor,
    replicated: bool,
    mapper: Mapper,
) -> Amounts:
    """At a table's rows, at the given regions, or else at windows."""
    layout, size = surveyor.grid.layout, surveyor.grid.size
    if assay == "table":
        return table_amounts(tracks, given, layout, replicated)
    sites, kind = surveyor.windows(tracks, replicated, mapper) if given is None else (given, GIVEN)
    values, bases = measured(tracks, sites := sites.filter(unmasked(sites, layout)), layout, mapper)
    backgrounds = [survey.background for survey in mapper(surveyor.survey, tracks)]
    kept = with_signal(values)
    counter = Counter(np.array([background.step * size for background in backgrounds]) if assay == "coverage" else None)
    counter = counter.refined(values[kept], bases[kept], replicated)
    if kind != GIVEN and (enough := kept & (counter.counts(values, bases).counts.sum(1) >= LEAST_READS)).any():
        kept = enough

    def measure(places: pl.DataFrame) -> Counts:
        return counter.counts(*measured(tracks, places, layout, mapper))

    model = counter.counts(values[kept], bases[kept])
    study = Study(sites.filter(kept), kind, model, measure, REACH * size + 1, 0 if replicated else PAIR_LEAST)
    levels, _, means, extents, _ = np.array(backgrounds).T
    steps = np.ones(len(tracks)) if counter.steps is None else counter.steps
    libraries = np.array([track.fragments.library_size for track in tracks if track.fragments], float)
    if assay == "coverage":
        libraries = means * extents.min() * size / steps
    sizes = {"sites": scaling.typical_sizes(model.counts), "library": libraries, "none": 1 / steps}
    sizes["background"] = libraries * (levels > 0) * surveyor.background_levels(tracks) / np.maximum(means, 1e-300)
    amounts = Amounts(study, steps, {way: found for way, found in sizes.items() if found.all()})
    return between_peaks(amounts, tracks, surveyor) if kind == "windows" and not replicated else amounts


def between_peaks(amounts: Amounts, tracks: list[Attribute], surveyor: Surveyor) -> Amounts:
    """Without replicates, the scale and the noise come from the peaks that all tracks have."""
    study = amounts.study
    shared = reduce(np.intersect1d, (surveyor.survey(track).standing.narrow for track in tracks))
    counts = study.model.counts[intervals.rows_overlapping(study.sites, surveyor.grid.places(shared))] + 0.5
    sizes, dispersion = amounts.sizes.get("background", amounts.sizes["sites"]), PAIR_DISPERSION[1]
    if len(shared) >= windows.LEAST_STANDING / 2 and len(counts):
        logs = np.log(counts) - np.log(counts).mean(1, keepdims=True)
        sizes = np.exp(np.median(logs, 0))
        dispersion = float(np.clip(2 * (1.4826 * np.median(np.abs(logs - np.log(sizes)))) ** 2, *PAIR_DISPERSION))
    study = replace(study, model=replace(study.model, dispersion=dispersion), least=PEAK_PAIR_LEAST)
    return replace(amounts, study=study, sizes=amounts.sizes | {"sites": sizes})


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
    kind: SiteKind = "all windows" if given is None else GIVEN
    return Study(sites, kind, measure(sites), measure, grid.size + 1, 0 if replicated else 1, factors=1 / spreads)
