"""The R² to expect in the real gaps, which cannot be measured there.

R² depends on what the gaps hold: a few CpG islands or peaks more, and there is more variance to explain. The
predictions in the gaps show much of that, so the held-out sites are weighted until their predictions are spread alike.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from analysis.stats.intervals import LEVEL
from attributes.track import Floats, Ints

SHARES = np.array([0.005, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4])
"""Where the ranked predictions are cut into groups, counted from either end."""
LEAST_IN_GROUP = 50
PRIOR_SITES = 50
"""So many ordinary sites are added to the gaps, since a handful alone has no R² worth stating."""
SHARED_FLANKS = 1.55
"""A real gap's sites share their neighbours, and err together more than held-out ones. Measured on real tracks."""
TRIALS, MOST_GAPS = 800, 2_000
MOST_ROWS, WINDOW_ROWS = 1_000_000, 50_000
LEAST_STRETCHES = 6
"""The measured sites must be so many times as many as those of a typical gap, to show how such gaps vary."""


def unexplained(count: Floats | float, sums: Floats) -> Floats:
    """1 - R², from the sums of squared errors, of values and of their squares, along the first axis."""
    errors, values, squares = sums
    scatter = squares - values**2 / count
    return np.maximum(errors / np.where(scatter > 1e-9 * squares, scatter, np.nan), 1e-12)


class Accuracy(NamedTuple):
    """In the gaps. NaN is not known."""

    r2: float = np.nan
    r2_range: list[float] | None = None
    r2_neighbours: float = np.nan


@dataclass(frozen=True)
class LikeGaps:
    """The measured sites in genome order, as a stand-in for the gaps."""

    observed: Floats
    """Less their mean."""
    errors: Floats
    groups: Ints
    in_gaps: Ints
    """How many missing sites each group has."""

    @classmethod
    def of(cls, observed: Floats, held_out: Floats, in_gaps: Floats) -> "LikeGaps":
        """From the held-out predictions of the measured sites, and the predictions in the gaps."""
        shares = np.concatenate([SHARES, [0.5], 1 - SHARES[::-1]])
        shares = shares[np.minimum(shares, 1 - shares) * len(observed) >= LEAST_IN_GROUP]
        cuts = np.unique(np.quantile(held_out[:: len(held_out) // MOST_ROWS + 1], shares, method="lower"))
        cuts = cuts[cuts < held_out.max()]
        counts = np.bincount(np.searchsorted(cuts, in_gaps), minlength=len(cuts) + 1)
        return cls(observed - observed.mean(), held_out - observed, np.searchsorted(cuts, held_out), counts)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.groups)

    def group_means(self, errors: Floats) -> Floats:
        """Shape (3, groups): the means of the terms that `unexplained` sums."""
        terms = errors**2, self.observed, self.observed**2
        return np.array([np.bincount(self.groups, term) for term in terms]) / self.sizes

    def expected(self, errors: Floats) -> float:
        """The share that a method with these held-out errors is expected to leave unexplained in many such gaps."""
        counts = self.in_gaps + PRIOR_SITES * self.sizes / self.sizes.sum()
        return float(unexplained(counts.sum(), self.group_means(errors) @ counts))

    def accuracy(self, lengths: Ints, plain_errors: Floats, rng: Generator) -> Accuracy:
        """In gaps of so many sites each. `plain_errors` are those of the mean of four neighbours."""
        are_long = lengths * LEAST_STRETCHES > len(self.errors)
        if 2 * lengths[are_long].sum() > lengths.sum() or (factors := self.factors(lengths, rng)) is None:
            return Accuracy()
        high, middle, low = (1 - self.expected(self.errors) * factors).tolist()
        return Accuracy(middle, [low, high], float(1 - self.expected(plain_errors) * factors[1]))

    def factors(self, lengths: Ints, rng: Generator) -> Floats | None:
        """How many times the `expected` share the real one is: at least, typically and at most, with `LEVEL`.

        Runs of measured sites as long as the gaps are drawn many times, and their own share set against the expected
        one. A few runs mostly lack the rare peaks that hold the variance, so R² misses far more often below than above.
        """
        rows = np.flatnonzero(np.arange(len(self.errors)) // WINDOW_ROWS % (len(self.errors) // MOST_ROWS + 1) == 0)
        drawn = rng.permutation(lengths)[:MOST_GAPS].clip(max=len(rows) // 2)
        firsts = rng.integers(len(rows) - drawn + 1, size=(TRIALS, len(drawn)))

        def in_trials(terms: Floats) -> Floats:
            running = np.cumsum(np.insert(terms, 0, 0, axis=1), axis=1)
            return np.array([(sums[firsts + drawn] - sums[firsts]).sum(1) for sums in running])

        terms = np.array([self.errors[rows] ** 2, self.observed[rows], self.observed[rows] ** 2])
        like = in_trials(self.group_means(self.errors)[:, self.groups[rows]]) + PRIOR_SITES * terms.mean(1)[:, None]
        expected = np.log(unexplained(drawn.sum() + PRIOR_SITES, like))
        misses = np.log(unexplained(drawn.sum(), in_trials(terms))) - expected
        # The half of the draws that promise most nearly what the real gaps do.
        misses = misses[np.argsort(np.abs(expected - np.log(self.expected(self.errors))), kind="stable")[: TRIALS // 2]]
        if np.isnan(misses).mean() > 1 - LEVEL:
            return None
        ends = np.nanquantile(misses, [(1 - LEVEL) / 2, 0.5, (1 + LEVEL) / 2])
        # More gaps than were drawn vary less. The measured sites are a sample too, and add their own chance.
        share = len(drawn) / len(lengths)
        scale = SHARED_FLANKS * np.sqrt(share + drawn.sum() / len(self.errors))
        return np.exp(share * ends[1] + scale * (ends - ends[1]))
