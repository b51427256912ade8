"""One number against another: lines, scatters and ROC curves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from analysis.pages.sections import Figure
from analysis.plots.figures import PALETTE, Spec, axis, diagonal, shortened

SIDES = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
    "top right": (1, 1),
    "bottom right": (1, -1),
    "top left": (-1, 1),
    "bottom left": (-1, -1),
}
"""Where a point's label may lie, the best first, as steps to the right and up."""
OVERHANG = 22
"""About the pixels between the outermost point and the axis."""


@dataclass(frozen=True)
class Curve:
    x: ArrayLike
    y: ArrayLike
    name: str = ""
    """For the legend. One without a name is not in it."""
    colour: str | Sequence[str] | None = None
    mode: Literal["lines", "markers", "lines+markers", "markers+text"] = "lines"
    hover: Sequence[str] | str | None = None
    """Default: the two numbers."""
    link: str | None = None
    keys: Sequence[Any] | None = None
    """In `link`, {0} is a point's key."""
    line: Spec = field(default_factory=dict)
    marker: Spec = field(default_factory=dict)
    """These two hold more of Plotly's settings, such as a dash or a size."""
    dot: tuple[float, float] | None = None
    """A point to mark in the curve's colour, such as the cutoff in use."""
    band: tuple[ArrayLike, ArrayLike] | None = None
    """The low and the high edge of an area to shade around it. It is broken where they are NaN."""


def curves(
    title: str,
    drawn: Sequence[Curve],
    x_axis: Spec | str,
    y_axis: Spec | str,
    *,
    guides: Sequence[Spec] = (),
    height: int = 340,
    help: str = "",
    half: bool = False,
) -> Figure:
    """Lines, or with `mode="markers"` a scatter."""
    data = []
    for number, curve in enumerate(drawn):
        colour = PALETTE[number % len(PALETTE)] if curve.colour is None else curve.colour
        trace: Spec = {
            "type": "scatter",
            "mode": curve.mode,
            "x": curve.x,
            "y": curve.y,
            "name": shortened(curve.name, 40),
            "showlegend": bool(curve.name),
            "line": ({"color": colour} if isinstance(colour, str) else {}) | curve.line,
            "marker": {"color": colour} | curve.marker,
            "hovertemplate": "%{x:.4g}, %{y:.4g}<extra>%{fullData.name}</extra>",
        }
        if curve.hover is not None:
            trace |= {"hovertext": curve.hover, "hovertemplate": "%{hovertext}<br>%{x:.4g}, %{y:.4g}<extra></extra>"}
        if curve.link:
            trace |= {"customdata": curve.keys, "meta": {"link": curve.link}}
        if curve.dot or curve.band:
            # In one group, the legend hides these together with their curve.
            trace["legendgroup"] = str(number)
        if curve.band:
            data.append(shaded(curve.x, *curve.band) | {"fillcolor": colour, "legendgroup": str(number)})
        if curve.dot:
            dot = {"x": [curve.dot[0]], "y": [curve.dot[1]], "marker": {"color": colour, "size": 10}}
            data += [trace, trace | dot | {"mode": "markers", "showlegend": False}]
        else:
            data.append(trace)
    x_axis, y_axis = (axis(side) if isinstance(side, str) else side for side in (x_axis, y_axis))
    named = any(curve.name for curve in drawn)
    layout = {"xaxis": x_axis, "yaxis": y_axis, "shapes": list(guides), "showlegend": named, "height": height}
    return Figure(title, data, layout, help=help, half=half)


def shaded(x: ArrayLike, low: ArrayLike, high: ArrayLike) -> Spec:
    """The area between two lines, as one outline for each run of points that have both."""
    along, lows, highs = (np.asarray(values, float) for values in (x, low, high))
    known = np.flatnonzero(np.isfinite(lows + highs))
    runs = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
    return {
        "type": "scatter",
        "mode": "none",
        "x": np.concatenate([np.r_[along[run], along[run[::-1]], np.nan] for run in runs]),
        "y": np.concatenate([np.r_[lows[run], highs[run[::-1]], np.nan] for run in runs]),
        "fill": "toself",
        "opacity": 0.2,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def roc(title: str, drawn: Sequence[Curve], negatives: str, positives: str, *, help: str = "") -> Figure:
    """Curves of the false against the true positive rate. The axes say what the two classes are."""
    x_axis, y_axis = (axis(name, range=[-0.01, 1.01], tickformat=".0%") for name in (negatives, positives))
    figure = curves(title, drawn, x_axis, y_axis, guides=[diagonal(0, 1)], height=380, help=help, half=True)
    # A curve that beats chance leaves this corner free.
    figure.layout["legend"] = {"orientation": "v", "x": 1, "xanchor": "right", "y": 0.01, "yanchor": "bottom"}
    return figure


def point_labels(x: np.ndarray, y: np.ndarray, names: list[str]) -> Spec:
    """What a trace needs to name its points where there is room. `x` and `y` are in pixels, on the narrowest screen."""
    labels = [shortened(name, 20) for name in names]
    sides = label_sides(x, y, labels)
    return {
        "text": [label if side else "" for label, side in zip(labels, sides, strict=True)],
        "textposition": [side or "top center" for side in sides],
        "textfont": {"size": 11},
        "cliponaxis": False,
    }


def label_sides(x: np.ndarray, y: np.ndarray, labels: list[str]) -> list[str | None]:
    """For each point, a side on which its label is nearest to it and covers no earlier label, if there is one."""
    # A box is its middle and half its width and height.
    points, boxes = np.column_stack([x, y]), np.zeros((0, 4))
    sides: list[str | None] = []
    for number, label in enumerate(labels):
        half, free = 3.1 * len(label), {}
        for side, (right, up) in SIDES.items():
            box = np.array([x[number] + right * (half + 6), y[number] + up * 12, half, 6])
            distances = np.hypot(*(np.abs(points - box[:2]) - box[2:]).clip(0).T)
            covers = (np.abs(boxes[:, :2] - box[:2]) < boxes[:, 2:] + box[2:]).all(1).any()
            if distances[number] <= distances.min() + 1 and not covers:
                free[side] = box
        # One that reaches far beyond the outermost points would cross the axis or the figure's edge.
        inner = [side for side, box in free.items() if x.min() + half - OVERHANG <= box[0] <= x.max() - half + OVERHANG]
        sides.append(best := next(iter(inner or free), None))
        if best:
            boxes = np.vstack([boxes, free[best]])
    return sides
