import numpy as np
import pytest
from scipy.stats import entropy

from analysis.stats.sampling import measure, pick

LENGTH = 12
BOUNDS = np.array([0, 5, 400, 412, 900])
SYMBOLS = np.minimum(np.random.default_rng(0).poisson(np.repeat([0, 3, 0.3] * 3, 100)), 6).astype(np.int32)


@pytest.fixture(scope="module")
def stretches():
    return measure(SYMBOLS, BOUNDS, LENGTH)


def test_measures_match_scipy(stretches):
    assert stretches.firsts.tolist() == [*range(5, 389), 400, *range(412, 889)]
    counts = np.array([np.bincount(SYMBOLS[first : first + LENGTH], minlength=7) for first in stretches.firsts])
    np.testing.assert_allclose(stretches.entropy, entropy(counts, base=2, axis=1), atol=1e-10)
    divergences = [entropy(np.bincount(SYMBOLS), tally + 0.5, base=2) for tally in counts]
    np.testing.assert_allclose(stretches.divergence, divergences, atol=1e-10)


@pytest.mark.parametrize("scheme", ["max-entropy", "least-kl", "max-min-entropy"])
def test_each_pick_is_the_best_that_is_left(stretches, scheme):
    free = np.ones(len(stretches.firsts), bool)
    picks = pick(stretches, scheme, 11, np.random.default_rng(0))
    for number, index in enumerate(picks):
        lowest_entropy = scheme == "max-min-entropy" and number >= 6
        scores = stretches.divergence if scheme == "least-kl" else stretches.entropy * (1 if lowest_entropy else -1)
        assert free[index] and scores[index] == scores[free].min()
        free &= np.abs(stretches.firsts - stretches.firsts[index]) >= LENGTH
    assert len(picks) == 11


def test_unbiased_entropy_takes_one_from_each_stratum(stretches):
    picked = np.sort(stretches.entropy[pick(stretches, "unbiased-entropy", 6, np.random.default_rng(0))])
    strata = np.array_split(np.sort(stretches.entropy), 6)
    assert all(stratum[0] <= value <= stratum[-1] for stratum, value in zip(strata, picked, strict=True))


@pytest.mark.parametrize("scheme", ["max-entropy", "unbiased-entropy", "max-min-entropy", "least-kl", "random"])
def test_asking_for_too_many_fills_all_the_room(stretches, scheme):
    firsts = np.sort(stretches.firsts[pick(stretches, scheme, 5000, np.random.default_rng(0))])
    assert np.diff(firsts).min() >= LENGTH
    assert np.abs(stretches.firsts[:, None] - firsts).min(axis=1).max() < LENGTH
