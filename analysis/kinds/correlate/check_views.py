"""The panel "Is this r real?"."""

from typing import Any

import numpy as np
import polars as pl

from analysis.kinds.correlate import prose
from analysis.pages.pair import PairView
from analysis.pages.sections import Figure, Page, Section, Table, Text, link
from analysis.plots import figures
from analysis.plots.heatmap import density
from analysis.text import words
from attributes.errors import InputError

HEIGHT = 320


def verdict_section(verdict: str) -> Text:
    return Text("Is this r real?", verdict, warning=not verdict.startswith(prose.ROBUST))


def checks_page(view: PairView) -> Page:
    if not view.facts.get("verdict"):
        raise InputError("This result has no checks for that pair. Run it again with checks set to yes.")
    checks, r = view.table("checks").collect(), view.facts["r"]
    bins, shifts = checks.filter(check="bin_size"), checks.filter(check="shift")
    sections: list[Section] = [choices(checks.filter(bases=0), r)]
    if view.has("_density"):
        sections.append(scatter(view))
    if bins.height:
        ticks = {"type": "log", "tickvals": bins["bases"], "ticktext": list(map(words.bases, bins["bases"]))}
        help_line = "Larger bins average noise away, so r often rises with them. The dotted line is the reported r."
        sections.append(curve("r against bin size", bins, r, figures.axis("Bin size", **ticks), help_line))
    if shifts.height:
        unshifted = [*checks.filter(check="sample")["r"], r][0]
        shifts = pl.concat([shifts.select("bases", "r"), pl.DataFrame({"bases": [0], "r": [unshifted]})]).sort("bases")
        axis = figures.axis(f"Shift of {figures.shortened(view.b)} (bases)")
        help_line = "A peak at 0 is local agreement, a flat curve a broad trend, and a peak elsewhere an offset."
        sections.append(curve("r against a shift", shifts, r, axis, help_line))
    described = [prose.choice(*row) for row in checks.select("check", "bases").iter_rows()]
    if view.has("contributors"):
        help_line = "The contributions of all loci add up to r. The last number is r with that one locus left out."
        sections.append(
            Table("Loci that contribute most", view.table("contributors"), hidden=("a", "b"), help=help_line)
        )
    sections.append(Table("All checks", checks.select(pl.Series("choice", described), "r", "n")))
    return Page("Is this r real?", sections, {view.title: link(view.address)}, view.facts["verdict"])


def choices(checks: pl.DataFrame, r: float) -> Figure:
    labels = [prose.choice(check) for check in checks["check"]]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": checks["r"].fill_nan(None).fill_null(0),
        "y": list(range(len(labels))),
        "text": ["undefined" if own is None else f"{own:.2f}" for own in checks["r"]],
        "textposition": "auto",
        "textangle": 0,
        "hoverinfo": "text",
    }
    layout = {
        "xaxis": figures.axis("r", range=[-1 if (checks["r"] < 0).any() else 0, 1]),
        "yaxis": figures.categories(labels, autorange="reversed") | {"ticktext": labels},
        "shapes": [dotted(x0=r, x1=r, yref="paper", y0=0, y1=1)],
        "height": HEIGHT,
    }
    help_line = "A bar far from the dotted line, the reported r, is a choice that the answer depends on."
    return Figure("r under other choices", [trace], layout, help=help_line, half=True)


def curve(title: str, rows: pl.DataFrame, r: float, axis: dict[str, Any], help_line: str) -> Figure:
    trace = {"type": "scatter", "mode": "lines+markers", "x": rows["bases"], "y": rows["r"]}
    layout = {
        "xaxis": axis,
        "yaxis": figures.axis("r", rangemode="tozero"),
        "shapes": [dotted(xref="paper", x0=0, x1=1, y0=r, y1=r)],
        "height": HEIGHT,
    }
    hover = {"hovertemplate": "r = %{y:.3f} at %{x:,} bases<extra></extra>"}
    return Figure(title, [trace | hover], layout, help=help_line, half=True)


def dotted(**ends: Any) -> dict[str, Any]:
    return {"type": "line", "line": {"color": figures.INK, "width": 1, "dash": "dot"}, **ends}


def scatter(view: PairView) -> Figure:
    cells = view.table("_density").collect()
    x, y = (np.union1d(cells[f"{side}0"], cells[f"{side}1"]) for side in "xy")
    unit = view.result.summary["unit"]
    label = "Bases" if unit == "piece" and view.result.parameters["weighting"] == "base" else f"{unit.title()}s"
    weights = cells["weight"].to_numpy().reshape(len(x) - 1, len(y) - 1)
    help_line = "Where the values lie. The outer cells also hold the most extreme 0.01% of each track."
    return density(
        "Density of values", weights, (x, y), (view.a, view.b), label, height=HEIGHT, help=help_line, half=True
    )
