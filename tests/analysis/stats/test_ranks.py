import numpy as np
import pytest
from scipy import stats

from analysis.stats import ranks, window_ranks
from analysis.stats.correlation import Observations


@pytest.mark.parametrize("by_length", [True, False])
@pytest.mark.parametrize("batch", [1, 50, 2**16])
@pytest.mark.parametrize(("size", "step"), [(40, 10), (40, 1), (25, 70), (900, 300)])
def test_windows_match_scipy_base_by_base(size, step, batch, by_length, monkeypatch):
    monkeypatch.setattr(window_ranks, "BATCH_MEMBERS", batch)
    rng = np.random.default_rng(size + step)
    ends = np.cumsum(rng.integers(3, 12, 100) + 90 * (rng.random(100) < 0.03))
    lengths, x, y = rng.integers(1, 4, 100), rng.poisson(0.4, 100) * 1.0, rng.normal(size=100).round(1)
    starts = np.arange(0, ends[-1], step)
    found = window_ranks.spearman(Observations(ends - lengths, ends, x, y), starts, starts + size, by_length)
    for start, r in zip(starts, found, strict=True):
        inside = (np.minimum(ends, start + size) - np.maximum(ends - lengths, start)).clip(0, None if by_length else 1)
        a, b = np.repeat(x, inside), np.repeat(y, inside)
        varies = len(set(a)) > 1 and len(set(b)) > 1
        assert r == pytest.approx(stats.spearmanr(a, b).statistic if varies else np.nan, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("cached", [0, 10**6])
@pytest.mark.parametrize("count", [0, 1, 255, 256, 1000])
def test_a_tally_has_each_values_weight(count, cached, monkeypatch):
    monkeypatch.setattr(ranks, "CACHED_VALUES", cached)
    rng = np.random.default_rng(count)
    values, weights = rng.normal(size=count).round(1), rng.random(count)
    tally = ranks.tally(values, weights)
    assert tally.values.tolist() == sorted(set(values))
    np.testing.assert_allclose(tally.weights, [weights[values == value].sum() for value in tally.values])


def test_centred_ranks_put_missing_values_in_the_middle():
    assert ranks.centred(np.array([5, np.nan, 1, 5, 9])).tolist() == [0, 0, -1.5, 0, 1.5]
