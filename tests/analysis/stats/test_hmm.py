from itertools import pairwise

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from numpy.testing import assert_allclose, assert_array_equal

from analysis.stats import hmm
from analysis.stats.hmm import Chains, Model, expected_counts, forward_backward, viterbi
from tests.reference.paths import enumerate_paths, markov_prior


def random_parts(rng, states, symbols, kinds=1):
    start, transitions = rng.dirichlet(np.ones(states)), rng.dirichlet(np.ones(states), (kinds, states))
    return start, transitions, rng.dirichlet(np.ones(symbols), states).T


@pytest.mark.parametrize("seed", range(12))
def test_tiny_chains_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    start, transitions, emissions = random_parts(rng, 2 + seed % 3, 9, kinds=3)
    if seed % 2:
        transitions[:, 0, 1] = 0
    symbols, steps, bounds = rng.permutation(9), rng.integers(3, size=9), [0, 1, 6, 9]
    model, chains = Model.of(start, transitions, np.log(emissions)), Chains.of(symbols, bounds, steps)
    paths, best, posteriors, likelihoods = zip(
        *(
            enumerate_paths(markov_prior(start, transitions[steps[a:b]]), emissions[symbols[a:b]])
            for a, b in pairwise(bounds)
        ),
        strict=True,
    )
    path, log_probability = viterbi(model, chains)
    posterior, log_likelihood = forward_backward(model, chains)
    assert_array_equal(path, np.concatenate(paths))
    assert_allclose(posterior, np.concatenate(posteriors), rtol=1e-10)
    assert_allclose([log_probability, log_likelihood], [sum(best), sum(likelihoods)], rtol=1e-12)


@pytest.mark.parametrize("states", [2, 4, 11, 25])
def test_long_chains_match_hmmlearn(states):
    rng = np.random.default_rng(states)
    start, (transitions,), emissions = random_parts(rng, states, 500)
    # A symbol that follows itself can make two paths exactly as good, and rounding would choose between them.
    symbols, lengths = np.cumsum(rng.integers(1, 50, size=6000)) % 500, [3500, 1, 2499]
    theirs = CategoricalHMM(states, n_features=500, init_params="", n_iter=1)
    theirs.startprob_, theirs.transmat_, theirs.emissionprob_ = start, transitions, emissions.T
    model, chains = Model.of(start, transitions, np.log(emissions)), Chains.of(symbols, np.cumsum([0, *lengths]))
    for ours, expected in ((viterbi, theirs.decode), (forward_backward, theirs.score_samples)):
        (answer, score), (their_score, their_answer) = ours(model, chains), expected(symbols[:, None], lengths)
        assert_allclose(answer, their_answer, atol=1e-9)
        assert score == pytest.approx(their_score, rel=1e-11)

    counts = expected_counts(model, chains)
    theirs.fit(symbols[:, None], lengths)
    assert_allclose(counts.start / 3, theirs.startprob_, atol=1e-9)
    assert_allclose(counts.transitions[0] / counts.transitions[0].sum(1, keepdims=True), theirs.transmat_, atol=1e-9)
    assert_allclose((counts.symbols / counts.symbols.sum(0)).T, theirs.emissionprob_, atol=1e-9)


def test_wild_values_do_not_underflow():
    model = Model.of([0.5, 0.5], [[0.999, 0.001], [0.1, 0.9]], [[-1, -9], [-2e9, -1e9], [0, -np.inf]])
    chains = Chains.of([0, 0, 1, 0, 2, 1, 1, 2] * 500)
    posterior, log_likelihood = forward_backward(model, chains)
    assert np.isfinite(log_likelihood) and (posterior > 0).all()
    assert_array_equal(posterior.argmax(axis=1), chains.symbols == 1)
    assert_array_equal(viterbi(model, chains)[0], chains.symbols == 1)


def test_no_observations():
    model = Model.of([1], [[1]], [[0]])
    assert len(viterbi(model, Chains.of([]))[0]) == len(forward_backward(model, Chains.of([]))[0]) == 0


@pytest.mark.parametrize("symbol", [-1, 1])
def test_an_unknown_symbol_is_refused(symbol):
    with pytest.raises(ValueError, match="not in the model"):
        viterbi(Model.of([1], [[1]], [[0]]), Chains.of([symbol]))


@pytest.mark.parametrize("states", [5, 13, 26])
def test_many_states_match_the_plain_loops_with_wild_values_and_several_kinds_of_step(states, monkeypatch):
    rng = np.random.default_rng(states)
    transitions = rng.dirichlet(np.ones(states), (3, states)) * np.array([1, 1e20, 1e-20])[:, None, None]
    model = hmm.Model.of(np.full(states, 1 / states), transitions, -(rng.exponential(size=(20, states)) ** 5))
    chains = hmm.Chains.of(rng.integers(20, size=400), [0, 1, 150, 400], rng.integers(3, size=400))
    fast, counts = hmm.forward_backward(model, chains), hmm.expected_counts(model, chains)
    monkeypatch.setattr(hmm, "FEW_STATES", states)
    posterior, log_likelihood = hmm.forward_backward(model, chains)
    np.testing.assert_allclose(fast[0], posterior, rtol=1e-9, atol=1e-200)
    assert fast[1] == counts.log_likelihood == pytest.approx(log_likelihood, rel=1e-12)
    for step, pairs in enumerate(counts.transitions):
        rows = np.setdiff1d(np.flatnonzero(chains.steps == step), chains.bounds)
        np.testing.assert_allclose(pairs.sum(axis=0), posterior[rows].sum(axis=0), rtol=1e-9)
        np.testing.assert_allclose(pairs.sum(axis=1), posterior[rows - 1].sum(axis=0), rtol=1e-9)
