"""A signal like segment's, before anything has been validated."""

import numpy as np

from analysis.engine.demo import Demo
from analysis.methods.simulation import regions_text, text_of, tiling_array

SIGNAL = "simulated_unvalidated.bedGraph"


def demo(rng: np.random.Generator) -> Demo:
    rows = tiling_array(rng)
    files = {SIGNAL: text_of(rows.drop("active"))}
    truth = {"truth_unvalidated_active.bed": regions_text(rows, "active")}
    return Demo("A tiling array without labels", files, {"signal": SIGNAL}, truth)
