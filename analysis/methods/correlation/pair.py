"""Passes over a pair's observations, and the changes that other methods make to them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from analysis.engine.work import Mapper
from analysis.methods.correlation.observe import KEPT_OBSERVATIONS, Observed, Observer, RankedWithin
from analysis.methods.correlation.texture import Texture
from analysis.stats import correlation, ranks
from analysis.stats.correlation import Moments
from attributes import allocator
from attributes.attribute import Attribute
from attributes.track import Floats

Answer = TypeVar("Answer")

EXPLAINED = 1e-12


@dataclass
class Pair:
    observer: Observer
    part: Callable[[int], Observed]
    parts: int
    small: bool
    """A large pair is collected anew for each pass, so that memory follows the largest chromosome."""
    mapper: Mapper
    coded: Callable[[int, RankedWithin], Observed] | None
    """A part with codes in place of values, as long as the observations are unchanged."""
    textured: bool = False
    """Whether its survey also takes the `Texture`."""
    kept: dict[int, Observed] = field(default_factory=dict)
    surveyed: "Survey | None" = None

    @classmethod
    def of(cls, a: Attribute, b: Attribute, observer: Observer, mapper: Mapper, *, textured: bool = False) -> "Pair":
        expected = observer.expected(a, b, *observer.controls)
        parts = observer.parts(expected)
        small = expected <= KEPT_OBSERVATIONS

        def part(number: int, coded: RankedWithin | None = None) -> Observed:
            return observer.observe(a, b, number, parts[number], coded)

        return cls(observer, part, len(parts), small, mapper, part, textured)

    def observed(self, number: int) -> Observed:
        observed = self.kept.get(number) or self.part(number)
        if self.small:
            self.kept[number] = observed
        return observed

    def map(self, work: Callable[[Observed], Answer]) -> list[Answer]:
        return self.mapper(lambda number: work(self.observed(number)), range(self.parts))

    def tidy(self) -> None:
        if not self.small:
            allocator.give_back()

    def changed(self, change: Callable[[Observed], Observed]) -> "Pair":
        return replace(self, part=lambda number: change(self.observed(number)), coded=None, kept={}, surveyed=None)

    @property
    def survey(self) -> "Survey":
        # Not a cached_property, whose one lock for all instances would make threads take turns on Python 3.11.
        if self.surveyed is None:
            self.surveyed = self.first_pass()
        return self.surveyed

    def first_pass(self) -> "Survey":
        def on_part(observed: Observed) -> tuple[Moments, int, int, Texture | None]:
            extent = observed.block.extent
            found = correlation.moments(observed.observations, extent.starts, extent.ends, self.observer.by_length)
            return found, observed.bases, observed.filled, Texture.of(observed) if self.textured else None

        found, bases, filled, textures = zip(*self.map(on_part), strict=True)
        chromosomes, weights = Moments(*np.hstack(found)), np.array([part.weight.sum() for part in found])
        texture = Texture.joined(textures) if self.textured else None
        return Survey(chromosomes.pooled(), sum(bases), chromosomes, weights, sum(filled), texture)

    def tallies(self) -> list[ranks.Tally]:
        """The distribution of each track, and then of each control."""

        def on_part(observed: Observed) -> list[ranks.Tally]:
            weights = observed.observations.weights(self.observer.by_length)
            return [ranks.tally(column, weights) for column in observed.columns]

        return [ranks.combined(list(parts)) for parts in zip(*self.map(on_part), strict=True)]

    def ranked(self) -> "Pair":
        """The pair with ranks over the whole genome in place of values."""
        if self.parts == 1 and self.coded:
            return self.ranked_within("part")
        tables = [(tally.values, tally.ranks()) for tally in self.tallies()]

        def with_ranks(observed: Observed) -> Observed:
            sides = zip(observed.columns, tables, strict=True)
            return observed.with_columns(*(ranked[ranks.places_among(side, known)] for side, (known, ranked) in sides))

        return self.changed(with_ranks)

    def ranked_within(self, within: RankedWithin) -> "Pair":
        """An unchanged pair with ranks in place of values. Each track is sorted once, however many pairs it is in."""

        def part(number: int) -> Observed:
            assert self.coded
            observed = self.coded(number, within)
            weights = observed.observations.weights(self.observer.by_length)
            return observed.with_columns(*(ranks.of_codes(column, weights) for column in observed.columns))

        return replace(self, part=part, coded=None, kept={}, surveyed=None)

    def residual(self) -> "Pair":
        """What is left of both tracks after a least-squares fit on the controls over the whole genome."""

        def weighted_sums(observed: Observed) -> Floats:
            weights = observed.observations.weights(self.observer.by_length)
            return np.array([weights.sum(), *((weights * column).sum() for column in observed.columns)])

        totals = np.sum(self.map(weighted_sums), 0)
        if not totals[0]:
            return self

        def centred(observed: Observed) -> Floats:
            return np.array(observed.columns) - totals[1:, None] / totals[0]

        def products(observed: Observed) -> Floats:
            columns = centred(observed)
            return np.einsum("in,jn,n->ij", columns, columns, observed.observations.weights(self.observer.by_length))

        covariance = np.sum(self.map(products), 0)
        if not np.isfinite(covariance).all():
            return self.changed(lambda observed: observed.with_columns(*np.full((2, len(observed.columns[0])), np.inf)))
        # Controls are scaled alike, so that only a truly redundant one is dropped, whatever its units.
        scale = np.sqrt(np.diag(covariance)[2:, None])
        scale[scale == 0] = 1
        slopes = np.linalg.lstsq(covariance[2:, 2:] / scale / scale.T, covariance[2:, :2] / scale, 1e-10)[0] / scale
        variances = np.diag(covariance)[:2]
        # Rounding errors must not pass for what a control leaves unexplained.
        remains = variances - (slopes * covariance[2:, :2]).sum(0) > EXPLAINED * variances
        remains &= [self.survey.whole.xx[0] > 0, self.survey.whole.yy[0] > 0]

        def without_controls(observed: Observed) -> Observed:
            columns = centred(observed)
            return observed.with_columns(
                *(columns[:2] - np.einsum("ct,cn->tn", slopes, columns[2:])) * remains[:, None]
            )

        return self.changed(without_controls)

    def adjusted(self, spearman: bool | None = None) -> "Pair":
        """The observations whose Pearson's r over the genome is the r that was asked for."""
        pair = self.ranked() if (self.observer.spearman if spearman is None else spearman) else self
        return pair.residual() if self.observer.controls else pair


@dataclass
class Totals:
    """A pair as a whole, small enough to keep for all pairs."""

    whole: Moments
    bases: int
    """As in `Observed`."""

    @property
    def n(self) -> int:
        return int(self.whole.n[0])

    @property
    def r(self) -> float:
        return float(self.whole.r[0]) if self.n > 2 else np.nan


@dataclass
class Survey(Totals):
    """What a first pass tells of a pair."""

    chromosomes: Moments
    weights: Floats
    """Of each part."""
    filled: int
    """As in `Observed`."""
    texture: Texture | None
