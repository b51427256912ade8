"""Peaks of four marks in two cell types, drawn from five planted states."""

import numpy as np

from analysis.engine.demo import Demo
from analysis.methods.simulation import grid, regions_text, segmentation

MARKS = ("H3K4me3", "H3K27ac", "H3K36me3", "H3K27me3")
STATES = {
    "Promoter": (0.95, 0.85, 0.02, 0.02),
    "Enhancer": (0.05, 0.85, 0.05, 0.01),
    "Transcribed": (0.01, 0.03, 0.8, 0.01),
    "Repressed": (0.02, 0.01, 0.01, 0.75),
    "Quiescent": (0.003, 0.003, 0.003, 0.003),
}
MEAN_BINS = np.array([8, 6, 40, 30, 80])
SAMPLES = ("liver", "lung")


def demo(rng: np.random.Generator) -> Demo:
    rows, emissions = grid(200), np.array(list(STATES.values()))
    files, truth, tracks = {}, {}, []
    for sample in SAMPLES:
        runs = rng.integers(len(STATES), size=rows.height)
        states = np.repeat(runs, rng.geometric(1 / MEAN_BINS[runs]))[: rows.height]
        for mark, chances in zip(MARKS, emissions.T, strict=True):
            name = f"simulated_{sample}_{mark}.bed"
            files[name] = regions_text(rows.with_columns(present=rng.random(rows.height) < chances[states]), "present")
            tracks.append(f"{name}::sample={sample},name={sample}_{mark}")
        truth[f"truth_{sample}_states.bed"] = segmentation(rows, list(STATES), states)
        if sample == SAMPLES[0]:
            files["simulated_islands.bed"] = regions_text(rows.with_columns(island=states == 0), "island")
    params = {"tracks": tracks, "states": len(STATES), "annotations": ["simulated_islands.bed"]}
    return Demo("Four marks in two cell types", files, params, truth)
