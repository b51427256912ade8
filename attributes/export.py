"""Attributes as bedGraph, BED and bigWig."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
import pybigtools

from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.rows import slices


def batches(attribute: Attribute) -> Iterator[pl.DataFrame]:
    """The rows that have a value, in parts of about a million."""
    if attribute.kind == "sequence":
        raise InputError(f"{attribute.name} is DNA, which has no stored values. Choose a bin size or regions.")
    spans: dict[str, tuple[int, int]] = {}
    held = 0
    for chrom, (first, stop) in attribute.spans.items():
        for part in slices(stop - first):
            spans[chrom] = (first + part.start, min(first + part.stop, stop))
            if (held := held + spans[chrom][1] - spans[chrom][0]) >= 2**20:
                yield replace(attribute, spans=spans).frame().drop_nans("value")
                spans, held = {}, 0
    if spans:
        yield replace(attribute, spans=spans).frame().drop_nans("value")


def as_text(rows: pl.DataFrame, labels: tuple[str, ...] = ()) -> bytes:
    """bedGraph lines: states as their labels, and whole numbers without a decimal point."""
    values = rows["value"]
    if labels:
        values = pl.Series(labels).gather(values.cast(pl.UInt32))
    else:
        values = values.cast(pl.String).str.strip_suffix(".0")
    return rows.with_columns(value=values).write_csv(separator="\t", include_header=False, quote_style="never").encode()


def bedgraph_parts(attribute: Attribute) -> Iterator[bytes]:
    return (as_text(batch, attribute.labels) for batch in batches(attribute))


def write_bedgraph(attribute: Attribute, file: IO[bytes]) -> None:
    file.writelines(bedgraph_parts(attribute))


def write_bigwig(attribute: Attribute, path: Path) -> None:
    """States are written as their numbers, from 1."""
    defined = ~np.isnan(attribute.track.values)
    # The writer wants chromosomes in alphabetical order, and fails in silence on that and on empty input.
    spans = {chrom: span for chrom, span in sorted(attribute.spans.items()) if defined[slice(*span)].any()}
    if not spans:
        raise InputError(f"{attribute.name} has no values, and a bigWig cannot be empty.")
    sizes = {chrom: attribute.sizes.get(chrom) or int(attribute.on(chrom).defined().ends[-1]) for chrom in spans}
    if max(sizes.values()) >= 2**32:
        raise InputError(f"{attribute.name} has a chromosome longer than bigWig allows. Export it as bedGraph.")
    if np.fmax.reduce(np.abs(attribute.track.values)) > np.finfo(np.float32).max:
        raise InputError(f"{attribute.name} has values larger than bigWig allows. Export it as bedGraph.")
    parts = batches(replace(attribute, spans=spans))
    first = next(parts)

    def rows() -> Iterator[tuple]:
        for batch in (batch for group in ([first], parts) for batch in group):
            batch = batch.with_columns(pl.col("value") + int(attribute.kind == "states"))
            yield from zip(*(column.to_list() for column in batch), strict=True)

    pybigtools.open(str(path), "w").write(sizes, rows())
    with path.open("rb") as file:
        if file.read(4) != bytes.fromhex("26fc8f88"):
            raise OSError(f"{path.name} could not be written. Is the disk full?")
