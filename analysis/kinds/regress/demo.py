"""A target made from two marks and some sites, by a rule that a few places reverse. A third mark plays no part."""

import numpy as np
import polars as pl

from analysis.demo import Demo, grid, smooth_noise, text_of

STEP = 1_000
PLANTED = 4
PLANTED_ROWS = 60


def simulate(rng: np.random.Generator, prefix: str) -> tuple[pl.DataFrame, dict[str, str]]:
    """Rows with the columns `rule` and `noise`, whose sum makes a target, and the files of the features."""
    rows = grid(STEP)
    activating, repressing, unrelated = (smooth_noise(rows.height, 2, rng) for _ in range(3))
    sites = rng.random(rows.height) < 0.1
    marks = {"activating": activating, "repressing": repressing, "unrelated": unrelated}
    files = {
        f"simulated_{prefix}_{name}.bedGraph": text_of(rows.with_columns(value=np.exp(0.4 * values)))
        for name, values in marks.items()
    }
    files[f"simulated_{prefix}_sites.bed"] = text_of(rows.filter(sites))
    rule = 0.5 * activating - 0.25 * repressing + 0.5 * sites * (activating > 0)
    return rows.with_columns(rule=rule, noise=0.15 * rng.standard_normal(rows.height)), files


def as_target(rows: pl.DataFrame) -> str:
    return text_of(rows.select("chrom", "start", "end", value=(1 + pl.col("rule") + pl.col("noise")).exp()))


def demo(rng: np.random.Generator) -> Demo:
    rows, features = simulate(rng, "regress")
    firsts = np.arange(PLANTED) * (rows.height // PLANTED) + rng.integers(100, 400, PLANTED)
    sign = np.ones(rows.height)
    for first in firsts:
        sign[first : first + PLANTED_ROWS] = -1
    target = "simulated_regress_target.bedGraph"
    files = {target: as_target(rows.with_columns(pl.col("rule") * sign)), **features}
    planted = rows[firsts].select("chrom", "start", end=pl.col("start") + STEP * PLANTED_ROWS)
    params = {"target": target, "features": list(features), "methods": ["linear", "ridge", "lasso", "trees"]}
    return Demo("A track from four others", files, params, {"truth_prediction_fails.bed": text_of(planted)})
