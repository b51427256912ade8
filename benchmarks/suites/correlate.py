"""Windowed correlation from text."""

import json

import numpy as np
import polars as pl

from benchmarks import inputs
from benchmarks.harness import PEERS, SCRIPTS, Bench


def run(bench: Bench) -> None:
    race(bench, "`correlate`: 2 bedGraphs of 10 million rows, 5 window sizes", 2, 10_000_000, 10_000, "20×, under 1 GB")
    race(bench, "`correlate`: 9 bedGraphs of 721,000 rows, 36 pairs, 5 sizes", 9, 721_000, 100_000, "15×")


def race(bench: Bench, work: str, tracks: int, rows: int, smallest: int, target: str) -> None:
    paths = [inputs.bedgraph(bench, rows, seed) for seed in range(tracks)]
    sizes = [round(smallest / bench.scale) * step for step in (1, 2, 5, 10, 20)]
    ours = bench.epigraph("correlate", "--tracks", *paths, "--window-sizes", *sizes, "--out", "correlated")
    theirs = None
    if bench.peers:
        theirs = bench.command([PEERS / "python", SCRIPTS / "unionbedg_numpy.py", ",".join(map(str, sizes)), *paths])
        windows = pl.scan_parquet(bench.folder / "correlated/windows.parquet").filter(size=sizes[-1])
        means = windows.group_by("a", "b").agg(mean=pl.col("r").mean()).collect()
        pairs = (
            pl.read_csv(bench.folder / "correlated/pairs.tsv", separator="\t").join(means, ["a", "b"]).sort("a", "b")
        )
        expected = np.array(json.loads(theirs.answer))
        np.testing.assert_allclose(pairs["r"], expected[:, 0], atol=1e-9)
        # The script keeps the short windows at chromosomes' ends, which have too few observations for us.
        np.testing.assert_allclose(pairs["mean"], expected[:, 1], atol=2e-3)
    bench.report(work, ours, target, "`bedtools unionbedg` + numpy", theirs)
