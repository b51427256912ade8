"""An annotation as transcripts with their exons, whether it came as GTF, GFF3, genePred or BED."""

import polars as pl

from attributes.attribute import STRANDS, Attribute
from attributes.features import GENES, TRANSCRIPTS, exon_columns, exons_of

NAME_COLUMNS = (
    "gene_name", "gene name", "genename", "external_gene_name", "symbol", "gene_symbol", "hgnc_symbol", "mgi_symbol",
    "gene", "name2", "name", "gene_id", "ensembl_gene_id", "id",
)  # fmt: skip
POSITIONS = pl.List(pl.Int64)
COLUMNS = ("chrom", "start", "end", "name", "strand", "coding_start", "coding_end", "exon_starts", "exon_ends")


def of(annotation: Attribute, chrom: str | None = None) -> pl.LazyFrame:
    """The `COLUMNS`, on one chromosome or all. What the file does not say is null: a plain BED has no exons."""
    rows = annotation.regions().lazy() if annotation.table is None else annotation.table
    rows = rows.filter(chrom=chrom) if chrom else rows
    columns = {column.lower(): column for column in rows.collect_schema()}

    def text(*names: str) -> pl.Expr:
        found = next((columns[name] for name in names if name in columns), None)
        return (pl.col(found) if found else pl.lit(None)).cast(pl.String)

    strand = text("strand").replace_strict(STRANDS, default=None)
    rows = rows.with_columns(name=text(*NAME_COLUMNS).replace(".", None), strand=strand)
    if {"type", "transcript_id", "gene_id"} <= columns.keys():
        return from_gff(rows)
    exons = exon_columns(columns.values())
    starts, ends = exons_of(exons) if exons else [pl.lit(None, POSITIONS)] * 2
    return rows.with_columns(
        coding_start=text("cdsstart", "thickstart").cast(pl.Int64, strict=False),
        coding_end=text("cdsend", "thickend").cast(pl.Int64, strict=False),
        exon_starts=starts,
        exon_ends=ends,
    ).select(COLUMNS)


def has_exons(attribute: Attribute) -> bool:
    """Whether its format can give them."""
    columns = () if attribute.table is None or attribute.kind != "regions" else attribute.table.collect_schema()
    return "transcript_id" in columns or bool(exon_columns(columns))


def from_gff(rows: pl.LazyFrame) -> pl.LazyFrame:
    """A transcript is its own row and the parts that name it. A gene without any stays as its span."""
    kind = pl.col("type").str.to_lowercase()
    is_exon, is_coding = kind == "exon", kind.is_in(["cds", "stop_codon"])
    is_part, is_gene = is_exon | is_coding | kind.str.ends_with("utr"), kind.is_in(GENES)
    is_transcript = kind.str.contains(TRANSCRIPTS)
    # GFF3 links an exon to its transcript, and that to its gene, which alone has the symbol. GTF has neither link.
    lacking = {"id", "parent"} - set(rows.collect_schema())
    rows = rows.with_columns(pl.lit(None, pl.String).alias(column) for column in lacking)
    symbols = rows.filter(~is_part).drop_nulls("id").unique("id", keep="first").select("id", "parent", symbol="name")
    for _ in range(2):  # A miRNA's parent is its precursor.
        symbols = symbols.join(symbols.select(parent="id", above="symbol"), "parent", "left")
        symbols = symbols.select("id", "parent", symbol=pl.coalesce("above", "symbol"))
    # NCBI gives many genes one transcript_id, unknown_transcript_1.
    in_gtf = pl.concat_str("gene_id", "transcript_id", separator="\t", ignore_nulls=True).replace("", None)
    parts = rows.filter(is_part).with_columns(pl.col("parent").str.split(",")).explode("parent")
    # TAIR gives each CDS its protein as a second parent.
    parts = parts.join(rows.filter(kind.is_in(["protein", "polypeptide"])).select(parent="id"), "parent", "anti")
    members = pl.concat([parts, rows.filter(is_transcript).with_columns(parent="id")])
    drawn = is_exon | (is_part & ~is_exon.any())
    transcripts = (
        members.join(symbols.select("symbol", parent="id"), "parent", "left")
        .with_columns(key=pl.coalesce("parent", in_gtf, pl.int_range(pl.len()).cast(pl.String)))
        .group_by("chrom", "strand", "key")
        .agg(
            start=pl.min("start"),
            end=pl.max("end"),
            name=pl.coalesce("symbol", "name").min(),
            coding_start=pl.col("start").filter(is_coding).min(),
            coding_end=pl.col("end").filter(is_coding).max(),
            exon_starts=pl.col("start").filter(drawn).sort(),
            exon_ends=pl.col("end").filter(drawn).sort(),
        )
        .with_columns(pl.col("coding_start", "coding_end").fill_null(pl.col("start")))
        .with_columns(pl.when(pl.col("exon_starts").list.len() > 0).then(pl.col(*COLUMNS[5:])))
    )
    has_members = (is_part | is_transcript).any()
    spans = rows.filter(is_gene | ~(is_gene.any() | has_members), pl.col("name").is_not_null() | ~has_members)
    bare = spans.join(transcripts, ["chrom", "name"], "anti").select(COLUMNS[:5])
    return pl.concat([transcripts.select(COLUMNS), bare], how="diagonal").sort(COLUMNS[:5])


def exons(models: pl.DataFrame) -> pl.DataFrame:
    rows = models.drop_nulls("exon_starts").explode("exon_starts", "exon_ends")
    return rows.with_columns(start="exon_starts", end="exon_ends").drop("exon_starts", "exon_ends")


def as_gene_table(models: pl.DataFrame) -> pl.DataFrame:
    """With the columns of UCSC's gene tables, which `of` reads back."""

    def listed(column: str) -> pl.Expr:
        return pl.col(column).cast(pl.List(pl.String)).list.join(",")

    return models.select(
        *COLUMNS[:5],
        cdsStart=pl.col("coding_start").cast(pl.String),
        cdsEnd=pl.col("coding_end").cast(pl.String),
        exonStarts=listed("exon_starts"),
        exonEnds=listed("exon_ends"),
    )
