"""What counts as an observation, what is left out, which windows are picked, and what bad input is told."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import spearmanr

from analysis.methods.correlation import observe, pair
from attributes import layout
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.meaning import Meaning
from tests.support import pairs
from tests.support.pairs import rows_of, tracks_of
from tests.support.running import analyse, pages_of, write_rows


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def correlate(tmp_path):
    return lambda tracks, **options: analyse(tmp_path, "correlate", tracks=tracks, **({"checks": "no"} | options))


def related(rng, count=3000, step=100):
    x, noise = rng.gamma(2, size=(2, count))
    return rows_of(np.full(count, step)), x, x + noise


def first_pair(result):
    return result.table("pairs").collect().row(0, named=True)


def test_tracks_that_share_no_bases_or_are_constant_get_an_explanation(correlate, rng):
    rows, x, y = related(rng)
    even = np.arange(len(x)) % 2 == 0
    for columns, message in (
        ((np.where(even, x, np.nan), np.where(even, np.nan, y)), "a and b share no bases with data"),
        ((x, np.full(len(x), 0.1)), "b is constant wherever a has data"),
        ((np.where(np.arange(len(x)) < 2, x, np.nan), y), "share only 2 data points"),
        ((x * 1e200, y), "a has values too large"),
    ):
        with pytest.raises(InputError, match=message):
            correlate(tracks_of(rows, *columns))
    with pytest.raises(InputError, match="at least two"):
        correlate(tracks_of(rows, x))


@pytest.mark.parametrize("options", [{"bin_size": 700}, {"method": "spearman"}])
def test_a_constant_track_among_others_leaves_its_pairs_undefined(correlate, rng, options):
    rows, x, y = related(rng)
    result = correlate(tracks_of(rows, x, y, np.full(len(x), 0.1)), checks="yes", **options)
    assert result.table("pairs").collect()["r"].is_null().to_list() == [False, True, True]
    assert "c is constant" in pages_of(result, 3)["?a=0&b=2"]


def test_a_shared_arm_of_zeros_does_not_make_unrelated_tracks_agree(correlate, rng):
    rows = rows_of(np.full(9000, 1000))
    x, y = rng.poisson(20, (2, 9000)) * (rows["start"] >= 1_200_000).to_numpy()
    tracks = tracks_of(rows, x, y)
    tracks = [replace(track, meaning=Meaning("coverage", None, "")) for track in tracks]
    result = correlate(tracks)
    assert abs(result.summary["r"]) < 0.05 and result.summary["bases"] == 5_400_000
    assert any("3.6 Mb are left out as unsequenced" in note for note in result.report["notes"])
    assert correlate(tracks, keep_long_zeros=True).summary["r"] == pytest.approx(np.corrcoef(x, y)[0, 1])


def test_a_chromosome_without_rows_is_left_out_even_where_gaps_are_zero(correlate, rng):
    rows, x, y = related(rng)
    y[2000:] = np.nan
    result = correlate(tracks_of(rows, x, y, gaps="zero"))
    assert result.summary["r"] == pytest.approx(np.corrcoef(x[:2000], y[:2000])[0, 1])
    assert result.table("chromosomes").collect()["chrom"].to_list() == ["chr1", "chr2"]
    assert any("b has no row on chr3" in note for note in result.report["notes"])


@pytest.mark.parametrize("options", [{}, {"bin_size": 330}])
@pytest.mark.parametrize("gaps", ["zero", "missing"])
def test_a_third_track_changes_nothing(correlate, rng, options, gaps):
    rows, x, y = related(rng, 9000)
    two = tracks_of(rows, np.where(rng.random(9000) < 0.1, np.nan, x), y, gaps=gaps)
    longer = from_frame("c", rows_of(np.full(9000, 137)).with_columns(value=x), None, gaps)
    alone, among = (correlate(tracks, select="z", **options) for tracks in (two, [*two, longer]))
    for name in ("pairs", "chromosomes", "windows", "regions", "extreme_windows"):
        assert_frame_equal(alone.table(name), among.table(name).filter(a="a", b="b"))


def test_splitting_rows_changes_only_the_count(correlate, rng):
    (a, b), _ = pairs.constant_pair("skewed", 0.8, rng, 200)
    rows = a.frame()
    middle = pl.col("start") + 70
    split = from_frame("a", pl.concat([rows.with_columns(end=middle), rows.with_columns(start=middle)]), None, a.gaps)
    whole, parts = (correlate([track, b], window_sizes=[10_000, 20_000]) for track in (a, split))
    assert parts.summary["n"] == 2 * whole.summary["n"] and whole.summary["regions"] >= 18
    for name in ("pairs", "windows", "regions"):
        assert_frame_equal(*(result.table(name).drop("n", strict=False) for result in (whole, parts)))


@pytest.mark.parametrize("options", [{}, {"bin_size": 250, "method": "spearman"}])
def test_threads_and_the_cut_into_parts_change_nothing(correlate, rng, monkeypatch, options):
    rows, x, y = related(rng, 9000)
    tracks = tracks_of(rows, x, y, np.where(y > 1, y * rng.random(9000), np.nan))
    options = options | {"select": "z", "checks": "yes"}
    plain = correlate(tracks, threads=1, **options)
    monkeypatch.setattr(layout, "BLOCK_BASES", 1)
    grouped = correlate(tracks, **options)
    monkeypatch.setattr(observe, "PART_OBSERVATIONS", 1)
    for module in (observe, pair):
        monkeypatch.setattr(module, "KEPT_OBSERVATIONS", 1)
    for other in (grouped, correlate(tracks, **options)):
        for name in plain.report["tables"]:
            assert_frame_equal(plain.table(name), other.table(name))


def test_bins_and_regions_count_once_each(correlate, rng):
    rows, x, y = related(rng)
    tracks = tracks_of(rows, x, y)
    # The last bin of each chromosome holds one row.
    means = [
        np.concatenate([np.append(c[:-1].reshape(-1, 3).mean(1), c[-1]) for c in v.reshape(3, -1)]) for v in (x, y)
    ]
    binned = correlate(tracks, bin_size=300, window_sizes=[6000])
    assert (binned.summary["r"], binned.summary["n"]) == pytest.approx((np.corrcoef(means)[0, 1], 1002))
    window = binned.table("windows").collect().row(1, named=True)
    assert (window["start"], window["n"]) == (3000, 20)
    assert window["r"] == pytest.approx(np.corrcoef(means[0][10:30], means[1][10:30])[0, 1])

    firsts = rng.choice(900, 200, replace=False)
    stops = firsts + rng.integers(1, 90, 200)
    regions = from_frame("sites", pl.DataFrame({"chrom": "chr1", "start": firsts * 100, "end": stops * 100}), None)
    means = [[values[first:stop].mean() for first, stop in zip(firsts, stops, strict=True)] for values in (x, y)]
    found = correlate(tracks, regions=regions, checks="yes").summary
    assert (found["r"], found["n"]) == pytest.approx((np.corrcoef(means)[0, 1], 200))
    ranked = first_pair(correlate(tracks, regions=regions, method="spearman"))
    assert [ranked["r"], ranked["r_min"]] == pytest.approx([spearmanr(*means).statistic] * 2)


def test_masks_may_overlap_and_exclusion_wins(correlate, rng, tmp_path):
    rows, x, y = related(rng)
    include = write_rows(tmp_path / "in.bed", [("chr1", 0, 60_000), ("chr1", 40_000, 80_000)])
    exclude = write_rows(tmp_path / "out.bed", [("chr1", 10_000, 30_000), ("chr1", 20_000, 35_050)])
    kept = np.r_[:10_000, 35_050:80_000] // 100
    found = correlate(tracks_of(rows, x, y), include=include, exclude=exclude).summary
    assert (found["r"], found["bases"]) == pytest.approx((np.corrcoef(x[kept], y[kept])[0, 1], len(kept)))


def merged_by_hand(windows):
    regions = []
    for window in windows.sort("direction", "chrom", "start").iter_rows(named=True):
        last = regions[-1] if regions else None
        if last and all(last[key] == window[key] for key in ("chrom", "direction")) and window["start"] < last["end"]:
            best = max(last, window, key=lambda row: abs(row["z"]))
            regions[-1] = best | {"start": last["start"], "end": max(last["end"], window["end"])}
        else:
            regions.append(window)
    return pl.DataFrame(regions).sort(pl.col("z").abs(), descending=True)


@pytest.mark.parametrize(("select", "cutoff"), [("z", None), ("z", 1.2), ("quantile", None), ("quantile", 0.2)])
def test_the_thesis_rules_pick_both_tails_and_merge_across_sizes(correlate, rng, select, cutoff):
    tracks = tracks_of(rows_of(np.full(3000, 100)), *rng.random((2, 3000)))
    result = correlate(tracks, window_sizes=[1500, 4000], select=select, cutoff=cutoff)
    windows, r = result.table("windows").collect(), pl.col("r")
    assert_frame_equal(windows.select("z"), windows.select(z=((r - r.mean()) / r.std()).over("size", "chrom")))
    shapes = {"count": pl.len(), "mean": r.mean(), "sd": r.std(), "skewness": r.skew(), "kurtosis": r.kurtosis()}
    expected = windows.group_by("a", "b", "size", "chrom", maintain_order=True).agg(**shapes)
    assert_frame_equal(result.table("distributions").collect(), expected, check_dtypes=False)
    if select == "z":
        picked = pl.col("z").abs() >= (cutoff or 2)
    else:
        share = cutoff or 0.025
        picked = ~r.is_between(r.quantile(share, "linear"), r.quantile(1 - share, "linear")).over("size", "chrom")
    high = pl.col("z") > 0 if select == "z" else r > r.median().over("size", "chrom")
    direction = pl.when(high).then(pl.lit("high")).otherwise(pl.lit("low"))
    columns = "chrom", "start", "end", "size", "r", "direction"
    expected = merged_by_hand(windows.with_columns(direction=direction).filter(picked)).select(columns)
    assert_frame_equal(result.table("regions").select(columns).collect(), expected)
    assert set(expected["direction"]) == {"high", "low"} and "does not test" in result.report["headline"]


@pytest.mark.parametrize(
    ("count", "step", "sizes"),
    [(60_000, 200, [5_000, 10_000, 20_000, 50_000, 100_000]), (3000, 100, [2_000, 5_000]), (90, 10, [200])],
)
def test_default_sizes_start_where_windows_fill_and_stop_when_few_remain(correlate, rng, count, step, sizes):
    result = correlate(tracks_of(*related(rng, count, step)))
    assert result.table("distributions").collect()["size"].unique().sort().to_list() == sizes
    assert result.summary["recommended_size"] == sizes[0]


def test_too_few_windows_or_nothing_significant_is_said_plainly(correlate, rng):
    for count, message in ((600, "too few windows to tell"), (6000, "Nowhere is their agreement")):
        result = correlate(tracks_of(*related(rng, count)))
        assert message in result.report["headline"] and result.summary["regions"] == 0
        assert result.table("extreme_windows").collect().height == 10
        assert "Most extreme windows" in pages_of(result)["?"]
        assert ("lists its most extreme windows" in " ".join(result.report["notes"])) == (count == 600)


def test_identical_tracks_have_nothing_to_find(correlate, rng):
    rows, x, _ = related(rng, 9000)
    found = first_pair(correlate(tracks_of(rows, x, 3 * x), checks="yes"))
    assert (found["r"], found["ci_low"], found["regions"], found["differences"]) == pytest.approx((1, 1, 0, 0))
