"""One screenful of a table section: searched, sorted and paged as the URL says."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from analysis.engine.outputs import Column
from analysis.engine.stored import Stored
from analysis.methods.genes import has_gene_columns
from analysis.pages.positions import around, ucsc_link
from analysis.pages.sections import Selection, Table, link
from analysis.plots.genome import Chromosomes
from analysis.text import words
from attributes.attribute import PLACE
from attributes.errors import listed
from attributes.sorting import WIDTH

CONTROLS = ("table", "sort", "order", "search", "page", "download")
MOST_GENES = 3
"""In one cell."""


@dataclass
class Cell:
    text: str
    href: str | None = None
    numeric: bool = False
    order: str | None = None
    """Of a header: how the table is sorted by it."""
    tooltip: str = ""


def searched(table: Table, controls: Selection) -> pl.LazyFrame:
    rows = table.rows.lazy()
    schema = rows.collect_schema()
    texts = [pl.nth(index) for index, kind in enumerate(schema.dtypes()) if not kind.is_numeric()]
    if (search := controls.get("search", "").strip().lower()) and texts:
        found = [text.cast(pl.String).str.to_lowercase().str.contains(search, literal=True) for text in texts]
        rows = rows.filter(pl.any_horizontal(found))
    if (column := controls.get("sort", "")) in schema:
        keys = ["chrom", "start"] if column == "chrom" and "start" in schema else [column]
        by = [sort_key(rows, pl.nth(schema.names().index(key)), schema[key]) for key in keys]
        rows = rows.sort(by, descending=controls.get("order") == "descending", nulls_last=True, maintain_order=True)
    return rows


def sort_key(rows: pl.LazyFrame, column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    """Text as `by_numbers` sorts it, but capitals first, for columns too long for Python."""
    if kind != pl.String:
        return column
    texts = rows.select(column.drop_nulls().unique().alias("text")).collect()
    padded = pl.col("text").str.replace_all("(^|[^0-9.])([0-9])", "${1}" + "0" * WIDTH + "${2}")
    padded = padded.str.replace_all(f"(^|[^0-9.])0*([0-9]{{{WIDTH},}})", "${1}${2}")
    return column.cast(pl.Enum(texts.sort(padded, "text")["text"]))


def has_places(table: Table) -> bool:
    return set(PLACE) <= set(table.rows.collect_schema())


def downloads(table: Table, result: Chromosomes | None) -> dict[str, str]:
    """The labels of a table's downloads, by their forms."""
    if not has_places(table):
        return {"tsv": "TSV"}
    return {"tsv": "TSV", "bed": "BED"} | (
        {"genes": "Gene list"} if isinstance(result, Stored) and result.has_genes else {}
    )


def declared(name: str, table: Table, result: Chromosomes) -> Column | None:
    column = next((column for column in table.columns if column.name == name), None)
    if table.of and isinstance(result, Stored):
        return column or result.kind.output(table.of).column(name)
    return column


def written(value: Any, column: Column | None) -> str:
    is_defined = value is not None and value == value
    return column.shown_as(value) if column and column.shown_as and is_defined else words.number(value)


def heading(name: str, column: Column | None) -> tuple[str, str]:
    """A column's header and tooltip."""
    if column and column.name != name:  # It is named after something of the user's.
        return name, column.help
    plain = name.replace("_", " ") if name.islower() else name
    return (column.label or plain, column.help) if column else (plain, "")


def screenful(
    table: Table, key: str, result: Chromosomes, selection: Selection, query: Selection, size: int
) -> dict[str, Any]:
    """What the table's template needs. The controls in `query` apply to the one table that it names."""
    controls = {name: query[name] for name in CONTROLS if name in query} if query.get("table") == key else {}
    here = {**selection, **controls, "table": key}
    # A table that is in memory needs no query, which matters to the offline report's hundreds of small ones.
    rows = searched(table, controls) if controls else table.rows
    schema = rows.collect_schema()
    total = rows.height if isinstance(rows, pl.DataFrame) else rows.select(pl.len()).collect().item()
    pages = max(1, -(-total // size))
    asked = controls.get("page", "1")
    page = min(max(int(asked), 1), pages) if asked.isdecimal() and len(asked) < 12 else 1
    placed = has_places(table)
    # Beside a gene and its start site, the nearest row is one number too many, and equally near genes share a cell.
    has_genes = has_gene_columns(rows)
    hidden = [*table.hidden, *(("nearest", "distance", "other_genes") if has_genes else ())]
    shown = [name for name in schema if name not in hidden and not (placed and name in PLACE)]
    columns = {name: declared(name, table, result) for name in shown}
    numeric = {name: kind.is_numeric() for name, kind in schema.items()}
    headers = []
    for name in ["chrom", *columns] if placed else columns:
        order = controls.get("order", "ascending") if controls.get("sort") == name else None
        href = link(here, sort=name, order="descending" if order == "ascending" else "ascending", page=None)
        label, tooltip = (
            ("position", "1-based, as in genome browsers.")
            if placed and name == "chrom"
            else heading(name, columns.get(name))
        )
        headers.append(Cell(label, href, numeric[name], order and order.replace('"', ""), tooltip))
    body = []
    part = rows.slice((page - 1) * size, size)
    for row in (part if isinstance(part, pl.DataFrame) else part.collect()).iter_rows(named=True):
        if has_genes and row["other_genes"]:
            row["gene"] = listed([row["gene"], *row["other_genes"].split(", ")], MOST_GENES)
        cells = [Cell(written(row[name], column), numeric=numeric[name]) for name, column in columns.items()]
        if placed:
            chrom, start, end = (row[name] for name in PLACE)
            cells.insert(
                0, Cell(words.position(chrom, start, end), link(selection, locus=around(result, chrom, start, end)))
            )
            if result.genome:
                cells.append(Cell("UCSC", ucsc_link(result.genome, position=words.locus(chrom, start, end))))
        if table.link:
            cells[0].href = table.link(row)
        body.append(cells)
    return {
        "headers": [*headers, Cell("browser")] if placed and result.genome else headers,
        "body": body,
        "total": total,
        "in_use": bool(controls),
        "first": (page - 1) * size + 1,
        "search": controls.get("search", ""),
        "searchable": total > size or "search" in controls,
        "kept": {name: value for name, value in here.items() if name not in ("search", "page")},
        "previous": link(here, page=page - 1) if page > 1 else None,
        "next": link(here, page=page + 1) if page < pages else None,
        "downloads": {label: link(here, download=form, page=None) for form, label in downloads(table, result).items()},
    }
