import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from analysis.methods.regression import fitting, importance, matrix
from analysis.methods.simulation import smooth_noise
from attributes.build import from_frame
from tests.support.regression import inputs, linear_data, notes, pilot, rows_on, signal, table
from tests.support.running import analyse

LINEAR = ["linear", "ridge", "lasso"]


@pytest.mark.parametrize("cv", ["chromosome", "random"])
def test_held_out_predictions_and_scores_match_scikit_learn(tmp_path, cv):
    rows, (x, y) = rows_on(200, 150, 100, 50), linear_data(500)
    result = analyse(tmp_path, "regress", **inputs(rows, x, y), methods=LINEAR, cv=cv, folds=3)
    predictions, methods = table(result, "predictions"), table(result, "methods")
    assert predictions.columns == ["chrom", "start", "end", "fold", "observed", *LINEAR]
    assert predictions.select(rows.columns).equals(rows) and np.array_equal(predictions["observed"], y)
    assert (predictions.select("chrom", "fold").n_unique() == 4) == (cv == "chromosome")
    expected = {method: np.empty(len(y)) for method in methods["method"]}
    for fold in (1, 2, 3):
        out = (predictions["fold"] == fold).to_numpy()
        penalty = dict(table(result, "folds").filter(fold=fold).select("method", "tuned").iter_rows())
        peers = [LinearRegression(), Ridge(penalty["ridge"] * (~out).sum()), Lasso(penalty["lasso"], tol=1e-12)]
        for method, peer in zip(LINEAR, peers, strict=True):
            expected[method][out] = make_pipeline(StandardScaler(), peer).fit(x[~out], y[~out]).predict(x[out])
        best = np.abs(np.corrcoef(x[~out].T, y[~out])[-1, :-1]).argmax()
        expected["best_feature"][out] = np.polyval(np.polyfit(x[~out, best], y[~out], 1), x[out, best])
        expected["mean"][out] = y[~out].mean()
    for method in LINEAR:
        np.testing.assert_allclose(predictions[method], expected[method], rtol=0, atol=1e-7)
    for method, r, rss, r2, n in methods.select("method", "r", "rss", "r2", "n").iter_rows():
        held_out = expected[method]
        assert r is None if method == "mean" else r == pytest.approx(np.corrcoef(held_out, y)[0, 1])
        assert (rss, r2, n) == pytest.approx((np.square(held_out - y).sum(), r2_score(y, held_out), 500))
    on = (rows["chrom"] == "chr3").to_numpy()
    cell = table(result, "chromosomes").filter(method="ridge", chrom="chr3").select("r", "rss").row(0)
    ridge = expected["ridge"][on]
    assert cell == pytest.approx((np.corrcoef(ridge, y[on])[0, 1], np.square(ridge - y[on]).sum()))
    whole = LinearRegression().fit(x, y)
    coefficients = table(result, "coefficients").filter(method="linear")["coefficient"]
    np.testing.assert_allclose(coefficients, [whole.intercept_, *whole.coef_], rtol=1e-8)
    assert methods["training_r2"][0] == pytest.approx(whole.score(x, y), abs=0.01)


