"""The states, where they lie in each sample, and how they were learned."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.discover.outputs import Summary
from analysis.pages.lane_choice import LANES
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
    Text,
    chosen,
    link,
)
from analysis.plots import figures
from analysis.plots.bars import Bars, bars
from analysis.plots.curves import Curve, curves
from analysis.plots.genome import overview
from analysis.plots.heatmap import heatmap
from attributes.states import state_colours
from attributes.track import Floats

VIEWS = {"states": "States", "genome": "Along the genome", "training": "Marks and training"}
MARKED = "marked"
SAME_MODEL = {"trained": True, "states": None}


def views_of(result: Stored[Summary]) -> dict[str, str]:
    return {view: label for view, label in VIEWS.items() if view != "genome" or result.allows("_cells")}


def page(result: Stored[Summary], selection: Selection) -> Page:
    view = chosen(selection, "view", list(VIEWS))
    sections = {"states": state_sections, "genome": genome_sections, "training": training_sections}[view]
    return Page(VIEWS[view], [Choices("Show", "view", views_of(result), view), *sections(result, selection)])


def report_pages(result: Stored[Summary]) -> Iterator[dict[str, Any]]:
    return ({"view": view} for view in list(views_of(result))[1:])


def sample_of(result: Stored[Summary], selection: Selection) -> int:
    """The chosen sample's number, from 0."""
    return chosen(selection, "sample", range(len(result.summary["samples"])))


def focus(result: Stored[Summary], selection: Selection) -> Focus:
    """The sample's marks and states, and the states of as many others as fit on the same page."""
    sample = sample_of(result, selection)
    rows = result.table("_inputs").filter(sample=sample).select("name", "chrom").collect().iter_rows()
    asked = selection["locus"].rpartition(":")[0] or selection["locus"]
    inputs = list(dict.fromkeys(name for name, chrom in rows if chrom in (None, asked)))
    others = list(result.report["tracks"])
    tracks = [others.pop(sample), *others]
    trail = {VIEWS["genome"]: link(selection, view="genome", locus=None)}
    key = replace(share_figure(result), title="Colours of the states", half=False)
    return Focus(inputs, tracks[: max(LANES - len(inputs), 1)], sections=lambda *_: [key], trail=trail)


def matrix(result: Stored[Summary], name: str) -> tuple[Floats, list[str]]:
    """The numbers of a table with a row for each state, and the names of their columns."""
    columns = result.table(name).collect().get_columns()[1:]
    return np.array([column.to_numpy() for column in columns], np.float64).T, [column.name for column in columns]


def state_sections(result: Stored[Summary], selection: Selection) -> list[Section]:
    states = result.table("states").collect()
    labels = states["state"].to_list()

    def chances(name: str, title: str, titles: tuple[str, str], help: str) -> Figure:
        values, columns = matrix(result, name)
        figure = heatmap(
            title,
            values,
            columns,
            labels,
            "Probability",
            limits=(0, 1),
            diverging=False,
            titles=titles,
            help=help,
        )
        if len(columns) * max(map(len, columns)) > 60 and not figure.layout["xaxis"]["tickangle"]:
            figure.layout["xaxis"]["tickangle"] = -45
            figure.layout["height"] += 40
        return figure

    def place_of(row: dict[str, Any]) -> str | None:
        return link(view="genome", state=labels.index(row["state"])) if result.allows("_cells") else None

    help_line = "A state's marks are present in at least half of its bins, and weak ones in 5 to 10% or more."
    emissions = chances(
        "emissions",
        "Marks of each state",
        ("Mark", "State"),
        "The chance that each mark is present in a bin of each state.",
    )
    following = "The chance of each state in the bin after one of the row's state."
    emissions.half = len(result.summary["marks"]) <= 12
    return [
        emissions,
        names_form(labels, emissions.half),
        Table("States", states, link=place_of, of="states", help=help_line),
        share_figure(result),
        enrichment_section(result, labels),
        *start_site_sections(result, labels),
        *number_sections(result),
        replace(chances("transitions", "Which state follows which", ("To", "From"), following), folded=True),
        applying(),
    ]


def names_form(labels: list[str], half: bool) -> FollowUp:
    names = {f"State {number}": label.removeprefix(f"{number}_") for number, label in enumerate(labels, 1)}
    help_line = "The model stays the same. Words such as promoter, enhancer or Polycomb give the usual colours."
    return FollowUp("Names", "Name the states", SAME_MODEL, edits=("state_names", names), help=help_line, half=half)


def applying() -> FollowUp:
    afresh = SAME_MODEL | dict.fromkeys(("tracks", "include", "exclude", "chromosomes", "threshold"))
    help_line = "Segment other samples that have these marks, without learning again."
    return FollowUp("Other samples", "Apply this model", afresh, ask=True, help=help_line, half=True)


def start_site_sections(result: Stored[Summary], labels: list[str]) -> list[Section]:
    if "start_sites" not in result.report["tables"]:
        return []
    folds, distances = matrix(result, "start_sites")
    logs, titles = np.log2(np.maximum(folds, 2.0**-6)), ("Bases downstream of the start site", "State")
    help_line = "Red is enriched. Promoters should peak at 0, with enhancers beside them and transcription downstream."
    return [
        heatmap("Around start sites", logs, distances, labels, "log2 fold enrichment", titles=titles, help=help_line)
    ]


def number_sections(result: Stored[Summary]) -> list[Section]:
    if "advice" not in result.summary:
        return []
    anew = {"trained": None, "state_names": None, "states": result.summary["states"]}
    return [
        Text("How many states?", result.summary["advice"]),
        Table("Combinations that the model underrates", result.table("combinations"), of="combinations", folded=True),
        FollowUp("Another number", "Learn with more or fewer states", anew, ask=True, half=True),
    ]


