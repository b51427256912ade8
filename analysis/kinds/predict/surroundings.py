"""The columns that a gap is predicted from: the target's own neighbours, and features that may be missing.

A measured site has close neighbours and a site in a gap does not, so a model that was tested on the first would
disappoint on the second. Each measured site therefore borrows the gap of a random missing one that is as crowded: that
many sites on its left and right are hidden from it. Features are hidden too, until they are missing as often as they
are in the gaps.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.engine.work import Work
from analysis.methods.observations import Features, distinct
from attributes.attribute import Attribute
from attributes.layout import Block
from attributes.track import Floats, Ints, Track

NEAREST = 2
SPANS = (8, 64)
FAR = 10**7
"""The distance to a neighbour that does not exist."""
ALL = 2**40
"""As many sites as there are up to a chromosome's end."""
CROWD, ALIKE = 16, 0.02
"""Crowding is the span of so many sites on each side. It is alike within this share of the missing sites."""
SURVEYED = 100_000
EVEN = 1.01
"""Sites are evenly spaced if nine in ten of their spacings are within this ratio."""
BASELINE = "mean of four neighbours"
PER_SIDE = [
    *(f"{what} {rank + 1}" for rank in range(NEAREST) for what in ("neighbour", "log distance")),
    *(f"mean of {span}" for span in SPANS),
]
NEIGHBOUR_COLUMNS = [
    *(f"{side} {name}" for side in ("left", "right") for name in PER_SIDE),
    BASELINE,
    "mean of four, by nearness",
    "log spacing of sites",
]


