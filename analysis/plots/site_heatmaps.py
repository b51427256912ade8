"""Heatmaps of sites by position, side by side in one order of rows, each under its mean curves."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from analysis.pages.sections import Figure
from analysis.plots.curves import Curve, curves
from analysis.plots.figures import FAINT, INK, Spec, shortened

HEATMAP, CURVES, BETWEEN = 420, 130, 16
"""Heights in pixels."""
COLUMN_WIDTH = 130
"""The least. On a narrower screen the figure scrolls."""
NO_DATA = "#d3d6da"
GAP = 0.012
"""Between two parts, as a share of the heatmap's height."""


@dataclass(frozen=True)
class Scale:
    """Columns with equal scales share their colour bar and their curves' axis."""

    label: str
    unit: str
    limits: tuple[float, float]
    shades: list
    reach: tuple[float, float] | None = None
    """The lowest and highest point of its curves, in all figures."""


@dataclass(frozen=True)
class Column:
    title: str
    values: np.ndarray
    """Shape (rows, positions), with NaN for no data."""
    scale: Scale
    curves: Sequence[Curve]


@dataclass(frozen=True)
class Rows:
    heights: Sequence[np.ndarray]
    """For each part, its rows' shares of the height."""
    labels: Sequence[str]
    colours: Sequence[str]
    """These two are the parts', and the next three the rows'."""
    hovers: Sequence[str]
    keys: Sequence[str]
    links: Sequence[str]
    """Where a row leads. {0} is its key."""


