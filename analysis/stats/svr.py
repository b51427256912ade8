"""RBF support vector regression: scikit-learn's exact solution, or the same problem on a low-rank kernel."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy  # It loads its slow `linalg` at the first use.

from analysis.stats.scaling import Scaled, Scaler
from attributes.compiler import kernel
from attributes.track import Floats, Ints, slices

COST, MARGIN = 1.0, 0.1
"""C and epsilon, for a target of unit variance."""
GAMMAS = (1, 0.2, 0.04, 5)
"""Divided by the number of features that vary. The first is the usual one."""
CLEARLY_BETTER = 0.95
"""Another gamma must bring the error down to this share. It is tried on a sample, which favours smooth models."""
TUNING_ROWS, SCREENING_LANDMARKS, CONFIRMING_LANDMARKS = 8_000, 200, 1_200
SPREAD_LANDMARKS, CANDIDATES = 400, 8_000
UNEXPLAINED = 0.001
"""The share of the kernel's trace that the landmarks may miss."""
JITTER = 1e-4
"""Keeps landmarks that nearly coincide from magnifying the rounding of single precision."""
SOLVED_AT_ONCE = 256
DUALITY_GAP = 0.005
MOST_EPOCHS = 200
KERNEL_CELLS, LEAST_SLAB_ROWS = 2**17, 128
"""Of a slab of the kernel matrix that stays in the processor's cache."""
LEAST_EXPONENT, LOG_2 = -40, float(np.log(2))


