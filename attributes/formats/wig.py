"""WIG: fixedStep and variableStep sections (1-based) and four-column rows (0-based)."""

import re
from collections.abc import Iterator

import polars as pl

from attributes.formats.cells import Cells
from attributes.formats.sheet import NOT_A_ROW
from attributes.formats.text import Chunk
from attributes.rows import LINE

DECLARATION = r"(?i)^\s*(fixed|variable)Step\b"


def recognise(head: str) -> bool:
    return bool(re.search(DECLARATION, head, re.M))


def batches(chunks: Iterator[Chunk], source: str) -> Iterator[pl.DataFrame]:
    carried = "variableStep"  # the declaration in force; until the first, rows must name their own chromosome
    for chunk in chunks:
        text = f"{carried}\n{chunk.text}".encode()
        lines = pl.read_lines(text, row_index_name=LINE, row_index_offset=chunk.line - 1)
        lines = lines.filter(~pl.col("line").str.contains(NOT_A_ROW.pattern))
        declares = lines["line"].str.contains(DECLARATION)
        sections = declarations(lines.filter(declares), source)
        rows = lines.with_columns(section=declares.cum_sum() - 1).filter(~declares)
        last, used = sections.row(-1, named=True), (rows["section"] == sections.height - 1).sum()
        if last["chrom"] is not None:
            carried = f"{'fixed' if last['fixed'] else 'variable'}Step chrom={last['chrom']} span={last['span']} "
            carried += f"start={last['start'] + used * last['step']} step={last['step']}"
        yield positioned(rows, sections, source)


def declarations(lines: pl.DataFrame, source: str) -> pl.DataFrame:
    def setting(key: str) -> pl.Expr:
        return pl.col("line").str.extract(rf"(?i)\b{key}=(\S+)")

    fixed = pl.col("line").str.contains(r"(?i)^\s*fixed")
    frame = lines.with_columns(
        fixed=fixed,
        chrom=setting("chrom"),
        start=setting("start").fill_null(pl.when(~fixed).then(pl.lit("1"))),
        step=setting("step").fill_null("1"),
        span=setting("span").fill_null("1"),
    )
    cells = Cells(frame, source)
    incomplete = (frame["chrom"].is_null() | frame["start"].is_null()).scatter(0, False)
    cells.refuse(incomplete, frame["line"], "{} lacks its chrom= or start=. Complete it.")
    frame = frame.with_columns(cells.positions(key) for key in ("start", "step", "span"))
    lengths = frame.select(pl.min_horizontal("start", "step", "span") < 1).to_series()
    cells.refuse(lengths, frame["line"], "start, step and span must be at least 1 in {}. WIG is 1-based.")
    return frame.select("fixed", "chrom", "start", "step", "span")


def positioned(rows: pl.DataFrame, sections: pl.DataFrame, source: str) -> pl.DataFrame:
    rows = rows.hstack(sections[rows["section"]]).with_columns(
        cells=pl.col("line").str.extract_all(r"\S+"), index=pl.int_range(pl.len()).over("section")
    )
    count, cell = pl.col("cells").list.len(), pl.col("cells").list.get
    declared = pl.col("chrom").is_not_null() & (count == pl.when("fixed").then(1).otherwise(2))
    wrong = rows.select(~declared & (count != 4)).to_series()
    Cells(rows, source).refuse(wrong, rows["line"], "{} does not fit its section of the WIG file. Correct the row.")
    is_bedgraph = count == 4
    rows = rows.with_columns(
        value=cell(-1),
        first=pl.when(is_bedgraph).then(cell(1, null_on_oob=True)).when("fixed").then(pl.lit("0")).otherwise(cell(0)),
        last=pl.when(is_bedgraph).then(cell(2, null_on_oob=True)).otherwise(pl.lit("0")),
    )
    cells = Cells(rows, source)
    rows = rows.with_columns(cells.numbers("value"), cells.positions("first"), cells.positions("last"))
    stepped = pl.col("start") + pl.col("index") * pl.col("step")
    start = pl.when(is_bedgraph).then("first").otherwise(pl.when("fixed").then(stepped).otherwise("first") - 1)
    return rows.select(
        LINE,
        "value",
        chrom=pl.when(is_bedgraph).then(cell(0)).otherwise("chrom"),
        start=start,
        end=pl.when(is_bedgraph).then("last").otherwise(start + pl.col("span")),
    )
