"""Measured and predicted values over one stretch, on one scale and in colours that are never swapped."""

from typing import Any

import numpy as np
import polars as pl

from analysis.pages.sections import Figure
from analysis.plots import figures

POINTS = 600
MEASURED, PREDICTED = figures.INK, figures.PALETTE[1]


def thinned(rows: pl.LazyFrame, chrom: str, start: int, end: int, *columns: str) -> pl.DataFrame:
    """The rows in a stretch, as means where many share a point."""
    here = rows.filter(pl.col("chrom") == chrom, pl.col("start") < end, pl.col("end") > start)
    point = (pl.col("start") - start) * POINTS // (end - start)
    spans = pl.col("start").min(), pl.col("end").max()
    return here.group_by(point.alias("point")).agg(*spans, pl.col(*columns).mean()).sort("start").collect()


def segments(rows: pl.DataFrame, column: str, name: str, colour: str, **line: Any) -> dict[str, Any]:
    """A level line over each row, joined to the next unless there is a gap between them."""
    x, y = [], []
    apart = (rows["start"].shift(-1) != rows["end"]).fill_null(True)
    for (start, end, value), breaks in zip(rows.select("start", "end", column).iter_rows(), apart, strict=True):
        x += [start, end] + [None] * breaks
        y += [value, value] + [None] * breaks
    # Rows much narrower than the stretch, such as single sites, would not show as lines.
    sparse = rows.height and 50 * np.median(rows["end"] - rows["start"]) < np.median(np.diff(rows["start"], prepend=0))
    style = {"line": {"color": colour, "width": 1.3, **line}, "marker": {"color": colour, "size": 4}}
    return {"type": "scatter", "mode": "markers" if sparse else "lines", "x": x, "y": y, "name": name, **style}


def overlay(traces: list[dict[str, Any]], target: str, chrom: str, start: int, end: int, help_line: str) -> Figure:
    layout = {
        "xaxis": figures.axis(chrom, range=[start, end], tickformat=",d", showgrid=False, nticks=7, fixedrange=True),
        "yaxis": figures.axis(figures.shortened(target), fixedrange=True),
        "margin": {"l": 55, "r": 35, "t": 30, "b": 55},
        "showlegend": True,
        "height": 300,
    }
    return Figure("Measured and predicted", traces, layout, help=help_line)
