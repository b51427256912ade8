"""Transforms that need a whole attribute, and not just its value at one base."""

from dataclasses import replace

import numpy as np
import polars as pl

from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.track import Floats, Ints, mid_ranks

WIDE_GAP = 20
"""Times the median distance from one row's start to the next."""


def averaged(attribute: Attribute, count: int) -> Attribute:
    """Each `count` consecutive rows as one that spans them. A group ends early at an unusually wide gap."""
    if attribute.kind != "signal":
        raise InputError(f"{attribute.name} is not a signal, so its rows cannot be averaged.")
    attribute.require_decided()
    start, end, length = pl.col("start"), pl.col("end"), pl.col("end") - pl.col("start")
    # With zero gaps a missing row must stay a row, or its bases would turn into zeros.
    alone = pl.col("value").is_nan()
    rows = attribute.frame() if attribute.gaps == "zero" else attribute.frame().filter(~alone)
    rows = rows.with_columns(same=pl.col("chrom").eq_missing(pl.col("chrom").shift()))
    widest = WIDE_GAP * (rows.select(start.diff().filter("same").quantile(0.5, "lower")).item() or 1)
    breaks = ~pl.col("same") | (start - end.shift() > widest) | alone | alone.shift()
    bases = end.last() - start.first() if attribute.gaps == "zero" else length.sum()
    groups = (
        rows.with_columns(run=breaks.fill_null(True).cum_sum())
        .with_columns(group=pl.int_range(pl.len()).over("run") // count)
        .group_by("run", "group", maintain_order=True)
        .agg(pl.col("chrom").first(), start.first(), end.last(), value=(pl.col("value") * length).sum() / bases)
    )
    made = from_frame(attribute.name, groups.drop("run", "group"), attribute.genome)
    note = f"Each {count:,} consecutive rows are averaged, but not across a gap of more than {widest:,.0f} bases."
    return replace(
        attribute,
        track=made.track,
        spans=made.spans,
        table=None,
        columns=(),
        source_rows=0,
        site_reads=None,
        meaning=attribute.meaning.averaged(),
        remarks=(*attribute.remarks, note),
    )


def z_scores(values: Floats, weights: Ints) -> Floats:
    """Standard scores over the bases with data."""
    known = ~np.isnan(values)
    if not known.any() or values[known].min() == values[known].max():
        return np.full(len(values), np.nan)
    scaled = np.ldexp(values, -np.frexp(np.abs(values[known]).max())[1])  # exactly, so that no square overflows
    centred = scaled - np.average(scaled[known], weights=weights[known])
    return centred / np.sqrt(np.average(centred[known] ** 2, weights=weights[known]))


def ranks(values: Floats, weights: Ints) -> Floats:
    """The share of the bases with data that have a lower value, plus half of those with the same."""
    known = ~np.isnan(values)
    _, level = np.unique(values[known], return_inverse=True)
    bases = np.bincount(level, weights[known])
    out = np.full(len(values), np.nan)
    out[known] = (mid_ranks(bases) / bases.sum())[level]
    return out
