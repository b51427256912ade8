"""Baum-Welch for independent Bernoulli marks, on the HMM core.

Two things make it fast, and neither changes what is maximised. Most bins repeat the one before, so a run of one pattern
is crossed in a few steps with powers of its matrix. And EM's steps are extrapolated (SQUAREM: Varadhan and Roland,
2008), which is undone whenever it would lower the likelihood.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from analysis.stats import hmm
from analysis.stats.ranks import largest
from attributes.track import Floats, Ints

MOST_PATTERNS = 20_000
ABSENT, PRESENT, MISSING = 0, 1, 2
LEAST = 1e-10
"""No probability is learned to be smaller, so that the model can explain any other sample."""
DOUBLINGS = 10
MOST_POWERED = 48
"""The patterns of one `Runs` that are crossed by powers."""
LEAST_SAVING = 300
"""Steps that a pattern's powers must save to be worth computing."""


class Parameters(NamedTuple):
    start: Floats
    transitions: Floats
    emissions: Floats
    """Shape (states, marks): the chance that a mark is present."""

    def log_emissions(self, patterns: np.ndarray) -> Floats:
        """Shape (patterns, states). A missing mark is left out."""
        with np.errstate(divide="ignore"):
            present, absent = (
                np.maximum(logs, hmm.LOG_FLOOR) for logs in (np.log(self.emissions), np.log1p(-self.emissions))
            )
        # einsum, since a matrix product's rounding may depend on how many threads the library has.
        return np.einsum("pm,sm->ps", patterns == PRESENT, present) + np.einsum("pm,sm->ps", patterns == ABSENT, absent)


class Totals(NamedTuple):
    """Expected counts. Those of separate chains add up."""

    start: Floats
    transitions: Floats
    present: Floats
    absent: Floats
    log_likelihood: float


def added(parts: list[Totals]) -> Totals:
    return Totals._make(np.sum(column, axis=0) for column in zip(*parts, strict=True))


@dataclass(frozen=True)
class Runs:
    """Some chains of bins, as steps that each cover one bin or 2, 4, 8... bins of the same pattern."""

    patterns: np.ndarray
    """Shape (patterns, marks), of ABSENT, PRESENT and MISSING."""
    bins: Ints
    """How many have each pattern."""
    powered: Ints
    """The patterns that have long steps. Step 1 + d * len(powered) + i covers 2 ** (d + 1) bins of powered[i]."""
    chains: hmm.Chains

    @classmethod
    def of(cls, patterns: np.ndarray, symbols: Ints, lengths: Ints, begins: np.ndarray) -> "Runs":
        """The steps, given each run's pattern and number of bins, and whether it begins a chain."""
        bins = np.bincount(symbols, lengths, len(patterns)).astype(np.int64)
        savings = bins - np.bincount(symbols, np.bitwise_count(lengths), len(patterns))
        powered = largest(savings, MOST_POWERED)
        powered = powered[savings[powered] >= LEAST_SAVING]
        place = np.full(len(patterns), -1)
        place[powered] = np.arange(len(powered))
        # A run is cut by the binary digits of its length. A chain's first bin has no step before it and stays single.
        joinable = np.where(place[symbols] >= 0, lengths - begins, 0)
        counts = np.empty((len(symbols), DOUBLINGS + 1), np.int32)
        counts[:, 0] = lengths - joinable + joinable % 2
        for digit in range(1, DOUBLINGS):
            counts[:, digit] = joinable >> digit & 1
        counts[:, DOUBLINGS] = joinable >> DOUBLINGS
        runs, digits = (np.repeat(index, counts[counts > 0]) for index in np.nonzero(counts))
        steps = np.where(digits > 0, 1 + (digits - 1) * len(powered) + place[symbols[runs]], 0)
        bounds = np.append(np.searchsorted(runs, np.flatnonzero(begins)), len(runs))
        return cls(patterns, bins, powered, hmm.Chains.of(symbols[runs], bounds, steps))

    def bin_by_bin(self) -> hmm.Chains:
        lengths = np.append(1, np.repeat(2 << np.arange(DOUBLINGS), len(self.powered)))[self.chains.steps]
        return hmm.Chains.of(
            np.repeat(self.chains.symbols, lengths), np.append(0, np.cumsum(lengths))[self.chains.bounds]
        )

    def expect(self, parameters: Parameters) -> Totals:
        model = hmm.Model.of(parameters.start, parameters.transitions, parameters.log_emissions(self.patterns))
        count, middle = len(parameters.start), model.emissions[self.powered][:, None, :]
        # A step over 2n bins is one over n, the emission of the bin that it reaches, and another over n.
        powers, sizes = [np.broadcast_to(parameters.transitions, (len(middle), count, count))], []
        log_sizes = [np.zeros(len(middle))]
        for _ in range(DOUBLINGS):
            square = (powers[-1] * middle) @ powers[-1]
            sizes.append(square.max(axis=(1, 2), keepdims=True))
            powers.append(square / sizes[-1])
            log_sizes.append(2 * log_sizes[-1] + model.log_scales[self.powered] + np.log(sizes[-1]).ravel())
        counts = hmm.expected_counts(
            model._replace(transitions=np.concatenate([model.transitions, *powers[1:]])), self.chains
        )
        left_out = np.bincount(self.chains.steps, minlength=len(counts.transitions))[1:] * np.concatenate(log_sizes[1:])
        # Going down again, the expected uses of each long step are shared out between its halves.
        direct = counts.transitions[1:].reshape(DOUBLINGS, len(middle), count, count)
        handed_down = np.zeros(direct.shape[1:])
        for level in reversed(range(DOUBLINGS)):
            half = powers[level]
            ratio = (direct[level] + handed_down) / powers[level + 1] / sizes[level]
            first = half * middle * (ratio @ half.mT)
            counts.symbols[self.powered] += first.sum(axis=1)
            handed_down = first + half * ((half * middle).mT @ ratio)
        present, absent = (np.einsum("ps,pm->sm", counts.symbols, self.patterns == call) for call in (PRESENT, ABSENT))
        transitions = counts.transitions[0] + handed_down.sum(axis=0)
        return Totals(counts.start, transitions, present, absent, counts.log_likelihood + left_out.sum())


