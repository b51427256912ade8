"""The verdict with the ranking and its evidence, and the pages that each show more of one part."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.prioritize import MODIFIES, NEGATIVE, POSITIVE, UNTESTED
from analysis.kinds.prioritize.outputs import Summary
from analysis.kinds.prioritize.tree_figure import tree_sections
from analysis.pages.paging import around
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
    Text,
    chosen,
    link,
)
from analysis.plots import figures
from analysis.plots.bars import Bars, bars
from analysis.plots.curves import Curve, curves, roc
from analysis.plots.genome import overview
from analysis.text import words
from attributes.attribute import PLACE
from attributes.errors import listed
from attributes.intervals import touching

LISTS = {"best": "Untested, most likely first", "unsure": "Untested, least certain first", "tested": "Labelled"}
METHODS = {"forest": "all trees", "tree": "one tree", "score": "enrichment score"}
CURVES = 6
BARS = 15


def page(result: Stored[Summary], selection: Selection) -> Page:
    view = chosen(selection, "view", ["summary", "ranking", "tree", "scatter"])
    if view == "ranking":
        show = chosen(selection, "list", list(LISTS))
        return Page("Regions", [Choices("Show", "list", LISTS, show), ranking(result, show)])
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
    lists = {label: link(view="ranking", list=key) for key, label in LISTS.items()}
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


def report_pages(result: Stored[Summary]) -> Iterator[Selection]:
    if not result.allows("ranking"):
        return
    if result.summary["untested"]:
        yield from ({"view": "ranking", "list": show} for show in LISTS)
    yield {"view": "scatter"}


def focus(result: Stored[Summary], selection: Selection) -> Focus:
    def here(chrom: str, start: int, end: int) -> list[Section]:
        rows = ranked(result).filter(touching(chrom, start, end))
        return [Table("Candidates here", rows, of="ranking", empty="No candidate lies here.")]

    return Focus(
        curves={"Probability": probabilities(result)},
        regions=result.table("ranking").select(*PLACE, reason=pl.format("Candidate of rank {}", "rank")),
        sections=here,
    )


def probabilities(result: Stored[Summary]) -> pl.LazyFrame:
    return result.table("ranking").select(*PLACE, value="probability")


def facts(summary: Summary) -> Facts:
    p_value = f"{summary['p_value']:.3g}"
    if summary["p_value"] * (summary["permutations"] + 1) < 1.5:
        p_value += " (the least possible)"
    items = {
        "Regions": summary["regions"],
        "Positive": summary["positives"],
        "Negative": summary["negatives"],
        "p-value for any signal": p_value,
        "Held-out AUC": f"{summary['auc']:.2f}",
    }
    if chance := summary.get("chance_auc"):
        items["AUC of chance overlap alone"] = f"{chance:.2f}"
    if gain := summary["auc_gain"]:
        items["Gain in AUC over the score (95% interval)"] = "{estimate:+.3f} ({lower:+.3f} to {upper:+.3f})".format(
            **gain
        )
    return Facts("", items)


def ranked(result: Stored[Summary]) -> pl.LazyFrame:
    """The ranking, with the user's columns of numbers made sortable."""
    rows = result.table("ranking")
    schema = rows.collect_schema()
    kinds = dict(result.table("_numbers").collect().iter_rows())
    return rows.with_columns(
        pl.nth(index).cast(pl.Int64 if kinds[name] else pl.Float64, strict=False)
        for index, name in enumerate(schema)
        if name in kinds
    )


def ranking(result: Stored[Summary], show: str | None = None) -> Table:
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
    return Table("Ranking", rows, of="ranking", help=help_line, empty="Every region has a label.")


def curve(points: pl.DataFrame, name: str, colour: str | None = None, dash: str = "solid") -> Curve:
    return Curve(points["false_positive_rate"], points["true_positive_rate"], name, colour, line={"dash": dash})


def roc_curves(result: Stored[Summary], importance: pl.DataFrame) -> Figure:
    best = importance.drop_nulls("auc").sort("auc", descending=True, maintain_order=True)
    shown = best.filter((pl.int_range(pl.len()) < CURVES) | (pl.col("feature") == "score"))
    points = result.table("roc").filter(pl.col("feature").is_in(shown["feature"].to_list())).collect()
    drawn = [
        curve(points.filter(feature=name), f"{figures.shortened(name, 24)} ({area:.2f})")
        for name, area in shown["feature", "auc"].rows()
    ]
    if "_model_roc" in result.report["tables"]:
        label = f"all trees, held out ({result.summary['auc']:.2f})"
        drawn.append(curve(result.table("_model_roc").collect(), label, figures.INK, "dash"))
    some = f" These are {shown.height} of {importance.height} features." if shown.height < importance.height else ""
    help_line = (
        "Each feature alone, in its better direction, with its AUC. The nearer the top left, the better; the diagonal "
        f"is chance.{some}"
    )
    axes = "Share of negatives called (false positive rate)", "Share of positives called (sensitivity)"
    return roc("ROC curves by feature", drawn, *axes, help=help_line)


