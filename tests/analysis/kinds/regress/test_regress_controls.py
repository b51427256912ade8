"""Planted effects that held-out R² cannot show, and nulls that must stay quiet."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

from analysis.methods.simulation import smooth_noise
from attributes.track import Floats
from tests.support.regression import inputs, rows_on
from tests.support.running import analyse

COUNT = 3_000


def headline(folder: Path, x: Floats, y: Floats) -> str:
    given = inputs(rows_on(*[COUNT // 3] * 3), x, y)
    return str(analyse(folder, "regress", **given, methods=["linear"]).report["headline"])


@pytest.mark.parametrize(("amplified", "sign"), [(slice(1_200, 1_275), 1), (slice(1_000, 2_000), -1)])
def test_an_amplified_place_does_not_hide_a_replicate(tmp_path: Path, amplified: slice, sign: int) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(10, 1, (COUNT, 2))
    y = x[:, 1] + rng.normal(0, 0.3, COUNT)
    y[amplified] *= 10
    found = headline(tmp_path, sign * x, y)
    expected = np.mean([spearmanr(sign * x[rows, 1], y[rows])[0] for rows in np.split(np.arange(COUNT), 20)])
    assert found.startswith("No method beats the mean")
    assert f"y {'rises' if sign > 0 else 'falls'} with x1 (mean Spearman correlation {expected:.2f})" in found


def test_an_effect_in_one_fold_is_left_open(tmp_path: Path) -> None:
    x = np.zeros((COUNT, 1))
    x[1_200:1_300] = 1
    y = np.random.default_rng(0).normal(10 * x[:, 0])
    found = headline(tmp_path, x, y)
    assert f"correlates with x0 (r = {np.corrcoef(x[:, 0], y)[0, 1]:.2f})" in found and "cannot tell" in found


def test_unrelated_smooth_features_are_not_named(tmp_path: Path) -> None:
    rng = np.random.default_rng(0)
    for _ in range(5):
        y, *x = (smooth_noise(COUNT, 10, rng) for _ in range(9))
        assert "Yet" not in headline(tmp_path, np.transpose(x), y)


def test_a_wrong_level_is_not_passed_as_a_good_fit(tmp_path: Path) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(COUNT, 1))
    y = rng.normal(x[:, 0], 0.3) + (np.arange(COUNT) >= 2_000)
    assert headline(tmp_path, x, y).endswith("in shape; errors of level are not tested.")
