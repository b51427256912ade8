"""Which samples are compared, and what else the model allows for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.stats import site_fits
from attributes.track import Floats, Ints

DRAWS = 500
MOST_ALIKE = 0.75
"""A swap whose contrast correlates more with the real one would find the real differences again."""
SITES_FOR_NOISE, WILD = 200, 0.002
"""To tell how noisy each replicate is takes so many sites. That share of the residuals, the largest, is capped."""
MIXED = 0.4
"""Past this correlation, a swap keeps enough of large differences for them to pass for chance."""


@dataclass(frozen=True)
class Design:
    """Its rows are replicates: independent samples, or the pooled samples of one subject in one group."""

    members: Floats
    """Samples by replicates: 1 where the sample is part of the replicate."""
    in_first: np.ndarray
    """Whether each replicate is of the first group."""
    covariates: Floats
    """Replicates by columns, without an intercept."""
    strata: Ints
    """Replicates with the same number are alike but for their group."""

    @classmethod
    def plain(cls, in_first: list[bool]) -> "Design":
        count = len(in_first)
        return cls(np.eye(count), np.array(in_first), np.empty((count, 0)), np.zeros(count, np.int64))

    @cached_property
    def nuisance(self) -> Floats:
        """The intercept, and the covariates that add something to the ones before them."""
        kept = np.ones((len(self.in_first), 1))
        for column in self.covariates.T:
            if np.linalg.matrix_rank(wider := np.column_stack([kept, column])) > kept.shape[1]:
                kept = wider
        return kept

    @cached_property
    def matrix(self) -> Floats:
        return np.ascontiguousarray(np.column_stack([self.nuisance, self.in_first]))

    @property
    def is_estimable(self) -> bool:
        return bool(np.linalg.matrix_rank(self.matrix) == self.matrix.shape[1])

    @property
    def freedom(self) -> int:
        """How many replicates are left over to show the noise."""
        return self.matrix.shape[0] - self.matrix.shape[1]

    @property
    def say(self) -> Floats:
        """How much each replicate counts toward the effect: what the covariates leave of its label."""
        labels = self.in_first.astype(float)
        rest = labels - self.nuisance @ np.linalg.lstsq(self.nuisance, labels)[0]
        return rest / np.linalg.norm(rest)

    @cached_property
    def is_balanced(self) -> bool:
        """Whether all replicates have the same say, as in groups of one size."""
        return bool(np.ptp(np.abs(self.say)) < 1e-8)

    @property
    def sides(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether each sample is of the first group, and of the second."""
        return self.members @ self.in_first > 0, self.members @ ~self.in_first > 0

    def pooled(self, amounts: Floats) -> Floats:
        """The sums over each replicate's samples, which are the last axis."""
        return amounts @ self.members

    def unweighted_fit(self, values: Floats) -> site_fits.Fits:
        """Of each row of sites by replicates."""
        return site_fits.linear(self.matrix, values, np.ones_like(values))

    def excess_noise(self, values: Floats, variances: Floats) -> float:
        """How many times the effect's variance is what a model takes it for: over 1 if those with more say are noisier.

        The smaller of two groups weighs more in their difference, and less in the noise that is pooled from both.
        Both arrays are sites by replicates, and `variances` are the model's. Over all sites, it is the HC2 estimate
        (MacKinnon and White 1985) over the pooled one, and is 1 in a balanced design.
        """
        if not self.freedom or len(values) < SITES_FOR_NOISE:
            return 1.0
        to_residuals = np.eye(len(self.matrix)) - self.matrix @ np.linalg.pinv(self.matrix)
        shown = (freedoms := to_residuals.diagonal()) > 1e-8
        squares = (values @ to_residuals[:, shown]) ** 2 / (variances @ to_residuals[:, shown] ** 2)
        noise = np.minimum(squares, np.quantile(squares, 1 - WILD)).mean(0)
        if not (pooled := noise @ freedoms[shown] / self.freedom) > 0:
            return 1.0
        return max(1 + float(self.say[shown] ** 2 @ (noise / pooled - 1)), 1.0)

    def take(self, kept: np.ndarray) -> "Design":
        return Design(self.members[:, kept], self.in_first[kept], self.covariates[kept], self.strata[kept])

    def without(self, replicate: int) -> "Design":
        return self.take(np.arange(len(self.in_first)) != replicate)

    def swaps(self, most: int, rng: np.random.Generator, *, unmixed: bool = False) -> list["Design"]:
        """Designs whose groups are dealt anew within the strata, those least like the real groups first.

        Other labels may still ask the same question: a replicate that is alone in its stratum has no say.
        `unmixed` makes the swaps that are `MIXED`, as both are of two against one, allow for the real groups.
        """
        drawn = {(labels ^ labels[0]).tobytes(): labels for labels in self.shuffles(rng)}
        found: dict[bytes, tuple[float, Design]] = {}
        real = self.say
        for swap in (replace(self, in_first=labels) for labels in drawn.values()):
            if swap.is_estimable and (likeness := round(abs(float(swap.say @ real)), 6)) <= MOST_ALIKE:
                if unmixed and likeness > MIXED:
                    swap = replace(swap, covariates=np.column_stack([self.covariates, self.in_first]))
                steps = np.rint(swap.say * 1e6).astype(np.int64)
                found[max(steps.tobytes(), (-steps).tobytes())] = likeness, swap
        return [swap for _, swap in sorted(found.values(), key=lambda one: one[0])[:most]]

    def shuffles(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        places = np.argsort(self.strata, kind="stable")
        for keys in rng.random((DRAWS, len(places))):
            labels = np.empty_like(self.in_first)
            labels[places] = self.in_first[np.lexsort((keys, self.strata))]
            yield labels