def importance_bars(importance: pl.DataFrame) -> Figure | Text:
    title = "Features that matter"
    # Results of 0.2.0 and earlier did not test their importances.
    tested = "rank" in importance.columns
    ranked = importance.drop_nulls("rank") if tested else importance
    together = ""
    if tested and (names := importance.filter(verdict=MODIFIES)["feature"].to_list()):
        together = f" Alike in positives and negatives, and of use only with other features: {listed(names)}."
    if ranked.is_empty():
        return Text(title, f"No feature on its own helps the model more than chance would explain.{together}")
    top = ranked.head(BARS)
    some = f" These are the top {BARS}." if ranked.height > BARS else ""
    return bars(
        title,
        top["feature"].to_list(),
        [Bars(top["importance"])],
        figures.axis("Rise in error when it is shuffled", zeroline=True, exponentformat="none"),
        height=380,
        help="How much worse the trees predict unseen regions when one feature is shuffled. "
        + ("Features that do no more than chance are left out." if tested else "Small values may be chance.")
        + some
        + together,
        half=True,
    )


def accuracy_tables(result: Stored[Summary], importance: pl.DataFrame) -> list[Section]:
    counts = result.summary["positives"], result.summary["negatives"]
    evaluation = result.table("evaluation").drop_nulls("auc").with_columns(pl.col("method").replace(METHODS))
    noise = (
        f"One region is worth {1 / sum(counts):.2f}, and the best row flatters itself." if sum(counts) <= 100 else ""
    )
    return [
        Table(
            "Held-out performance",
            evaluation.with_columns(pl.col("auc", "accuracy").round(3)),
            of="evaluation",
            help="AUC is the chance that a positive ranks above a negative. Always calling the commoner class has an "
            f"accuracy of {max(counts) / sum(counts):.2f}.",
        ),
        Table(
            "Accuracy by feature subset",
            result.table("subsets").with_columns(pl.col(pl.Float64).round(3)),
            of="subsets",
            help=f"The share of held-out regions called rightly by models that have only these features. {noise}",
            folded=True,
        ),
        Table(
            "Features",
            importance.with_columns(pl.col("auc").round(3), pl.col("^(importance|chance)$").round(4)),
            of="importance",
            help="Which end the positives lie at is chosen on these labels, so AUC is never below 0.5, even by chance.",
            folded=True,
        ),
    ]


def labelled_points(result: Stored[Summary], x: int, y: int) -> Table:
    names = result.summary["features"]
    tested = pl.when("positive").then(pl.lit(POSITIVE)).otherwise(pl.lit(NEGATIVE))
    features = [pl.col(str(at)).alias(f"{side}: {names[at]}") for side, at in (("across", x), ("up", y))]
    rows = result.table("_points").select(*PLACE, tested.alias("tested"), *features)
    return Table("Regions in the plot", rows, of="_points")


def scatter(result: Stored[Summary], x: int, y: int) -> Figure:
    names = result.summary["features"]
    points = result.table("_points").select(*PLACE, "positive", x=str(x), y=str(y)).drop_nulls().collect()
    size, opacity = (9, 0.85) if points.height <= 200 else (5, 0.5)
    drawn = []
    for name, symbol in ((POSITIVE, "x"), (NEGATIVE, "circle-open")):
        of_class = points.filter(positive=name == POSITIVE)
        places = of_class.select(PLACE).rows()
        hover, loci = [words.position(*place) for place in places], [around(result, *place) for place in places]
        marker = {"symbol": symbol, "size": size, "opacity": opacity}
        drawn.append(
            Curve(
                of_class["x"],
                of_class["y"],
                name,
                mode="markers",
                hover=hover,
                link="?locus={0}",
                keys=loci,
                marker=marker,
            )
        )
    axes = feature_axis(names[x], points["x"]), feature_axis(names[y], points["y"])
    labelled = result.summary["positives"] + result.summary["negatives"]
    some = f" {points.height:,} of {labelled:,} are drawn." if points.height < labelled else ""
    help_line = (
        f"Each point is a labelled region; a feature helps where the two classes part. Click one to see it.{some}"
    )
    return curves("Two features by label", drawn, *axes, height=400, help=help_line)


def feature_axis(name: str, values: pl.Series) -> figures.Spec:
    """An axis that is logarithmic where a few large values would press the rest into a corner."""
    numbers = values.to_numpy()
    if len(numbers) and numbers.min() > 0 and numbers.max() > max(30 * numbers.min(), 5 * np.median(numbers)):
        return figures.axis(f"{figures.shortened(name, 45)} (log scale)", type="log")
    return figures.axis(name)
