"""One track against another, as `correlate` lists it: the comparison without replicates, in the first track's units."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from analysis.engine.work import Mapper
from analysis.methods.correlation.facts import Scale
from analysis.methods.differences.amounts import Amounts
from analysis.methods.differences.assays import distinct_marks, shared_assay, with_zeros
from analysis.methods.differences.choice import modelled
from analysis.methods.differences.count_model import Counts
from analysis.methods.differences.design import Design
from analysis.methods.differences.facts import Assay
from analysis.methods.differences.measuring import measured
from analysis.methods.differences.shifts import clear_shift, needs_yardstick
from analysis.methods.differences.study import Study
from analysis.methods.differences.survey import Surveyor
from analysis.stats import ranks, site_fits
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.track import Floats

LISTED = 10
DESCRIBED_BASES = 10_000
"""Two methylomes without a single run that differs are described in bins of this size."""
WIDEST_RATIO = 2**10
"""Against a mean of zero."""
SCHEMA = {
    **dict.fromkeys(("a", "b", "chrom"), pl.String),
    **dict.fromkeys(("start", "end"), pl.Int64),
    **dict.fromkeys(("log2_ratio", "q"), pl.Float64),
    "direction": pl.String,
    "size": pl.Int64,
    **dict.fromkeys(("mean_a", "mean_b", "difference"), pl.Float64),
}


class Differences(NamedTuple):
    scale: Scale | None
    """None if the two were not compared."""
    tables: dict[str, pl.DataFrame]
    enrichment_ratio: float | None = None
    """How many times as far above its background the first track's typical site stands, if that was scaled away."""


NOT_COMPARED = Differences(
    None, {"differences": pl.DataFrame(schema=SCHEMA), "largest_changes": pl.DataFrame(schema=SCHEMA).drop("q")}
)


def study_of(
    tracks: list[Attribute],
    assay: Assay,
    given: pl.DataFrame | None,
    surveyor: Surveyor,
    rate: float,
    seed: int,
    mapper: Mapper,
) -> tuple[Study, float | None]:
    """And a clear shift of all sites, in log2, if it is scaled away."""
    tracks = with_zeros(tracks) if assay == "coverage" else tracks
    surveyor = surveyor if assay in ("methylation", "table") else surveyor.for_pair(tracks)
    design, rng = Design.plain([True, False]), np.random.default_rng(seed)
    in_bins_of = partial(modelled, tracks, assay, given, design, surveyor, rng, mapper)
    found = in_bins_of(None)
    if assay == "methylation" and isinstance(found, Study) and not found.sites.height:
        found = in_bins_of(DESCRIBED_BASES)
    if not isinstance(found, Amounts):
        return found, None
    typical = found.sizes["sites"]
    depths = next(found.sizes[way] for way in ("background", "library", "sites") if way in found.sizes)
    shift = clear_shift(typical, depths, design)
    has_moved = needs_yardstick(shift, found, typical, design, rate)
    return with_hopeful_sites(found.scaled(depths if has_moved else typical)), None if has_moved else shift


def with_hopeful_sites(study: Study[Counts]) -> Study[Counts]:
    """The same, but of a whole genome's windows only those are fitted that could be called or listed."""
    if study.kind != "all windows":
        return study
    counts, sizes = study.model.counts, study.model.sizes
    x, y = (counts[:, sample] / sizes[sample] + site_fits.PRIOR_COUNT / sizes.mean() for sample in (0, 1))
    effects = np.abs(np.log2(x / y))
    least = min(study.least, effects[ranks.largest(effects, LISTED)[-1]])
    return replace(study, model=replace(study.model, only=effects >= 0.9 * least))


def differences(
    a: Attribute, b: Attribute, given: pl.DataFrame | None, surveyor: Surveyor, rate: float, seed: int, mapper: Mapper
) -> Differences:
    assay = shared_assay([a, b])
    if not assay or len(distinct_marks([a, b])) > 1:
        return NOT_COMPARED
    try:
        study, shift = study_of([a, b], assay, given, surveyor, rate, seed, mapper)
    except InputError:  # They share no site, which leaves their correlation worth reporting.
        return NOT_COMPARED
    design = Design.plain([True, False])
    calls = study.calls(design, rate)
    scale: Scale = "points" if assay == "methylation" else "standard" if assay == "signed" else "ratio"
    lengths = (study.sites["end"] - study.sites["start"]).to_numpy()

    def table(places: pl.DataFrame, best: np.ndarray, levels: Floats) -> pl.DataFrame:
        if scale == "points":  # Plain means, which are the same whether or not the files have reads.
            levels = measured([a, b], places, surveyor.grid.layout, mapper)[0] * study.factors
        x, y = levels.T / (study.factors[0] if scale == "ratio" else 1)
        floor = np.maximum(x, y) / WIDEST_RATIO
        change = {"log2_ratio": np.log2(np.maximum(x, floor) / np.maximum(y, floor))} if scale == "ratio" else {}
        rows = places.with_columns(
            a=pl.lit(a.name),
            b=pl.lit(b.name),
            direction=pl.Series(["low", "high"]).gather((calls.tests.effect[best] > 0).astype(int)),
            size=lengths[best],
            mean_a=x,
            mean_b=y,
            **(change or {"difference": x - y}),
        )
        return pl.concat([pl.DataFrame(schema=SCHEMA), rows], how="diagonal_relaxed").select(*SCHEMA)

    found = study.regions(calls, rate)
    called = table(found, found["best"].to_numpy(), study.described(found, calls, design)[1])
    largest = ranks.largest(np.nan_to_num(np.abs(calls.tests.effect)), LISTED)
    largest = largest[np.abs(calls.tests.effect[largest]) > 1e-6]
    changes = table(study.sites[largest], largest, study.model.levels[largest]).drop("q")
    return Differences(scale, {"differences": called, "largest_changes": changes}, shift and 2**shift)
