"""Two families of samples. Weak enhancers come and go, and in a few planted regions every sample differs."""

import numpy as np
import polars as pl

from analysis.engine.demo import Demo
from analysis.methods.simulation import grid, segmentation, text_of

# Share of segments, mean length in units, the state that it trades places with, and how often.
STATES = {
    "1_TssA": (0.07, 6, "2_TssAFlnk", 0.04),
    "2_TssAFlnk": (0.07, 4, "1_TssA", 0.2),
    "4_Tx": (0.1, 40, "5_TxWk", 0.1),
    "5_TxWk": (0.16, 40, "4_Tx", 0.15),
    "7_Enh": (0.2, 5, "15_Quies", 0.35),
    "9_Het": (0.05, 20, "15_Quies", 0.2),
    "13_ReprPC": (0.08, 25, "15_Quies", 0.2),
    "15_Quies": (0.27, 90, "5_TxWk", 0.03),
}
FAMILIES = ("blood", "brain")
PLANTED = 6
PLANTED_UNITS = 10


def demo(rng: np.random.Generator) -> Demo:
    units, labels = grid(200), list(STATES)
    shares, lengths, partners, rates = map(np.array, zip(*STATES.values(), strict=True))
    partners = np.array([labels.index(partner) for partner in partners])
    template = rng.choice(len(labels), units.height, p=shares)
    segment_of = np.repeat(np.arange(units.height), rng.geometric(1 / lengths[template]))[: units.height]
    firsts = np.arange(PLANTED) * (units.height // PLANTED) + rng.integers(200, 800, PLANTED)

    def varied(states: np.ndarray) -> np.ndarray:
        return np.where(rng.random(len(states)) < rates[states], partners[states], states)

    files: dict[str, str] = {}
    for family in FAMILIES:
        shared = varied(template)
        for member in range(1, len(labels) // len(FAMILIES) + 1):
            states = varied(shared)[segment_of]
            states[firsts[:, None] + np.arange(PLANTED_UNITS)] = len(files)
            files[f"simulated_states_{family}_{member}.bed"] = segmentation(units, labels, states)
    planted = units[firsts].with_columns(end=pl.col("start") + 200 * PLANTED_UNITS)
    truth = {"truth_every_sample_differs.bed": text_of(planted)}
    return Demo("Eight chromatin-state maps", files, {"segmentations": list(files)}, truth)
