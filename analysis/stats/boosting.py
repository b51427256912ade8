"""scikit-learn's gradient-boosted trees, with results that do not depend on the number of cores."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import ThreadpoolController

from analysis.stats.scaling import Scaled, Scaler
from attributes.track import Floats

TREES, LEAVES, LEARNING_RATE, LEAF_ROWS = 100, 31, 0.1, 20


@cache
def openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


@dataclass(frozen=True)
class Trees:
    """Each call keeps to its own thread: OpenMP would add in an order that depends on the number of cores."""

    boosted: HistGradientBoostingRegressor

    def predict(self, x: Floats) -> Floats:
        with openmp().limit(limits=1):
            return self.boosted.predict(np.ascontiguousarray(x))


def fit_trees(x: Floats, y: Floats, rng: np.random.Generator) -> Scaled[Trees]:
    scaler = Scaler.of(x, y)
    boosted = HistGradientBoostingRegressor(
        max_iter=TREES,
        max_leaf_nodes=LEAVES,
        learning_rate=LEARNING_RATE,
        min_samples_leaf=min(LEAF_ROWS, max(len(y) // 10, 2)),
        early_stopping=False,  # It would judge by random rows, whose neighbours it trains on.
        random_state=int(rng.integers(2**31)),
    )
    with openmp().limit(limits=1):
        return Scaled(scaler, Trees(boosted.fit(scaler.features(x), scaler.target(y))))
