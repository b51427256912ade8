"""What counts as one observation of a pair: a piece of its collection, a bin or a region."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from threading import Lock
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from analysis.stats import ranks
from analysis.stats.correlation import Observations
from attributes import kernels, sequence
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.intervals import union
from attributes.layout import Block, Layout
from attributes.sites import Sites
from attributes.track import Floats, Ints, Track, concatenate

RankedWithin = Literal["part", "chromosome"]

PART_OBSERVATIONS = 400_000
KEPT_OBSERVATIONS = 4_000_000
KEPT_BYTES = {"piece": 2**28, "bin": 2**30, "region": 2**30}


class Measured(NamedTuple):
    """One attribute's pieces, bins or regions."""

    track: Track
    filled: Floats | None
    """The bases with data in each, unless all are full."""


@dataclass(frozen=True)
class Observed:
    """A pair's observations on one part of the genome."""

    number: int
    """Of the part."""
    block: Block
    offset: int
    """Where the block begins on the axis of all chromosomes."""
    observations: Observations
    """Bins and regions stand as single bases at their middles, so that each is in a window wholly or not at all."""
    bases: int
    """That the observations span."""
    filled: int
    """Those of them with data: in each bin or region, as many as the track with fewer has."""
    controls: tuple[Floats, ...] = ()

    @property
    def columns(self) -> tuple[Floats, ...]:
        return self.observations.x, self.observations.y, *self.controls

    def with_columns(self, x: Floats, y: Floats, *controls: Floats) -> "Observed":
        return replace(self, observations=self.observations._replace(x=x, y=y), controls=controls)

    def take(self, which: np.ndarray) -> "Observed":
        controls = tuple(column[which] for column in self.controls)
        return replace(self, observations=self.observations.take(which), controls=controls)


