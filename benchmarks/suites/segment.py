"""The HMM core against hmmlearn, and segment and suggest on a whole genome."""

import json
import sys

import numpy as np
import polars as pl

from benchmarks import inputs
from benchmarks.harness import SCRIPTS, Bench, Timing, median

OBSERVATIONS = 15_000_000


def run(bench: Bench) -> None:
    race(bench, "viterbi", "Viterbi, 15 million observations", "2×")
    race(bench, "posterior", "Forward-backward, 15 million observations", "1.5×, half the memory")
    whole_genome(bench)


def decoding(bench: Bench, side: str, task: str) -> Timing:
    """The time of the call alone, and the memory of the whole process."""
    runs = []
    for _ in range(3):
        process = bench.command([sys.executable, SCRIPTS / "hmm_decode.py", side, task, bench.scaled(OBSERVATIONS)])
        seconds, *answer = json.loads(process.answer)
        runs.append(Timing(seconds, process.peak, answer))
    return median(runs)


def race(bench: Bench, task: str, work: str, target: str) -> None:
    ours, theirs, mode = decoding(bench, "ours", task), None, ""
    if bench.peers:
        modes = {mode: decoding(bench, mode, task) for mode in ("log", "scaling")}
        mode, theirs = min(modes.items(), key=lambda item: item[1].seconds)
        np.testing.assert_allclose(ours.answer[0], theirs.answer[0], rtol=1e-9)
        # Where two paths are exactly as good, rounding chooses between them.
        np.testing.assert_allclose(ours.answer[1], theirs.answer[1], rtol=1e-5)
    bench.report(work, ours, target, f"hmmlearn, {mode}" if mode else "", theirs)


def whole_genome(bench: Bench) -> None:
    """Rows of 200 bases, with one megabase in a hundred labelled."""
    rng, parts = np.random.default_rng(0), []
    for chrom, size in inputs.HUMAN.items():
        starts = np.arange(bench.scaled(size // 200)) * 200
        ends = np.cumsum(rng.geometric([0.01, 0.1], (len(starts) // 20 + 9, 2)))
        active = np.searchsorted(ends, np.arange(len(starts))) % 2 == 1
        columns = {"start": starts, "end": starts + 200, "value": rng.normal(2 * active).round(3), "active": active}
        parts.append(pl.DataFrame({"chrom": chrom, **columns}))
    rows = pl.concat(parts)
    examined = rows.filter(pl.col("start") // 10**6 % 100 == 0)
    tables = {
        "signal.bedGraph": rows[:, :4],
        "positive.bed": examined.filter("active")[:, :3],
        "labelled.bed": examined[:, :3],
    }
    signal, positive, labelled = (
        bench.input(f"segment_{name}", lambda path, table=table: inputs.write(table, path))
        for name, table in tables.items()
    )
    labels = ["--positive", positive, "--labelled", labelled]
    timing = bench.epigraph("segment", "--signal", signal, *labels, "--out", "segmented", repeats=1)
    summary = json.loads((bench.folder / "segmented/report.json").read_text())["summary"]
    assert summary["youden"] > 0.8 and abs(summary["active_share"] - rows["active"].mean()) < 0.02, summary
    bench.report("`segment`: a bedGraph of 15 million rows, with cross-validation", timing, "")
    timing = bench.epigraph("suggest", "--signal", signal, "--out", "suggested", repeats=1)
    bench.report("`suggest`: the same bedGraph", timing, "")
