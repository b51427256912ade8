from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from attributes.errors import InputError
from tests.support.regression import inputs, linear_data, notes, rows_on, signal, table
from tests.support.running import analyse, pages_of

ROWS = rows_on(100, 100, 100)
X, Y = linear_data(300)


def regress(folder, x=X, y=Y, rows=ROWS, **more):
    return analyse(folder, "regress", **inputs(rows, x, y) | {"methods": ["linear"]} | more)


def holed(values, kept):
    return np.where(np.arange(len(values)) < kept, values, np.nan)


@pytest.mark.parametrize(
    ("extra", "note"),
    [
        (np.full(300, 0.3), "Constant, and so of no use to any model: x4"),
        (X[:, 0], "sum to 1): x0, x4."),
        (X[:, 1] - 2 * X[:, 2], "sum to 1): x1, x2, x4."),
        (Y, "x4 is the target itself"),
    ],
    ids=["constant", "duplicate", "collinear", "target"],
)
def test_a_feature_that_adds_nothing_changes_nothing_and_is_named(tmp_path, extra, note):
    result = regress(tmp_path, np.column_stack([X, extra]))
    assert note in notes(result)
    np.testing.assert_allclose(*(table(run, "predictions")["linear"] for run in (result, regress(tmp_path))))


def test_the_target_on_another_scale_is_warned_of(tmp_path):
    assert "exact linear function of x4" in regress(tmp_path, np.column_stack([X, 2 * Y + 1])).summary["warnings"][0]


def test_with_more_features_than_rows_the_lasso_still_finds_the_two_that_count(tmp_path):
    result = regress(tmp_path, *linear_data(45, 60), rows_on(15, 15, 15), methods=["linear", "ridge", "lasso"])
    assert result.summary["best_method"] == "lasso" and "more features (60)" in notes(result)
    assert table(result, "importance").filter(method="lasso")["feature"].head(2).to_list() == ["x0", "x1"]


def test_one_chromosome_is_cut_into_blocks(tmp_path):
    result = regress(tmp_path, rows=rows_on(300))
    assert table(result, "predictions")["fold"].to_list() == np.repeat(np.arange(1, 11), 30).tolist()
    assert "contiguous blocks" in notes(result) and "held-out blocks" in result.report["headline"]


def test_rows_without_a_feature_are_counted_and_a_heavy_loss_is_warned_of(tmp_path):
    result = regress(tmp_path, np.column_stack([holed(X[:, 0], 290), holed(X[:, 1], 120)]))
    assert table(result, "features")["missing"].to_list() == [10, 180]
    assert result.summary["n"] == 120 and "leave out x1" in result.summary["warnings"][0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": Y[:, None]}, "is the target itself"),
        ({"y": np.ones(300)}, "y is constant"),
        ({"x": np.ones((300, 2))}, "Every feature is constant"),
        ({"y": holed(Y, 5)}, "at least 20"),
        ({"x": holed(X[:, 0], 5)[:, None]}, "x0 covers the same"),
        ({"x": X * 1e200}, "x0 has values too large"),
        ({"y": Y * 1e200}, "y has values too large"),
        ({"scope": "chromosome", "bin_size": 500}, "Use scope=genome"),
        ({"scope": "chromosome", "region_features": ["chrom"]}, "chrom never varies"),
        ({"folds": 1}, "folds"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_a_remedy(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        regress(tmp_path, **changes)


@pytest.mark.parametrize("kind", ["regress", "predict"])
def test_any_name_is_text_and_a_link_without_values_shows_none(tmp_path, kind):
    names = ["<script>alert(1)</script>", "^.*$", "observed", "a\nb"]
    features = [signal(name, ROWS, column) for name, column in zip(names, X.T, strict=True)]
    target = signal("start", ROWS, holed(Y / 1000 + 7777, 280))
    result = analyse(tmp_path, kind, target=target, features=features, methods=["lasso"])
    assert set(table(result, "importance")["feature"]) - {"its own neighbours"} == set(names)
    shown = pages_of(result, 1)
    assert not any("<script>alert" in page for page in shown.values())
    assert any("7777" in page for page in shown.values())
    private = replace(result, reveal=False)
    withheld = pages_of(private, 1)
    assert any("view=features" in address for address in withheld)
    assert not any(number in page for page in withheld.values() for number in ("7777.", "7,777"))
    for name in filter(private.allows, result.report["tables"]):
        assert "7777.0" not in table(result, name).write_json(), name


@pytest.mark.parametrize("kind", ["regress", "predict"])
def test_a_link_gives_back_no_value_of_a_scaffold_with_one_or_two_observations(tmp_path, kind):
    x, y = linear_data(303)
    result = analyse(tmp_path, kind, **inputs(rows_on(100, 100, 100, 1, 2), x, y), cv="chromosome", methods=["linear"])
    *_, single, couple = table(result, "chromosomes").filter(method="mean").iter_rows(named=True)
    assert np.sqrt(single["rss"]) == pytest.approx(abs(y[300] - np.delete(y, 300).mean()))
    assert np.sqrt(2 * couple["rss"] / (1 - couple["r2"])) == pytest.approx(abs(y[301] - y[302]))

    link = replace(result, reveal=False)
    scores = table(link, "chromosomes")
    assert scores.columns == ["method", "chrom", "r", "n"]
    assert scores.filter(chrom="chr1", method="linear")["r"].item() > 0.8
    assert scores.filter(pl.col("n") < 3)["r"].is_null().all()
    # Each scaffold is a fold too, and may be an end of a range.
    assert not link.allows("folds") and table(link, "importance").columns == [
        "method",
        "feature",
        "importance",
        "direction",
    ]
    assert not {"rss_min", "rss_max"} & set(table(link, "methods").columns)
    assert not any("Not part of this link" in page for page in pages_of(link, 1).values())


@pytest.mark.parametrize("rows, scope, shown", [(60, "genome", True), (60, "chromosome", False), (21, "genome", False)])
def test_a_link_has_no_coefficients_of_a_model_with_few_observations(tmp_path, rows, scope, shown):
    x = np.random.default_rng(0).standard_normal((rows, 8))
    result = regress(tmp_path, x, x.sum(axis=1), rows_on(rows), methods=["linear"], scope=scope)
    link = replace(result, reveal=False)
    assert link.allows("_coefficients") == link.allows("lasso_path") == shown
    assert not any("Not part of this link" in page for page in pages_of(link, 4).values())


def test_the_fewest_rows_go_through_every_method_and_page(tmp_path):
    x, y = X[:20], holed(np.arange(20) == 3, 20)
    result = regress(tmp_path, x, y, rows_on(7, 7, 6), methods=["linear", "ridge", "lasso", "svr", "trees"], folds=2)
    assert not result.summary["beats_mean"]
    assert np.isfinite(table(result, "predictions").drop("chrom").to_numpy()).all()
    assert "No window" in pages_of(result, 1)["?view=size"]
