"""The target's own neighbours, features with gaps, and where the sites to fill come from."""

import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import r2_score

from analysis.kinds.predict.surroundings import BASELINE, NEIGHBOUR_COLUMNS, Line
from analysis.methods.simulation import smooth_noise
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.layout import Layout
from tests.support.regression import notes, rows_on, signal, table
from tests.support.running import analyse, pages_of, write_rows

ROWS = rows_on(2000, 2000, 2000)


def real_r2(result, truth):
    both = table(result, "predicted").join(truth, ["chrom", "start"])
    assert both.height == truth.height == result.summary["predicted"]
    return r2_score(both["truth"], both["value"])


def test_neighbours_match_a_plain_loop_and_stay_on_their_chromosome():
    rng, rows = np.random.default_rng(0), rows_on(30, 3, 20)
    values, hidden = np.where(rng.random(53) < 0.4, np.nan, rng.random(53)), rng.integers(0, 4, (53, 2))
    track = from_frame("y", rows.with_columns(value=values), None, "missing")
    (block,) = Layout([track]).blocks
    _, starts, ends = block.place(rows)
    sites = block.extent._make([starts, ends, values])
    line = Line.of(sites.defined(), sites.take(np.isnan(values)))
    found = line.neighbours(block, starts, ends, hidden, -1.0)[:, NEIGHBOUR_COLUMNS.index(BASELINE)]
    for i, (left, right) in enumerate(hidden):
        known = [j for j in range(53) if rows["chrom"][j] == rows["chrom"][i] and not np.isnan(values[j])]
        near = [j for j in known if j < i - left][-2:] + [j for j in known if j > i + right][:2]
        assert found[i] == pytest.approx(values[near].mean() if near else -1)


