from itertools import pairwise

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from numpy.testing import assert_allclose, assert_array_equal

from analysis.stats import durations
from analysis.stats.hmm import Chains
from tests.reference.paths import duration_prior, enumerate_paths


@pytest.mark.parametrize("seed", range(12))
def test_tiny_chains_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    hazards, emissions, bounds = rng.uniform(0.02, 0.7, (2, 2 + seed % 4)), rng.random((15, 4)) ** 2, [0, 1, 10, 15]

    def chance_of_length(state, length):
        *survived, last = (hazards[state, min(age, hazards.shape[1] - 1)] for age in range(length))
        return np.prod(1 - np.array(survived)) * last

    def enumerated(of_chain):
        def prior(path):
            switches = [t for t in range(1, len(path)) if path[t] != path[t - 1]]
            at_switches = np.prod([of_chain[t, 2 + path[t]] / of_chain[t, path[t]] for t in switches])
            return duration_prior([0.5, 0.5], chance_of_length)(path) * at_switches

        return enumerate_paths(prior, of_chain[:, :2])

    paths, best, posteriors, likelihoods = zip(*(enumerated(emissions[a:b]) for a, b in pairwise(bounds)), strict=True)
    arguments = np.log(emissions), hazards, Chains.of(np.arange(15), bounds)
    path, log_probability = durations.viterbi(*arguments)
    posterior, log_likelihood = durations.forward_backward(*arguments)
    assert_array_equal(path, np.concatenate(paths))
    assert_allclose(posterior, np.concatenate(posteriors)[:, 1], atol=1e-12)
    assert_allclose([log_probability, log_likelihood], [sum(best), sum(likelihoods)], rtol=1e-12)


def test_a_long_chain_matches_hmmlearn_with_a_state_for_each_age():
    rng, ages, count = np.random.default_rng(0), 6, 20_000
    hazards, emissions = rng.uniform(0.01, 0.3, (2, ages)), rng.dirichlet(np.ones(count), 2)
    theirs = CategoricalHMM(2 * ages, n_features=count, implementation="scaling")
    theirs.startprob_, theirs.transmat_ = np.tile(np.eye(ages)[0] / 2, 2), np.zeros((2 * ages, 2 * ages))
    for (state, age), hazard in np.ndenumerate(hazards):
        theirs.transmat_[state * ages + age, (1 - state) * ages] = hazard
        theirs.transmat_[state * ages + age, state * ages + min(age + 1, ages - 1)] = 1 - hazard
    theirs.emissionprob_ = np.repeat(emissions, ages, axis=0)
    symbols = np.arange(count)
    arguments = np.log(np.tile(emissions.T, 2)), hazards, Chains.of(symbols)
    (path, best), (their_best, their_path) = durations.viterbi(*arguments), theirs.decode(symbols[:, None])
    (posterior, total), (their_total, their_posterior) = (
        durations.forward_backward(*arguments),
        theirs.score_samples(symbols[:, None]),
    )
    assert_array_equal(path, their_path // ages)
    assert_allclose(posterior, their_posterior[:, ages:].sum(axis=1), atol=1e-11)
    assert_allclose([best, total], [their_best, their_total], rtol=1e-11)
