"""Labels at single sites, which do not show how long regions are."""

import numpy as np
import pytest

from attributes.build import from_frame
from tests.support.regression import rows_on, signal
from tests.support.running import analyse

ROWS, PLACE = rows_on(8_000, 8_000, 8_000), np.arange(24_000)


def segmented(folder, active, rates, labelled=24_000, **options):
    """With 50 single data points of each class, among the first so many."""
    rng = np.random.default_rng(0)
    positive, negative = (
        from_frame(name, ROWS[np.sort(rng.choice(np.flatnonzero(here[:labelled]), 50, replace=False))], None)
        for name, here in (("yes", active), ("no", ~active))
    )
    values = signal("signal", ROWS, rng.poisson(rates) * 1.0)
    return analyse(folder, "segment", signal=values, positive=positive, negative=negative, **options)


@pytest.mark.parametrize("share", [0.3, 0.9])
def test_broad_domains_come_out_whole(tmp_path, share):
    active = share * 800 > PLACE % 800
    summary = segmented(tmp_path, active, np.where(active, 8, 4)).summary
    assert 30 <= summary["segments"] < 60 and summary["active_share"] == pytest.approx(share, abs=0.02)


def test_narrow_peaks_are_not_joined_even_where_they_cluster(tmp_path):
    active = (PLACE % 25 < 3) & (PLACE % 2_000 < 500)
    assert segmented(tmp_path, active, np.where(active, 24, 4)).summary["segments"] == pytest.approx(240, rel=0.1)


def test_a_given_length_is_kept(tmp_path):
    active = PLACE % 800 < 240
    result = segmented(tmp_path, active, np.where(active, 8, 4), region_length=5_000)
    assert "expected region length of 5 kb" in result.report["methods"]


@pytest.mark.parametrize(("copies", "caution"), [(1, False), (1.5, True)])
def test_a_mostly_active_signal_is_not_taken_for_gained_copies(tmp_path, copies, caution):
    active = PLACE % 800 < 740
    rates = np.where(active, 30, 10) * np.where(PLACE >= 16_000, copies, 1)
    headline = segmented(tmp_path, active, rates, 16_000).report["headline"]
    assert ("copy number" in headline) == caution == ("too much may be called on chr3," in headline)
