"""Hidden Markov models by listing every path."""

from itertools import groupby, product

import numpy as np


def markov_prior(start, transitions):
    """`transitions[t]` leads to observation t."""
    return lambda path: start[path[0]] * np.prod([transitions[t][path[t - 1], path[t]] for t in range(1, len(path))])


def duration_prior(start, chance_of_length):
    """Two states that alternate. The first run begins with the chain, and the last may go on past its end."""

    def prior(path):
        *whole, (state, length) = [(state, len(list(run))) for state, run in groupby(path)]
        unfinished = 1 - sum(chance_of_length(state, shorter) for shorter in range(1, length))
        return start[path[0]] * unfinished * np.prod([chance_of_length(*run) for run in whole])

    return prior


def enumerate_paths(prior, likelihoods):
    """The best path, its log-probability, the posteriors and the log-likelihood. `likelihoods` is (n, k)."""
    length, states = likelihoods.shape
    paths = np.array(list(product(range(states), repeat=length)))
    joint = np.array([prior(path) * likelihoods[np.arange(length), path].prod() for path in paths])
    posterior = np.stack([joint @ (paths == state) for state in range(states)], axis=1) / joint.sum()
    return paths[joint.argmax()], np.log(joint.max()), posterior, np.log(joint.sum())
