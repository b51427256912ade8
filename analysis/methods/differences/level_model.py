"""The model of a matrix of levels, such as methylation, of sites by samples."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.methods.differences.design import Design
from analysis.methods.differences.models import Tests, prior_of
from analysis.stats import moderation, site_fits
from analysis.stats.moderation import Prior
from analysis.stats.site_fits import Fits
from attributes.track import Floats, slices

CACHED_LEVELS = 2**16
"""So many stay in the processor's cache from one step of a fit to the next."""
BETWEEN_SAMPLES = 0.01
"""A level's variance that no number of reads removes, as a share of one read's. It only weighs samples against each
other: the size of the variance comes from the data."""
MOST_BETWEEN_SAMPLES = 0.02
"""Without replicates to show it: at 50% methylation, this is a standard deviation of 7 points."""


@dataclass(frozen=True)
class Levels:
    """A weighted linear model with moderated variances."""

    levels: Floats
    """NaN where a sample has no data."""
    evidence: Floats
    """What each level rests on, such as its reads; 0 without data."""
    is_percent: bool
    """Whether the levels are methylation, whose variance is greatest at 50."""
    typical: "Levels | None" = None
    """Sites to learn the variances from, if these ones were picked for their differences."""
    scatter: float | None = None
    """Of two single methylomes: how many times more their CpGs vary than the evidence explains."""
    are_runs: bool = False
    """Runs of CpGs are set against those of swapped labels, among which one sample's oddities turn up as often."""

    def take(self, which: np.ndarray) -> "Levels":
        if which.dtype == bool and which.all():  # as with arrays, whose matrices are too large to copy for nothing
            return self
        return replace(self, levels=self.levels[which], evidence=self.evidence[which])

    @property
    def abundance(self) -> Floats:
        return self.evidence.mean(1)

    @cached_property
    def spread(self) -> Floats:
        """By site: the variance of one read."""
        if not self.is_percent:
            return np.ones(len(self.levels))
        means = np.nansum(self.levels, 1) / np.maximum(np.count_nonzero(self.evidence, axis=1), 1)
        return means * (100 - means) + 200

    @cached_property
    def complete(self) -> "Levels":
        """Sites that were not picked for their differences, and that all samples have."""
        sites = self.typical or self
        return sites.take(sites.evidence.min(1) > 0)

    def stabilised(self, most: int) -> tuple[Floats, Floats]:
        sites, step = self.complete, len(self.complete.levels) // most + 1
        return sites.levels[::step] / np.sqrt(sites.spread[::step])[:, None], 1 / sites.evidence[::step]

    def to_correlate(self, most: int) -> Floats:
        """The levels as they are. `stabilised` gives each site a factor that all samples share, and so inflates r."""
        return self.complete.levels[:: len(self.complete.levels) // most + 1]

    def pooled(self, design: Design, rows: slice) -> tuple[Floats, Floats, Floats]:
        """Sites by replicates: the levels, their weights and their evidence."""
        evidence, sums = design.pooled(self.evidence[rows]), self.levels[rows] * self.evidence[rows]
        levels = design.pooled(np.where(np.isnan(sums), 0, sums)) / np.maximum(evidence, moderation.TINY)
        return levels, evidence / (1 + BETWEEN_SAMPLES * evidence) / self.spread[rows, None], evidence

    def fit(self, design: Design) -> tuple[Fits, list[Floats]]:
        """The fits, and what their variances depend on."""

        def fitted(rows: slice) -> tuple[Floats, ...]:
            levels, weights, evidence = self.pooled(design, rows)
            fits = site_fits.linear(design.matrix, levels, weights)
            return *fits, np.log1p(evidence.mean(1)), self.spread[rows] if self.is_percent else levels.mean(1)

        parts = map(fitted, slices(max(len(self.levels), 1), CACHED_LEVELS // self.levels.shape[1]))
        *fits, depth, level = map(np.concatenate, zip(*parts, strict=True))
        return Fits(*fits), [depth, level]

    def effects(self, design: Design) -> Floats:
        return self.fit(design)[0].effect

    def prior(self, design: Design) -> Prior:
        prior = prior_of(design, *(self.typical or self).fit(design))
        return replace(prior, odd_scatter=0) if self.are_runs else prior

    def test(self, design: Design) -> Tests:
        fits, covariates = self.fit(design)
        if np.isnan(fits.effect).all():
            return Tests(fits.effect, fits.effect)
        ceiling: Floats | float = np.inf
        if self.scatter is not None:
            # Two cell types may differ over half of the genome, and that must not be taken for noise.
            ceiling = (self.scatter + MOST_BETWEEN_SAMPLES * self.abundance) / (1 + BETWEEN_SAMPLES * self.abundance)
        prior = self.prior(design) if self.typical else prior_of(design, fits, covariates)
        if not design.is_balanced:
            fits = fits._replace(gain=fits.gain / self.excess_noise(design))
        return Tests(fits.effect, prior.p_values(fits, covariates, ceiling=ceiling))

    def excess_noise(self, design: Design) -> float:
        sites = self.typical or self
        some = np.arange(0, len(sites.levels), len(sites.levels) // moderation.MOST_SITES + 1)
        sites = sites.take(some[design.pooled(sites.evidence[some]).min(1, initial=1) > 0])
        levels, weights, _ = sites.pooled(design, slice(None))
        return design.excess_noise(levels, 1 / weights)
