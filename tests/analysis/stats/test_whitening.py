import numpy as np
import pytest
from scipy import signal, stats

from analysis.stats.whitening import CHUNK, LAGS, Whitening, unpredicted


def test_each_run_is_filtered_once_and_no_chromosome_sees_another():
    rng = np.random.default_rng(0)
    chains, weights, repeats = rng.standard_normal((2, 30)), rng.standard_normal(LAGS), rng.integers(1, 4, 60)
    expected = [np.append([0] * LAGS, np.convolve(chain, [1, *-weights], "valid").clip(-4, 4)) for chain in chains]
    values = chains.ravel().repeat(repeats)
    begins, firsts = np.diff(values, prepend=np.inf) != 0, np.array([0, repeats[:30].sum()])
    np.testing.assert_allclose(unpredicted(values, begins, firsts, weights, 4.0), np.ravel(expected).repeat(repeats))


def test_the_transform_and_the_filter_are_learned_and_white_noise_needs_neither():
    noise = np.random.default_rng(0).standard_normal((2, 200 * CHUNK))
    skewed = np.exp(0.6 * signal.lfilter([1], [1, -0.9], noise))
    found = Whitening.of(skewed.reshape(2, -1, CHUNK), np.zeros(2))
    assert abs(stats.skew(found.transforms[0](skewed[0]))) < 0.3
    assert found.weights == pytest.approx([0.9, *[0] * (LAGS - 1)], abs=0.04)
    assert Whitening.of(noise.reshape(2, -1, CHUNK), noise.min(axis=1)) is None
