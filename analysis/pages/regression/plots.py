"""The figures of a regression."""

from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.methods.regression.params import BASELINES, LABELS, NAMES
from analysis.methods.regression.summary import Summary
from analysis.pages.sections import Figure, link
from analysis.plots.bars import Bars, bars
from analysis.plots.curves import Curve, curves
from analysis.plots.figures import FAINT, HIGH, INK, PALETTE, axis, diagonal, guide, shortened
from analysis.plots.heatmap import as_matrix, density, heatmap, spanning
from analysis.text import words
from attributes.track import Floats

MOST_BARS = 20
MOST_LINES = 50


def scores(methods: pl.DataFrame) -> Figure:
    names, r2, training = methods["method"].to_list(), methods["r2"].to_numpy(), methods["training_r2"].to_numpy()
    colours = [FAINT if name in BASELINES else PALETTE[0] for name in names]
    # A model can be arbitrarily bad, and must not squeeze the others out of sight.
    shown = np.maximum(r2, -1)
    return bars(
        "Variance explained",
        [f"{NAMES[name]}: {value:z.2f}" for name, value in zip(names, r2, strict=True)],
        [
            Bars(shown, "Held out", colours, hover=[f"Held-out R² = {value:.3f}" for value in r2]),
            Bars(training, "Training", hover=[f"Training R² = {value:.3f}" for value in training], marker="diamond"),
        ],
        axis("R², the share of the variance explained", range=[shown.min(initial=0) - 0.02, 1.02], zeroline=True),
        link=link(view="method") + "&method={0}",
        keys=[None if name in BASELINES else name for name in names],
        height=110 + 30 * len(names),
        help="Bars are scores on data that the model never saw; grey ones are baselines. A training score far beyond "
        "its bar is overfitting. Click a bar to open that method.",
    )


def chromosomes_by_method(cells: pl.DataFrame, methods: list[str], chroms: list[str]) -> Figure:
    r = as_matrix(cells.select("chrom", "method", "r"), chroms, methods)
    text = [[f"r {words.number(round(value, 3))}{star}" for value, star in starred(row, row)] for row in r]
    help_line = "Held-out r. ★ marks each chromosome's highest."
    if "rss" in cells:
        help_line = "Held-out r and squared error. ★ marks each chromosome's highest r and least error."
        for lines, row in zip(text, as_matrix(cells.select("chrom", "method", "rss"), chroms, methods), strict=True):
            for column, (value, star) in enumerate(starred(row, -row)):
                lines[column] += f"\nerror {words.number(value)}{star}"
    figure = heatmap(
        "Chromosome by method",
        r,
        [NAMES[method] for method in methods],
        chroms,
        "Held-out r",
        text=text,
        link=link(view="chromosome") + "&chrom={1}",
        titles=("Method", ""),
        help=f"{help_line} Click a cell to open that chromosome.",
    )
    return spanning(figure)


def starred(values: Floats, merits: Floats) -> list[tuple[float, str]]:
    """Each value with its mark: a star for the highest of several merits."""
    best = np.nanargmax(merits) if len(merits) > 1 and np.isfinite(merits).any() else None
    return [(value, " ★" if index == best else "") for index, value in enumerate(values)]


def windows_by_method(
    title: str, cells: pl.DataFrame, key: str, labels: dict[Any, str], methods: list[str], address: dict[str, Any]
) -> Figure:
    """Mean r of the windows, with a column for each method and a row for each size or chromosome."""
    keys = list(labels)
    mean, sd, count = (as_matrix(cells.select(key, "method", name), keys, methods) for name in ("mean", "sd", "count"))
    text = [[""] * len(methods) for _ in keys]
    for row, column in zip(*np.nonzero(np.isfinite(mean)), strict=True):
        value, star = starred(mean[row], mean[row])[column]
        spread = "" if np.isnan(sd[row, column]) else f"± {sd[row, column]:.2f}"
        text[row][column] = f"{value:.2f}{star}\n{spread} ({count[row, column]:,.0f})"
    figure = heatmap(
        title,
        mean,
        [NAMES[method] for method in methods],
        list(labels.values()),
        "Mean r",
        text=text,
        keys=(methods, keys),
        link=link(address, view="method") + "&method={0}&" + key + "={1}",
        titles=("Method", "Window size" if key == "size" else ""),
        help="Mean r ± standard deviation (number of windows) between the target and each method's held-out "
        "prediction. ★ marks each row's best. Click a cell to see its windows.",
    )
    return spanning(figure)