@dataclass(frozen=True)
class Line:
    """A block's sites, measured or not, in order."""

    starts: Ints
    reach: Ints
    """The furthest end so far."""
    known: Ints
    """How many measured sites come before each, and then their number."""
    measured: Track

    @classmethod
    def of(cls, measured: Track, gaps: Track) -> "Line":
        starts = np.append(measured.starts, gaps.starts)
        order = np.argsort(starts, kind="stable")
        reach = np.maximum.accumulate(np.append(measured.ends, gaps.ends)[order])
        return cls(starts[order], reach, np.append(0, np.cumsum(order < measured.rows)), measured)

    def around(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """The sites before the first number lie wholly left of a stretch, and those from the second on wholly right."""
        return np.searchsorted(self.reach, starts, "right"), np.searchsorted(self.starts, ends)

    def chromosome(self, block: Block, starts: Ints) -> tuple[Ints, Ints]:
        """The first measured site on each place's chromosome, and the one after its last."""
        chroms = block.chrom_of(starts)
        firsts, stops = (np.searchsorted(self.measured.starts, edges) for edges in block.extent[:2])
        return firsts[chroms], stops[chroms]

    def gap_sizes(self, block: Block, gaps: Track) -> Ints:
        """Shape (gaps, 2): the missing sites between each and the next measured one on its left, and on its right."""
        (left, right), (first, stop) = self.around(*gaps[:2]), self.chromosome(block, gaps.starts)
        before, after = self.known[left], self.known[right]
        on_left = np.where(before > first, left - np.searchsorted(self.known, before), ALL)
        on_right = np.where(after < stop, np.searchsorted(self.known, after, "right") - 1 - right, ALL)
        return np.column_stack([on_left, on_right])

    def neighbours(self, block: Block, starts: Ints, ends: Ints, hidden: Ints, usual: float) -> Floats:
        """`NEIGHBOUR_COLUMNS` but the last, past the `hidden` sites on each side. A missing neighbour is `usual`."""
        (left, right), (first, stop) = self.around(starts, ends), self.chromosome(block, starts)
        measured, last = self.measured, len(self.starts)
        # One more value, which those without a neighbour can point at.
        values, places = np.append(measured.values, usual), np.append(measured.starts, 0)
        sums = np.append(0, np.cumsum(measured.values))
        before = self.known[np.maximum(left - hidden[:, 0], 0)].clip(first, stop)
        after = self.known[np.minimum(right + hidden[:, 1], last)].clip(first, stop)
        columns, nearest = [], []
        for edge, step in ((before, -1), (after, 1)):
            for rank in range(NEAREST):
                index = edge + step * rank - (step < 0)
                exists = (index >= first) & (index < stop)
                index = np.where(exists, index, -1)
                distance = np.where(exists, np.abs(places[index] - starts).clip(1, FAR), FAR)
                columns += [values[index], np.log(distance)]
                nearest.append((values[index], exists, exists / distance))
            for span in SPANS:
                far = (edge + step * span).clip(first, stop)
                columns.append(mean(sums[far] - sums[edge], far - edge, usual))
        near, *weightings = np.transpose(nearest, (1, 0, 2))
        columns += [mean((near * weights).sum(0), weights.sum(0), usual) for weights in weightings]
        return np.column_stack(columns)

    def span(self, starts: Ints, ends: Ints, sites: int) -> Ints:
        """The bases that so many sites on each side of a stretch span, whether they are measured or not."""
        left, right = self.around(starts, ends)
        ends = self.starts[np.minimum(right + sites, len(self.starts) - 1)]
        return (ends - self.starts[np.maximum(left - sites - 1, 0)]).clip(1, FAR)


def mean(sums: Floats, weights: np.ndarray, otherwise: float) -> Floats:
    return np.divide(sums, weights, out=np.full(len(sums), otherwise), where=weights != 0)


@dataclass(frozen=True)
class Surroundings(Features):
    """The features' columns with their means where they lack data, a mark for each that does, and the neighbours."""

    sites: dict[str, tuple[Track, Track]]
    """By a block's first chromosome: its measured sites and its gaps."""
    gap_sizes: Ints
    gap_spans: Ints
    """These two describe a sample of the missing sites, from the most crowded to the least."""
    usual: float
    is_even: bool
    """If so, their spacing is a constant. It would vary only at a few edges, on which a linear model runs wild."""
    means: Floats
    lacking: Floats
    """Shape (2, attributes): the share of measured sites, and of gaps, at which each has no data."""
    seed: int
    in_gaps: bool = False
    """Whether the sites are the real gaps, around which nothing needs hiding."""

    @classmethod
    def of(cls, attributes: list[Attribute], measured: list[Track], gaps: list[Track], work: Work) -> "Surroundings":
        plain, blocks = Features(attributes), work.layout.blocks
        steps = [sum(track.rows for track in tracks) // SURVEYED + 1 for tracks in (measured, gaps)]

        def survey(index: int) -> tuple[Floats, Floats, Ints, Ints, Ints]:
            block = blocks[index]
            here, there = (
                track.take(slice(None, None, step))
                for track, step in zip((measured[index], gaps[index]), steps, strict=True)
            )
            line = Line.of(measured[index], gaps[index])
            sizes, spans = line.gap_sizes(block, there), line.span(*there[:2], CROWD)
            spacings = line.span(*here[:2], NEAREST)
            return plain.matrix(block, *here[:2]), plain.matrix(block, *there[:2]), sizes, spans, spacings

        surveys = work.map(survey, range(len(blocks)))
        here, there, sizes, spans, spacings = map(np.concatenate, zip(*surveys, strict=True))
        narrow, wide = np.quantile(spacings, [0.05, 0.95])
        known = np.isfinite(here)
        return cls(
            attributes,
            sites={block.chroms[0]: (known, rest) for block, known, rest in zip(blocks, measured, gaps, strict=True)},
            gap_sizes=sizes[np.argsort(spans, kind="stable")],
            gap_spans=np.sort(spans),
            usual=sum(track.values.sum() for track in measured) / sum(track.rows for track in measured),
            is_even=bool(wide <= EVEN * narrow),
            means=mean(np.where(known, here, 0).sum(0), known.sum(0), 0.0),
            lacking=np.array([plain.absent(np.isfinite(x)).sum(0) / max(len(x), 1) for x in (here, there)]),
            seed=int(work.rng.integers(2**31)),
        )

    @cached_property
    def plain(self) -> Features:
        return Features(self.attributes)

    @cached_property
    def marked(self) -> Ints:
        return np.flatnonzero(self.lacking.any(axis=0))

    @cached_property
    def names(self) -> list[str]:
        marks = [f"{self.attributes[index].name} is missing" for index in self.marked]
        return distinct([*self.plain.names, *marks, *NEIGHBOUR_COLUMNS])

    @cached_property
    def owners(self) -> Ints:
        return np.concatenate([self.plain.owners, self.marked, np.full(len(NEIGHBOUR_COLUMNS), -1)])

    @property
    def baseline(self) -> int:
        """The column of the mean of four neighbours."""
        return len(self.names) - len(NEIGHBOUR_COLUMNS) + NEIGHBOUR_COLUMNS.index(BASELINE)

    @property
    def long_gap(self) -> int | None:
        """Nine in ten of the missing sites lie in a gap of at most so many."""
        return int(np.quantile(self.gap_sizes.sum(axis=1), 0.9)) + 1 if len(self.gap_sizes) else None

    @property
    def fills_chromosomes(self) -> bool:
        return 2 * int((self.gap_sizes == ALL).all(axis=1).sum()) > len(self.gap_sizes)

    def gap_lengths(self, blocks: list[Block]) -> Ints:
        """The number of sites in each run of missing ones."""
        lengths = []
        for block in blocks:
            measured, gaps = self.sites[block.chroms[0]]
            runs = np.searchsorted(measured.starts, gaps.starts) + block.chrom_of(gaps.starts)
            lengths.append(np.unique(runs, return_counts=True)[1])
        return np.concatenate(lengths)

    def matrix(self, block: Block, starts: Ints, ends: Ints) -> Floats:
        x = self.plain.matrix(block, starts, ends)
        missing, hidden = self.plain.absent(np.isfinite(x)), np.zeros((len(starts), 2), np.int64)
        line = Line.of(*self.sites[block.chroms[0]])
        if len(self.gap_spans) and not self.in_gaps:
            rng = np.random.default_rng([self.seed, list(self.sites).index(block.chroms[0]), *starts[:1]])
            hidden = self.gap_sizes[drawn_near(line.span(starts, ends, CROWD), self.gap_spans, rng)]
            here, there = self.lacking
            missing |= rng.random(missing.shape) * (1 - here) < there - here
        around = line.neighbours(block, starts, ends, hidden, self.usual)
        spacing = np.zeros(len(starts)) if self.is_even else np.log(line.span(starts, ends, NEAREST))
        x = np.where(missing[:, self.plain.owners], self.means, x)
        return np.asfortranarray(np.column_stack([x, missing[:, self.marked], around, spacing]))


def drawn_near(values: Ints, ordered: Ints, rng: np.random.Generator) -> Ints:
    """For each value, the index of a random one among those of `ordered` that are about as large."""
    margin = int(ALIKE * len(ordered)) + 1
    first = np.maximum(np.searchsorted(ordered, values) - margin, 0)
    return rng.integers(first, np.minimum(np.searchsorted(ordered, values, "right") + margin, len(ordered)))
