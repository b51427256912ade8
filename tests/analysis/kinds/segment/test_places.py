"""Positives that lie together, as in a gain of copies, are one piece of evidence."""

import numpy as np
import pytest

from attributes.build import from_frame
from tests.support.regression import rows_on, signal
from tests.support.running import analyse, pages_of

ROWS, PLACE = rows_on(4_000, 4_000, 4_000), np.arange(12_000)
APART = "positives and negatives lie in different parts of the genome"


def stretches(*firsts):
    return np.isin(PLACE // 500 * 500, firsts)


def segmented(folder, rates, active):
    """With 50 single data points of each class."""
    rng = np.random.default_rng(0)
    positive, negative = (
        from_frame(name, ROWS[np.sort(rng.choice(np.flatnonzero(here), 50, replace=False))], None)
        for name, here in (("yes", active), ("no", ~active))
    )
    values = signal("signal", ROWS, rng.poisson(rates))
    return analyse(folder, "segment", signal=values, positive=positive, negative=negative)


def test_sites_in_one_gain_get_no_score(tmp_path):
    gain = stretches(1_000)
    result = segmented(tmp_path, 20 + 20 * gain, gain)
    assert result.summary["youden"] is None and result.summary["youden_threshold"] is None
    assert "untested" in result.report["headline"] and APART in result.report["headline"]
    assert len(pages_of(result, 1)) > 3


def test_one_region_is_not_tested_against_itself(tmp_path):
    gain = stretches(1_000, 1_500, 2_000)
    values = signal("signal", ROWS, np.random.default_rng(0).poisson(20 + 20 * gain))
    result = analyse(
        tmp_path, "segment", signal=values, positive=from_frame("yes", ROWS.filter(gain), None), labelled="all"
    )
    assert result.summary["youden"] is None and "untested" in result.report["headline"]


def test_each_place_is_tested_by_what_the_others_teach(tmp_path):
    gain, loss = stretches(500), stretches(3_000)
    assert segmented(tmp_path, 40 + 40 * gain - 30 * loss, gain | loss).summary["youden"] < 0.2


@pytest.mark.parametrize(("active", "warned"), [(stretches(1_000, 5_000, 9_000), True), (PLACE % 200 < 20, False)])
def test_labels_that_lie_apart_are_named(tmp_path, active, warned):
    result = segmented(tmp_path, 20 + 20 * active, active)
    assert result.summary["youden"] > 0.9 and (APART in result.report["headline"]) == warned