def share_figure(result: Stored[Summary]) -> Figure:
    labels, marks, shares = (column.to_list() for column in result.table("states").collect()[:, :3])
    reach, colours = 120 * max(shares), state_colours(labels)
    text = [f"{share:.{1 if share >= 0.001 else 3}%}" for share in shares]
    groups = [
        Bars(np.multiply(shares, 100), colour=colours, text=text, hover=marks),
        # A rare state's bar is too thin to show its colour.
        Bars(np.full(len(labels), -0.04 * reach), colour=colours, hover=marks, marker="square"),
    ]
    help_line, address = "Over all samples, in the colours of the segmentations.", None
    if result.allows("_cells"):
        help_line, address = f"{help_line} Click a state to see where it lies.", "?view=genome&state={0}"
    along = figures.axis("Share of the bases with a state (%)", range=[-0.08 * reach, reach])
    figure = bars(
        "Share of the genome", labels, groups, along, name_axis="State", link=address, help=help_line, half=True
    )
    figure.layout["showlegend"] = False
    figure.data[0]["textposition"] = "outside"  # On some states' colours it could not be read.
    figure.data[1]["marker"]["size"] = 14 if len(labels) <= 60 else 9
    return figure


def enrichment_section(result: Stored[Summary], labels: list[str]) -> Section:
    folds, annotations = matrix(result, "enrichment")
    if not annotations:
        help_line = "Genes, start sites or CpG islands show what each state is. The model stays the same."
        return FollowUp("Enrichment", "Add regions to compare with", SAME_MODEL, ask=True, help=help_line, half=True)
    logs = np.log2(np.maximum(folds, 2.0**-6))
    reach = float(np.fmax.reduce(logs, axis=None, initial=1))
    return heatmap(
        "Enrichment",
        logs,
        annotations,
        labels,
        "log2 fold enrichment",
        limits=(-reach, reach),
        text=[[f"{fold:.3g}×" if fold >= 1 else f"{fold:.2f}×" if fold >= 0 else "" for fold in row] for row in folds],
        titles=("Regions", "State"),
        help="How many times more of a state lies in the regions than chance would put there. Red is enriched.",
        half=len(annotations) <= 8,
    )


def genome_sections(result: Stored[Summary], selection: Selection) -> list[Section]:
    samples, states = result.summary["samples"], result.table("states").collect()
    labels, commonest = states["state"].to_list(), states["share"].arg_max() or 0
    options = {MARKED: f"All but {labels[commonest]}"} | {str(number): label for number, label in enumerate(labels)}
    sample, state = sample_of(result, selection), chosen(selection, "state", list(options))
    wanted = pl.col("state") != commonest if state == MARKED else pl.col("state") == int(state)
    by_cell = result.table("_cells").filter(sample=sample).group_by("chrom", "start", "end")
    cells = by_cell.agg(value=(pl.col("bases") * wanted).sum() / pl.col("bases").sum())
    here = {"view": "genome", "sample": str(sample), "state": state}
    figure = overview(result, cells, f"Share of bases in\n{options[state]}", here, diverging=False)
    sections: list[Section] = [
        Choices("State", "state", options, state),
        replace(figure, title=f"{options[state]} along the genome, in {samples[sample]}"),
    ]
    if len(samples) > 1:
        sections = [Choices("Sample", "sample", dict(enumerate(samples)), sample), *sections, by_sample(result, labels)]
    richest = cells.filter(pl.col("value") > 0).sort("value", "chrom", "start", descending=[True, False, False])
    help_line = "The cells of the overview, by the share of their bases in the chosen state."
    return [*sections, Table("Richest stretches", richest.rename({"value": "share"}), of="_cells", help=help_line)]


def by_sample(result: Stored[Summary], labels: list[str]) -> Figure:
    samples, percents = result.summary["samples"], 100 * matrix(result, "shares")[0]
    return heatmap(
        "Shares by sample",
        np.log10(np.maximum(percents, 0.01)),
        samples,
        labels,
        "log10 % of bases",
        limits=(-2, 2),
        diverging=False,
        text=[[f"{percent:.1f}" for percent in row] for row in percents],
        link="?view=genome&sample={0}&state={1}",
        keys=(range(len(samples)), range(len(labels))),
        titles=("Sample", "State"),
        help="The percentage of each sample's bases in each state. Click a cell to see it above.",
    )


def training_sections(result: Stored[Summary], selection: Selection) -> list[Section]:
    summary = result.summary
    facts: dict[str, float | None] = {"Fit (log-likelihood)": summary["log_likelihood"], "Bins": summary["bins"]}
    if summary["converged"] is not None:
        facts |= {"Converged": summary["converged"], "Passes over the data": summary["iterations"]}
    sections: list[Section] = [Facts("Fit", facts)]
    if (history := result.table("training").collect()).height:
        exact = [f"{value:,.1f}" for value in history["log_likelihood"]]
        climb = Curve(history["iteration"], history["log_likelihood"], mode="lines+markers", hover=exact)
        help_line = "It never falls, and is flat at the end if training converged."
        sections.append(curves("Training", [climb], "Step", "Fit (log-likelihood)", height=300, help=help_line))
    if not result.allows("marks"):
        return sections
    help_line = "Where each mark counts as present: in a bin if its mean is at least the cutoff, or by any overlap."
    return [*sections, Table("Marks", result.table("marks"), of="marks", help=help_line)]
