"""A target made from two marks and some sites, by a rule that a few places reverse. A third mark plays no part."""

import numpy as np
import polars as pl

from analysis.engine.demo import Demo
from analysis.methods.simulation import REGRESSION_STEP, as_target, regression_inputs, text_of

PLANTED = 4
PLANTED_ROWS = 60


def demo(rng: np.random.Generator) -> Demo:
    rows, features = regression_inputs(rng, "regress")
    firsts = np.arange(PLANTED) * (rows.height // PLANTED) + rng.integers(100, 400, PLANTED)
    sign = np.ones(rows.height)
    for first in firsts:
        sign[first : first + PLANTED_ROWS] = -1
    target = "simulated_regress_target.bedGraph"
    files = {target: as_target(rows.with_columns(pl.col("rule") * sign)), **features}
    planted = rows[firsts].select("chrom", "start", end=pl.col("start") + REGRESSION_STEP * PLANTED_ROWS)
    params = {"target": target, "features": list(features), "methods": ["linear", "ridge", "lasso", "trees"]}
    return Demo("A track from four others", files, params, {"truth_prediction_fails.bed": text_of(planted)})
