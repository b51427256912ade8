"""Measured and predicted values over one stretch, on one scale and in colours that are never swapped."""

import numpy as np
import polars as pl

from analysis.pages.sections import Figure
from analysis.plots import figures
from analysis.plots.curves import Curve, curves
from attributes.intervals import touching

POINTS = 600
MEASURED, PREDICTED = figures.INK, figures.PALETTE[1]


def thinned(rows: pl.LazyFrame, chrom: str, start: int, end: int, *columns: str) -> pl.DataFrame:
    """The rows in a stretch, as means where many share a point."""
    here = rows.filter(touching(chrom, start, end))
    point = (pl.col("start") - start) * POINTS // (end - start)
    spans = pl.col("start").min(), pl.col("end").max()
    return here.group_by(point.alias("point")).agg(*spans, pl.col(*columns).mean()).sort("start").collect()


def segments(rows: pl.DataFrame, column: str, name: str, colour: str) -> Curve:
    """A level line over each row, joined to the next unless there is a gap between them."""
    starts, ends, values = (rows[key].to_numpy() for key in ("start", "end", column))
    before_gap = np.flatnonzero(np.append(starts[1:], -1) != ends)
    x, y = (
        np.insert(points.astype(float), 2 * before_gap + 2, np.nan)
        for points in (np.column_stack([starts, ends]).ravel(), values.repeat(2))
    )
    # Rows much narrower than the stretch, such as single sites, would not show as lines.
    sparse = rows.height and 50 * np.median(ends - starts) < np.median(np.diff(starts, prepend=0))
    return Curve(x, y, name, colour, "markers" if sparse else "lines", line={"width": 1.3}, marker={"size": 4})


def overlay(drawn: list[Curve], target: str, chrom: str, start: int, end: int, help_line: str) -> Figure:
    x_axis = figures.axis(chrom, range=[start, end], tickformat=",d", showgrid=False, nticks=7, fixedrange=True)
    y_axis = figures.axis(figures.shortened(target), fixedrange=True)
    figure = curves("Measured and predicted", drawn, x_axis, y_axis, height=300, help=help_line)
    figure.layout["margin"] = {"l": 55, "r": 35, "t": 30, "b": 55}
    for trace in figure.data:
        del trace["hovertemplate"]  # It would round positions to four digits.
    return figure
