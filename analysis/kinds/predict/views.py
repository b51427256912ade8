"""The predictions and how far to trust them. The regression behind them has regress's own pages."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.predict.summary import PredictionSummary
from analysis.pages.regression import views as regression
from analysis.pages.regression.overlay import MEASURED, PREDICTED, overlay, segments, thinned
from analysis.pages.regression.plots import observed_against_predicted
from analysis.pages.sections import Facts, Figure, Focus, FollowUp, Links, Page, Section, Selection, Table, link
from analysis.plots.bars import band
from analysis.plots.curves import Curve, curves
from analysis.plots.figures import HIGH, axis, guide
from analysis.plots.genome import overview


def page(result: Stored[PredictionSummary], selection: Selection) -> Page:
    if "view" not in selection:
        return first_page(result)
    found = regression.page(result, selection)
    if selection["view"] == "summary":
        return found
    return replace(found, trail={"The regression": link(view="summary"), **found.trail})


def report_pages(result: Stored[PredictionSummary]) -> Iterator[dict[str, Any]]:
    yield {"view": "summary"}
    yield from regression.report_pages(result)


def focus(result: Stored[PredictionSummary], selection: Selection) -> Focus:
    held_out = regression.focus(result, selection)
    if "view" in selection:
        return held_out

    def sections(chrom: str, start: int, end: int) -> list[Section]:
        measured = thinned(result.table("predictions"), chrom, start, end, "observed")
        filled = thinned(result.table("predicted"), chrom, start, end, "value", "lower", "upper")
        drawn = [
            segments(measured, "observed", "Measured", MEASURED),
            segments(filled, "value", "Predicted, not measured", PREDICTED),
        ]
        help_line = "Black was measured; orange is a prediction. Where many rows share a point, it shows their means."
        figure = overlay(drawn, result.summary["target"], chrom, start, end, help_line)
        widths = (filled["end"] - filled["start"]).clip((end - start) // 500)
        if result.summary.get("doubt") != "extreme":
            interval = band("90% interval", filled["start"], widths, filled["lower"], filled["upper"], "#f6d3b8")
            figure.data.insert(0, interval)
        return [figure]

    tracks = [name for name in result.report["tracks"] if name.startswith("predicted")]
    like = dict.fromkeys(tracks, result.summary["target"])
    return Focus(held_out.inputs, tracks, sections=sections if result.allows("predicted") else None, scaled_like=like)


def accuracy_facts(summary: PredictionSummary) -> dict[str, Any]:
    """What is known of the filled values comes first. Scores that do not apply to them are left out."""
    label = "R² to expect in the gaps"
    if summary.get("doubt"):
        return {label: "Not known"}
    facts: dict[str, Any] = {label: "Not known"} if summary["r2"] is None else {}
    if span := summary.get("r2_range"):
        facts[label] = f"{span[0]:z.3f} to {span[1]:z.3f} (90% range), typically {summary['r2']:z.3f}"
    if (baseline := summary.get("r2_neighbours")) is not None:
        facts["R² of the mean of four neighbours"] = round(baseline, 3)
    facts["Held-out R² where it was measured"] = round(summary.get("r2_held_out", summary["r2"]), 3)
    return facts | {"Held-out values within the 90% interval": f"{summary['coverage']:.1%}"}


def first_page(result: Stored[PredictionSummary]) -> Page:
    summary = result.summary
    facts = {
        f"Predicted {summary['unit']}s": summary["predicted"],
        f"Measured {summary['unit']}s": summary["n"],
        "Method": regression.view_of(result, summary["best_method"]).title,
        **accuracy_facts(summary),
    }
    others = {"How well each method does": link(view="summary"), "Features and coefficients": link(view="features")}
    sections = [*regression.warnings(result), Facts("", facts), Links("", others)]
    if not summary["predicted"]:
        help_line = "Give the DNA or other samples to find the missing sites, or a bin size to fill bins."
        sections.append(FollowUp("What to fill", "Say what to fill", {}, ask=True, help=help_line))
    elif "filled.bw" in result.report["tracks"]:
        help_line = "The measured values, with the predictions in their gaps. Those are smoother than measurements."
        sections.append(FollowUp("The filled track", "Save to the library", {}, saves="filled.bw", help=help_line))
    if summary["predicted"] and result.allows("_predicted"):
        sections.append(overview(result, result.table("_predicted"), "Predicted value", {}, diverging=False))
    if is_tested := not summary.get("doubt"):
        sections.append(coverage_figure(result.table("_coverage").collect()))
        sections += observed_against_predicted(result, summary["best_method"])
    if result.allows("predicted"):
        rows, hidden = result.table("predicted"), ["lower", "upper"] if summary.get("doubt") == "extreme" else []
        promise = (
            "Nine in ten true values should lie within their interval." if is_tested else "Their accuracy is not known."
        )
        help_line, empty = f"None of these was measured. {promise}", "Nothing was predicted."
        sections.append(Table("Predicted values", rows, hidden=hidden, of="predicted", help=help_line, empty=empty))
    if result.allows("predicted") and is_tested:
        help_line = "The figure's numbers, and the widths."
        sections.append(Table("Coverage", result.table("coverage"), of="coverage", help=help_line, folded=True))
    return Page("Predicted values", sections)


def coverage_figure(tenths: pl.DataFrame) -> Figure:
    shares = 100 * tenths["coverage"].to_numpy()
    return curves(
        "Do the intervals hold?",
        [Curve(tenths["tenth"], shares, mode="lines+markers", hover="Tenth, % covered")],
        axis("Tenth of the held-out predictions, from lowest to highest", dtick=1),
        axis("Values within their interval (%)", range=[min(shares.min() - 5, 70), 101]),
        guides=[guide(y=90, colour=HIGH)],
        height=380,
        help="Each held-out part is tested with intervals from the others. Points should lie near the dashed line.",
        half=True,
    )
