"""A target with stretches cut out of it, and features that go on through them."""

import numpy as np

from analysis.engine.demo import Demo
from analysis.methods.simulation import as_target, regression_inputs

GAP_ROWS = 50


def demo(rng: np.random.Generator) -> Demo:
    rows, features = regression_inputs(rng, "predict")
    hidden = np.repeat(rng.random(rows.height // GAP_ROWS) < 0.2, GAP_ROWS)
    target = "simulated_predict_target.bedGraph"
    params = {"target": target, "features": list(features), "methods": ["linear", "trees"]}
    truth = {"truth_hidden_values.bedGraph": as_target(rows.filter(hidden))}
    return Demo("A track with gaps", {target: as_target(rows.filter(~hidden)), **features}, params, truth)
