"""Studies of reads, count tables and coverage."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from analysis.engine.work import Mapper
from analysis.methods.differences import scaling
from analysis.methods.differences.count_model import Counts
from analysis.methods.differences.design import Design
from analysis.methods.differences.facts import Assay, SiteKind
from analysis.methods.differences.measuring import NothingToTest, in_use, measured, table_rows, unmasked
from analysis.methods.differences.shapes import whole_peaks
from analysis.methods.differences.study import Study
from analysis.methods.differences.survey import Surveyor
from attributes import intervals
from attributes.attribute import Attribute
from attributes.layout import Layout
from attributes.track import Floats

GIVEN: SiteKind = "given"
REACH = 2
"""Calls join across so many windows."""
FAR_QUIETER = 0.1
"""Without replicates, the steps are the only guard against calling single reads, so they shrink only below this."""
LEAST_READS = 8
"""In all samples together. With fewer, a window could not be called."""
LEAST_SITES = 100
"""Fewer given sites were probably picked for their differences, and cannot show what stays the same."""
PAIR_DISPERSION = 0.01, 0.08
"""The bounds of the dispersion between two single samples, which must not be learned from their real differences."""
MOST_PAIR_DISPERSION = 0.16
"""The same at given sites, without shared peaks to go by: samples that vary by 40%, as unrelated people do."""
PAIR_LEAST, PEAK_PAIR_LEAST = 1.0, 2.0
"""The least effect without replicates: twofold, and fourfold at peaks, whose heights vary that much between IPs."""


@dataclass(frozen=True)
class Amounts:
    """A study of counts, and what its samples' sizes could be."""

    study: Study[Counts]
    steps: Floats
    """What a count is in each track's own unit, summed over bases. 1 for reads."""
    sizes: dict[str, Floats]
    """By way of scaling, in counts."""
    are_picked: bool
    """Whether the sizes by "sites" come from too few given ones."""
    whole: "Amounts | None" = None
    """The sites that those sizes come from, if the given ones are a choice among them."""
    leanings: Floats | None = None
    """Of the sizes by "sites", which hold at peaks: toward those of the background, by each site's share of it."""

    def scaled(self, sizes: Floats) -> Study[Counts]:
        leanings = self.leanings if np.array_equal(sizes, self.sizes["sites"]) else None
        study, sizes = self.study, scaling.relative(sizes)
        measure = study.measure
        return replace(
            study,
            model=replace(study.model, sizes=sizes, leanings=leanings),
            measure=measure and (lambda places: replace(measure(places), sizes=sizes)),
            factors=1 / (scaling.relative(self.steps) * sizes),
        )


@dataclass(frozen=True)
class Counter:
    """Turns what the tracks hold at some sites into counts."""

    steps: Floats | None
    """Of coverage: what one count is in each track's own unit, summed over bases. Reads are counts already."""

    def counts(self, values: Floats, bases: Floats) -> Counts:
        values, ones = np.where(np.isnan(values), 0.0, values), np.ones(values.shape[1])
        if self.steps is None:
            return Counts(values, ones, True, np.ones(len(values)))
        units = np.exp(np.log(self.steps).mean()) / np.maximum(bases, 1)
        values *= bases[:, None]
        values /= self.steps
        return Counts(values, ones, False, units)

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
    """At the table's own rows, or those of them that touch the given regions. All rows set scale and noise."""
    sites, values = table_rows(tracks)
    kept = unmasked(sites, layout)
    kept[kept] = with_signal(values[kept])
    ones, counts = np.ones(len(tracks)), values[kept]
    are_reads = not (counts % 1).any()
    # Normalised counts may be in any unit, in which the prior count must still be small.
    step = 1.0 if are_reads else float(np.median(counts[counts > 0])) / 50
    model = Counts(counts / step, ones, are_reads, np.full(len(counts), step))
    if not replicated:
        model = replace(model, most_dispersion=MOST_PAIR_DISPERSION if are_reads else None, learns_tails=True)
    study = Study(sites.filter(kept), "given", model, None, least=0 if replicated else PAIR_LEAST)
    whole = Amounts(
        study, ones, {"sites": scaling.typical_sizes(model.counts), "none": ones}, len(counts) < LEAST_SITES
    )
    if given is None:
        return whole
    if not (picked := intervals.rows_overlapping(study.sites, given)).any():
        raise NothingToTest
    model = replace(model, counts=model.counts[picked], units=model.units[picked], unpicked=model.counts)
    return replace(whole, study=replace(study, sites=study.sites.filter(picked), model=model), whole=whole)


def amounts_of(
    tracks: list[Attribute],
    assay: Assay,
    given: pl.DataFrame | None,
    surveyor: Surveyor,
    design: Design,
    mapper: Mapper,
    *,
    keep_windows: bool,
) -> Amounts:
    """At a table's rows, at the given regions, or else at windows."""
    layout, size, replicated = surveyor.grid.layout, surveyor.grid.size, design.freedom > 0
    if assay == "table":
        return table_amounts(tracks, given, layout, replicated)
    sites, kind = surveyor.windows(tracks, replicated, mapper) if given is None else (given, GIVEN)
    sites = sites.filter(unmasked(sites, layout))
    if kind == "all windows" and assay == "coverage":
        values, bases = surveyor.grid.measured(tracks, sites, mapper)
    else:
        values, bases = measured(tracks, sites, layout, mapper)
    backgrounds = [survey.background for survey in mapper(surveyor.survey, tracks)]
    kept = with_signal(values)
    counter = Counter(np.array([background.step * size for background in backgrounds]) if assay == "coverage" else None)
    counter = counter.refined(values[kept], bases[kept], replicated)
    if kind != GIVEN and (enough := kept & (counter.counts(values, bases).counts.sum(1) >= LEAST_READS)).any():
        kept = enough

    def measure(places: pl.DataFrame) -> Counts:
        return counter.counts(*measured(tracks, places, layout, mapper))

    sites, model = sites.filter(kept), counter.counts(values[kept], bases[kept])
    may_join = kind == "windows" and replicated and not keep_windows
    if may_join and (peaks := whole_peaks(sites, model.counts, size, design, measure)) is not None:
        sites, kind, model = peaks, "whole peaks", measure(peaks)
    least = 0 if replicated else PEAK_PAIR_LEAST if kind == "windows" else PAIR_LEAST
    if kind != "windows" and not replicated:
        most = MOST_PAIR_DISPERSION if kind == GIVEN else PAIR_DISPERSION[1] + scaling.local_dispersion(model.counts)
        model = replace(model, most_dispersion=most, learns_tails=kind == GIVEN)
    study = Study(sites, kind, model, measure, REACH * size + 1, least)
    levels, _, means, extents, _ = np.array(backgrounds).T
    steps = np.ones(len(tracks)) if counter.steps is None else counter.steps
    if assay == "coverage":
        libraries = shared = means * extents.min() * size / steps
    else:
        libraries = np.array([in_use(track, layout) for track in tracks])
        shared = libraries * extents.min() / extents
    sizes = {"sites": scaling.typical_sizes(model.counts), "library": libraries, "none": 1 / steps}
    sizes["background"] = shared * (levels > 0) * surveyor.background_levels(tracks) / np.maximum(means, 1e-300)
    are_picked = kind == GIVEN and sites.height < LEAST_SITES
    return Amounts(study, steps, {way: found for way, found in sizes.items() if found.all()}, are_picked)
