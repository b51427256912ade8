"""The rates that docs/analyses/characterize.md gives: `python -m benchmarks.characterize_chance [SEEDS]`.

The rows on real data need EPIGRAPH_TEST_DATA, as the tests do.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from attributes.build import from_frame
from tests.support import likings
from tests.support.running import analyse

SEEDS = int(sys.argv[1]) if len(sys.argv) > 1 else 300


def false_calls(make: Callable) -> list[float]:
    tables = [likings.effects_of(seed, **make(seed)) for seed in range(SEEDS)]
    return [np.mean([(table[column] <= 0.05).any() for table in tables]) for column in ("q", "q_unmatched")]


def power(make: Callable) -> list[float]:
    rows = pl.concat(likings.effects_of(seed, **likings.planted(make, seed)) for seed in range(SEEDS // 10))
    planted = {"planted peaks": "higher", "planted dip": "lower"}
    return [np.mean(rows.filter(feature=name)["verdict"].to_numpy() == verdict) for name, verdict in planted.items()]


def wide_calls(data: Path, seed: int) -> bool:
    """Whether a whole run calls anything for the lamina domains, each chromosome's turned by a random distance."""
    (*features, peaks, genes), rng = likings.real_tracks(data), np.random.default_rng(seed)
    [domains] = data.glob("*/laminB1lads.hg19.bed.gz")
    rows = pl.read_csv(domains, separator="\t", has_header=False, new_columns=["chrom", "start", "end"])
    size = pl.col("chrom").replace_strict(peaks.genome.sizes)
    turn = pl.col("chrom").replace_strict({chrom: rng.random() for chrom in peaks.genome.sizes})
    start = (pl.col("start") + (turn * size).cast(pl.Int64)) % size
    rows = rows.select("chrom", start=start, end=start + pl.col("end") - pl.col("start")).filter(pl.col("end") <= size)
    inputs = {"regions": from_frame("moved", rows, peaks.genome), "features": [*features, peaks], "annotation": genes}
    with tempfile.TemporaryDirectory() as folder:
        found = analyse(Path(folder), "characterize", **inputs, seed=seed).summary
    return found["higher"] + found["lower"] > 0


def report(name: str, rates: list[float]) -> None:
    print("|", " | ".join([name, *(f"{rate:.1%}" for rate in rates)]), "|", flush=True)


print("| Inputs | Runs that call anything | Before matching | Planted peaks found | Planted dip found |")
print("|---|---|---|---|---|")
for make in likings.NULLS:
    report(make.__name__, false_calls(make) + power(make))
if data := os.environ.get("EPIGRAPH_TEST_DATA"):
    for make in (likings.real_moved, likings.real_halves):
        report(make.__name__, false_calls(partial(make, Path(data))))
    report("wide_moved", [float(np.mean([wide_calls(Path(data), seed) for seed in range(SEEDS // 5)]))])
