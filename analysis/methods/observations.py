"""What a model learns from: a signal as one value per row, bin or region, and features over the same stretches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.stats.rounding import one_two_five
from analysis.text import words
from attributes import sequence
from attributes.attribute import Attribute
from attributes.layout import BinCost, Block, Layout
from attributes.meaning import POINT
from attributes.sites import Sites
from attributes.states import state_shares
from attributes.track import Floats, Ints, Track

NEARLY_ALL = 0.95
SMALLEST_BIN = 10
MOST_BINS = 16_000_000
"""A human genome in bins of 200 bases."""
DNA_BIN = 1_000
ROWS_LOOKED_AT = 1_000_000


def described(sites: Sites) -> str:
    if sites.bin_size:
        return f"bins of {words.bases(sites.bin_size)}"
    return f"the regions of {sites.regions.name}" if sites.regions else "the signal's own rows"


def choose_sites(
    signal: Attribute, layout: Layout, bin_size: int | None = None, regions: Attribute | None = None
) -> Sites:
    """What the user chose; or the signal's rows if they are points or of even width; or bins that suit the data."""
    if bin_size or regions:
        return Sites(bin_size, regions)
    if signal.kind == "sequence" or not signal.track.rows:
        return Sites(DNA_BIN)
    rows = signal.track.take(slice(None, None, -(-signal.track.rows // ROWS_LOOKED_AT)))
    widths = rows.ends - rows.starts
    # Zero gaps are data, which the rows alone would leave out. Narrower rows are those cut at a chromosome's end.
    if signal.gaps == "missing" and (
        np.mean(widths <= POINT) >= NEARLY_ALL or np.mean(widths == widths.max()) >= NEARLY_ALL
    ):
        return Sites()
    span = sum(size for chrom, size in layout.sizes.items() if chrom in signal.spans)
    bases = span if signal.gaps == "zero" else min(span, signal.track.bases)
    # Binned coverage keeps its grid when equal neighbours are joined or zeros are dropped.
    grid = int(np.gcd.reduce(np.append(rows.starts, np.quantile(widths, 0.5, method="lower"))))
    if grid >= SMALLEST_BIN and 20 * grid >= np.median(widths):
        return Sites(grid * next(one_two_five(bases / MOST_BINS / grid)))
    # Where gaps are zeros, bins as narrow as sparse points would nearly all be empty.
    spacing = min(bases / signal.track.rows, 200) if signal.gaps == "zero" else 0
    return Sites(next(one_two_five(max(float(np.median(widths)), spacing, bases / MOST_BINS, SMALLEST_BIN))))


def observe(signal: Attribute, sites: Sites, work: Work, cost: BinCost) -> list[Track]:
    """The observations on each of `work.layout.blocks`. `cost` is that of the whole analysis."""
    if sites.bin_size:
        work.layout.require_room([signal], sites.bin_size, cost, work.threads)
    return work.map(lambda block: sites.means(block, signal), work.layout.blocks)


def column_names(attribute: Attribute) -> list[str]:
    """The names of an attribute's columns: one, or one for each of its states or k-mers."""
    if attribute.kind == "states":
        return [f"{attribute.name} {label}" for label in attribute.labels]
    return sequence.column_names(attribute) if attribute.kind == "sequence" else [attribute.name]


@dataclass(frozen=True)
class Features:
    """Attributes as columns: a signal's mean, the share of bases in regions or in each state, or a measure of DNA."""

    attributes: list[Attribute]

    @property
    def fills_chromosomes(self) -> bool:
        """Whether a model of them will mostly be applied to chromosomes without a measured site."""
        return False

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
        done = 0
        for attribute in self.attributes:
            columns = self.columns(attribute, block, starts, ends)
            out[:, done : done + columns.shape[1]] = columns
            done += columns.shape[1]
        return out

    def columns(self, attribute: Attribute, block: Block, starts: Ints, ends: Ints) -> Floats:
        if attribute.kind == "states":
            return state_shares(block.track(attribute), len(attribute.labels), starts, ends)
        if attribute.kind == "sequence":
            return block.measures(attribute, starts, ends)
        return block.means(attribute, starts, ends)[:, None]

    def absent(self, known: np.ndarray) -> np.ndarray:
        """Shape (rows, attributes): whether any of an attribute's columns has no data, given which cells have some."""
        found = np.empty((len(known), len(self.attributes)), bool, order="F")
        for owner in range(len(self.attributes)):
            found[:, owner] = ~known[:, self.owners == owner].all(axis=1)
        return found

    def over(self, rows: pl.DataFrame, work: Work) -> Floats:
        """`matrix` for a table of chrom, start and end, in its order. Rows on chromosomes not in use are NaN."""
        out = np.full((rows.height, len(self.names)), np.nan)

        def on_block(block: Block) -> None:
            here, starts, ends = block.place(rows)
            out[here] = self.matrix(block, starts, ends)

        work.map(on_block, work.layout.blocks)
        return out


def distinct(names: list[str]) -> list[str]:
    """The names, with a number added to any that repeats an earlier one."""
    taken: dict[str, None] = {}
    for name in names:
        taken[words.unused(name, taken)] = None
    return list(taken)
