"""A result's main pages and top loci: for the offline report, and as one page of figures for a paper."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import chain, zip_longest

from analysis.engine.outputs import BACKGROUND
from analysis.engine.stored import Stored
from analysis.pages.lane_choice import LABEL, label_of
from analysis.pages.paging import has_places
from analysis.pages.positions import around, with_room
from analysis.pages.render import page_of
from analysis.pages.sections import Figure, FigureBundle, LaneForm, LaneRow, Page, Selection, Table
from analysis.plots.encoding import as_json
from attributes.attribute import PLACE
from attributes.errors import InputError

TOP_LOCI = 8
MOST_LABELS = 100
Drawn = list[tuple[Selection, Page]]


def main_pages(result: Stored, labels: Selection) -> Drawn:
    views = result.kind.module("views")
    selections: list[dict] = [{}, *(views.report_pages(result) if hasattr(views, "report_pages") else ())]

    def drawn(queries: list[Selection]) -> Drawn:
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(lambda query: (query, page_of(result, {**query, **labels})), queries))

    pages = drawn([{key: str(value) for key, value in selection.items()} for selection in selections])
    # Loci alone need the inputs. If a reference has gone from the data folder, the rest must still download.
    with suppress(InputError):
        pages += drawn(top_loci(result, pages))
    return pages


def top_loci(result: Stored, pages: Drawn) -> list[Selection]:
    """The first rows of the pages' tables of places, in turn, as their links name them. None is in another's view."""
    tables = [
        (query, section)
        for query, page in pages
        for section in page.sections
        if isinstance(section, Table) and has_places(section) and "locus" not in query
    ]
    findings = [(query, table) for query, table in tables if table.of and result.kind.output(table.of).genes]
    # Tables that come later, such as those of single chromosomes, repeat the places of the first.
    ranked = [
        [(query, row) for row in table.rows.lazy().select(PLACE).head(4 * TOP_LOCI).collect().rows()]
        for query, table in (findings or tables)[:4]
    ]
    taken: list[tuple[Selection, tuple]] = []
    for query, (chrom, start, end) in filter(None, chain(*zip_longest(*ranked))):
        shown = (with_room(result, *place) for _, place in taken if place[0] == chrom)
        if not any(first < end and start < last for first, last in shown):
            taken.append((query, (chrom, start, end)))
    return [{**query, "locus": around(result, *place)} for query, place in taken[:TOP_LOCI]]


def figures_page(result: Stored, selection: Selection) -> Page:
    labels = {key: value for key, value in selection.items() if key.startswith(LABEL)}
    figures: dict[str, Figure] = {}
    for query, page in main_pages(result, labels):
        shown = [replace(section, folded=False) for section in page.sections if isinstance(section, Figure)]
        if "locus" in query:
            shown = [replace(figure, title=page.title, help="") for figure in shown[:1]]
        elif query:
            about = ", ".join([*page.trail, page.title])
            shown = [replace(figure, title=f"{figure.title}: {about}") for figure in shown]
        for figure in shown:  # Pages that differ in one choice share their other figures.
            figures.setdefault(as_json(figure), figure)
    if not figures:
        return Page("Figures for a paper", [], lead="What is shown of this result has no figures.")
    inputs = enumerate(result.report["provenance"]["inputs"][:MOST_LABELS])
    rows = [
        LaneRow(f"{LABEL}i{number}", row["name"], label_of(f"i{number}", selection), {})
        for number, row in inputs
        if row["role"] not in BACKGROUND
    ]
    form = LaneForm("Label the tracks", rows, {"figures": "all"}, None, {}, None, "edit" in selection)
    lead = "The figures of the main pages, and the top loci. Any other view's figures download from their own page."
    return Page("Figures for a paper", [FigureBundle(""), form, *figures.values()], lead=lead)
