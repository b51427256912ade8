"""One set of regions against a library of imported peak sets."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from attributes import store
from attributes.genome import built_in
from attributes.options import ReadOptions
from attributes.read import read
from benchmarks import inputs
from benchmarks.harness import Bench

REGIONS, SETS, GENES = 20_000, 1_000, 20_000
PLANTED_EVERY = 20
CHROMS, SIZES = pl.Series(list(inputs.HUMAN)), np.array(list(inputs.HUMAN.values()))


def anywhere(count: int, rng: np.random.Generator) -> pl.DataFrame:
    chroms = rng.choice(len(SIZES), count, p=SIZES / SIZES.sum())
    return pl.DataFrame({"chrom": CHROMS.gather(chroms), "middle": rng.integers(10_000, SIZES[chroms] - 10_000)})


def peaks(parts: list[tuple[pl.DataFrame, int]], rng: np.random.Generator) -> pl.DataFrame:
    """Near so many of each table's middles."""
    rows = pl.concat(table[rng.permutation(table.height)[:count]].select("chrom", "middle") for table, count in parts)
    middle, half = pl.col("middle") + rng.integers(-300, 300, rows.height), rng.integers(100, 400, rows.height)
    return rows.select("chrom", start=middle - half, end=middle + half).sort(pl.all())


def as_narrow_peak(rows: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    signal = pl.Series(rng.lognormal(3, 1, rows.height).round(3))
    columns = {"name": pl.lit("."), "score": 1000, "strand": pl.lit("."), "signal": signal, "p": -1, "q": signal / 10}
    return rows.with_columns(**columns, peak=(pl.col("end") - pl.col("start")) // 2)


def run(bench: Bench) -> None:
    """Sets of the size and format that ENCODE publishes, and small plain ones, on which bedtools is quickest."""
    against(bench, 40_000, "narrowPeak")
    against(bench, 20_000, "bed")


def against(bench: Bench, count: int, ending: str) -> None:
    """A third of all peaks are at promoters, and every twentieth set also goes with the regions."""
    rng, sets = np.random.default_rng(0), bench.scaled(SETS)
    sites = anywhere(GENES, rng).with_columns(strand=rng.choice(["+", "-"], GENES))
    rows = peaks([(sites, REGIONS // 3), (anywhere(REGIONS, rng), REGIONS - REGIONS // 3)], rng)
    middles = rows.select("chrom", middle=(pl.col("start") + pl.col("end")) // 2)
    genes = sites.select("chrom", "middle", end=pl.col("middle") + 1, name=pl.lit("gene"), score=0, strand="strand")
    regions = bench.input("characterized.bed", partial(inputs.write, rows))
    annotation = bench.input("characterized_genes.bed", partial(inputs.write, genes))

    def write_sets(folder: Path) -> None:
        (folder / "bed").mkdir(parents=True, exist_ok=True)
        for number in range(sets):
            shared = 0 if number % PLANTED_EVERY else count // 10
            parts = [(sites, count // 3), (middles, shared), (anywhere(count, rng), count - count // 3 - shared)]
            found, path = peaks(parts, rng), folder / "bed" / f"set{number}.{ending}"
            inputs.write(found if ending == "bed" else as_narrow_peak(found, rng), path)
            store.save(read(path, ReadOptions(), built_in("hg38"))[0], folder / "imported" / f"set{number}")

    library = bench.input(f"peak_sets_{count}_{ending}", write_sets)
    words = ["--regions", regions, "--features", library / "imported", "--annotation", annotation, "--genome", "hg38"]
    ours = bench.epigraph("characterize", *words, "--out", "characterized")
    found = pl.read_csv(bench.folder / "characterized/features.tsv", separator="\t", infer_schema_length=None)
    planted = {f"set{number}" for number in range(0, sets, PLANTED_EVERY)}
    called = set(found.filter(pl.col("q") <= 0.05)["feature"])
    assert found.height == sets and planted <= called and len(called - planted) <= 0.1 * len(called)

    theirs = None
    if bench.peers:
        bench.command(f"cut -f 1-3 {regions} characterized/controls.bed > characterized_places.bed")
        intersect = f"bedtools intersect -u -a characterized_places.bed -b {library}/bed/set$number.{ending} | wc -l"
        theirs = bench.command(f"for number in $(seq 0 {sets - 1}); do {intersect}; done")
        counts = dict(found.select("feature", pl.col("regions_overlapping") + pl.col("controls_overlapping")).rows())
        assert [counts[f"set{number}"] for number in range(sets)] == list(map(int, theirs.answer.split()))
    work = f"`characterize`: {REGIONS:,} regions against {sets:,} imported sets of {count:,} peaks ({ending})"
    bench.report(work, ours, "under 10 s and 2 GB; 10×", "a loop of `bedtools intersect`", theirs)
