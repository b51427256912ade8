"""The forest plot and what could make it wrong; from there, each feature."""

from collections.abc import Iterator

import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.characterize import feature_views
from analysis.kinds.characterize.feature_views import COLOURS, EFFECT_AXIS, features_of, forest
from analysis.kinds.characterize.outputs import Summary
from analysis.pages.sections import (
    Facts,
    Figure,
    Focus,
    FollowUp,
    Links,
    Page,
    Section,
    Selection,
    Table,
    chosen,
    link,
)
from analysis.plots.bars import Bars, bars
from analysis.plots.curves import Curve, roc
from analysis.plots.figures import axis, guide
from attributes.attribute import PLACE

LISTED = ["feature", "verdict", "effect", "low", "high", "q", "auc", "in_regions", "in_controls", "effect_unmatched"]
LANES = 6


def page(result: Stored[Summary], selection: Selection) -> Page:
    if "feature" in selection:
        return feature_views.page(result, selection)
    view = chosen(selection, "view", ["summary", *lists_of(result)])
    if view != "summary":
        title = lists_of(result)[view]
        return Page(title, [Table(title, result.table(view), of=view)])
    features = features_of(result)
    sections = [
        facts(result.summary),
        *forests(features.filter(pl.col("feature").is_in(result.summary["shown"]))),
        *independent(features),
        *controls(result),
        *prediction(result),
        Table(
            "All features",
            features.select(*LISTED, pl.exclude(LISTED)),
            link=lambda row: link(feature=row["number"]),
            hidden=[name for name in features.columns if name not in LISTED],
            of="features",
            help="The clearest differences come first. The download has more columns, such as counts and p-values.",
        ),
    ]
    if result.allows("regions"):
        sections.append(Links("", {title: link(view=name) for name, title in lists_of(result).items()}))
    return Page("Characterization", sections)


def lists_of(result: Stored[Summary]) -> dict[str, str]:
    titles = {"regions": "The regions", "unmatched": "Regions without a control", "candidates": "All candidates"}
    return {name: title for name, title in titles.items() if name in result.report["tables"]}


def facts(summary: Summary) -> Facts:
    items = {
        "Regions": summary["regions"],
        "Controls": summary["controls"],
        "Features tested": summary["features"],
        "Higher in the regions": summary["higher"],
        "Lower": summary["lower"],
        "Explained by matching": summary["explained"],
    }
    return Facts("", items)


def forests(shown: pl.DataFrame) -> Iterator[Figure]:
    """Overlaps and measured values have effects in different units."""
    for is_ratio, title in ((True, "What the regions overlap"), (False, "What is higher or lower in them")):
        if (rows := shown.filter(is_ratio=is_ratio)).height:
            yield forest(title, rows.sort("effect", descending=True, maintain_order=True), EFFECT_AXIS[is_ratio])


def independent(features: pl.DataFrame) -> Iterator[Table]:
    grouped = features.drop_nulls("group")
    if grouped.height < 2:
        return
    rows = grouped.filter(pl.col("adds") | (pl.col("group") == pl.col("feature")))
    rows = rows.sort("adds", descending=True, maintain_order=True)
    yield Table(
        "Which features add something",
        rows.select("feature", "verdict", "adds", "p_given_others", "group", "group_size", "number"),
        link=lambda row: link(feature=row["number"]),
        hidden=["number"],
        of="features",
        help="Features that go together form a group, named after its strongest. Those that add something still differ "
        "once the others that do are allowed for. That is no proof of a cause.",
    )


