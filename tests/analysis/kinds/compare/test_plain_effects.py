"""Large effects at most or all of the tested sites, which must not be taken for depth or for noise."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from attributes.build import from_frame
from attributes.counts import SiteReads
from attributes.meaning import Meaning
from tests.support.experiments import count_tracks, counts, coverage, peak_rows, sample_names
from tests.support.pairs import constant_pair, rows_of, stretches, touching
from tests.support.running import analyse


def picked(rows):
    return from_frame("picked", rows, None)


def in_first(samples):
    return np.array([name[0] == "A" for name in sample_names(samples)])


def tracks_of(rows, values):
    names = sample_names(len(values))
    return [
        from_frame(name, rows.with_columns(value=one * 1.0), None, "zero")
        for name, one in zip(names, values, strict=True)
    ]


def table(rng, effects, samples):
    """Counts with these log2 ratios, and the libraries' sizes."""
    depths = 2 ** rng.uniform(-0.5, 0.5, samples)
    rates = rng.lognormal(5, 0.7, (len(effects), 1)) * 2.0 ** np.outer(effects, in_first(samples))
    return rng.poisson(rates * rng.gamma(30, 1 / 30, rates.shape) * depths), (depths * 1e7).astype(int)


def median_effect(result):
    return result.table("tested").collect()["effect"].median()


@pytest.mark.parametrize("samples", [2, 3, 6])
def test_regions_only_choose_among_a_tables_rows(compare, rng, samples):
    tracks = count_tracks(table(rng, 3 * (np.arange(2_000) < 120), samples)[0])
    result = compare(tracks, regions=picked(peak_rows(120)))
    assert result.summary["higher"] == [120, 0] and median_effect(result) == pytest.approx(3, abs=0.2)
    assert "global shift" not in result.report["headline"]
    whole = compare(tracks).table("tested").collect()[:120]
    np.testing.assert_allclose(result.table("tested").collect()["effect", "p"], whole["effect", "p"])


@pytest.mark.parametrize("effects", [[3] * 5, [3] * 210 + [0] * 90, [3, -3] * 150, [0] * 300], ids=len)
def test_a_table_of_one_against_one_may_differ_in_most_rows(compare, rng, effects):
    values, libraries = table(rng, effects, 2)
    tested = compare(count_tracks(values, library_size=libraries)).table("tested").collect()
    calls = np.sign(tested["effect"].to_numpy()) * (tested["q"].to_numpy() <= 0.05)
    assert (calls == np.sign(effects)).mean() >= 0.97


@pytest.mark.parametrize(("rows", "samples"), [(5, 6), (40, 2), (300, 3)])
def test_a_table_without_depths_cannot_tell_whether_all_rows_changed(compare, rng, rows, samples):
    headline = compare(count_tracks(table(rng, [3] * rows, samples)[0])).report["headline"]
    assert headline.startswith("These data cannot tell") and "library_size" in headline


def test_calls_among_a_few_rows_without_depths_are_said_to_be_relative(compare, rng):
    headline = compare(count_tracks(table(rng, [3] * 9 + [0] * 3, 6)[0])).report["headline"]
    assert headline.startswith("Relative to the typical site")
    assert compare(count_tracks(table(rng, [0] * 500, 6)[0])).report["headline"].startswith("No region differs")


@pytest.mark.parametrize(("depths", "fold"), [([1, 2], 10), ([1, 2], 0.1), ([2, 3, 2, 3, 2, 3], 1.8)], ids=str)
def test_an_earlier_list_of_differences_is_scaled_on_all_peaks(compare, rng, depths, fold):
    tracks, changed = coverage(rng, depths, 150, fold=fold, background=0.3)
    result = compare(tracks, regions=picked(changed))
    assert result.summary["higher"][fold < 1] >= 100 and result.summary["higher"][fold > 1] == 0
    assert "in doubt" not in result.report["headline"]


@pytest.mark.parametrize(("samples", "better", "offset"), [(6, 1.6, 0), (2, 3, 30)])
def test_better_ips_are_no_difference_in_a_few_regions(compare, rng, samples, better, offset):
    rows, firsts, heights = rows_of(np.full(90_000, 100)), np.arange(600) * 150 + 20, rng.lognormal(3, 0.5, (600, 1))
    rates = np.full((samples, rows.height), 3.0)
    for own, is_better in zip(rates, in_first(samples), strict=True):
        own[firsts[:, None] + np.arange(5)] += heights * rng.lognormal(0, 0.1, (600, 1)) * better**is_better
    regions = picked(stretches(rows, firsts[:20] + offset, 5))
    assert compare(tracks_of(rows, rng.poisson(rates)), regions=regions).summary["regions"] <= 1


