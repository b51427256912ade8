"""Tables as the text that spreadsheets and genome browsers open."""

from collections.abc import Iterator

import polars as pl

# A spreadsheet would run such a cell as a formula. A number or a bare strand is harmless.
FORMULA = r"^\s*[=+\-@]|^[\t\r]"
HARMLESS = r"^[+\-]?(\d*\.?\d+([eE][+\-]?\d+)?)?$"


def as_text(cells: pl.Expr) -> pl.Expr:
    risky = cells.str.contains(FORMULA) & ~cells.str.contains(HARMLESS)
    return pl.when(risky).then("'" + cells).otherwise(cells)


def tsv_parts(table: pl.LazyFrame, missing: str = "") -> Iterator[bytes]:
    schema = table.collect_schema()
    header = pl.DataFrame({"name": schema.names()}).select(as_text(pl.col("name"))).transpose()
    yield header.write_csv(separator="\t", include_header=False).encode()
    safe = [
        as_text(pl.nth(index).cast(pl.String)).alias(str(index))
        if not kind.is_numeric()
        else pl.nth(index).alias(str(index))
        for index, kind in enumerate(schema.dtypes())
    ]
    for batch in table.select(safe).collect_batches():
        yield batch.fill_nan(None).write_csv(separator="\t", include_header=False, null_value=missing).encode()


def bed_parts(table: pl.LazyFrame) -> Iterator[bytes]:
    """A table of places as BED with all its columns, under a header that browsers and bedtools pass over."""
    place = ["chrom", "start", "end"]
    texts = pl.col(pl.String).replace("", None).str.replace_all(r"[\s\"]", "_")
    rows = table.select(*place, pl.exclude(place)).with_columns(texts).sort(place, maintain_order=True)
    yield b"#"
    yield from tsv_parts(rows, missing=".")


def bed_text(table: pl.LazyFrame | pl.DataFrame, name: pl.Expr | None = None) -> str:
    """Sorted as browsers and bedtools expect, with an optional name in column 4."""
    names = [] if name is None else [name.cast(pl.String).str.replace_all(r"\s", "_").str.slice(0, 255).alias("name")]
    rows = table.lazy().select(pl.col("chrom").cast(pl.String), "start", "end", *names).sort(pl.all())
    return rows.collect().write_csv(separator="\t", include_header=False, quote_style="never", null_value=".")


def ranked_bed(table: pl.DataFrame) -> str:
    return bed_text(table, pl.format("rank_{}", "rank"))


def lines_text(names: pl.Series) -> bytes:
    """One name a line, as tools for gene sets take them."""
    lines = pl.select(as_text(pl.lit(names).str.replace_all(r"\s", " ")) + "\n").to_series()
    return "".join(lines).encode()
