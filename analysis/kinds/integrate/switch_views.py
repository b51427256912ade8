"""The matrix of switches between two samples or groups, and the regions behind each of its cells."""

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.integrate.outputs import Summary
from analysis.kinds.integrate.wording import commonest_switch
from analysis.pages.sections import Facts, Links, Page, Section, Selection, Table, chosen, link
from analysis.plots.heatmap import as_matrix, heatmap

TITLE = "Switches between states"
ABOUT_REGIONS = (
    "The longest first. For groups, these are where most samples of each agree, so they need not add up to the bins."
)


def switches_page(result: Stored[Summary], numbers: list[int], more: str) -> Page:
    """`numbers` are the states that the matrix has room for, and `more` a sentence about any others."""
    states, (first, second) = result.summary["states"], result.summary["sides"]
    labels, opens = [states[number] for number in numbers], result.allows("switched")
    switches = result.table("switches").collect()
    moved = switches.filter(pl.col("from") != pl.col("to"), pl.col("units") > 0)
    units = as_matrix(moved.select("from", "to", "units"), labels, labels)
    figure = heatmap(
        "Switches",
        as_matrix(moved.select("from", "to", "share"), labels, labels),
        labels,
        labels,
        "Share of the row's state",
        diverging=False,
        text=[[f"{count:,.0f}" if np.isfinite(count) else "" for count in row] for row in units],
        link="?from={1}&to={0}&view=switch" if opens else None,
        keys=(numbers, numbers),
        titles=(f"To: {second}", f"From: {first}"),
        help="Numbers are bins; for groups, the mean over all pairs of one sample from each. "
        f"{'Click a cell for its regions and genes. ' * opens}{more}",
    )
    table = Table(
        "All switches",
        moved.sort("units", descending=True, maintain_order=True),
        link=lambda row: cell_link(states, row["from"], row["to"]) if opens else None,
        of="switches",
        empty="No state switches.",
    )
    found = commonest_switch(switches, result.summary).strip()
    return Page(TITLE, [figure, table], lead=found or f"No bin has another state in {second} than in {first}.")


def cell_link(states: list[str], before: str, after: str) -> str:
    return link({"from": states.index(before)}, to=states.index(after), view="switch")


def cell_of(result: Stored[Summary], selection: Selection) -> dict[str, str]:
    states = result.summary["states"]
    return {key: states[chosen(selection, key, range(len(states)))] for key in ("from", "to")}


def switch_page(result: Stored[Summary], selection: Selection) -> Page:
    cell, (first, second) = cell_of(result, selection), result.summary["sides"]
    before, after = cell.values()
    row = result.table("switches").filter(**cell).collect().row(0, named=True)
    sections: list[Section] = [
        Facts("", {"Regions": row["regions"], "Bins": row["units"], f"Share of {before}": f"{row['share'] or 0:.1%}"}),
        Table("Regions", result.table("switched").filter(**cell), of="switched", help=ABOUT_REGIONS),
        Links("The other way", {f"{after} to {before}": cell_link(result.summary["states"], after, before)}),
    ]
    lead = f"Where {first} has {before} and {second} has {after}."
    return Page(f"{before} to {after}", sections, {TITLE: link(view="switches")}, lead)
