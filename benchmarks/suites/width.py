"""Inputs that nothing was tuned to: very large, many, on scaffolds, shuffled, gzipped or of single bases."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip

from benchmarks import inputs
from benchmarks.harness import Bench

ROWS = 3_000_000
SCAFFOLDS = {f"scaffold_{number}": 60_000 for number in range(50_000)}


def plain(rows: int, seed: int, path: Path) -> None:
    inputs.write(inputs.signal(rows, seed), path)


def scaffolds(rows: int, seed: int, path: Path) -> None:
    inputs.write(inputs.signal(rows, seed, SCAFFOLDS), path)


def shuffled(rows: int, seed: int, path: Path) -> None:
    with igzip.open(path, "wb") as file:
        file.write(
            inputs.signal(rows, seed).sample(fraction=1, shuffle=True, seed=seed).write_csv(separator="\t").encode()
        )


def single_bases(rows: int, seed: int, path: Path) -> None:
    values = np.random.default_rng(seed).poisson(
        np.repeat(np.random.default_rng(9).gamma(2, 4, rows // 100 + 1), 100)[:rows]
    )
    inputs.write(
        pl.DataFrame({"chrom": "chr1", "start": np.arange(rows), "end": np.arange(rows) + 1, "value": values}), path
    )


SHAPES = {
    "on 24 chromosomes": plain,
    "on 50,000 scaffolds": scaffolds,
    "shuffled and gzipped": shuffled,
    "of single bases": single_bases,
}


def run(bench: Bench) -> None:
    for shape, write in SHAPES.items():
        paths = [bench.input(f"{write.__name__}_{seed}", partial(write, bench.scaled(ROWS), seed)) for seed in range(2)]
        bench.report(f"`import`: 3 million rows {shape}", bench.epigraph("import", paths[0], "--out", "imported"), "")
        bench.report("… `extract` to bigWig", bench.epigraph("extract", "imported", "--out", "wide.bw", repeats=1), "")
        bench.report(
            "… `correlate` two such files",
            bench.epigraph("correlate", "--tracks", *paths, "--out", "wide", repeats=1),
            "",
        )
    many = [inputs.bedgraph(bench, 100_000, seed) for seed in range(100)]
    timing = bench.epigraph("correlate", "--tracks", *many, "--bin-size", 100_000, "--out", "wide", repeats=1)
    bench.report("`correlate`: 100 tracks of 100,000 rows, 100-kb bins", timing, "")
    timing = bench.epigraph("import", inputs.bedgraph(bench, 100_000_000, 0), "--out", "imported", repeats=1)
    assert json.loads(bench.epigraph("inspect", "imported", repeats=1).answer)["rows"] > 0.98 * bench.scaled(
        100_000_000
    )
    bench.report("`import`: 100 million rows", timing, "under 4 GB")
