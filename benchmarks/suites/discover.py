"""Ten states on ChromHMM's own example data, and memory as samples are added.

The data are the two chr11 binary files of Debian's chromhmm-example, in $EPIGRAPH_TEST_DATA/debian-chromhmm.
"""

import gzip
import json
import os
import sys
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Bench

SAMPLES = ("GM12878", "K562")

SEEDS = 6
CHROMHMM_LIKELIHOOD = -742_608
AS_CHROMHMM = ("--controls-as-marks", "--numbered")


def example(bench: Bench) -> list[Path]:
    """The example's files, or none if they are not there."""
    source = Path(os.environ.get("EPIGRAPH_TEST_DATA", ""), "debian-chromhmm")
    if not source.is_dir():
        print("discover is left out: EPIGRAPH_TEST_DATA has no folder debian-chromhmm.", file=sys.stderr)
        return []
    return [binary_file(bench, source, sample) for sample in SAMPLES]


def run(bench: Bench) -> None:
    if not (paths := example(bench)):
        return
    words = "discover", "--tracks", *paths, "--states", 10, "--keep-long-zeros", *AS_CHROMHMM, "--out", "discovered"
    timings, likelihoods = [], []
    for seed in range(SEEDS):
        timings.append(bench.epigraph(*words, "--seed", seed, repeats=1))
        likelihoods.append(
            json.loads((bench.folder / "discovered/report.json").read_text())["summary"]["log_likelihood"]
        )
    ours, likelihood = max(timings, key=lambda timing: timing.seconds), min(likelihoods)
    assert bench.scale != 1 or likelihood >= CHROMHMM_LIKELIHOOD, likelihoods
    work = f"`discover`: 10 states, 10 marks, 2 samples of chr11, the worst of {SEEDS} seeds; log-likelihood "
    work, theirs = f"{work}{likelihood:,.0f}", None
    if bench.peers:
        # Its pictures and enrichments are left out, so that only learning and segmenting count.
        quiet = ["-noenrich", "-nobrowser", "-noimage", "-noautoopen"]
        theirs = bench.command(["ChromHMM", "LearnModel", "-p", 2, *quiet, "binary", "chromhmm", 10, "hg18"])
        their_likelihood = float((bench.folder / "chromhmm/model_10.txt").read_text().split("\t")[3])
        assert likelihood >= their_likelihood * (1 if bench.scale == 1 else 1.005), (likelihood, their_likelihood)
        bench.command(["ChromHMM", "MakeSegmentation", "discovered/model.txt", "binary", "applied"])
        both = [
            np.concatenate([per_bin(bench.folder / name.format(sample)) for sample in SAMPLES])
            for name in ("discovered/{}_segments.bed", "applied/{}_10_segments.bed")
        ]
        agreement = np.mean(both[0] == both[1])
        assert agreement >= 0.99, agreement
        work += f" against {their_likelihood:,.0f}; with our model it agrees on {agreement:.3%} of bins"
    bench.report(work, ours, "20×", "`ChromHMM LearnModel -p 2`", theirs)
    many = [
        f"{path}::sample={sample}_{copy}" for copy in range(10) for path, sample in zip(paths, SAMPLES, strict=True)
    ]
    timing = bench.epigraph(
        "discover", "--tracks", *many, "--states", 10, *AS_CHROMHMM, "--out", "discovered_20", repeats=1
    )
    bench.report("`discover`: the same with 20 samples", timing, "memory grows only by the binarised data")


def binary_file(bench: Bench, source: Path, sample: str) -> Path:
    name = f"{sample}_chr11_binary.txt"
    lines = gzip.decompress((source / f"{name}.gz").read_bytes()).splitlines(keepends=True)
    (bench.folder / "binary").mkdir(exist_ok=True)
    (path := bench.folder / "binary" / name).write_bytes(b"".join(lines[: 2 + bench.scaled(len(lines) - 2)]))
    return path


def per_bin(path: Path) -> np.ndarray:
    _, starts, ends, labels = pl.read_csv(path, separator="\t", has_header=False).get_columns()[:4]
    return np.repeat(labels.str.slice(1).cast(int).to_numpy(), ((ends - starts) // 200).to_numpy())
