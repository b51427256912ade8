"""The figures of a regression."""

from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.methods.regression.params import BASELINES
from analysis.pages.sections import Figure, link
from analysis.plots import figures
from analysis.plots import heatmap as heatmaps
from analysis.plots.heatmap import untitled_heatmap
from analysis.text import words

MOST_BARS = 20
NAMED_LINES = 8


def scores(methods: pl.DataFrame) -> Figure:
    names = methods["method"].to_list()
    places = np.arange(len(names))
    # A model can be arbitrarily bad, and must not squeeze the others out of sight.
    held_out = {
        "type": "bar",
        "orientation": "h",
        "name": "Held out",
        "x": methods["r2"].clip(-1),
        "y": places,
        "customdata": [None if name in BASELINES else name for name in names],
        "marker": {"color": [figures.FAINT if name in BASELINES else figures.PALETTE[0] for name in names]},
        "hovertext": [f"Held-out R² = {value:.3f}" for value in methods["r2"]],
        "hoverinfo": "text",
        "meta": {"link": link(view="method") + "&method={0}"},
    }
    training = {
        "type": "scatter",
        "mode": "markers",
        "name": "Training",
        "x": methods["training_r2"],
        "y": places,
        "marker": {"symbol": "diamond", "size": 9, "color": figures.PALETTE[1]},
        "hovertemplate": "Training R² = %{x:.3f}<extra></extra>",
    }
    lowest = min(max(methods["r2"].to_numpy().min(), -1), 0)
    labels = [f"{name.replace('_', ' ')}: {value:z.2f}" for name, value in methods.select("method", "r2").iter_rows()]
    layout = {
        "xaxis": figures.axis("R², the share of the variance explained", range=[lowest - 0.02, 1.02], zeroline=True),
        "yaxis": figures.categories(labels, autorange="reversed"),
        "height": 110 + 30 * len(names),
    }
    help_line = (
        "Bars are scores on data that the model never saw; grey ones are baselines. A training score far beyond its "
        "bar is overfitting. Click a bar to open that method."
    )
    return Figure("Variance explained", [held_out, training], layout, help=help_line)


def chromosomes_by_method(cells: pl.DataFrame, methods: list[str], chroms: list[str]) -> Figure:
    r, rss = (grid(cells, "chrom", chroms, "method", methods, score) for score in ("r", "rss"))
    text = []
    for own_r, own_rss in zip(r, rss, strict=True):
        first = [f"r {words.number(round(x, 3))}{star}" for x, star in zip(own_r, stars(own_r), strict=True)]
        second = [f"RSS {words.number(x)}{star}" for x, star in zip(own_rss, stars(-own_rss), strict=True)]
        text.append([f"{a}\n{b}" for a, b in zip(first, second, strict=True)])
    address = link(view="chromosome") + "&chrom={1}"
    figure = untitled_heatmap(
        r, methods, chroms, "Held-out r", limits=(-1, 1), text=text, link=address, titles=("Method", "")
    )
    help_line = (
        "Held-out r and residual sum of squares. ★ marks each chromosome's highest r and lowest RSS. Click a cell to "
        "open that chromosome."
    )
    return Figure("Chromosome by method", *figure, help=help_line)


def stars(values: np.ndarray) -> list[str]:
    """A mark for the highest of several values."""
    best = int(np.nanargmax(values)) if len(values) > 1 and np.isfinite(values).any() else None
    return [" ★" * (index == best) for index in range(len(values))]


def grid(cells: pl.DataFrame, down: str, rows: list, across: str, columns: list, value: str) -> np.ndarray:
    """A long table's values as a matrix, NaN where there is none."""
    shown = cells.filter(pl.col(down).is_in(rows), pl.col(across).is_in(columns))
    found = {(row, column): cell for row, column, cell in shown.select(down, across, value).iter_rows()}
    return np.array([[found.get((row, column)) for column in columns] for row in rows], float).reshape(-1, len(columns))


