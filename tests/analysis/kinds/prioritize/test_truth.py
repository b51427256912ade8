"""Whole runs, on a planted truth and on real peaks."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from analysis.engine.demo import write_demo
from analysis.kinds.prioritize import KIND, run
from analysis.kinds.prioritize.demo import simulate
from analysis.kinds.prioritize.tree_table import between
from analysis.methods.classification import held_out
from analysis.methods.simulation import SIZES
from tests.support.running import analyse, pages_of, write_rows


def test_25_labels_find_that_the_start_site_matters_and_the_score_does_not(tmp_path):
    result = analyse(tmp_path, "prioritize", **write_demo(KIND, tmp_path)[1], permutations=39)
    real = pl.read_csv(tmp_path / "truth_real_peaks.bed", separator="\t", has_header=False)[:, 3]
    ranking = result.table("ranking").collect()
    untested = ranking.filter(tested="untested")
    assert untested.height == ranking.height - 25 and ranking["rank"].to_list() == list(range(1, ranking.height + 1))
    assert roc_auc_score(untested["name"].is_in(real.to_list()), -untested["rank"]) > 0.85
    ranked = result.table("importance").drop_nulls("rank").select("feature", "direction")
    assert ranked.collect().rows() == [("tss_score", "low")]
    assert result.summary["has_signal"] and result.summary["cross_validation"] == "leave-one-out"
    accuracies = dict(result.table("subsets").select("features", "forest_accuracy").collect().iter_rows())
    assert accuracies["tss_score"] > accuracies["score"]


def test_many_labels_give_the_same_numbers_on_any_threads_and_a_tree_that_its_rules_reproduce(
    tmp_path, few_trees, monkeypatch
):
    monkeypatch.setattr(run, "THREADED_FROM", 0)
    peaks, sites = simulate(np.random.default_rng(0), {chrom: 2 * size for chrom, size in SIZES.items()})
    peaks.with_columns(enrichment=pl.when(pl.col("start") % 7 > 0).then("enrichment")).write_csv(tmp_path / "peaks.csv")
    values = {"regions": tmp_path / "peaks.csv", "label": "real", "tss": write_rows(tmp_path / "tss.bed", sites)}
    one, two = (analyse(tmp_path, "prioritize", **values, permutations=19, threads=threads) for threads in (1, 2))
    assert all(one.table(name).collect().equals(two.table(name).collect()) for name in one.report["tables"])
    assert one.summary["beats_score"] and one.summary["cross_validation"] == "chromosome"
    ranking = one.table("ranking").collect().with_columns(score=pl.col("enrichment").cast(pl.Float64))
    assert one.summary["auc"] == pytest.approx(
        roc_auc_score(ranking["real"] == "true", ranking["probability"]), abs=1e-4
    )

    reached = {None: ranking}
    for node in one.table("tree").collect().iter_rows(named=True):
        rows = reached[node["parent"]]
        if node["feature"]:
            feature = pl.col(node["feature"])
            low = feature <= (np.inf if node["cutoff"] is None else node["cutoff"])
            rows = rows.filter((low if node["side"] == "low" else ~low).fill_null(node["with_missing"]))
        reached[node["node"]] = rows
        assert (node["regions"], node["positives"]) == (rows.height, (rows["real"] == "true").sum())
        assert node["regions"] >= one.summary["leaf_size"]["tree"]
    assert any("view=tree" in address for address in pages_of(one))


@pytest.mark.parametrize(
    ("low", "high", "cutoff"), [(2, 3, 2), (12.34, 12.36, 12.35), (1e-30, 3e-30, 2e-30), (1, np.inf, 1)]
)
def test_a_cutoff_has_few_digits(low, high, cutoff):
    assert between(low, high) == cutoff


def test_rad21_peaks_near_start_sites_are_more_often_co_bound_by_znf143(tmp_path, data, monkeypatch):
    monkeypatch.setattr(run, "FINAL_TREES", 20)
    monkeypatch.setattr(held_out, "TREES", 20)
    monkeypatch.setattr(held_out, "QUICK_TREES", 2)
    folder = data / "encode-h1-hg19"
    result = analyse(
        tmp_path,
        "prioritize",
        regions=folder / "wgEncodeHaibTfbsH1hescRad21V0416102PkRep1.broadPeak.gz",
        validated=folder / "wgEncodeSydhTfbsH1hescZnf143IggrabPk.narrowPeak.gz",
        refuted="rest",
        tss=data / "debian-chromhmm" / "RefSeqTSS.hg19.bed.gz",
        chromosomes=["chr20", "chr21", "chr22"],
        permutations=19,
    )
    assert result.summary["has_signal"] and result.summary["auc"] > 0.7
    assert result.table("importance").filter(feature="tss_score").collect()["direction"].item() == "low"
    assert any("co-binding, not validation" in note for note in result.report["notes"])
