"""Windowed correlation from text, and the matrix of whole-genome bigWigs."""

import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import inputs
from benchmarks.harness import PEERS, SCRIPTS, Bench, Timing, median
from tests.support.services import Site

BIN_SIZE = 10_000
SETTLE_SECONDS = 4
"""Between jobs, as between a user's clicks, the worker gets its next process ready."""
MODES = {"the matrix (default)": "auto", "also searching all 28 pairs, `--windows yes`": "yes"}


def run(bench: Bench) -> None:
    race(bench, "`correlate`: 2 bedGraphs of 10 million rows, 5 window sizes", 2, 10_000_000, 10_000, "25×")
    race(bench, "`correlate`: 9 bedGraphs of 721,000 rows, 36 pairs, 5 sizes", 9, 721_000, 100_000, "20×")
    paths = [inputs.bigwig(bench, 3_000_000, seed) for seed in range(8)]
    from_files(bench, paths)
    by_ranks(bench, paths)
    on_a_site(bench, paths)


def race(bench: Bench, work: str, tracks: int, rows: int, smallest: int, target: str) -> None:
    paths = [inputs.bedgraph(bench, rows, seed) for seed in range(tracks)]
    sizes = [round(smallest / bench.scale) * step for step in (1, 2, 5, 10, 20)]
    ours = bench.epigraph("correlate", "--tracks", *paths, "--window-sizes", *sizes, "--out", "correlated")
    theirs = None
    if bench.peers:
        theirs = bench.command([PEERS / "python", SCRIPTS / "unionbedg_numpy.py", ",".join(map(str, sizes)), *paths])
        windows = pl.scan_parquet(bench.folder / "correlated/windows.parquet")
        windows = windows.filter(pl.col("end") - pl.col("start") == sizes[-1], size=sizes[-1])
        means = windows.group_by("a", "b").agg(mean=pl.col("r").mean()).collect()
        pairs = (
            pl.read_csv(bench.folder / "correlated/pairs.tsv", separator="\t").join(means, ["a", "b"]).sort("a", "b")
        )
        expected = np.array(json.loads(theirs.answer))
        np.testing.assert_allclose(pairs["r"], expected[:, 0], atol=1e-9)
        np.testing.assert_allclose(pairs["mean"], expected[:, 1], atol=1e-6)
    bench.report(work, ours, target, "`bedtools unionbedg` + numpy", theirs)
    alone = bench.epigraph("correlate", "--tracks", *paths, "--windows", "no", "--out", "correlated")
    bench.report("… r alone, `--windows no`", alone, "", "the same", theirs)
    bench.report_parsing(paths, theirs)


def agree(pairs: pl.DataFrame, matrix: np.ndarray) -> None:
    np.testing.assert_allclose(pairs["r"], matrix[np.triu_indices(len(matrix), 1)], atol=1e-3)


def from_files(bench: Bench, paths: list[Path]) -> None:
    theirs: Timing | None = None
    if bench.peers:
        options = ["--binSize", BIN_SIZE, "-p", 2, "-o", "summary.npz"]
        theirs = bench.command([PEERS / "multiBigwigSummary", "bins", "-b", *paths, *options])
    for mode, windows in MODES.items():
        ours = bench.epigraph(
            "correlate", "--tracks", *paths, "--bin-size", BIN_SIZE, "--windows", windows, "--out", "matrix"
        )
        if theirs:
            means = np.load(bench.folder / "summary.npz")["matrix"]
            agree(pl.read_csv(bench.folder / "matrix/pairs.tsv", separator="\t"), np.corrcoef(means.T))
        work = f"`correlate`: 8 bigWigs of 3 million rows, 10-kb bins, {mode}"
        bench.report(work, ours, "40×" if windows == "auto" else "", "deepTools 4 `multiBigwigSummary -p 2`", theirs)
    bench.report_parsing(paths, theirs)


def by_ranks(bench: Bench, paths: list[Path]) -> None:
    texts = [inputs.bedgraph(bench, 10_000_000, seed) for seed in range(2)]
    cases = {"2 bedGraphs of 10 million rows": texts, "8 bigWigs in 1-kb bins": [*paths, "--bin-size", 1000]}
    for name, words in cases.items():
        ours = bench.epigraph("correlate", "--tracks", *words, "--method", "spearman", "--out", "ranked")
        bench.report(f"`correlate --method spearman`: {name}", ours, "")


def on_a_site(bench: Bench, paths: list[Path]) -> None:
    script = [sys.executable, SCRIPTS / "pybigtools_matrix.py", BIN_SIZE, *paths]
    theirs = bench.command(script, 3) if bench.peers else None
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        try:
            tracks = [site.upload(path) for path in paths]
            for mode, windows in MODES.items():
                params = {"tracks": tracks, "bin_size": BIN_SIZE, "windows": windows}
                runs = []
                for _ in range(3):
                    time.sleep(SETTLE_SECONDS)
                    runs.append(bench.call(partial(site.analyse, "correlate", **params), 1))
                ours = median(runs)
                if theirs:
                    agree(site.table(ours.answer["id"], "pairs"), np.array(json.loads(theirs.answer)))
                work = f"The same once imported, from submit to result on a running site, {mode}"
                bench.report(
                    work, ours, "2×" if windows == "auto" else "", "pybigtools script on two processes", theirs
                )
        finally:
            site.close()
