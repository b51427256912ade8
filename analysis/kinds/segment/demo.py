"""A noisy signal with planted active regions, a fifth of which has been validated."""

import numpy as np
import polars as pl

from analysis.demo import Demo, grid, text_of

SIGNAL = "simulated_tiling.bedGraph"
STEP = 200
EXAMINED_ROWS = 100


def planted(rng: np.random.Generator) -> pl.DataFrame:
    """Rows with a value, and whether each is active."""
    rows = grid(STEP)
    lengths = np.column_stack([10 + rng.geometric(1 / 70, rows.height), 4 + rng.poisson(8, rows.height)]).ravel()
    active = np.searchsorted(np.cumsum(lengths), np.arange(rows.height), "right") % 2 == 1
    return rows.with_columns(value=rng.normal(1.4 * active, 1 + 0.2 * active), active=active)


def regions_text(rows: pl.DataFrame, column: str) -> str:
    runs = rows.with_columns(run=pl.col(column).rle_id()).filter(column).group_by("chrom", "run", maintain_order=True)
    return text_of(runs.agg(pl.col("start").min(), pl.col("end").max()).drop("run"))


def demo(rng: np.random.Generator) -> Demo:
    rows = planted(rng).with_columns(examined=pl.col("start") // (STEP * EXAMINED_ROWS) % 5 == 0)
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
