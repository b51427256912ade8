import math

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from analysis.stats import roc
from tests.reference import roc as reference


def sample(seed, rows=40):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(rows) < rng.integers(2, rows - 1)
    return (rng.normal(truth) * rng.choice([1, 3, 1000])).round(), truth, rng.integers(1, 9, rows)


def auc_difference(first, second, truth):
    return roc.mean_placement(roc.placements(first, truth) - roc.placements(second, truth), truth)


@pytest.mark.parametrize("seed", range(10))
def test_auc_and_curve_match_every_pair_and_scikit_learn(seed):
    scores, truth, weights = sample(seed)
    assert roc.auc(scores, truth, weights) == pytest.approx(reference.auc(scores, truth, weights))
    assert roc.auc(scores, truth) == pytest.approx(metrics.roc_auc_score(truth, scores))
    theirs = metrics.roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose(roc.curve(scores, truth, weights), theirs[:2])


def test_missing_scores_are_left_out_and_infinite_ones_count():
    assert roc.auc(np.array([np.inf, np.nan, 1, -np.inf, 2]), np.array([1, 0, 1, 0, 0])) == 0.75


@pytest.mark.parametrize("truth", [[], [1, 1], [0, 0]])
def test_one_class_gives_nothing(truth):
    scores, truth = np.arange(float(len(truth))), np.array(truth)
    assert math.isnan(roc.auc(scores, truth))
    assert len(roc.curve(scores, truth).true_positive_rate) == 0
    assert np.isnan(roc.mean_placement(scores, truth)).all()


def test_a_thinned_curve_keeps_its_area_across_a_run_of_ties():
    rng = np.random.default_rng(0)
    truth = rng.random(50_000) < 0.2
    scores = rng.normal(truth).clip(0.5)
    false, true = roc.curve(scores, truth, most=100)
    assert len(false) <= 100
    assert (false[0], true[0], false[-1], true[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(true, false) == pytest.approx(roc.auc(scores, truth), abs=1e-3)


def test_the_interval_has_delongs_variance():
    rng = np.random.default_rng(1)
    truth = np.arange(600) < 300
    first = rng.normal(truth).round(1)
    second = rng.normal(first).round()
    found = auc_difference(first, second, truth)
    assert found.estimate == pytest.approx(roc.auc(first, truth) - roc.auc(second, truth))
    spread = math.sqrt(reference.variance_of_difference(first, second, truth))
    # 1.964 is the t quantile at about 600 degrees of freedom.
    assert found.upper - found.estimate == pytest.approx(1.964 * spread, rel=1e-3)


def test_the_interval_covers_no_difference_with_few_rows():
    rng = np.random.default_rng(2)
    truth = np.arange(25) < 10
    found = [auc_difference(rng.normal(truth), rng.normal(truth), truth) for _ in range(1000)]
    assert 0.93 <= np.mean([interval.lower <= 0 <= interval.upper for interval in found]) <= 0.98


@pytest.mark.slow
def test_the_interval_in_batches_covers_chance_when_neighbours_are_alike():
    def misses(rng):
        scores, truth = rng.normal(size=300).repeat(5), (rng.random(300) < 0.4).repeat(5)
        reach = roc.margin_in_batches(roc.placements(scores, truth), truth, 30)
        return abs(roc.auc(scores, truth) - 0.5) > reach

    seeds = 4000
    least, most = stats.binom.interval(0.999, seeds, 0.05)
    assert least <= sum(misses(np.random.default_rng(seed)) for seed in range(seeds)) <= most
