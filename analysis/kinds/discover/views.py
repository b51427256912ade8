"""The states, where they lie in each sample, and how they were learned."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.discover.wording import NO_MARK
from analysis.pages.locus import LANES
from analysis.pages.sections import (
    Choices,
    Facts,
    Figure,
    Focus,
    FollowUp,
    Page,
    Section,
    Selection,
    Table,
    chosen,
    link,
)
from analysis.plots import figures
from analysis.plots.genome import overview
from analysis.plots.heatmap import untitled_heatmap
from attributes.states import state_colours
from attributes.track import Floats

VIEWS = {"states": "States", "genome": "Along the genome", "training": "Marks and training"}
MARKED = "marked"


def views_of(result: Stored) -> dict[str, str]:
    return {view: label for view, label in VIEWS.items() if view != "genome" or result.allows("_cells")}


def page(result: Stored, selection: Selection) -> Page:
    view = chosen(selection, "view", list(VIEWS))
    sections = {"states": state_sections, "genome": genome_sections, "training": training_sections}[view]
    return Page(VIEWS[view], [Choices("Show", "view", views_of(result), view), *sections(result, selection)])


def report_pages(result: Stored) -> Iterator[dict[str, Any]]:
    return ({"view": view} for view in list(views_of(result))[1:])


def sample_of(result: Stored, selection: Selection) -> int:
    """A URL names samples and states by their numbers, from 0."""
    return chosen(selection, "sample", range(len(result.summary["samples"])))


def focus(result: Stored, selection: Selection) -> Focus:
    """The sample's marks and states, and the states of as many others as fit on the same page."""
    sample = sample_of(result, selection)
    rows = result.table("_inputs").filter(sample=sample).select("name", "chrom").collect().iter_rows()
    asked = selection["locus"].rpartition(":")[0] or selection["locus"]
    inputs = list(dict.fromkeys(name for name, chrom in rows if chrom in (None, asked)))
    others = list(result.report["tracks"])
    tracks = [others.pop(sample), *others]
    trail = {VIEWS["genome"]: link(selection, view="genome", locus=None)}
    key = replace(share_figure(result.table("states").collect()), title="Colours of the states", half=False)
    return Focus(inputs, tracks[: max(LANES - len(inputs), 1)], sections=lambda *_: [key], trail=trail)


def matrix(result: Stored, name: str) -> tuple[Floats, list[str]]:
    """A table with a row for each state, and the names of its other columns."""
    columns = result.table(name).collect().get_columns()[1:]
    return np.array([column.to_numpy() for column in columns], np.float64).T, [column.name for column in columns]


def state_sections(result: Stored, selection: Selection) -> list[Section]:
    states = result.table("states").collect()
    labels = states["state"].to_list()

    def chances(name: str, across: str, down: str) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        values, columns = matrix(result, name)
        settings: dict[str, Any] = {"limits": (0, 1), "diverging": False, "titles": (across, down)}
        data, layout = untitled_heatmap(values, columns, labels, "Probability", **settings)
        if len(columns) * max(map(len, columns)) > 60 and not layout["xaxis"]["tickangle"]:
            layout["xaxis"]["tickangle"], layout["height"] = -45, layout["height"] + 40
        return data, layout

    sections: list[Section] = [
        Figure(
            "Emissions",
            *chances("emissions", "Mark", "State"),
            help="The chance that each mark is present in a bin of each state.",
        ),
        share_figure(states),
        *enrichment_figure(result, labels),
        Figure(
            "Transitions",
            *chances("transitions", "To", "From"),
            help="The chance of each state in the bin after one of the row's state.",
        ),
        Table(
            "States",
            states,
            link=lambda row: link(view="genome", state=labels.index(row["state"])),
            help="A state's marks are present in at least half of its bins, and weak ones in a tenth.",
        ),
    ]
    return sections + follow_ups(result, states)


def follow_ups(result: Stored, states: pl.DataFrame) -> list[Section]:
    # Numbered, so that each can be found in a long line; the numbers are not doubled in the labels.
    drafts = [
        f"{number}_{marks.split(',')[0].replace(NO_MARK, 'Quies')}" for number, marks in enumerate(states["marks"], 1)
    ]
    names = result.parameters["state_names"] or [re.sub(r"[\s;]+", "_", draft)[:60] for draft in drafts]
    same = {"trained": True, "states": None}
    return [
        FollowUp(
            "Names",
            "Name the states",
            same | {"state_names": names},
            ask=True,
            help="Edit the names under Advanced. The model stays the same, and the segmentations get the names.",
            half=True,
        ),
        FollowUp(
            "Other samples",
            "Apply this model",
            same | dict.fromkeys(("tracks", "include", "exclude", "chromosomes", "threshold")),
            ask=True,
            help="Segment other samples that have these marks, without learning again.",
            half=True,
        ),
    ]


