"""The sites of all region sets as one table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from analysis.kinds.profile import MOST_GROUPS, Params
from analysis.kinds.profile.order import COLUMN
from analysis.kinds.profile.outputs import BACKGROUND
from analysis.methods.params import Anchor
from analysis.text import words
from attributes.attribute import STRANDS, Attribute
from attributes.errors import InputError, listed, shown
from attributes.features import from_gff, summit_of
from attributes.formats.cells import as_numbers
from attributes.gene_models import NAME_COLUMNS
from attributes.layout import Layout
from attributes.sorting import by_numbers

POINT_BASES = 100
"""Sites this short lie much the same whichever anchor is taken."""
NO_VALUE = "no value"
NOT_TO_SORT_BY = (
    "chrom", "start", "end", "strand", "thickStart", "thickEnd", "itemRgb", "blockCount", "blockSizes", "blockStarts",
)  # fmt: skip
MOST_COLUMNS = 30


@dataclass(frozen=True)
class Gathered:
    table: pl.DataFrame
    """In genome order: rank, chrom, start, end, name, strand, summit, group and its number, and the files' columns."""
    groups: list[str]
    unknown: int
    """The sites that were left out because the genome or all tracks lack their chromosome."""
    anchor: Anchor


def only_genes(regions: Attribute, notes: list[str]) -> Attribute:
    """A whole GTF or GFF file as its genes. Its exons and codons would otherwise each be a site."""
    if regions.format != "gff" or regions.table is None or "transcript_id" not in regions.table.collect_schema():
        return regions
    rows = regions.regions()
    if rows["type"].n_unique() == 1 or not rows["type"].str.to_lowercase().is_in(["exon", "cds"]).any():
        return regions
    if (genes := from_gff(rows, "gene")).is_empty():
        return regions
    notes.append(f"The sites of {regions.name} are its genes. The read option feature chooses others, such as exon.")
    return replace(regions, table=genes.lazy())


def gather(params: Params, sets: list[Attribute], tracks: list[Attribute], layout: Layout) -> Gathered:
    tables = [sites_of(regions, params) for regions in sets]
    table = pl.concat(tables, how="diagonal_relaxed")
    if params.chromosomes:
        table = table.filter(pl.col("chrom").is_in(layout.chroms))
    known = table["chrom"].is_in([chrom for chrom in layout.chroms if any(chrom in track.spans for track in tracks)])
    unknown, table = int((~known).sum()) + sum(regions.foreign_rows for regions in sets), table.filter(known)
    present = set(table["set"].unique())
    if absent := [regions for regions in sets if regions.name not in present]:
        raise InputError(
            f"regions: no site of {absent[0].name} is on a chromosome in use that a track has. It has "
            f"{listed(list(absent[0].spans), 3)}, and {tracks[0].name} has {listed(list(tracks[0].spans), 3)}."
        )
    labels, groups = table["set"], [regions.name for regions in sets]
    if params.split_by:
        values, order = split(table["split"], params.split_by)
        labels = values if len(sets) == 1 else labels + ": " + values
        found = set(labels.unique())
        groups = order if len(sets) == 1 else [f"{name}: {value}" for name in groups for value in order]
        groups = [group for group in groups if group in found]
    if len(groups) > MOST_GROUPS:
        raise InputError(f"split_by: that makes {len(groups)} groups, and the limit is {MOST_GROUPS}. Give fewer sets.")
    # The curves of control sites and of clusters have names too.
    taken = {BACKGROUND, *(f"{BACKGROUND} of {group}" for group in groups)}
    taken |= {f"cluster {number + 1}" for number in range(params.clusters or 0)}
    names = {group: words.unused(group, taken | set(groups)) if group in taken else group for group in groups}
    anchor = anchor_for(table) if params.anchor == "auto" else params.anchor
    table = table.drop("set", "split").with_columns(
        group=labels.replace(names), number=labels.cast(pl.Enum(groups)).to_physical().cast(pl.Int64)
    )
    table = table.sort(pl.col("chrom").cast(pl.Enum(layout.chroms)), "start", "end", maintain_order=True)
    return Gathered(with_typed_columns(table).with_row_index("rank"), list(names.values()), unknown, anchor)


def with_typed_columns(table: pl.DataFrame) -> pl.DataFrame:
    """The files' columns as numbers where they are, and without those that never vary."""
    columns = [column for column in table if column.name.startswith(COLUMN)]
    typed = [column if (numbers := if_numbers(column)) is None else numbers for column in columns]
    return table.drop(column.name for column in columns).hstack([one for one in typed if one.n_unique() > 1])


