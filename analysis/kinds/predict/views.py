"""The predictions and how far to trust them. The regression behind them has regress's own pages."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from analysis.engine.stored import Stored
from analysis.pages.regression import views as regression
from analysis.pages.regression.overlay import MEASURED, PREDICTED, overlay, segments, thinned
from analysis.pages.sections import Facts, Figure, Focus, Links, Page, Section, Selection, Table, link
from analysis.plots import figures
from analysis.plots.genome import overview


def page(result: Stored, selection: Selection) -> Page:
    if "view" not in selection:
        return first_page(result)
    found = regression.page(result, selection)
    if selection["view"] == "summary":
        return found
    return replace(found, trail={"The regression": link(view="summary"), **found.trail})


def report_pages(result: Stored) -> Iterator[dict[str, Any]]:
    yield {"view": "summary"}
    yield from regression.report_pages(result)


def focus(result: Stored, selection: Selection) -> Focus:
    held_out = regression.focus(result, selection)
    if "view" in selection:
        return held_out

    def sections(chrom: str, start: int, end: int) -> list[Section]:
        measured = thinned(result.table("predictions"), chrom, start, end, "observed")
        filled = thinned(result.table("predicted"), chrom, start, end, "value", "lower", "upper")
        band = {
            "type": "bar",
            "name": "90% interval",
            "x": filled["start"],
            "offset": 0,
            "width": (filled["end"] - filled["start"]).clip((end - start) // 500),
            "base": filled["lower"],
            "y": filled["upper"] - filled["lower"],
            "marker": {"color": "#f6d3b8", "line": {"width": 0}},
            "hoverinfo": "skip",
        }
        traces = [
            band,
            segments(measured, "observed", "Measured", MEASURED),
            segments(filled, "value", "Predicted, not measured", PREDICTED),
        ]
        help_line = "Black was measured; orange is a prediction. Where many rows share a point, it shows their means."
        return [overlay(traces, result.summary["target"], chrom, start, end, help_line)]

    tracks = [name for name in result.report["tracks"] if name.startswith("predicted")]
    return Focus(held_out.inputs, tracks, sections=sections if result.allows("predicted") else None)


def first_page(result: Stored) -> Page:
    summary = result.summary
    facts = {
        f"Predicted {summary['unit']}s": summary["predicted"],
        f"Measured {summary['unit']}s": summary["n"],
        "Method": regression.view_of(result, summary["best_method"]).title,
        "Held-out R²": round(summary["r2"], 3),
        "Held-out values within the 90% interval": f"{summary['coverage']:.1%}",
    }
    others = {"How well each method does": link(view="summary"), "Features and coefficients": link(view="features")}
    sections = [*regression.warnings(result), Facts("", facts), Links("", others)]
    if summary["predicted"] and result.allows("_predicted"):
        sections.append(overview(result, result.table("_predicted"), "Predicted value", {}, diverging=False))
    sections += [
        coverage_figure(result.table("_coverage").collect()),
        *regression.plots.density(result, summary["best_method"]),
    ]
    if result.allows("predicted"):
        help_line = "None of these was measured. Lower and upper are the ends of the 90% interval."
        sections += [
            Table("Predicted values", result.table("predicted"), help=help_line, empty="Nothing was predicted."),
            Table(
                "Coverage",
                result.table("coverage"),
                help="The figure's numbers, with each tenth's mean interval width.",
            ),
        ]
    return Page("Predicted values", sections)


def coverage_figure(tenths: pl.DataFrame) -> Figure:
    shares = 100 * tenths["coverage"]
    points = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": tenths["tenth"],
        "y": shares,
        "hovertemplate": "%{y:.1f}% covered<extra></extra>",
    }
    aim = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 90, "y1": 90}
    layout = {
        "xaxis": figures.axis("Tenth of the held-out predictions, from lowest to highest", dtick=1),
        "yaxis": figures.axis("Values within their interval (%)", range=[min(shares.to_numpy().min() - 5, 70), 101]),
        "shapes": [aim | {"line": {"color": figures.HIGH, "width": 1, "dash": "dash"}}],
        "height": 380,
    }
    help_line = "Each fold is tested with intervals from the other folds. Points should lie near the dashed line."
    return Figure("Do the intervals hold?", [points], layout, help=help_line, half=True)
