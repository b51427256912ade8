"""Bars by name, histograms, and bands behind a curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from analysis.pages.sections import Figure
from analysis.plots.figures import INK, PALETTE, Spec, axis, categories, shortened
from analysis.plots.names import WIDE, WIDTH
from attributes.track import Floats


@dataclass(frozen=True)
class Bars:
    """One value for each of a figure's names."""

    values: ArrayLike
    name: str = ""
    """For the legend, which a figure has if it has several of these."""
    colour: str | Sequence[str] | None = None
    text: Sequence[str] | None = None
    """Written at each bar."""
    hover: Sequence[str] | None = None
    """Default: the name and the value."""
    whiskers: tuple[ArrayLike, ArrayLike] | None = None
    """Their lower and upper ends."""
    marker: str | None = None
    """A Plotly symbol, such as `circle` or `diamond`, to draw in place of each bar."""


def bars(
    title: str,
    names: Sequence[str],
    groups: Sequence[Bars],
    value_axis: Spec,
    *,
    name_axis: str = "",
    link: str | None = None,
    keys: Sequence[Any] | None = None,
    guides: Sequence[Spec] = (),
    height: int | None = None,
    help: str = "",
    half: bool = False,
) -> Figure:
    """Level bars, the first name at the top. In `link`, {0} is a name's key; one whose key is None leads nowhere."""
    data = []
    for number, group in enumerate(groups):
        values = np.asarray(group.values, np.float64)
        colour = PALETTE[number % len(PALETTE)] if group.colour is None else group.colour
        trace: Spec = {
            "x": values,
            "y": np.arange(len(names)),
            "name": shortened(group.name),
            "hovertext": group.hover or [f"{name}: {value:.3g}" for name, value in zip(names, values, strict=True)],
            "hoverinfo": "text",
        }
        if group.marker:
            trace |= {
                "type": "scatter",
                "mode": "markers",
                "marker": {"color": colour, "symbol": group.marker, "size": 9},
            }
        else:
            # With an outline, since a state's colour may be white.
            trace |= {
                "type": "bar",
                "orientation": "h",
                "marker": {"color": colour, "line": {"color": INK, "width": 0.5}},
            }
        if group.text:
            trace |= {"text": group.text, "textposition": "auto", "textangle": 0, "cliponaxis": False}
        if group.whiskers:
            low, high = (np.asarray(end, np.float64) for end in group.whiskers)
            trace["error_x"] = {
                "array": high - values,
                "arrayminus": values - low,
                "thickness": 1,
                "width": 3,
                "color": INK,
            }
        if link:
            trace |= {"customdata": list(range(len(names))) if keys is None else keys, "meta": {"link": link}}
        if group.marker and group.name and not isinstance(colour, str):  # Its legend would take the first one's colour.
            key = {"x": [None], "y": [None], "marker": trace["marker"] | {"color": INK}}
            data.append({name: trace[name] for name in ("type", "mode", "name")} | key)
            trace["showlegend"] = False
        data.append(trace)
    row_height = 12 if len(names) > 60 else 18 + 7 * max(sum(not group.marker for group in groups), 1)
    layout = {
        "xaxis": value_axis,
        "yaxis": categories(names, name_axis, WIDTH if half else WIDE, range=[len(names) - 0.5, -0.5]),
        "shapes": list(guides),
        "showlegend": len(groups) > 1,
        "height": height or max(220, 110 + row_height * len(names)),
    }
    return Figure(title, data, layout, help=help, half=half)


def histogram(
    title: str,
    edges: Floats,
    groups: Sequence[Bars],
    x_axis: Spec | str,
    y_axis: Spec | str,
    *,
    height: int = 300,
    help: str = "",
    half: bool = False,
) -> Figure:
    """Counts or shares between `edges`, as numpy has counted them. Several groups lie over each other."""
    data = [
        {
            "type": "bar",
            "x": (edges[1:] + edges[:-1]) / 2,
            "y": np.asarray(group.values),
            "width": np.diff(edges),
            "name": group.name,
            "marker": {"color": group.colour or PALETTE[number], "line": {"color": INK, "width": 0.3}},
            "opacity": 0.65 if len(groups) > 1 else 1,
            **({"hovertext": group.hover, "hoverinfo": "text"} if group.hover else {}),
        }
        for number, group in enumerate(groups)
    ]
    x_axis, y_axis = (axis(side) if isinstance(side, str) else side for side in (x_axis, y_axis))
    layout = {"xaxis": x_axis, "yaxis": y_axis, "barmode": "overlay", "showlegend": len(groups) > 1, "height": height}
    return Figure(title, data, layout, help=help, half=half)


def band(name: str, starts: ArrayLike, widths: ArrayLike, lower: ArrayLike, upper: ArrayLike, colour: str) -> Spec:
    """A trace that shades a range of values over each stretch, to put behind a figure's curves."""
    boxes = {"x": starts, "offset": 0, "width": widths, "base": lower, "y": np.subtract(upper, lower)}
    marker = {"color": colour, "line": {"width": 0}}
    return {"type": "bar", "name": name, **boxes, "marker": marker, "hoverinfo": "skip"}
