"""Which gaps get an R², and which are too unlike the measured places."""

import numpy as np
import polars as pl
import pytest

from analysis.methods.simulation import smooth_noise
from attributes.build import from_frame
from tests.support.regression import rows_on, signal, table
from tests.support.running import analyse, write_rows

ROWS = rows_on(3000, 3000)
HIDDEN = np.arange(6000) % 600 // 60 == 4


def fill(folder, y, hidden=HIDDEN, rows=ROWS, x=None):
    features = [] if x is None else [signal("x", rows, x)]
    target = signal("y", rows, np.where(hidden, np.nan, y))
    return analyse(folder, "predict", target=target, features=features, methods=["linear"], folds=3)


def read(path, *more):
    names = ["chrom", "start", "end", *more]
    return pl.read_csv(path, separator="\t", has_header=False, new_columns=names, infer_schema_length=None)


@pytest.mark.parametrize(("depth", "doubt"), [(1, None), (0.4, "extreme")])
def test_gaps_in_which_a_feature_has_few_reads_get_no_promise(tmp_path, depth, doubt):
    rng = np.random.default_rng(0)
    level = 2 * np.exp(0.3 * smooth_noise(6000, 5, rng)) * np.where(HIDDEN, depth, 1)
    assert fill(tmp_path, rng.poisson(level), x=rng.poisson(level)).summary["doubt"] == doubt


def test_a_feature_that_only_the_measured_sites_lack_does_not_lean(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.exponential(size=6000)
    x = np.where(HIDDEN | (rng.random(6000) < 0.3), y + rng.exponential(size=6000) ** 2, np.nan)
    assert fill(tmp_path, y, x=x).summary["r2_range"]


def test_a_pile_of_reads_in_a_few_gaps_gets_no_promise(tmp_path):
    rng, is_pile = np.random.default_rng(0), HIDDEN & (np.arange(6000) < 270)
    level = 5 * np.exp(0.5 * smooth_noise(6000, 5, rng))
    result = fill(tmp_path, rng.poisson(level), x=rng.poisson(level * np.where(is_pile, 30, 1)))
    assert result.summary["r2"] is None and "pile up" in result.report["headline"]
    assert table(result, "predicted")["extrapolated"][:30].all()


@pytest.mark.parametrize("hidden", [HIDDEN, np.arange(6000) % 10 == 4])
def test_long_gaps_that_nothing_looks_into_get_no_promise(tmp_path, hidden):
    summary = fill(tmp_path, np.random.default_rng(0).poisson(3, 6000), hidden).summary
    assert (summary["doubt"] == "unseen") == (summary["r2"] is None) == (hidden is HIDDEN)


@pytest.mark.parametrize("with_chip", [False, True])
def test_a_real_control_gets_no_promise_in_the_blacklist(tmp_path, data, with_chip):
    folder = data / "macs-ctcf-chr22"
    rows = read(folder / "run_pileup_CTRL.bed.bdg.gz", "value").slice(1)
    listed = read(data / "genes-and-blacklists" / "hg19-blacklist.v2.bed.gz", "why").filter(chrom="chr22")
    for start, end in listed.select("start", "end").iter_rows():
        rows = rows.filter((pl.col("end") <= start) | (pl.col("start") >= end))
    target = f"{write_rows(tmp_path / 'control.bedGraph', rows)}::gaps=missing"
    features = [folder / "run_callpeak_narrow0_treat_pileup.bdg.gz"] * with_chip
    result = analyse(tmp_path, "predict", target=target, features=features, bin_size=3000, methods=["ridge"])
    assert result.summary["doubt"] and result.summary["r2"] is None


@pytest.mark.parametrize("scale", ["fractions", "M-values"])
@pytest.mark.parametrize("lost", ["in islands", "when low"])
def test_the_scale_of_methylation_does_not_decide_whether_r2_is_given(tmp_path, data, scale, lost):
    rows = read(data / "encode-h1-hg19" / "H1.Bisulfite-Seq.combined.chr21.bedGraph.gz", "value")[-60_000:]
    share, starts = rows["value"].to_numpy(), rows["start"].to_numpy()
    is_dense = np.roll(starts, -5) - np.roll(starts, 5) < 200
    chance = 0.05 + (0.5 * is_dense if lost == "in islands" else 0.7 * (1 - share) ** 2)
    hidden = np.random.default_rng(0).random(len(share)) < chance
    y = share if scale == "fractions" else np.log2((share + 0.01) / (1.01 - share))
    target = from_frame("y", rows.with_columns(value=np.where(hidden, np.nan, y)), None, "missing")
    result = analyse(tmp_path, "predict", target=target, methods=["linear"], folds=3)
    real = 1 - np.mean((table(result, "predicted")["value"].to_numpy() - y[hidden]) ** 2) / y[hidden].var()
    assert result.summary["r2"] == (pytest.approx(real, abs=0.05) if lost == "in islands" else None)


def test_regions_that_hold_the_gaps_and_nothing_measured_are_noticed(tmp_path):
    y = smooth_noise(6000, 100, np.random.default_rng(0))
    assert fill(tmp_path, y).summary["doubt"] is None and fill(tmp_path, y, x=HIDDEN).summary["doubt"] == "extreme"
