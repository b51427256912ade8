"""A result's pages as Plotly figures, and as what a notebook shows."""

import json
from collections.abc import Iterator
from html import escape

import plotly.graph_objects as go

from analysis.engine.stored import Stored
from analysis.pages import assets
from analysis.pages.paging import declared, heading, written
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


def parts_of(page: Page, result: Stored, headline: str, notes: list[str]) -> Iterator[str | Figure]:
    """HTML without scripts, and figures."""
    yield f"<p><strong>{escape(headline)}</strong></p>"
    for section in page.sections:
        title = f"<h4>{escape(section.title)}</h4>" if section.title else ""
        if isinstance(section, Figure):
            yield f"{title}<p>{escape(section.help)}</p>"
            yield section
        elif isinstance(section, Text):
            yield f"{title}<p>{escape(section.text)}</p>"
        elif isinstance(section, Facts):
            yield title + table_html(list(section.items), [list(map(words.number, section.items.values()))])
        elif isinstance(section, Table):
            rows = section.rows.lazy().drop(section.hidden, strict=False).head(ROWS + 1).collect()
            more = f"<p>These are the first {ROWS} rows.</p>" if rows.height > ROWS else ""
            columns = [declared(name, section, result) for name in rows.columns]
            header = [heading(*named)[0] for named in zip(rows.columns, columns, strict=True)]
            cells = [list(map(written, row, columns)) for row in rows.rows()[:ROWS]]
            yield title + (table_html(header, cells) + more if cells else escape(section.empty))
    if notes:
        yield "<h4>Notes</h4><ul>" + "".join(f"<li>{escape(note)}</li>" for note in notes) + "</ul>"