def share_figure(states: pl.DataFrame) -> Figure:
    labels, shares = states["state"].to_list(), states["share"]
    reach = 120 * shares.to_numpy().max()
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": shares * 100,
        "y": list(range(len(labels))),
        "text": [f"{share:.{1 if share >= 0.001 else 3}%}" for share in shares],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": states["marks"],
        "hoverinfo": "text",
        "customdata": list(range(len(labels))),
        "marker": {"color": state_colours(labels), "line": {"color": figures.INK, "width": 0.5}},
        "meta": {"link": "?view=genome&state={0}"},
    }
    # A rare state's bar is too thin to show its colour.
    swatches = {
        "type": "scatter",
        "mode": "markers",
        "x": [-0.04 * reach] * len(labels),
        "y": bars["y"],
        "hoverinfo": "skip",
    }
    swatches["marker"] = {"color": state_colours(labels), "symbol": "square", "size": 14 if len(labels) <= 60 else 9}
    layout = {
        "showlegend": False,
        "xaxis": figures.axis("Share of the bases with a state (%)", range=[-0.08 * reach, reach]),
        "yaxis": figures.categories(labels, "State", autorange="reversed"),
        "height": max(220, 90 + (30 if len(labels) <= 60 else 12) * len(labels)),
    }
    help_line = "Over all samples, in the colours of the segmentations. Click a state to see where it lies."
    return Figure("Share of the genome", [bars, swatches], layout, help=help_line, half=True)


def enrichment_figure(result: Stored, labels: list[str]) -> list[Section]:
    folds, annotations = matrix(result, "enrichment")
    if not annotations:
        help_line = "Genes, start sites or CpG islands show what each state is. The model stays the same."
        changes = {"trained": True, "states": None}
        return [FollowUp("Enrichment", "Add annotations", changes, ask=True, help=help_line, half=True)]
    text = [[f"{fold:.3g}" if fold >= 1 else f"{fold:.2f}" if fold >= 0 else "" for fold in row] for row in folds]
    logs = np.log2(np.maximum(folds, 2.0**-6))
    reach = float(np.fmax.reduce(logs, axis=None, initial=1))
    settings: dict[str, Any] = {"text": text, "titles": ("Annotation", "State"), "limits": (-reach, reach)}
    data, layout = untitled_heatmap(logs, annotations, labels, "log2 fold enrichment", **settings)
    help_line = "How many times more of a state lies in the annotation than chance would put there. Red is enriched."
    return [Figure("Enrichment", data, layout, help=help_line, half=len(annotations) <= 8)]


def genome_sections(result: Stored, selection: Selection) -> list[Section]:
    samples, states = result.summary["samples"], result.table("states").collect()
    labels, commonest = states["state"].to_list(), states["share"].arg_max() or 0
    options = {MARKED: f"All but {labels[commonest]}"} | {str(number): label for number, label in enumerate(labels)}
    sample, state = sample_of(result, selection), chosen(selection, "state", list(options))
    wanted = pl.col("state") != commonest if state == MARKED else pl.col("state") == int(state)
    own = result.table("_cells").filter(sample=sample)
    cells = own.group_by("chrom", "start", "end").agg(value=(pl.col("bases") * wanted).sum() / pl.col("bases").sum())
    here = {"view": "genome", "sample": str(sample), "state": state}
    sections: list[Section] = [
        Choices("State", "state", options, state),
        overview(result, cells, "Share of bases", here, diverging=False),
        Table(
            "Richest stretches",
            cells.filter(pl.col("value") > 0)
            .sort("value", "chrom", "start", descending=[True, False, False])
            .rename({"value": "share"}),
            help="The cells of the overview, by the share of their bases in the chosen state.",
        ),
    ]
    if len(samples) == 1:
        return sections
    shares = matrix(result, "shares")[0]
    text = [[f"{100 * share:.1f}" for share in row] for row in shares]
    keys = range(len(samples)), range(len(labels))
    logs = np.log10(np.maximum(100 * shares, 0.01))
    settings: dict[str, Any] = {"text": text, "keys": keys, "titles": ("Sample", "State"), "limits": (-2, 2)}
    heatmap = untitled_heatmap(
        logs, samples, labels, "log10 % of bases", diverging=False, link="?view=genome&sample={0}&state={1}", **settings
    )
    help_line = "The percentage of each sample's bases in each state. Click a cell to see it above."
    compared = Figure("Shares by sample", *heatmap, help=help_line)
    return [
        Choices("Sample", "sample", dict(enumerate(samples)), sample),
        *sections[:2],
        compared,
        sections[2],
    ]


def training_sections(result: Stored, selection: Selection) -> list[Section]:
    summary = result.summary
    facts = {"Log-likelihood": summary["log_likelihood"], "Bins": summary["bins"]}
    if summary["converged"] is not None:
        facts |= {"Converged": summary["converged"], "Passes over the data": summary["iterations"]}
    sections: list[Section] = [Facts("Fit", facts)]
    if (history := result.table("training").collect()).height:
        trace = {"type": "scatter", "mode": "lines+markers", "x": history["iteration"], "y": history["log_likelihood"]}
        layout = {"xaxis": figures.axis("Accepted step"), "yaxis": figures.axis("Log-likelihood"), "height": 300}
        help_line = "It never falls, and is flat at the end if training converged."
        sections.append(Figure("Training", [trace], layout, help=help_line))
    if not result.allows("marks"):
        return sections
    help_line = "How each track was binarised. A bin is present if its mean is at least the cutoff, or by any overlap."
    return [*sections, Table("Marks", result.table("marks"), help=help_line)]
