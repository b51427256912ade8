"""The segmentations of an analysis as samples of one state model, cut into units block by block."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeVar

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.methods.params import MOST_SAMPLES, SegmentationParams
from analysis.methods.segmentations import compatible
from analysis.stats import units
from analysis.stats.units import Counts, Measures
from analysis.text import words
from attributes import kernels, limits
from attributes.attribute import Attribute
from attributes.errors import InputError, counted, listed
from attributes.layout import BinCost, Block
from attributes.states import TIE, as_states
from attributes.track import Ints, Track, concatenate

Answer = TypeVar("Answer")

MOST_UNITS = 200_000_000
BIN_COST = BinCost(kept=20, passing=110)
CELLS = 4800
"""The longest chromosome is summarised in this many cells, for the views of long stretches."""
PROBES, PROBED_SAMPLES = 20_000, 4
WINDOW_COUNTS = 2**21
"""How many counts a thread holds at once."""


@dataclass
class Sample:
    name: str
    parts: list[Attribute]
    """Usually one. ChromHMM's state-by-line format has a file for each chromosome."""

    def has(self, chrom: str) -> bool:
        return any(chrom in part.spans for part in self.parts)

    @property
    def labels(self) -> frozenset[str]:
        return frozenset(label for part in self.parts for label in part.labels)


@dataclass
class Window:
    """Some units of a block, all those in a stretch that have a sample."""

    units: Ints
    """Unit i starts at i times the bin size on the block's axis."""
    counts: Counts
    """Shape (states, units)."""
    measures: Measures
    pairs: Ints


def samples_of(attributes: list[Attribute]) -> list[Sample]:
    """The samples that some files make. Files that name the same sample, and share no chromosome, are one."""
    groups: dict[str, list[Attribute]] = {}
    for attribute in attributes:
        groups.setdefault(attribute.sample or attribute.name, []).append(attribute)
    taken = {attribute.name for attribute in attributes}
    samples = []
    for name, parts in groups.items():
        chroms = [chrom for part in parts for chrom in part.spans]
        if len(parts) > 1 and len(chroms) == len(set(chroms)):
            samples.append(Sample(parts[0].name if name in taken else name, parts))
        else:
            samples += [Sample(part.name, [part]) for part in parts]
    return samples


def check_crowd(files: list[tuple[str, str | None]]) -> None:
    """Refuse too many samples before any is read."""
    count = sum(not sample for _, sample in files) + len({sample for _, sample in files if sample})
    if count > MOST_SAMPLES:
        raise wrong_number(count)


def wrong_number(samples: int) -> InputError:
    return InputError(f"segmentations: choose from 2 to {MOST_SAMPLES:,} samples, not {samples:,}.")


