"""Genes of two kinds: active ones have H3K4me3 after their start and lose their methylation there."""

import numpy as np
import polars as pl

from analysis.engine.demo import Demo
from analysis.methods.simulation import SIZES, grid, text_of

GENES, MARK, METHYLATION = (f"simulated_promoter_{name}" for name in ("genes.bed", "H3K4me3.bedGraph", "CpGs.bedGraph"))
SPACING, STEP = 24_000, 200
PEAK_AT, PEAK_WIDTH = 400, 500


def demo(rng: np.random.Generator) -> Demo:
    genes = grid(SPACING).filter(pl.col("end") <= pl.col("chrom").replace_strict(SIZES))
    count = genes.height
    starts, lengths = genes["start"] + rng.integers(5_000, 9_000, count), rng.integers(4_000, 10_000, count)
    signs, strengths = rng.choice([1, -1], count), np.where(rng.random(count) < 0.6, rng.lognormal(2.3, 0.3, count), 0)
    genes = genes.with_columns(
        start=starts,
        end=starts + lengths,
        name=pl.format("gene{}", pl.int_range(1, count + 1)),
        score=0,
        strand=pl.Series(np.where(signs > 0, "+", "-")),
    )
    sites = genes.select(
        "chrom", site=pl.Series(np.where(signs > 0, starts, starts + lengths)), sign=signs, strength=strengths
    )
    rows = grid(STEP).join_asof(
        sites, left_on="start", right_on="site", by="chrom", strategy="nearest", check_sortedness=False
    )
    position = ((rows["start"] + STEP / 2 - rows["site"]) * rows["sign"]).to_numpy()
    strength, places = rows["strength"].to_numpy(), rows.select("chrom", "start", "end")
    mark = rng.poisson(2 + 2 * strength * np.exp(-0.5 * ((position - PEAK_AT) / PEAK_WIDTH) ** 2))
    level = 0.8 - 0.75 * (strength > 0) * np.exp(-((position / 800) ** 4))
    at = pl.col("start") + rng.integers(STEP - 1, size=rows.height)
    cpgs = places.with_columns(start=at, end=at + 1, value=rng.binomial(20, level) / 20).filter(
        rng.random(rows.height) < 0.8
    )
    files = {GENES: text_of(genes), MARK: text_of(places.with_columns(value=mark)), METHYLATION: text_of(cpgs)}
    params = {"tracks": [MARK, METHYLATION], "regions": [GENES], "bin_size": 100, "clusters": 2}
    truth = {"truth_promoter_active.bed": text_of(genes.filter(strengths > 0))}
    return Demo("Two marks at the starts of genes", files, params, truth)
