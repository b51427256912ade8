"""Least squares, ridge and lasso from Gram matrices, so that the rows are read once for all folds and penalties.

Features are scaled to unit variance on the rows that a model is fitted to. With n such rows, ridge minimises
RSS / n + penalty * sum(b²) and lasso RSS / 2n + penalty * sum(|b|).
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats, Ints

RIDGE_PENALTIES = np.geomspace(1e3, 1e-7, 41)
LASSO_SHARES = np.geomspace(1, 1e-4, 41)
"""Of the smallest penalty that leaves no feature in the model."""
ROUNDING = 1e-13
"""A column whose spread is a smaller share of its mean varies by rounding only."""
COLLINEAR = 1e-12
"""A direction with a smaller share of the largest variance is an exact dependence between features."""
ROUGH, FINE, SETTLED = 1e-5, 1e-11, 1e-7
"""Steps of a standardised lasso coefficient: small enough to compare penalties, to stop at, and to trust."""


@dataclass(frozen=True)
class Gram:
    """All that linear models need to know of some rows. The target is the last column."""

    n: int
    mean: Floats
    scatter: Floats
    """Sums of products of the centred columns."""

    @classmethod
    def of(cls, x: Floats, y: Floats) -> "Gram":
        # Differences from the first row keep a small variance under a large mean, and are exactly 0 for a constant.
        first = np.append(x[0], y[0])
        shifted = np.empty((len(y), len(first)), order="F" if x.strides[0] < x.strides[1] else "C")
        np.subtract(x, x[0], out=shifted[:, :-1])
        np.subtract(y, y[0], out=shifted[:, -1])
        mean = np.ones(len(y)) @ shifted / len(y)
        return cls(len(y), first + mean, shifted.T @ shifted - len(y) * np.outer(mean, mean))

    @classmethod
    def pooled(cls, grams: Iterable["Gram"]) -> "Gram":
        """Several sets of rows as one. Nothing is ever taken out of a sum, which would leave rounding behind."""
        parts = list(grams)
        counts = np.array([part.n for part in parts])
        apart = np.array([part.mean - parts[0].mean for part in parts])
        shift = counts @ apart / counts.sum()
        apart -= shift
        scatter = sum((part.scatter for part in parts), apart.T @ (counts[:, None] * apart))
        return cls(int(counts.sum()), parts[0].mean + shift, scatter)

    @property
    def spread(self) -> Floats:
        """Each column's standard deviation; exactly 0 for a constant one."""
        spread = np.sqrt(np.maximum(np.diag(self.scatter), 0) / self.n)
        return np.where(spread > ROUNDING * np.abs(self.mean), spread, 0)

    def rss(self, model: "LinearModel") -> Floats:
        """The residual sum of squares on these rows, of one model or of each along a path."""
        weights = np.append(model.coefficients, np.full((*model.coefficients.shape[:-1], 1), -1.0), -1)
        bias = model.predict(self.mean[:-1]) - self.mean[-1]
        return np.maximum(((weights @ self.scatter) * weights).sum(-1), 0) + self.n * bias**2


@dataclass(frozen=True)
class LinearModel:
    coefficients: Floats
    """In the features' own units: shape (features,), or (penalties, features) for a path."""
    centre: Floats
    level: float
    """The prediction at `centre`."""
    penalty: float | None = None
    converged: bool = True

    def predict(self, x: Floats) -> Floats:
        return (x - self.centre) @ self.coefficients.T + self.level

    def swapped(self, x: Floats, donors: Floats, groups: list[Ints]) -> Iterator[Floats]:
        before, changes = self.predict(x), (donors - x) * self.coefficients
        return (before + changes[:, columns].sum(1) for columns in groups)

    @property
    def intercept(self) -> float:
        return float(self.level - self.centre @ self.coefficients)