@pytest.mark.parametrize(("regions", "width", "better"), [(20, 50, 2.5), (20, 50, 3.5), (20, 5, 3), (400, 5, 3)])
def test_a_better_ip_of_one_against_one_raises_peaks_and_not_their_background(compare, rng, regions, width, better):
    """Every other region holds a peak. Two of those are really higher in the poorer IP."""
    rows, firsts, heights = rows_of(np.full(90_000, 100)), np.arange(600) * 150 + 40, rng.lognormal(4, 0.5, (600, 1))
    rates, gains = np.full((2, rows.height), 3.0), np.where(np.isin(np.arange(600), [0, 2]), 10, 1)[:, None]
    for own, factor in zip(rates, (better, gains), strict=True):
        own[firsts[:, None] + np.arange(5)] += heights * rng.lognormal(0, 0.1, (600, 1)) * factor
    places = stretches(rows, firsts[:regions] + np.arange(regions) % 2 * 60 - (width - 5) // 2, width)
    result = compare(tracks_of(rows, rng.poisson(rates)), regions=picked(places))
    assert result.summary["higher"] == [0, 2] and touching(places[[0, 2]], result.table("regions").collect()).all()
    assert "global shift" in result.report["headline"]


def test_rows_that_vary_unequally_are_no_candidates_but_changed_ones_are(compare, rng):
    assert compare(count_tracks(counts(rng, 1, dispersion="wide", share=0)[0])).summary["regions"] <= 5
    values, effects = counts(rng, 1)
    result = compare(count_tracks(values))
    called = effects[result.table("regions").collect()["start"].to_numpy() // 3_000]
    assert len(called) > 400 and (called == 0).mean() < 0.08
    assert "any number of them may be false" in result.report["headline"] and "held at" not in result.report["methods"]


def test_many_real_changes_are_not_taken_for_heavy_tails(compare, rng):
    assert compare(count_tracks(counts(rng, 1, 5_000, level=6, share=0.3)[0])).summary["regions"] > 400


def test_a_gain_at_most_peaks_of_one_sample_is_no_loss_at_the_others(compare, rng, tmp_path):
    tracks, changed = coverage(rng, [1, 2], 400, fold=10)
    gained, lost = compare(tracks).summary["higher"]
    assert gained >= 350 and lost == 0
    listed = analyse(tmp_path, "correlate", tracks=tracks, checks="no").table("differences").collect()
    assert set(listed["direction"]) == {"high"} and touching(changed, listed).sum() >= 350


@pytest.mark.parametrize("samples", [2, 3, 4])
@pytest.mark.parametrize(("first", "second"), [((), (0, 1)), ((0,), (1,)), ((0,), (0,))], ids=str)
def test_broad_domains_that_are_lost_or_moved(compare, rng, samples, first, second):
    """The libraries are equally deep, so that replicates often tie."""
    rows, thirds = rows_of(np.full(30_000, 500)), np.arange(30_000) // 200 % 3
    a, b = (np.where(np.isin(thirds, marked), 6, 1) for marked in (first, second))
    rates = np.where(in_first(samples)[:, None], a / a.mean(), b / b.mean())
    regions = compare(tracks_of(rows, rng.poisson(20 * rates))).table("regions").collect()
    for group, sign, is_higher in (("A", 1, a > b), ("B", -1, b > a)):
        own = regions.filter(higher=group)
        assert (touching(rows, own) == is_higher).mean() > 0.95
        if is_higher.any():
            assert own["effect"].median() == pytest.approx(sign * np.log2(6), abs=0.25)


@pytest.mark.parametrize(("amplicons", "changed"), [(1, 1), (30, 24), (30, 0)])
def test_an_amplicon_panel_of_one_against_one(compare, rng, amplicons, changed):
    starts = np.arange(amplicons) * 50_000 + 1_000
    positions = (starts[:, None] + np.arange(12) * 15).ravel()
    rows, tracks = pl.DataFrame({"chrom": "chr1", "start": positions, "end": positions + 1}), []
    for name, gain in (("A", 0.5), ("B", 0)):
        levels = np.repeat(rng.normal(0.2, 0.03, amplicons) + gain * (np.arange(amplicons) < changed), 12)
        methylated, meaning = rng.binomial(500, levels), Meaning("methylation", "percent", "simulated")
        track = from_frame(name, rows.with_columns(value=methylated / 5), None, "missing")
        tracks.append(replace(track, meaning=meaning, site_reads=SiteReads(methylated, np.full(len(levels), 500))))
    regions = picked(pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 200}))
    for option in ({"regions": regions}, {"bin_size": 1_000}):
        result = compare(tracks, **option)
        assert result.summary["higher"] == [changed, 0]
        assert changed or "does not show that none differs" in result.report["headline"]


@pytest.mark.parametrize("lost", [0, 10, 150, 600])
def test_log_ratios_of_one_against_one_that_lose_peaks(compare, rng, lost):
    rows, firsts = rows_of(np.full(30_000, 200)), np.arange(600) * 50 + 5
    values, peaks = rng.normal(0, 0.5, 30_000) + rng.normal(0, 0.3, (2, 30_000)), firsts[:, None] + np.arange(5)
    values[0, peaks[lost:]] += 3
    values[1, peaks] += 3
    for option in ({}, {"regions": picked(stretches(rows, firsts[: lost or 150], 5))}):
        gained, found = compare(tracks_of(rows, values), **option).summary["higher"]
        assert found >= 0.9 * lost and gained + found <= 1.1 * lost + 1


def test_scatter_from_window_to_window_is_noise_however_large(compare, rng):
    tracks = constant_pair("skewed", 0, rng)[0]
    assert compare(list(tracks), groups=["x", "y"]).summary["regions"] <= 1
