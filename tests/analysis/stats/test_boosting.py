import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import r2_score
from threadpoolctl import threadpool_limits

from analysis.stats.boosting import fit_trees
from analysis.stats.linear import Gram, Problem
from analysis.stats.svr import fit_svr


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def curved(x, rng):
    return np.sin(x[:, 0]) + x[:, 1] * x[:, 2] / x[:, 1].var() + 0.5 * rng.normal(size=len(x))


@pytest.mark.parametrize(("rows", "features"), [(300, 3), (2500, 5)])
def test_with_a_bin_for_each_value_the_trees_are_those_of_scikit_learn(rows, features):
    rng = np.random.default_rng(rows)
    x = rng.integers(-20, 20, (rows, features)).astype(float)
    theirs = HistGradientBoostingRegressor(early_stopping=False).fit(x, y := curved(x, rng))
    np.testing.assert_allclose(fit_trees(x, y).predict(x), theirs.predict(x), atol=1e-6)


def test_with_many_values_unseen_rows_are_predicted_as_well_and_in_any_units():
    rng = np.random.default_rng(0)
    y = curved(x := rng.normal(size=(8000, 3)), rng)
    theirs = HistGradientBoostingRegressor(early_stopping=False).fit(x[:4000], y[:4000]).predict(x[4000:])
    ours = fit_trees(x[:4000], y[:4000]).predict(x[4000:])
    assert r2_score(y[4000:], ours) > r2_score(y[4000:], theirs) - 0.005
    for unit in (2.0**-200, 2.0**200):
        np.testing.assert_allclose(fit_trees(x[:4000] * unit, y[:4000] * unit).predict(x[4000:] * unit), ours * unit)


@pytest.mark.parametrize("rows", [1, 3, 50])
def test_a_constant_target_or_constant_features_give_the_mean(rows):
    x = np.arange(rows, dtype=float)[:, None]
    assert fit_trees(x, np.full(rows, 7.0)).predict(x) == pytest.approx(7)
    assert fit_trees(0 * x, x[:, 0]).predict(x) == pytest.approx(x.mean())


def test_every_model_swaps_columns_as_a_changed_copy_would():
    rng = np.random.default_rng(0)
    y = curved(x := rng.normal(3, 2, (300, 5)), rng)
    groups = [np.array(columns) for columns in ([0], [4], [1, 2], [1])]
    copies = [np.where(np.isin(np.arange(5), columns), x[::-1], x) for columns in groups]
    for model in (fit_trees(x, y), Problem(Gram.of(x, y)).least_squares(), *(fit_svr(x, y, rng, n) for n in (0, 99))):
        np.testing.assert_allclose(list(model.swapped(x, x[::-1], groups)), list(map(model.predict, copies)), atol=1e-3)
