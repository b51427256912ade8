"""Tracks as features: whether a place overlaps a set or a state, a signal's mean, and measures of its DNA."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from analysis.kinds.characterize.outputs import OVERLAPS
from analysis.methods.observations import distinct
from analysis.methods.sets import as_ones
from attributes import sequence
from attributes.attribute import Attribute
from attributes.compiler import kernel
from attributes.layout import Block
from attributes.track import Ints, Track, slices

Family = Literal["regions", "state", "signal", "methylation", "DNA"]
MEASURES = {"gc": "GC content", "cpg_oe": "CpG observed/expected", "repeats": "repeat content"}
BEYOND_ALL = 2**62
COMPLEMENT = str.maketrans("ACGT", "TGCA")


class Places:
    """Stretches on the axis of the whole genome, held by start. `order` has the numbers that they came with."""

    def __init__(self, starts: Ints, ends: Ints, axis: Block, blocks: list[Block]) -> None:
        self.order = np.argsort(starts, kind="stable")
        self.starts, self.ends, self.axis, self.blocks = starts[self.order], ends[self.order], axis, blocks
        self.rows = np.vstack([np.column_stack([self.starts, self.ends, self.order]), [BEYOND_ALL, 0, 0]])
        """The same side by side, so that a look at one stretch waits for memory only once."""
        self.step_bits = (2 * int(axis.extent.ends[-1]) // len(starts)).bit_length()
        steps = np.arange(0, axis.extent.ends[-1] + 1, 1 << self.step_bits)
        self.firsts = np.maximum.accumulate(self.ends).searchsorted(steps, "right").astype(np.int32)
        """For each step of the axis, the first stretch that ends beyond its start."""

    def parts(self) -> Iterator[tuple[Block, Ints, Ints, Ints]]:
        """For each block that has some: their numbers, and their starts and ends on its own axis."""
        origins = self.axis.origins[np.cumsum([0, *(len(block.chroms) for block in self.blocks[:-1])])]
        bounds = np.append(self.starts.searchsorted(origins), len(self.starts))
        for block, origin, here in zip(self.blocks, origins, map(slice, bounds, bounds[1:]), strict=True):
            if here.stop > here.start:
                yield block, self.order[here], self.starts[here] - origin, self.ends[here] - origin

    def mark(self, track: Track, value: float, out: np.ndarray) -> None:
        """Write the value for those that overlap a row of the track."""
        mark_sorted(track, self.firsts[track.starts >> self.step_bits], self.rows, value, out)


@dataclass(frozen=True)
class Source:
    """A track, with the one or more features that are measured together from it."""

    attribute: Attribute
    family: Family
    names: list[str]

    @property
    def is_overlap(self) -> bool:
        return self.family in OVERLAPS

    @cached_property
    def words(self) -> list[str]:
        """Of k-mers. Regions have no strand, so a word stands for its reverse complement too."""
        kind, _, length = (self.attribute.measure or "").partition(":")
        return [word for word in sequence.words(int(length)) if word <= opposite(word)] if kind == "kmers" else []

    def measure(self, places: Places) -> np.ndarray:
        """Shape (features, places), NaN without data."""
        if self.is_overlap:
            return self.overlaps(places)
        out = np.full((len(self.names), len(places.starts)), np.nan, np.float32)
        for block, rows, starts, ends in places.parts():
            if not self.words:
                out[0, rows] = block.means(self.attribute, starts, ends)
                continue
            every = sequence.words(len(self.words[0]))
            for some in slices(len(rows), 2**15):
                shares = block.measures(self.attribute, starts[some], ends[some])
                for number, word in enumerate(self.words):
                    out[number, rows[some]] = shares[:, [every.index(word), every.index(opposite(word))]].mean(1)
        return out

    def overlaps(self, places: Places) -> np.ndarray:
        axis, attribute = places.axis, self.attribute
        if self.family == "regions" and (attribute.peaks or not attribute.is_indicator):
            known, sets = axis.extent.take(axis.has(attribute)), [axis.masked(axis.stored(attribute))]
        else:
            known = axis.track(attribute)
            levels = range(len(self.names)) if self.family == "state" else [1]
            sets = [known.take(known.values == level) for level in levels]
        out = np.zeros((len(sets), len(places.starts)), np.float32)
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
        return as_ones(attribute) if self.is_overlap else attribute


def opposite(word: str) -> str:
    return word.translate(COMPLEMENT)[::-1]


@kernel
def mark_sorted(track: Track, firsts: np.ndarray, places: Ints, value: float, out: np.ndarray) -> None:
    """`intervals.overlaps` for `Places.rows`, of which no row of the track overlaps one before its `firsts`."""
    # This pass has no branch, so the processor fetches many places at once.
    near, count = np.empty(len(firsts), np.int64), 0
    for row in range(len(firsts)):
        near[count] = row
        count += places[firsts[row], 0] < track.ends[row]
    at = 0
    for row in near[:count]:
        start, end, at = track.starts[row], track.ends[row], max(at, firsts[row])
        while places[at, 0] < end:
            if places[at, 1] > start:
                out[places[at, 2]] = value
            at += 1


def sources_of(tracks: list[Attribute], kmers: int) -> list[Source]:
    """No two features have the same name."""
    sources = [source for track in tracks for source in parts_of(track, kmers)]
    names = iter(distinct([name for source in sources for name in source.names]))
    return [replace(source, names=[next(names) for _ in source.names]) for source in sources]


def parts_of(track: Attribute, kmers: int) -> list[Source]:
    if track.kind == "states":
        return [Source(track, "state", [f"{track.name} {label}" for label in track.labels])]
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
