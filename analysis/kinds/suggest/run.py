"""Discretise the signal, measure every stretch, and pick some."""

from dataclasses import replace

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work
from analysis.kinds.suggest import Params
from analysis.kinds.suggest.outputs import Summary
from analysis.kinds.suggest.wording import headline, methods
from analysis.methods.observations import choose_sites
from analysis.methods.series import Series, overview_cells, require_variation, series_of
from analysis.stats import densities, sampling
from analysis.text.tables import ranked_bed
from attributes import intervals
from attributes.build import from_frame
from attributes.errors import InputError, counted
from attributes.sites import Sites


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    signal = inputs.one(params.signal)
    sites = choose_sites(signal, work.layout, params.bin_size)
    series = candidates(params, sites, inputs, work)
    require_variation(series.values, signal.name)
    work.progress(0.4, "Measuring stretches")
    symbols = densities.cells_of(series.values, densities.cell_edges(series.values, params.levels))
    stretches = sampling.measure(symbols, series.bounds, params.length)
    picked = sampling.pick(stretches, params.scheme, params.count, work.rng)
    firsts = stretches.firsts[picked]
    suggested = series.frame(
        firsts,
        firsts + params.length - 1,
        rank=np.arange(1, len(picked) + 1),
        entropy=stretches.entropy[picked],
        divergence=stretches.divergence[picked],
    )
    counts, edges = np.histogram(stretches.entropy, 40, (0, np.log2(min(params.levels, params.length)) + 1e-9))
    summary: Summary = {
        "suggested": len(picked),
        "bases": int((suggested["end"] - suggested["start"]).sum()),
        "observations": len(series),
        "candidates": len(stretches.firsts),
        "unit": sites.name,
        "bin_size": sites.bin_size,
        "max_gap": series.max_gap,
        "mean_entropy": stretches.entropy[picked].mean(),
        "overall_entropy": stretches.entropy.mean(),
    }
    notes = []
    if len(picked) < params.count:
        notes.append(f"Only {len(picked):,} of {params.count:,} stretches fit without overlap. Lower length for more.")
    regions = from_frame(f"{signal.name} suggested", suggested[:, :3], work.layout.genome, "zero")
    return Result(
        headline=headline(signal.name, summary, params),
        methods=methods(signal.name, sites, summary, params),
        summary=summary,
        tables={
            "suggested": suggested,
            "_entropies": pl.DataFrame({"lower": edges[:-1], "upper": edges[1:], "count": counts}),
            "_cells": overview_cells(series.take(stretches.firsts), stretches.entropy),
        },
        tracks={"suggested.bed": regions},
        files={"suggested.bed": ranked_bed(suggested)},
        notes=notes,
    )


def candidates(params: Params, sites: Sites, inputs: Inputs, work: Work) -> Series:
    """The observations outside what is excluded or validated already, in chains that do not reach over either."""
    signal = inputs.one(params.signal)
    series = series_of(signal, sites, params.max_gap, work)
    for regions in inputs.many(params.validated) + inputs.many(params.exclude):
        avoided = series.axis.covered(regions)
        series = series.take(np.flatnonzero(~intervals.overlaps(series.starts, series.ends, avoided)))
        # A stretch must not reach over such a region, even one that holds no observation.
        passed = np.searchsorted(avoided.starts, series.starts)
        series = replace(series, begins=series.begins | (np.diff(passed, prepend=0) > 0))
    longest = int(np.diff(series.bounds).max(initial=0))
    if longest < params.length:
        raise InputError(
            f"length: the longest unbroken stretch that is left of {signal.name} has "
            f"{counted(longest, 'data point')}, not {params.length:,}. Lower length, or raise max_gap."
        )
    return series
