"""The list, where it lies, and the way on to segment."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from analysis.pages import figures, ideograms
from analysis.pages.sections import Figure, Focus, FollowUp, Page, Section, Selection, Table
from analysis.params import as_list
from analysis.result import Stored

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
        Table("Suggested stretches", result.table("suggested"), help=help_line),
        answers,
        overview(result),
        entropies(result),
    ]
    return Page("What to validate", sections)


def with_earlier_labels(earlier: Mapping[str, Any]) -> dict[str, Any]:
    """A round adds to the labels that an earlier `segment` learned from, and keeps its kind of model."""
    kept = ("positive", "negative", "genes", "assay", "model", "states", "spacing", "cutoff", "tuned", "region_length")
    # Positives that stood on their own would now be dropped, as lying outside the labelled regions.
    examined = as_list(earlier.get("labelled") or earlier.get("positive"))
    return {name: earlier[name] for name in kept if name in earlier} | {"labelled": [*examined, "suggested.bed"]}


def focus(result: Stored, selection: Selection) -> Focus:
    return Focus(regions=result.table("suggested"))


def overview(result: Stored) -> Figure:
    cells = result.table("_cells")
    figure = ideograms.overview(result, cells, "Mean entropy (bits)", {}, diverging=False)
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
    groups = [("All stretches", table["count"].to_numpy(), figures.PALETTE[0])]
    if result.allows("suggested"):
        picked = np.histogram(result.table("suggested").collect()["entropy"], edges)[0]
        groups.append(("Suggested", picked, figures.PALETTE[4]))
    data = [
        figures.bars(counts / counts.sum(), edges, name=name, opacity=0.75) | {"marker": {"color": colour}}
        for name, counts, colour in groups
    ]
    layout = {"xaxis": figures.axis("Entropy (bits)"), "yaxis": figures.axis("Share of stretches"), "height": 300}
    help_line = "A stretch with high entropy has both low and high values, so it is likely to hold a boundary."
    return Figure("Entropy", data, layout | {"barmode": "overlay", "showlegend": True}, help=help_line)