@dataclass(frozen=True)
class Bumps:
    """A weighted sum of Gaussian bumps, which is what either kind of SVR learns."""

    centres: np.ndarray
    weights: np.ndarray
    level: float
    gamma: float

    def slabs(self, left: np.ndarray, right: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Some rows at a time, with their exponents. All share one array, since fresh memory is slow."""
        step = max(KERNEL_CELLS // max(len(self.centres), 1), LEAST_SLAB_ROWS)
        room = np.empty((step, len(self.centres)), left.dtype)
        for first in range(0, len(left), step):
            rows = left[first : first + step]
            yield slice(first, first + step), np.matmul(rows, right, out=room[: len(rows)])

    def predict(self, x: Floats) -> Floats:
        parts = [heights(found) @ self.weights for _, found in self.slabs(*factors(x, self.centres, self.gamma))]
        return np.concatenate([np.empty(0), *parts]) + self.level

    def swapped(self, x: Floats, donors: Floats, groups: list[Ints]) -> Iterator[Floats]:
        (left, right), donated = factors(x, self.centres, self.gamma), factors(donors, self.centres, self.gamma)[0]
        found = np.full((len(groups), len(x)), self.level)
        for slab, exponents in self.slabs(left, right):
            changed = np.empty_like(exponents)
            for number, columns in enumerate(groups):
                own, new = left[slab, columns], donated[slab, columns]
                # Only these columns' part of each exponent changes.
                np.matmul(np.column_stack([new - own, (own**2 - new**2).sum(1)]), right[[*columns, -2]], out=changed)
                changed += exponents
                found[number, slab] += heights(changed) @ self.weights
        return iter(found)


def factors(x: np.ndarray, centres: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """Two matrices whose product is -gamma * distance², of shape (rows, centres), in the precision of `centres`."""
    left = np.ones((len(x), x.shape[1] + 2), centres.dtype)
    # So far out every bump is 0, and single precision could overflow.
    left[:, :-2] = np.clip(x, -1e6, 1e6)
    left[:, -2] = -np.einsum("ij,ij->i", left[:, :-2], left[:, :-2])
    right = np.vstack([2 * centres.T, np.ones(len(centres), centres.dtype), -np.square(centres).sum(1)])
    return left, gamma * right


def heights(exponents: np.ndarray) -> np.ndarray:
    """Their exponentials, in place. Numbers too small to matter would be subnormal, and slow all arithmetic on them."""
    if exponents.dtype == np.float64:
        return np.exp(np.clip(exponents, LEAST_EXPONENT, 0, out=exponents), out=exponents)
    exponentiate(exponents.ravel())
    return exponents


@kernel
def exponentiate(values: np.ndarray) -> None:
    """`heights` in single precision, several times as fast as numpy: a power of two times a short Taylor series."""
    for at in range(len(values)):
        value = min(max(values[at], np.float32(LEAST_EXPONENT)), np.float32(0))
        power = np.rint(value * np.float32(1 / LOG_2))
        rest, series = value - power * np.float32(LOG_2), np.float32(1 / 720)
        for term in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
            series = series * rest + np.float32(term)
        values[at] = series * np.int32((np.int32(power) + 127) << 23).view(np.float32)


def rbf(x: np.ndarray, centres: np.ndarray, gamma: float) -> np.ndarray:
    return heights(np.matmul(*factors(x, centres, gamma)))


def fit_svr(x: Floats, y: Floats, rng: np.random.Generator, landmarks: int | None) -> Scaled[Bumps]:
    """A model with at most so many landmarks, or an exact one for None. The rows are in genome order."""
    scaler = Scaler.of(x, y)
    x, y = scaler.features(x), scaler.target(y)
    gamma = tuned_gamma(x, y, np.divide(GAMMAS, max(int(np.count_nonzero(scaler.spread[:-1])), 1)), rng)
    if landmarks:
        return Scaled(scaler, nystroem_svr(x, y, gamma, choose_landmarks(x, landmarks, rng), rng))
    from sklearn.svm import SVR  # It takes a second to load.

    fitted = SVR(C=COST, epsilon=MARGIN, gamma=gamma).fit(x, y)
    return Scaled(scaler, Bumps(fitted.support_vectors_, fitted.dual_coef_[0], float(fitted.intercept_[0]), gamma))


def tuned_gamma(x: Floats, y: Floats, gammas: Floats, rng: np.random.Generator) -> float:
    """The gamma with which each half of the rows best predicts the other. Random halves would favour narrow bumps."""
    if len(y) < 2:
        return float(gammas[0])
    halves = np.array_split(np.sort(rng.permutation(len(y))[:TUNING_ROWS]), 2)
    landmarks = [choose_landmarks(x[half], CONFIRMING_LANDMARKS, rng) for half in halves]

    def error(gamma: float, count: int) -> float:
        total = 0.0
        for fitted, scored, centres in zip(halves, halves[::-1], landmarks, strict=True):
            model = nystroem_svr(x[fitted], y[fitted], gamma, centres[:count], rng)
            total += np.square(model.predict(x[scored]) - y[scored]).sum()
        return total

    errors = {gamma: error(gamma, SCREENING_LANDMARKS) for gamma in gammas.tolist()}
    usual, best = float(gammas[0]), min(errors, key=errors.__getitem__)
    # Few landmarks favour wide bumps too, so the usual gamma gets a second try with more.
    return best if best != usual and errors[best] < CLEARLY_BETTER * error(usual, CONFIRMING_LANDMARKS) else usual


def choose_landmarks(x: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Some of the rows: first those that k-means++ spreads out, so that rare peaks get some too, then random ones."""
    candidates = x[rng.permutation(len(x))[:CANDIDATES]]
    if len(candidates) <= min(count, SPREAD_LANDMARKS):
        return candidates
    left, right = factors(candidates, candidates.astype(np.float32), -1.0)
    taken, distances = np.zeros(len(candidates), bool), np.full(len(candidates), np.inf)
    order = [0]
    for lot in rng.random(min(count, SPREAD_LANDMARKS) - 1):
        # Each is drawn in proportion to its squared distance from the nearest one so far.
        taken[order[-1]] = True
        distances = np.minimum(distances, left[order[-1]] @ right)
        reach = np.cumsum(np.where(taken, 0, np.maximum(distances, 1e-6)))
        order.append(int(np.searchsorted(reach, lot * reach[-1], "right")))
    return np.concatenate([candidates[order], np.delete(candidates, order, 0)])[:count]


class Nystroem:
    """Maps rows to vectors whose products approximate the kernel (Williams and Seeger, 2001)."""

    def __init__(self, landmarks: Floats, gamma: float) -> None:
        self.landmarks, self.gamma = landmarks.astype(np.float32), gamma
        between = rbf(landmarks, landmarks, gamma)
        between[np.diag_indices_from(between)] += JITTER
        self.factor = np.linalg.cholesky(between).astype(np.float32)

    def mapped(self, x: Floats) -> np.ndarray:
        rows = rbf(x, self.landmarks, self.gamma)
        # SciPy's solver keeps other threads waiting, so products do all but the blocks on the factor's diagonal.
        for block in slices(len(self.factor), SOLVED_AT_ONCE):
            rest = rows[:, block] - rows[:, : block.start] @ self.factor[block, : block.start].T
            rows[:, block] = scipy.linalg.solve_triangular(
                self.factor[block, block], rest.T, lower=True, check_finite=False
            ).T
        return rows

    def unexplained(self, x: Floats) -> float:
        return 1 - float(np.square(self.mapped(x)).sum()) / len(x)

    def bumps(self, weights: np.ndarray, level: float) -> Bumps:
        """A linear model of the mapped rows, as a model of the rows themselves."""
        return Bumps(
            self.landmarks, scipy.linalg.solve_triangular(self.factor, weights, "T", lower=True), level, self.gamma
        )


def nystroem_svr(x: Floats, y: Floats, gamma: float, landmarks: Floats, rng: np.random.Generator) -> Bumps:
    """A model on no more of the landmarks than the kernel needs: few features, or wide bumps, need few."""
    count, probe = SPREAD_LANDMARKS, x[:: len(x) // 500 + 1]
    nystroem = Nystroem(landmarks[:count], gamma)
    while count < len(landmarks) and nystroem.unexplained(probe) > UNEXPLAINED:
        nystroem = Nystroem(landmarks[: (count := 3 * count)], gamma)
    mapped = np.ones((len(x), len(nystroem.landmarks) + 1), np.float32)  # The last column carries the intercept.
    for first in range(0, len(x), 2_000):
        mapped[first : first + 2_000, :-1] = nystroem.mapped(x[first : first + 2_000])
    weights = linear_svr(mapped, y, rng)
    return nystroem.bumps(weights[:-1], float(weights[-1]))


def linear_svr(x: np.ndarray, y: Floats, rng: np.random.Generator) -> np.ndarray:
    """The weights, by dual coordinate descent (Ho and Lin, 2012). scikit-learn's shares its generator among threads."""
    weights, duals = np.zeros(x.shape[1], np.float32), np.zeros(len(y))
    norms = np.einsum("ij,ij->i", x, x)
    for _ in range(MOST_EPOCHS):
        residuals = y - x @ weights
        losses = COST * np.maximum(np.abs(residuals) - MARGIN, 0)
        gaps = losses + MARGIN * np.abs(duals) - duals * residuals
        if gaps.sum() <= DUALITY_GAP * (losses.sum() + weights @ weights / 2):
            break
        # A row without a gap is at its optimum. Most are, after a few rounds.
        unsettled = np.flatnonzero(gaps > 1e-9)
        for _ in range(max(1, min(len(y) // len(unsettled), 10))):
            improve_duals(x, y, norms, rng.permutation(unsettled), duals, weights)
    return weights


@kernel
def improve_duals(x: np.ndarray, y: Floats, norms: np.ndarray, rows: Ints, duals: Floats, weights: np.ndarray) -> None:
    for row in rows:
        pull = duals[row] * norms[row] + y[row] - np.dot(x[row], weights)
        dual = (max(pull - MARGIN, 0.0) + min(pull + MARGIN, 0.0)) / norms[row]
        dual = min(max(dual, -COST), COST)
        if dual != duals[row]:
            step = np.float32(dual - duals[row])
            duals[row] = dual
            for column in range(len(weights)):
                weights[column] += step * x[row, column]
