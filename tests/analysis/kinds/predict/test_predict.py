import numpy as np
import polars as pl
import pybigtools
import pytest
from sklearn.linear_model import LinearRegression

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from attributes.build import from_frame
from tests.support.regression import inputs, linear_data, notes, pilot, rows_on, signal, table
from tests.support.running import analyse, pages_of

PLACE = ["chrom", "start", "end"]
ROWS = rows_on(200, 200, 200)
X, Y = linear_data(600)
HIDDEN = (np.arange(600) % 200 < 20) | (np.arange(600) % 7 == 0)


def predict(folder, x=X, y=Y, hidden=HIDDEN, rows=ROWS, **more):
    usual = {"methods": ["linear"], "features_only": True, "cv": "chromosome"}
    return analyse(folder, "predict", **inputs(rows, x, np.where(hidden, np.nan, y)) | usual | more)


def read_rows(path):
    return pl.read_csv(path, separator="\t", has_header=False, new_columns=[*PLACE, "truth"])


def covered(predicted, truth):
    """For each hidden value, from the lowest prediction to the highest."""
    both = predicted.join(truth, PLACE).sort("value")
    assert both.height == predicted.height
    return both.select(pl.col("truth").is_between("lower", "upper")).to_series().to_numpy()


def test_linear_methods_hold_at_the_ends_of_evenly_spaced_rows(tmp_path):
    _, params = write_demo(all_kinds()["predict"], tmp_path)
    params["methods"] = ["linear", "ridge", "lasso"]
    with_neighbours, without = (
        table(analyse(tmp_path, "predict", **params, features_only=alone), "methods")["r2"][:3]
        for alone in (False, True)
    )
    assert without.min() > 0.75 and (with_neighbours > without - 0.01).all()


def test_a_filled_chromosome_gets_no_range_from_blocks_of_the_others(tmp_path):
    result = predict(tmp_path, hidden=np.arange(600) >= 400, features_only=False, cv="block")
    assert result.summary["r2_range"] is None and "no whole chromosome was held out" in result.report["headline"]
    assert "no whole chromosome" not in predict(tmp_path, features_only=False, cv="block").report["headline"]


def test_two_measured_chromosomes_are_held_out_whole_to_judge_the_filling_of_a_third(tmp_path):
    level = np.repeat([0.0, 3, -3], 200) * Y.std()
    x, y = np.column_stack([X, np.repeat([1.0, 2, 3], 200) + 0.01 * X[:, 0] ** 2]), Y + level
    tracks = inputs(ROWS, x, np.where(np.arange(600) >= 400, np.nan, y))
    usual, in_blocks = (analyse(tmp_path, "predict", **tracks, methods=["ridge"], **cv) for cv in ({}, {"cv": "block"}))
    real = 1 - np.mean((table(usual, "predicted")["value"].to_numpy() - y[400:]) ** 2) / y[400:].var()
    assert usual.summary["cv"] == "chromosome" and "no whole chromosome" not in usual.report["headline"]
    assert real < 0 and usual.summary["r2_held_out"] < 0 < in_blocks.summary["r2_held_out"]
    assert usual.summary["r2"] is in_blocks.summary["r2"] is None


@pytest.mark.parametrize("measured", [2, 8])
def test_a_filled_chromosome_has_an_r2_only_if_enough_others_show_how_chromosomes_vary(tmp_path, measured):
    rows, (x, y) = rows_on(*[200] * (measured + 1)), linear_data(200 * (measured + 1))
    hidden = np.arange(len(y)) >= 200 * measured
    result = predict(tmp_path, x, y, hidden, rows, features_only=False, cv="auto")
    assert result.summary["cv"] == "chromosome" and "held-out chromosomes" in result.report["headline"]
    assert (
        (result.summary["r2_range"] is None) == ("cannot be foretold" in result.report["headline"]) == (measured == 2)
    )


def test_the_missing_rows_and_no_others_get_the_model_of_all_rows(tmp_path):
    result = predict(tmp_path)
    predicted = table(result, "predicted")
    assert predicted.columns[:6] == [*PLACE, "value", "lower", "upper"]
    assert predicted.select(PLACE).equals(ROWS.filter(HIDDEN))
    np.testing.assert_allclose(predicted["value"], LinearRegression().fit(X[~HIDDEN], Y[~HIDDEN]).predict(X[HIDDEN]))
    outside = ((X[HIDDEN] < X[~HIDDEN].min(0)) | (X[HIDDEN] > X[~HIDDEN].max(0))).any(1)
    assert predicted["extrapolated"].to_list() == outside.tolist()
    written = pybigtools.open(str(result.file("predicted.bw"))).records("chr2")
    np.testing.assert_allclose(list(written), predicted.filter(chrom="chr2").select("start", "end", "value"), rtol=1e-6)
    assert result.track("residual.bw").frame().select(PLACE).equals(ROWS.filter(~HIDDEN))
    assert "not measured" in result.track("predicted.bw").name


def test_the_interval_covers_nine_in_ten_simulated_values(tmp_path):
    _, params = write_demo(all_kinds()["predict"], tmp_path)
    result, truth = analyse(tmp_path, "predict", **params), read_rows(tmp_path / "truth_hidden_values.bedGraph")
    assert result.summary["predicted"] == truth.height
    assert 0.87 <= covered(table(result, "predicted"), truth).mean() <= 0.93


