"""Whether a signal's background lies where a model expects it. If not, its calls flood or dry up."""

from itertools import pairwise

import numpy as np

from analysis.kinds.segment.model import Trained
from analysis.methods.series import Series
from attributes.track import Floats

FLOORS = [0.1, 0.3]
"""Both of these quantiles must move. Unmappable stretches move only the first, and more active regions the second."""
LEAST_VALUES, MOST_VALUES = 500, 200_000
OF_THE_WAY, DEVIATIONS = 0.25, 0.75
"""A move counts if it is so much of the way between the states, and so many deviations of the inactive one."""


def drift(model: Trained, values: Floats, expected: list[float]) -> int:
    """1 if the background has moved toward the active state, -1 if away, or else 0. `expected` is a share by cell."""
    if len(values) < LEAST_VALUES:
        return 0
    edges, sign = np.array(model.edges), 1 if model.direction == "high" else -1

    def quantiles(shares: list[float], weights: list[float]) -> Floats:
        return np.quantile(sign * (edges[:-1] + edges[1:]) / 2, shares, weights=weights, method="inverted_cdf")

    low, inactive, high = quantiles([0.16, 0.5, 0.84], model.emissions[0])
    way = quantiles([0.5], model.emissions[1])[0] - inactive
    moved = np.quantile(sign * values[:: len(values) // MOST_VALUES + 1], FLOORS) - quantiles(FLOORS, expected)
    least = max(OF_THE_WAY * abs(way), DEVIATIONS * (high - low) / 2) + np.median(np.diff(edges))
    return int(moved.min() > least) - int(moved.max() < -least)


def drifts_by_chromosome(model: Trained, series: Series) -> dict[str, int]:
    """Against the inactive labels, on which the model was tested. Copy number moves whole chromosomes so."""
    spans = pairwise([0, *np.cumsum(series.axis.counts(series.starts)).tolist()])
    found = (drift(model, series.values[first:stop], model.emissions[0]) for first, stop in spans)
    return {chrom: side for chrom, side in zip(series.axis.chroms, found, strict=True) if side}
