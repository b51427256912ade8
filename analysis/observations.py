"""What a model learns from: a signal as one value per row, bin or region, and features over the same stretches."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from analysis import words
from analysis.context import Context
from analysis.stats.rounding import one_two_five
from attributes import sequence
from attributes.attribute import POINT, Attribute
from attributes.layout import BinCost, Block, Layout
from attributes.states import state_shares
from attributes.track import Floats, Ints, Track

NEARLY_ALL = 0.95
SMALLEST_BIN = 10
MOST_BINS = 16_000_000
"""A human genome in bins of 200 bases."""
DNA_BIN = 1_000
ROWS_LOOKED_AT = 1_000_000


@dataclass(frozen=True)
class Unit:
    """What one observation is: a bin, one of some regions, or else one of the signal's own rows."""

    bin_size: int | None = None
    regions: Attribute | None = None

    @property
    def name(self) -> Literal["bin", "region", "row"]:
        return "bin" if self.bin_size else "region" if self.regions else "row"

    @property
    def description(self) -> str:
        if self.bin_size:
            return f"bins of {words.bases(self.bin_size)}"
        return f"the regions of {self.regions.name}" if self.regions else "the signal's own rows"

    @cached_property
    def region_rows(self) -> pl.DataFrame:
        return self.regions.regions().select("chrom", "start", "end") if self.regions else pl.DataFrame()

    def observe(self, signal: Attribute, block: Block) -> Track:
        """The observations that have data, on the block's axis and sorted by start. Only regions may overlap."""
        if self.bin_size:
            return block.binned(signal, self.bin_size)
        starts, ends = block.place(self.region_rows)[1:] if self.regions else block.stored(signal)[:2]
        return Track(starts, ends, block.means(signal, starts, ends)).defined()


def choose_unit(
    signal: Attribute, layout: Layout, bin_size: int | None = None, regions: Attribute | None = None
) -> Unit:
    """What the user chose; or the signal's rows if they are points or of even width; or bins that suit the data."""
    if bin_size or regions:
        return Unit(bin_size, regions)
    if signal.kind == "sequence" or not signal.track.rows:
        return Unit(DNA_BIN)
    rows = signal.track.take(slice(None, None, -(-signal.track.rows // ROWS_LOOKED_AT)))
    widths = rows.ends - rows.starts
    # Zero gaps are data, which the rows alone would leave out. Narrower rows are those cut at a chromosome's end.
    if signal.gaps == "missing" and (
        np.mean(widths <= POINT) >= NEARLY_ALL or np.mean(widths == widths.max()) >= NEARLY_ALL
    ):
        return Unit()
    span = sum(size for chrom, size in layout.sizes.items() if chrom in signal.spans)
    bases = span if signal.gaps == "zero" else min(span, signal.track.bases)
    # Binned coverage keeps its grid when equal neighbours are joined or zeros are dropped.
    grid = int(np.gcd.reduce(np.append(rows.starts, np.quantile(widths, 0.5, method="lower"))))
    if grid >= SMALLEST_BIN and 20 * grid >= np.median(widths):
        return Unit(grid * next(one_two_five(bases / MOST_BINS / grid)))
    # Where gaps are zeros, bins as narrow as sparse points would nearly all be empty.
    spacing = min(bases / signal.track.rows, 200) if signal.gaps == "zero" else 0
    return Unit(next(one_two_five(max(float(np.median(widths)), spacing, bases / MOST_BINS, SMALLEST_BIN))))


def observe(signal: Attribute, unit: Unit, context: Context, cost: BinCost) -> list[Track]:
    """The observations on each of `context.layout.blocks`. `cost` is that of the whole analysis."""
    if unit.bin_size:
        context.layout.require_room([signal], unit.bin_size, cost, context.threads)
    return context.map(lambda block: unit.observe(signal, block), context.layout.blocks)


def column_names(attribute: Attribute) -> list[str]:
    """An attribute is one column, or one for each of its states or k-mers."""
    if attribute.kind == "states":
        return [f"{attribute.name} {label}" for label in attribute.labels]
    return sequence.column_names(attribute) if attribute.kind == "sequence" else [attribute.name]


@dataclass(frozen=True)
class Features:
    """Attributes as columns: a signal's mean, the share of bases in regions or in each state, or a measure of DNA."""

    attributes: list[Attribute]

    @cached_property
    def names(self) -> list[str]:
        """Of the columns; no two are the same."""
        return distinct([name for attribute in self.attributes for name in column_names(attribute)])

    @cached_property
    def owners(self) -> Ints:
        """For each column, the index of its attribute."""
        counts = [len(column_names(attribute)) for attribute in self.attributes]
        return np.repeat(np.arange(len(counts)), counts)

    def matrix(self, block: Block, starts: Ints, ends: Ints) -> Floats:
        """Shape (stretches, columns), NaN without data. Stretches are on the block's axis, and may overlap."""
        out = np.empty((len(starts), len(self.names)), order="F")
        for index, attribute in enumerate(self.attributes):
            out[:, self.owners == index] = self.columns(attribute, block, starts, ends)
        return out

    def columns(self, attribute: Attribute, block: Block, starts: Ints, ends: Ints) -> Floats:
        if attribute.kind == "states":
            return state_shares(block.track(attribute), len(attribute.labels), starts, ends)
        if attribute.kind == "sequence":
            return block.measures(attribute, starts, ends)
        return block.means(attribute, starts, ends)[:, None]

    def over(self, rows: pl.DataFrame, context: Context) -> Floats:
        """`matrix` for a table of chrom, start and end, in its order. Rows on chromosomes not in use are NaN."""
        out = np.full((rows.height, len(self.names)), np.nan)

        def on_block(block: Block) -> None:
            here, starts, ends = block.place(rows)
            out[here] = self.matrix(block, starts, ends)

        context.map(on_block, context.layout.blocks)
        return out


def distinct(names: list[str]) -> list[str]:
    """Number the names that repeat an earlier one."""
    taken: dict[str, None] = {}
    for name in names:
        taken[words.unused(name, taken)] = None
    return list(taken)
