"""Ranking regions from few labels and from many, with the permutation test."""

import json
from functools import partial

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from analysis.kinds.prioritize.demo import SPACING, simulate
from benchmarks import inputs
from benchmarks.harness import Bench


def run(bench: Bench) -> None:
    for regions, labelled in ((500, 25), (100_000, 25), (100_000, 100_000)):
        work = f"`prioritize`: {regions:,} regions, {'all' if labelled == regions else labelled} labelled"
        rank(bench, work, max(500, bench.scaled(regions)), labelled)


def rank(bench: Bench, work: str, count: int, labelled: int) -> None:
    rng = np.random.default_rng(0)
    peaks, sites = simulate(rng, {f"chr{number}": count // 20 * SPACING for number in range(1, 21)})
    tested = pl.Series(rng.permutation(peaks.height) < labelled)
    sheet = peaks.with_columns(qPCR=pl.when(tested).then("real")).drop("real")
    regions = bench.input(f"peaks_{count}_{labelled}.csv", sheet.write_csv)
    tss = bench.input(f"start_sites_{count}.bed", partial(inputs.write, sites))
    ours = bench.epigraph("prioritize", "--regions", regions, "--label", "qPCR", "--tss", tss, "--out", "prioritized")
    summary = json.loads((bench.folder / "prioritized/report.json").read_text())["summary"]
    ranking = pl.read_csv(bench.folder / "prioritized/ranking.tsv", separator="\t").join(peaks, "name")
    # A test that stopped early would flatter the time.
    assert summary["permutations"] == 199
    assert ranking.height == peaks.height and roc_auc_score(ranking["real"], ranking["probability"]) > 0.85
    bench.report(work, ours, "under 30 s")
