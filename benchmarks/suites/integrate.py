"""Roadmap's number of whole-genome segmentations, from text."""

import shlex
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import inputs
from benchmarks.harness import Bench

SAMPLES = 127
ROWS = 500_000
UNIT = 200
# Roadmap's 15 states, with rough figures for their share of segments and their length in units.
STATES = {
    "1_TssA": (4, 5), "2_TssAFlnk": (6, 3), "3_TxFlnk": (1, 3), "4_Tx": (8, 16), "5_TxWk": (22, 20), "6_EnhG": (3, 4),
    "7_Enh": (21, 4), "8_ZNF/Rpts": (1, 8), "9_Het": (6, 10), "10_TssBiv": (1, 3), "11_BivFlnk": (1, 3),
    "12_EnhBiv": (2, 3), "13_ReprPC": (3, 10), "14_ReprPCWk": (5, 30), "15_Quies": (16, 120),
}  # fmt: skip
SHARES, LENGTHS = np.array(list(STATES.values())).T
CHECKED_EVERY = 5000


def random_states(count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(len(STATES), count, p=SHARES / SHARES.sum())


@cache
def template(chrom: str, units: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The first unit and the state of the segments that all samples derive from."""
    rng = np.random.default_rng(list(inputs.HUMAN).index(chrom))
    states = random_states(rows, rng)
    lengths = rng.exponential(LENGTHS[states])
    return ((np.cumsum(lengths) - lengths) / lengths.sum() * units).astype(np.int64), states


def segmentation(sample: int, scale: float) -> pl.DataFrame:
    """Shifted boundaries, a third of the segments in another state, and some of its own. Every third lacks chrY."""
    rng, parts = np.random.default_rng([1, sample]), []
    sizes = {chrom: size for chrom, size in inputs.HUMAN.items() if chrom != "chrY" or sample % 3}
    for chrom, size in sizes.items():
        units, rows = round(size * scale / UNIT), round(ROWS * scale * size / sum(sizes.values()))
        firsts, states = template(chrom, units, round(ROWS * scale * size / sum(inputs.HUMAN.values())))
        firsts = np.concatenate([[0], firsts + rng.integers(-2, 3, len(firsts)), rng.integers(units, size=rows // 2)])
        states = np.concatenate([[0], states, random_states(rows // 2, rng)])
        states = np.where(rng.random(len(states)) < 1 / 3, random_states(len(states), rng), states)
        firsts, kept = np.unique(firsts.clip(0, units - 1), return_index=True)
        changes = np.flatnonzero(np.diff(states[kept], prepend=-1))
        changes = np.sort(np.append(0, rng.permutation(changes[1:])[: rows - 1]))
        edges = np.append(firsts[changes], units) * UNIT
        labels = pl.Series(list(STATES)).gather(states[kept][changes])
        parts.append(pl.DataFrame({"chrom": chrom, "start": edges[:-1], "end": edges[1:], "label": labels}))
    return pl.concat(parts)


def segmentations(bench: Bench) -> list:
    return [
        bench.input(f"states_{sample}.bed", lambda path, n=sample: inputs.write(segmentation(n, bench.scale), path))
        for sample in range(SAMPLES)
    ]


def check_counts(bench: Bench, paths: list[Path]) -> None:
    """Each state's units in the result must be the bases that the files give it."""
    rows = pl.scan_csv(paths, separator="\t", has_header=False, new_columns=["chrom", "start", "end", "label"])
    units = rows.group_by("label").agg((pl.col("end") - pl.col("start")).sum() // UNIT).collect(engine="streaming")
    found = pl.scan_parquet(bench.folder / "integrated/units.parquet").select(units["label"].to_list())
    assert found.cast(pl.Int64).sum().collect(engine="streaming").row(0) == tuple(units["end"])


def run(bench: Bench) -> None:
    paths = segmentations(bench)
    ours = bench.epigraph("integrate", "--segmentations", *paths, "--genome", "hg38", "--out", "integrated")
    theirs = None
    if bench.peers:
        # bedtools only lines the samples up, and counts nothing. Its gigabytes of output are sampled, not written.
        theirs = bench.command(f"bedtools unionbedg -i {shlex.join(map(str, paths))} | sed -n '1~{CHECKED_EVERY}p'")
        lines = [line.split("\t") for line in theirs.answer.splitlines()]
        places = pl.LazyFrame({"chrom": [line[0] for line in lines], "start": [int(line[1]) for line in lines]})
        units = pl.scan_parquet(bench.folder / "integrated/units.parquet")
        found = places.join(units, ["chrom", "start"], maintain_order="left").select(list(STATES)).collect()
        assert lines and found.rows() == [tuple(Counter(line[3:])[label] for label in STATES) for line in lines]
    else:
        check_counts(bench, paths)
    work = f"`integrate`: {SAMPLES} segmentations of {ROWS:,} rows"
    bench.report(work, ours, "15×, under 2 GB", "`bedtools unionbedg`", theirs)
    bench.report_parsing(paths, theirs)
