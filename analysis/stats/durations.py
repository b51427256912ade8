"""The generalized HMM: two states that alternate, each with its own distribution of run lengths.

Lengths are given as hazards, of shape (2, ages): the chance that a run ends after its 1st, 2nd, ... observation, if it
got that far. The last hazard holds for all later ages, so no length is ruled out. A chain begins with a new run of
either state, and its last run may be unfinished. Time is n * ages, and memory is n.

Log-emissions have shape (symbols, 4): the two states, and then each again for the observation right after a switch.
"""

import numpy as np

from analysis.stats.hmm import Chains, Model, States, check, packed, possible
from attributes.compiler import kernel
from attributes.track import Floats

TINY = 1e-250
"""Keeps dying runs from reaching subnormal numbers, which some processors are very slow with."""


def prepared(log_emissions: Floats, hazards: Floats, chains: Chains) -> Model:
    if hazards.shape[0] != 2 or hazards.shape[1] < 2 or not ((hazards > 0) & (hazards < 1)).all():
        raise ValueError("Hazards need two states and two ages or more, and must lie strictly between 0 and 1.")
    model = Model.of(np.ones(4), np.eye(4), log_emissions)
    check(model, Chains.of(chains.symbols))
    return model


def viterbi(log_emissions: Floats, hazards: Floats, chains: Chains) -> tuple[States, float]:
    """The most probable path, and its joint log-probability with the observations."""
    model = prepared(log_emissions, hazards, chains)
    path, total = best_runs(np.log(model.emissions), packed(np.log(hazards)), packed(np.log1p(-hazards)), chains)
    return path, possible(total + model.log_scales[chains.symbols].sum())


def forward_backward(log_emissions: Floats, hazards: Floats, chains: Chains) -> tuple[Floats, float]:
    """The posterior of state 1, to within about 1e-12, and the log-likelihood."""
    model = prepared(log_emissions, hazards, chains)
    begins, scales = np.empty((len(chains.symbols), 2)), np.empty(len(chains.symbols))
    forward(model.emissions, packed(hazards), chains, begins, scales)
    log_likelihood = possible(np.log(scales).sum() + model.log_scales[chains.symbols].sum())
    return backward(model.emissions, packed(hazards), chains, begins, scales).clip(0, 1), log_likelihood


@kernel
def best_runs(emissions: Floats, ends: Floats, goes_on: Floats, chains: Chains) -> tuple[States, float]:
    symbols, bounds, _ = chains
    oldest = ends.shape[1] - 1
    path = np.empty(len(symbols), np.uint8)
    began = np.empty((len(symbols), 2), np.int32)  # where the best run began that ends just before each observation
    scores, switches = np.empty(ends.shape), np.empty(2)
    oldest_began = np.zeros(2, np.int64)
    total = 0.0
    for chain in range(len(bounds) - 1):
        first, stop = bounds[chain], bounds[chain + 1]
        for state in range(2):
            for age in range(oldest + 1):
                scores[state, age] = -np.inf
            scores[state, 0] = np.log(0.5) + emissions[symbols[first], state]
        for t in range(first + 1, stop):
            for state in range(2):
                row, best, best_age = scores[state], -np.inf, 0
                for age in range(oldest + 1):
                    if row[age] + ends[state, age] > best:
                        best, best_age = row[age] + ends[state, age], age
                switches[state] = best
                began[t, state] = oldest_began[state] if best_age == oldest else t - 1 - best_age
            for state in range(2):
                row, emission = scores[state], emissions[symbols[t], state]
                stays = row[oldest] + goes_on[state, oldest] + emission
                for age in range(oldest, 0, -1):
                    row[age] = row[age - 1] + goes_on[state, age - 1] + emission
                if stays >= row[oldest]:
                    row[oldest] = stays
                else:
                    oldest_began[state] = t - oldest
                row[0] = switches[1 - state] + emissions[symbols[t], 2 + state]
        best, last_state, left = -np.inf, 0, first
        for state in range(2):
            for age in range(oldest + 1):
                if scores[state, age] > best:
                    best, last_state = scores[state, age], state
                    left = oldest_began[state] if age == oldest else stop - 1 - age
        total += best
        for t in range(stop - 1, first - 1, -1):
            if t < left:
                last_state = 1 - last_state
                left = began[t + 1, last_state]
            path[t] = last_state
    return path, total


@kernel
def forward(emissions: Floats, hazards: Floats, chains: Chains, begins: Floats, scales: Floats) -> None:
    """Fill in the chance that a run begins at each observation, given those so far, and each one's likelihood."""
    symbols, bounds, _ = chains
    oldest = hazards.shape[1] - 1
    alpha, going_on = np.empty(hazards.shape), np.empty(2)
    for chain in range(len(bounds) - 1):
        first = bounds[chain]
        for t in range(first, bounds[chain + 1]):
            emission = emissions[symbols[t]]
            for state in range(2):
                ended = lasted = 0.0
                for age in range(oldest + 1):
                    chance = alpha[state, age] if t > first else 0.0
                    ended += chance * hazards[state, age]
                    alpha[state, age] = chance * (1 - hazards[state, age])
                    lasted += alpha[state, age]
                begins[t, 1 - state] = ended * emission[3 - state] if t > first else 0.5 * emission[1 - state]
                going_on[state] = lasted * emission[state]
            scales[t] = begins[t, 0] + begins[t, 1] + going_on[0] + going_on[1]
            for state in range(2):
                row, weight = alpha[state], emission[state] / scales[t]
                row[oldest - 1] += row[oldest]
                for age in range(oldest, 0, -1):
                    row[age] = row[age - 1] * weight + TINY
                begins[t, state] /= scales[t]
                row[0] = begins[t, state]


@kernel
def backward(emissions: Floats, hazards: Floats, chains: Chains, begins: Floats, scales: Floats) -> Floats:
    """The posterior of state 1. It holds wherever more of its runs have begun than ended, so beginnings suffice."""
    symbols, bounds, _ = chains
    oldest = hazards.shape[1] - 1
    posterior, beta, switches = np.empty(len(symbols)), np.empty(hazards.shape), np.empty(2)
    for chain in range(len(bounds) - 1):
        first, stop = bounds[chain], bounds[chain + 1]
        for state in range(2):
            for age in range(oldest + 1):
                beta[state, age] = 1
        for t in range(stop - 1, first, -1):
            posterior[t] = begins[t, 1] * beta[1, 0] - begins[t, 0] * beta[0, 0]
            for state in range(2):
                switches[state] = beta[1 - state, 0] * emissions[symbols[t], 3 - state] / scales[t]
            for state in range(2):
                row, hazard, switch = beta[state], hazards[state], switches[state]
                weight = emissions[symbols[t], state] / scales[t]
                for age in range(oldest):
                    row[age] = hazard[age] * switch + (1 - hazard[age]) * weight * row[age + 1]
                row[oldest] = hazard[oldest] * switch + (1 - hazard[oldest]) * weight * row[oldest]
        posterior[first] = begins[first, 1] * beta[1, 0]
        for t in range(first + 1, stop):
            posterior[t] += posterior[t - 1]
    return posterior
