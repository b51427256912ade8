"""The verdict with the ranking and its evidence, and the pages that each show more of one part."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.prioritize import NEGATIVE, POSITIVE, UNTESTED
from analysis.kinds.prioritize.tree_figure import tree_sections
from analysis.pages.paging import PLACE, around
from analysis.pages.sections import (
    Choices,
    Facts,
    Figure,
    Focus,
    Links,
    Page,
    Section,
    Selection,
    Table,
    chosen,
    link,
)
from analysis.plots import figures
from analysis.plots.genome import overview
from analysis.text import words

LISTS = {"best": "Untested, most likely first", "unsure": "Untested, least certain first", "tested": "Labelled"}
METHODS = {"forest": "bagged trees", "tree": "one tree", "score": "enrichment score"}
CURVES = 6
BARS = 15


def page(result: Stored, selection: Selection) -> Page:
    view = chosen(selection, "view", ["summary", "ranking", "tree", "scatter"])
    if view == "ranking":
        show = chosen(selection, "show", list(LISTS))
        return Page("Regions", [Choices("Show", "show", LISTS, show), ranking(result, show)])
    if view == "tree":
        nodes = result.table("tree").collect()
        top = chosen(selection, "node", nodes["node"].to_list())
        return Page("A branch of the tree", tree_sections(nodes, top))
    importance = result.table("importance").collect()
    names = result.summary["features"]
    numbers = range(len(names))
    first, second = (names.index(name) for name in importance["feature"][:2])
    x, y = chosen(selection, "x", numbers, first), chosen(selection, "y", numbers, second)
    if view == "scatter":
        options = {number: figures.shortened(name, 60) for number, name in enumerate(names)}
        axes: list[Section] = [Choices("Across", "x", options, x), Choices("Up", "y", options, y)]
        return Page("Two features", [*axes, scatter(result, x, y), labelled_points(result, x, y)])
    if not result.allows("ranking"):
        return Page(
            "Prioritization", [facts(result.summary), importance_bars(importance), *accuracy_tables(result, importance)]
        )
    lists = {label: link(view="ranking", show=key) for key, label in LISTS.items()}
    sections = [
        facts(result.summary),
        ranking(result),
        *([Links("", lists)] if result.summary["untested"] else []),
        *tree_sections(result.table("tree").collect()),
        roc_curves(result, importance),
        importance_bars(importance),
        *accuracy_tables(result, importance),
        scatter(result, x, y),
        Links("", {"Plot other features": link(view="scatter")}),
        overview(result, probabilities(result), "Probability", {}, limits=(0, 1), diverging=False),
    ]
    return Page("Prioritization", sections)


def report_pages(result: Stored) -> Iterator[dict[str, Any]]:
    if not result.allows("ranking"):
        return
    if result.summary["untested"]:
        yield from ({"view": "ranking", "show": show} for show in LISTS)
    yield {"view": "scatter"}


def focus(result: Stored, selection: Selection) -> Focus:
    def here(chrom: str, start: int, end: int) -> list[Section]:
        inside = (pl.col("chrom") == chrom) & (pl.col("start") < end) & (pl.col("end") > start)
        rows = ranked(result).filter(inside)
        return [Table("Candidates here", rows, empty="No candidate lies here.")]

    return Focus(
        curves={"Probability": probabilities(result)},
        regions=result.table("ranking").select(PLACE),
        sections=here,
    )


def probabilities(result: Stored) -> pl.LazyFrame:
    return result.table("ranking").select(*PLACE, value="probability")


def facts(summary: dict[str, Any]) -> Facts:
    at_floor = summary["p_value"] * (summary["permutations"] + 1) < 1.5
    items = {
        "Regions": summary["regions"],
        "Positive": summary["positives"],
        "Negative": summary["negatives"],
        "p-value for any signal": f"{summary['p_value']:.3g}" + " (the least possible)" * at_floor,
        "Held-out AUC": f"{summary['auc']:.2f}",
    }
    if gain := summary["auc_gain"]:
        items["AUC less the score's (95% interval)"] = "{estimate:+.3f} ({lower:+.3f} to {upper:+.3f})".format(**gain)
    return Facts("", items)


def ranked(result: Stored) -> pl.LazyFrame:
    """The ranking, with the user's columns of numbers made sortable."""
    rows = result.table("ranking")
    schema = rows.collect_schema()
    kinds = dict(result.table("_numbers").collect().iter_rows())
    return rows.with_columns(
        pl.nth(index).cast(pl.Int64 if kinds[name] else pl.Float64, strict=False)
        for index, name in enumerate(schema)
        if name in kinds
    )


