"""Three ChIP samples of each group, in unequal depths. The treatment raises some peaks and lowers others."""

import numpy as np
import polars as pl

from analysis.engine.demo import Demo
from analysis.methods.simulation import grid, text_of

STEP, PEAKS, CHANGED = 500, 480, 60
SHAPE = np.array([0.35, 1, 0.35])


def demo(rng: np.random.Generator) -> Demo:
    rows = grid(STEP)
    spacing = rows.height // PEAKS
    firsts = np.arange(PEAKS) * spacing + rng.integers(2, spacing - 6, PEAKS)
    heights, effects = rng.lognormal(4, 0.5, PEAKS), np.zeros(PEAKS)
    changed = np.sort(rng.choice(PEAKS, CHANGED, replace=False))
    effects[changed] = rng.choice([-1, 1], CHANGED) * rng.uniform(2, 3, CHANGED)
    files = {}
    for group, side in (("treated", 0.5), ("untreated", -0.5)):
        for replicate in (1, 2, 3):
            rates = np.full(rows.height, 2.0)
            own = heights * 2 ** (side * effects) * rng.lognormal(0, 0.12, PEAKS)
            rates[firsts[:, None] + np.arange(len(SHAPE))] += own[:, None] * SHAPE
            reads = rng.poisson(rates * rng.uniform(0.6, 1.6))
            files[f"simulated_{group}_rep{replicate}.bedGraph"] = text_of(rows.with_columns(value=reads))
    higher = pl.Series(np.where(effects[changed] > 0, "treated", "untreated"))
    truth = rows[firsts[changed]].with_columns(end=pl.col("start") + STEP * len(SHAPE), higher=higher)
    params = {"tracks": list(files), "groups": ["treated", "untreated"]}
    return Demo("Treated against untreated", files, params, {"truth_treatment_changes.bed": text_of(truth)})
