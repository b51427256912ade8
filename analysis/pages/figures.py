"""Plotly traces and layouts that many views share, and the one place where a figure becomes JSON."""

import html
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from analysis.pages.sections import Figure
from attributes.track import Floats

# ColorBrewer's red-blue and blue scales and Okabe and Ito's palette stay distinct for colour-blind readers.
BLUE_TO_RED = ["#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b"]
DIVERGING = [[index / 6, colour] for index, colour in enumerate(BLUE_TO_RED)]
SEQUENTIAL = [
    [index / 4, colour] for index, colour in enumerate(["#eff3ff", "#bdd7e7", "#6baed6", "#3182bd", "#08519c"])
]
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#b8a900"]
LOW, HIGH, INK, FAINT = BLUE_TO_RED[0], BLUE_TO_RED[-1], "#1f2933", "#9aa5b1"

MARKUP = ("hovertemplate", "texttemplate", "link")
MOST_CHROMOSOMES = 40


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    return {"title": {"text": shortened(title, 60), "standoff": 8}, **more}


def categories(names: Sequence[Any], title: str = "", **more: Any) -> dict[str, Any]:
    """An axis with a name at 0, 1, 2 and so on. Long names are shortened."""
    labels = [shortened(str(name)) for name in names]
    ticks = {"tickmode": "array", "tickvals": list(range(len(names))), "ticktext": labels, "tickcolor": "white"}
    font = {"tickfont": {"size": 12 if len(names) <= 30 else 9}}
    return axis(title, **(ticks | font | {"showgrid": False, "showline": False, "fixedrange": True} | more))


def shortened(text: str, width: int = 32) -> str:
    """Cut in the middle, since names tend to differ at one end."""
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def heatmap(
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
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """A figure's data and layout, with cells at whole coordinates. `values` has shape (rows, columns).

    In `link`, {0} is a cell's column and {1} its row, or their `keys`. Cells show `text`, or their value, if it fits.
    """
    finite = values[np.isfinite(values)]
    if limits is None:
        reach = float(np.abs(finite).max(initial=0)) or 1
        limits = (-reach, reach) if diverging else (float(finite.min(initial=0)), float(finite.max(initial=0)) or 1)
    column_keys, row_keys = keys or (columns, rows)
    trace: dict[str, Any] = {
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
    }
    return [trace], layout


def colour_bar(label: str) -> dict[str, Any]:
    title = {"text": shortened(label), "side": "right"}
    return {
        "title": title,
        "thickness": 12,
        "lenmode": "pixels",
        "len": 150,
        "y": 1,
        "yanchor": "top",
        "outlinewidth": 0,
    }


def outline(column: float, row: float, width: float = 1, height: float = 1, **line: Any) -> dict[str, Any]:
    """A layout shape around cells of a heatmap."""
    corners = {"x0": column - 0.5, "x1": column + width - 0.5, "y0": row - 0.5, "y1": row + height - 0.5}
    return {"type": "rect", **corners, "line": {"color": INK, "width": 2} | line}


def bars(counts: np.ndarray, edges: Floats, **more: Any) -> dict[str, Any]:
    """The trace of a histogram that numpy has counted."""
    middles = (edges[1:] + edges[:-1]) / 2
    marker = {"color": PALETTE[0], "line": {"color": "white", "width": 0.5}}
    return {"type": "bar", "x": middles, "y": counts, "width": np.diff(edges), "marker": marker, "name": "", **more}


def density(counts: np.ndarray, x_edges: Floats, y_edges: Floats, label: str = "Count") -> dict[str, Any]:
    """The trace of `np.histogram2d`'s answer, on a logarithmic colour scale."""
    powers = list(range(int(np.log10(max(counts.max(initial=1), 1))) + 1))
    return {
        "type": "heatmap",
        "x": x_edges,
        "y": y_edges,
        "z": np.log10(np.where(counts > 0, counts, np.nan)).T.round(3),
        "customdata": counts.T,
        "colorscale": "Viridis",
        "colorbar": colour_bar(label) | {"tickvals": powers, "ticktext": [f"{10**power:,}" for power in powers]},
        "hoverongaps": False,
        "hovertemplate": "%{x:.3g}, %{y:.3g}: %{customdata:,}<extra></extra>",
    }


def main_chromosomes(amounts: Mapping[str, float], order: Mapping[str, int]) -> list[str]:
    """The chromosomes with the most data, few enough for a figure, in the `order` of a result's sizes."""
    largest = set(sorted(amounts, key=amounts.__getitem__, reverse=True)[:MOST_CHROMOSOMES])
    return [chrom for chrom in order if chrom in largest]


def as_json(figure: Figure) -> str:
    spec = {"data": prepared(figure.data), "layout": prepared(figure.layout)}
    return json.dumps(spec, separators=(",", ":"), allow_nan=False)


def prepared(value: Any) -> Any:
    """Plain values, with null for NaN, and text that Plotly cannot take for markup."""
    if isinstance(value, str):
        return html.escape(value, quote=False).replace("\n", "<br>")
    if isinstance(value, dict):
        return {key: item if key in MARKUP else prepared(item) for key, item in value.items()}
    if isinstance(value, pl.Series):
        value = value.to_numpy() if value.dtype.is_numeric() else value.to_list()
    if isinstance(value, np.ndarray) and value.dtype.kind in "iub":
        return value.tolist()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
        return prepared(value)
    if isinstance(value, list | tuple | range):
        return [prepared(item) for item in value]
    if isinstance(value, float):
        return None if value - value else int(value) if 1e5 <= abs(value) < 1e15 else float(f"{value:.6g}")
    return value
