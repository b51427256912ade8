"""The two figures of a pair's windows: their mean r by chromosome and size, and each one's r along a chromosome."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.pages.sections import Figure, Selection, link, zoom_link
from analysis.plots import figures
from analysis.plots.curves import Curve, curves
from analysis.plots.genome import cytobands
from analysis.plots.heatmap import heatmap, spanning
from analysis.text import words
from attributes.errors import counted

MOST_POINTS = 3000
PLAIN = "#b4bcc6"


def by_chromosome_and_size(cells: pl.DataFrame, chroms: list[str], recommended: int, address: Selection) -> Figure:
    """A heatmap of a pair's rows in `distributions`."""
    sizes = sorted(set(cells["size"]))
    values = np.full((len(chroms), len(sizes)), np.nan)
    text, hover = ([[""] * len(sizes) for _ in chroms] for _ in range(2))
    rows, labels = {chrom: row for row, chrom in enumerate(chroms)}, list(map(words.bases, sizes))
    for chrom, size, mean, sd, count in cells["chrom", "size", "mean", "sd", "count"].iter_rows():
        if chrom in rows:
            row, column = rows[chrom], sizes.index(size)
            values[row, column], text[row][column] = mean, f"{mean:z.2f}"
            spread = "" if sd is None else f", standard deviation {sd:.2f}"
            hover[row][column] = f"{chrom}: {counted(count, 'window')} of {labels[column]}{spread}"
    for column, means in enumerate(values.T):
        if np.isfinite(means).sum() > 1:
            text[np.nanargmax(means)][column] += " ▲"
            text[np.nanargmin(means)][column] += " ▼"
    figure = heatmap(
        "Chromosome by window size",
        values,
        labels,
        chroms,
        "Mean r in windows",
        text=text,
        keys=(sizes, chroms),
        titles=("Window size", ""),
        link=link(address) + "&size={0}&chrom={1}",
        help="How well the two agree within windows; the colours span only the values here. ▲ and ▼ mark each size's "
        "highest and lowest chromosome. The framed size is the smallest that covers nearly all the data. Click a cell "
        "to open it.",
    )
    spanning(figure).data[0]["hovertext"] = hover
    figure.layout["shapes"] = [figures.outline(sizes.index(recommended), 0, 1, len(chroms))]
    return figure


def along_chromosome(
    result: Stored, windows: pl.DataFrame, regions: pl.DataFrame, cell: Mapping[str, Any], selection: Selection
) -> Figure:
    """The r of the windows that `cell`, a row of `distributions`, describes, above the cytobands."""
    chrom, first, last = cell["chrom"], windows["start"][0], windows["end"][-1]
    help_line = (
        "Each point is a window: blue where the two agree less than usual, red where more. Dotted lines are standard "
        "deviations (SD) from the mean. Click one to see its tracks."
    )
    if windows.height > MOST_POINTS:
        column = (pl.col("start") - first) * (MOST_POINTS // 2) // (last - first)
        r, row = pl.col("r"), pl.int_range(pl.len())
        windows = windows.filter((r.arg_min() == row).over(column) | (r.arg_max() == row).over(column))
        help_line += " Of neighbouring windows, only the highest and lowest are drawn."
    starts, ends, values = (windows[name].to_numpy() for name in ("start", "end", "r"))
    points = Curve(
        (starts + ends) // 2,
        values.round(4),
        colour=colours((starts + ends) // 2, regions),
        mode="markers",
        link=zoom_link(selection, chrom),
        keys=np.column_stack([np.maximum(starts - cell["size"], 0) + 1, ends + cell["size"]]).tolist(),
        marker={"size": 4 if windows.height > 500 else 6},
    )
    levels = {z: cell["mean"] + z * (cell["sd"] or 0) for z in (range(-3, 4) if cell["sd"] else [0])}
    levels = {z: level for z, level in levels.items() if abs(level) <= 1}
    low, high = min(values.min(), *levels.values()), max(values.max(), *levels.values())
    margin, room = 0.05 * (high - low) + 0.005, (last - first) // 100
    r_range = {"range": [low - margin, high + margin], "showgrid": False, "fixedrange": True}
    figure = curves(
        "r along the chromosome",
        [points],
        figures.axis(f"Position on {chrom}", anchor="y2", range=[first - room, last + room], showgrid=False),
        figures.axis("r", domain=[0.09, 1], **r_range),
        guides=[
            figures.guide(y=level, dash="dot" if z else "solid") | {"layer": "below"} for z, level in levels.items()
        ],
        height=400,
        help=help_line,
    )
    figure.data[0]["hovertemplate"] = "r = %{y:.3f} at %{x:,}<extra></extra>"
    # Plotly draws the axis of z only if a trace uses it.
    figure.data += [cytobands(result, chrom, "y2"), {"type": "scatter", "x": [], "y": [], "yaxis": "y3"}]
    z_ticks = {"tickvals": list(levels.values()), "ticktext": [f"{z:+d} SD" if z else "mean" for z in levels]}
    figure.layout |= {
        "uniformtext": {"minsize": 9, "mode": "hide"},
        "yaxis2": {"domain": [0, 0.06], "range": [-0.6, 0.6], "visible": False, "fixedrange": True},
        "yaxis3": {"overlaying": "y", "side": "right", **r_range, **z_ticks},
    }
    return figure


def colours(places: np.ndarray, regions: pl.DataFrame) -> list[str]:
    """Each place's colour, by the direction of the region that it is in. Regions are sorted by start."""
    found = np.full(len(places), PLAIN)
    for direction, colour in (("high", figures.HIGH), ("low", figures.LOW)):
        edges = regions.filter(direction=direction).select("start", "end")
        begun, ended = (np.searchsorted(edge.to_numpy(), places, "right") for edge in edges)
        found[begun > ended] = colour
    return found.tolist()
