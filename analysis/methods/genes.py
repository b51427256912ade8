"""What an annotation says of regions: the nearest gene, the distance to its start site, and what they lie in."""

import numpy as np
import polars as pl

from attributes import features, gene_models, intervals, kernels
from attributes.attribute import Attribute
from attributes.track import as_ints, ranges

PROMOTER = 1_000
"""Bases on either side of a start site."""
SHORE = 2_000
"""Bases on either side of a CpG island."""


def named(models: pl.DataFrame) -> pl.DataFrame:
    """A row without a name goes by its position."""
    return models.with_columns(pl.col("name").fill_null(pl.format("{}:{}-{}", "chrom", pl.col("start") + 1, "end")))


def start_sites(annotation: Attribute) -> pl.DataFrame:
    """chrom, start, end, name and strand of each gene's distinct start sites. Rows over one base need a strand."""
    return sites_of(gene_models.of(annotation).collect(), annotation.name)


def sites_of(models: pl.DataFrame, source: str) -> pl.DataFrame:
    rows = named(models).select("chrom", "start", "end", "name", pl.col("strand").fill_null("."))
    return features.start_sites(rows, source).unique().sort(pl.all())


def context(table: pl.DataFrame, annotation: Attribute) -> pl.Series:
    """The first that each row overlaps of promoter, exon, intron and intergenic; "gene body" if exons are unknown."""
    return context_in(table, gene_models.of(annotation).collect())


def context_in(table: pl.DataFrame, models: pl.DataFrame) -> pl.Series:
    return first_overlapped(table, parts_of(models), "intergenic").alias("context")


def context_shares(table: pl.DataFrame, annotation: Attribute) -> pl.DataFrame:
    """A column for each `context`, with the share of each row's bases that have it."""
    parts = parts_of(gene_models.of(annotation).collect())
    (starts, ends), *places = intervals.on_one_axis(table, *parts.values())
    so_far = [np.zeros(table.height)]
    for count in range(1, len(places) + 1):
        covered, bases = (
            intervals.union(*map(np.concatenate, zip(*places[:count], strict=True))),
            np.zeros(table.height),
        )
        kernels.counted_means(covered, as_ints(starts), as_ints(ends), bases)
        so_far.append(bases)
    shares = np.diff([*so_far, ends - starts], axis=0) / np.maximum(ends - starts, 1)
    return pl.DataFrame(dict(zip([*parts, "intergenic"], shares, strict=True)))


def parts_of(models: pl.DataFrame) -> dict[str, pl.DataFrame]:
    sites = sites_of(models.filter(pl.col("strand").is_not_null() | (pl.col("end") - pl.col("start") == 1)), "")
    return {
        "promoter": widened(sites, PROMOTER),
        "exon": gene_models.exons(models),
        "intron": models.drop_nulls("exon_starts"),
        "gene body": models,
    }


def island_context(table: pl.DataFrame, islands: Attribute) -> pl.Series:
    rows = islands.regions()
    return first_overlapped(table, {"island": rows, "shore": widened(rows, SHORE)}, "open sea").alias("island")


def widened(rows: pl.DataFrame, bases: int) -> pl.DataFrame:
    return rows.select("chrom", pl.col("start") - bases, pl.col("end") + bases)


def first_overlapped(table: pl.DataFrame, parts: dict[str, pl.DataFrame], otherwise: str) -> pl.Series:
    found = [intervals.rows_overlapping(table, rows) for rows in parts.values()]
    return pl.Series([*parts, otherwise]).gather(np.select(found, range(len(parts)), len(parts)))