class Problem:
    """Some rows in standard units, and the models that can be fitted to them. A constant feature gets no weight."""

    def __init__(self, gram: Gram) -> None:
        self.gram = gram
        self.spread = gram.spread
        self.scale = np.divide(1, self.spread, out=np.zeros_like(self.spread), where=self.spread > 0)
        correlations = gram.scatter * self.scale * self.scale[:, None] / gram.n
        self.between = np.ascontiguousarray(correlations[:-1, :-1])
        self.with_target = correlations[-1, :-1].copy()

    def model(self, standardised: Floats, penalty: float | None = None, converged: bool = True) -> LinearModel:
        coefficients = standardised * self.scale[:-1] * self.spread[-1]
        return LinearModel(coefficients, self.gram.mean[:-1], float(self.gram.mean[-1]), penalty, converged)

    def standardised(self, model: LinearModel) -> Floats:
        """Standard deviations of the target per standard deviation of each feature."""
        return model.coefficients * self.spread[:-1] * self.scale[-1]

    @cached_property
    def directions(self) -> tuple[Floats, Floats]:
        """The variances and axes of the features' principal components, without those that have no variance."""
        variances, axes = np.linalg.eigh(self.between)
        real = variances > COLLINEAR * variances.max()
        return variances[real], axes[:, real]

    @property
    def collinear(self) -> np.ndarray:
        """Which features vary, and are an exact combination of others."""
        return (self.spread[:-1] > 0) & ((self.directions[1] ** 2).sum(1) < 1 - 1e-6)

    def mean(self) -> LinearModel:
        return self.model(np.zeros_like(self.with_target))

    def best_feature(self) -> LinearModel:
        """A straight line on the feature that correlates most with the target."""
        is_best = np.arange(len(self.with_target)) == np.abs(self.with_target).argmax()
        return self.model(self.with_target * is_best)

    def least_squares(self) -> LinearModel:
        """The best fit; of many that are equally good, the one with the smallest standardised coefficients."""
        return self.model(self.shrunk(np.zeros(1))[0])

    def shrunk(self, penalties: Floats) -> Floats:
        variances, axes = self.directions
        return (self.with_target @ axes / (variances + penalties[:, None])) @ axes.T

    def ridge_path(self) -> LinearModel:
        return self.model(self.shrunk(RIDGE_PENALTIES))

    def ridge(self, step: int) -> LinearModel:
        return self.model(self.shrunk(RIDGE_PENALTIES[[step]])[0], float(RIDGE_PENALTIES[step]))

    @property
    def thresholds(self) -> Floats:
        """The lasso's penalties, for a target of unit variance."""
        return LASSO_SHARES * np.abs(self.with_target).max()

    @cached_property
    def rough_lasso(self) -> Floats:
        path = np.zeros((len(LASSO_SHARES), len(self.with_target)))
        for step, threshold in enumerate(self.thresholds):
            path[step] = path[step - 1]  # Each solution is a good start for the next.
            descend(self.between, self.with_target, threshold, path[step], ROUGH, 300)
        return path

    def lasso_path(self) -> LinearModel:
        return self.model(self.rough_lasso)

    def lasso(self, step: int) -> LinearModel:
        weights, threshold = self.rough_lasso[step].copy(), self.thresholds[step]
        sweeps = min(max(10**9 // len(weights) ** 2, 2_000), 1_000_000)
        last_step = descend(self.between, self.with_target, threshold, weights, FINE, sweeps)
        return self.model(weights, float(threshold * self.spread[-1]), last_step < SETTLED)


@kernel
def descend(
    between: Floats, with_target: Floats, threshold: float, weights: Floats, tolerance: float, sweeps: int
) -> float:
    """The last step of coordinate descent for the lasso (Friedman, Hastie and Tibshirani, 2010), done in place."""
    count = len(weights)
    unexplained = with_target.copy()
    for j in range(count):
        for i in range(count):
            unexplained[i] -= between[j, i] * weights[j]
    largest = 0.0
    for _ in range(sweeps):
        largest = 0.0
        for j in range(count):
            if between[j, j] == 0:
                continue
            pull = unexplained[j] + between[j, j] * weights[j]
            weight = (max(pull - threshold, 0.0) + min(pull + threshold, 0.0)) / between[j, j]
            step = weight - weights[j]
            if step != 0:
                weights[j] = weight
                largest = max(largest, abs(step))
                for i in range(count):
                    unexplained[i] -= between[j, i] * step
        if largest < tolerance:
            break
    return largest
