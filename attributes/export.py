"""Attributes as bedGraph, BED and bigWig."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, islice
from pathlib import Path

import numpy as np
import polars as pl

from attributes import mapped, store
from attributes.attribute import Attribute
from attributes.counts import READ_COLUMNS, SiteReads, with_percent
from attributes.errors import InputError
from attributes.formats import bigwig_writer
from attributes.states import state_colours, state_numbers
from attributes.track import Ints, Track, slices

BATCH_ROWS = 2**17


def require_values(attribute: Attribute) -> None:
    attribute.require_decided()
    if attribute.kind == "sequence":
        raise InputError(f"{attribute.name} is DNA, which has no stored values. Choose a bin size or regions.")


def batches(attribute: Attribute, *, reads: bool = False) -> Iterator[pl.DataFrame]:
    """The rows that have a value, in parts that fit the processor's cache."""
    spans: dict[str, tuple[int, int]] = {}
    held = 0
    for chrom, (first, stop) in attribute.spans.items():
        for part in slices(stop - first, BATCH_ROWS):
            spans[chrom] = (first + part.start, min(first + part.stop, stop))
            if (held := held + spans[chrom][1] - spans[chrom][0]) >= BATCH_ROWS:
                yield replace(attribute, spans=spans).frame(reads=reads).drop_nans("value")
                store.drop_pages(attribute)
                spans, held = {}, 0
    if spans:
        yield replace(attribute, spans=spans).frame(reads=reads).drop_nans("value")


def as_text(rows: pl.DataFrame, attribute: Attribute) -> bytes:
    """bedGraph lines: states as their labels, and whole numbers without a decimal point."""
    values = rows["value"]
    values = attribute.labels_of(values) if attribute.labels else values.cast(pl.String).str.strip_suffix(".0")
    return rows.with_columns(value=values).write_csv(separator="\t", include_header=False, quote_style="never").encode()


def bedgraph_parts(attribute: Attribute, *, reads: bool = False) -> Iterator[bytes]:
    return (as_text(rows, attribute) for rows in value_tables(attribute, reads=reads))


def value_tables(attribute: Attribute, *, reads: bool = False) -> Iterator[pl.DataFrame]:
    """With `reads`, a methylome's rows also have their methylated and unmethylated reads."""
    require_values(attribute)
    tables = batches(attribute, reads=reads)
    if reads:
        tables = (with_percent(rows.rename(dict(zip(READ_COLUMNS, SiteReads._fields, strict=True)))) for rows in tables)
    return tables


def last_with_values(attribute: Attribute) -> dict[str, int]:
    """Where each chromosome's values end, of those that have any."""
    lasts = attribute.track.values[np.array([stop - 1 for _, stop in attribute.spans.values()], np.int64)]
    found = dict(attribute.last_bases)
    for chrom in compress(attribute.spans, np.isnan(lasts)):
        if (track := attribute.on(chrom).defined()).rows:
            found[chrom] = int(track.ends[-1])
        else:
            del found[chrom]
        store.drop_pages(attribute)
    return found


def write_bigwig(attribute: Attribute, path: Path) -> None:
    """States are written as their `state_numbers`."""
    require_values(attribute)
    last_bases = last_with_values(attribute)
    if not last_bases:
        raise InputError(f"{attribute.name} has no values, and a bigWig cannot be empty.")
    # An unknown length is given as the last base that is written, by which a reader knows that it is none.
    sizes = {c: attribute.length_of(c) if c in attribute.sizes else last_bases[c] for c in sorted(last_bases)}
    spans = {chrom: attribute.spans[chrom] for chrom in sizes}
    if max(sizes.values()) >= 2**32:
        raise InputError(f"{attribute.name} has a chromosome longer than bigWig allows. Export it as bedGraph.")
    if any((np.abs(part.values) > np.finfo(np.float32).max).any() for part in mapped.parts_of(attribute.track)):
        raise InputError(f"{attribute.name} has values larger than bigWig allows. Export it as bedGraph.")
    numbers, states = pl.Enum(list(sizes)), state_numbers(attribute.labels)

    def numbered(batch: pl.DataFrame) -> tuple[Ints, Track]:
        starts, ends, values = (batch[name].to_numpy() for name in ("start", "end", "value"))
        chroms = batch["chrom"].cast(numbers).to_physical().cast(pl.Int64).to_numpy()
        return chroms, Track(starts, ends, states[values.astype(np.int64)] if attribute.labels else values)

    extent = sum(
        attribute.last_bases[chrom] - int(attribute.track.starts[first]) for chrom, (first, _) in spans.items()
    )
    parts = (numbered(batch) for batch in batches(replace(attribute, spans=spans)) if batch.height)
    with path.open("wb") as file:
        bigwig_writer.write(file, sizes, parts, extent / attribute.track.rows)


def bed_batches(attribute: Attribute) -> Iterator[pl.DataFrame]:
    """Regions in three columns, and states with their label and colour, as genome browsers draw them."""
    for batch in batches(attribute):
        rows = batch.drop("value")
        if attribute.labels:
            states = batch["value"].cast(pl.UInt32)
            names = pl.Series([re.sub(r"\s", "_", label) for label in attribute.labels]).gather(states)
            colours = [",".join(map(str, bytes.fromhex(colour[1:]))) for colour in state_colours(attribute.labels)]
            rows = rows.with_columns(
                name=names,
                score=attribute.state_model or 0,
                strand=pl.lit("."),
                first="start",
                last="end",
                rgb=pl.Series(colours).gather(states),
            )
        yield rows


def write_bed(attribute: Attribute, path: Path) -> None:
    with path.open("wb") as file:
        for rows in bed_batches(attribute):
            rows.write_csv(file, separator="\t", include_header=False, quote_style="never")


def first_rows(attribute: Attribute, count: int = 6) -> list[list[str]]:
    """The cells of the first lines that `extract` prints."""
    if attribute.kind == "sequence":
        return []
    spans = {
        chrom: (first, min(stop, first + count)) for chrom, (first, stop) in islice(attribute.spans.items(), count)
    }
    rows = replace(attribute, spans=spans).frame().drop_nans("value").head(count)
    return [line.split("\t", 3) for line in as_text(rows, attribute).decode().splitlines()]
