"""Counts against edgeR, methylation against DSS, and six whole methylomes."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import inputs
from benchmarks.harness import SCRIPTS, Bench
from tests.support import experiments
from tests.support.pairs import touching


def run(bench: Bench) -> None:
    count_table(bench, 200_000, 12, "5×")
    count_table(bench, 100_000, 60, "")
    chromosome(bench)
    paths = methylomes(bench, bench.scaled(28_000_000), inputs.HUMAN)
    whole = bench.epigraph("compare", "--tracks", *paths, "--groups", "A", "B", "--out", "whole", repeats=1)
    bench.report("`compare`: six methylomes of 28 million CpGs, from Bismark's text", whole, "under 180 s and 4 GB")
    signals = [inputs.bigwig(bench, 3_000_000, seed) for seed in range(8)]
    windows = bench.epigraph("compare", "--tracks", *signals, "--groups", *"AAAABBBB", "--out", "whole", repeats=1)
    bench.report("`compare`: 8 bigWigs without peaks, in 6 million windows", windows, "")


def read(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t")


def count_table(bench: Bench, sites: int, samples: int, target: str) -> None:
    values, _ = experiments.counts(np.random.default_rng(0), samples // 2, bench.scaled(sites))
    names = experiments.sample_names(samples)
    table = experiments.peak_rows(len(values)).hstack(pl.DataFrame(values, names))
    counts = bench.input(f"counts_{samples}.tsv", partial(table.write_csv, separator="\t"))
    conditions = pl.DataFrame({"sample": names, "condition": [name[0] for name in names]})
    sheet = bench.input(f"counts_{samples}.csv", conditions.write_csv)
    ours, theirs = bench.epigraph("compare", "--counts", counts, "--samples", sheet, "--out", "counted"), None
    if bench.peers:
        theirs = bench.command(["Rscript", SCRIPTS / "edger.R", counts, sheet, "edger.tsv"])
        called = read(bench.folder / "edger.tsv").filter(pl.col("FDR") <= 0.05)
        assert called["start"].is_in(read(bench.folder / "counted/regions.tsv")["start"].implode()).mean() > 0.95
    work = f"`compare`: a table of {sites:,} sites by {samples} samples"
    bench.report(work, ours, target, "edgeR's quasi-likelihood test", theirs)


def chromosome(bench: Bench) -> None:
    paths = methylomes(bench, bench.scaled(380_000), {"chr21": inputs.HUMAN["chr21"]})
    ours, theirs = bench.epigraph("compare", "--tracks", *paths, "--groups", "A", "B", "--out", "chromosome"), None
    if bench.peers:
        theirs = bench.command(["Rscript", SCRIPTS / "dss.R", "dss.tsv", *paths])
        assert touching(read(bench.folder / "chromosome/regions.tsv"), read(bench.folder / "dss.tsv")).mean() > 0.85
    bench.report("`compare`: six methylomes of one chromosome, 380,000 CpGs", ours, "20×", "DSS on two cores", theirs)


def methylomes(bench: Bench, cpgs: int, sizes: dict[str, int]) -> list[Path]:
    """Three against three at a depth of 12, with a planted region for every 2,000 CpGs."""

    def write(folder: Path) -> None:
        folder.mkdir()
        rng = np.random.default_rng(0)
        for chrom, size in sizes.items():
            positions = experiments.cpg_positions(rng, count := cpgs * size // sum(sizes.values()))
            for track in experiments.methylomes(rng, positions, [12] * 6, count // 2_000)[0]:
                methylated, total = track.site_reads
                columns = [
                    track.track.ends,
                    track.track.ends,
                    track.track.values.round(2),
                    methylated,
                    total - methylated,
                ]
                with (folder / f"{track.name}.cov").open("ab") as file:
                    inputs.write(pl.DataFrame(columns).select(pl.lit(chrom), pl.all()), file)

    return sorted(bench.input(f"methylomes_{cpgs}", write).iterdir())
