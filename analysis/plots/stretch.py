"""One stretch of a chromosome, and what tracks hold there, in no more detail than a screen can show."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from attributes import kernels, zoom
from attributes.attribute import Attribute
from attributes.intervals import touching
from attributes.layout import Block
from attributes.track import Floats, Ints, Track

PIXELS = 1000
LEAST_BASES_OF_DNA = 50
MOST_BASES_OF_DNA = 5_000_000


@dataclass(frozen=True)
class Stretch:
    chrom: str
    start: int
    end: int
    size: int
    """Of the whole chromosome."""

    @property
    def width(self) -> int:
        return self.end - self.start

    @cached_property
    def edges(self) -> Ints:
        """Between the pixels. Far out, they lie between the stored bins of tracks."""
        step = -(-self.width // PIXELS)
        if 2 * step > zoom.BIN:
            step = -(-step // zoom.BIN) * zoom.BIN
            return np.arange(self.start - self.start % zoom.BIN, self.end + step, step)
        return np.append(np.arange(self.start, self.end, step), self.end)

    def by_pixel(self, values: Floats) -> Track:
        return Track(self.edges[:-1], self.edges[1:], values)

    def rows(self, attribute: Attribute) -> Track:
        """As stored: uncut, and with missing values."""
        return attribute.on(self.chrom).touching(self.start, self.end)

    def has_zero_gaps(self, attribute: Attribute) -> bool:
        return attribute.gaps == "zero" and self.chrom in attribute.spans

    def track(self, attribute: Attribute) -> Track:
        """The attribute's bases with data in and around the stretch."""
        first, last = int(self.edges[0]), min(int(self.edges[-1]), self.size)
        rows = attribute.on(self.chrom).touching(first, last)
        if self.has_zero_gaps(attribute):
            reach = rows.starts[:1].min(initial=first), rows.ends[-1:].max(initial=last)
            rows = kernels.fill(rows, Track(np.array([reach[0]]), np.array([reach[1]]), np.ones(1)), 0.0)
        return rows.defined()

    def is_detailed(self, attribute: Attribute) -> bool:
        """Whether each row can be drawn by itself."""
        return attribute.kind != "sequence" and self.rows(attribute).rows <= PIXELS

    def means(self, attribute: Attribute) -> Floats:
        """In each pixel."""
        starts, ends = self.edges[:-1], self.edges[1:].clip(None, self.size)
        if attribute.kind == "sequence":
            # A pixel shows the bases from its start on: enough to mean something, and over a long stretch a sample.
            least = np.minimum(starts + LEAST_BASES_OF_DNA, self.size)
            block = Block([self.chrom], np.zeros(1, np.int64), np.array([self.size]), np.ones(1, bool))
            return block.means(single(attribute), starts, np.clip(ends, least, starts + MOST_BASES_OF_DNA // PIXELS))
        bins = zoom.between(attribute, self.chrom, self.edges)
        if bins and self.has_zero_gaps(attribute):
            return np.nan_to_num(bins.mean) * bins.bases / (ends - starts)
        return bins.mean if bins else kernels.means(self.track(attribute), starts, ends)

    def extremes(self, attribute: Attribute) -> tuple[Floats, Floats]:
        """The lowest and highest value of the rows in each pixel."""
        bins = zoom.between(attribute, self.chrom, self.edges)
        return bins[:2] if bins else zoom.extremes(attribute.on(self.chrom), self.edges)

    def covered(self, attribute: Attribute) -> Track:
        """Where it has regions. None is too narrow to show."""
        rows = (
            self.rows(attribute)
            if self.is_detailed(attribute)
            else self.by_pixel(self.extremes(attribute)[1]).defined()
        )
        rows = attribute.in_regions(rows)
        return rows._replace(values=np.ones(rows.rows))

    def paired(self, a: Attribute, b: Attribute) -> tuple[Track, Track]:
        """Two attributes on the same pieces: those of their collection, or pixels where that has too many."""
        if "sequence" not in (a.kind, b.kind) and self.rows(a).rows + self.rows(b).rows <= 3 * PIXELS:
            starts, ends, left, right = kernels.collect(self.track(a), self.track(b))
            return Track(starts, ends, left), Track(starts, ends, right)
        return self.by_pixel(self.means(a)), self.by_pixel(self.means(b))

    def rows_of(self, table: pl.LazyFrame) -> pl.DataFrame:
        return table.filter(touching(self.chrom, self.start, self.end)).collect()


def single(dna: Attribute) -> Attribute:
    """A group of k-mers is drawn as GC content."""
    return replace(dna, measure="gc") if (dna.measure or "").startswith("kmers") else dna
