"""The offline report: a result's main pages and top loci in one file that needs no network, and links to no others."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from urllib.parse import parse_qsl, quote

from markupsafe import Markup

from analysis.engine.stored import Stored
from analysis.pages import assets
from analysis.pages.paper import Drawn, main_pages
from analysis.pages.render import page_html, templates
from analysis.pages.sections import Choices, Figure, Links, Page, Section, Selection, link

INVITATION = re.compile(r"(?:(?<=\.) |^)(?:Click|Drag|Open one)\b[^.]*\.")
"""A sentence of help that asks for a click."""
SCRIPTS = ("narrow", "figures", "export", "offline")
Held = Mapping[str, str]
"""Every address that leads to a page of the file, with that page's own."""


def offline_report(result: Stored) -> bytes:
    drawn = main_pages(result, {})
    if brief_pages := getattr(result.kind.module("views"), "brief_pages", None):
        drawn += brief_pages(result, {link(query) for query, _ in drawn})
    return one_file(result, drawn)


def one_file(result: Stored, drawn: Drawn) -> bytes:
    held = {other: link(query) for query, page in drawn for other in other_addresses(query, page)}
    held |= {link(query): link(query) for query, _ in drawn}
    pages = {link(query): page_html(result, confined(page, query, held), query, held=held) for query, page in drawn}
    loci = {link(query): page.title for query, page in drawn if "locus" in query}
    style = Markup((assets.STATIC / "site.css").read_text("utf-8"))
    template = templates().get_template("offline.html")
    text = template.render(title=result.kind.title, pages=pages, loci=loci, held=held, style=style)
    # The scripts are megabytes, which are quicker to add as bytes.
    scripts = [assets.plotly_folder() / "plotly.min.js", *(assets.STATIC / f"{name}.js" for name in SCRIPTS)]
    tags = (b"<script>%b</script>\n" % path.read_bytes().replace(b"</script", b"<\\/script") for path in scripts)
    return b"".join([text.encode(), b"\n", *tags, b"</body>\n</html>"])


def other_addresses(query: Selection, page: Page) -> Iterator[str]:
    """Those that spell out a choice which the page makes by default."""
    choices = [section for section in page.sections if isinstance(section, Choices)]
    return (link(query, **{choice.key: choice.current}) for choice in choices)


def confined(page: Page, query: Selection, held: Held) -> Page:
    """Without the ways to pages that the file lacks. The template of tables sees to their cells."""

    def kept(section: Section) -> Section | None:
        if isinstance(section, Choices):
            there = [value for value in section.options if link(query, **{section.key: value}) in held]
            if there == [section.current]:
                return None
            return replace(section, options={value: section.options[value] for value in there})
        if isinstance(section, Links):
            items = {label: address for label, address in section.items.items() if address in held}
            return replace(section, items=items) if items else None
        if isinstance(section, Figure) and all(address in held for address in addresses_in(section)):
            return section
        return replace(section, help=INVITATION.sub("", section.help).strip())

    trail = {label: address for label, address in page.trail.items() if address in held}
    return replace(page, sections=list(filter(None, map(kept, page.sections))), trail=trail)


def addresses_in(figure: Figure) -> Iterator[str]:
    """Where its points lead, and its unfilled address if it is zoomed by dragging."""
    if dragged := figure.layout.get("meta", {}).get("link"):
        yield dragged
    for trace in figure.data:
        if template := (trace.get("meta") or {}).get("link"):
            points = trace["customdata"]
            if trace["type"] == "heatmap":
                cells = (cell for rows in zip(points, trace["z"], strict=False) for cell in zip(*rows, strict=False))
                points = (point for point, value in cells if value == value)
            for point in (point for point in points if point is not None):
                keys = point if isinstance(point, list | tuple) else [point]
                yield link(dict(parse_qsl(template.format(*(quote(str(key)) for key in keys))[1:])))
