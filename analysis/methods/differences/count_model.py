"""The model of a matrix of counts, of sites by samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.methods.differences.design import Design
from analysis.methods.differences.models import Tests, prior_of
from analysis.stats import moderation, site_fits
from analysis.stats.false_discovery import candidates
from analysis.stats.gain_bounds import most_gains
from analysis.stats.moderation import Prior
from analysis.stats.site_fits import Fits
from analysis.stats.tails import heavy_tails
from attributes.track import Floats, Ints, slices

DISPERSIONS = np.geomspace(1e-3, 2, 8)
SITES_FOR_DISPERSION, SITES_FOR_VARIANCE = 3_000, 25_000
SITES_AT_ONCE = 2**15
ROUNDING = 1.05
"""Room in a bound for fits that stop short of the optimum, and for the sites that were not sampled."""
USUAL_DISPERSION = 0.05
TIE = 1 / 60
"""The deviance of two counts within half a read of each other, times their mean. Taken as 0, ties would make the
variances seem so unlike that no site could learn from the others."""


class Wanted(NamedTuple):
    """The sites that Benjamini and Hochberg's rule could select at this rate, and some more, by their numbers."""

    rate: float
    sites: Ints


@dataclass(frozen=True)
class Counts:
    """A negative binomial quasi-likelihood test (Lund et al. 2012). Coverage is counted in units of its own noise."""

    counts: Floats
    sizes: Floats
    """What each sample's counts are in proportion to."""
    are_reads: bool
    """Whether these are true counts, which cannot vary less than Poisson's law says."""
    units: Floats
    """By site: what turns a count of a sample of size 1 back into the tracks' values."""
    dispersion: float | None = None
    """If it is known. Otherwise it follows the sites' abundance."""
    only: np.ndarray | None = None
    """Whether each site is to be tested, to save time on a large table. The others get an effect of 0 and a p of 1."""
    unpicked: Floats | None = None
    """The counts to learn the variances from, if these ones are a choice among them."""
    most_dispersion: float | None = None
    """Of two single samples at sites that may all differ, which must not be taken for noise."""
    learns_tails: bool = False
    """Of two single samples at given sites, some of which may vary far more than others."""
    leanings: Floats | None = None
    """Sites by samples: what the sizes are to be multiplied by at each site."""

    @cached_property
    def evened(self) -> Floats:
        """The counts as they would be if each sample had one size at all sites."""
        return self.counts if self.leanings is None else self.counts / self.leanings

    @cached_property
    def levels(self) -> Floats:
        """With `leanings`, the first sample keeps its one size, and the others are brought to its scale."""
        units = self.units if self.leanings is None else self.units * self.leanings[:, 0]
        return self.evened / self.sizes * units[:, None]

    @cached_property
    def abundance(self) -> Floats:
        return (self.evened / self.sizes).mean(1)

    def stabilised(self, most: int) -> tuple[Floats, Floats]:
        """At `most` so many stronger sites on a scale on which they vary alike, and the variances of counting alone."""
        strong = np.flatnonzero(self.abundance >= np.median(self.abundance))
        strong = strong[:: len(strong) // most + 1]
        scaled, means, added = self.evened[strong] / self.sizes, self.abundance[strong, None], 2 / self.sizes.min()
        return np.log2(scaled + added), means / self.sizes / ((means + added) * np.log(2)) ** 2

    def to_correlate(self, most: int) -> Floats:
        """Log counts at the stronger half of the sites."""
        return self.stabilised(most)[0]

    def effects(self, design: Design) -> Floats:
        return replace(self, dispersion=self.dispersion or USUAL_DISPERSION).test(design).effect

    def test(self, design: Design, wanted: Wanted | None = None) -> Tests:
        """Sites that are not `wanted` may be left out, as by `only`."""
        sizes = design.pooled(self.sizes)

        def rows(counts: Floats) -> tuple[Floats, Floats]:
            counts = design.pooled(counts)
            return counts, np.log(counts @ (sizes.mean() / sizes / len(sizes)) + 0.5)

        def fitted(counts: Floats, dispersions: Floats | float) -> Fits:
            return site_fits.negative_binomial(design.matrix, counts, sizes, np.full(len(counts), dispersions))

        if self.dispersion:
            counts, at = rows(self.evened)
            fits = fitted(counts, self.dispersion)
            return Tests(fits.effect, moderation.KNOWN.p_values(fits, [at]))
        usual = self.evened if self.unpicked is None else self.unpicked
        sample, at = rows(usual[:: len(usual) // SITES_FOR_VARIANCE + 1])
        dispersion = dispersion_trend(design, sample, sizes, at)
        usual_fits = fitted(sample, usual_dispersions := dispersion(at))
        priors = self.priors(design, usual_fits, at, usual_dispersions)
        excess = 1.0 if design.is_balanced else excess_noise(design, sample, sizes, at, usual_dispersions)

        def tested(counts: Floats, at: Floats) -> Tests:
            dispersions = dispersion(at)
            fits = usual_fits if counts is sample else fitted(counts, dispersions)
            fits = fits._replace(gain=fits.gain / excess)
            is_poisson = self.are_reads or not design.freedom
            floor = 1 / (1 + dispersions * (np.exp(at) - 0.5)) if is_poisson else moderation.TINY
            p = np.array([learned.p_values(fits, [at], floor) for learned, _ in priors])
            if self.most_dispersion:
                at_most = fitted(counts, self.most_dispersion)
                p = np.minimum(p, [known.p_values(at_most, [at]) for _, known in priors])
            p, prior = np.max(p, 0), priors[0][0]
            if design.freedom and not design.is_balanced:
                odd = prior.odd_sites(fits, prior.freedom(at), prior.variance([at]))
                p[odd] = np.maximum(p[odd], p_of_logs(design, counts[odd], sizes))
            return Tests(fits.effect, p)

        if len(sample) == len(self.counts) and self.unpicked is None:
            return tested(sample, at)

        def bounded(counts: Floats, at: Floats) -> tuple[Floats, Floats]:
            if design.matrix.shape[1] > 2:
                return fitted(counts, dispersion(at)).gain, at
            return most_gains(design.in_first, counts, sizes, dispersion(at)), at

        def in_parts(step: Callable[[Floats, Floats], tuple[Floats, Floats]], numbers: Ints) -> Floats:
            found = np.empty((2, len(numbers)))
            for part in slices(len(numbers), SITES_AT_ONCE):
                found[:, part] = step(*rows(self.evened.take(numbers[part], 0)))
            return found

        numbers = np.arange(len(self.counts)) if self.only is None else np.flatnonzero(self.only)
        if wanted and design.freedom:
            gains, abundance = in_parts(bounded, numbers)
            least = partial(priors[0][0].least_variance, own_freedom=design.freedom)
            # By the least variance of all first, since each site's own takes longer.
            near = candidates(np.sqrt(ROUNDING * gains / least([at]).min()), len(self.counts), wanted.rate)
            scores = np.sqrt(ROUNDING * gains[near] / least([abundance[near]]))
            is_wanted = np.zeros(len(self.counts), bool)
            is_wanted[numbers[near[candidates(scores, len(self.counts), wanted.rate)]]] = is_wanted[wanted.sites] = True
            numbers = numbers[is_wanted[numbers]]
        tests = Tests(np.zeros(len(self.counts)), np.ones(len(self.counts)))
        tests.effect[numbers], tests.p[numbers] = in_parts(tested, numbers)
        return tests

    def priors(self, design: Design, fits: Fits, at: Floats, dispersions: Floats) -> list[tuple[Prior, Prior]]:
        """What a call must hold under. Each pair is for the learned dispersions, and for `most_dispersion`."""
        ties = TIE * fits.freedom / np.exp(at) / (1 + dispersions * np.exp(at))
        prior = prior_of(design, fits._replace(residual=np.maximum(fits.residual, ties)), [at])
        found = [(prior, moderation.KNOWN)]
        # The weakest sites vary by counting, which has light tails.
        if self.learns_tails and (
            tails := heavy_tails(np.sqrt(fits.gain / prior.variance([at]))[at >= np.quantile(at, 1 / 3)])
        ):
            found.append((prior.with_tails(*tails), moderation.KNOWN.with_tails(tails.freedom)))
        return found


def logs_of(counts: Floats, sizes: Floats) -> Floats:
    return np.log(counts / sizes + 0.5 / sizes.mean())


def excess_noise(design: Design, counts: Floats, sizes: Floats, at: Floats, dispersions: Floats) -> float:
    """By the stronger sites, whose logarithms vary as the model says."""
    strong = at >= np.median(at)
    variances = np.outer(np.exp(-at[strong]), sizes.mean() / sizes) + dispersions[strong, None]
    return design.excess_noise(logs_of(counts[strong], sizes), variances)


def p_of_logs(design: Design, counts: Floats, sizes: Floats) -> Floats:
    """A plain t-test, which one sample cannot carry however high it is.

    The deviance is no such guard: a pile-up in the smaller group adds far more to the gain than to the residual.
    """
    fits = design.unweighted_fit(logs_of(counts, sizes))
    variances = np.maximum(fits.residual / design.freedom, moderation.TINY)
    return 2 * special.stdtr(design.freedom, -np.sqrt(fits.gain / variances))


def dispersion_trend(design: Design, counts: Floats, sizes: Floats, abundance: Floats) -> moderation.Trend:
    """The dispersion at which sites of each abundance have the deviance that is to be expected."""
    some = slice(None, None, len(counts) // SITES_FOR_DISPERSION + 1)
    counts = np.ascontiguousarray(counts[some])
    tried = [site_fits.negative_binomial(design.matrix, counts, sizes, np.full(len(counts), at)) for at in DISPERSIONS]

    def fitting(group: np.ndarray) -> float:
        if design.freedom:
            ratios = [fits.residual[group].sum() / max(fits.freedom[group].sum(), 1) for fits in tried]
        else:
            ratios = [np.median(fits.gain[group]) / moderation.MEDIAN_CHI_SQUARE for fits in tried]
        return float(np.exp(np.interp(0, -np.log(np.add(ratios, moderation.TINY)), np.log(DISPERSIONS))))

    return moderation.trend(abundance[some], fitting)