def site_heatmaps(
    title: str, columns: Sequence[Column], rows: Rows, edges: np.ndarray, x_axis: Spec, *, help: str = ""
) -> Figure:
    """`edges` are those of the cells along `x_axis`, which has a range and its ticks."""
    has_curves = any(column.curves for column in columns)
    height = HEATMAP + (CURVES + BETWEEN if has_curves else 0)
    # A row of no data parts one part from the next.
    levels = np.append(0, np.cumsum(np.concatenate([np.append(part, GAP) for part in rows.heights])[:-1]))
    breaks = np.cumsum([len(part) for part in rows.heights])[:-1]
    is_row = np.insert(np.ones(len(rows.keys), bool), breaks, False)
    tops, bottoms = levels[:-1][is_row], levels[1:][is_row]
    spans = [
        (top[0], bottom[-1]) for top, bottom in zip(np.split(tops, breaks), np.split(bottoms, breaks), strict=True)
    ]
    domains = domains_of(columns)
    layout: Spec = {
        "height": height + 150,
        "margin": {"t": 40, "b": 96, "l": 44, "r": 24},
        "plot_bgcolor": "rgba(0,0,0,0)",
        "showlegend": has_curves,
        "legend": {"y": 1 + 36 / height, "traceorder": "normal"},
        "dragmode": False,
        "yaxis": part_axis(rows.labels, spans) | {"domain": [0, HEATMAP / height], "range": [levels[-1], 0]},
        "annotations": [],
        "shapes": [],
        "meta": {"limits": {}, "leastWidth": 70 + COLUMN_WIDTH * len(columns)},
    }
    data: list[Spec] = []
    scales = [column.scale for column in columns]
    for number, (column, domain) in enumerate(zip(columns, domains, strict=True)):
        x, first_alike = f"x{suffix(number)}", scales.index(column.scale)
        layout[f"xaxis{suffix(number)}"] = x_axis | {
            "domain": domain,
            "anchor": "y",
            "showgrid": False,
            "fixedrange": True,
            "tickfont": {"size": 10},
        }
        values = typed(np.insert(column.values, breaks, np.nan, 0))
        data.append(
            {
                "type": "heatmap",
                "x": edges,
                "y": levels,
                "z": values,
                "xaxis": x,
                "coloraxis": f"coloraxis{suffix(first_alike)}",
                "hoverinfo": "skip",
            }
        )
        box = {"type": "rect", "xref": f"{x} domain", "x0": 0, "x1": 1, "layer": "below", "fillcolor": NO_DATA}
        layout["shapes"] += [
            box | {"y0": top, "y1": bottom, "line": {"width": 1.5, "color": FAINT}} for top, bottom in spans
        ]
        heading = {"xref": f"{x} domain", "x": 0.5, "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
        layout["annotations"].append(
            heading
            | {
                "text": wrapped(column.title, 18 if len(columns) > 2 else 36 // len(columns)),
                "font": {"size": 12, "color": INK},
                "hovertext": column.title,
            }
        )
        if has_curves:
            data += curve_traces(
                column,
                number,
                layout,
                first_alike,
                [(HEATMAP + BETWEEN) / height, 1],
                scales[number - 1 : number] != [column.scale],
            )
    if has_curves:
        unit = scales[0].unit if len({scale.unit for scale in scales}) == 1 else ""
        mean = f"Mean ({unit})" if unit.startswith("×") else f"Mean {unit}".strip()
        layout["yaxis2"]["title"] = {"text": wrapped(mean, 24), "font": {"size": 11}, "standoff": 6}
    for scale, run in groupby(range(len(columns)), scales.__getitem__):
        if (first := (numbers := list(run))[0]) == scales.index(scale):
            layout[f"coloraxis{suffix(first)}"] = colour_axis(
                scale, domains[first][0], domains[numbers[-1]][1], -20 / height
            )
            layout["meta"]["limits"][f"coloraxis{suffix(first)}"] = f"Colours of {shortened(scale.label, 50)}"
    if len(spans) > 1:
        strip = {
            "type": "rect",
            "xref": "paper",
            "xsizemode": "pixel",
            "xanchor": 0,
            "x0": -9,
            "x1": -3,
            "line": {"width": 0},
        }
        layout["shapes"] += [
            strip | {"y0": top, "y1": bottom, "fillcolor": colour}
            for (top, bottom), colour in zip(spans, rows.colours, strict=True)
        ]
    # Unseen bars across all columns carry the rows' texts and links, which the cells would each have to repeat.
    layout[f"xaxis{len(columns) + 1}"] = {
        "domain": [0, domains[-1][1]],
        "range": [0, 1],
        "visible": False,
        "fixedrange": True,
        "anchor": "y",
    }
    layout["barmode"] = "overlay"
    for address in dict.fromkeys(rows.links):
        which = [row for row, other in enumerate(rows.links) if other == address]
        data.append(
            {
                "type": "bar",
                "orientation": "h",
                "xaxis": f"x{len(columns) + 1}",
                "x": [1] * len(which),
                "y": (tops + bottoms)[which] / 2,
                "width": (bottoms - tops)[which],
                "marker": {"color": "rgba(0,0,0,0)", "line": {"width": 0}},
                "hovertext": [rows.hovers[row] for row in which],
                "hovertemplate": "%{hovertext}<extra></extra>",
                "hoverlabel": {"bgcolor": "white"},
                "customdata": [rows.keys[row] for row in which],
                "meta": {"link": address},
                "showlegend": False,
            }
        )
    return Figure(title, data, layout, help=help)


def suffix(number: int) -> str:
    """Plotly numbers axes from 2, after one without a number."""
    return str(number + 1) if number else ""


def domains_of(columns: Sequence[Column]) -> list[list[float]]:
    """Each column's share of the width. A single one does not take it all."""
    gap = max(0.26 / len(columns), 0.045)  # Even at the least width, two neighbours' tick labels stay apart.
    width = min((1 - gap * (len(columns) - 1)) / len(columns), 0.6)
    return [[number * (width + gap), min(number * (width + gap) + width, 1)] for number in range(len(columns))]


def part_axis(labels: Sequence[str], spans: Sequence[tuple[float, float]]) -> Spec:
    """Each part's label, upright beside it, where there is room."""
    room = [int((bottom - top) / spans[-1][1] * HEATMAP / 6.5) for top, bottom in spans]
    texts = [
        wrapped(label, width) if width >= min(len(label), 6) else "" for label, width in zip(labels, room, strict=True)
    ]
    ticks = {"tickvals": [(top + bottom) / 2 for top, bottom in spans], "ticktext": texts, "tickangle": -90}
    return ticks | {
        "ticklen": 10,
        "tickcolor": "rgba(0,0,0,0)",
        "showgrid": False,
        "showline": False,
        "fixedrange": True,
    }


def curve_traces(
    column: Column, number: int, layout: Spec, first_alike: int, domain: list[float], is_labelled: bool
) -> list[Spec]:
    """Also adds their axis to the layout."""
    layout[f"yaxis{number + 2}"] = {
        "domain": domain,
        "anchor": f"x{suffix(number)}",
        "nticks": 5,  # With fewer, Plotly may draw a single number, which is no scale.
        "fixedrange": True,
        "tickfont": {"size": 10},
        "ticklen": 3,
        "showticklabels": is_labelled,
        **({"matches": f"y{first_alike + 2}"} if first_alike != number else {}),
    }
    if column.scale.reach:
        low, high = column.scale.reach
        layout[f"yaxis{number + 2}"]["range"] = [low - (high - low) / 20, high + (high - low) / 20]
    traces = curves("", column.curves, "", "").data
    # The first column's legend serves all, and hides a curve in all.
    shared = {"xaxis": f"x{suffix(number)}", "yaxis": f"y{number + 2}"} | ({"showlegend": False} if number else {})
    return [trace | shared for trace in traces]


def colour_axis(scale: Scale, left: float, right: float, y: float) -> Spec:
    bar = {
        "orientation": "h",
        "x": (left + right) / 2,
        "len": min(right - left, 0.4),
        "y": y,
        "yanchor": "top",
        "thickness": 10,
        "xpad": 0,
        "outlinewidth": 0.5,
        "nticks": 4,
        "tickfont": {"size": 10},
        "title": {"text": scale.unit, "side": "top", "font": {"size": 11}},
    }
    return {"cmin": scale.limits[0], "cmax": scale.limits[1], "colorscale": scale.shades, "colorbar": bar}


def wrapped(text: str, width: int) -> str:
    """In at most two lines."""
    text = shortened(text, 2 * width)
    if len(text) <= width:
        return text
    # After a space or the like, if there is one that leaves both lines short enough.
    cut = min(range(len(text) - width, width + 1), key=lambda at: (text[at - 1].isalnum(), abs(2 * at - len(text))))
    return f"{text[:cut].rstrip()}\n{text[cut:]}"


def typed(values: np.ndarray) -> Spec:
    """A matrix as Plotly's typed array, which is smaller than its text and far quicker to write."""
    return {
        "dtype": "f4",
        "bdata": b64encode(values.astype("<f4").tobytes()).decode(),
        "shape": f"{values.shape[0]},{values.shape[1]}",
    }
