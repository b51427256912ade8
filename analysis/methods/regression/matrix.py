"""The feature matrix: the stretches that have every feature, in genome order.

A large matrix is kept on disk in parts and read a run of rows at a time, so memory does not grow with the features.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from uuid import uuid4

import numpy as np
import polars as pl

from analysis.engine.work import Work, in_batches
from analysis.methods.observations import Features, distinct
from attributes.errors import InputError
from attributes.track import Floats, Ints, Track

PART_CELLS = 2**23
RUN_CELLS = 2**20
HELD_CELLS = 2**25
MOST_COLUMNS = 1_000
MOST_CELLS = 5 * 10**9
MOST_CHROM_COLUMNS = 40
NEIGHBOURS = "its own neighbours"
"""The columns that no attribute owns, which come from the target."""


@dataclass(frozen=True)
class Columns:
    """The features' columns, followed by those that describe the stretch itself."""

    features: Features
    region_features: Sequence[str]
    chroms: dict[int, str]
    """The chromosomes that have a column of ones and zeros, by number."""

    @cached_property
    def names(self) -> list[str]:
        plain = [name for name in ("position", "size") if name in self.region_features]
        return distinct([*self.features.names, *plain, *(f"on {chrom}" for chrom in self.chroms.values())])

    def describe(self, chroms: np.ndarray, starts: Ints, ends: Ints) -> list[np.ndarray]:
        plain = {"position": (starts + ends) / 2, "size": ends - starts} if self.region_features else {}
        asked = [values for name, values in plain.items() if name in self.region_features]
        return asked + [chroms == number for number in self.chroms]

    def groups(self) -> dict[str, Ints]:
        """What gets an importance: each column, the chromosome as one, and a group such as k-mers as a whole too."""
        single = len(self.names) - len(self.chroms)
        unowned = np.flatnonzero(self.features.owners < 0)
        groups = [(name, np.array([index])) for index, name in enumerate(self.names[:single]) if index not in unowned]
        groups += [(NEIGHBOURS, unowned)] if len(unowned) else []
        groups += [("chrom", np.arange(single, len(self.names)))] if self.chroms else []
        for index, attribute in enumerate(self.features.attributes):
            if 1 < len(members := np.flatnonzero(self.features.owners == index)) < len(self.names):
                groups.append((f"{attribute.name} (as a whole)", members))
        return dict(zip(distinct([name for name, _ in groups]), (members for _, members in groups), strict=True))


@dataclass(frozen=True)
class FeatureMatrix:
    columns: Columns
    chroms: np.ndarray
    """Each row's index in the layout's chromosomes."""
    starts: Ints
    ends: Ints
    y: Floats
    parts: list[Floats | Path]
    edges: Ints
    """The first row of each part, and then the number of rows."""

    @property
    def rows(self) -> int:
        return len(self.y)

    @cached_property
    def spans(self) -> dict[int, slice]:
        """The rows on each chromosome that has any."""
        firsts = np.flatnonzero(np.diff(self.chroms, prepend=-1)).tolist()
        stops = [*firsts[1:], self.rows]
        return {int(self.chroms[first]): slice(first, stop) for first, stop in zip(firsts, stops, strict=False)}

    @cached_property
    def has_overlaps(self) -> bool:
        return bool(((self.chroms[1:] == self.chroms[:-1]) & (self.starts[1:] < self.ends[:-1])).any())

    def runs(self, rows: slice) -> list[slice]:
        """Runs of these rows that are quick to hold, the same for any number of threads."""
        step = RUN_CELLS // len(self.columns.names)
        return [slice(first, min(first + step, rows.stop)) for first in range(rows.start, rows.stop, step)]

    def read(self, rows: slice | Ints) -> Floats:
        """The values, with shape (rows, columns). Row numbers must be in order."""
        numbers = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
        x = np.empty((len(numbers), len(self.columns.names)), order="F")
        stored = len(self.columns.features.names)
        cuts = np.searchsorted(numbers, self.edges)
        for index in np.flatnonzero(np.diff(cuts)):
            part, here = self.parts[index], slice(cuts[index], cuts[index + 1])
            in_part = numbers[here] - self.edges[index]
            values = np.load(part, mmap_mode="r") if isinstance(part, Path) else part
            x[here, :stored] = values[in_part[0] : in_part[-1] + 1] if isinstance(rows, slice) else values[in_part]
        for column, values in enumerate(self.columns.describe(self.chroms[rows], self.starts[rows], self.ends[rows])):
            x[:, stored + column] = values
        return x

    def with_region_features(self, wanted: Sequence[str], names: list[str]) -> "FeatureMatrix":
        """The matrix with these columns too. Of many chromosomes, only those with the most rows get one."""
        counts = {number: rows.stop - rows.start for number, rows in self.spans.items()} if "chrom" in wanted else {}
        largest = sorted(sorted(counts, key=counts.__getitem__, reverse=True)[:MOST_CHROM_COLUMNS])
        return replace(self, columns=Columns(self.columns.features, wanted, {n: names[n] for n in largest}))

    def frame(self, names: list[str], **columns: np.ndarray) -> pl.DataFrame:
        chroms = pl.Series(names, dtype=pl.String).gather(self.chroms)
        return pl.DataFrame({"chrom": chroms, "start": self.starts, "end": self.ends, **columns})


def build(
    stretches: list[Track], features: Features, work: Work, allowed: np.ndarray | None = None
) -> tuple[FeatureMatrix, Ints]:
    """The matrix of each block's stretches, and for each attribute how many stretches lack it.

    The stretches' values become `y`. `allowed` says which chromosomes to keep.
    """
    width = len(features.names)
    cells = width * sum(track.rows for track in stretches)
    if width > MOST_COLUMNS:
        raise InputError(
            f"features: these make {width:,} columns, and at most {MOST_COLUMNS:,} are allowed. Use fewer, or shorter "
            "k-mers."
        )
    if cells > MOST_CELLS:
        raise InputError(
            f"{cells // width:,} data points of {width:,} columns are too many. Choose a larger bin size, fewer "
            "features, or some chromosomes."
        )
    blocks = work.layout.blocks
    numbers = work.layout.block_firsts

    def on_part(item: tuple[int, int]) -> tuple[Floats | Path, Ints, np.ndarray, Ints, Ints, Floats]:
        index, first = item
        block, rows = blocks[index], stretches[index].take(slice(first, first + PART_CELLS // width))
        if allowed is not None:
            rows = rows.take(allowed[numbers[index] + block.chrom_of(rows.starts)])
        x = features.matrix(block, rows.starts, rows.ends)
        known = np.isfinite(x)
        lacking = features.absent(known).sum(0)
        if not (complete := np.asarray(known.all(1))).all():
            x, rows = np.compress(complete, x.T, 1).T, rows.take(complete)
        part: Floats | Path = x
        if cells > HELD_CELLS:
            np.save(part := work.scratch / f"{uuid4()}.npy", x, allow_pickle=False)
        rows, counts = block.off_axis(rows)
        return (
            part,
            lacking,
            np.arange(*numbers[index : index + 2], dtype=np.int32).repeat(counts),
            *rows,
        )

    items = [(i, first) for i, track in enumerate(stretches) for first in range(0, track.rows, PART_CELLS // width)]
    parts, lacking, *arrays = zip(*in_batches(on_part, items or [(0, 0)], work, 8), strict=True)
    chroms, starts, ends, y = map(np.concatenate, arrays)
    edges = np.cumsum([0, *map(len, arrays[0])])
    return FeatureMatrix(Columns(features, (), {}), chroms, starts, ends, y, list(parts), edges), np.sum(lacking, 0)
