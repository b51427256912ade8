"""Three ChIP samples of each group, in unequal depths. The treatment raises some peaks and lowers others."""

import numpy as np
import polars as pl

from analysis.engine.demo import Demo
from analysis.methods.simulation import chip_replicates, grid, text_of

STEP, PEAKS, CHANGED = 500, 480, 60
GROUPS = ["treated", "untreated"]
SHAPE = np.array([0.35, 1, 0.35])


def demo(rng: np.random.Generator) -> Demo:
    rows = grid(STEP)
    spacing = rows.height // PEAKS
    firsts = np.arange(PEAKS) * spacing + rng.integers(2, spacing - 6, PEAKS)
    heights, effects = rng.lognormal(4, 0.5, PEAKS), np.zeros(PEAKS)
    changed = np.sort(rng.choice(PEAKS, CHANGED, replace=False))
    effects[changed] = rng.choice([-1, 1], CHANGED) * rng.uniform(2, 3, CHANGED)
    files = {
        f"simulated_{group}_rep{replicate}.bedGraph": text_of(rows.with_columns(value=reads))
        for group, replicate, reads in chip_replicates(rng, rows.height, firsts, SHAPE, heights, effects, GROUPS)
    }
    higher = pl.Series(np.where(effects[changed] > 0, "treated", "untreated"))
    truth = rows[firsts[changed]].with_columns(end=pl.col("start") + STEP * len(SHAPE), higher=higher)
    params = {"tracks": list(files), "groups": GROUPS}
    return Demo("Treated against untreated", files, params, {"truth_treatment_changes.bed": text_of(truth)})
