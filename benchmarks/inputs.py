"""Seeded inputs on the human chromosomes."""

from pathlib import Path

import numpy as np
import polars as pl

from attributes.build import from_frame
from attributes.export import write_bigwig
from attributes.genome import Genome, built_in
from benchmarks.harness import Bench

# In alphabetical order, which bedtools needs.
HUMAN = dict(
    sorted((chrom, size) for chrom, size in built_in("hg38").sizes.items() if "_" not in chrom and chrom != "chrM")
)


def signal(rows: int, seed: int, sizes: dict[str, int] = HUMAN) -> pl.DataFrame:
    """Rows of uneven length without gaps. All seeds share one profile, so that the tracks correlate."""
    rng, total, parts = np.random.default_rng(seed), sum(sizes.values()), []
    for number, (chrom, size) in enumerate(sizes.items()):
        edges = np.unique(np.concatenate([[0, size], rng.integers(size, size=rows * size // total)]))
        profile = np.random.default_rng(number).standard_normal(size // 5000 + 1)[edges[:-1] // 5000]
        values = np.exp(0.5 * profile + 0.5 * rng.standard_normal(len(profile))).round(3)
        parts.append(pl.DataFrame({"chrom": chrom, "start": edges[:-1], "end": edges[1:], "value": values}))
    return pl.concat(parts)


def write(rows: pl.DataFrame, path: Path) -> None:
    rows.write_csv(path, separator="\t", include_header=False)


def bedgraph(bench: Bench, rows: int, seed: int) -> Path:
    return bench.input(f"signal_{rows}_{seed}.bedGraph", lambda path: write(signal(bench.scaled(rows), seed), path))


def scaled_sizes(bench: Bench) -> dict[str, int]:
    """A smaller scale shortens the chromosomes of bigWigs too, since deepTools takes its time by the bin."""
    return {chrom: bench.scaled(size) for chrom, size in HUMAN.items()}


def bigwig(bench: Bench, rows: int, seed: int) -> Path:
    def write_signal(path: Path) -> None:
        sizes = scaled_sizes(bench)
        write_bigwig(from_frame("signal", signal(bench.scaled(rows), seed, sizes), Genome("scaled", sizes)), path)

    return bench.input(f"signal_{rows}_{seed}.bw", write_signal)
