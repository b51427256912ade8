"""The model of a matrix of counts, of sites by samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.methods.differences.count_noise import Noise, Pooled
from analysis.methods.differences.design import Design
from analysis.methods.differences.models import Tests
from analysis.stats import moderation
from analysis.stats.false_discovery import candidates
from attributes.track import Floats, Ints, slices

SITES_FOR_VARIANCE, SITES_AT_ONCE = 25_000, 2**15
ROUNDING = 1.05
"""Room in a bound for fits that stop short of the optimum, and for the sites that were not sampled."""
USUAL_DISPERSION = 0.05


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
        if self.dispersion:
            sites = Pooled.of(self.evened, self.sizes, design)
            fits = sites.fitted(self.dispersion)
            return Tests(fits.effect, moderation.KNOWN.p_values(fits, [sites.at]))
        usual = self.evened if self.unpicked is None else self.unpicked
        sample = Pooled.of(usual[:: len(usual) // SITES_FOR_VARIANCE + 1], self.sizes, design)
        noise = Noise(sample, self.are_reads, self.most_dispersion, self.learns_tails)
        if len(sample.counts) == len(self.counts) and self.unpicked is None:
            return noise.tested(sample)
        numbers = np.arange(len(self.counts)) if self.only is None else np.flatnonzero(self.only)
        if wanted and design.freedom:
            numbers = self.among_wanted(numbers, wanted, noise)
        tests = Tests(np.zeros(len(self.counts)), np.ones(len(self.counts)))
        tests.effect[numbers], tests.p[numbers] = self.in_parts(noise.tested, numbers, design)
        return tests

    def among_wanted(self, numbers: Ints, wanted: Wanted, noise: Noise) -> Ints:
        design, count = noise.sample.design, len(self.counts)
        gains, at = self.in_parts(lambda sites: (noise.most_gains(sites), sites.at), numbers, design)
        # By the least variance of all first, since each site's own takes longer.
        near = candidates(np.sqrt(ROUNDING * gains / noise.least_variance(noise.sample.at).min()), count, wanted.rate)
        scores = np.sqrt(ROUNDING * gains[near] / noise.least_variance(at[near]))
        is_wanted = np.zeros(count, bool)
        is_wanted[numbers[near[candidates(scores, count, wanted.rate)]]] = is_wanted[wanted.sites] = True
        return numbers[is_wanted[numbers]]

    def in_parts(self, step: Callable[[Pooled], tuple[Floats, Floats]], numbers: Ints, design: Design) -> Floats:
        """A step's two numbers for each of these sites."""
        found = np.empty((2, len(numbers)))
        for part in slices(len(numbers), SITES_AT_ONCE):
            found[:, part] = step(Pooled.of(self.evened.take(numbers[part], 0), self.sizes, design))
        return found