@pytest.mark.slow
def test_the_interval_covers_nine_in_ten_over_many_seeds(tmp_path):
    """Conformal intervals from m exchangeable errors cover from 90% to 90% + 2 / (m + 1); a group has at least 50."""
    rows, shares = rows_on(1000, 1000, 1000), []
    hidden = np.arange(3000) % 3 == 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = rng.uniform(0, 1, (3000, 2))
        y = (1 + 3 * x[:, 0] + x[:, 1]) * rng.gamma(8, 1 / 8, 3000)
        predicted = table(predict(tmp_path, x, y, hidden, rows), "predicted")
        shares.append(covered(predicted, rows.with_columns(truth=y)).mean())
    chance = 3 * np.std(shares, ddof=1) / np.sqrt(len(shares))
    assert 0.9 - chance <= np.mean(shares) <= 0.9 + 2 / 51 + chance


def test_the_interval_covers_real_h3k4me3_from_background_to_peaks(tmp_path, data):
    target, features = pilot(data)
    truth, parts = read_rows(target), []
    for turn in range(4):
        measured = truth.filter(np.arange(truth.height) // 25 % 4 != turn)
        known = signal("H3K4me3", measured.select(PLACE), measured["truth"])
        result = analyse(tmp_path, "predict", target=known, features=features, methods=["trees"])
        parts.append(table(result, "predicted"))
        assert table(result, "coverage")["coverage"][-1] >= 0.85
    assert pl.concat(parts)["lower"].min() == 0
    tenths = covered(pl.concat(parts), truth).reshape(10, -1).mean(1)
    assert ((tenths >= 0.85) & (tenths <= 0.95)).all(), tenths


@pytest.mark.parametrize("whole", [1, 100])
def test_shares_stay_within_their_range(tmp_path, whole):
    predicted = table(predict(tmp_path, y=whole * np.clip(Y / 4, 0, 1)), "predicted")
    assert (predicted["lower"].min(), predicted["upper"].max(), predicted["value"].max()) == (0, whole, whole)


def test_a_bin_with_any_measurement_is_not_predicted_even_if_a_mask_hides_it(tmp_path):
    hidden = np.isin(np.arange(600), [2, 3, 5, 6, 10, 11])
    mask = from_frame("mask", ROWS[[4, 10, 11]], None)
    assert table(predict(tmp_path, hidden=hidden, bin_size=200, exclude=mask), "predicted")["start"].to_list() == [200]


def test_regions_are_predicted_as_given(tmp_path):
    regions = ROWS.with_columns(pl.col("start") + 30, pl.col("end") - 30)
    result = predict(tmp_path, regions=from_frame("regions", regions, None))
    assert table(result, "predicted").select(PLACE).equals(regions.filter(HIDDEN))


def test_single_sites_are_predicted_where_a_feature_has_them(tmp_path):
    sites = ROWS.with_columns(start=pl.col("start") + 17, end=pl.col("start") + 18)
    assert table(predict(tmp_path, rows=sites), "predicted").select(PLACE).equals(sites.filter(HIDDEN))
    result = predict(tmp_path, target=signal("y", sites, np.where(HIDDEN, np.nan, Y)))
    assert result.summary["predicted"] == 0 and "set bin_size" in notes(result)


def test_a_whole_chromosome_is_predicted_unless_the_model_needs_to_have_seen_it(tmp_path):
    hidden = np.arange(600) >= 390
    assert predict(tmp_path, hidden=hidden).summary["predicted"] == 210
    for more in ({"scope": "chromosome"}, {"region_features": ["chrom"]}):
        result = predict(tmp_path, hidden=hidden, **more)
        assert table(result, "predicted").select(PLACE).equals(ROWS[390:400])
        assert "Nothing is predicted on chr3" in notes(result)


def test_with_nothing_missing_the_result_says_so(tmp_path):
    result = predict(tmp_path, hidden=np.zeros(600, bool))
    assert result.report["headline"].startswith("Nothing was predicted")
    assert table(result, "predicted").is_empty() and "predicted.bw" not in result.report["files"]
    assert "wherever the features have data, y is measured" in pages_of(result, 1)["?"]


def test_useless_features_are_the_first_thing_said(tmp_path):
    result = predict(tmp_path, y=np.random.default_rng(1).standard_normal(600))
    assert result.report["headline"].startswith("No method beats the mean")


def test_the_best_method_by_r_is_offered_too(tmp_path):
    # One far outlier: a line overshoots it, which harms its RSS but not its r, and trees cannot reach it.
    rng = np.random.default_rng(0)
    x = rng.standard_normal((600, 1))
    x[5] = 40
    result = predict(
        tmp_path, x, np.tanh(x[:, 0]) + 10 * (x[:, 0] > 30), methods=["linear", "trees"], hidden=np.arange(600) >= 590
    )
    methods = table(result, "methods").head(2)
    best, by_r = methods["method"][methods["rss"].arg_min()], methods["method"][methods["r"].arg_max()]
    assert (result.summary["best_method"], result.summary["best_method_by_r"]) == (best, by_r) == ("trees", "linear")
    np.testing.assert_array_equal(
        result.track("predicted_by_r.bw").track.values, table(result, "predicted")["value_by_r"]
    )
