"""The colours, axes and guides that all figures share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from analysis.plots.names import WIDTH, shortened
from attributes.states import state_colours

# ColorBrewer's red-blue and blue scales and Okabe and Ito's palette stay distinct for colour-blind readers.
BLUE_TO_RED = ["#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b"]
DIVERGING = [[index / 6, colour] for index, colour in enumerate(BLUE_TO_RED)]
SEQUENTIAL = [
    [index / 4, colour] for index, colour in enumerate(["#eff3ff", "#bdd7e7", "#6baed6", "#3182bd", "#08519c"])
]
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#b8a900"]
LOW, HIGH, INK, FAINT = BLUE_TO_RED[0], BLUE_TO_RED[-1], "#1f2933", "#9aa5b1"

MOST_CHROMOSOMES = 40
SHORT = 18
"""The characters of a name on a phone."""

Spec = dict[str, Any]
"""A trace, a layout or a part of one, as Plotly takes it."""


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    return {"title": {"text": shortened(title, 60), "standoff": 8}, **more}


def categories(names: Sequence[Any], title: str = "", width: int = WIDTH, **more: Any) -> dict[str, Any]:
    """An axis with a name at 0, 1, 2 and so on. Long names are shortened."""
    labels = [shortened(name if isinstance(name, str) else str(name), width) for name in names]
    ticks: Spec = {"tickmode": "array", "tickvals": list(range(len(names))), "ticktext": labels, "tickcolor": "white"}
    if max(map(len, labels), default=0) > SHORT:
        ticks["shorttext"] = [shortened(label, SHORT) for label in labels]  # For narrow.js.
    font = {"tickfont": {"size": 12 if len(names) <= 30 else 9}}
    return axis(title, **(ticks | font | {"showgrid": False, "showline": False, "fixedrange": True} | more))


def colour_bar(label: str) -> dict[str, Any]:
    """A "Share" is marked in percentages, as it is in cells and tables."""
    title: Spec = {"text": shortened(label, WIDTH * (1 + label.count("\n"))), "side": "right"}
    title |= {"font": {"size": 11}} if max(map(len, label.split("\n"))) > 24 else {}
    return {
        "title": title,
        "thickness": 12,
        "lenmode": "pixels",
        "len": 150,
        "y": 1,
        "yanchor": "top",
        "outlinewidth": 0,
    } | ({"tickformat": "~%"} if label.split(" ")[0] == "Share" else {})


def outline(
    column: float, row: float, width: float = 1, height: float = 1, colour: str = INK, thickness: int = 2
) -> dict[str, Any]:
    """A layout shape around cells of a heatmap."""
    corners = {"x0": column - 0.5, "x1": column + width - 0.5, "y0": row - 0.5, "y1": row + height - 0.5}
    return {"type": "rect", **corners, "line": {"color": colour, "width": thickness}}


def main_chromosomes(amounts: Mapping[str, float], order: Mapping[str, int]) -> list[str]:
    """The chromosomes with the most data, few enough for a figure, in the `order` of a result's sizes."""
    largest = set(sorted(amounts, key=amounts.__getitem__, reverse=True)[:MOST_CHROMOSOMES])
    return [chrom for chrom in order if chrom in largest]


def guide(*, x: float | None = None, y: float | None = None, colour: str = FAINT, dash: str = "dash") -> Spec:
    """A layout shape: an upright line at `x`, or a level one at `y`, across the whole figure."""
    ends = (
        {"x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1}
        if y is None
        else {"y0": y, "y1": y, "xref": "paper", "x0": 0, "x1": 1}
    )
    return {"type": "line", **ends, "line": {"color": colour, "width": 1, "dash": dash}}


def diagonal(low: float, high: float, colour: str = FAINT) -> Spec:
    """A layout shape: the line on which x equals y."""
    return {
        "type": "line",
        "x0": low,
        "y0": low,
        "x1": high,
        "y1": high,
        "line": {"color": colour, "width": 1, "dash": "dash"},
    }


def group_colours(groups: Iterable[str]) -> dict[str, str]:
    """A colour for each distinct group, in the order of their names."""
    names = sorted(set(groups))
    return dict(zip(names, PALETTE if len(names) <= len(PALETTE) else state_colours(names), strict=False))
