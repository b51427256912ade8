"""A signal as chains of observations on one axis."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.methods.observations import observe
from analysis.plots.genome import cell_width
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.intervals import CHROMOSOME_STEP
from attributes.layout import BinCost, Block
from attributes.sites import Sites
from attributes.track import Floats, Ints, Track, concatenate

LEAST_MAX_GAP = 1_000
GAP_CLASSES = 16
LARGEST_VALUE = 1e150
BIN_COST = BinCost(kept=110, passing=30)


@dataclass(frozen=True)
class Series:
    axis: Block
    starts: Ints
    ends: Ints
    values: Floats
    begins: np.ndarray
    """Whether each observation is the first of its chain."""
    max_gap: int

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def bounds(self) -> Ints:
        return np.append(np.flatnonzero(self.begins), len(self))

    @cached_property
    def gap_classes(self) -> np.ndarray:
        """The number of binary digits in the gap before each observation."""
        gaps = self.starts - np.append(0, self.ends[:-1])
        return np.minimum(np.frexp(gaps.astype(np.float32))[1], GAP_CLASSES - 1).astype(np.int32)

    @cached_property
    def is_uneven(self) -> bool:
        """Whether the gaps within chains differ enough to learn from."""
        counts = np.bincount(self.gap_classes[~self.begins], minlength=1)
        return bool(counts.max() < 0.95 * counts.sum())

    @cached_property
    def spacing(self) -> int:
        """The usual distance from one observation to the next."""
        distances = np.diff(self.starts)[~self.begins[1:]]
        return int(np.median((distances if len(distances) else self.ends - self.starts)[:1_000_000]))

    def take(self, rows: Ints) -> "Series":
        """Some observations, given in order. A chain ends where any are left out."""
        if len(rows) == len(self):
            return self
        begins = self.begins[rows] | (np.diff(rows, prepend=-2) > 1)
        return replace(self, starts=self.starts[rows], ends=self.ends[rows], values=self.values[rows], begins=begins)

    def runs(self, chosen: np.ndarray) -> tuple[Ints, Ints]:
        """The first and last observation of each unbroken run of chosen ones."""
        continues = chosen[1:] & chosen[:-1] & ~self.begins[1:]
        firsts, lasts = chosen & ~np.append(False, continues), chosen & ~np.append(continues, False)
        return np.flatnonzero(firsts), np.flatnonzero(lasts)

    def frame(self, firsts: Ints, lasts: Ints, **columns: np.ndarray) -> pl.DataFrame:
        """chrom, start and end from each first observation to its last, and the given columns."""
        return self.axis.frame(self.starts[firsts], self.ends[lasts], **columns)


def series_of(signal: Attribute, sites: Sites, max_gap: int | None, work: Work) -> Series:
    layout, parts, passed = work.layout, [], 0
    tracks = observe(signal, sites, work, BIN_COST)
    for block in layout.blocks:
        track = tracks.pop(0)
        chroms = block.chrom_of(track.starts)
        shift = (passed + chroms) * CHROMOSOME_STEP - block.origins[chroms]
        parts.append(Track(track.starts + shift, track.ends + shift, track.values.clip(-LARGEST_VALUE, LARGEST_VALUE)))
        passed += len(block.chroms)
    starts, ends, values = concatenate(parts)
    del parts
    if not len(starts):
        raise InputError(f"{signal.name} has no values left. Check include, exclude and chromosomes.")
    gaps = starts[1:] - ends[:-1]
    if max_gap is None:
        within = gaps[gaps < CHROMOSOME_STEP // 2]
        max_gap = max(LEAST_MAX_GAP, int(np.quantile(within, 0.99)) if len(within) else 0)
    return Series(layout.axis(CHROMOSOME_STEP), starts, ends, values, np.append(True, gaps > max_gap), max_gap)


def require_variation(values: Floats, what: str) -> None:
    if values.min() == values.max():
        raise InputError(f"{what} has one value throughout, so nothing tells its parts apart. Check its value column.")


def overview_cells(series: Series, values: np.ndarray) -> pl.DataFrame:
    """The mean of the values in each cell of the genome overview."""
    width = cell_width(int(series.axis.sizes.max()))
    cells = series.starts - series.starts % CHROMOSOME_STEP % width
    firsts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))
    counts = np.diff(firsts, append=len(series))
    means = np.add.reduceat(values, firsts, dtype=np.float64) / counts
    return series.frame(firsts, firsts + counts - 1, value=means, observations=counts)
