"""Importing text, and means over regions."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import inputs
from benchmarks.harness import BIN, PEERS, Bench


def run(bench: Bench) -> None:
    path = inputs.bedgraph(bench, 10_000_000, 0)
    ours, theirs = bench.epigraph("import", path, "--out", "imported"), None
    if bench.peers:
        script = "import sys, bioframe; print(len(bioframe.read_table(sys.argv[1], schema='bedGraph')))"
        theirs = bench.command([PEERS / "python", "-c", script, path], 3)
        assert json.loads(bench.epigraph("inspect", "imported", repeats=1).answer)["rows"] == int(theirs.answer)
    bench.report("`import`: a bedGraph of 10 million rows", ours, "2×", "bioframe `read_table`", theirs)
    bench.report_parsing([path], theirs)

    def write_regions(target: Path) -> None:
        rows = inputs.signal(bench.scaled(1_000_000), 99)
        inputs.write(rows.select("chrom", "start", end=pl.min_horizontal(pl.col("start") + 2000, "end")), target)

    regions = bench.input("regions.bed", write_regions)
    ours, theirs = bench.command(f"{BIN}/epigraph extract {path.name} --regions {regions.name} > means", 3), None
    if bench.peers:
        theirs = bench.command(f"bedtools map -a {regions.name} -b {path.name} -c 4 -o mean > mapped", 3)
        a, b = (
            pl.read_csv(bench.folder / name, separator="\t", has_header=False).sort(pl.nth(0, 1))
            for name in ("means", "mapped")
        )
        # bedtools counts each row once and we weigh it by its overlap, so the means are close but not equal.
        assert a[:, :3].equals(b[:, :3]) and np.corrcoef(a[:, 3], b[:, 3])[0, 1] > 0.9
    bench.report("`extract`: means over 1 million regions, from text", ours, "2.5×", "`bedtools map`", theirs)
    bench.report_parsing([path, regions], theirs, checksums=False)
