"""Names from an annotation: the gene nearest to a region, and where a named gene lies."""

import polars as pl

from attributes.attribute import Attribute
from attributes.intervals import nearest_rows

NAME_COLUMNS = ("gene_name", "symbol", "gene_symbol", "gene", "name2", "name", "gene_id", "id")


def named_rows(annotation: Attribute) -> pl.LazyFrame:
    """chrom, start, end, name and strand. Rows without a name have null."""
    rows = annotation.regions().lazy() if annotation.table is None else annotation.table
    columns = {column.lower(): column for column in rows.collect_schema()}
    name = next((columns[column] for column in NAME_COLUMNS if column in columns), None)
    name_of, strand_of = (pl.col(column) if column else pl.lit(None) for column in (name, columns.get("strand")))
    return rows.select("chrom", "start", "end", name=name_of.cast(pl.String), strand=strand_of.cast(pl.String))


def with_nearest(table: pl.DataFrame, annotation: Attribute) -> pl.DataFrame:
    """Add `nearest`, the closest row's name or else its position, and `distance`, the bases between the two."""
    place = pl.format("{}:{}-{}", "chrom", pl.col("start") + 1, "end")
    genes = named_rows(annotation).with_columns(pl.col("name").fill_null(place)).collect().sort("name")
    index, distance = nearest_rows(table, genes)
    nearest = pl.DataFrame({"nearest": genes["name"].gather(index), "distance": distance})
    return table.hstack(nearest.rename(lambda name: f"annotation_{name}" if name in table.columns else name))


def find(annotation: Attribute, name: str) -> tuple[str, int, int] | None:
    rows = named_rows(annotation).filter(pl.col("name").str.to_lowercase() == name.lower())
    spans = rows.group_by("chrom", maintain_order=True).agg(pl.col("start").min(), pl.col("end").max()).collect()
    return spans.row(0) if spans.height else None