@dataclass
class Observer:
    layout: Layout
    bin_size: int | None = None
    regions: Attribute | None = None
    by_piece: bool = False
    spearman: bool = False
    controls: Sequence[Attribute] = ()

    def __post_init__(self) -> None:
        self.sites = Sites(self.bin_size, self.regions)
        self.part_observations = PART_OBSERVATIONS
        self.names = pl.Series(self.layout.chroms, dtype=pl.String)
        self.origins = np.cumsum([0, *(size + 1 for size in self.layout.sizes.values())])
        """Where each chromosome begins on one axis for all."""
        self.kept: dict[tuple[Attribute, range], Measured] = {}
        self.codes: dict[tuple[Attribute, range, RankedWithin], np.ndarray] = {}
        self.kept_bytes = 0
        self.grids: dict[range, Track] = {}
        self.blocks: dict[range, Block] = {}
        self.locks: dict[tuple[Attribute, range], Lock] = {}

    @property
    def by_length(self) -> bool:
        """Whether observations weigh their length, which for bins and regions is 1."""
        return not self.by_piece or self.noun != "piece"

    @property
    def noun(self) -> str:
        """What an observation is called."""
        return "bin" if self.bin_size else "region" if self.regions else "piece"

    def require_fit(self, attribute: Attribute) -> None:
        if attribute.kind == "sequence":
            sequence.require_single(attribute)
            if self.noun == "piece":
                raise InputError(
                    f"{attribute.name} is DNA, which is measured over bins or regions. Set bin_size or regions."
                )

    def expected(self, *attributes: Attribute) -> int:
        """Roughly how many observations there will be."""
        if self.regions:
            return self.sites.region_rows.height
        return (
            int(self.origins[-1]) // self.bin_size if self.bin_size else sum(signal.track.rows for signal in attributes)
        )

    def parts(self, observations: int) -> list[range]:
        """Runs of the layout's blocks, as few as keep each small. The number of parts changes no result."""
        count, stride = len(self.layout.blocks), 1
        while stride < count and 2 * stride * observations <= self.part_observations * count:
            stride *= 2
        stride = count if observations <= self.part_observations else stride
        return [range(first, min(first + stride, count)) for first in range(0, count, stride)]

    def offset(self, index: int) -> int:
        return int(self.origins[self.layout.block_firsts[index]])

    def block(self, part: range) -> Block:
        if part not in self.blocks:
            members = self.layout.blocks[part.start : part.stop]
            self.blocks[part] = replace(
                members[0],
                chroms=[chrom for member in members for chrom in member.chroms],
                origins=self.origins[self.layout.block_firsts[part.start] : self.layout.block_firsts[part.stop]]
                - self.offset(part.start),
                sizes=np.concatenate([member.sizes for member in members]),
                known=np.concatenate([member.known for member in members]),
            )
        return self.blocks[part]

    def observe(
        self, a: Attribute, b: Attribute, number: int, part: range, coded: RankedWithin | None = None
    ) -> Observed:
        enders = [a, b, *filter(None, [self.regions])]
        block = self.block(part).ending_with(*enders)
        attributes = a, b, *self.controls
        measured = [self.track(attribute, part, block, enders) for attribute in attributes]
        tracks = [track for track, _ in measured]
        if coded:
            tracks = [
                self.coded(attribute, part, track, coded) for attribute, track in zip(attributes, tracks, strict=True)
            ]
        tracks += [track._replace(values=filled) for track, filled in measured[:2] if filled is not None]
        starts, ends, columns = over_regions(tracks) if self.regions else collection(tracks)
        columns, partly_filled = columns[: len(attributes)], columns[len(attributes) :]
        if self.noun != "piece" and block is not self.block(part):
            ends = np.minimum(ends, np.repeat(block.extent.ends, block.counts(starts)))
        share = (
            reduce(np.minimum, partly_filled, ends - starts).sum() / max((ends - starts).sum(), 1)
            if partly_filled
            else 1
        )
        if self.regions:
            bases = union(starts, ends).bases
            order = np.argsort((starts + ends) // 2, kind="stable")
            starts, ends, columns = starts[order], ends[order], [column[order] for column in columns]
        else:
            bases = int(ends.sum() - starts.sum())
        if self.noun != "piece":
            starts = (starts + ends) >> 1
            ends = starts + 1
        x, y, *controls = columns
        return Observed(
            number,
            block,
            self.offset(part.start),
            Observations(starts, ends, x, y),
            bases,
            round(share * bases),
            (*controls,),
        )

    def coded(self, attribute: Attribute, part: range, track: Track, within: RankedWithin) -> Track:
        """The track with whole numbers in the order of its values, or of its chromosomes and values, for ranking."""
        is_kept = (attribute, part) in self.kept and self.kept[attribute, part].track is track
        known = self.codes.get((attribute, part, within)) if is_kept else None
        if known is None:
            firsts = [0]
            if within == "chromosome":
                firsts = np.searchsorted(track.starts, self.block(part).origins).tolist()
            known = ranks.codes(track.values, np.array(firsts))
            if is_kept:
                self.codes[attribute, part, within] = known
        return track._replace(values=np.where(known < 0, np.nan, known))

    def prepare(self, attribute: Attribute) -> None:
        """Take an attribute's means ahead of its pairs, so that threads need not wait for one another."""
        if self.noun != "piece" and self.expected() <= KEPT_OBSERVATIONS:
            for part in self.parts(self.expected()):
                self.track(attribute, part, self.block(part), [])

    def track(self, attribute: Attribute, part: range, block: Block, enders: list[Attribute]) -> Measured:
        """An attribute's pieces, bins or regions on a part. They are kept for other pairs where that is cheap."""
        # Zero gaps go on to the chromosome's end, which without a genome is the pair's own.
        filled = attribute.gaps == "zero" and attribute not in self.controls
        if filled and block is not self.block(part):
            return self.measured(attribute, part, enders)
        with self.locks.setdefault((attribute, part), Lock()):
            if (measured := self.kept.get((attribute, part))) is None:
                track, bases = self.measured(attribute, part, [])
                measured = Measured(track := self.on_shared_grid(track, part), bases)
                shared = attribute.track.starts, self.grids.get(part, attribute.track).starts
                size = track.rows * (8 if any(np.may_share_memory(track.starts, starts) for starts in shared) else 24)
                size += 0 if bases is None else bases.nbytes
                if self.expected(attribute) <= KEPT_OBSERVATIONS and self.kept_bytes + size <= KEPT_BYTES[self.noun]:
                    self.kept[attribute, part] = measured
                    self.kept_bytes += size
        return measured

    def on_shared_grid(self, track: Track, part: range) -> Track:
        """The track, on another's starts and ends if they are equal. That saves memory, and collecting the two."""
        if track.rows > self.part_observations:
            return track
        grid = self.grids.setdefault(part, track)
        if np.array_equal(grid.starts, track.starts) and np.array_equal(grid.ends, track.ends):
            return grid._replace(values=track.values)
        return track

    def measured(self, attribute: Attribute, part: range, enders: list[Attribute]) -> Measured:
        tracks, filled = [], []
        for index in part:
            whole = self.layout.blocks[index]
            block = whole.ending_with(*enders) if enders else whole
            if self.noun == "piece":
                track = block.track(attribute)
            else:
                track, bases = self.sites.counted_means(block, attribute)
                if self.bin_size and (lacking := np.isnan(track.values)).any():
                    track, bases = track.take(~lacking), bases[~lacking]
                filled.append(bases)
            shift = self.offset(index) - self.offset(part.start)
            tracks.append(Track(track.starts + shift, track.ends + shift, track.values) if shift else track)
        track = tracks[0] if len(tracks) == 1 else concatenate(tracks)
        is_full = not filled or sum(bases.sum() for bases in filled) == track.bases
        return Measured(track, None if is_full else np.concatenate(filled))


def collection(tracks: list[Track]) -> tuple[Ints, Ints, list[Floats]]:
    """The pieces on which every track has one value."""
    first = tracks[0]
    if all(is_same_view(track.starts, first.starts) and is_same_view(track.ends, first.ends) for track in tracks):
        return first.starts, first.ends, [track.values for track in tracks]
    starts, ends, *columns = kernels.collect(first, tracks[1])
    for track in tracks[2:]:
        starts, ends, numbers, values = kernels.collect(Track(starts, ends, np.arange(len(starts), dtype=float)), track)
        columns = [*(column[numbers.astype(np.int64)] for column in columns), values]
    return starts, ends, columns


def is_same_view(a: Ints, b: Ints) -> bool:
    return a is b or a.__array_interface__ == b.__array_interface__


def over_regions(tracks: list[Track]) -> tuple[Ints, Ints, list[Floats]]:
    """The regions in which every track has data."""
    used = np.all([np.isfinite(track.values) for track in tracks], 0)
    return tracks[0].starts[used], tracks[0].ends[used], [track.values[used] for track in tracks]
