"""Three marks that share a profile, two of which part ways in a few planted regions."""

import numpy as np
import polars as pl

from analysis.engine.demo import Demo
from analysis.methods.simulation import grid, smooth_noise, text_of

PLANTED = 8
PLANTED_ROWS = 100


def demo(rng: np.random.Generator) -> Demo:
    rows = grid(200)
    shared, *noise = (smooth_noise(rows.height, 2, rng) for _ in range(4))
    firsts = np.arange(PLANTED) * (rows.height // PLANTED) + rng.integers(200, 800, PLANTED)
    sign = np.ones(rows.height)
    for first in firsts:
        sign[first : first + PLANTED_ROWS] = -1
    profiles = {
        "a": 0.9 * shared + 0.44 * noise[0],
        "b": 0.9 * sign * shared + 0.44 * noise[1],
        "c": 0.4 * shared + 0.92 * noise[2],
    }
    files = {
        f"simulated_mark_{name}.bedGraph": text_of(rows.with_columns(value=np.exp(1 + 0.5 * profile)))
        for name, profile in profiles.items()
    }
    planted = rows[firsts].with_columns(end=pl.col("start") + 200 * PLANTED_ROWS)
    return Demo("Three marks", files, {"tracks": list(files)}, {"truth_a_and_b_disagree.bed": text_of(planted)})
