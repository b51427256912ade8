"""What a sample of sites shows of the noise in counts, and the test of any site against that noise."""

from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.methods.differences.design import Design
from analysis.methods.differences.models import Tests, prior_of
from analysis.stats import gain_bounds, moderation, site_fits
from analysis.stats.site_fits import Fits
from analysis.stats.tails import heavy_tails
from attributes.track import Floats

DISPERSIONS = np.geomspace(1e-3, 2, 8)
SITES_FOR_DISPERSION = 3_000
TIE = 1 / 60
"""The deviance of two counts within half a read of each other, times their mean. Taken as 0, ties would make the
variances seem so unlike that no site could learn from the others."""


class Pooled(NamedTuple):
    """Some sites' counts, summed over the samples of each of a design's replicates."""

    counts: Floats
    sizes: Floats
    at: Floats
    """Each site's abundance: the logarithm of its mean count."""
    design: Design

    @classmethod
    def of(cls, counts: Floats, sizes: Floats, design: Design) -> "Pooled":
        counts, sizes = design.pooled(counts), design.pooled(sizes)
        return cls(counts, sizes, np.log(counts @ (sizes.mean() / sizes / len(sizes)) + 0.5), design)

    def take(self, which: slice | np.ndarray) -> "Pooled":
        return self._replace(counts=np.ascontiguousarray(self.counts[which]), at=self.at[which])

    def fitted(self, dispersions: Floats | float) -> Fits:
        each = np.full(len(self.counts), dispersions)
        return site_fits.negative_binomial(self.design.matrix, self.counts, self.sizes, each)

    def logs(self) -> Floats:
        return np.log(self.counts / self.sizes + 0.5 / self.sizes.mean())


class Noise:
    """The other arguments are the fields of `Counts` that have their names."""

    def __init__(self, sample: Pooled, are_reads: bool, most_dispersion: float | None, learns_tails: bool) -> None:
        self.sample, self.most_dispersion = sample, most_dispersion
        self.is_poisson = are_reads or not sample.design.freedom
        self.dispersion = dispersion_trend(sample)
        at, dispersions = sample.at, self.dispersion(sample.at)
        self.fits = fits = sample.fitted(dispersions)
        self.excess = 1.0 if sample.design.is_balanced else excess_noise(sample, dispersions)
        ties = TIE * fits.freedom / np.exp(at) / (1 + dispersions * np.exp(at))
        self.prior = prior_of(sample.design, fits._replace(residual=np.maximum(fits.residual, ties)), [at])
        self.priors = [(self.prior, moderation.KNOWN)]
        """What a call must hold under. Each pair is for the learned dispersions, and for `most_dispersion`."""
        # The weakest sites vary by counting, which has light tails.
        if learns_tails and (
            tails := heavy_tails(np.sqrt(fits.gain / self.prior.variance([at]))[at >= np.quantile(at, 1 / 3)])
        ):
            self.priors.append((self.prior.with_tails(*tails), moderation.KNOWN.with_tails(tails.freedom)))

    def tested(self, sites: Pooled) -> Tests:
        at, dispersions = sites.at, self.dispersion(sites.at)
        fits = self.fits if sites is self.sample else sites.fitted(dispersions)
        fits = fits._replace(gain=fits.gain / self.excess)
        floor = 1 / (1 + dispersions * (np.exp(at) - 0.5)) if self.is_poisson else moderation.TINY
        p = np.array([learned.p_values(fits, [at], floor) for learned, _ in self.priors])
        if self.most_dispersion:
            at_most = sites.fitted(self.most_dispersion)
            p = np.minimum(p, [known.p_values(at_most, [at]) for _, known in self.priors])
        p = np.max(p, 0)
        if sites.design.freedom and not sites.design.is_balanced:
            odd = self.prior.odd_sites(fits, self.prior.freedom(at), self.prior.variance([at]))
            p[odd] = np.maximum(p[odd], p_of_logs(sites.take(odd)))
        return Tests(fits.effect, p)

    def most_gains(self, sites: Pooled) -> Floats:
        """No fit of these sites gains more."""
        if sites.design.matrix.shape[1] > 2:
            return sites.fitted(self.dispersion(sites.at)).gain
        return gain_bounds.most_gains(sites.design.in_first, sites.counts, sites.sizes, self.dispersion(sites.at))

    def least_variance(self, at: Floats) -> Floats:
        return self.prior.least_variance([at], self.sample.design.freedom)


def dispersion_trend(sample: Pooled) -> moderation.Trend:
    """The dispersion at which sites of each abundance have the deviance that is to be expected."""
    some = sample.take(slice(None, None, len(sample.at) // SITES_FOR_DISPERSION + 1))
    tried = list(map(some.fitted, DISPERSIONS))

    def fitting(group: np.ndarray) -> float:
        if some.design.freedom:
            ratios = [fits.residual[group].sum() / max(fits.freedom[group].sum(), 1) for fits in tried]
        else:
            ratios = [np.median(fits.gain[group]) / moderation.MEDIAN_CHI_SQUARE for fits in tried]
        return float(np.exp(np.interp(0, -np.log(np.add(ratios, moderation.TINY)), np.log(DISPERSIONS))))

    return moderation.trend(some.at, fitting)


def excess_noise(sample: Pooled, dispersions: Floats) -> float:
    """By the stronger sites, whose logarithms vary as the model says."""
    strong = sample.at >= np.median(sample.at)
    variances = np.outer(np.exp(-sample.at[strong]), sample.sizes.mean() / sample.sizes) + dispersions[strong, None]
    return sample.design.excess_noise(sample.take(strong).logs(), variances)


def p_of_logs(sites: Pooled) -> Floats:
    """A plain t-test, which one sample cannot carry however high it is.

    The deviance is no such guard: a pile-up in the smaller group adds far more to the gain than to the residual.
    """
    fits, freedom = sites.design.unweighted_fit(sites.logs()), sites.design.freedom
    return 2 * special.stdtr(freedom, -np.sqrt(fits.gain / np.maximum(fits.residual / freedom, moderation.TINY)))
