"""Each site's variance drawn toward that of similar sites, and the test that follows (Smyth 2004)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from analysis.stats.site_fits import Fits
from attributes.track import Floats, Ints

MOST_STRATA, LEAST_STRATUM = 20, 300
MOST_SITES = 40_000
MOST_FREEDOM = 1e4
MEDIAN_CHI_SQUARE = 0.4549
TINY = 1e-12

Trend = Callable[[Floats], Floats]


def strata(covariate: Floats, least: int = LEAST_STRATUM) -> list[Ints]:
    """The sites in groups of equal size, by rising covariate."""
    return np.array_split(np.argsort(covariate, kind="stable"), np.clip(len(covariate) // least, 1, MOST_STRATA))


def trend(covariate: Floats, summary: Callable[[Ints], float], least: int = LEAST_STRATUM) -> Trend:
    """The line through a summary of each stratum, level beyond its ends."""
    groups = strata(covariate, least)
    middles, shared = np.unique([np.median(covariate[group]) for group in groups], return_inverse=True)
    heights = np.bincount(shared, [summary(group) for group in groups]) / np.bincount(shared)
    return lambda at: np.interp(at, middles, heights)


@dataclass(frozen=True)
class Prior:
    """What the variances of all sites say of any one, given its covariates."""

    log_variances: Sequence[Trend]
    """One for each covariate. They add up."""
    freedom: Trend
    """How many degrees of freedom that knowledge is worth, by the first covariate."""
    odd_scatter: float = 0.005
    """A site whose scatter has a lower chance is not taken to be like the others."""

    def variance(self, covariates: Sequence[Floats]) -> Floats:
        logs = np.sum([line(at) for line, at in zip(self.log_variances, covariates, strict=True)], 0)
        return np.exp(logs)

    def with_tails(self, freedom: float, scale: float = 1.0) -> "Prior":
        """Worth so many degrees of freedom, and with deviations `scale` times as large."""
        *lines, last = self.log_variances
        return Prior([*lines, lambda at: last(at) + 2 * np.log(scale)], partial(np.full_like, fill_value=freedom))

    def least_variance(self, covariates: Sequence[Floats], own_freedom: int) -> Floats:
        """What each site would be given if its own replicates agreed perfectly."""
        freedom = self.freedom(covariates[0])
        return freedom * self.variance(covariates) / (freedom + own_freedom)

    def odd_sites(self, fits: Fits, freedom: Floats, usual: Floats) -> Ints:
        """Those that scatter far more than their like, given this prior's freedom and variance at each site."""
        wide = np.flatnonzero((fits.freedom > 0) & (fits.residual > fits.freedom * usual))
        ratios = fits.residual[wide] / fits.freedom[wide] / usual[wide]
        return wide[special.fdtrc(fits.freedom[wide], freedom[wide], ratios) < self.odd_scatter]

    def p_values(
        self, fits: Fits, covariates: Sequence[Floats], floor: Floats | float = TINY, ceiling: Floats | float = np.inf
    ) -> Floats:
        """Two-sided. Each variance is kept between `floor` and `ceiling`.

        A site that scatters far more than its like keeps its own variance. One sample's pile-up raises its group's
        mean, and would pass for a difference if the other sites were to vouch for it.
        """
        freedom, usual = self.freedom(covariates[0]), self.variance(covariates)
        variance = (freedom * usual + fits.residual) / (freedom + fits.freedom)
        odd = self.odd_sites(fits, freedom, usual)
        variance[odd] = fits.residual[odd] / fits.freedom[odd]
        p = 2 * special.stdtr(freedom + fits.freedom, -np.sqrt(fits.gain / np.clip(variance, floor, ceiling)))
        return np.where(np.isnan(fits.effect), np.nan, np.maximum(p, 1e-300))


def backfitted(logs: Floats, covariates: Sequence[Floats], centre: Callable) -> tuple[list[Trend], Floats]:
    """A trend in each covariate, of what the earlier ones leave; and the rest."""
    lines, rest = [], logs.copy()

    def summary(group: Ints) -> float:
        return centre(rest[group])

    for covariate in covariates:
        lines.append(trend(covariate, summary))
        rest -= lines[-1](covariate)
    return lines, rest


def from_replicates(fits: Fits, covariates: Sequence[Floats]) -> Prior:
    """By the mean and the spread of the log variances, less what their own few degrees of freedom explain."""
    used = np.flatnonzero(fits.freedom)
    used = used[:: len(used) // MOST_SITES + 1]
    half, covariates = fits.freedom[used] / 2, [covariate[used] for covariate in covariates]
    variances = fits.residual[used] / (2 * half)
    # Ties give variances of zero, whose logarithms would decide everything.
    variances = np.maximum(variances, max(1e-4 * variances.mean(), TINY))
    lines, rest = backfitted(np.log(variances) - special.digamma(half) + np.log(half), covariates, np.mean)
    excess = rest**2 * len(rest) / max(len(rest) - 1, 1) - special.polygamma(1, half)
    spread = trend(covariates[0], lambda group: excess[group].mean(), 5 * LEAST_STRATUM)
    halves = np.geomspace(min(MOST_FREEDOM, 2 * half.sum()) / 2, 0.05, 200)

    def freedom(covariate: Floats) -> Floats:
        return 2 * np.interp(spread(covariate), special.polygamma(1, halves), halves)

    def first_line(covariate: Floats) -> Floats:
        prior_half = freedom(covariate) / 2
        return lines[0](covariate) + special.digamma(prior_half) - np.log(prior_half)

    return Prior([first_line, *lines[1:]], freedom)


def from_one_pair(fits: Fits, covariates: Sequence[Floats]) -> Prior:
    """Without replicates: most sites are taken not to differ, so their usual difference is the noise."""
    used = np.flatnonzero(~np.isnan(fits.effect))
    used = used[:: len(used) // MOST_SITES + 1]
    gains = fits.gain[used]
    # Where most sites tie, the median is zero although the others do vary.
    floor = max(0.01 * np.minimum(gains, np.quantile(gains, 0.95)).mean(), TINY)
    logs = np.log(np.maximum(gains, floor) / MEDIAN_CHI_SQUARE)
    lines, _ = backfitted(logs, [covariate[used] for covariate in covariates], np.median)
    return Prior(lines, partial(np.full_like, fill_value=min(len(gains) / 3, 60)))


KNOWN = Prior([np.zeros_like], partial(np.full_like, fill_value=MOST_FREEDOM))
"""For a model whose variance needs no correction."""
