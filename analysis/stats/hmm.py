"""Viterbi and scaled forward-backward. They know nothing of how emissions or transitions came about.

An observation is a *symbol*: the number of a row in a table of log-likelihoods. Where no two observations are alike,
give each its own row, with `Chains.of(np.arange(n))`. Shapes use n for observations and k for states.

    model = Model.of(start, transitions, log_emissions)
    path, log_probability = viterbi(model, Chains.of(symbols, bounds))
    posterior, log_likelihood = forward_backward(model, Chains.of(symbols, bounds))
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.stats import many_states
from analysis.stats.lanes import padded
from analysis.stats.many_states import as_strips, from_strips
from attributes.compiler import kernel
from attributes.track import Floats, Ints

Codes = NDArray[np.int32]
States = NDArray[np.uint8]

LOG_FLOOR = -230.0
"""No observation counts against a state by more than this, so that one wild value cannot underflow a chain."""
MOST_STATES = 256
FEW_STATES = 4
"""Up to this many, plain loops are as fast as `many_states`, and need less memory."""


def packed(array: ArrayLike, dtype: type = np.float64) -> np.ndarray:
    """The array in the one form that the kernels are compiled for."""
    return np.require(array, dtype, ["C", "W"])


class Model(NamedTuple):
    start: Floats
    """Shape (k,)."""
    transitions: Floats
    """Shape (kinds of step, k from, k to). Rows need not sum to 1."""
    emissions: Floats
    """Shape (symbols, k), each row divided by its largest entry."""
    log_scales: Floats
    """Shape (symbols,): the logarithm of that entry."""

    @classmethod
    def of(cls, start: ArrayLike, transitions: ArrayLike, log_emissions: ArrayLike) -> "Model":
        """`transitions` is one matrix or a stack of them; `log_emissions` has shape (symbols, k)."""
        start, table = packed(start), packed(log_emissions)
        count = len(start)
        if count > MOST_STATES or table.shape[1:] != (count,) or np.shape(transitions)[-2:] != (count, count):
            raise ValueError(f"A model has up to {MOST_STATES} states, the same number in all its parts.")
        log_scales = table.max(axis=1)
        if not np.isfinite(log_scales).all():
            raise ValueError("Every symbol needs a finite log-likelihood in some state. Give a missing one zeros.")
        emissions = np.exp(np.maximum(table - log_scales[:, None], LOG_FLOOR))
        return cls(start, packed(transitions).reshape(-1, count, count), emissions, log_scales)


class Chains(NamedTuple):
    symbols: Codes
    bounds: Ints
    """Chain i holds the observations from bounds[i] to bounds[i + 1]. Each begins anew, with the model's `start`."""
    steps: Codes
    """Which transition matrix leads to each observation. Empty if it is always the first."""

    @classmethod
    def of(cls, symbols: ArrayLike, bounds: ArrayLike | None = None, steps: ArrayLike | None = None) -> "Chains":
        """Without `bounds`, all observations are one chain."""
        symbols = packed(symbols, np.int32)
        bounds = np.sort(packed([0, len(symbols)] if bounds is None else bounds, np.int64))
        bounds = bounds[np.append(True, bounds[1:] > bounds[:-1])]  # `np.unique` takes far longer over many chains.
        steps = packed([] if steps is None else steps, np.int32)
        if bounds[0] != 0 or bounds[-1] != len(symbols) or len(steps) not in (0, len(symbols)):
            raise ValueError("Bounds and steps must cover the data points.")
        return cls(symbols, bounds, steps)


class Counts(NamedTuple):
    """What Baum-Welch expects to have happened, given the observations."""

    start: Floats
    """Shape (k,)."""
    transitions: Floats
    """Shape (kinds of step, k from, k to)."""
    symbols: Floats
    """Shape (symbols, k)."""
    log_likelihood: float


def check(model: Model, chains: Chains) -> None:
    """Refuse symbols and steps that the model lacks, since kernels do not check their indices."""
    for codes, table in ((chains.symbols, model.emissions), (chains.steps, model.transitions)):
        if len(codes) and codes.view(np.uint32).max() >= len(table):
            raise ValueError("A symbol or a step is not in the model.")


def possible(log_probability: float) -> float:
    if not np.isfinite(log_probability):
        raise ValueError("The model allows no path through these data points.")
    return log_probability


def viterbi(model: Model, chains: Chains) -> tuple[States, float]:
    """The most probable path, and its joint log-probability with the observations. Ties go to the lower state."""
    check(model, chains)
    with np.errstate(divide="ignore"):
        logs = Model(np.log(model.start), np.log(model.transitions), np.log(model.emissions), model.log_scales)
    path, log_probability = best_path(logs, chains)
    return path, possible(log_probability)


def forward_backward(model: Model, chains: Chains) -> tuple[Floats, float]:
    """Each state's posterior, of shape (n, k), and the log-likelihood.

    Small posteriors keep their precision, so take log-odds from two columns and not from 1 - p.
    """
    check(model, chains)
    if len(model.start) > FEW_STATES:
        posterior, counts = on_lanes(model, chains, with_pairs=False)
        return posterior, counts.log_likelihood
    posterior = np.empty((len(chains.symbols), len(model.start)))
    log_likelihood = possible(forward(model, chains, posterior))
    backward(model, chains, posterior)
    return posterior, log_likelihood


