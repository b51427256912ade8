"""The list, where it lies, and the way on to segment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.params import as_list
from analysis.engine.stored import Stored
from analysis.kinds.suggest.outputs import Summary
from analysis.pages.sections import Figure, Focus, FollowUp, Page, Section, Selection, Table
from analysis.plots import figures
from analysis.plots.bars import Bars, histogram
from analysis.plots.genome import overview

MOST_DOTS = 1_000
LABELS = ("positive", "negative", "genes", "assay", "exclude")
SETTINGS = ("model", "states", "spacing", "cutoff", "viterbi", "tuned", "region_length")


def page(result: Stored[Summary], selection: Selection) -> Page:
    if not result.allows("suggested"):
        return Page("What to validate", [entropies(result)])
    help_line = "Download the list as BED, and find out which parts of each stretch are active."
    answers = FollowUp(
        "Bring back the answers",
        "Segment with the answers",
        {"labelled": ["suggested.bed"], "bin_size": result.summary["bin_size"], "max_gap": result.summary["max_gap"]},
        analysis="segment",
        ask=True,
        builds_on=("signal", with_earlier_labels),
        help="Upload the parts that proved active as a BED file, and add it to the positive regions. The rest of "
        "these stretches then counts as inactive, so if you examined only some, choose those as labelled instead. "
        "The labels of your latest segmentation of this signal are ticked already, and the result shows what "
        "each round gained.",
    )
    sections: list[Section] = [
        Table("Suggested stretches", result.table("suggested"), of="suggested", help=help_line),
        answers,
        marked_overview(result),
        entropies(result),
    ]
    return Page("What to validate", sections)


def with_earlier_labels(earlier: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters of a round that adds to an earlier `segment`'s labels, and keeps its kind of model."""
    kept = {name: earlier[name] for name in LABELS + SETTINGS if name in earlier}
    # Positives that stood on their own would now be dropped, as lying outside the labelled regions.
    examined = as_list(earlier.get("labelled") or earlier.get("positive"))
    return kept | {"labelled": [*examined, "suggested.bed"]}


def focus(result: Stored[Summary], selection: Selection) -> Focus:
    reason = pl.format("Suggestion {}", "rank")
    return Focus(regions=result.table("suggested").with_columns(reason=reason))


def marked_overview(result: Stored[Summary]) -> Figure:
    dots = result.table("suggested").head(MOST_DOTS)
    figure = overview(result, result.table("_cells"), "Mean variety (bits)", {}, diverging=False, dots=dots)
    figure.help += " Dots are the suggestions."
    return figure


def entropies(result: Stored[Summary]) -> Figure:
    table = result.table("_entropies").collect()
    edges = np.append(table["lower"], table["upper"][-1])
    groups = [Bars(table["count"] / table["count"].sum(), "All stretches")]
    if result.allows("suggested"):
        picked = np.histogram(result.table("suggested").collect()["entropy"], edges)[0]
        groups.append(Bars(picked / picked.sum(), "Suggested", figures.PALETTE[4]))
    help_line = "A stretch of much variety (entropy) has both low and high values, so it is likely to hold a boundary."
    return histogram("How varied they are", edges, groups, "Variety (bits)", "Share of stretches", help=help_line)