@pytest.mark.parametrize("gap", [1, 20])
def test_the_reported_r2_is_that_of_the_real_gaps(tmp_path, gap):
    rng = np.random.default_rng(gap)
    y = smooth_noise(6000, 12, rng) + 0.3 * rng.standard_normal(6000)
    hidden = (np.arange(6000) // gap) % 5 == 2
    result = analyse(tmp_path, "predict", target=signal("y", ROWS, np.where(hidden, np.nan, y)), methods=["linear"])
    real = real_r2(result, ROWS.with_columns(truth=y).filter(hidden))
    assert result.summary["r2"] == pytest.approx(real, abs=0.1) and (real > 0.8) == (gap == 1)
    assert result.summary["r2"] >= result.summary["r2_neighbours"]
    filled = result.track("filled.bw").frame()
    assert filled.height == 6000 and np.array_equal(filled["value"].filter(~hidden), y[~hidden])
    assert "four neighbours" in pages_of(result, 1)["?"]


def test_a_feature_that_the_gaps_lack_does_not_flatter_the_result(tmp_path):
    rng = np.random.default_rng(0)
    y, hidden = rng.standard_normal(6000), np.arange(6000) % 4 == 1
    lacks = hidden & (rng.random(6000) < 0.5)
    twin = signal("twin", ROWS, np.where(lacks, np.nan, y + 0.1 * rng.standard_normal(6000)))
    whole = signal("noise", ROWS, rng.standard_normal(6000))
    target = signal("y", ROWS, np.where(hidden, np.nan, y))
    result = analyse(tmp_path, "predict", target=target, features=[twin, whole], methods=["linear"])
    assert result.summary["r2"] == pytest.approx(real_r2(result, ROWS.with_columns(truth=y).filter(hidden)), abs=0.06)
    assert "Some gaps lack a feature" in notes(result)


def test_overlapping_regions_do_not_see_their_own_values_and_masks_are_not_filled(tmp_path):
    target = signal("y", ROWS, np.where(np.arange(6000) % 500 < 30, np.nan, np.random.default_rng(0).random(6000)))
    regions = from_frame("regions", ROWS.with_columns(pl.col("end") + 500).filter(pl.col("end") < 199_000), None)
    mask = from_frame("mask", ROWS[:100], None)
    result = analyse(tmp_path, "predict", target=target, regions=regions, exclude=mask, methods=["linear"])
    assert (
        result.summary["r2_held_out"] < 0.03 and table(result, "predicted").filter(chrom="chr1")["end"].min() > 10_000
    )


@pytest.mark.parametrize("offsets", [[0], [0, 1]])
def test_the_sites_to_fill_come_from_dna_or_from_all_other_samples(tmp_path, offsets):
    rng = np.random.default_rng(0)
    dna = "".join(rng.choice(list("ACGT"), 8000))
    (fasta := tmp_path / "dna.fa").write_text(f">chr1\n{dna}\n")
    starts = [found.start() + offset for found in re.finditer("CG", dna) for offset in offsets]
    rows = pl.DataFrame({"chrom": "chr1", "start": starts}).with_columns(end=pl.col("start") + 1)
    turn = rng.integers(5, size=rows.height)
    y, a, b = (
        signal(f"s{k}", rows, np.where(np.isin(turn, out), np.nan, rng.random(rows.height)))
        for k, out in enumerate(([0, 1], [0], [1]))
    )
    for source in ({"sequence": fasta}, {"features": [a, b]}):
        result = analyse(tmp_path, "predict", target=y, methods=["linear"], **source)
        assert table(result, "predicted")["start"].equals(rows["start"].filter(turn < 2))
    shifted = signal("y", rows.with_columns(pl.col("start", "end") + 2).head(-2), rng.random(rows.height - 2))
    with pytest.raises(InputError, match="not single CpGs"):
        analyse(tmp_path, "predict", target=shifted, sequence=fasta)


@pytest.mark.parametrize("stretches", [False, True])
def test_hidden_cpgs_of_h1_are_all_filled_as_well_as_is_reported(tmp_path, data, stretches):
    path = data / "encode-h1-hg19" / "H1.Bisulfite-Seq.combined.chr21.bedGraph.gz"
    rows = pl.read_csv(
        path,
        separator="\t",
        has_header=False,
        new_columns=["chrom", "start", "end", "truth"],
        schema_overrides={"truth": pl.Float64},
    )
    lots = np.random.default_rng(0).random(rows.height)
    hidden = lots[rows["start"] // 20_000 if stretches else slice(None)] < 0.1
    target = rows.with_columns(truth=pl.when(pl.Series(hidden)).then(pl.lit("NA")).otherwise(pl.col("truth").cast(str)))
    path = write_rows(tmp_path / "h1.bedGraph", target)
    result = analyse(tmp_path, "predict", target=path, methods=["linear", "trees"], folds=3)
    real = real_r2(result, rows.filter(hidden))
    assert result.summary["r2"] == pytest.approx(real, abs=0.05) and (stretches or real >= 0.64)


@pytest.mark.parametrize("hidden", ["peaks", "troughs", "any"])
def test_values_that_are_missing_for_their_height_get_no_promise(tmp_path, hidden):
    rng, rows = np.random.default_rng(0), rows_on(3000, 3000)
    y = smooth_noise(6000, 8, rng)
    is_hidden = {"peaks": y > 1.5, "troughs": y < -1.5, "any": smooth_noise(6000, 8, rng) > 1.5}[hidden]
    target, features = signal("y", rows, np.where(is_hidden, np.nan, y)), [signal("x", rows, rng.normal(y, 1))]
    result = analyse(tmp_path, "predict", target=target, features=features, methods=["linear"])
    assert ("masked peaks" in result.report["headline"]) == (result.summary["r2_range"] is None) == (hidden != "any")
    if hidden != "any":
        promises_nothing(result)


def promises_nothing(result):
    assert result.summary["r2"] is result.summary["r2_neighbours"] is None and "R² =" not in result.report["headline"]
    assert table(result, "predicted").select(pl.col("lower", "upper").count()).row(0) == (0, 0)
    page = pages_of(result, 1)["?"]
    assert "Not known" in page and not re.search("Held-out R²|Nine in ten|Do the intervals hold", page)


@pytest.mark.parametrize("features_only", [False, True])
def test_dropped_zeros_get_no_promise_although_their_predictions_are_ordinary(tmp_path, features_only):
    rng = np.random.default_rng(0)
    level = smooth_noise(6000, 8, rng)
    y, features = rng.poisson(np.exp(0.5 + 0.5 * level)), [signal("x", ROWS, rng.normal(level, 1))]
    target = signal("y", ROWS, np.where(y > 0, y, np.nan))
    options = {"features": features, "methods": ["linear"], "features_only": features_only}
    promises_nothing(analyse(tmp_path, "predict", target=target, **options))


def test_the_range_for_one_long_gap_holds_among_rare_peaks(tmp_path):
    """Most gaps lack a peak, and so have little variance to explain."""
    outcomes = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        level = np.exp(1.5 * smooth_noise(6000, 10, rng))
        y, hidden = rng.poisson(1 + level), np.abs(np.arange(6000) - rng.integers(100, 5900)) < 75
        target, x = signal("y", ROWS, np.where(hidden, np.nan, y)), signal("x", ROWS, rng.poisson(1 + level))
        result = analyse(tmp_path, "predict", target=target, features=[x], methods=["linear"], folds=3)
        if span := result.summary["r2_range"]:
            outcomes.append([real_r2(result, ROWS.with_columns(truth=y).filter(hidden)), result.summary["r2"], *span])
            assert ("anywhere from" in result.report["headline"]) == (span[1] - span[0] > 0.2)
    real, stated, low, high = np.transpose(outcomes)
    assert len(real) >= 30 and ((low <= real) & (real <= high)).mean() >= 0.8 and (real < low).mean() <= 0.125
    assert abs(np.median(stated - real)) < 0.05


@pytest.mark.parametrize("in_islands", [True, False])
def test_a_panel_of_islands_does_not_vouch_for_the_rest(tmp_path, in_islands):
    rng, is_island = np.random.default_rng(0), np.arange(6000) % 200 < 50
    starts = np.cumsum(2 + rng.geometric(np.where(is_island, 1 / 10, 1 / 150)))
    rows = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 1})
    y = np.where(is_island if in_islands else rng.random(6000) < 0.25, smooth_noise(6000, 100, rng), np.nan)
    features = [signal("x", rows, rng.standard_normal(6000))]
    result = analyse(tmp_path, "predict", target=signal("y", rows, y), features=features, methods=["linear"])
    assert ("sparser" in result.report["headline"]) == (result.summary["r2_range"] is None) == in_islands


def test_whole_chromosomes_need_features(tmp_path):
    values = np.random.default_rng(0).normal(size=300).cumsum()
    rows = [
        (chrom, at * 100, at * 100 + 100, "NA" if chrom == "chr3" else value)
        for chrom in ("chr1", "chr2", "chr3")
        for at, value in enumerate(values)
    ]
    with pytest.raises(InputError, match="whole chromosomes, where it has no neighbours"):
        analyse(tmp_path, "predict", target=write_rows(tmp_path / "a.bedGraph", rows))
