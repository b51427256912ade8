"""Several short climbs, and the best of them carried on to the top."""

from functools import partial
from itertools import count

import numpy as np

from analysis.engine.work import Work
from analysis.kinds.discover import Params
from analysis.stats.baum_welch import MISSING, Fit, Parameters, Runs, Totals, added, commonest, initial
from attributes.errors import InputError, counted
from attributes.track import Floats

USUAL_STATES = 10
TRIAL_PASSES = 13
LEAST_CHANCE = 1e-5
TRIAL_STEPS = 2_000_000
"""Starting points are compared on random blocks with about this many steps."""
TOLERANCE = 1e-7
BATCHES = 64
"""The shares of the data that threads take. It is fixed, so that sums are the same for any number of them."""


def learn(data: list[Runs], params: Params, work: Work) -> Fit:
    patterns, bins = commonest(data)
    states = number_of_states(patterns, bins, params.states)
    some = trial_data(data, work.rng)
    trials = [Fit(initial(patterns, bins, states, work.rng)) for _ in range(params.starts)]
    passes = count(1)

    def expect(used: list[Runs], parameters: Parameters) -> list[Totals]:
        done = next(passes)
        work.progress(0.2 + 0.65 * done / (done + 60), f"Learning {states} states, pass {done}")
        size = -(-len(used) // BATCHES)
        batches = [used[first : first + size] for first in range(0, len(used), size)]
        return work.map(lambda batch: added([runs.expect(parameters) for runs in batch]), batches)

    trial_passes = min(TRIAL_PASSES, params.max_iterations)
    work.map(lambda trial: trial.climb(partial(expect, some), trial_passes, TOLERANCE), trials)
    fit = max(trials, key=lambda trial: trial.history[-1])
    if len(some) < len(data):
        fit.climb(partial(expect, some), params.max_iterations, 100 * TOLERANCE)
        fit = Fit(loosened(fit.parameters))
    fit.climb(partial(expect, data), params.max_iterations, TOLERANCE)
    fit.parameters = in_order(fit.parameters)
    return fit


def number_of_states(patterns: np.ndarray, bins: Floats, wanted: int | None) -> int:
    seen = (patterns != MISSING).any(axis=1)
    kinds, marks, total = int(seen.sum()), patterns.shape[1], int(bins[seen].sum())
    states = wanted or max(min(USUAL_STATES, marks + 1, kinds), 2)
    if states > kinds:
        raise InputError(
            f"states: the data cannot support {states} states, since its marks occur in only "
            f"{counted(kinds, 'combination')}. Ask for at most that many, or add marks."
        )
    if (parameters := states * (states - 1 + marks)) > total:
        raise InputError(
            f"states: the data cannot support {states} states, which have {parameters:,} parameters for "
            f"{counted(total, 'bin')}. Ask for fewer, or use more data."
        )
    return states


def trial_data(data: list[Runs], rng: np.random.Generator) -> list[Runs]:
    order = rng.permutation(len(data))
    steps = np.cumsum([len(data[index].chains.symbols) for index in order])
    return [data[index] for index in sorted(order[: np.searchsorted(steps, TRIAL_STEPS) + 1])]


def loosened(parameters: Parameters) -> Parameters:
    """The parameters with no chance near 0.

    Blocks that were left out may need what the others never did, and EM is slow to raise a chance from nothing.
    """
    states, least = len(parameters.start), LEAST_CHANCE
    transitions = (1 - least) * parameters.transitions + least / states
    return Parameters(np.full(states, 1 / states), transitions, parameters.emissions.clip(least, 1 - least))


def in_order(parameters: Parameters) -> Parameters:
    """The most marked state first and the least marked last; between them, each is followed by the most like it."""
    start, transitions, emissions = parameters
    first, *waiting, last = np.argsort(-emissions.sum(axis=1), kind="stable").tolist()
    order = [first]
    while waiting:
        distances = ((emissions[waiting] - emissions[order[-1]]) ** 2).sum(axis=1)
        order.append(waiting.pop(int(distances.argmin())))
    order.append(last)
    return Parameters(start[order], transitions[np.ix_(order, order)], emissions[order])
