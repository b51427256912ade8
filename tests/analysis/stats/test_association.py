import numpy as np
import pytest

from analysis.stats import association, roc
from tests.reference import association as reference


def paired(rng, regions=60, each=3, blocks=20):
    of = np.repeat(np.arange(regions), each + 1)
    order = rng.permutation(len(of))
    is_region = np.arange(len(of)) % (each + 1) == 0
    return association.Pairing(is_region[order], of[order], np.sort(rng.integers(0, blocks, len(of))))


def contrast_of(values, pairing):
    values = values.astype(np.float32)
    return association.contrast(values, association.weigh(values, pairing))


@pytest.mark.parametrize("seed", range(10))
def test_a_contrast_equals_the_slow_one(seed):
    pairing = paired(rng := np.random.default_rng(seed))
    values = np.where(rng.random(240) < 0.3, np.nan, rng.integers(0, 5, 240)).astype(np.float32)
    mean, control_mean, auc, blocks = reference.compare(list(zip(*pairing, values.tolist(), strict=True)))
    found, weights = contrast_of(values, pairing), association.weights_of(values, pairing)
    assert (found.mean, found.control_mean) == pytest.approx((mean, control_mean))
    assert found.terms[1] - found.terms[0] == pytest.approx([blocks[block] for block in range(20)])
    assert found.error >= np.linalg.norm(list(blocks.values()))
    assert roc.auc(values, weights > 0, np.abs(weights)) == pytest.approx(auc)


def test_a_constant_differs_by_nothing():
    found = contrast_of(np.full(240, 5.7), paired(np.random.default_rng(0)))
    assert (found.error, found.p, association.standardised(found).effect) == (0, 1, 0)


@pytest.mark.parametrize("copies", [1, 10])
def test_inflation_is_the_size_of_a_cluster(copies):
    rng = np.random.default_rng(0)
    shifted = np.repeat(rng.normal(3, 1, (2_000, 200 // copies)), copies, 1).astype(np.float32)
    weights = np.repeat([1.0, -1.0], 100)
    assert association.inflation(shifted, weights, np.array([0, 200])) == pytest.approx(copies, rel=0.1)


def test_intervals_agree_with_the_test_and_hold_the_truth():
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        pairing, share = paired(rng, 300, 4, 60), rng.choice([0.003, 0.05, 0.1, 0.3])
        found = contrast_of(rng.random(1_500) < np.where(pairing.is_region, share, 0.1), pairing)
        effect, low, high = association.log2_fold(found)
        assert low <= effect <= high and (low > 0 or high < 0) == (found.p < 0.05)
        held.append(low <= np.log2(share / 0.1) <= high)
    assert np.mean(held) >= 0.92


def test_a_passenger_adds_nothing_and_joins_its_driver():
    pairing = paired(rng := np.random.default_rng(0), 2_000, 2, 200)
    driver, other = (rng.normal(shift * pairing.is_region, 1) for shift in (1, 0.5))
    values = np.array([driver, driver + rng.normal(0, 0.7, 6_000), other, driver])
    covariance = np.cov(values)
    kept, p = association.given_the_others([contrast_of(row, pairing) for row in values], covariance, 0.01)
    assert kept == [0, 2] and p[1] > 0.01 and p[3] == 1 and p[2] < 1e-10
    assert association.leaders_of(covariance).tolist() == [0, 0, 2, 0]
