"""The first layer, the matrix of pairs, and the way to the others."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from analysis.kinds.correlate.pair_views import PairView
from analysis.pages import figures
from analysis.pages.sections import Figure, Focus, Page, Section, Selection, Table, chosen, link
from analysis.result import Stored
from attributes.errors import InputError

PAIRS_IN_REPORT = 6


def view_of(result: Stored, selection: Selection) -> PairView:
    """A URL names tracks by their numbers, from 0."""
    names = result.summary["tracks"]
    numbers = range(len(names))
    a, b = sorted((chosen(selection, "a", numbers), chosen(selection, "b", numbers, 1)))
    if a == b:
        raise InputError("A track correlates perfectly with itself. Choose two different ones.")
    return PairView(result, names[a], names[b], {"a": str(a), "b": str(b)})


def page(result: Stored, selection: Selection) -> Page:
    if "a" not in selection:
        return matrix_page(result)
    return view_of(result, selection).page(selection)


def focus(result: Stored, selection: Selection) -> Focus:
    return view_of(result, selection).focus(selection)


def report_pages(result: Stored) -> Iterator[dict[str, Any]]:
    names = result.summary["tracks"]
    strongest = result.table("pairs").drop_nulls("r").sort(pl.col("r").abs(), descending=True).head(PAIRS_IN_REPORT)
    for a, b in strongest.select("a", "b").collect().iter_rows():
        yield from view_of(result, {"a": str(names.index(a)), "b": str(names.index(b))}).report_pages()


def matrix_page(result: Stored) -> Page:
    names = result.summary["tracks"]
    number = {name: index for index, name in enumerate(names)}
    pairs = result.table("pairs").collect()
    values = np.full((len(names), len(names)), np.nan)
    text = [[""] * len(names) for _ in names]
    for pair in pairs.drop_nulls("r").iter_rows(named=True):
        a, b = number[pair["a"]], number[pair["b"]]
        ranged = len(names) <= 8 and pair["r_min"] is not None
        values[a, b] = values[b, a] = pair["r"]
        text[a][b] = text[b][a] = f"{pair['r']:.2f}" + (
            f"\n{pair['r_min']:.2f} to {pair['r_max']:.2f}" if ranged else ""
        )
    keys = range(len(names))
    matrix = figures.heatmap(
        values, names, names, "r", limits=(-1, 1), text=text, link="?a={0}&b={1}", keys=(keys, keys)
    )
    ranges = ", with its range over chromosomes" if len(names) <= 8 else ""
    sections: list[Section] = [
        Figure("All pairs", *matrix, help=f"Genome-wide r{ranges}. Click a cell to open that pair.", reveals=False),
        Table(
            "Pairs",
            pairs.sort("r", descending=True, nulls_last=True),
            link=lambda row: link(a=number[row["a"]], b=number[row["b"]]),
            hidden=() if pairs["problem"].count() else ("problem",),
            help=f"n counts {result.summary['unit']}s; r min and r max are the range over chromosomes.",
            reveals=False,
        ),
    ]
    return Page("All pairs", sections)