def windows_by_method(
    cells: pl.DataFrame, key: str, labels: dict[Any, str], methods: list[str], address: dict[str, Any]
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Mean r of the windows, with a column for each method and a row for each size or chromosome."""
    keys = list(labels)
    mean, sd, count = (grid(cells, key, keys, "method", methods, value) for value in ("mean", "sd", "count"))
    text = [[""] * len(methods) for _ in keys]
    for row, column in zip(*np.nonzero(np.isfinite(mean)), strict=True):
        spread = "" if np.isnan(sd[row, column]) else f" ± {sd[row, column]:.2f}"
        text[row][column] = f"{mean[row, column]:.2f}{spread}{stars(mean[row])[column]}\n({count[row, column]:,.0f})"
    return untitled_heatmap(
        mean,
        methods,
        list(labels.values()),
        "Mean r",
        limits=(-1, 1),
        text=text,
        keys=(methods, keys),
        link=link(address, view="method") + "&method={0}&" + key + "={1}",
        titles=("Method", "Window size" if key == "size" else ""),
    )


def density(result: Stored, method: str) -> list[Figure]:
    if not result.allows("_density"):
        return []
    row = result.table("_density").filter(method=method).collect().row(0, named=True)
    edges = row["low"] + row["width"] * np.arange(row["cells"] + 1)
    counts = np.reshape(row["counts"], (row["cells"],) * 2)
    titles = f"Predicted by {method}, held out", f"Observed {figures.shortened(result.summary['target'])}"
    help_line = "A perfect prediction lies on the dashed line. The outermost cells also hold whatever lies beyond them."
    figure = heatmaps.density(
        "Observed against predicted", counts, (edges, edges), titles, "Observations", help=help_line, half=True
    )
    figure.layout["shapes"] = [figures.diagonal(edges[0], edges[-1], figures.HIGH)]
    return [figure]


def importance(result: Stored, method: str) -> Figure:
    rows = result.table("importance").filter(method=method).collect()
    shown = rows.head(MOST_BARS)
    reach = {"array": shown["highest"] - shown["importance"], "arrayminus": shown["importance"] - shown["lowest"]}
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": shown["importance"],
        "y": np.arange(shown.height),
        "error_x": reach | {"thickness": 1, "width": 3, "color": figures.INK},
        "hovertext": shown["feature"],
        "hovertemplate": "%{hovertext}: %{x:.3g}<extra></extra>",
    }
    layout = {
        "xaxis": figures.axis(f"Held-out R² lost by {method} when shuffled", zeroline=True),
        "yaxis": figures.categories(shown["feature"].to_list(), autorange="reversed"),
        "height": min(120 + 36 * shown.height, 380) if shown.height <= 14 else 460,
    }
    help_line = "Whiskers span the folds. Features that resemble each other share the credit."
    help_line += f" These are the first {MOST_BARS} of {rows.height:,}." * (rows.height > MOST_BARS)
    return Figure("Which features matter", [bars], layout, help=help_line, half=True)


def coefficients(rows: pl.DataFrame) -> Figure:
    sizes = rows.group_by("feature", maintain_order=True).agg(pl.col("standardised").abs().max())
    names = sizes.sort("standardised", descending=True, maintain_order=True)["feature"].head(MOST_BARS).to_list()
    methods = rows["method"].unique(maintain_order=True).to_list()
    values = grid(rows, "feature", names, "method", methods, "standardised")
    bars = [
        {"type": "bar", "orientation": "h", "name": method, "x": own, "y": np.arange(len(names)), "hovertext": names}
        | {"hovertemplate": "%{hovertext}: %{x:.3g}<extra></extra>"}
        for method, own in zip(methods, values.T, strict=True)
    ]
    layout = {
        "xaxis": figures.axis("Standardised coefficient", zeroline=True),
        "yaxis": figures.categories(names, autorange="reversed"),
        "showlegend": True,
        "height": max(220, 110 + (12 + 7 * len(methods)) * len(names)),
    }
    help_line = (
        "By how many standard deviations the target changes when a feature rises by one and the others stay, in "
        "models of all the data."
    ) + f" These are the largest {MOST_BARS} of {sizes.height:,}." * (sizes.height > MOST_BARS)
    return Figure("Coefficients", bars, layout, help=help_line)


def lasso_path(path: pl.DataFrame) -> Figure:
    """The features that enter first get a colour and a name."""
    entries = path.filter(pl.col("standardised") != 0).group_by("feature", maintain_order=True)
    order = entries.agg(pl.col("penalty").max(), pl.col("standardised").first().abs())
    names = order.sort("penalty", "standardised", descending=True, maintain_order=True)["feature"].head(50)
    lines = []
    for number, name in enumerate(names):
        own, named = path.filter(feature=name), number < NAMED_LINES
        style = {"color": figures.PALETTE[number], "width": 2} if named else {"color": figures.FAINT, "width": 1}
        lines.append(
            {"type": "scatter", "mode": "lines", "x": own["penalty"], "y": own["standardised"], "line": style}
            | {"name": figures.shortened(name), "showlegend": named, "hovertext": name, "hoverinfo": "text+y"}
        )
    chosen = path.filter("chosen")["penalty"][0]
    mark = {"type": "line", "x0": chosen, "x1": chosen, "yref": "paper", "y0": 0, "y1": 1}
    layout = {
        "xaxis": figures.axis("Penalty", type="log", autorange="reversed", exponentformat="power", dtick=1),
        "yaxis": figures.axis("Standardised coefficient", zeroline=True),
        "shapes": [mark | {"line": {"color": figures.INK, "width": 1, "dash": "dash"}}],
        "legend": {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"},
        "showlegend": True,
        "height": 380,
    }
    help_line = (
        "As the penalty falls from left to right, features enter the model, the most useful first. The dashed line "
        "is the penalty that cross-validation chose."
    )
    return Figure("Lasso path", lines, layout, help=help_line)
