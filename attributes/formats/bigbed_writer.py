"""Regions and states as bigBed, the only form in which a track hub takes them."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import pybigtools

from attributes.attribute import Attribute
from attributes.export import bed_batches

FIELDS = [
    "string chrom", "uint chromStart", "uint chromEnd", "string name", "uint score", "char[1] strand",
    "uint thickStart", "uint thickEnd", "uint reserved",
]  # fmt: skip


def columns_of(attribute: Attribute) -> int:
    return len(FIELDS) if attribute.labels else 3


def write_bigbed(attribute: Attribute, path: Path) -> None:
    ordered = replace(attribute, spans=dict(sorted(attribute.spans.items())))
    rest = pl.concat_str(pl.exclude("chrom", "start", "end"), separator="\t") if attribute.labels else pl.lit("")
    rows = (row for batch in bed_batches(ordered) for row in batch.select("chrom", "start", "end", rest=rest).rows())
    sizes = {chrom: attribute.length_of(chrom) for chrom in attribute.spans}
    fields = "\n".join(f'{field}; "{field.split()[1]}"' for field in FIELDS[: columns_of(attribute)])
    pybigtools.open(str(path), "w").write(sizes, rows, autosql=f'table bed\n"Regions"\n(\n{fields}\n)\n')
