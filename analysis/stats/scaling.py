"""Standard units for models that need them, learnt from the training rows alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from analysis.stats.linear import Gram
from attributes.track import Floats, Ints


class Model(Protocol):
    def predict(self, x: Floats) -> Floats: ...

    def swapped(self, x: Floats, donors: Floats, groups: list[Ints]) -> Iterator[Floats]:
        """For each group of columns, the predictions when these take their values from the donors' rows."""


Inner = TypeVar("Inner", bound=Model)


@dataclass(frozen=True)
class Scaler:
    """The mean and spread of the training rows; the target's come last."""

    mean: Floats
    spread: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats) -> "Scaler":
        gram = Gram.of(x, y)
        return cls(gram.mean, gram.spread)

    def features(self, x: Floats) -> Floats:
        """Their standard scores. One that was constant in training is 0 everywhere."""
        return (x - self.mean[:-1]) / np.where(self.spread[:-1] > 0, self.spread[:-1], np.inf)

    def target(self, y: Floats) -> Floats:
        return (y - self.mean[-1]) / (self.spread[-1] or 1)


@dataclass(frozen=True)
class Scaled(Generic[Inner]):
    """A model of standard scores that takes and gives values in their own units."""

    scaler: Scaler
    inner: Inner

    def predict(self, x: Floats) -> Floats:
        return self.scaler.mean[-1] + self.scaler.spread[-1] * self.inner.predict(self.scaler.features(x))

    def swapped(self, x: Floats, donors: Floats, groups: list[Ints]) -> Iterator[Floats]:
        found = self.inner.swapped(self.scaler.features(x), self.scaler.features(donors), groups)
        return (self.scaler.mean[-1] + self.scaler.spread[-1] * scores for scores in found)
