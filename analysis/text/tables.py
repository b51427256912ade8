"""Tables as the text that spreadsheets and genome browsers open."""

import tempfile
from collections.abc import Iterator

import polars as pl

# A spreadsheet would run such a cell as a formula. A number or a bare strand is harmless.
FORMULA = r"^\s*[=+\-@]|^[\t\r]"
HARMLESS = r"^[+\-]?(\d*\.?\d+([eE][+\-]?\d+)?)?$"
GROUP_ROWS = 2**17
TEXT_ROWS = 2**15


def as_text(cells: pl.Expr) -> pl.Expr:
    risky = cells.str.contains(FORMULA) & ~cells.str.contains(HARMLESS)
    return pl.when(risky).then("'" + cells).otherwise(cells)


def tsv_parts(table: pl.LazyFrame, missing: str = "", *, is_stored: bool = False) -> Iterator[bytes]:
    """A table is read only as far as it is taken, so a paused download holds little. One that `is_stored` as it
    stands needs no copy for that."""
    schema = table.collect_schema()
    header = pl.DataFrame({"name": schema.names()}).select(as_text(pl.col("name"))).transpose()
    yield header.write_csv(separator="\t", include_header=False).encode()
    safe = [
        as_text(pl.nth(index).cast(pl.String)).alias(str(index))
        if not kind.is_numeric()
        else pl.nth(index).alias(str(index))
        for index, kind in enumerate(schema.dtypes())
    ]
    for batch in row_groups(table) if is_stored else spooled(table):
        for rows in batch.iter_slices(TEXT_ROWS):
            cells = rows.select(safe).fill_nan(None)
            yield cells.write_csv(separator="\t", include_header=False, null_value=missing).encode()


def row_groups(table: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """One at a time. `collect_batches` reads far ahead, which costs about 150 MB for each reader."""
    for first in range(0, table.select(pl.len()).collect().item(), GROUP_ROWS):
        yield table.slice(first, GROUP_ROWS).collect()


def spooled(table: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """A large table is filtered and sorted once, and then waits on the disk."""
    if table.select(pl.len()).collect().item() <= GROUP_ROWS:
        yield table.collect()
        return
    with tempfile.NamedTemporaryFile() as file:
        table.sink_parquet(file.name, row_group_size=GROUP_ROWS)
        yield from row_groups(pl.scan_parquet(file.name, glob=False))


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