def nearest_sites(table: pl.DataFrame, sites: pl.DataFrame) -> pl.DataFrame:
    """`gene`, `tss_distance` and `other_genes`, as `bedtools closest -D b -t all` finds them.

    Of several start sites that are equally near, the one nearest to the row's middle gives `gene`.
    """
    (starts, ends), (places, _) = intervals.on_one_axis(table, sites)
    order = np.argsort(places, kind="stable")
    places = places[order]
    bounded = np.r_[-intervals.FAR, places, intervals.FAR]
    after = np.searchsorted(bounded, starts)
    distance = np.minimum(starts - bounded[after - 1], np.maximum(bounded[after] - ends + 1, 0))
    distance[distance > intervals.CHROMOSOME_STEP // 4] = 0  # The chromosome has none, and so none is within reach.
    firsts = np.searchsorted(places, starts - distance)
    counts = np.searchsorted(places, ends + distance) - firsts
    row, site = np.repeat(np.arange(table.height), counts), ranges(firsts, counts)
    ties = sites[order[site]].select("name", "strand")
    is_upstream = (places[site] >= ends[row]) != (ties["strand"] == "-").to_numpy()
    ties = ties.with_columns(
        row=row,
        tss_distance=np.where(is_upstream, -distance[row], distance[row]),
        off_centre=np.abs(2 * (places[site] - starts[row]) - (ends - 1 - starts)[row]),
    )
    found = (
        ties.sort("row", "off_centre", "name", "tss_distance")
        .group_by("row")
        .agg(pl.col("name").unique(maintain_order=True), pl.col("tss_distance").first())
    )
    rows = pl.DataFrame({"row": np.arange(table.height)}).join(found, "row", "left", maintain_order="left")
    others = pl.col("name").list.slice(1).list.join(", ").replace("", None)
    return rows.select(pl.col("name").list.first().alias("gene"), "tss_distance", other_genes=others)


def annotated(table: pl.DataFrame, models: pl.DataFrame | None, islands: Attribute | None) -> pl.DataFrame:
    """A table with the gene columns. Named regions without strands give only `nearest` and `distance`."""
    columns: list[pl.Series] = []
    if models is not None:
        rows = named(models).sort("name")
        index, distance = intervals.nearest_rows(table, rows)
        columns += [rows["name"].gather(index).alias("nearest"), distance]
        if (genes := models.drop_nulls("strand")).height:
            columns += [*nearest_sites(table, sites_of(genes, "")), context_in(table, genes)]
    if islands:
        columns.append(island_context(table, islands))
    return table.hstack([c.alias(f"annotation_{c.name}") if c.name in table.columns else c for c in columns])


def find(annotation: Attribute, name: str) -> tuple[str, int, int] | None:
    """Where a gene lies; the first copy of one that has several."""
    rows = gene_models.of(annotation).filter(pl.col("name").str.to_lowercase() == name.lower()).collect()
    if not rows.height:
        return None
    chrom = min(rows["chrom"], key=list(annotation.spans).index)
    rows = rows.filter(chrom=chrom)
    copies = intervals.union(rows["start"].to_numpy(), rows["end"].to_numpy())
    near = copies.take(copies.starts < copies.ends[0] + 1_000_000)
    return chrom, int(near.starts[0]), int(near.ends[-1])


def starting_with(annotation: Attribute, text: str) -> list[str]:
    names = gene_models.of(annotation).filter(pl.col("name").str.to_lowercase().str.starts_with(text.lower()))
    return names.select(pl.col("name").unique().sort()).collect()["name"].to_list()


def has_gene_columns(rows: pl.LazyFrame | pl.DataFrame) -> bool:
    """Whether its `gene` is the one that `annotated` gave, and not a column of the user's."""
    columns = set(rows.collect_schema())
    return {"gene", "other_genes"} <= columns and not {"annotation_gene", "annotation_other_genes"} & columns


def gene_list(rows: pl.LazyFrame, annotation: Attribute | None = None) -> pl.Series:
    """Each row's nearest genes, once, in the rows' order. Of an annotation without strands, its nearest rows."""
    if annotation:
        places = rows.select("chrom", "start", "end").collect()
        rows = annotated(places, gene_models.of(annotation).collect(), None).lazy()
    names = pl.col("nearest")
    if has_gene_columns(rows):
        names = pl.concat_list("gene", pl.col("other_genes").str.split(", ").fill_null([])).explode()
    return rows.select(names.drop_nulls().unique(maintain_order=True)).collect().to_series()
