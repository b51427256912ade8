"""Tracks as features: whether a place overlaps a set or a state, a signal's mean, and measures of its DNA."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from analysis.methods.observations import distinct
from analysis.methods.sets import as_ones
from attributes import sequence
from attributes.attribute import Attribute
from attributes.compiler import kernel
from attributes.layout import Block
from attributes.track import Ints, Track

Family = Literal["regions", "state", "signal", "methylation", "DNA"]
MEASURES = {"gc": "GC content", "cpg_oe": "CpG observed/expected", "repeats": "repeat content"}
COMPLEMENT = str.maketrans("ACGT", "TGCA")


@dataclass(frozen=True)
class Places:
    """Stretches on the axis of the whole genome. Measuring is fastest where they come in order."""

    starts: Ints
    ends: Ints
    axis: Block
    blocks: list[Block]

    @cached_property
    def parts(self) -> list[tuple[Block, Ints, Ints, Ints]]:
        """For each block that has some: their numbers, and their starts and ends on its own axis."""
        firsts = np.cumsum([0, *(len(block.chroms) for block in self.blocks[:-1])])
        origins = self.axis.origins[firsts]
        owners = np.searchsorted(origins, self.starts, "right") - 1
        groups = np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners))[:-1])
        return [
            (block, rows, self.starts[rows] - origin, self.ends[rows] - origin)
            for block, origin, rows in zip(self.blocks, origins, groups, strict=False)
            if len(rows)
        ]


@dataclass(frozen=True)
class Source:
    """A track, with the one or more features that are measured together from it."""

    attribute: Attribute
    family: Family
    names: list[str]

    @property
    def is_overlap(self) -> bool:
        return self.family in ("regions", "state")

    @cached_property
    def words(self) -> list[str]:
        """Of k-mers. Regions have no strand, so a word stands for its reverse complement too."""
        kind, _, length = (self.attribute.measure or "").partition(":")
        return [word for word in sequence.words(int(length)) if word <= opposite(word)] if kind == "kmers" else []

    def measure(self, places: Places) -> np.ndarray:
        """Shape (features, places), NaN without data."""
        out = np.full((len(self.names), len(places.starts)), np.nan, np.float32)
        if self.is_overlap:
            self.mark_overlaps(places, out)
            return out
        for block, rows, starts, ends in places.parts:
            if not self.words:
                out[0, rows] = block.means(self.attribute, starts, ends)
                continue
            every = sequence.words(len(self.words[0]))
            for part in range(0, len(rows), 2**15):
                some = slice(part, part + 2**15)
                shares = block.measures(self.attribute, starts[some], ends[some])
                for number, word in enumerate(self.words):
                    out[number, rows[some]] = shares[:, [every.index(word), every.index(opposite(word))]].mean(1)
        return out

    def mark_overlaps(self, places: Places, out: np.ndarray) -> None:
        axis, attribute = places.axis, self.attribute
        if self.family == "regions" and (attribute.peaks or not attribute.is_indicator):
            known, sets = axis.extent.take(axis.has(attribute)), [axis.masked(axis.stored(attribute))]
        else:
            known = axis.track(attribute)
            levels = range(len(self.names)) if self.family == "state" else [1]
            sets = [known.take(known.values == level) for level in levels]
        for row, track in zip(out, sets, strict=True):
            mark(track, known, places.starts, places.ends, row)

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
def mark(track: Track, known: Track, starts: Ints, ends: Ints, out: np.ndarray) -> None:
    """Write whether each stretch overlaps a row of `track`, unless it overlaps none of `known`.

    This is `intervals.overlaps` for stretches that are nearly sorted, and many times as fast for them.
    """
    row = here = 0
    for k in range(len(starts)):
        if k == 0 or starts[k] < starts[k - 1]:
            row = int(np.searchsorted(track.ends, starts[k], side="right"))
            here = int(np.searchsorted(known.ends, starts[k], side="right"))
        while row < len(track.ends) and track.ends[row] <= starts[k]:
            row += 1
        while here < len(known.ends) and known.ends[here] <= starts[k]:
            here += 1
        if here < len(known.ends) and known.starts[here] < ends[k]:
            out[k] = row < len(track.ends) and track.starts[row] < ends[k]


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