def sites_of(regions: Attribute, params: Params) -> pl.DataFrame:
    rows = regions.regions()
    columns = columns_of(regions, rows)
    names = first_column(rows, NAME_COLUMNS).replace(".", None)
    if regions.labels:
        names = columns[COLUMN + "state"] = regions.labels_of(rows["value"])
    strand = first_column(rows, ["strand"]).replace_strict(STRANDS, default=".").fill_null(".")
    summit = summit_of(rows)
    if params.anchor == "summit" and summit.has_nulls():
        place = words.position(*rows.filter(summit.is_null()).select("chrom", "start", "end").row(0))
        raise InputError(
            f"anchor: {regions.name} gives no summit for {place}. narrowPeak, MACS and SEACR files do. Choose center."
        )
    values = pl.lit(None, pl.String) if not params.split_by else column_of(regions, params.split_by, columns)
    return rows.select(pl.col("chrom").cast(pl.String), "start", "end").with_columns(
        name=names, strand=strand, summit=summit, set=pl.lit(regions.name), split=values, **columns
    )


def columns_of(regions: Attribute, rows: pl.DataFrame) -> dict[str, pl.Series]:
    """Those that are worth sorting by, as text."""
    columns = {name: rows[name] for name in rows.columns if name not in NOT_TO_SORT_BY}
    value = columns.pop("value")
    if regions.kind == "signal" and not set(regions.columns[3:]) & set(columns):
        columns[regions.columns[3] if len(regions.columns) == 4 else "value"] = value
    return {COLUMN + name: columns[name].cast(pl.String) for name in list(columns)[:MOST_COLUMNS]}


def first_column(rows: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    """Each row's text in the first of these columns that has one, whatever their letter case."""
    found = [column for name in names for column in rows.columns if column.lower() == name]
    return rows.with_columns(chrom=pl.coalesce(*(rows[column] for column in found), pl.lit(None, pl.String)))["chrom"]


def column_of(regions: Attribute, which: str, columns: dict[str, pl.Series]) -> pl.Series:
    """A column as text, by its header or its number, for the rows that are regions."""
    if COLUMN + which in columns:
        return columns[COLUMN + which]
    values = regions.column(which)
    if len(values) > regions.regions().height:
        values = values.filter(regions.column("value") == 1)
    return values.cast(pl.String)


def if_numbers(values: pl.Series) -> pl.Series | None:
    """A column of text as numbers, if all that it states are."""
    try:
        numbers = as_numbers(values, values.name).fill_nan(None)
    except InputError:
        return None
    return numbers if numbers.count() else None


def split(values: pl.Series, column: str) -> tuple[pl.Series, list[str]]:
    """Each site's group, and the groups in order."""
    numbers = if_numbers(values)
    if numbers is not None and numbers.n_unique() > MOST_GROUPS:
        # Equal values stay together, so a quarter may be larger or absent.
        quarters = (numbers.rank("min", descending=True).cast(pl.Int64) - 1) * 4 // numbers.count()
        parts = {
            quarter: numbers.filter(quarters == quarter).sort() for quarter in quarters.drop_nulls().unique().sort()
        }
        ends = [end for part in parts.values() for end in (part[0], part[-1])]
        digits = next(n for n in range(3, 18) if len({f"{end:.{n}g}" for end in ends[::2]}) == len(parts))
        spelt = [f"{float(f'{end:.{digits}g}'):.15g}" for end in ends]
        names = {
            key: f"{column} {low} to {high}" for key, low, high in zip(parts, spelt[::2], spelt[1::2], strict=True)
        }
        return quarters.replace_strict(names, default=NO_VALUE).fill_null(NO_VALUE), [
            *dict.fromkeys(names.values()),
            NO_VALUE,
        ]
    values = values.replace("", None).fill_null(NO_VALUE)
    if values.n_unique() > MOST_GROUPS:
        raise InputError(
            f"split_by: the column {shown(column)} has {values.n_unique():,} different values, and the limit is "
            f"{MOST_GROUPS} groups. Choose another column, or sort by this one."
        )
    distinct = values.unique().sort()
    if (ranks := if_numbers(distinct.replace(NO_VALUE, None))) is not None:
        return values, distinct.gather(ranks.arg_sort(nulls_last=True)).to_list()
    return values, sorted(distinct, key=lambda value: (value == NO_VALUE, by_numbers(value)))


def anchor_for(sites: pl.DataFrame) -> Anchor:
    if not sites["summit"].has_nulls():
        return "summit"
    sets = sites.group_by("set", maintain_order=True).agg(
        is_stranded=(pl.col("strand") != ".").mean() > 0.5,
        is_long=(pl.col("end") - pl.col("start")).median() > POINT_BASES,
    )
    long = sets.filter("is_long")
    stranded, others = (long.filter(is_stranded=side)["set"].to_list() for side in (True, False))
    if stranded and others:
        raise InputError(
            f"anchor: the sites of {listed(stranded, 3)} have strands and would be lined up at their starts, but those "
            f"of {listed(others, 3)} at their centres. For both, give the former the read option feature=tss; or "
            "choose one anchor for all."
        )
    return "start" if stranded or (not others and sets["is_stranded"].all()) else "center"
