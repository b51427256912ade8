"""Matrices as colours."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from analysis.pages.sections import Figure
from analysis.plots.figures import (
    BLUE_TO_RED,
    DIVERGING,
    INK,
    SEQUENTIAL,
    Spec,
    axis,
    categories,
    colour_bar,
    shortened,
)
from attributes.track import Floats

LEAST_SPAN = 0.1


def heatmap(
    title: str,
    values: Floats,
    columns: Sequence[Any],
    rows: Sequence[Any],
    label: str,
    *,
    limits: tuple[float, float] | None = None,
    diverging: bool = True,
    text: Sequence[Sequence[str]] | None = None,
    link: str | None = None,
    keys: tuple[Sequence[Any], Sequence[Any]] | None = None,
    titles: tuple[str, str] = ("", ""),
    help: str = "",
    half: bool = False,
) -> Figure:
    """A matrix with its cells at whole coordinates. `values` has shape (rows, columns).

    In `link`, {0} is a cell's column and {1} its row, or their `keys`. Cells show `text`, or their value, if it fits.
    """
    finite = values[np.isfinite(values)]
    if limits is None:
        reach = float(np.abs(finite).max(initial=0)) or 1
        limits = (-reach, reach) if diverging else (float(finite.min(initial=0)), float(finite.max(initial=0)) or 1)
    column_keys, row_keys = keys or (columns, rows)
    trace: Spec = {
        "type": "heatmap",
        "z": values,
        "zmin": limits[0],
        "zmax": limits[1],
        "colorscale": DIVERGING if diverging else SEQUENTIAL,
        "colorbar": colour_bar(label),
        "xgap": int(len(columns) <= 60),
        "ygap": int(len(rows) <= 60),
        "hoverongaps": False,
        "hovertemplate": "%{z:.4g}<extra></extra>",
    }
    size = sum(len(str(name)) for name in columns) * len(rows) + sum(len(str(name)) for name in rows) * len(columns)
    if size < 300_000:
        trace["hovertext"] = [[f"{row}\n{column}" for column in columns] for row in rows]
        trace["hovertemplate"] = "%{hovertext}<br>%{z:.4g}<extra></extra>"
    if link:
        trace["customdata"] = [[[column, row] for column in column_keys] for row in row_keys]
        trace["meta"] = {"link": link}
    if len(columns) <= 20 and len(rows) <= 60:
        shown = text or [[f"{value:.2f}" if np.isfinite(value) else "" for value in row] for row in values]
        trace |= {"text": shown, "texttemplate": "%{text}", "textfont": {"size": 12 if len(columns) <= 12 else 10}}
    lines = max((cell.count("\n") + 1 for row in trace.get("text", ()) for cell in row), default=0)
    row_height = 14 * lines + 16 if lines else max(10, min(24, 700 // max(len(rows), 1)))
    slanted = sum(len(shortened(str(name))) + 2 for name in columns) > 90
    margin = 6 * max((len(shortened(str(name))) for name in columns), default=0) if slanted else 20
    layout = {
        "xaxis": categories(columns, titles[0], tickangle=(-45 if len(columns) <= 30 else -90) if slanted else 0),
        "yaxis": categories(rows, titles[1], autorange="reversed"),
        "height": max(220, 70 + margin + row_height * len(rows)),
        "meta": {"cells": True},
    }
    return Figure(title, [trace], layout, help=help, half=half)


def spanning(figure: Figure) -> Figure:
    """A heatmap of correlations, with its colours spread over the values that it has. Red stays above 0."""
    trace = figure.data[0]
    if not (values := trace["z"][np.isfinite(trace["z"])]).size:
        return figure
    low, high = float(values.min()), float(values.max())
    if low < 0 < high:
        reach = max(-low, high, LEAST_SPAN / 2)
        trace |= {"zmin": -reach, "zmax": reach, "colorscale": DIVERGING}
        return figure
    weakest, strongest = sorted([abs(low), abs(high)])
    # Differences in the third decimal must not look like findings.
    weakest = max(min(weakest, strongest - LEAST_SPAN), 0)
    strongest = max(strongest, weakest + LEAST_SPAN)
    ends, colours = ((weakest, strongest), BLUE_TO_RED[4:]) if high > 0 else ((-strongest, -weakest), BLUE_TO_RED[:3])
    trace |= {"zmin": ends[0], "zmax": ends[1], "colorscale": [[at / 2, colour] for at, colour in enumerate(colours)]}
    return figure


def add_tree(figure: Figure, merges: Sequence[tuple[int, int, float]], order: Sequence[int], label: str) -> None:
    """Draw a tree of `average_linkage` beside a square heatmap whose rows are its leaves, in `order`."""
    rows, heights = np.argsort(order).tolist(), [0.0] * len(order)
    x: list[float | None] = []
    y: list[float | None] = []
    for first, second, distance in merges:
        x += [heights[first], distance, distance, heights[second], None]
        y += [rows[first], rows[first], rows[second], rows[second], None]
        rows.append((rows[first] + rows[second]) / 2)
        heights.append(distance)
    line = {"color": INK, "width": 1}
    figure.data.append(
        {
            "type": "scatter",
            "mode": "lines",
            "x": x,
            "y": y,
            "xaxis": "x2",
            "line": line,
            "hoverinfo": "skip",
            "showlegend": False,
        }
    )
    figure.layout["xaxis"] |= {"domain": [0, 0.88], "range": [-0.5, len(order) - 0.5]}
    figure.layout["yaxis"] |= {"autorange": False, "range": [len(order) - 0.5, -0.5]}
    figure.layout["xaxis2"] = axis(
        label, domain=[0.885, 1], rangemode="tozero", showgrid=False, fixedrange=True, nticks=3
    )


def add_groups(figure: Figure, groups: Sequence[str | None], colours: Mapping[str, str]) -> None:
    """Mark each row of a square heatmap that has a tree with its group's colour, and add their legend."""
    for group, colour in colours.items():
        rows = [row for row, name in enumerate(groups) if name == group]
        bar = {"type": "bar", "orientation": "h", "x": [1] * len(rows), "y": rows, "width": 0.94, "xaxis": "x3"}
        hover = {"name": shortened(group), "showlegend": True, "hovertemplate": "%{fullData.name}<extra></extra>"}
        figure.data.append(bar | hover | {"marker": {"color": colour}})
    figure.layout["xaxis3"] = {"domain": [0, 0.02], "range": [0, 1], "visible": False, "fixedrange": True}
    figure.layout["xaxis"]["domain"][0] = 0.025
    figure.layout["yaxis"] |= {"anchor": "x3"}
    figure.layout |= {"showlegend": True, "barmode": "overlay"}


