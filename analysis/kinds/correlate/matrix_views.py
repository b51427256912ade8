"""The first layer: the matrix of pairs, with the tracks' tree and principal components."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.correlate.outputs import Summary
from analysis.methods.correlation.matrix import pair_matrix
from analysis.methods.correlation.wording import name_of_r
from analysis.pages.sections import Choices, Figure, Page, Section, Selection, Table, chosen, link
from analysis.plots import figures
from analysis.plots.curves import Curve, curves, point_labels
from analysis.plots.figures import FAINT, group_colours
from analysis.plots.heatmap import add_groups, add_tree, heatmap
from analysis.stats.clustering import average_linkage, leaves

MOST_WITH_RANGES, MOST_WITH_TEXT, MOST_NAMED_TWICE, MOST_CLICKABLE = 8, 20, 30, 200
LEAST_SPAN = 0.1
"""Of a component's axis, so that slight differences between tracks look slight."""
MEASURES = {"enrichment": "Enrichment", "jaccard": "Jaccard index"}
SHOWN = ["a", "b", "same", "enrichment", "jaccard", "r", "ci_low", "ci_high"]
SHOWN += ["loci", "r_without_loci", "regions", "differences", "problem"]


def matrix_page(result: Stored[Summary], selection: Selection) -> Page:
    names = result.summary["tracks"]
    number = {name: index for index, name in enumerate(names)}
    pairs = result.table("pairs").collect()
    if result.parameters.get("select") == "fdr":  # Where nothing could be tested, 0 would read as a finding.
        pairs = pairs.with_columns(pl.when(pl.col("tested") > 0).then("regions"))
    shown = [name for name in SHOWN if name in pairs.columns and pairs[name].count()]
    colouring = colouring_of(result, selection)
    measure = chosen(selection, "measure", list(measures)) if (measures := measures_of(result, pairs)) else "r"
    pairs = pairs.sort(measure, descending=True, nulls_last=True, maintain_order=True)
    if "same" in pairs.columns:
        pairs = pairs.sort(pl.col("same").str.count_matches(","), descending=True, nulls_last=True, maintain_order=True)
    sections: list[Section] = [
        *([colouring.switch] if colouring and len(colouring.switch.options) > 1 else []),
        *([Choices("Show", "measure", measures, measure)] if measures else []),
        matrix(result, names, pairs, colouring) if measure == "r" else overlaps(names, pairs, measure, colouring),
        Table(
            "Pairs",
            pairs.select(*shown, pl.exclude(shown)),
            link=lambda row: link(a=number[row["a"]], b=number[row["b"]]),
            hidden=[name for name in pairs.columns if name not in shown],
            of="pairs",
            help="The most alike first. Where a few loci decide r, they are counted. The download has more columns.",
        ),
    ]
    if (loadings := result.table("components").collect())["component"].n_unique() > 1:
        wide = loadings.with_columns(pl.format("component {}", "component").alias("component"))
        wide = wide.pivot("component", index="track", values="loading")
        sections += [
            components(loadings, colouring),
            Table("Tracks on the components", wide, of="_loadings", folded=True),
        ]
    return Page("All pairs", sections)


def measures_of(result: Stored[Summary], pairs: pl.DataFrame) -> dict[str, str]:
    """What the matrix of three or more sets of regions can show. Their r is small however much they coincide."""
    if "enrichment" not in pairs.columns or pairs.height == 1 or pairs["enrichment"].count() < pairs["r"].count():
        return {}
    return MEASURES | {"r": name_of_r(result.parameters["method"], bool(result.parameters["control"]))}


@dataclass(frozen=True)
class Colouring:
    switch: Choices
    """Its current value is the field."""
    values: dict[str, str]
    """By track."""


def colouring_of(result: Stored[Summary], selection: Selection) -> Colouring | None:
    if "_fields" not in result.report["tables"] or not result.allows("_fields"):
        return None
    rows = result.table("_fields").collect().drop_nulls()
    fields = rows["field"].unique(maintain_order=True).to_list()
    field = chosen(selection, "field", fields)
    switch = Choices("Colour by", "field", {name: name.replace("_", " ") for name in fields}, field)
    return Colouring(switch, dict(rows.filter(field=field).select("track", "value").iter_rows()))


