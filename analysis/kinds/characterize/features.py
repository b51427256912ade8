"""Tracks as features: whether a place overlaps a set or a state, a signal's mean, and measures of its DNA."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from analysis.kinds.characterize.outputs import OVERLAPS
from analysis.methods.observations import column_names, distinct
from analysis.methods.sets import as_ones
from attributes import sequence
from attributes.attribute import Attribute
from attributes.compiler import kernel
from attributes.layout import Block, Layout
from attributes.sequence import opposite
from attributes.track import Ints, Track, slices

Family = Literal["regions", "state", "signal", "methylation", "DNA"]
MEASURES = {"gc": "GC content", "cpg_oe": "CpG observed/expected", "repeats": "repeat content"}
BEYOND_ALL = 2**62
WIDE = 10_000
"""Bases. Nearly any place this long overlaps a common feature, so only how much of it is covered tells them apart."""


def are_wide(regions: pl.DataFrame) -> bool:
    return bool(np.median(regions["end"] - regions["start"]) >= WIDE)


def whole_axis(layout: Layout) -> Block:
    """All chromosomes as one block, with the masks."""
    first = layout.blocks[0]
    return replace(layout.axis(), include=first.include, exclude=first.exclude, unsequenced=first.unsequenced)


class Places:
    """Stretches on the axis of the whole genome."""

    def __init__(self, starts: Ints, ends: Ints, layout: Layout) -> None:
        self.count, self.layout, self.axis = len(starts), layout, whole_axis(layout)
        order = np.argsort(starts, kind="stable")
        self.rows = np.vstack([np.column_stack([starts[order], ends[order], order]), [BEYOND_ALL, 0, 0]])
        """By start: its start, end and number side by side, so that a look at one waits for memory only once."""
        self.step_bits = (int(self.axis.extent.ends[-1]) // self.count).bit_length()
        steps = np.arange(0, self.axis.extent.ends[-1] + 1, 1 << self.step_bits)
        self.firsts = np.maximum.accumulate(ends[order]).searchsorted(steps, "right").astype(np.int32)
        """For each step of the axis, the first stretch that ends beyond its start."""

    def parts(self) -> Iterator[tuple[Block, Ints, Ints, Ints]]:
        """For each block that has some: their numbers, and their starts and ends on its own axis."""
        origins = self.layout.block_origins
        bounds = [*self.rows[:, 0].searchsorted(origins), self.count]
        for block, origin, (first, stop) in zip(self.layout.blocks, origins, pairwise(bounds), strict=True):
            if stop > first:
                starts, ends, numbers = self.rows[first:stop].T
                yield block, numbers, starts - origin, ends - origin

    def mark(self, track: Track, value: float, out: np.ndarray) -> None:
        """Write the value for those that overlap a row of the track."""
        mark_sorted(track, self.firsts[track.starts >> self.step_bits], self.rows, value, out)


@dataclass(frozen=True)
class Source:
    """A track, with the one or more features that are measured together from it."""

    attribute: Attribute
    family: Family
    names: list[str]
    is_coverage: bool = False
    """Whether a set or state is measured by the share of a place's bases in it."""

    @property
    def is_overlap(self) -> bool:
        return self.family in OVERLAPS and not self.is_coverage

    @cached_property
    def words(self) -> list[str]:
        """Of k-mers. Regions have no strand, so a word stands for its reverse complement too."""
        kind, _, length = (self.attribute.measure or "").partition(":")
        return [word for word in sequence.words(int(length)) if word <= opposite(word)] if kind == "kmers" else []

    def measure(self, places: Places) -> np.ndarray:
        """Shape (features, places), NaN without data."""
        if self.is_overlap:
            return self.overlaps(places)
        out = np.full((len(self.names), places.count), np.nan, np.float32)
        if not self.words:
            for number, row in enumerate(out):
                signal = self.as_signal(number)
                for block, rows, starts, ends in places.parts():
                    row[rows] = block.means(signal, starts, ends)
            return out
        for block, rows, starts, ends in places.parts():
            every = sequence.words(len(self.words[0]))
            for some in slices(len(rows), 2**15):
                shares = block.measures(self.attribute, starts[some], ends[some])
                for number, word in enumerate(self.words):
                    out[number, rows[some]] = shares[:, [every.index(word), every.index(opposite(word))]].mean(1)
        return out

    def overlaps(self, places: Places) -> np.ndarray:
        axis, attribute = places.axis, self.attribute
        out = np.zeros((len(self.names), places.count), np.float32)
        if self.family == "regions" and (attribute.peaks or not attribute.is_indicator):
            sets = [axis.masked(axis.stored(attribute))]
            if not (has := axis.has(attribute)).all():
                places.mark(axis.extent.take(~has), np.nan, out[0])
        else:
            known = axis.track(attribute)
            levels = range(len(self.names)) if self.family == "state" else [1]
            sets = [known.take(known.values == level) for level in levels]
            if known.bases < axis.extent.bases:
                out[0] = np.nan
                places.mark(known, 0.0, out[0])
                out[1:] = out[0]
        for row, track in zip(out, sets, strict=True):
            places.mark(track, 1.0, row)
        return out

    def as_signal(self, number: int) -> Attribute:
        """One of the features as a track whose mean can be drawn."""
        attribute = self.attribute
        if self.family == "state":
            values = np.where(np.isnan(attribute.track.values), np.nan, attribute.track.values == number)
            return replace(attribute, kind="signal", labels=(), track=attribute.track._replace(values=values))
        if self.words:
            return replace(attribute, measure=f"pattern:{self.words[number]}")
        return as_ones(attribute) if self.family == "regions" else attribute


