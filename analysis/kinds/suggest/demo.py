"""A signal like segment's, before anything has been validated."""

import numpy as np

from analysis.demo import Demo, text_of
from analysis.kinds.segment.demo import planted, regions_text

SIGNAL = "simulated_unvalidated.bedGraph"


def demo(rng: np.random.Generator) -> Demo:
    rows = planted(rng)
    files = {SIGNAL: text_of(rows.drop("active"))}
    truth = {"truth_unvalidated_active.bed": regions_text(rows, "active")}
    return Demo("A tiling array without labels", files, {"signal": SIGNAL}, truth)