def matrix(result: Stored[Summary], names: list[str], pairs: pl.DataFrame, colouring: Colouring | None) -> Figure:
    merges: list[Any] = result.table("tree").collect().rows()
    order = leaves(merges)
    r, lowest, highest = (pair_matrix(names, pairs, column)[np.ix_(order, order)] for column in ("r", "r_min", "r_max"))
    with_ranges = len(names) <= MOST_WITH_RANGES and bool((lowest < highest).any())  # One chromosome has no range.
    clickable = len(names) <= MOST_CLICKABLE

    def cell(value: float, low: float, high: float) -> str:
        if np.isnan(value):
            return ""
        return f"{value:z.2f}\n{low:z.2f} to {high:z.2f}" if with_ranges and np.isfinite(low) else f"{value:z.2f}"

    text = None
    if len(names) <= MOST_WITH_TEXT:
        text = [list(map(cell, *row)) for row in zip(r, lowest, highest, strict=True)]
    labels = [names[index] for index in order]
    label = name_of_r(result.parameters["method"], bool(result.parameters["control"]))
    figure = heatmap(
        "All pairs",
        r.round(4 if clickable else 2),
        labels,
        labels,
        label,
        limits=(-1, 1),
        text=text,
        link="?a={0}&b={1}" if clickable else None,
        keys=(order, order),
        help=f"Overall {label}, with its range over chromosomes." if with_ranges else f"Overall {label}.",
    )
    add_tree(figure, merges, order, "1 − r")
    figure.help += " The tree joins the most alike tracks first."
    return finished(figure, labels, colouring)


def overlaps(names: list[str], pairs: pl.DataFrame, measure: str, colouring: Colouring | None) -> Figure:
    folds, jaccards = (pair_matrix(names, pairs, column) for column in MEASURES)
    order = leaves(average_linkage(1 / (1 + np.nan_to_num(folds, nan=1))))
    folds, jaccards, labels = folds[np.ix_(order, order)], jaccards[np.ix_(order, order)], [names[at] for at in order]
    by_fold = measure == "enrichment"

    def cell(fold: float, jaccard: float) -> str:
        parts = [f"{fold:,.0f}×" if fold >= 10 else f"{fold:.2g}×", f"J {jaccard:.2g}"][:: 1 if by_fold else -1]
        return "" if np.isnan(fold) else "\n".join(parts[: 2 if len(names) <= MOST_WITH_RANGES else 1])

    # Sets that share nothing get the strongest colour of depletion.
    reach = float(np.abs(np.log2(folds[folds > 0])).max(initial=1))
    figure = heatmap(
        "All pairs",
        (np.log2(np.maximum(folds, 2**-reach)) if by_fold else jaccards).round(4),
        labels,
        labels,
        "log2 enrichment" if by_fold else "Jaccard index",
        diverging=by_fold,
        text=[list(map(cell, *row)) for row in zip(folds, jaccards, strict=True)]
        if len(names) <= MOST_WITH_TEXT
        else None,
        link="?a={0}&b={1}" if len(names) <= MOST_CLICKABLE else None,
        keys=(order, order),
        help="Enrichment (×) is the bases that two sets share over what chance would give. The Jaccard index (J) is "
        "those bases over the bases in either. Neither allows for a shared liking for genes; characterize does.",
    )
    return finished(figure, labels, colouring)


def finished(figure: Figure, names: list[str], colouring: Colouring | None) -> Figure:
    """`names` are in the figure's order."""
    if colouring:
        add_groups(figure, [colouring.values.get(name) for name in names], group_colours(colouring.values.values()))
    if len(names) > MOST_NAMED_TWICE:  # Their names would overlap on a narrow screen.
        figure.layout["xaxis"] |= figures.axis("The same tracks, in the same order", showticklabels=False)
    if len(names) <= MOST_CLICKABLE:
        # A cell and its mirror are one pair, with one address. The diagonal is none.
        cells = figure.data[0]["customdata"]
        figure.data[0]["customdata"] = [[sorted(cell) if cell[0] != cell[1] else None for cell in row] for row in cells]
        figure.help += " Click a cell to open that pair."
    return figure


def components(loadings: pl.DataFrame, colouring: Colouring | None) -> Figure:
    def axis_of(rows: pl.DataFrame) -> figures.Spec:
        values = rows["loading"].to_numpy()
        middle, reach = (values.min() + values.max()) / 2, 0.62 * max(np.ptp(values), LEAST_SPAN)
        title = f"Component {rows['component'][0]} ({rows['variance_share'][0]:.0%} of variance)"
        return figures.axis(title, range=[middle - reach, middle + reach])

    first, second = (loadings.filter(component=number) for number in (1, 2))
    names, x, y = first["track"].to_list(), first["loading"].to_numpy(), second["loading"].to_numpy()
    points = [Curve(x, y, mode="markers+text", hover=names, marker={"size": 8}, colour=FAINT if colouring else None)]
    for value, colour in group_colours(colouring.values.values()).items() if colouring else ():
        members = [index for index, name in enumerate(names) if colouring and colouring.values.get(name) == value]
        hover = [names[index] for index in members]
        points.append(Curve(x[members], y[members], value, colour, "markers", hover, marker={"size": 11}))
    figure = curves(
        "Principal components",
        points,
        axis_of(first),
        axis_of(second),
        height=460,
        help="Each track's correlation with the two main patterns. Alike tracks lie together; point at one to name it.",
    )
    figure.layout["meta"] = {"leastWidth": 620}  # What the labels are placed for.
    figure.data[0] |= point_labels(540 * x / max(np.ptp(x), LEAST_SPAN), 310 * y / max(np.ptp(y), LEAST_SPAN), names)
    return figure