def density(
    title: str,
    counts: np.ndarray,
    edges: tuple[Floats, Floats],
    titles: tuple[str, str],
    label: str,
    *,
    height: int = 380,
    help: str = "",
    half: bool = False,
) -> Figure:
    """`np.histogram2d`'s answer, on a logarithmic colour scale."""
    powers = list(range(int(np.log10(max(counts.max(initial=1), 1))) + 1))
    trace = {
        "type": "heatmap",
        "x": edges[0],
        "y": edges[1],
        "z": np.log10(np.where(counts > 0, counts, np.nan)).T.round(3),
        "customdata": counts.T,
        "colorscale": "Viridis",
        "colorbar": colour_bar(label) | {"tickvals": powers, "ticktext": [f"{10**power:,}" for power in powers]},
        "hoverongaps": False,
        "hovertemplate": "%{x:.3g}, %{y:.3g}: %{customdata:,}<extra></extra>",
    }
    x_axis, y_axis = (axis(name, range=[side[0], side[-1]]) for name, side in zip(titles, edges, strict=True))
    return Figure(title, [trace], {"xaxis": x_axis, "yaxis": y_axis, "height": height}, help=help, half=half)


def as_matrix(cells: pl.DataFrame, rows: Sequence[Any], columns: Sequence[Any]) -> Floats:
    """A table of row, column and value as an array, NaN where it has none. Other keys are left out."""
    values = np.full((len(rows), len(columns)), np.nan)
    row, column, value = cells.get_columns()
    if (kept := row.is_in(list(rows)) & column.is_in(list(columns))).any():
        places = (
            keys.filter(kept).replace_strict(list(order), range(len(order))).to_numpy()
            for keys, order in ((row, rows), (column, columns))
        )
        values[*places] = value.filter(kept).to_numpy()
    return values
