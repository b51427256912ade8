"""The panel "Is this r real?"."""

from dataclasses import replace
from textwrap import fill

import numpy as np
import polars as pl

from analysis.kinds.correlate.verdict import choice
from analysis.pages.pair import PairView
from analysis.pages.sections import Figure, Page, Section, Table, Text
from analysis.plots import figures
from analysis.plots.bars import Bars, bars
from analysis.plots.curves import Curve, curves
from analysis.plots.heatmap import density
from analysis.text import words
from attributes.errors import InputError

HEIGHT = 320


def verdict_section(view: PairView) -> Text:
    if "_verdicts" in view.result.report["tables"]:
        fragile = not view.table("_verdicts").collect()["robust"].item()
    else:  # Results of version 0.1.0 hold only the sentence.
        fragile = not view.facts["verdict"].startswith("No single choice changes")
    return Text("Is this r real?", view.facts["verdict"], warning=fragile)


def checks_page(view: PairView) -> Page:
    if not view.facts.get("verdict"):
        raise InputError("This result has no checks for that pair. Run it again with checks set to yes.")
    checks = view.table("checks").collect()
    sampled = checks.filter(check="sample")["r"]
    r = [*sampled, view.facts["r"]][0]
    bins, shifts = checks.filter(check="bin_size"), checks.filter(check="shift")
    drawn = [choices(checks.filter(bases=0), r)]
    if view.has("_density"):
        drawn.append(scatter(view))
    if bins.height:
        ticks = {"type": "log", "tickvals": bins["bases"], "ticktext": list(map(words.bases, bins["bases"]))}
        help_line = (
            "Larger bins average noise away, so r often rises with them. The dotted line is r with your options."
        )
        drawn.append(curve("r against bin size", bins, r, figures.axis("Bin size", **ticks), help_line))
    if shifts.height:
        shifts = pl.concat([shifts.select("bases", "r"), pl.DataFrame({"bases": [0], "r": [r]})]).sort("bases")
        axis = figures.axis(f"Shift of {figures.shortened(view.b)} (bases)")
        help_line = "A peak at 0 is local agreement, a flat curve a broad trend, and a peak elsewhere an offset."
        drawn.append(curve("r against a shift", shifts, r, axis, help_line))
    sections: list[Section] = [replace(figure, title=figure.title + ", on a sample" * len(sampled)) for figure in drawn]
    if view.has("contributors"):
        help_line = "The contributions of all loci add up to r. The last number is r with that one locus left out."
        sections.append(view.listing("Loci that contribute most", "contributors", help=help_line))
    described = pl.Series("check", [choice(*row) for row in checks.select("check", "bases").iter_rows()])
    sections.append(Table("All checks", checks.select(described, "r", "n"), of="checks", folded=True))
    return Page("Is this r real?", sections, view.trail, view.facts["verdict"])


def choices(checks: pl.DataFrame, r: float) -> Figure:
    labels = [choice(check) for check in checks["check"]]
    text = ["undefined" if other is None else f"{other:.2f}" for other in checks["r"]]
    figure = bars(
        "r under other choices",
        labels,
        [Bars(checks["r"].fill_null(0), text=text, hover=text)],
        figures.axis("r", range=[-1 if (checks["r"] < 0).any() else 0, 1]),
        guides=[figures.guide(x=r, colour=figures.INK, dash="dot")],
        height=HEIGHT,
        help="A bar far from the dotted line, r with your options, is a choice that the answer depends on.",
        half=True,
    )
    # Shortened, they would lose their meaning.
    figure.layout["yaxis"] |= {"ticktext": labels, "shorttext": [fill(label, 20) for label in labels]}
    return figure


def curve(title: str, rows: pl.DataFrame, r: float, x_axis: figures.Spec, help_line: str) -> Figure:
    line = Curve(rows["bases"], rows["r"], mode="lines+markers")
    y_axis, reported = figures.axis("r", rangemode="tozero"), figures.guide(y=r, colour=figures.INK, dash="dot")
    figure = curves(title, [line], x_axis, y_axis, guides=[reported], height=HEIGHT, help=help_line, half=True)
    figure.data[0]["hovertemplate"] = "r = %{y:.3f} at %{x:,} bases<extra></extra>"
    return figure


def scatter(view: PairView) -> Figure:
    cells = view.table("_density").collect()
    x, y = (np.union1d(cells[f"{side}0"], cells[f"{side}1"]) for side in "xy")
    noun = view.result.summary["unit"]
    label = f"{noun.title()}s"
    if noun == "piece":
        label = "Bases" if view.result.parameters["weighting"] == "base" else "Stretches"
    weights = cells["weight"].to_numpy().reshape(len(x) - 1, len(y) - 1)
    help_line = "Where the values lie. The outer cells also hold the most extreme 0.01% of each track."
    return density(
        "Density of values", weights, (x, y), (view.a, view.b), label, height=HEIGHT, help=help_line, half=True
    )
