"""The arrays that kernels work on."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Item = TypeVar("Item")


class Track(NamedTuple):
    """Sorted rows that do not overlap; 0-based and half-open."""

    starts: Ints
    ends: Ints
    values: Floats

    @property
    def rows(self) -> int:
        return len(self.starts)

    @property
    def bases(self) -> int:
        return int(self.ends.sum() - self.starts.sum())

    def take(self, which: slice | np.ndarray) -> "Track":
        return Track(self.starts[which], self.ends[which], self.values[which])

    def defined(self) -> "Track":
        """Without the rows whose value is missing."""
        missing = np.isnan(self.values)
        return self.take(~missing) if missing.any() else self

    def touching(self, start: int, end: int) -> "Track":
        """The rows that overlap a stretch, uncut."""
        return self.take(slice(np.searchsorted(self.ends, start, "right"), np.searchsorted(self.starts, end)))

    def joined(self) -> "Track":
        """With each run of adjacent, equal rows as one row."""
        if not self.rows:
            return self
        breaks = (self.starts[1:] != self.ends[:-1]) | (self.values[1:] != self.values[:-1])
        first, last = np.append(True, breaks), np.append(breaks, True)
        return Track(self.starts[first], self.ends[last], self.values[first])


EMPTY = Track(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


def concatenate(tracks: Iterable[Track]) -> Track:
    return Track(*map(np.concatenate, zip(EMPTY, *tracks, strict=True)))


def ranges(firsts: Ints, counts: Ints) -> Ints:
    """The numbers from each first on, `counts` of them, one run after the other."""
    return np.arange(counts.sum()) + np.repeat(firsts - (np.cumsum(counts) - counts), counts)


def counts_from(firsts: Ints, places: Ints) -> Ints:
    """How many of the sorted places lie from each first up to the next."""
    return np.diff(np.searchsorted(places, firsts), append=len(places))


def mid_ranks(weights: np.ndarray) -> Floats:
    """The rank of each distinct value, in order, from its weight. It is the middle of those that its ties take."""
    return np.cumsum(weights) - weights / 2


def as_ints(array: np.ndarray) -> Ints:
    """In the one form that kernels are compiled for. Arrays from polars are read-only, which would be another."""
    return np.require(array, np.int64, ["C", "W"])


def slices(count: int, size: int = 2**20) -> Iterator[slice]:
    """Cut work on long arrays into parts, so that temporaries stay small."""
    return (slice(first, first + size) for first in range(0, count, size))


def packed(items: Iterable[Item], size_of: Callable[[Item], int], most: int) -> list[list[Item]]:
    """Runs of consecutive items whose sizes add up to at most `most`. A larger item is a run by itself."""
    runs: list[list[Item]] = []
    room = -1
    for item in items:
        if (size := size_of(item)) > room:
            runs.append([])
            room = most
        runs[-1].append(item)
        room -= size
    return runs