def ranking(result: Stored, show: str | None = None) -> Table:
    rows, untested = ranked(result), pl.col("tested") == UNTESTED
    if show:
        rows = rows.filter(~untested if show == "tested" else untested)
    if show == "unsure":
        rows = rows.sort((pl.col("probability") - 0.5).abs(), maintain_order=True)
    help_line = {
        None: "Probability is the model's estimate that a region is positive.",
        "best": "The regions most likely to be positive.",
        "unsure": "The model is least sure of these, so testing them would teach it most.",
        "tested": "A high probability for a negative, or a low one for a positive, marks a miss by the model.",
    }[show]
    if show in (None, "tested"):
        help_line += " For a labelled region it comes from trees that never saw that label."
    if source := result.summary["score_source"]:
        help_line += f" The enrichment score is taken from {source}."
    if not result.summary["has_signal"]:
        help_line += " No signal was found, so do not rely on this order."
    return Table("Ranking", rows, help=help_line, empty="Every region has a label.")


def curve(points: pl.DataFrame, name: str, **line: Any) -> dict[str, Any]:
    rates = {"x": points["false_positive_rate"], "y": points["true_positive_rate"]}
    return {
        "type": "scatter",
        "mode": "lines",
        **rates,
        "name": name,
        "line": line,
        "hovertemplate": "%{x:.2f}, %{y:.2f}",
    }


def roc_curves(result: Stored, importance: pl.DataFrame) -> Figure:
    best = importance.drop_nulls("auc").sort("auc", descending=True, maintain_order=True)
    shown = best.filter((pl.int_range(pl.len()) < CURVES) | (pl.col("feature") == "score"))
    points = result.table("roc").filter(pl.col("feature").is_in(shown["feature"].to_list())).collect()
    chance = pl.DataFrame({"false_positive_rate": [0, 1], "true_positive_rate": [0, 1]})
    data = [curve(chance, "chance", color=figures.FAINT, dash="dot", width=1) | {"showlegend": False}]
    for colour, (name, area) in zip(figures.PALETTE, shown.select("feature", "auc").iter_rows(), strict=False):
        data.append(curve(points.filter(feature=name), f"{figures.shortened(name, 24)} ({area:.2f})", color=colour))
    if "_model_roc" in result.report["tables"]:
        label = f"bagged trees, held out ({result.summary['auc']:.2f})"
        data.append(curve(result.table("_model_roc").collect(), label, color=figures.INK, dash="dash"))
    layout = {
        "xaxis": figures.axis("Share of negatives called (false positive rate)", range=[-0.01, 1.01]),
        "yaxis": figures.axis("Share of positives called (sensitivity)", range=[-0.01, 1.01]),
        "legend": {
            "orientation": "v",
            "x": 1,
            "xanchor": "right",
            "y": 0.01,
            "yanchor": "bottom",
            "font": {"size": 11},
        },
        "height": 400,
    }
    some = f" These are {shown.height} of {importance.height} features." if shown.height < importance.height else ""
    help_line = (
        "Each feature alone, in its better direction, with its AUC. The nearer the top left, the better; the diagonal "
        f"is chance.{some}"
    )
    return Figure("ROC curves by feature", data, layout, help=help_line, half=True)


def importance_bars(importance: pl.DataFrame) -> Figure:
    top = importance.head(BARS)
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": top["importance"],
        "y": list(range(top.height)),
        "hovertext": top["feature"],
        "hovertemplate": "%{hovertext}: %{x:.3g}<extra></extra>",
    }
    layout = {
        "xaxis": figures.axis("Rise in squared error out of bag", zeroline=True, exponentformat="none"),
        "yaxis": figures.categories(top["feature"].to_list(), autorange="reversed"),
        "height": 400,
    }
    some = f" These are the top {BARS}." if importance.height > BARS else ""
    help_line = (
        "How much worse the trees predict unseen regions when one feature is shuffled. At or below 0, it does not help."
    )
    return Figure("Out-of-bag importance", [trace], layout, help=help_line + some, half=True)


