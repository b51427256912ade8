"""Binding sites that favour promoters. A partner factor and a mark go with them; other tracks only seem to."""

import numpy as np
import polars as pl

from analysis.engine.demo import Demo
from analysis.methods.simulation import SIZES, grid, smooth_noise, text_of

SITES, GENES, STEP = 240, 360, 1_000


def demo(rng: np.random.Generator) -> Demo:
    bins = grid(STEP).filter(pl.col("start") > 0, pl.col("end") < pl.col("chrom").replace_strict(SIZES))

    def anywhere(count: int) -> pl.DataFrame:
        return around(bins[rng.choice(bins.height, count, replace=False)], 1, 150)

    def around(rows: pl.DataFrame, length: int, spread: int) -> pl.DataFrame:
        middle = (pl.col("start") + pl.col("end")) // 2 + rng.integers(-spread, spread + 1, rows.height)
        return rows.select("chrom", start=middle - length // 2, end=middle - length // 2 + length).sort(pl.all())

    def some(rows: pl.DataFrame, share: float) -> pl.DataFrame:
        return rows.filter(rng.random(rows.height) < share)

    genes = anywhere(GENES)
    sites = around(pl.concat([some(genes, 0.35), anywhere(SITES // 2)]), 300, 150)
    partner = pl.concat([some(sites, 0.5), anywhere(150)])
    bound = bins.join(
        sites.select("chrom", start=(pl.col("start") + 150) // STEP * STEP, bound=1).unique(),
        ["chrom", "start"],
        "left",
        maintain_order="left",
    )
    mark = np.exp(0.5 * smooth_noise(bins.height, 2, rng) + 0.6 * bound["bound"].fill_null(0).to_numpy())
    tracks = {
        "partner.bed": around(partner, 300, 60),
        "partner_repeat.bed": around(some(partner, 0.8), 300, 60),
        "promoter_factor.bed": around(pl.concat([some(genes, 0.7), anywhere(50)]), 500, 100),
        "unrelated_factor.bed": around(anywhere(500), 500, 0),
        "active_mark.bedGraph": bins.with_columns(value=mark),
        "unrelated_mark.bedGraph": bins.with_columns(value=np.exp(0.5 * smooth_noise(bins.height, 10, rng))),
    }
    named = genes.with_columns(
        name=pl.format("gene{}", pl.int_range(pl.len())), score=0, strand=rng.choice(["+", "-"], GENES)
    )
    files = {f"simulated_library_{name}": text_of(rows) for name, rows in tracks.items()}
    params = {
        "regions": "simulated_bound_sites.bed",
        "features": list(files),
        "annotation": "simulated_gene_starts.bed",
    }
    files |= {"simulated_bound_sites.bed": text_of(sites), "simulated_gene_starts.bed": text_of(named)}
    truth = "higher\tpartner, partner_repeat, active_mark\nexplained by matching\tpromoter_factor\n"
    return Demo("Binding sites against a small library", files, params, {"truth_bound_sites.txt": truth})