def observed_against_predicted(result: Stored[Summary], method: str) -> list[Figure]:
    """The figure, if this reader may see it."""
    if not result.allows("_density"):
        return []
    row = result.table("_density").filter(method=method).collect().row(0, named=True)
    edges = row["low"] + row["width"] * np.arange(row["cells"] + 1)
    counts = np.reshape(row["counts"], (row["cells"],) * 2)
    titles = f"Predicted by {LABELS[method]}, held out", f"Observed {shortened(result.summary['target'])}"
    help_line = "A perfect prediction lies on the dashed line. The outermost cells also hold whatever lies beyond them."
    figure = density(
        "Observed against predicted", counts, (edges, edges), titles, "Data points", help=help_line, half=True
    )
    figure.layout["shapes"] = [diagonal(edges[0], edges[-1], HIGH)]
    return [figure]


def importance(result: Stored[Summary], method: str) -> Figure:
    rows = result.table("importance").filter(method=method).collect()
    shown = rows.head(MOST_BARS)
    whiskers = (shown["lowest"], shown["highest"]) if "lowest" in shown else None
    help_line = f"For {LABELS[method]}, on held-out data. Features that resemble each other share the credit."
    if whiskers:
        help_line = f"{help_line} Whiskers span the rounds of testing."
    if rows.height > MOST_BARS:
        help_line += f" These are the first {MOST_BARS} of {rows.height:,}."
    return bars(
        "Which features matter",
        shown["feature"].to_list(),
        [Bars(shown["importance"], whiskers=whiskers)],
        axis("R² lost when the feature is shuffled", zeroline=True),
        height=min(120 + 36 * shown.height, 380) if shown.height <= 14 else 460,
        help=help_line,
        half=True,
    )


def coefficients(rows: pl.DataFrame) -> Figure:
    sizes = rows.group_by("feature", maintain_order=True).agg(pl.col("standardised").abs().max())
    names = sizes.sort("standardised", descending=True, maintain_order=True)["feature"].head(MOST_BARS).to_list()
    methods = rows["method"].unique(maintain_order=True).to_list()
    values = as_matrix(rows.select("method", "feature", "standardised"), methods, names)
    help_line = (
        "By how many standard deviations the target changes when a feature rises by one and the others stay, in "
        "models of all the data."
    )
    if sizes.height > MOST_BARS:
        help_line += f" These are the largest {MOST_BARS} of {sizes.height:,}."
    groups = [Bars(row, NAMES[method]) for row, method in zip(values, methods, strict=True)]
    figure = bars("Coefficients", names, groups, axis("Standardised coefficient", zeroline=True), help=help_line)
    figure.layout["showlegend"] = True  # Nothing else names a single method.
    return figure


def lasso_path(path: pl.DataFrame) -> Figure:
    """A line for each feature. Those that enter first get a colour and a name."""
    entries = path.filter(pl.col("standardised") != 0).group_by("feature", maintain_order=True)
    order = entries.agg(pl.col("penalty").max(), pl.col("standardised").first().abs())
    names = order.sort("penalty", "standardised", descending=True, maintain_order=True)["feature"].head(MOST_LINES)
    lines = []
    for number, name in enumerate(names):
        x, y = path.filter(feature=name).select("penalty", "standardised")
        if number < len(PALETTE):
            lines.append(Curve(x, y, name, hover=name))
        else:
            lines.append(Curve(x, y, colour=FAINT, hover=name, line={"width": 1}))
    figure = curves(
        "Lasso path",
        lines,
        axis("Penalty", type="log", autorange="reversed", exponentformat="power", dtick=1),
        axis("Standardised coefficient", zeroline=True),
        guides=[guide(x=path.filter("chosen")["penalty"][0], colour=INK)],
        height=380,
        help="As the penalty falls from left to right, features enter the model, the most useful first. The dashed "
        "line is the penalty that cross-validation chose.",
    )
    figure.layout["legend"] = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"}
    return figure
