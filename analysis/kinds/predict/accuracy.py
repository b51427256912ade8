"""The R² to expect in the real gaps, which cannot be measured there.

R² depends on what the gaps hold: a few CpG islands or peaks more, and there is more variance to explain. The
predictions in the gaps show much of that, so the held-out sites are weighted until their predictions are spread alike.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from analysis.methods.regression.matrix import FeatureMatrix
from analysis.stats.intervals import LEVEL
from attributes.intervals import CHROMOSOME_STEP
from attributes.track import Floats, Ints

SHARES = np.array([0.005, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4])
"""Where the ranked predictions are cut into groups, counted from either end."""
LEAST_IN_GROUP = 50
OUTER = 0.1
PRIOR_SITES = 50
"""So many ordinary sites are added to the gaps, since a handful alone has no R² worth stating."""
SHARED_FLANKS = 1.3
"""A real gap's sites share their neighbours, and err together more than held-out ones. Measured on a methylome."""
TRIALS, MOST_GAPS = 400, 2_000
MOST_ROWS, WINDOW_ROWS = 1_000_000, 50_000
AROUND, SPARSEST, MOST_UNLIKE = 5, 0.95, 0.6


def are_sparser(gaps: FeatureMatrix, measured: FeatureMatrix) -> bool:
    """Whether most gaps lie where sites are sparser than at nearly all measured ones, as beside a panel of islands."""
    places = [rows.chroms.astype(np.int64) * CHROMOSOME_STEP + rows.starts for rows in (gaps, measured)]
    every = np.sort(np.concatenate(places), kind="stable")
    at = (np.searchsorted(every, some[:: len(some) // WINDOW_ROWS + 1]) for some in places)
    of_gaps, of_measured = (every.take(i + AROUND, mode="clip") - every.take(i - AROUND, mode="clip") for i in at)
    return bool(np.mean(of_gaps > np.quantile(of_measured, SPARSEST)) > MOST_UNLIKE)


def are_extreme(in_gaps: Floats, held_out: Floats) -> bool:
    """Whether most gaps are predicted higher, or most lower, than nearly all measured sites, as masked peaks are."""
    if len(in_gaps) < PRIOR_SITES:
        return False
    low, high = np.nanquantile(held_out, [OUTER, 1 - OUTER])
    return bool(max(np.mean(in_gaps < low), np.mean(in_gaps > high)) > MOST_UNLIKE)


def r2_of(count: Floats | float, sums: Floats) -> Floats:
    """From the sums of squared errors, of values and of their squares, along the first axis."""
    errors, values, squares = sums
    scatter = squares - values**2 / count
    return 1 - errors / np.where(scatter > 1e-9 * squares, scatter, np.nan)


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
        """Shape (3, groups): the means of the terms that `r2_of` sums."""
        terms = errors**2, self.observed, self.observed**2
        return np.array([np.bincount(self.groups, term) for term in terms]) / self.sizes

    def r2(self, errors: Floats) -> float:
        """What a method with these held-out errors is expected to reach in the gaps."""
        counts = self.in_gaps + PRIOR_SITES * self.sizes / self.sizes.sum()
        return float(r2_of(counts.sum(), self.group_means(errors) @ counts))

    def r2_range(self, lengths: Ints, rng: Generator) -> list[float] | None:
        """Where the real R² lies with a chance of `LEVEL`, in gaps of so many sites each. None for a handful of sites.

        Runs of measured sites as long as the gaps are drawn many times, and their own R² set against the expected one.
        """
        if lengths.sum() < PRIOR_SITES:
            return None
        rows = np.flatnonzero(np.arange(len(self.errors)) // WINDOW_ROWS % (len(self.errors) // MOST_ROWS + 1) == 0)
        drawn = rng.permutation(lengths)[:MOST_GAPS].clip(max=len(rows) // 2)
        firsts = rng.integers(len(rows) - drawn + 1, size=(TRIALS, len(drawn)))

        def in_trials(terms: Floats) -> Floats:
            running = np.cumsum(np.insert(terms, 0, 0, axis=1), axis=1)
            return r2_of(drawn.sum(), np.array([(sums[firsts + drawn] - sums[firsts]).sum(1) for sums in running]))

        real = in_trials(np.array([self.errors[rows] ** 2, self.observed[rows], self.observed[rows] ** 2]))
        misses = real - in_trials(self.group_means(self.errors)[:, self.groups[rows]])
        if np.isnan(misses).mean() > 1 - LEVEL:
            return None
        # More gaps than were drawn vary less. The measured sites are a sample too, and add their own chance.
        scale = np.sqrt(len(drawn) / len(lengths) + drawn.sum() / len(self.errors))
        r2, reach = self.r2(self.errors), float(SHARED_FLANKS * scale * np.nanquantile(np.abs(misses), LEVEL))
        return [r2 - reach, min(r2 + reach, 1.0)]
