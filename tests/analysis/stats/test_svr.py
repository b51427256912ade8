import numpy as np
import pytest
from sklearn.metrics import r2_score
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from analysis.stats.svr import fit_svr, heights


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def curved(count):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((count, 5))
    return 10 * x + 100, 50 + np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.3 * rng.standard_normal(count)


def by_scikit_learn(x, y, gamma, held_out):
    fitted = SVR(gamma=gamma).fit((x - x.mean(0)) / x.std(0), (y - y.mean()) / y.std())
    return y.mean() + y.std() * fitted.predict((held_out - x.mean(0)) / x.std(0))


def test_heights_are_exponentials_in_single_precision():
    exponents = np.linspace(-50, 1, 10_000, dtype=np.float32)
    np.testing.assert_allclose(heights(exponents.copy()), np.exp(exponents.astype(float).clip(-40, 0)), 3e-6)


def test_the_exact_solution_is_that_of_scikit_learn():
    x, y = curved(400)
    model = fit_svr(x[:300], y[:300], np.random.default_rng(0), None)
    np.testing.assert_allclose(
        model.predict(x[300:]), by_scikit_learn(x[:300], y[:300], model.inner.gamma, x[300:]), atol=5e-3
    )


def test_the_approximation_predicts_as_well():
    x, y = curved(3000)
    model = fit_svr(x[:2000], y[:2000], np.random.default_rng(0), 500)
    exact = by_scikit_learn(x[:2000], y[:2000], model.inner.gamma, x[2000:])
    assert r2_score(y[2000:], model.predict(x[2000:])) == pytest.approx(r2_score(y[2000:], exact), abs=0.02)
    assert r2_score(exact, model.predict(x[2000:])) > 0.99
