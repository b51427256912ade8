"""From a URL to one of the layers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.correlate.brief_views import brief_pages
from analysis.kinds.correlate.check_views import checks_page, verdict_section
from analysis.kinds.correlate.matrix_views import matrix_page, measures_of
from analysis.kinds.correlate.outputs import Summary
from analysis.pages.pair import PairView
from analysis.pages.sections import Focus, FollowUp, Links, Page, Section, Selection, chosen, link
from attributes.errors import InputError

__all__ = ["brief_pages", "focus", "page", "report_pages"]

PAIRS_IN_REPORT = 3
"""Those with all their pages. The others have a brief one."""


def view_of(result: Stored[Summary], selection: Selection) -> PairView:
    """The pair that a URL names, by its tracks' numbers from 0."""
    names = result.summary["tracks"]
    numbers = range(len(names))
    a, b = sorted((chosen(selection, "a", numbers), chosen(selection, "b", numbers, 1)))
    if a == b:
        raise InputError("A track correlates perfectly with itself. Choose two different ones.")
    is_first_page = len(names) == 2 and "a" not in selection
    return PairView(result, names[a], names[b], {} if is_first_page else {"a": str(a), "b": str(b)})


def page(result: Stored[Summary], selection: Selection) -> Page:
    if "a" not in selection and len(result.summary["tracks"]) > 2:
        return matrix_page(result, selection)
    view = view_of(result, selection)
    if chosen(selection, "view", ["pair", "checks"]) == "checks":
        return checks_page(view)
    view.more = list(next_steps(view))
    found = view.page(selection)
    return found if selection else replace(found, lead="")  # The headline says the same.


def next_steps(view: PairView) -> Iterator[Section]:
    """The verdict on r, or a button for what this result left to a job of the pair's own."""
    if verdict := view.facts.get("verdict"):
        yield verdict_section(view)
        yield Links("", {"See r under other choices": link(view.address, view="checks")})
    windows = view.result.summary["windows"]
    if not (windows and verdict):
        changes = {"tracks": [view.a, view.b], "windows": "yes", "checks": "yes"}
        if windows:
            title, label = "Is this r real?", "Check this r"
            help_line = "A job for this pair tries ranks, other bins, shifts, and leaving out zeros and outliers."
        else:
            title, label = "Where do they stop agreeing?", "Analyse this pair"
            help_line = "This result has no windows. A job for this pair finds its regions and checks its r."
        yield FollowUp(title, label, changes, help=help_line)


def focus(result: Stored[Summary], selection: Selection) -> Focus:
    return view_of(result, selection).focus(selection)


def report_pages(result: Stored[Summary]) -> Iterator[dict[str, Any]]:
    names = result.summary["tracks"]
    if len(names) == 2:
        yield from pages_of(view_of(result, {}))
        return
    if "_fields" in result.report["tables"] and result.allows("_fields"):
        yield from (
            {"field": field} for field in result.table("_fields").collect()["field"].unique(maintain_order=True)
        )
    measures = measures_of(result, result.table("pairs").collect())
    yield from ({"measure": measure} for measure in measures)
    strongest = (
        result.table("pairs")
        .drop_nulls("r")
        .sort(pl.col("enrichment" if measures else "r").abs(), descending=True, maintain_order=True)
        .head(PAIRS_IN_REPORT)
    )
    for a, b in strongest.select("a", "b").collect().iter_rows():
        yield from pages_of(view_of(result, {"a": str(names.index(a)), "b": str(names.index(b))}))


def pages_of(view: PairView) -> Iterator[dict[str, Any]]:
    yield from view.report_pages()
    if view.facts.get("verdict"):
        yield view.address | {"view": "checks"}
