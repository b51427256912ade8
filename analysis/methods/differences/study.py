"""The sites of a comparison with their model, and the way from tests of sites to the regions that are reported."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl

from analysis.methods.differences.count_model import Counts, Wanted
from analysis.methods.differences.design import Design
from analysis.methods.differences.facts import SiteKind
from analysis.methods.differences.level_model import Levels
from analysis.methods.differences.models import Tests
from analysis.stats import false_discovery
from analysis.stats.weighted_rates import weighted_rates
from attributes import intervals
from attributes.track import Floats, Ints

DOMAIN, DOMAIN_GAP, DOMAIN_COVER = 20_000, 10_000, 0.5
"""Calls of one direction make a domain if it is this long, has no longer gap, and they cover this share of it."""
TAIL, LEAST_TAIL, SHORT_RUN = 50, 5, 8
SCALES = 4
"""Without swaps, the search counts as tiling the CpGs with runs of so many different lengths."""

Model = TypeVar("Model", Counts, Levels)


class Calls(NamedTuple):
    tests: Tests
    q: Floats
    """Of each site."""
    spans: tuple[Ints, Ints]
    """What each site stands for, on one axis. Called sites whose spans overlap in one direction are one region."""


class Chance(NamedTuple):
    """What the search for runs of CpGs gives when the labels are swapped."""

    p: Floats
    """Of the runs of all swaps, sorted."""
    swaps: int
    cpgs: int
    are_unmixed: bool
    """Whether some swaps allow for the real groups. Those follow the deeper group, and are quieter for it."""

    def counted(self, p: Floats) -> Floats:
        """How many runs of each p or less a swap gave, on average."""
        return np.searchsorted(self.p, p, "right") / self.swaps

    def expected(self, p: Floats, lengths: Ints) -> Floats:
        """The same, with the decline continued past the few strongest. `lengths` are the runs' numbers of CpGs."""
        if not self.swaps:
            return self.cpgs / lengths * SCALES * p
        found, tail = self.counted(p), min(TAIL, len(self.p) // 4)
        if tail >= LEAST_TAIL:
            edge = self.p[tail]
            slowness = max(np.log(edge / self.p[:tail]).mean(), 1)
            found = np.where(p >= edge, found, tail / self.swaps * (p / edge) ** (1 / slowness))
        # Swaps may be quiet by luck, or because they even out the depths of a shallow group and a deep one.
        scales = SCALES if self.are_unmixed else SCALES / 2
        return np.maximum(found, self.cpgs / np.maximum(lengths, SHORT_RUN) * scales * p)


@dataclass(frozen=True)
class Study(Generic[Model]):
    sites: pl.DataFrame
    """chrom, start and end, in genome order."""
    kind: SiteKind
    model: Model
    measure: Callable[[pl.DataFrame], Model] | None
    """The same samples at other places, which a count table cannot give."""
    reach: int = 0
    """A site joins a later one that begins within so many bases of its end."""
    least: float = 0.0
    """A smaller effect is not called."""
    chance: Chance | None = None
    """For sites that were picked for their differences, whose p cannot be taken at its word."""
    factors: Floats = field(default_factory=lambda: np.empty(0))
    """What brings each track's own values to the scale of the model's levels."""
    weights: Floats | float = 1.0
    """How much of the false discovery rate each site gets, with a mean of 1."""

    @cached_property
    def axis(self) -> tuple[Ints, Ints]:
        return intervals.on_one_axis(self.sites)[0]

    @property
    def merges(self) -> bool:
        return self.kind not in ("given", "peaks")

    def calls(self, design: Design, rate: float, besides: Ints | None = None) -> Calls:
        """With `besides`, only the calls and the effects at those sites are wanted, which can take far less time."""
        if besides is not None and self.merges and isinstance(self.model, Counts):
            tests = self.model.test(design, Wanted(rate, besides))
        else:
            tests = self.model.test(design)
        tested = int(np.count_nonzero(~np.isnan(tests.p)))
        if self.chance:
            lengths = self.sites["cpgs"].to_numpy()
            expected = self.chance.expected(tests.p, lengths)
            # Where the groups plainly differ, no call can be false.
            plain = false_discovery.benjamini_hochberg(expected, 1) <= rate
            expected *= max(1 - lengths[plain].sum() / self.chance.cpgs, 0.5)
            tests = tests._replace(p=np.minimum(expected / max(tested, 1), 1))
        p = np.where(np.abs(tests.effect) < self.least, 1, tests.p / self.weights)
        if self.least and self.kind == "windows":
            p[self.shoulders(tests.effect)] = 1
        if not self.merges:
            numbers = np.arange(len(p))
            return Calls(tests, weighted_rates(p, self.model.abundance), (numbers, numbers + 1))
        rising, q = tests.effect > 0, np.where(np.isnan(p), np.nan, 1.0)
        eligible = np.flatnonzero(p < 1)

        def rates(starts: Ints, ends: Ints) -> Floats:
            return false_discovery.region_rates(starts[eligible], ends[eligible], p[eligible], rising[eligible], tested)

        starts, ends = self.axis[0].copy(), self.axis[1] + self.reach
        q[eligible] = rates(starts, ends)
        # The fragments of a domain are one finding, and must not excuse as many false ones as if they were many.
        for side in (rising, ~rising):
            called, opposed = np.flatnonzero(side & (q <= rate)), self.axis[0][~side & (q <= rate)]
            # Short of a domain, no region reaches over a call in the other direction.
            following = np.append(opposed, ends.max(initial=0))[np.searchsorted(opposed, self.axis[1][called])]
            ends[called] = np.minimum(ends[called], following)
            inside, *domains = domains_among(self.axis[0][called], self.axis[1][called])
            starts[called[inside]], ends[called[inside]] = domains
        if (starts != self.axis[0]).any():
            q[eligible] = rates(starts, ends)
        return Calls(tests, q, (starts, ends))

    def shoulders(self, effects: Floats) -> np.ndarray:
        """Whether each window leans on a higher one that hardly differs. Peaks vary in width between IPs."""
        (starts, ends), heights, found = self.axis, self.model.levels.max(1), np.zeros(len(effects), bool)
        for own, other in ((slice(1, None), slice(-1)), (slice(-1), slice(1, None))):
            is_shared = effects[other] * np.sign(effects[own]) < self.least / 2
            found[own] |= (starts[1:] == ends[:-1]) & (heights[other] > heights[own]) & is_shared
        return found

    def regions(self, calls: Calls, rate: float) -> pl.DataFrame:
        """chrom, start, end, q, the number of `sites`, and the row of the `best` one; strongest first."""
        called = np.flatnonzero(calls.q <= rate)
        rising, numbers = calls.tests.effect[called] > 0, np.empty(len(called), np.int64)
        for sign, side in ((1, rising), (-1, ~rising)):
            starts, ends = (edges[called[side]] for edges in calls.spans)
            numbers[side] = sign * np.searchsorted(intervals.union(starts, ends).starts, starts, "right")
        columns = {"best": called, "p": calls.tests.p[called], "q": calls.q[called], "region": numbers}
        rows = self.sites[called].hstack(pl.DataFrame(columns)).sort("p", "best")
        edges = pl.first("chrom"), pl.min("start"), pl.max("end")
        merged = rows.group_by("region", maintain_order=True).agg(*edges, pl.min("q"), pl.first("best"), sites=pl.len())
        return merged.drop("region")

    def described(self, regions: pl.DataFrame, calls: Calls, design: Design) -> tuple[Floats, Floats]:
        """Each region's effect, and its level in each sample. One of several sites is measured anew, as a whole."""
        best, merged = regions["best"].to_numpy(), regions["sites"].to_numpy() > 1
        effects, levels = calls.tests.effect[best], self.model.levels[best]
        if merged.any() and self.measure:
            whole = self.measure(regions.filter(merged))
            effects[merged], levels[merged] = whole.effects(design), whole.levels
        return effects, levels


def domains_among(starts: Ints, ends: Ints) -> tuple[np.ndarray, Ints, Ints]:
    """Whether each call is part of a domain; and for those that are, its start and end."""
    calls = intervals.union(starts, ends)
    if not calls.rows:
        return np.zeros(0, bool), starts, ends
    firsts = np.flatnonzero(np.append(True, calls.starts[1:] - calls.ends[:-1] > DOMAIN_GAP))
    chain_starts, chain_ends = calls.starts[firsts], np.maximum.reduceat(calls.ends, firsts)
    lengths, covered = chain_ends - chain_starts, np.add.reduceat(calls.ends - calls.starts, firsts)
    chain = np.searchsorted(chain_starts, starts, "right") - 1
    inside = ((lengths >= DOMAIN) & (covered >= DOMAIN_COVER * lengths))[chain]
    return inside, chain_starts[chain[inside]], chain_ends[chain[inside]]
