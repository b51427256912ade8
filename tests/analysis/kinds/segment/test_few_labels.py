"""With a few labelled regions, or negatives alone, a fair score can mean little."""

from pathlib import Path

import numpy as np
import pytest

from analysis.methods.simulation import smooth_noise
from attributes.build import from_frame
from tests.support.regression import rows_on, signal
from tests.support.running import analyse

DOUBT = "These labels do not show that the calls are better than chance."


def headline(folder: Path, seed: int, effect: float) -> str:
    """Four active and four inactive regions of five rows, on smooth noise."""
    rows, place = rows_on(500, 500, 500, 500), np.arange(2_000) % 500
    active, inactive = place // 5 == 20, place // 5 == 70
    values = smooth_noise(2_000, 5, np.random.default_rng(seed)) + effect * active
    positive, negative = (
        from_frame(name, rows.filter(here), None) for name, here in (("yes", active), ("no", inactive))
    )
    result = analyse(folder, "segment", signal=signal("signal", rows, values), positive=positive, negative=negative)
    return str(result.report["headline"])


def test_labels_unrelated_to_the_signal_are_doubted(tmp_path: Path) -> None:
    assert sum(headline(tmp_path, seed, 0).startswith(DOUBT) for seed in range(10)) >= 8


def test_a_plain_effect_is_not_doubted(tmp_path: Path) -> None:
    assert DOUBT not in headline(tmp_path, 0, 20)


@pytest.mark.parametrize(("shift", "peak", "warned"), [(0.3, 0, True), (0, 10, False)])
def test_negatives_that_are_called_nearly_as_often(tmp_path: Path, shift: float, peak: float, warned: bool) -> None:
    rows, place = rows_on(10_000, 10_000, 10_000), np.arange(30_000)
    known = place // 500 % 2 == 0
    values = smooth_noise(30_000, 3, np.random.default_rng(0)) + ~known * (shift + peak * (place % 100 < 20))
    negative = from_frame("no", rows.filter(known), None)
    result = analyse(tmp_path, "segment", signal=signal("signal", rows, values), negative=negative)
    assert ("may be background" in result.report["headline"]) == warned, result.report["headline"]
