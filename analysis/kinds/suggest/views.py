"""The list, where it lies, and the way on to segment."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from analysis.engine.params import as_list
from analysis.engine.stored import Stored
from analysis.pages.sections import Figure, Focus, FollowUp, Page, Section, Selection, Table
from analysis.plots import figures
from analysis.plots.bars import Bars, histogram
from analysis.plots.genome import overview

MOST_MARKS = 1_000


def page(result: Stored, selection: Selection) -> Page:
    if not result.allows("suggested"):
        return Page("What to validate", [entropies(result)])
    help_line = "Download the list as BED, and find out which parts of each stretch are active. Measures are in bits."
    answers = FollowUp(
        "Bring back the answers",
        "Segment with the answers",
        {"labelled": ["suggested.bed"], "bin_size": result.summary["bin_size"], "max_gap": result.summary["max_gap"]},
        analysis="segment",
        ask=True,
        builds_on=("signal", with_earlier_labels),
        help="Upload the parts that proved active as a BED file, and add it to positive. The rest of these stretches "
        "then counts as inactive, so if you examined only some, choose those as labelled instead. The labels of your "
        "latest segmentation of this signal are ticked already.",
    )
    sections: list[Section] = [
        Table("Suggested stretches", result.table("suggested"), of="suggested", help=help_line),
        answers,
        marked_overview(result),
        entropies(result),
    ]
    return Page("What to validate", sections)


def with_earlier_labels(earlier: Mapping[str, Any]) -> dict[str, Any]:
    """A round adds to the labels that an earlier `segment` learned from, and keeps its kind of model."""
    kept = (
        "positive",
        "negative",
        "genes",
        "assay",
        "exclude",
        "model",
        "states",
        "spacing",
        "cutoff",
        "tuned",
        "region_length",
    )
    # Positives that stood on their own would now be dropped, as lying outside the labelled regions.
    examined = as_list(earlier.get("labelled") or earlier.get("positive"))
    return {name: earlier[name] for name in kept if name in earlier} | {"labelled": [*examined, "suggested.bed"]}


def focus(result: Stored, selection: Selection) -> Focus:
    return Focus(regions=result.table("suggested"))


def marked_overview(result: Stored) -> Figure:
    cells = result.table("_cells")
    figure = overview(result, cells, "Mean entropy (bits)", {}, diverging=False)
    row_of = {label: row for row, label in enumerate(figure.layout["yaxis"]["ticktext"])}
    marked = result.table("suggested").head(MOST_MARKS).select("chrom", "start", "end").collect().iter_rows()
    shown = [(chrom, start, end) for chrom, start, end in marked if figures.shortened(chrom) in row_of]
    marks = {
        "type": "scatter",
        "mode": "markers",
        "x": [(start + end) // 2 for _, start, end in shown],
        "y": [row_of[figures.shortened(chrom)] for chrom, _, _ in shown],
        "customdata": [f"{chrom}:{start + 1}-{end}" for chrom, start, end in shown],
        "marker": {"color": figures.PALETTE[4], "size": 8, "line": {"color": figures.INK, "width": 1}},
        "hovertemplate": "%{customdata}<extra></extra>",
        "meta": {"link": "?locus={0}"},
        "showlegend": False,
    }
    figure.data.append(marks)
    figure.help += " Dots are the suggestions."
    return figure


def entropies(result: Stored) -> Figure:
    table = result.table("_entropies").collect()
    edges = np.append(table["lower"], table["upper"][-1])
    groups = [Bars(table["count"] / table["count"].sum(), "All stretches")]
    if result.allows("suggested"):
        picked = np.histogram(result.table("suggested").collect()["entropy"], edges)[0]
        groups.append(Bars(picked / picked.sum(), "Suggested", figures.PALETTE[4]))
    help_line = "A stretch with high entropy has both low and high values, so it is likely to hold a boundary."
    return histogram("Entropy", edges, groups, "Entropy (bits)", "Share of stretches", help=help_line)
