"""The scores of windows and their false discovery rate, against the slow reference and against theory."""

import numpy as np
import pytest
from scipy import stats

from analysis.stats import false_discovery, outliers
from tests.reference import outliers as reference


def ordinary_windows(rng, count, sign=1):
    """r, n and signal of windows whose z follows a trend, and scatters as that of independent observations does."""
    signal, n = rng.normal(0, 1.5, count), rng.uniform(6, 60, count)
    z = sign * 1.5 / (1 + np.exp(-signal)) + rng.standard_normal(count) / np.sqrt(n - 3)
    return np.tanh(z), n, signal


def assert_as_reference(r, n, signal, overlap):
    expected, scores, lost = reference.departures(r, n, signal, overlap)
    found = outliers.departures(r, n, signal, overlap)
    np.testing.assert_allclose(found.expected, expected, atol=1e-10)
    np.testing.assert_allclose(found.scores, scores, atol=1e-6)
    return lost


@pytest.mark.parametrize("seed", range(24))
def test_scores_match_the_reference(seed):
    rng = np.random.default_rng(seed)
    overlap = rng.choice([0, 0.5, 0.8])
    count = int(outliers.LEAST_WINDOWS * outliers.redundancy(overlap) * rng.choice([1.01, 1.5, 4]))
    r, n, signal = ordinary_windows(rng, count, sign=-1 if seed % 8 == 0 else 1)
    if seed % 4 == 1:  # One track lacks many of the strongest peaks.
        r[rng.choice(np.argsort(signal)[-30:], 14, replace=False)] = -0.5
    if seed % 4 == 2:  # Sparse counts: most windows have one r, and some a perfect one.
        r = np.where(rng.random(count) < 0.7, -0.05, rng.choice([-1, 0.4, 1], count))
    if seed % 4 == 3:  # Neighbouring observations are alike, so r scatters more than n says.
        n *= 20
    lost = assert_as_reference(r, n, signal, overlap)
    assert lost >= outliers.LEAST_LOST_PEAKS or seed % 4 != 1


@pytest.mark.parametrize("count", [3, 4])
def test_it_takes_four_lost_peaks_to_be_judged_apart(count):
    r, n, signal = ordinary_windows(np.random.default_rng(0), 300)
    r[np.argsort(signal)[-count:]] = -0.5
    assert assert_as_reference(r, n + 40, signal, 0.5) == count


def test_scores_match_the_reference_where_groups_are_thinned():
    assert_as_reference(*ordinary_windows(np.random.default_rng(0), 34_000), 0.5)


def test_the_example_in_the_explanation():
    rng = np.random.default_rng(0)
    r, signal = np.tanh(rng.normal(np.arctanh(0.8), 0.2, 5000)), rng.standard_normal(5000)
    r[0], signal[0] = 0.2, 0
    found = outliers.departures(r, np.full(5000, 200.0), signal, 0.5)
    assert found.expected[0] == pytest.approx(0.8, abs=0.02) and found.scores[0] == pytest.approx(-4, abs=0.4)


def test_normal_scores_have_the_tails_of_students_t():
    values = np.linspace(-12, 12, 25)
    for freedom in (10, 60):
        exact = np.sign(values) * stats.norm.isf(stats.t.sf(np.abs(values), freedom))
        np.testing.assert_allclose(outliers.normal_scores(values, freedom), exact, atol=0.04)


@pytest.mark.parametrize("seed", range(10))
def test_the_selected_windows_and_their_q_match_the_reference(seed):
    rng = np.random.default_rng(seed)
    starts = 10 * rng.integers(0, 600, 400)
    ends, scores = starts + rng.choice([10, 50], 400), (rng.standard_normal(400) * rng.choice([1, 3], 400)).round(1)
    expected = np.array(reference.q_values(starts, ends, scores))
    np.testing.assert_allclose(false_discovery.q_values(starts, ends, scores, 400), expected)
    # Looking only at the candidates loses no window, and changes no q that is reported.
    kept = false_discovery.candidates(scores, 400, 0.05)
    q = false_discovery.q_values(starts[kept], ends[kept], scores[kept], 400)
    assert kept[q <= 0.05].tolist() == np.flatnonzero(expected <= 0.05).tolist() != []
    np.testing.assert_allclose(q[q <= 0.05], expected[expected <= 0.05])


@pytest.mark.slow
@pytest.mark.parametrize("count", [200, 1000, 20_000])
def test_ordinary_windows_give_a_call_in_at_most_one_genome_of_twenty(count):
    """Where every call is false, the false discovery rate is the chance of making any."""
    genomes, with_calls = 1000, 0
    for seed in range(genomes):
        scores = outliers.departures(*ordinary_windows(np.random.default_rng(seed), count), 0.5).scores
        with_calls += len(false_discovery.candidates(scores, count, 0.05)) > 0
    assert with_calls <= stats.binom.ppf(0.999, genomes, 0.05)
