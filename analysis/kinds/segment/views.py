"""The first page, with the test and the segments, and a second with the model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.params import as_list
from analysis.engine.stored import Stored
from analysis.kinds.segment.model import STATE_NAMES
from analysis.kinds.segment.outputs import Summary
from analysis.kinds.segment.wording import NAMES
from analysis.pages.sections import Choices, Facts, Figure, Focus, FollowUp, Page, Section, Selection, Table, chosen
from analysis.plots import figures
from analysis.plots.curves import Curve, curves, roc
from analysis.plots.genome import overview
from analysis.plots.heatmap import heatmap
from analysis.text import words

VIEWS = {"segments": "Segments", "test": "Held-out test", "model": "Model"}
CALLS = {"viterbi": "the fewest errors", "tuned": "a cutoff tuned to find more", "cutoff": "your cutoff"}
LABEL_FIELDS = ("positive", "labelled", "negative", "genes")
STATE_COLOURS = {name: figures.PALETTE[index] for name, index in zip(STATE_NAMES, (0, 1, 5, 4), strict=True)}


def views_of(result: Stored[Summary]) -> dict[str, str]:
    tested = result.summary["specificity"] is not None
    return {view: label for view, label in VIEWS.items() if tested or view != "test"}


def page(result: Stored[Summary], selection: Selection) -> Page:
    views = views_of(result)
    view = chosen(selection, "view", list(views))
    sections = {"segments": segment_sections, "test": evaluation_sections, "model": model_sections}[view](result)
    return Page(views[view], [Choices("Show", "view", views, view), *sections])


def report_pages(result: Stored[Summary]) -> Iterator[dict[str, Any]]:
    return ({"view": view} for view in list(views_of(result))[1:])


def inputs_as(result: Stored[Summary], *roles: str) -> list[str]:
    return [row["name"] for row in result.report["provenance"]["inputs"] if row["role"] in roles]


def focus(result: Stored[Summary], selection: Selection) -> Focus:
    regions = result.table("segments").with_columns(reason=pl.format("Active segment, rank {}", "rank"))
    return Focus(inputs_as(result, "signal", *LABEL_FIELDS), regions=regions)


def segment_sections(result: Stored[Summary]) -> list[Section]:
    summary = result.summary
    facts = {
        "Active segments": summary["segments"],
        "Active bases": words.bases(summary["active_bases"]),
        "Active data points": f"{summary['active_share']:.2%} of {summary['observations']:,}",
        "One data point": f"a bin of {words.bases(summary['bin_size'])}" if summary["bin_size"] else "a row",
        "Active values are": summary["direction"],
    }
    if "calls" in summary:
        facts["Called by"] = CALLS[summary["calls"]] + (", with spacing" if summary["spacing"] == "evidence" else "")
    sections: list[Section] = [Facts("In short", facts), *round_sections(result)]
    if result.allows("_cells"):
        sections.append(overview(result, result.table("_cells"), "Active share", {}, diverging=False))
    help_line = "Best first, by how much more their values look active than inactive."
    if result.allows("segments"):
        sections.append(
            Table("Segments", result.table("segments"), of="segments", help=help_line, empty="None was found.")
        )
    if "test" in views_of(result):
        sections.append(evaluation_table(result))
    return sections + follow_ups(result)


def round_sections(result: Stored[Summary]) -> list[Section]:
    if "rounds" not in result.report["tables"]:
        return []
    rounds = result.table("rounds").collect()
    drawn = [Curve(rounds["round"], rounds["youden"], mode="lines+markers", hover="Round, score")]
    along = figures.axis("Round of validation", dtick=1)
    help_line = "Segment, suggest, validate, and segment again. Once the line is flat, another round will add little."
    return [
        curves("Gain per round", drawn, along, "Held-out score (J)", height=300, help=help_line, half=True),
        Table("Rounds", rounds.with_columns(pl.col(pl.Float64).round(3)), of="rounds", half=True),
    ]


def follow_ups(result: Stored[Summary]) -> list[Section]:
    parameters, buttons = result.parameters, []
    if parameters["tuned"] or result.summary.get("calls") == "tuned":
        help_line = "Call segments for the fewest errors overall. It usually finds less, with more precision."
        changes = {"viterbi": True, "tuned": False}
        buttons.append(FollowUp("Surer calls", "Segment for the fewest errors", changes, help=help_line, half=True))
    elif result.summary["tuned_cutoff"]:
        help_line = "Call segments at the cutoff with the highest score. It usually finds more, with less precision."
        tuned = {"tuned": True, "viterbi": False, "cutoff": None}
        buttons.append(FollowUp("Tuned calls", "Segment to find more", tuned, help=help_line, half=True))
    examined = inputs_as(result, "positive", "labelled", "negative")
    if examined and not parameters["trained"] and "all" not in as_list(parameters["labelled"]):
        help_line = "Find the stretches that would teach this model most. Their answers then add to these labels."
        avoided = {"validated": examined}
        title = f"Round {max(len(as_list(parameters['labelled'])), 1) + 1}: more labels"
        buttons.append(FollowUp(title, "Suggest what to validate", avoided, "suggest", help=help_line, half=True))
    # What shaped or confined the training is in the model now, and must not confine the other track unseen.
    training = ("assay", "include", "exclude", "chromosomes", "model", "states", "spacing", "region_length")
    fresh = dict.fromkeys(("signal", *LABEL_FIELDS, *training, "trust_scale")) | {"trained": True}
    help_line = "Segment a track of the same kind and scale with this model. It needs no labels."
    apply = FollowUp("Another track", "Apply this model", fresh, ask=True, help=help_line, half=True)
    return [*buttons, apply]


def named(table: pl.LazyFrame) -> pl.LazyFrame:
    return table.with_columns(pl.col("method").replace(NAMES))


def evaluation_table(result: Stored[Summary]) -> Table:
    by_fold = pl.format("{} to {}", pl.col("youden_min").round(2), pl.col("youden_max").round(2))
    rows = named(result.table("evaluation")).drop_nulls("specificity")
    rows = rows.with_columns(pl.col(pl.Float64).round(3), range=by_fold)
    folds = result.summary["folds"]
    how = " Each label was tested by a model that had not learned from it." if folds else ""
    if rows.select(pl.len()).collect().item() > 3:
        how += " The first row is how the segments were called; those after the threshold are fixed variants."
    return Table(
        "Held-out performance" if folds else "Performance on the labels",
        rows,
        hidden=("active", "inactive", "f1", "youden_min", "youden_max", *(() if folds else ("range",))),
        of="_evaluation",
        help=f"The score is the share found less the share wrongly called: 0 for chance, 1 for no mistake.{how}",
    )


def evaluation_sections(result: Stored[Summary]) -> list[Section]:
    sections: list[Section] = [evaluation_table(result)]
    if (points := result.table("roc").collect()).height:
        sections.append(roc_figure(points, result.table("evaluation").collect()))
    if (trials := result.table("learning_curve").drop_nulls("youden").collect()).height:
        sections.append(learning_figure(trials, result.summary["youden_threshold"]))
    if "threshold" in result.report["tables"] and result.allows("threshold"):
        help_line = "Tuned on all labels: values at or past the cutoff."
        sections.append(Table("The threshold", result.table("threshold"), of="threshold", help=help_line, folded=True))
    if result.summary["folds"]:
        help_line = "Active and inactive count the held-out data points. A round that lacks one class has no score."
        sections.append(
            Table("Rounds of testing", named(result.table("folds")), of="folds", help=help_line, folded=True)
        )
    return sections


def roc_figure(points: pl.DataFrame, evaluation: pl.DataFrame) -> Figure:
    drawn = []
    for row, colour in zip(evaluation.head(3).iter_rows(named=True), figures.PALETTE, strict=False):
        if row["auc"] is not None:
            curve, name = points.filter(method=row["method"]), NAMES[row["method"]]
            call = 1 - row["specificity"], row["sensitivity"]
            drawn.append(Curve(curve["false_positive_rate"], curve["sensitivity"], name, colour, dot=call))
    help_line = "Each curve varies a method's cutoff, and its dot is the table's call. Nearer the top left is better."
    return roc("ROC curves", drawn, "Share of inactive called", "Share of active found", help=help_line)


def learning_figure(trials: pl.DataFrame, threshold: float | None) -> Figure:
    means = trials.group_by("share").agg(pl.col("youden", "observations").mean()).sort("share")
    blue, green = figures.PALETTE[0], figures.PALETTE[2]
    drawn = [
        Curve(trials["share"], trials["youden"], "", blue, "markers", hover="One draw", marker={"opacity": 0.35}),
        Curve(means["share"], means["youden"], "The model, on average", blue, "lines+markers"),
    ]
    if threshold is not None:
        drawn.append(Curve([1 / 16, 1], [threshold] * 2, "Threshold, all labels", green))
    ticks = [f"{'all' if share == 1 else f'1/{1 / share:.0f}'}\n{count:,.0f}" for share, _, count in means.iter_rows()]
    along = figures.axis("Training labels: share and data points", type="log", tickvals=means["share"], ticktext=ticks)
    help_line = "Each dot is a random part of the labels. If the line still rises at the right, more labels would help."
    return curves("Learning curve", drawn, along, "Held-out score (J)", height=380, help=help_line, half=True)


def model_sections(result: Stored[Summary]) -> list[Section]:
    transitions = result.table("transitions").collect()
    names, chances = transitions["from"].to_list(), transitions.drop("from").to_numpy()
    matrix = heatmap(
        "Transitions",
        chances,
        names,
        names,
        "Probability",
        limits=(0, 1),
        diverging=False,
        text=[[f"{chance:.4g}" if chance < 0.999 else f"{chance:.6g}" for chance in row] for row in chances],
        titles=("To", "From"),
        help="The chance of each state after the row's state, over all distances and run lengths.",
        half=True,
    )
    sections: list[Section] = [emission_figure(result), matrix] if result.allows("emissions") else [matrix]
    if "lengths" in result.report["tables"]:
        lengths = result.table("lengths").collect()
        drawn = [Curve(lengths["observations"], lengths[name], name, STATE_COLOURS[name]) for name in names[:2]]
        help_line = "How long a run of each state is. Longer ones than these become steadily rarer."
        sections.append(
            curves("Run lengths", drawn, "Run length (data points)", "Probability", help=help_line, half=True)
        )
    return sections


def emission_figure(result: Stored[Summary]) -> Figure:
    cells = result.table("emissions").collect()
    # The outermost cells reach to the most extreme values, which would squeeze all the others together.
    widths = (cells["upper"] - cells["lower"]).to_numpy()
    if len(widths) > 4:
        cells = cells[int(widths[0] > 5 * widths[1]) : len(widths) - int(widths[-1] > 5 * widths[-2])]
    edges = np.append(cells["lower"], cells["upper"][-1])
    densities = {name: cells[name].to_numpy() / np.diff(edges) for name in cells.columns[2:]}
    drawn = [
        Curve(edges, np.append(density, density[-1]), name, STATE_COLOURS[name], line={"shape": "hv"})
        for name, density in densities.items()
    ]
    lower, higher = sorted(densities[name].max() for name in ("inactive", "active"))
    up = figures.axis("Density")
    if higher > 20 * lower:
        up = figures.axis("Density (log scale)", type="log", range=np.log10([lower / 1e4, 2 * higher]), dtick=1)
    help_line = "The values that each state gives. The less the curves overlap, the more one data point tells."
    return curves("Values in each state", drawn, result.parameters["signal"], up, help=help_line, half=True)
