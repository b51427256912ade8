import numpy as np
import pytest

from analysis.stats.intervals import Intervals

FREE = -np.inf, np.inf


def coverage(make, limits=FREE, count=20_000, seed=0):
    rng = np.random.default_rng(seed)
    intervals = Intervals.of(*make(rng, count))
    predicted, observed = make(rng, count)
    value, lower, upper = intervals.around(predicted, limits)
    assert ((limits[0] <= lower) & (lower <= value) & (value <= upper) & (upper <= limits[1])).all()
    covered = ((lower <= observed) & (observed <= upper))[np.argsort(predicted)]
    return covered.reshape(10, -1).mean(1)


def counts(rng, count):
    rate = np.exp(1.2 * rng.standard_normal(count))
    return rate, rng.poisson(rate * rng.gamma(4, 1 / 4, count)).astype(float)


def shares(rng, count):
    predicted = rng.beta(0.5, 0.5, count)
    return predicted, rng.binomial(20, predicted) / 20


def uninformed(rng, count):
    return np.zeros(count), rng.standard_t(3, count)


@pytest.mark.parametrize(("make", "limits"), [(counts, (0, np.inf)), (shares, (0, 1)), (uninformed, FREE)])
def test_every_tenth_is_covered_nine_times_in_ten(make, limits):
    tenths = coverage(make, limits)
    assert tenths.mean() == pytest.approx(0.9, abs=0.01)
    # Where nearly all values sit at a limit, stretching an interval to hold its prediction adds some coverage.
    assert tenths.min() >= 0.87 and tenths.max() <= 0.95


@pytest.mark.slow
@pytest.mark.parametrize("count", [200, 2000, 20_000])
@pytest.mark.parametrize(("make", "limits"), [(counts, (0, np.inf)), (shares, (0, 1)), (uninformed, FREE)])
def test_the_mean_coverage_over_many_samples_is_at_least_nine_in_ten(make, limits, count):
    covered = [coverage(make, limits, count, seed).mean() for seed in range(300)]
    assert np.mean(covered) >= 0.9 - 3 * np.std(covered) / np.sqrt(len(covered))


def test_intervals_go_on_widening_beyond_the_highest_prediction_seen():
    predicted, observed = counts(np.random.default_rng(0), 5000)
    _, lower, upper = Intervals.of(predicted, observed).around(predicted.max() * np.array([1, 10]), FREE)
    assert (upper - lower)[1] > 5 * (upper - lower)[0]
