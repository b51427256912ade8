"""GFF3 and GTF annotation."""

import re
from collections.abc import Iterator

import polars as pl

from attributes.errors import counted
from attributes.formats.cells import STRANDS, Cells, is_mostly, is_numeric
from attributes.formats.plan import Plan
from attributes.formats.sheet import Sheet
from attributes.formats.text import Chunk
from attributes.options import ReadOptions

NAMES = ["chrom", "source", "type", "start", "end", "score", "strand", "phase", "attributes"]
WHOLE_SEQUENCES = ["chromosome", "region", "scaffold", "contig", "supercontig"]


def is_gff(sheet: Sheet) -> bool:
    located = sheet.width >= 8 and is_numeric(sheet.column(3)) and is_numeric(sheet.column(4))
    stranded = is_mostly(sheet.column(6), STRANDS | {"?"}) and is_mostly(sheet.column(7), {".", "0", "1", "2", ""})
    return located and stranded and not is_numeric(sheet.column(2))


def before_fasta(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """GFF3 may end with the sequences themselves."""
    declared = False
    for line, text in chunks:
        declared = declared or text.startswith("##gff-version")
        if (
            marker := re.search("^##FASTA|^>" if declared else "^##FASTA", text, re.M)
            if declared or "#" in text
            else None
        ):
            yield Chunk(line, text[: marker.start()])
            return
        yield Chunk(line, text)


def plan(sheet: Sheet, kind: str, options: ReadOptions) -> Plan:
    sheet.require_width(8, "GFF")
    sheet.sample = [[*row, ""][: max(9, len(row))] for row in sheet.sample]
    names = sheet.padded(NAMES)
    result = Plan("gff", "regions", names, start=3, end=4, base=1, keep=False, refine=annotated)

    def without_whole_sequences(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        # These rows describe the chromosome itself, and would make every base part of the annotation.
        dropped = 0
        for batch in batches:
            features = batch.filter(~(pl.col("type").is_in(WHOLE_SEQUENCES) & (pl.col("start") == 1)))
            dropped += batch.height - features.height
            yield features
        if dropped:
            result.notes.append(f"{counted(dropped, 'row')} that describe a whole sequence were left out.")

    result.finish = None if options.feature else without_whole_sequences
    return result


def annotated(cells: Cells, batch: pl.DataFrame) -> pl.DataFrame:
    def tag(*keys: str) -> pl.Expr:
        return pl.coalesce(pl.col("tags").str.extract(rf'(?:^|;)\s*{key}[= ]"?([^";]*)') for key in keys)

    batch = batch.with_columns(type=cells.text("2"), strand=cells.text("6"), tags=cells.frame["8"])
    return batch.with_columns(
        name=tag("gene_name", "Name", "gene", "gene_id", "ID"),
        gene_id=tag("gene_id", "Parent"),
        transcript_id=tag("transcript_id", "Parent"),
        id=tag("ID"),
        parent=tag("Parent"),
    ).drop("tags")