def controls(result: Stored[Summary]) -> Iterator[Section]:
    balance, has_context = result.table("balance").collect(), "context" in result.report["tables"]
    if balance.height > 1:
        yield bars(
            "How well the controls match",
            [name.partition(" (")[0] for name in balance["variable"]],
            [
                Bars(balance["difference_unmatched"], "before matching", COLOURS["unmatched"], marker="circle-open"),
                Bars(balance["difference"], "after", COLOURS["regions"], marker="circle"),
            ],
            axis("Regions less controls (SD)"),
            guides=[guide(x=-0.1), guide(x=0.1)],
            height=300,
            help="A good match lies between the dashed lines.",
            half=has_context,
        )
    if has_context:
        context = result.table("context").collect()
        by_bases = result.summary.get("by_bases")
        names = {"regions": "regions", "controls": "controls", "unmatched": "before matching"}
        yield bars(
            "Where in genes they lie",
            context["context"].to_list(),
            [
                Bars(context[column], name, COLOURS[column], hover=[f"{name}: {part:.1%}" for part in context[column]])
                for column, name in names.items()
            ],
            axis("Mean share of a place's bases" if by_bases else "Share of the places", tickformat=".0%"),
            height=300,
            help="The regions are wide, so each is shared out among the parts that it covers."
            if by_bases
            else "Matching for start sites makes the share at promoters alike.",
            half=True,
        )
    help_line = f"Matched on {', '.join(result.summary['matched_on'])}. The download controls.bed has the controls."
    yield Table(
        "The controls", balance, hidden=["unknown", "difference_unmatched"], of="balance", help=help_line, folded=True
    )


def prediction(result: Stored[Summary]) -> Iterator[Section]:
    if not result.summary["cross_validation"]:
        return
    rows, has_curves = result.table("evaluation").collect(), result.allows("_roc")
    hover = [f"{method}: {auc:.2f} ({low:.2f} to {high:.2f})" for method, auc, low, high, _ in rows.iter_rows()]
    yield bars(
        "How well the features predict the regions",
        rows["method"].to_list(),
        [Bars(rows["auc"], hover=hover, whiskers=(rows["low"], rows["high"]), marker="circle")],
        axis("AUC", range=[min(0.4, rows["low"].to_numpy().min() - 0.02), 1.02]),
        guides=[guide(x=0.5)],
        height=380 if has_curves else None,
        help="The chance that a region scores above a control, where the model has not learned from either. 0.5 is "
        "guessing, and 1 is perfect.",
        half=has_curves,
    )
    if has_curves:
        parts = result.table("_roc").collect().partition_by("method", as_dict=True)
        drawn = [
            Curve(part["false_positive_rate"], part["true_positive_rate"], name) for (name,), part in parts.items()
        ]
        yield roc("Held-out ROC curves", drawn, "Controls called", "Regions called", help="As the cutoff falls.")
    yield Table("Held-out performance", rows, of="evaluation", folded=True)
    if "candidates" in result.report["tables"] and result.allows("candidates"):
        help_line = "The candidates most like your regions, in what sets those apart from their controls."
        yield Table("Candidates", result.table("candidates"), of="candidates", help=help_line)
    yield FollowUp(
        "Which other regions are like these?",
        "Score candidates",
        {},
        ask=True,
        help="Choose them as Candidates in the form, and this model ranks them.",
    )


def focus(result: Stored[Summary], selection: Selection) -> Focus:
    query, features = result.parameters["regions"], features_of(result)
    regions, trail = result.table("regions").select(*PLACE, reason=pl.lit(f"A region of {query}")), {}
    tracks = features["track"].unique(maintain_order=True).head(LANES).to_list()
    if "feature" in selection:
        row = features.row(chosen(selection, "feature", range(features.height)), named=True)
        tracks, trail = [row["track"]], {row["feature"]: link(feature=row["number"])}
    elif selection.get("view") in ("candidates", "unmatched") and selection["view"] in lists_of(result):
        reason = "A candidate" if selection["view"] == "candidates" else "A region without a control"
        regions = result.table(selection["view"]).select(*PLACE, reason=pl.lit(reason))
    return Focus(inputs=[query, *tracks], regions=regions, trail=trail)


def report_pages(result: Stored[Summary]) -> Iterator[Selection]:
    shown = features_of(result).filter(pl.col("feature").is_in(result.summary["shown"]))
    yield from ({"feature": str(number)} for number in shown["number"])
    if result.allows("regions"):
        yield from ({"view": name} for name in lists_of(result))
