"""Chromatin states over one stretch of a chromosome: stacked, and sample by sample."""

import re
from itertools import takewhile
from typing import TypedDict

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.pages.sections import Figure, Selection, zoom_link
from analysis.plots import figures
from analysis.plots.figures import Spec
from analysis.text import words
from attributes.attribute import Attribute
from attributes.states import state_colours
from attributes.track import Floats, Ints

COLUMNS = 400
MOST_CELLS = 40_000
MOST_HOVER_LABELS = 10_000
MOST_SAMPLES = 150
MOST_IN_LEGEND = 60
MOST_OUTLINED = 60
BACKDROP = "#e4e7eb"
"""Roadmap's quiescent state is white, and must differ from no state at all."""


class Segmented(TypedDict):
    """What `each_sample` reads of a summary."""

    states: list[str]
    bin_size: int


def distinctive(names: list[str]) -> list[str]:
    """Long names without the words that all of them start or end with, such as `_15_coreMarks_mnemonics`."""
    if max(map(len, names)) <= 16:
        return names
    parts = [re.split(r"(?<=[_.\- ])|(?=[_.\- ])", name) for name in names]

    def common(lists: list[list[str]]) -> int:
        return len(list(takewhile(lambda same: len(set(same)) == 1, zip(*lists, strict=False))))

    head, tail = common(parts), common([split[::-1] for split in parts])
    short = ["".join(split[head : len(split) - tail]) for split in parts]
    return short if all(short) else names


def along(selection: Selection, chrom: str, start: int, end: int) -> Spec:
    """The layout of a figure that lines up with the locus view's tracks, and zooms as they do."""
    return {
        "xaxis": figures.axis(chrom, range=[start, end], tickformat=",d", showgrid=False, nticks=7),
        "plot_bgcolor": BACKDROP,
        "margin": {"l": 55, "r": 35},
        "meta": {"link": zoom_link(selection, chrom)},
    }


def with_legend(states: int, height: int) -> Spec:
    """The layout's part for a legend of states above a figure of this height, unless they are too many."""
    if states > MOST_IN_LEGEND:
        return {"showlegend": False, "height": height}
    legend = {"bgcolor": BACKDROP, "font": {"size": 11}, "traceorder": "normal", "y": 1.01}
    return {"showlegend": True, "legend": legend, "height": height + 30 + 4 * states}


def stacked_states(labels: list[str], edges: Ints, heights: Floats, y_axis: Spec, layout: Spec, *, help: str) -> Figure:
    """Bars between `edges`, in the states' colours. `heights` has shape (states, bars); `layout` is from `along`."""
    outline = {"color": figures.INK, "width": 0.5 if len(edges) <= MOST_OUTLINED else 0}
    traces = [
        {
            "type": "bar",
            "name": figures.shortened(label),
            "x": edges[:-1][row != 0],
            "width": int(edges[1] - edges[0]),
            "offset": 0,
            "y": row[row != 0].round(4),
            "marker": {"color": colour, "line": outline},
            "hovertemplate": "%{fullData.name}: %{y:.3g}<extra></extra>",
        }
        for label, colour, row in zip(labels, state_colours(labels), heights, strict=True)
        if row.any()
    ]
    stacking = {"yaxis": y_axis | {"fixedrange": True}, "barmode": "relative"}
    return Figure("States, stacked", traces, layout | stacking | with_legend(len(traces), 290), help=help)


def each_sample(result: Stored[Segmented], selection: Selection, chrom: str, start: int, end: int) -> Figure:
    """A row of colours for each sample in the result's table `_inputs`."""
    labels, size = result.summary["states"], result.summary["bin_size"]
    inputs = result.table("_inputs").collect()
    everyone = inputs["sample"].unique(maintain_order=True)
    names = everyone.gather_every(-(-len(everyone) // MOST_SAMPLES)).to_list()
    width = -(-(end - start) // (size * min(COLUMNS, MOST_CELLS // len(names)))) * size
    edges = np.arange(start // size * size, end + width, width)
    middles = (edges[:-1] + np.minimum(edges[1:], result.sizes[chrom])) // 2
    states = np.zeros((len(names), len(middles)), np.int64)
    for sample, part in inputs.filter(pl.col("sample").is_in(names)).iter_rows():
        states[names.index(sample)] += states_at(result.open_input(part), chrom, middles, labels)
    colours = [BACKDROP, *state_colours(labels)]
    trace: Spec = {
        "type": "heatmap",
        "x": edges,
        "z": states,
        "zmin": -0.5,
        "zmax": len(labels) + 0.5,
        "colorscale": [
            [(code + side) / len(colours), colour] for code, colour in enumerate(colours) for side in (0, 1)
        ],
        "showscale": False,
        "ygap": int(len(names) <= 60),
        "hovertemplate": "%{y}<extra></extra>",
    }
    if states.size <= MOST_HOVER_LABELS:
        hover = np.array(["no state", *(figures.shortened(label, 24) for label in labels)], object)[states]
        trace |= {"hovertext": hover, "hovertemplate": "%{y}: %{hovertext}<extra></extra>"}
    # A heatmap has no legend of its own.
    key = {"type": "bar", "x": [None], "y": [None]}
    keys = [
        key | {"name": figures.shortened(labels[code - 1]), "marker": {"color": colours[code]}}
        for code in np.unique(states[states > 0])
    ]
    layout = along(selection, chrom, start, end) | {
        "yaxis": figures.categories(distinctive(names), range=[len(names) - 0.5, -0.5]),
        **with_legend(len(keys), 80 + len(names) * (18 if len(names) <= 30 else 10)),
    }
    help_line = f"Each sample's state at the middle of every {words.bases(width)}, before any mask."
    if len(names) < len(everyone):
        help_line += f" These are {len(names)} of the {len(everyone):,} samples."
    return Figure("Each sample", [trace, *keys], layout, help=help_line)


def states_at(attribute: Attribute, chrom: str, places: Ints, labels: list[str]) -> Ints:
    """The number of the state at each place, from 1; 0 where there is none."""
    if chrom not in attribute.spans:
        return np.zeros(len(places), np.int64)
    starts, ends, values = attribute.on(chrom)
    found: np.ndarray | pl.Series = values
    # Bare numbers or names are looked up as they are. Reading them all as states would take too long for a page.
    if attribute.kind != "states" and attribute.table is not None and "name" in attribute.table.collect_schema():
        here = attribute.table.filter(chrom=chrom).select("start", "end", "name").collect()
        starts, ends, found = here["start"].to_numpy(), here["end"].to_numpy(), here["name"]
    rows = np.minimum(np.searchsorted(ends, places, "right"), len(ends) - 1)
    numbers: dict[str | float, int] = {label: number for number, label in enumerate(labels, 1)}
    if attribute.kind == "states":
        numbers = {code: numbers[label] for code, label in enumerate(attribute.labels)}
    elif isinstance(found, np.ndarray):
        numbers = {int(label): numbers[label] for label in labels if label.removeprefix("-").isdecimal()}
    states = np.array([numbers.get(state, 0) for state in np.asarray(found[rows]).tolist()])
    return states * ((starts[rows] <= places) & (places < ends[rows]))
