"""The HMM core against hmmlearn, and segment and suggest on a whole genome and on many scaffolds."""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import inputs
from benchmarks.harness import SCRIPTS, Bench, Timing, median

OBSERVATIONS = 15_000_000
SCAFFOLDS, SCAFFOLD_ROWS = 50_000, 20


def run(bench: Bench) -> None:
    race(bench, "viterbi", "Viterbi, 15 million observations", "2×")
    race(bench, "posterior", "Forward-backward, 15 million observations", "1.5×, half the memory")
    whole_genome(bench)
    scaffolds(bench)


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


def planted(counts: dict[str, int]) -> pl.DataFrame:
    """So many rows of 200 bases on each chromosome. A tenth are active, in runs of ten on average."""
    rng, total = np.random.default_rng(0), sum(counts.values())
    ends = np.cumsum(rng.geometric([0.01, 0.1], (total // 20 + 9, 2)))
    active = np.searchsorted(ends, np.arange(total)) % 2 == 1
    starts = np.concatenate([np.arange(count) * 200 for count in counts.values()])
    chroms = pl.Series(list(counts)).gather(np.repeat(np.arange(len(counts)), list(counts.values())))
    columns = {"start": starts, "end": starts + 200, "value": rng.normal(2 * active).round(3), "active": active}
    return pl.DataFrame({"chrom": chroms, **columns})


def segmented(bench: Bench, name: str, rows: pl.DataFrame, examined: pl.DataFrame) -> tuple[Timing, Path]:
    """The time of `segment` once it has found what was planted, and the signal's file."""
    tables = {
        "signal.bedGraph": rows[:, :4],
        "positive.bed": examined.filter("active")[:, :3],
        "labelled.bed": examined[:, :3],
    }
    signal, positive, labelled = (
        bench.input(f"segment_{name}_{file}", partial(inputs.write, table)) for file, table in tables.items()
    )
    labels = ["--positive", positive, "--labelled", labelled]
    timing = bench.epigraph("segment", "--signal", signal, *labels, "--out", "segmented", repeats=1)
    summary = json.loads((bench.folder / "segmented/report.json").read_text())["summary"]
    assert summary["youden"] > 0.8 and abs(summary["active_share"] - rows["active"].mean()) < 0.03, summary
    return timing, signal


def whole_genome(bench: Bench) -> None:
    """One megabase in a hundred is labelled."""
    rows = planted({chrom: bench.scaled(size // 200) for chrom, size in inputs.HUMAN.items()})
    timing, signal = segmented(bench, "genome", rows, rows.filter(pl.col("start") // 10**6 % 100 == 0))
    bench.report("`segment`: a bedGraph of 15 million rows, with cross-validation", timing, "")
    timing = bench.epigraph("suggest", "--signal", signal, "--out", "suggested", repeats=1)
    bench.report("`suggest`: the same bedGraph", timing, "")


def scaffolds(bench: Bench) -> None:
    """The same values, cut in two ways."""
    timings, many = [], bench.scaled(SCAFFOLDS)
    for count in (many, 10):
        rows = planted({f"scaffold_{number}": many * SCAFFOLD_ROWS // count for number in range(count)})
        timings.append(segmented(bench, f"on_{count}", rows, rows)[0])
    work = "`segment`: a million rows on 50,000 scaffolds, all labelled"
    bench.report(work, timings[0], "over 0.5×", "the same on 10 chromosomes", timings[1])
