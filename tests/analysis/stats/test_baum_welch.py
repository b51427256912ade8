from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from analysis.stats import hmm
from analysis.stats.baum_welch import MISSING, Fit, Parameters, Runs, commonest, distinct_rows, initial
from tests.reference.paths import enumerate_paths, markov_prior


def random_parameters(rng, states, marks):
    return Parameters(
        rng.dirichlet(np.ones(states)), rng.dirichlet(np.ones(states), states), rng.random((states, marks))
    )


def random_runs(rng, count=300):
    """Runs of every size, some longer than the longest step; also their calls and the bounds of their chains."""
    calls = rng.choice(3, (count, 3), p=[0.6, 0.3, 0.1]).astype(np.uint8)
    lengths, begins = (
        np.exp(rng.uniform(0, 8, count) * (rng.random(count) < 0.2)).astype(np.int64),
        rng.random(count) < 0.05,
    )
    begins[0] = True
    bounds = np.append((np.cumsum(lengths) - lengths)[begins], lengths.sum())
    return Runs.of(*distinct_rows(calls), lengths, begins), np.repeat(calls, lengths, axis=0), bounds


@pytest.mark.parametrize("seed", range(4))
def test_crossing_runs_by_powers_changes_no_count(seed):
    rng = np.random.default_rng(seed)
    (runs, calls, bounds), parameters = random_runs(rng), random_parameters(rng, 2 + seed, 3)
    assert len(runs.chains.symbols) < len(calls) / 5 and len(runs.powered) < len(runs.patterns)
    assert_array_equal(runs.patterns[runs.bin_by_bin().symbols], calls)
    assert_array_equal(runs.bin_by_bin().bounds, bounds)
    chances = np.where(
        calls[:, None] == 1, parameters.emissions, np.where(calls[:, None] == 0, 1 - parameters.emissions, 1)
    )
    model = hmm.Model.of(parameters.start, parameters.transitions, np.log(chances).sum(axis=2))
    plain = hmm.expected_counts(model, hmm.Chains.of(np.arange(len(calls)), bounds))
    expected = plain.start, plain.transitions[0], plain.symbols.T @ (calls == 1), plain.symbols.T @ (calls == 0)
    for ours, theirs in zip(runs.expect(parameters), (*expected, plain.log_likelihood), strict=True):
        assert_allclose(ours, theirs, rtol=1e-9)


def test_a_missing_mark_is_the_sum_over_present_and_absent():
    parameters, total = random_parameters(np.random.default_rng(0), 3, 2), 0
    calls = np.array([[1, 0], [MISSING, 1], [0, 0], [1, 1]], np.uint8)
    runs = Runs.of(*distinct_rows(calls), np.ones(4, np.int64), np.arange(4) == 0)
    for calls[1, 0] in (0, 1):
        likelihoods = np.where(calls[:, None], parameters.emissions, 1 - parameters.emissions).prod(axis=2)
        total += np.exp(enumerate_paths(markov_prior(parameters.start, [parameters.transitions] * 4), likelihoods)[3])
    assert runs.expect(parameters).log_likelihood == pytest.approx(np.log(total), rel=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_the_likelihood_never_falls(seed):
    rng = np.random.default_rng(seed)
    data = [random_runs(rng, 150)[0] for _ in range(2)]
    fit = Fit(initial(*commonest(data), 4, rng))
    fit.climb(lambda parameters: [runs.expect(parameters) for runs in data], 40, 0)
    assert all(after >= before - 1e-7 for before, after in pairwise(fit.history))
    assert fit.history[-1] > fit.history[0] and fit.passes <= 40
    assert sum(runs.expect(fit.parameters).log_likelihood for runs in data) == pytest.approx(fit.history[-1])


def test_distinct_rows_of_many_marks():
    calls = np.random.default_rng(0).choice(3, (500, 70), p=[0.99, 0.005, 0.005]).astype(np.uint8)
    patterns, index = distinct_rows(calls)
    assert_array_equal(patterns, np.unique(calls, axis=0))
    assert_array_equal(patterns[index], calls)
