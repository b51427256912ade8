"""The Gram matrices' answers against scikit-learn's on the rows themselves."""

import numpy as np
import pytest
from sklearn.linear_model import Lasso, LinearRegression, Ridge, lasso_path
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis.stats.folds import make_folds
from analysis.stats.linear import LASSO_SHARES, RIDGE_PENALTIES, Gram, Problem
from analysis.stats.linear_folds import LinearFolds, grams_by_group, groups_of
from tests.support.regression import linear_data


def fitted(x, y, scheme, count):
    starts = np.arange(len(y))
    folds = make_folds(np.zeros(len(y), int), starts, starts + 1, scheme, count, np.random.default_rng(0))
    groups = groups_of(folds)
    runs = [grams_by_group(x[run], y[run], groups[run]) for run in np.array_split(starts, 3)]
    return folds, LinearFolds(folds.count, runs).fit(["linear", "ridge", "lasso"])


def path_errors(x, y, training, scored):
    scaler, centred = StandardScaler().fit(x[training]), y[training] - y[training].mean()
    z, held_out = scaler.transform(x[training]), scaler.transform(x[scored])
    many = np.tile(centred[:, None], len(RIDGE_PENALTIES))
    ridge = Ridge(RIDGE_PENALTIES * len(z)).fit(z, many).coef_.T
    lasso = lasso_path(z, centred, alphas=LASSO_SHARES * np.abs(centred @ z).max() / len(z), tol=1e-10)[1]
    residual = (y[scored] - y[training].mean())[:, None]
    return np.array([np.square(held_out @ path - residual).sum(0) for path in (ridge, lasso)])


@pytest.mark.parametrize("scheme", ["block", "random"])
def test_penalties_are_those_that_an_inner_loop_over_the_rows_chooses(scheme):
    x, y = linear_data(80, 12)
    folds, models = fitted(x, y, scheme, 4)
    for fold in range(4):
        training = folds.training(fold)
        inner = [
            (np.intersect1d(training, folds.training(other)), training[folds.of[training] == other])
            for other in {0, 1, 2, 3} - {fold}
        ]
        ridge, lasso = sum(path_errors(x, y, *rows) for rows in inner).argmin(1)
        z = StandardScaler().fit_transform(x[training])
        assert models["ridge"][fold].penalty == RIDGE_PENALTIES[ridge]
        assert models["lasso"][fold].penalty == pytest.approx(
            LASSO_SHARES[lasso] * np.abs(y[training] @ z).max() / len(z)
        )


@pytest.mark.parametrize("count", [2, 5])
def test_a_fold_and_its_buffer_have_no_say_in_its_models(count):
    x, y = linear_data(200)
    folds, before = fitted(x, y, "block", count)
    unseen = np.append(folds.held_out(1), folds.buffers[1])
    x[unseen], y[unseen] = 1e6 * x[unseen], -y[unseen]
    _, after = fitted(x, y, "block", count)
    for method in before:
        assert before[method][1].penalty == after[method][1].penalty
        np.testing.assert_array_equal(before[method][1].coefficients, after[method][1].coefficients)


def awkward(case):
    x, y = linear_data(30 if case == "wide" else 300, 50 if case == "wide" else 4)
    extra = {
        "constant": np.full(len(y), 0.1),
        "duplicate": x[:, 0],
        "collinear": 1 - x[:, 1] - x[:, 2],
        "in one fold only": (np.arange(len(y)) < 10) * 1e9,
        "far from zero": 1e9 + y + np.sin(np.arange(len(y))),
        "wide": x[:, 0] ** 2,
    }
    return np.column_stack([x, extra[case]]), y


@pytest.mark.parametrize("case", ["constant", "duplicate", "collinear", "in one fold only", "far from zero", "wide"])
def test_awkward_features_get_the_answers_of_scikit_learn(case):
    x, y = awkward(case)
    folds, models = fitted(x, y, "block", 3)
    for fold in range(3):
        training, held_out = folds.training(fold), x[folds.held_out(fold)]
        peers = {
            "linear": LinearRegression(),
            "ridge": Ridge(models["ridge"][fold].penalty * len(training), solver="svd"),
            "lasso": Lasso(models["lasso"][fold].penalty, tol=1e-12, max_iter=10**6),
        }
        for method, peer in peers.items():
            expected = make_pipeline(StandardScaler(), peer).fit(x[training], y[training]).predict(held_out)
            tolerance = 1e-4 if method == "lasso" else 1e-6
            np.testing.assert_allclose(models[method][fold].predict(held_out), expected, atol=tolerance, err_msg=method)


def test_only_the_features_in_a_dependence_are_called_collinear():
    assert Problem(Gram.of(*awkward("collinear"))).collinear.tolist() == [False, True, True, False, True]
    assert not Problem(Gram.of(*awkward("constant"))).collinear.any()
