"""Parts of an annotation: genes, exons, transcription start sites and summits, from GFF, GTF or BED rows."""

from collections.abc import Iterable

import polars as pl

from attributes.attribute import STRANDS
from attributes.errors import InputError, listed, shown

GENES = ["gene", "ncrna_gene", "pseudogene"]
EXON_COLUMNS = (("blockstarts", "blocksizes"), ("chromstarts", "blocksizes"), ("exonstarts", "exonends"))
TRANSCRIPTS = r"^(transcript|[a-z_]*rna|[a-z]*_transcript)$"


def select_feature(rows: pl.DataFrame, feature: str, source: str) -> pl.DataFrame:
    """`rows` has 0-based chrom, start and end, as `Attribute.regions` gives them."""
    wanted = feature.lower()
    if "type" in rows.columns and "transcript_id" in rows.columns:
        found = from_gff(rows, wanted)
        if found.is_empty():
            types = sorted(rows["type"].unique().to_list())
            raise InputError(f"{source} has no feature {shown(feature)}. It has {listed(types, 20)}.")
        rows = found
    elif wanted == "exon":
        rows = blocks(rows, source)
    elif wanted == "summit":
        rows = summits(rows, source)
    elif wanted not in ("gene", "tss"):
        raise InputError(f"{source} is not GFF, so feature can be gene, exon, tss or summit, not {shown(feature)}.")
    return start_sites(rows, source) if wanted == "tss" else rows


def from_gff(rows: pl.DataFrame, wanted: str) -> pl.DataFrame:
    kind = pl.col("type").str.to_lowercase()
    if wanted not in ("gene", "tss") or ((rows["type"].str.to_lowercase() == "tss").any() and wanted == "tss"):
        return rows.filter(kind == wanted)
    genes, transcripts = rows.filter(kind.is_in(GENES)), rows.filter(kind.str.contains(TRANSCRIPTS))
    if genes.height and wanted == "gene":
        return genes
    if transcripts.height or genes.height:
        # In bacteria only the RNA genes have transcript rows, and there may be no gene rows at all.
        ids, parents = ([name for name in (own, "gene_id") if name in rows.columns] for own in ("id", "parent"))
        having = pl.concat(transcripts[name] for name in parents).str.split(",").explode().drop_nulls().implode()
        is_alone = pl.coalesce(ids).is_not_null() & ~pl.any_horizontal(pl.col(ids).is_in(having).fill_null(False))
        alone = (
            genes.filter(is_alone) if genes.height else rows.filter(kind == "cds", pl.col("transcript_id").is_null())
        )
        return pl.concat([transcripts, alone]) if transcripts.height else genes
    # Older GTF files have only exons, and a gene or transcript spans its own.
    keys = ["gene_id"] if wanted == "gene" else ["gene_id", "transcript_id"]
    whole = rows.filter(pl.col(keys[-1]).is_not_null()).group_by("chrom", "strand", *keys, maintain_order=True)
    rest = pl.exclude("chrom", "strand", *keys, "start", "end").first()
    return whole.agg(pl.col("start").min(), pl.col("end").max(), rest).select(rows.columns)


def exon_columns(columns: Iterable[str]) -> list[str]:
    """The two that give the exons of BED12 rows or of UCSC's gene tables, in any case; or none."""
    named = {name.lower(): name for name in columns}
    return next(([named[a], named[b]] for a, b in EXON_COLUMNS if a in named and b in named), [])


def exons_of(columns: list[str]) -> tuple[pl.Expr, pl.Expr]:
    """From `exon_columns`, each row's lists of starts and of ends. They are null where those do not pair up."""
    first, second = (
        pl.col(name).cast(pl.String).str.extract_all(r"\d+").cast(pl.List(pl.Int64), strict=False) for name in columns
    )
    paired = pl.when(first.list.len() == second.list.len(), first.list.len() > 0)
    if columns[1].lower() != "blocksizes":
        return paired.then(first), paired.then(second)
    starts = paired.then(first) + pl.col("start")
    return starts, starts + paired.then(second)


def blocks(rows: pl.DataFrame, source: str) -> pl.DataFrame:
    if not (columns := exon_columns(rows.columns)):
        raise InputError(f"{source} has no exons: feature=exon needs GTF, GFF or BED12.")
    starts, ends = exons_of(columns)
    if (wrong := rows.filter(starts.is_null())).height:
        chrom, position = wrong.select("chrom", "start").row(0)
        raise InputError(f"{source}: the blocks of the row at {chrom}:{position + 1:,} do not pair up. Correct it.")
    return rows.with_columns(start=starts, end=ends).drop(columns).explode("start", "end")


def start_sites(rows: pl.DataFrame, source: str) -> pl.DataFrame:
    strand = pl.col("strand").replace(STRANDS) if "strand" in rows.columns else pl.lit(".")
    unknown = rows.filter(~strand.is_in(["+", "-"]).fill_null(False) & (pl.col("end") - pl.col("start") > 1))
    if unknown.height:
        chrom, position = unknown.select("chrom", "start").row(0)
        raise InputError(f"{source}: the row at {chrom}:{position + 1:,} has no strand, so its start site is unknown.")
    site = pl.when(strand == "-").then(pl.col("end") - 1).otherwise("start")
    return rows.with_columns(start=site, end=site + 1)


def summit_of(rows: pl.DataFrame) -> pl.Series:
    """Each peak's highest base, as narrowPeak, MACS and SEACR give it; null for a row that gives none."""

    def number(column: str) -> pl.Expr:
        return pl.col(column).cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)

    highest = pl.col("max_region").str.extract_groups(r":(\d+)-(\d+)$").struct
    by_column = {
        "peak": pl.col("start") + number("peak"),
        "abs_summit": number("abs_summit") - 1,
        "max_region": (highest.field("1").cast(pl.Int64) + highest.field("2").cast(pl.Int64)) // 2,
    }
    site = next((site for column, site in by_column.items() if column in rows.columns), pl.lit(None, pl.Int64))
    return rows.with_columns(start=pl.when(site.is_between("start", "end", "left")).then(site))["start"]


def summits(rows: pl.DataFrame, source: str) -> pl.DataFrame:
    site = summit_of(rows)
    if site.has_nulls():
        chrom, position = rows.filter(site.is_null()).select("chrom", "start").row(0)
        raise InputError(f"{source}: the row at {chrom}:{position + 1:,} gives no summit. Remove the option feature.")
    return rows.with_columns(start=site, end=site + 1)
