"""A comparison's findings as tables."""

import numpy as np
import polars as pl

from analysis.kinds.compare import sample_checks
from analysis.kinds.compare.groups import Groups
from analysis.kinds.compare.sample_checks import Likeness
from analysis.kinds.compare.sites import Prepared
from analysis.methods.differences.design import Design
from analysis.methods.differences.facts import Assay
from analysis.methods.differences.measuring import in_use
from analysis.methods.differences.scaling import relative
from analysis.methods.differences.study import DOMAIN, Calls, Study
from attributes import intervals, kernels
from attributes.attribute import Attribute
from attributes.layout import Layout
from attributes.track import Floats

MOST_POINTS = 2_000
"""Of the called sites, and as many of the others, in a scatter plot."""


def mean_of(levels: Floats, weights: Floats) -> Floats:
    """Of each row, over the samples with data."""
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(levels) @ weights / (np.isfinite(levels) @ weights)


def group_means(levels: Floats, design: Design) -> Floats:
    """Shape (2, regions). Samples count as they do toward the effect, or the two means could contradict it."""
    means = np.empty((2, len(levels)))
    patterns, which = np.unique(np.isfinite(levels), axis=0, return_inverse=True)
    for number, has_data in enumerate(patterns):
        rest, rows = design.take(design.pooled(has_data) > 0), which.ravel() == number
        say = rest.members @ (rest.say.round(12) / rest.pooled(has_data))
        for side, sign in enumerate((1, -1)):
            means[side, rows] = mean_of(levels[rows], rest.sides[side] * np.maximum(sign * say, 0))
    return means


def regions_of(
    study: Study, calls: Calls, found: pl.DataFrame, design: Design, groups: Groups
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The tables `regions` and `levels`."""
    effects, levels = study.described(found, calls, design)
    is_second = calls.tests.effect[found["best"].to_numpy()] < 0
    is_domain = (pl.col("end") - pl.col("start") >= DOMAIN) & (pl.col("sites") > 1)
    places = found.select("chrom", "start", "end")
    mean_first, mean_second = group_means(levels, design)
    regions = found.select(
        *places.columns,
        effect=effects,
        q="q",
        higher=pl.Series(groups.names).gather(is_second.astype(int)),
        kind=pl.when(is_domain).then(pl.lit("domain")).otherwise(pl.lit("region")),
        mean_first=mean_first,
        mean_second=mean_second,
        sites=pl.col("sites").cast(pl.Int64),
    )
    rows, samples = np.divmod(np.arange(levels.size), levels.shape[1])
    names, labels = pl.Series([track.name for track in groups.tracks]), pl.Series(groups.labels)
    by_sample = {"sample": names.gather(samples), "group": labels.gather(samples), "level": levels.ravel()}
    return regions, places[rows].hstack(pl.DataFrame(by_sample))


def tested_of(study: Study, calls: Calls) -> pl.DataFrame:
    means = mean_of(study.model.levels, np.ones(len(study.factors)))
    numbers = {"effect": calls.tests.effect, "p": calls.tests.p, "q": calls.q, "mean": means}
    table = pl.concat([study.sites[:, :3], pl.DataFrame(numbers), study.sites[:, 3:]], how="horizontal")
    return table.filter(~np.isnan(calls.tests.p))


def unchanged_of(tested: pl.DataFrame, regions: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """The tested sites, joined where they touch, but for those that hold a call."""
    axis = layout.axis()
    sites = axis.frame(*intervals.union(*axis.place(tested)[1:]).joined()[:2])
    return sites.filter(~intervals.rows_overlapping(sites, regions))


def points_of(tested: pl.DataFrame, rate: float) -> pl.DataFrame:
    """Few enough to draw: the strongest calls, and an even sample of the other calls and of the other sites."""
    called, others = (
        tested.filter(pl.col("q") <= rate).sort("p", maintain_order=True),
        tested.filter(pl.col("q") > rate),
    )
    strongest = MOST_POINTS // 4
    thinned = [rows.gather_every(rows.height // MOST_POINTS + 1) for rows in (called[strongest:], others)]
    return pl.concat([called[:strongest], *thinned])


def total_in_sites(study: Study, layout: Layout) -> Floats:
    """Each sample's counts in the tested sites. Those that touch are measured as one, so that no read counts twice.

    Of a table it is all rows, since those in given regions may all be lost in one group.
    """
    if study.model.unpicked is not None:
        return study.model.unpicked.sum(0)
    axis = layout.axis()
    merged = intervals.union(*axis.place(study.sites)[1:]).joined()
    if study.measure and study.kind != "all windows" and merged.rows < study.sites.height:
        return study.measure(axis.frame(merged.starts, merged.ends)).counts.sum(0)
    return study.model.counts.sum(0)


def coverage_per_fragment(track: Attribute, layout: Layout) -> float:
    """Fragments are what is counted, but coverage is what is drawn. It grows with their length, or is per million."""
    if not track.fragments:
        return 1.0
    covered = sum(kernels.sums(block.track(track), *block.extent[:2]).sum() for block in layout.blocks)
    return covered / in_use(track, layout)


def samples_of(groups: Groups, assay: Assay, ready: Prepared, alike: Likeness, layout: Layout) -> pl.DataFrame:
    tracks, study = groups.tracks, ready.study
    depths, shares, methylation = np.full((3, len(tracks)), np.nan)
    if assay == "methylation":
        depths = np.array([sample_checks.depth_of(track) for track in tracks])
        methylation = np.array([sample_checks.mean_methylation(track) for track in tracks])
    elif ready.scaled:
        in_sites, library = total_in_sites(study, layout), ready.scaled.sizes.get("library")
        if assay != "coverage":
            depths = in_sites if library is None else library
        if library is not None and study.kind != "all windows":
            shares = np.minimum(in_sites / library, 1)
    columns = {
        "sample": [track.name for track in tracks],
        "group": groups.labels,
        "depth": depths,
        "in_peaks": shares,
        "methylation": methylation,
        "factor": study.factors / relative(np.array([coverage_per_fragment(track, layout) for track in tracks])),
        "pc1": alike.components[:, 0].round(8),
        "pc2": alike.components[:, 1].round(8),
        "warning": pl.Series(sample_checks.problems(alike, depths, shares, groups), dtype=pl.String),
    }
    return pl.DataFrame(columns)


def correlations_of(groups: Groups, alike: Likeness) -> pl.DataFrame:
    names, (a, b) = pl.Series([track.name for track in groups.tracks]), np.triu_indices(len(groups.tracks), 1)
    return pl.DataFrame({"a": names.gather(a), "b": names.gather(b), "r": alike.r[a, b].round(10)})
