"""From a result and a URL's query to HTML or a download."""

from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from analysis.engine.params import in_form_words
from analysis.engine.stored import Stored, Withheld
from analysis.methods.genes import has_gene_columns
from analysis.pages import assets, paging
from analysis.pages.lane_choice import LABEL, label_of
from analysis.pages.scene import Library, Scene
from analysis.pages.sections import Facts, Page, Section, Selection, Table, Text, link
from analysis.plots.encoding import as_json
from analysis.plots.genome import Chromosomes
from analysis.text import words
from analysis.text.tables import bed_parts, lines_text, tsv_parts
from attributes.destinations import file_name
from attributes.errors import InputError


class CompiledTemplates(FileSystemBytecodeCache):
    """They lie beside Python's own byte code. As with that, a folder that cannot be written only costs time."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(assets.TEMPLATES / "report"),
        bytecode_cache=CompiledTemplates(str(Path(__file__).with_name("__pycache__"))),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": words.number, "figure": as_json}
    environment.globals["link"] = link
    return environment


def selection_of(query: Selection) -> dict[str, str]:
    return {key: value for key, value in query.items() if key not in paging.CONTROLS and value != ""}


def page_of(result: Stored, query: Selection, library: Library | None = None) -> Page:
    """`library` has the tracks that a signed-in reader may add to a locus."""
    selection = selection_of(query)
    views = result.kind.module("views")
    try:
        if "locus" in selection:
            from analysis.pages.locus import locus_page

            return locus_page(result, selection, getattr(views, "focus", None), library)
        if "figures" in selection:
            from analysis.pages.paper import figures_page

            return figures_page(result, selection)
        page = views.page(result, selection)
    except Withheld as error:
        return Page("Not part of this link", [Text("", str(error))])
    if not selection:
        page = with_genes(page, result)
    if result.reveal or selection:
        return page
    note = f"This link hides the inputs' values, so it leaves out: {'; '.join(result.contents(safe=False))}."
    return replace(page, sections=[*page.sections, Text("", note)])


def with_genes(page: Page, result: Stored) -> Page:
    """A first page names some genes, also where the regions themselves are a page further down."""
    tables = [section.rows for section in page.sections if isinstance(section, Table)]
    if any(map(has_gene_columns, tables)) or not (genes := result.first_genes()):
        return page
    items = {name.replace("_", " ").capitalize(): names for name, names in genes.items()}
    help_line = "Those nearest to the first rows of each table. The downloads have whole lists."
    return replace(page, sections=[*page.sections, Facts("Genes", items, help=help_line)])


def key_of(section: Section) -> str:
    return file_name(section.title).lower().replace(".", "_").replace("+", "_")


def keyed(page: Page) -> dict[str, Section]:
    sections: dict[str, Section] = {}
    for number, section in enumerate(page.sections):
        sections[key_of(section) if key_of(section) not in sections else f"{key_of(section)}_{number}"] = section
    return sections


def page_html(
    result: Stored, page: Page, query: Selection, *, held: Container[str] = (), owner: dict[str, str] | None = None
) -> Markup:
    """`held` has the addresses in an offline report. `owner` has `follow_up_url` and `csrf_token`, to start jobs."""
    inputs = enumerate(result.report["provenance"]["inputs"] if any(key.startswith(LABEL) for key in query) else [])
    labels = {row["name"]: label for number, row in inputs if (label := label_of(f"i{number}", query))}
    values = parts_of(result, page, query, held) | {"owner": owner, "labels": labels}
    # On the site, an option is named as the form names it.
    said = [result.report["headline"], *result.report["notes"]]
    values["headline"], *values["notes"] = (text if held else in_form_words(result.kind.params, text) for text in said)
    level = 3 if values["selection"] else 2
    return Markup(templates().get_template("page.html").render(values, page=page, report=result.report, level=level))


def parts_of(extent: Chromosomes, page: Page, query: Selection, held: Container[str]) -> dict[str, Any]:
    selection, sections = selection_of(query), keyed(page)
    screens = {
        key: paging.screenful(section, key, extent, selection, query, rows_shown(section, bool(held)))
        for key, section in sections.items()
        if isinstance(section, Table)
    }
    return {"sections": sections, "screens": screens, "selection": selection, "offline": bool(held), "held": held}


def rows_shown(table: Table, offline: bool) -> int:
    """A file cannot turn pages, so its tables are longer; most of all those whose rows lead to other pages."""
    return 25 if not offline else 500 if table.link and not paging.has_places(table) else 100


def sections_html(extent: Chromosomes, page: Page, query: Selection) -> Markup:
    """A page that belongs to no result."""
    values = parts_of(extent, page, query, held=())
    return Markup(templates().get_template("sections.html").render(values, owner={}, labels={}, level=2))


def figures_html(sections: list[Section]) -> Markup:
    """Sections that belong to no result, and have no places."""
    return sections_html(Scene({}, None, None), Page("", sections), {})


def download(page: Page, query: Selection, result: Stored | None = None) -> tuple[str, Iterable[bytes]]:
    """The name and content of the file that a table's download link asks for. Gene lists need the `result`."""
    key, form = query.get("table", ""), query["download"]
    table = keyed(page).get(key)
    if not isinstance(table, Table) or form not in paging.downloads(table, result):
        raise InputError("This page has no such download.")
    rows = paging.searched(table, query)
    if form == "genes" and result:
        return f"{key}.genes.txt", [lines_text(result.gene_list(rows))]
    return f"{key}.{form}", tsv_parts(rows) if form == "tsv" else bed_parts(rows)