def expected_counts(model: Model, chains: Chains) -> Counts:
    check(model, chains)
    return on_lanes(model, chains, with_pairs=True)[1]


def on_lanes(model: Model, chains: Chains, *, with_pairs: bool) -> tuple[Floats, Counts]:
    """The posteriors and the counts, of which the transitions may be left at 0."""
    count, emissions, matrices = len(model.start), padded(model.emissions), as_strips(model.transitions)
    posterior = np.empty((len(chains.symbols), emissions.shape[1]))
    log_likelihood, factors = many_states.forward(padded(model.start), matrices, emissions, *chains, posterior)
    log_likelihood = possible(log_likelihood + model.log_scales[chains.symbols].sum())
    pairs, symbols, transposed = np.zeros_like(matrices), np.zeros_like(emissions), as_strips(model.transitions.mT)
    many_states.backward(
        transposed, emissions, *chains, posterior, factors, pairs if with_pairs else pairs[:0], symbols
    )
    posterior, transitions = posterior[:, :count], from_strips(pairs, count) * model.transitions
    return posterior, Counts(posterior[chains.bounds[:-1]].sum(axis=0), transitions, symbols[:, :count], log_likelihood)


@kernel
def best_path(logs: Model, chains: Chains) -> tuple[States, float]:
    start, transitions, emissions, log_scales = logs
    symbols, bounds, steps = chains
    count = len(start)
    path, came_from = np.empty(len(symbols), np.uint8), np.empty((len(symbols), count), np.uint8)
    scores = np.empty((2, count))  # of this observation and the one before, in turn
    total = 0.0
    for chain in range(len(bounds) - 1):
        first, last = bounds[chain], bounds[chain + 1] - 1
        for j in range(count):
            scores[first & 1, j] = start[j] + emissions[symbols[first], j]
        total += log_scales[symbols[first]]
        for t in range(first + 1, last + 1):
            now, symbol, step = t & 1, np.uint32(symbols[t]), np.uint32(steps[t] if len(steps) else 0)
            before = now ^ 1
            for j in range(count):
                best, origin = scores[before, 0] + transitions[step, 0, j], 0
                for i in range(1, count):
                    score = scores[before, i] + transitions[step, i, j]
                    origin = i if score > best else origin
                    best = max(best, score)
                scores[now, j], came_from[t, j] = best + emissions[symbol, j], origin
            total += log_scales[symbol]
        state = 0
        for j in range(count):
            state = j if scores[last & 1, j] > scores[last & 1, state] else state
        total += scores[last & 1, state]
        for t in range(last, first, -1):
            path[t] = state
            state = came_from[t, state]
        path[first] = state
    return path, total


@kernel
def forward(model: Model, chains: Chains, alpha: Floats) -> float:
    """Fill `alpha` with each state's probability given the observations so far, and give the log-likelihood."""
    start, transitions, emissions, log_scales = model
    symbols, bounds, steps = chains
    count = len(start)
    total, product = 0.0, 1.0
    for chain in range(len(bounds) - 1):
        first = bounds[chain]
        for t in range(first, bounds[chain + 1]):
            symbol, step = np.uint32(symbols[t]), np.uint32(steps[t] if len(steps) else 0)
            scale = 0.0
            for j in range(count):
                if t == first:
                    reach = start[j]
                else:
                    reach = 0.0
                    for i in range(count):
                        reach += alpha[t - 1, i] * transitions[step, i, j]
                alpha[t, j] = reach * emissions[symbol, j]
                scale += alpha[t, j]
            inverse = 1 / scale
            for j in range(count):
                alpha[t, j] *= inverse
            # A logarithm costs as much as the rest of a step, so it is put off for as long as is safe.
            total += log_scales[symbol]
            product *= scale
            if not 1e-50 < product < 1e50:
                total, product = total + np.log(product), 1.0
    return total + np.log(product)


@kernel
def backward(model: Model, chains: Chains, alpha: Floats) -> None:
    """Turn `alpha` into posteriors."""
    _, transitions, emissions, _ = model
    symbols, bounds, steps = chains
    count = alpha.shape[1]
    beta, ahead = np.empty(count), np.empty(count)
    for chain in range(len(bounds) - 1):
        first, last = bounds[chain], bounds[chain + 1] - 1
        for j in range(count):
            beta[j] = 1
        for t in range(last - 1, first - 1, -1):
            symbol, step = np.uint32(symbols[t + 1]), np.uint32(steps[t + 1] if len(steps) else 0)
            for j in range(count):
                ahead[j] = beta[j] * emissions[symbol, j]
            scale = 0.0
            for i in range(count):
                reach = 0.0
                for j in range(count):
                    reach += transitions[step, i, j] * ahead[j]
                beta[i] = reach
                scale += alpha[t, i] * reach
            inverse = 1 / scale
            for i in range(count):
                # A state that cannot be reached could otherwise grow without bound.
                beta[i] = min(beta[i] * inverse, 1e300)
                alpha[t, i] *= beta[i]