def accuracy_tables(result: Stored, importance: pl.DataFrame) -> list[Section]:
    counts = result.summary["positives"], result.summary["negatives"]
    evaluation = result.table("evaluation").drop_nulls("auc").with_columns(pl.col("method").replace(METHODS))
    subsets = result.table("subsets").rename({"tree_accuracy": "one tree", "forest_accuracy": "bagged trees"})
    noise = f"One region is worth {1 / sum(counts):.2f}, and the best row flatters itself." * (sum(counts) <= 100)
    return [
        Table(
            "Held-out performance",
            evaluation.with_columns(pl.col("auc", "accuracy").round(3)).rename({"auc": "AUC"}),
            help="AUC is the chance that a positive ranks above a negative. Always calling the commoner class has an "
            f"accuracy of {max(counts) / sum(counts):.2f}.",
            half=True,
        ),
        Table(
            "Accuracy by feature subset",
            subsets.with_columns(pl.col(pl.Float64).round(3)),
            help=f"The share of held-out regions called rightly by models that have only these features. {noise}",
            half=True,
        ),
        Table(
            "Features",
            importance.with_columns(pl.col("auc").round(3), pl.col("importance").round(4)).rename({"auc": "AUC"}),
            help="Direction is the end at which the positives lie. It is chosen on these labels, so AUC is never below "
            "0.5, even by chance.",
        ),
    ]


def labelled_points(result: Stored, x: int, y: int) -> Table:
    names = result.summary["features"]
    tested = pl.when("positive").then(pl.lit(POSITIVE)).otherwise(pl.lit(NEGATIVE))
    features = [pl.col(str(at)).alias(f"{side}: {names[at]}") for side, at in (("across", x), ("up", y))]
    return Table("Regions in the plot", result.table("_points").select(*PLACE, tested.alias("tested"), *features))


def scatter(result: Stored, x: int, y: int) -> Figure:
    names = result.summary["features"]
    points = result.table("_points").select(*PLACE, "positive", x=str(x), y=str(y)).drop_nulls().collect()
    size, opacity = (9, 0.85) if points.height <= 200 else (5, 0.5)
    data = []
    for name, colour, symbol in ((POSITIVE, figures.PALETTE[0], "x"), (NEGATIVE, figures.PALETTE[1], "circle-open")):
        own = points.filter(positive=name == POSITIVE)
        places = own.select(PLACE).rows()
        data.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": own["x"],
                "y": own["y"],
                "marker": {"color": colour, "symbol": symbol, "size": size, "opacity": opacity},
                "customdata": [around(result, *place) for place in places],
                "hovertext": [words.position(*place) for place in places],
                "hovertemplate": "%{hovertext}<br>%{x:.4g}, %{y:.4g}",
                "meta": {"link": "?locus={0}"},
            }
        )
    layout = {"xaxis": feature_axis(names[x], points["x"]), "yaxis": feature_axis(names[y], points["y"]), "height": 400}
    labelled = result.summary["positives"] + result.summary["negatives"]
    some = f" {points.height:,} of {labelled:,} are drawn." if points.height < labelled else ""
    help_line = (
        f"Each point is a labelled region; a feature helps where the two classes part. Click one to see it.{some}"
    )
    return Figure("Two features by label", data, layout, help=help_line)


def feature_axis(name: str, values: pl.Series) -> dict[str, Any]:
    """Logarithmic where a few large values would press the rest into a corner."""
    numbers = values.to_numpy()
    if (
        len(numbers)
        and numbers.min() > 0
        and numbers.max() > 30 * numbers.min()
        and numbers.max() > 5 * np.median(numbers)
    ):
        return figures.axis(f"{figures.shortened(name, 45)} (log scale)", type="log")
    return figures.axis(name)
