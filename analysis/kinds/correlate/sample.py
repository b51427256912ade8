"""Evenly spread stretches of a large pair, on which a dozen other choices can be tried quickly."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from analysis.methods.correlation.observe import Observer
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.track import Ints, ranges

STRETCHES = 100


class Excerpt(NamedTuple):
    a: Attribute
    b: Attribute
    observer: Observer
    length: int
    """Of a stretch."""


def excerpt_of(a: Attribute, b: Attribute, observer: Observer, share: float) -> Excerpt:
    layout, step = observer.layout, observer.bin_size or 1
    spans = {chrom: (int(a.on(chrom).starts[0]), a.last_bases[chrom]) for chrom in layout.chroms if chrom in a.spans}
    firsts, lasts = np.array(list(spans.values())).T
    # On one axis for all chromosomes, so that scaffolds are sampled too.
    origins = np.append(0, np.cumsum(lasts - firsts))
    length = -(-int(share * origins[-1] / STRETCHES + 1) // step) * step
    places = np.arange(STRETCHES) * origins[-1] // STRETCHES
    first_crossed = np.searchsorted(origins, places, "right") - 1
    counts = np.searchsorted(origins[:-1], places + length) - first_crossed
    crossed = ranges(first_crossed, counts)
    starts = (firsts[crossed] + np.maximum(np.repeat(places, counts) - origins[crossed], 0)) // step * step
    ends = np.minimum(starts + length, lasts[crossed])
    rows = pl.DataFrame({"chrom": pl.Series(list(spans)).gather(crossed), "start": starts, "end": ends})
    stretches = from_frame("sample", rows, layout.genome, "zero")
    if layout.blocks[0].include:
        masked = (block.frame(*block.masked(block.covered(stretches))[:2]) for block in layout.blocks)
        stretches = from_frame("sample", pl.concat(masked), layout.genome, "zero")
    controls = [cut_to(control, stretches) for control in observer.controls]
    sampled = replace(observer, layout=layout.with_masks(include=stretches), controls=controls)
    return Excerpt(cut_to(a, stretches), cut_to(b, stretches), sampled, length)


def cut_to(attribute: Attribute, stretches: Attribute) -> Attribute:
    """The rows that touch the stretches, and one more on each side so that the zeros between stay short."""
    parts: list[Ints] = [np.empty(0, np.int64)]
    spans, held = {}, 0
    for chrom in (chrom for chrom in stretches.spans if chrom in attribute.spans):
        rows, wanted = attribute.on(chrom), stretches.on(chrom)
        firsts = np.maximum(np.searchsorted(rows.ends, wanted.starts, "right") - 1, 0)
        stops = np.minimum(np.searchsorted(rows.starts, wanted.ends) + 1, rows.rows)
        parts.append(attribute.spans[chrom][0] + np.unique(ranges(firsts, stops - firsts)))
        spans[chrom] = held, (held := held + len(parts[-1]))
    return replace(attribute, track=attribute.track.take(np.concatenate(parts)), spans=spans, table=None)