def on_grid(block: Block, size: int) -> Block:
    """The same chromosomes, each starting at a multiple of `size` and followed by an empty unit."""
    rooms = (-(-block.sizes // size) + 1) * size
    return replace(block, origins=np.cumsum(rooms) - rooms)


class Cohort:
    def __init__(
        self,
        params: SegmentationParams,
        segmentations: list[Attribute],
        work: Work,
        dna: Attribute | None = None,
        *,
        lowest_wins: bool = False,
    ) -> None:
        self.work, self.size, self.lowest_wins = work, params.bin_size, lowest_wins
        self.attributes = attributes = list(map(as_states, segmentations))
        self.samples = samples_of(attributes)
        if not 2 <= len(self.samples) <= MOST_SAMPLES:
            raise wrong_number(len(self.samples))
        self.blocks = [on_grid(block, self.size) for block in work.layout.blocks]
        self.cell_size = self.size * max(1, max(work.layout.sizes.values()) // (self.size * CELLS))
        lengths = [int(block.sizes.sum()) // self.size for block in self.blocks]
        if sum(lengths) > MOST_UNITS:
            raise InputError(
                f"Bins of {words.bases(self.size)} cut the genome into {sum(lengths):,}, which is too many. Choose a "
                "larger bin_size, or fewer chromosomes."
            )
        work.layout.require_room(attributes, self.size, BIN_COST, work.threads)
        compatible.require_one_assembly([*attributes, dna] if dna else attributes, work.layout.genome)
        if not params.trust_labels:
            self.require_one_model()
        self.labels = compatible.in_order({label for attribute in attributes for label in attribute.labels})
        if len(self.labels) > limits.STATES:
            raise InputError(f"Together these segmentations have more than {limits.STATES} states. Use one model.")
        self.codes = {
            attribute.name: np.array([self.labels.index(label) for label in attribute.labels], float)
            for attribute in attributes
            if list(attribute.labels) != self.labels
        }
        """By name, for those that number their states otherwise."""
        if not params.trust_labels and compatible.are_bare_numbers(self.labels):
            compatible.require_same_meanings(self.probed(), [sample.name for sample in self.samples], self.labels)
        surveys = self.each_block(self.survey, "Cutting segments into bins", 0, 0.1)
        calls, off_grid, borders = (np.sum(parts, axis=0) for parts in zip(*surveys, strict=True))
        self.unlike = units.unlikeness(borders)
        self.calls: Ints = calls
        """Shape (samples, states): the units in each state."""
        self.off_grid: Ints = off_grid
        """For each sample, the segments that start or end inside a unit."""
        if not self.calls.any():
            raise InputError("No sample has a state in what is left. Check chromosomes, include and exclude.")
        self.shares = self.calls.sum(axis=0) / self.calls.sum()

    def probed(self) -> Ints:
        """Shape (samples, places): each sample's state, or -1, in the middles of evenly spread segments of some."""
        count = PROBES // len(self.blocks) // min(len(self.samples), PROBED_SAMPLES) + 1

        def on_block(block: Block) -> Ints:
            guides = (self.segments(block, sample) for sample in self.samples[:PROBED_SAMPLES])
            picked = concatenate(track.take(slice(None, None, track.rows // count + 1)) for track in guides)
            middles = np.sort((picked.starts + picked.ends) // 2)
            states = [kernels.means(self.segments(block, sample), middles, middles + 1) for sample in self.samples]
            return np.nan_to_num(np.array(states), nan=-1).astype(np.int16)

        return np.hstack(self.work.map(on_block, self.blocks))

    def require_one_model(self) -> None:
        compatible.require_same_origin([part for sample in self.samples for part in sample.parts])
        if len({sample.labels for sample in self.samples}) == 1:
            return
        usages: dict[str, compatible.Usage] = {}
        for sample in self.samples:
            usages[sample.name] = Counter()
            for part in sample.parts:
                rows = np.bincount(part.track.defined().values.astype(np.int64), minlength=len(part.labels))
                usages[sample.name].update(dict(zip(part.labels, rows.tolist(), strict=True)))
        compatible.require_one_model({name: +usage for name, usage in usages.items() if +usage})

    def each_block(self, task: Callable[[Block], Answer], stage: str, begun: float, ended: float) -> list[Answer]:
        """Each block's answer, made on threads, with progress from the share `begun` to the share `ended`."""
        started = count()

        def step(block: Block) -> Answer:
            self.work.progress(begun + (ended - begun) * next(started) / len(self.blocks), stage)
            return task(block)

        return self.work.map(step, self.blocks)

    def segments(self, block: Block, sample: Sample) -> Track:
        """A sample's rows on a block's axis, unmasked, with its states numbered as in `labels`."""
        tracks = []
        for part in sample.parts:
            track, codes = block.stored(part).defined(), self.codes.get(part.name)
            if codes is not None:
                track = track._replace(values=codes.take(track.values.astype(np.int64)))
            tracks.append(track)
        if len(tracks) == 1:
            return tracks[0]
        return (track := concatenate(tracks)).take(np.argsort(track.starts))

    def runs(self, block: Block, segments: Track) -> Track:
        return units.unit_runs(block.masked(segments), self.size, len(self.labels), self.lowest_wins)

    def survey(self, block: Block) -> tuple[Ints, Ints, Ints]:
        """A block's part of `calls` and of `off_grid`, and how often each state is followed by each other."""
        states, off_grid = len(self.labels), []
        calls, borders = np.zeros((len(self.samples), states), np.int64), np.zeros((states, states), np.int64)
        for sample, its_calls in zip(self.samples, calls, strict=True):
            units.add_up(self.runs(block, segments := self.segments(block, sample)), its_calls, borders)
            off_grid.append(units.off_grid(segments, self.size, block.extent.ends))
        return calls, np.array(off_grid), borders

    def switches(self, block: Block, some: list[Sample] | None = None) -> Ints:
        """The switches of some samples, or of all, sorted."""
        runs = (self.runs(block, self.segments(block, sample)) for sample in some or self.samples)
        switches = np.concatenate([units.switches_of(track, number) for number, track in enumerate(runs)])
        switches.sort()
        return switches

    def windows(self, switches: Ints, min_count: int = 1) -> Iterator[Window]:
        before = np.zeros(len(self.labels), np.int16)
        done = first = 0
        while done < len(switches):
            if not before.any():
                first = int(switches[done] >> units.UNIT_SHIFT)
            stop = min(first + max(WINDOW_COUNTS // len(self.labels), 1), int(switches[-1] >> units.UNIT_SHIFT) + 1)
            reach = int(np.searchsorted(switches, stop << units.UNIT_SHIFT))
            counts = units.count_states(switches[done:reach], first, stop, before)
            apart, pairs = units.paired(switches[done:reach], first, stop, before, self.unlike)
            before, kept = counts[:, -1].copy(), np.flatnonzero(counts.max(axis=0))
            if len(kept):
                counts = counts if len(kept) == stop - first else counts.take(kept, axis=1)
                measures = units.measure(counts, apart[kept], min_count, self.shares, len(self.samples))
                yield Window(first + kept, counts, measures, pairs)
            done, first = reach, stop

    def stretches(self, block: Block, firsts: Ints, stops: Ints) -> tuple[Ints, Ints]:
        """Runs of units as bases on the block's axis. A chromosome's last unit is cut at its end."""
        starts = firsts * self.size
        return starts, np.minimum(stops * self.size, block.extent.ends[block.chrom_of(starts)])

    @property
    def dominant_labels(self) -> list[str]:
        """The states, and then the word for a tie between them."""
        return [*self.labels, words.unused(TIE, self.labels)]

    def input_table(self) -> pl.DataFrame:
        """Which inputs make up each sample, for the locus view."""
        return pl.DataFrame([{"sample": s.name, "input": part.name} for s in self.samples for part in s.parts])

    def notes(self) -> list[str]:
        return [*self.missing_chromosomes(), *self.oddities()]

    def missing_chromosomes(self) -> Iterator[str]:
        lacked: dict[tuple[str, ...], list[str]] = {}
        for chrom in self.work.layout.chroms:
            if 0 < len(names := tuple(s.name for s in self.samples if not s.has(chrom))) < len(self.samples):
                lacked.setdefault(names, []).append(chrom)
        for names, chroms in list(lacked.items())[:5]:
            yield (
                f"{listed(chroms)}: no data in {len(names):,} of the {len(self.samples):,} samples "
                f"({listed(list(names))}). Only the others count there, so variability tends to be lower."
            )
        if rest := sum(len(chroms) for chroms in list(lacked.values())[5:]):
            yield f"Some samples also lack {counted(rest, 'more sequence')}."

    def oddities(self) -> Iterator[str]:
        names = np.array([sample.name for sample in self.samples], object)
        if self.off_grid.any():
            yield (
                f"Off the {words.bases(self.size)} grid: {counted(int(self.off_grid.sum()), 'segment')} in "
                f"{listed(list(names[self.off_grid > 0]))}. A bin takes the state that covers most of it."
            )
        if merged := [sample.name for sample in self.samples if len(sample.parts) > 1]:
            yield f"Files of one sample on different chromosomes were joined: {listed(merged)}."
        if fewer := [sample.name for sample in self.samples if len(sample.labels) < len(self.labels)]:
            yield (
                f"Not all {len(self.labels)} states occur in {listed(fewer)}. The labels were taken to mean the same "
                "in every sample."
            )