def test_importance_is_what_theory_gives_for_independent_features(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((6000, 3))
    y = 2 * x[:, 1] + x[:, 2] + rng.standard_normal(6000)
    result = analyse(tmp_path, "regress", **inputs(rows_on(2000, 2000, 2000), x, y), methods=["linear"])
    importance = table(result, "importance")
    assert importance["feature"].to_list() == ["x1", "x2", "x0"]
    # Shuffling a feature adds twice its own share of the variance to the error.
    assert importance["importance"].to_list() == pytest.approx([2 * 4 / 6, 2 * 1 / 6, 0], abs=0.05)


def test_smooth_unrelated_features_predict_nothing_unless_folds_are_random(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "EXACT_ROWS", 1000)
    monkeypatch.setattr(fitting, "LANDMARKS", 200)
    rng = np.random.default_rng(0)
    y, *x = (smooth_noise(6000, 20, rng) for _ in range(9))
    given = inputs(rows_on(2000, 2000, 2000), np.transpose(x), y)
    fair = analyse(tmp_path, "regress", **given)
    assert table(fair, "methods")["r"].max() < 0.15
    assert fair.report["headline"].startswith("No method beats the mean")
    assert fair.summary["svr"] == "approximate" and "Nyström" in fair.report["methods"]
    leaky = analyse(tmp_path, "regress", **given, methods=["trees"], cv="random", folds=3)
    assert leaky.summary["r"] > 0.5
    assert "optimistic" in leaky.report["headline"] and "optimistic" in leaky.report["notes"][0]


@pytest.mark.slow
def test_an_unrelated_feature_seldom_beats_the_mean(tmp_path):
    """That takes a held-out R² of 6 / n. The R² of all rows is higher still, and by chance has a beta distribution."""
    rows, seeds = rows_on(100, 100, 100), 150
    claims = 0
    for seed in range(seeds):
        y, x = np.random.default_rng(seed).standard_normal((2, 300))
        claims += analyse(tmp_path, "regress", **inputs(rows, x[:, None], y), methods=["linear"]).summary["beats_mean"]
    assert claims <= stats.binom.ppf(0.999, seeds, stats.beta.sf(6 / 300, 1 / 2, 298 / 2))


def test_real_h3k4me3_from_other_marks(tmp_path, data):
    target, features = pilot(data)
    result = analyse(tmp_path, "regress", target=target, features=features, methods=["linear", "trees"])
    assert (result.summary["best_method"], result.summary["n"]) == ("trees", 8030)
    assert result.summary["r"] >= 0.86
    assert result.summary["top_feature"] == "E116_H3K9ac"


def test_peaks_from_all_dinucleotides(tmp_path, data):
    folder = data / "hg38-chr1-10mb"
    target, dna = folder / "ENCFF112BHN_H3K4me3_chr1.bed.gz", f"{folder}/chr1_hg38_10M.fa.gz::measure=kmers:2,name=DNA"
    result = analyse(tmp_path, "regress", target=target, features=[dna], bin_size=2000, methods=LINEAR)
    assert (result.summary["columns"], result.summary["cv"], result.summary["top_feature"]) == (16, "block", "DNA CG")
    assert result.summary["beats_mean"] and "Collinear" in notes(result)


def test_the_demo_finds_its_features_and_the_places_where_the_rule_is_reversed(tmp_path):
    _, params = write_demo(all_kinds()["regress"], tmp_path)
    result = analyse(tmp_path, "regress", **params | {"methods": ["linear"]})
    ranked = [name.rpartition("_")[2] for name in table(result, "importance")["feature"]]
    assert (ranked[0], ranked[-1]) == ("activating", "unrelated")
    low = table(result, "regions").filter(direction="low")
    for line in (tmp_path / "truth_prediction_fails.bed").read_text().splitlines():
        chrom, start, end = line.split()
        assert low.filter(pl.col("start") < int(end), pl.col("end") > int(start), chrom=chrom).height == 1
    assert low.height == 4 and "worse than elsewhere in 4 regions" in result.report["headline"]


def test_windows_correlate_the_target_with_the_best_prediction(tmp_path):
    result = analyse(tmp_path, "regress", **inputs(rows_on(200, 200, 200), *linear_data(600)), methods=LINEAR)
    predictions = table(result, "predictions")
    for window in table(result, "windows").gather_every(7).iter_rows(named=True):
        inside = predictions.filter(
            pl.col("end") > window["start"], pl.col("start") < window["end"], chrom=window["chrom"]
        )
        assert window["r"] == pytest.approx(
            np.corrcoef(inside["observed"], inside[result.summary["best_method"]])[0, 1]
        )
    residual = predictions["observed"] - predictions[result.summary["best_method"]]
    np.testing.assert_array_equal(result.track("residual.bw").track.values, residual)


def test_a_model_per_chromosome_learns_opposite_rules(tmp_path):
    rows, rng = rows_on(300, 300, 10), np.random.default_rng(0)
    x = rng.standard_normal((610, 1))
    given = inputs(rows, x, np.where(rows["chrom"] == "chr1", 1, -1) * x[:, 0] + 0.1 * rng.standard_normal(610))
    assert not analyse(tmp_path, "regress", **given, methods=["linear"]).summary["beats_mean"]
    result = analyse(tmp_path, "regress", **given, methods=["linear"], scope="chromosome")
    assert result.summary["r2"] > 0.98 and result.summary["n"] == 600
    slopes = table(result, "coefficients").filter(feature="x0")
    assert dict(slopes.select("chrom", "coefficient").iter_rows()) == pytest.approx({"chr1": 1, "chr2": -1}, abs=0.03)
    assert "for a model: chr3" in notes(result)


def test_the_chromosomes_own_levels_are_not_credited_to_the_features(tmp_path):
    rng, rows = np.random.default_rng(0), rows_on(2000, 2000)
    x = rng.standard_normal((4000, 1))
    given = inputs(rows, x, np.where(rows["chrom"] == "chr1", 10, 0) + 0.5 * x[:, 0] + rng.standard_normal(4000))
    result = analyse(tmp_path, "regress", **given, methods=["linear"], scope="chromosome")
    assert result.summary["r2"] > 0.9 and (within := result.summary["r2_within"]) == pytest.approx(0.2, abs=0.04)
    assert f"The features explain {within:.0%}" in result.report["headline"]


def test_states_regions_and_the_stretch_itself_are_features(tmp_path):
    rng, rows = np.random.default_rng(0), rows_on(200, 200, 200)
    rows = rows.with_columns(end=pl.col("start") + rng.integers(10, 100, 600))
    state, inside = rng.integers(3, size=600), rng.random(600) < 0.3
    of_place = (
        (rows["chrom"] == "chr2").cast(int) * 4
        + (rows["start"] + rows["end"]) / 2e4
        + (rows["end"] - rows["start"]) / 50
    )
    features = [
        from_frame("states", rows.with_columns(label=np.array(["A", "B", "C"])[state]), None),
        from_frame("sites", rows.filter(inside), None),
    ]
    result = analyse(
        tmp_path,
        "regress",
        target=signal("y", rows, of_place.to_numpy() + 3 * (state == 1) - 2 * inside),
        features=features,
        regions=from_frame("rows", rows, None),
        region_features=["chrom", "position", "size"],
        methods=["linear"],
    )
    assert result.summary["cv"] == "block" and result.summary["rss"] < 1e-15
    found = dict(table(result, "coefficients").select("feature", "coefficient").iter_rows())
    assert [found["sites"], found["position"], found["size"]] == pytest.approx([-2, 1e-4, 0.02])
    assert [found["states B"] - found["states A"], found["on chr2"] - found["on chr3"]] == pytest.approx([3, 4])
    assert {"chrom", "states (as a whole)", "states B"} <= set(table(result, "importance")["feature"])


def test_a_tiny_scaffold_does_not_set_the_range_over_chromosomes(tmp_path):
    rows, (x, y) = rows_on(400, 300, 300, 4), linear_data(1004)
    y[-4:] *= -1
    result = analyse(tmp_path, "regress", **inputs(rows, x, y), methods=["linear"], cv="random")
    by_chromosome = table(result, "chromosomes").filter(method="linear").sort("n")["r"]
    assert by_chromosome[0] < 0 < table(result, "methods")["r_min"].max() == by_chromosome[1:].min()


def test_masks_and_overlapping_regions(tmp_path):
    rows, (x, y) = rows_on(200, 200, 200), linear_data(600)
    y[:50] = 1e6
    regions = rows.filter(pl.col("start") < 19_900).with_columns(pl.col("end") + 100)
    result = analyse(
        tmp_path,
        "regress",
        **inputs(rows, x, y),
        methods=["linear"],
        regions=from_frame("pairs", regions, None),
        exclude=from_frame("blacklist", rows[:50], None),
        chromosomes=["chr1", "chr2"],
    )
    expected = [y[50], *(y[50:199] + y[51:200]) / 2, *(y[200:399] + y[201:400]) / 2]
    np.testing.assert_allclose(table(result, "predictions")["observed"], expected)
    assert result.track("held_out.bw").track.bases == 15_100 + 20_000


def test_threads_and_a_matrix_kept_on_disk_change_no_number(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix, "RUN_CELLS", 300)
    given = inputs(rows_on(100, 100, 100), *linear_data(300))
    first = analyse(tmp_path, "regress", **given, threads=1)
    monkeypatch.setattr(matrix, "HELD_CELLS", 0)
    monkeypatch.setattr(matrix, "PART_CELLS", 170)
    second = analyse(tmp_path, "regress", **given, threads=2)
    assert first.summary["svr"] == "exact"
    for name in first.report["tables"]:
        assert table(first, name).equals(table(second, name)), name


def test_the_headline_leads_with_the_features_that_matter_and_their_direction(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((3000, 5))
    x[:, 4] += 2 * x[:, 0]
    y = 4 * x[:, 0] - 1.5 * x[:, 1] + 0.7 * x[:, 2] ** 2 - 0.7 * x[:, 4] + rng.standard_normal(3000)
    result = analyse(tmp_path, "regress", **inputs(rows_on(1000, 1000, 1000), x, y), methods=["trees"])
    found = {row["feature"]: (row["direction"], row["reversed"]) for row in result.summary["leaders"]}
    assert found == {"x0": ("higher", False), "x1": ("lower", False), "x2": ("mixed", False), "x4": ("lower", True)}
    assert result.report["headline"].startswith("y rises with x0, and falls with x1, x4 (the reverse of its")


def test_a_few_artefacts_are_named_and_count_in_importance_as_in_r2(tmp_path, monkeypatch):
    rows, (x, y) = rows_on(4000, 4000, 4000), linear_data(12_000)
    assert analyse(tmp_path, "regress", **inputs(rows, x, y), methods=["linear"]).summary["deciding"] is None
    x[500::3000, 3], y[500::3000] = 1e5, 1e3
    whole = analyse(tmp_path, "regress", **inputs(rows, x, y), methods=["linear"])
    assert "half of the variance of y lies in 3 of the 12,000" in whole.report["headline"]
    monkeypatch.setattr(importance, "MOST_ROWS", 2000)
    for seed in range(3):
        sampled = analyse(tmp_path, "regress", **inputs(rows, x, y), methods=["linear"], seed=seed)
        found, expected = (table(one, "importance").sort("feature")["importance"] for one in (sampled, whole))
        np.testing.assert_allclose(found, expected, rtol=0.2, atol=0.002)


def test_a_feature_does_not_matter_most_because_its_rival_has_replicates(tmp_path):
    rng = np.random.default_rng(0)
    a, b, noise = rng.standard_normal((3, 3000))
    x = np.column_stack([*(a + 0.2 * rng.standard_normal((3, 3000))), b])
    result = analyse(tmp_path, "regress", **inputs(rows_on(1000, 1000, 1000), x, 2 * a - b + noise), methods=["linear"])
    assert "x0, x1, x2 are much alike" in result.report["headline"] and "matters most" not in result.report["headline"]