@kernel
def mark_sorted(track: Track, firsts: np.ndarray, places: Ints, value: float, out: np.ndarray) -> None:
    """`intervals.overlaps` for `Places.rows`, of which no row of the track overlaps one before its `firsts`."""
    # Both passes count in place of a branch, which the processor would often guess wrong.
    near, count = np.empty(len(firsts), np.int64), 0
    for row in range(len(firsts)):
        near[count] = row
        count += places[firsts[row], 0] < track.ends[row]
    hits, found, at = np.empty(len(places), np.uint32), np.uint64(0), np.uint64(0)
    for row in near[:count]:
        start, end, at = track.starts[row], track.ends[row], max(at, np.uint64(firsts[row]))
        while places[at, 0] < end:
            hits[found] = places[at, 2]
            found += np.uint64(places[at, 1] > start)
            at += np.uint64(1)
    for number in hits[:found]:
        out[number] = value


def sources_of(tracks: list[Attribute], kmers: int) -> list[Source]:
    """No two features have the same name."""
    sources = [source for track in tracks for source in parts_of(track, kmers)]
    names = iter(distinct([name for source in sources for name in source.names]))
    return [replace(source, names=[next(names) for _ in source.names]) for source in sources]


def by_coverage_if_common(source: Source, controls: Places) -> Source:
    """For wide regions. A set that most controls miss is told best by overlap, as a gene that has a peak is."""
    if not source.is_overlap:
        return source
    found = source.overlaps(controls)
    return replace(source, is_coverage=bool((2 * (found == 1).sum(1) > np.isfinite(found).sum(1)).any()))


def parts_of(track: Attribute, kmers: int) -> list[Source]:
    if track.kind == "states":
        return [Source(track, "state", column_names(track))]
    if track.kind != "sequence":
        family: Family = "methylation" if track.type == "methylation" else "regions" if track.is_set else "signal"
        return [Source(track, family, [track.name])]
    measures = [*MEASURES, *([f"kmers:{kmers}"] if kmers else [])]
    sources = []
    for measure in measures if track.measure in (None, "gc") else [track.measure or ""]:
        source = Source(replace(track, measure=measure), "DNA", [MEASURES.get(measure, measure.replace(":", " "))])
        pairs = [f"k-mer {'/'.join(dict.fromkeys([word, opposite(word)]))}" for word in source.words]
        sources.append(replace(source, names=pairs or source.names))
    return sources
