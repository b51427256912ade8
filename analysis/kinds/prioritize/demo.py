"""A lab's sheet of peaks, 25 of them tested. Those near a start site tend to be real, whatever their score."""

import numpy as np
import polars as pl

from analysis.engine.demo import Demo
from analysis.methods.simulation import SIZES, text_of

SPACING = 24_000
"""Between start sites. Each has one peak, at any distance that keeps it the nearest."""
NEAR = 1_000
TESTED = 25


def simulate(rng: np.random.Generator, sizes: dict[str, int] = SIZES) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Peaks with chrom, start, end, name, enrichment and `real`, and the start sites."""
    parts = [
        pl.DataFrame({"chrom": chrom, "start": np.arange(SPACING // 2, size - SPACING // 2 + 1, SPACING)})
        for chrom, size in sizes.items()
    ]
    start_sites = pl.concat(parts).with_columns(end=pl.col("start") + 1)
    count = start_sites.height
    distances = (10 ** rng.uniform(1.8, 4, count)).astype(np.int64)
    peaks = start_sites.select("chrom", start=pl.col("end") + distances).with_columns(
        end=pl.col("start") + rng.integers(200, 1_200, count),
        name=pl.format("peak_{}", pl.int_range(1, count + 1)),
        enrichment=np.exp(rng.normal(1.8, 0.5, count)),
        real=rng.random(count) < np.where(distances < NEAR, 0.95, 0.05),
    )
    return peaks, start_sites


def demo(rng: np.random.Generator) -> Demo:
    peaks, start_sites = simulate(rng)
    tested = pl.Series(rng.permutation(peaks.height) < TESTED)
    result = pl.when(tested & pl.col("real")).then(pl.lit("yes")).when(tested).then(pl.lit("no"))
    files = {
        "simulated_peaks_qpcr.tsv": text_of(peaks.with_columns(qPCR=result).drop("real"), header=True),
        "simulated_start_sites.bed": text_of(start_sites),
    }
    params = {"regions": "simulated_peaks_qpcr.tsv", "label": "qPCR", "tss": "simulated_start_sites.bed"}
    truth = {"truth_real_peaks.bed": text_of(peaks.filter("real").select("chrom", "start", "end", "name"))}
    return Demo("Peaks with 25 qPCR results", files, params, truth)
