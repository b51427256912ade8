"""The first layer: the matrix of pairs, with the tracks' tree and principal components."""

from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.correlate.check_views import verdict_section
from analysis.kinds.correlate.structure import matrix_of
from analysis.methods.correlation.wording import name_of_r
from analysis.pages.sections import Figure, Links, Page, Section, Table, link
from analysis.plots import figures
from analysis.plots.heatmap import untitled_heatmap
from analysis.stats.clustering import leaves

MOST_WITH_RANGES, MOST_WITH_TEXT, MOST_CLICKABLE = 8, 20, 200
SHOWN = (
    "a",
    "b",
    "enrichment",
    "jaccard",
    "r",
    "ci_low",
    "ci_high",
    "n",
    "loci",
    "r_without_loci",
    "regions",
    "differences",
    "problem",
)


def matrix_page(result: Stored) -> Page:
    names = result.summary["tracks"]
    number = {name: index for index, name in enumerate(names)}
    pairs = result.table("pairs").collect()
    shown = [name for name in SHOWN if name in pairs.columns and pairs[name].count()]
    sections: list[Section] = [
        matrix(result, names, pairs),
        Table(
            "Pairs",
            pairs.select(*shown, pl.exclude(shown)).sort("r", descending=True, nulls_last=True, maintain_order=True),
            link=lambda row: link(a=number[row["a"]], b=number[row["b"]]),
            hidden=[name for name in pairs.columns if name not in shown],
            help=f"ci is the 95% interval of r; n counts {result.summary['unit']}s. Where a few loci decide r, "
            "they are counted, with r without them. The download has more columns.",
        ),
    ]
    if len(names) == 2:
        sections.insert(0, Links("", {"Open this pair": link(a=0, b=1)}))
        if "verdict" in pairs.columns:
            sections.insert(0, verdict_section(pairs["verdict"].item()))
    elif (loadings := result.table("components").collect())["component"].n_unique() > 1:
        wide = loadings.with_columns(pl.format("component {}", "component").alias("component"))
        wide = wide.pivot("component", index="track", values="loading")
        sections += [components(loadings), Table("Tracks on the components", wide)]
    return Page("All pairs", sections)


def matrix(result: Stored, names: list[str], pairs: pl.DataFrame) -> Figure:
    merges: list[Any] = result.table("tree").collect().rows() if len(names) > 2 else []
    order = leaves(merges) if merges else [0, 1]
    r, lowest, highest = (matrix_of(names, pairs, own)[np.ix_(order, order)] for own in ("r", "r_min", "r_max"))

    def cell(value: float, low: float, high: float) -> str:
        ranged = len(names) <= MOST_WITH_RANGES and np.isfinite(low)
        return "" if np.isnan(value) else f"{value:z.2f}" + f"\n{low:z.2f} to {high:z.2f}" * bool(ranged)

    text = (
        [list(map(cell, *row)) for row in zip(r, lowest, highest, strict=True)]
        if len(names) <= MOST_WITH_TEXT
        else None
    )
    labels, clickable = [names[index] for index in order], len(names) <= MOST_CLICKABLE
    label = name_of_r(result.parameters["method"], bool(result.parameters["control"]))
    data, layout = untitled_heatmap(
        r.round(4 if clickable else 2),
        labels,
        labels,
        label,
        limits=(-1, 1),
        text=text,
        link="?a={0}&b={1}" if clickable else None,
        keys=(order, order),
    )
    help_line = f"Genome-wide {label}" + ", with its range over chromosomes" * (len(names) <= MOST_WITH_RANGES) + "."
    if merges:
        data.append(dendrogram(merges, order))
        layout["xaxis"] |= {"domain": [0, 0.88], "range": [-0.5, len(names) - 0.5]}
        if len(names) > 30:  # Their names would overlap on a narrow screen.
            layout["xaxis"] |= figures.axis("The same tracks, in the same order", showticklabels=False)
        layout["yaxis"] |= {"autorange": False, "range": [len(names) - 0.5, -0.5]}
        layout["xaxis2"] = figures.axis(
            "1 − r", domain=[0.885, 1], rangemode="tozero", showgrid=False, fixedrange=True, nticks=3
        )
        help_line += " The tree joins the most alike tracks first."
    return Figure("All pairs", data, layout, help=help_line + " Click a cell to open that pair." * clickable)


def dendrogram(merges: list[tuple[int, int, float]], order: list[int]) -> dict[str, Any]:
    rows, heights = np.argsort(order).tolist(), [0.0] * len(order)
    x: list[float | None] = []
    y: list[float | None] = []
    for first, second, distance in merges:
        x += [heights[first], distance, distance, heights[second], None]
        y += [rows[first], rows[first], rows[second], rows[second], None]
        rows.append((rows[first] + rows[second]) / 2)
        heights.append(distance)
    line = {"color": figures.INK, "width": 1}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "xaxis": "x2", "line": line, "hoverinfo": "skip"}


def components(loadings: pl.DataFrame) -> Figure:
    first, second = (loadings.filter(component=number) for number in (1, 2))
    names, x, y = first["track"].to_list(), first["loading"].to_numpy(), second["loading"].to_numpy()
    labels = [figures.shortened(name, 20) for name in names]
    sides = label_sides(x, y, labels)
    trace = {
        "type": "scatter",
        "mode": "markers+text",
        "x": x,
        "y": y,
        "text": [label if side else "" for label, side in zip(labels, sides, strict=True)],
        "textposition": [side or "top center" for side in sides],
        "textfont": {"size": 11},
        "cliponaxis": False,
        "hovertext": names,
        "hoverinfo": "text",
        "marker": {"size": 8},
    }
    layout: dict[str, Any] = {"height": 460}
    for key, own, values in (("xaxis", first, x), ("yaxis", second, y)):
        room = 0.12 * max(np.ptp(values), 0.1)
        title = f"Component {own['component'][0]} ({own['variance_share'][0]:.0%} of variance)"
        layout[key] = figures.axis(title, range=[values.min() - room, values.max() + room])
    help_line = (
        "Each track's correlation with the two main patterns. Alike tracks lie together; point at one to name it."
    )
    return Figure("Principal components", [trace], layout, help=help_line)


def label_sides(x: np.ndarray, y: np.ndarray, labels: list[str]) -> list[str | None]:
    """For each point, a side on which its label covers no point and no earlier label, if there is one."""
    # In pixels, on the narrowest screen. A box is its middle and half its width and height.
    x, y = 540 * x / max(np.ptp(x), 0.1), 310 * y / max(np.ptp(y), 0.1)
    boxes = np.column_stack([x, y, np.full((len(x), 2), 4)])
    sides: list[str | None] = []
    for at_x, at_y, label in zip(x, y, labels, strict=True):
        half = 3.4 * len(label)
        steps = {"top center": (0, 12), "bottom center": (0, -12), "middle right": (half + 6, 0)}
        sides.append(None)
        for side, (right, up) in (steps | {"middle left": (-half - 6, 0)}).items():
            box = np.array([at_x + right, at_y + up, half, 6])
            if not (np.abs(boxes[:, :2] - box[:2]) < boxes[:, 2:] + box[2:]).all(1).any():
                boxes, sides[-1] = np.vstack([boxes, box]), side
                break
    return sides