def bounded(start: Floats, transitions: Floats, present: Floats, absent: Floats) -> Parameters:
    """Probabilities in proportion to some weights."""

    def shares(weights: Floats) -> Floats:
        weights = weights + 1e-300
        weights = np.maximum(weights / weights.sum(axis=-1, keepdims=True), LEAST)
        return weights / weights.sum(axis=-1, keepdims=True)

    return Parameters(shares(start), shares(transitions), shares(np.stack([present, absent], axis=-1))[..., 0])


def roots(parameters: Parameters) -> list[Floats]:
    """The square roots, on which steps are extrapolated since any real number's square is a valid weight."""
    return [np.sqrt(part) for part in (*parameters, 1 - parameters.emissions)]


@dataclass
class Fit:
    """One climb, which can be paused."""

    parameters: Parameters
    """Those whose log-likelihood is the last in `history`."""
    history: list[float] = field(default_factory=list)
    passes: int = 0
    """Over the data, with those of extrapolations that were undone."""
    converged: bool = False
    ahead: Parameters | None = None
    """EM's next step from `parameters`."""
    reach: float = 2.0

    def climb(self, expect: Callable[[Parameters], list[Totals]], passes: int, tolerance: float) -> None:
        """Go on for up to `passes` in all, or until a round gains under `tolerance` times the log-likelihood.

        `expect` gives totals that together cover the data.
        """

        def move(parameters: Parameters, *, trial: bool = False) -> bool:
            totals = added(expect(parameters))
            self.passes += 1
            if trial and totals.log_likelihood < self.history[-1]:
                return False
            self.parameters, self.ahead = parameters, bounded(*totals[:4])
            self.history.append(float(totals.log_likelihood))
            return True

        if not self.history:
            move(self.parameters)
        while self.passes < passes and not self.converged:
            assert self.ahead
            before, first = self.history[-1], self.parameters
            move(self.ahead)
            if self.passes == passes:
                break
            jump, length = extrapolated(first, self.parameters, self.ahead, self.reach)
            if not move(jump, trial=True):
                self.reach = max(length / 4, 1)
                continue
            self.reach *= 2 if length == self.reach else 1
            if self.passes < passes:
                move(self.ahead)
                self.converged = self.history[-1] - before <= tolerance * abs(before)


def extrapolated(first: Parameters, second: Parameters, third: Parameters, reach: float) -> tuple[Parameters, float]:
    """A point further along the curve through three of EM's, and the step's length. At 1 it is the third."""
    parts = [(a, b - a, c - 2 * b + a) for a, b, c in zip(roots(first), roots(second), roots(third), strict=True)]
    speed, bend = (sum(float((part[index] ** 2).sum()) for part in parts) for index in (1, 2))
    length = float(np.clip(np.sqrt(speed / max(bend, 1e-300)), 1, reach))
    return bounded(*((origin + 2 * length * step + length**2 * curve) ** 2 for origin, step, curve in parts)), length


def initial(patterns: np.ndarray, bins: Floats, states: int, rng: np.random.Generator) -> Parameters:
    """Lasting states around patterns that are common and unlike each other, as k-means++ picks its centres."""
    known = patterns != MISSING
    usual = (bins @ (patterns == PRESENT) + 0.5) / (bins @ known + 1)
    points, weights = np.where(known, patterns, usual), bins * known.any(axis=1)
    centres = [points[weights.argmax()]]
    distances = np.full(len(points), np.inf)
    while len(centres) < states:
        distances = np.minimum(distances, np.abs(points - centres[-1]).sum(axis=1))
        chances = weights * (distances + 1e-3)
        centres.append(points[rng.choice(len(points), p=chances / chances.sum())])
    present = 0.6 * np.array(centres) + 0.4 * usual * rng.uniform(0.5, 1, (states, len(usual)))
    return bounded(np.ones(states), 0.9 * np.eye(states) + 0.1 / states, present, 1 - present)


def commonest(data: list[Runs]) -> tuple[np.ndarray, Floats]:
    """Distinct patterns with their numbers of bins. Where there are very many, the rare ones are left out."""
    patterns = data[0].patterns[:0]
    bins: Floats = np.empty(0)
    for runs in data:
        patterns, index = distinct_rows(np.vstack([patterns, runs.patterns]))
        bins = np.bincount(index, np.append(bins, runs.bins)).astype(np.float64)
        kept = largest(bins, MOST_PATTERNS)
        patterns, bins = patterns[kept], bins[kept]
    return patterns, bins


def distinct_rows(calls: np.ndarray) -> tuple[np.ndarray, Ints]:
    """The distinct rows, and which of them each row is. Far quicker than numpy's unique along an axis."""
    index = np.zeros(len(calls), np.int64)
    for first in range(0, calls.shape[1], 16):
        for column in calls.T[first : first + 16]:
            index = 3 * index + column
        index = np.unique(index, return_inverse=True)[1]
    patterns = np.empty((index.max(initial=-1) + 1, calls.shape[1]), np.uint8)
    patterns[index] = calls
    return patterns, index
