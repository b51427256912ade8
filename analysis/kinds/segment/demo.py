"""A noisy signal with planted active regions, a fifth of which has been validated."""

import numpy as np
import polars as pl

from analysis.engine.demo import Demo
from analysis.methods.simulation import TILE, regions_text, text_of, tiling_array

SIGNAL = "simulated_tiling.bedGraph"
EXAMINED_ROWS = 100


def demo(rng: np.random.Generator) -> Demo:
    rows = tiling_array(rng).with_columns(examined=pl.col("start") // (TILE * EXAMINED_ROWS) % 5 == 0)
    rows = rows.with_columns(validated=pl.col("active") & pl.col("examined"))
    files = {
        SIGNAL: text_of(rows.select("chrom", "start", "end", "value")),
        "simulated_tiling_active.bed": regions_text(rows, "validated"),
        "simulated_tiling_examined.bed": regions_text(rows, "examined"),
    }
    params = dict(zip(("signal", "positive", "labelled"), files, strict=True))
    return Demo(
        "A partly validated tiling array", files, params, {"truth_tiling_active.bed": regions_text(rows, "active")}
    )
