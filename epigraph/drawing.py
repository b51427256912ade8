"""A result's pages as Plotly figures, and as what a notebook shows."""

import json
from collections.abc import Iterator
from html import escape

import plotly.graph_objects as go

from analysis.engine.stored import Stored
from analysis.pages import assets
from analysis.pages.paging import has_places, screenful
from analysis.pages.report import INVITATION
from analysis.pages.sections import Facts, Figure, Page, Table, Text
from analysis.plots.encoding import as_json
from analysis.text import words

ROWS = 10
STYLE = json.loads((assets.TEMPLATES / "report/figure-style.json").read_bytes())
TEMPLATE = {"layout": STYLE["layout"] | dict.fromkeys(("xaxis", "yaxis"), STYLE["axis"])}


def plotly_figure(figure: Figure) -> go.Figure:
    spec = json.loads(as_json(figure))
    for axis in (part for name, part in spec["layout"].items() if name[1:].startswith("axis")):
        axis.pop("shorttext", None)  # Only our own pages know the labels for narrow screens.
    return go.Figure(spec["data"], {"height": 340} | spec["layout"] | {"template": TEMPLATE})


def figures_in(page: Page) -> dict[str, go.Figure]:
    figures: dict[str, go.Figure] = {}
    for section in page.sections:
        if isinstance(section, Figure):
            figures[words.unused(section.title, figures)] = plotly_figure(section)
    return figures


def table_html(header: list[str], rows: list[list[str]]) -> str:
    def line(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line(header, 'th')}{''.join(line(row, 'td') for row in rows)}</table>"


def first_rows(table: Table, result: Stored) -> str:
    """As on a page, so positions are 1-based, and can be given to `Result.locus`."""
    screen = screenful(table, "", result, {}, {}, ROWS)
    if not screen["total"]:
        return escape(table.empty)
    columns = -1 if has_places(table) and result.genome else None  # The last only links to a genome browser.
    header, *rows = ([cell.text for cell in row[:columns]] for row in [screen["headers"], *screen["body"]])
    more = f"<p>These are the first {ROWS} of {screen['total']:,} rows.</p>" if screen["total"] > ROWS else ""
    return table_html(header, rows) + more


def caption(figure: Figure) -> str:
    """Without its advice to click, which leads nowhere in a notebook."""
    about = INVITATION.sub("", figure.help)
    return f"<h4>{escape(figure.title)}</h4><p>{escape(about)}</p>"


def parts_of(page: Page, result: Stored, headline: str, notes: list[str]) -> Iterator[str | Figure]:
    """HTML without scripts, and figures, which are still without their `caption`."""
    yield f"<p><strong>{escape(headline)}</strong></p>"
    for section in page.sections:
        title = f"<h4>{escape(section.title)}</h4>" if section.title else ""
        if isinstance(section, Figure):
            yield section
        elif isinstance(section, Text):
            yield f"{title}<p>{escape(section.text)}</p>"
        elif isinstance(section, Facts):
            yield title + table_html(list(section.items), [list(map(words.number, section.items.values()))])
        elif isinstance(section, Table):
            yield title + first_rows(section, result)
    if notes:
        yield "<h4>Notes</h4><ul>" + "".join(f"<li>{escape(note)}</li>" for note in notes) + "</ul>"
