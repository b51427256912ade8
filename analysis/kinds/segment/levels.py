"""Whether a signal's values lie where a model expects it. If not, its calls flood or dry up."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from analysis.kinds.segment.labels import INACTIVE
from analysis.kinds.segment.learn import Examples
from analysis.kinds.segment.model import Trained, cell_counts
from analysis.methods.series import Series
from analysis.stats import densities
from attributes.track import Floats

FLOORS = [0.1, 0.3]
"""Both of these quantiles must move. Unmappable stretches move only the first, and more active regions the second."""
LEAST_VALUES, MOST_VALUES = 500, 200_000
OF_THE_WAY, DEVIATIONS = 0.25, 0.75
"""A move counts if it is so much of the way between the states, and so many deviations of the inactive one."""
FARTHEST_SCALE = 2
FARTHEST_DEPTH, LEAST_COUNTS = 1.7, 500
"""Twice the depth doubles the ones per zero. Ten times the active bins raise them by about half."""
SHARES, LEAST_NONZERO = (0.1, 0.5, 0.9), 20


def quantiles(levels: Floats, shares: Sequence[float], weights: Sequence[float] | Floats) -> Floats:
    """Of a model's cells, each of which has a level and a weight."""
    return np.quantile(levels, shares, weights=weights, method="inverted_cdf")


def drift(model: Trained, values: Floats, expected: list[float]) -> int:
    """1 if the background has moved toward the active state, -1 if away, or else 0. `expected` is a share by cell."""
    if len(values) < LEAST_VALUES:
        return 0
    edges, sign = np.array(model.edges), 1 if model.direction == "high" else -1
    levels = sign * (edges[:-1] + edges[1:]) / 2
    low, inactive, high = quantiles(levels, [0.16, 0.5, 0.84], model.emissions[0])
    way = quantiles(levels, [0.5], model.emissions[1])[0] - inactive
    moved = np.quantile(sign * values[:: len(values) // MOST_VALUES + 1], FLOORS) - quantiles(levels, FLOORS, expected)
    least = max(OF_THE_WAY * abs(way), DEVIATIONS * (high - low) / 2) + np.median(np.diff(edges))
    return int(moved.min() > least) - int(moved.max() < -least)


def drifts_by_chromosome(model: Trained, examples: Examples) -> dict[str, int]:
    """Against the inactive labels, on which the model was tested. Copy number moves whole chromosomes so.

    Where even the labels' own chromosomes are mostly active, the low quantiles are no background, and a chromosome
    has only gained if it lies above those too.
    """
    series = examples.series
    spans = [slice(*span) for span in pairwise([0, *np.cumsum(series.axis.counts(series.starts)).tolist()])]
    found = {
        chrom: drift(model, series.values[span], model.emissions[0])
        for chrom, span in zip(series.axis.chroms, spans, strict=True)
    }
    if 1 in found.values():
        labelled = [examples.symbols[span] for span in spans if (examples.labels[span] == INACTIVE).any()]
        usual = cell_counts(np.concatenate(labelled), len(model.overall)) if labelled else np.array(model.overall)
        if densities.mixture_share(usual / usual.sum(), *np.array(model.emissions[:2])) > 0.5:
            for chrom, span in zip(series.axis.chroms, spans, strict=True):
                if found[chrom] == 1 and drift(model, series.values[span], usual.tolist()) < 1:
                    found[chrom] = 0
    return {chrom: side for chrom, side in found.items() if side}


def has_other_depth(model: Trained, series: Series) -> bool:
    """Sparse counts have the same quantiles at any depth. Their ones per zero are the background's rate."""
    values = series.values[:: len(series) // 1_000_000 + 1]
    if model.direction != "high" or values.min() < 0 or (values != values.round()).any():
        return False
    cells = len(model.overall)
    zero, one = (cell_counts(model.symbols(np.array([count])), cells).argmax() for count in (0.0, 1.0))
    seen = cell_counts(model.symbols(values), cells)
    if zero == one or min(seen[zero], seen[one]) < LEAST_COUNTS or not 0 < model.overall[one] < model.overall[zero]:
        return False
    ratio = seen[one] / seen[zero] / (model.overall[one] / model.overall[zero])
    return not 1 / FARTHEST_DEPTH <= ratio <= FARTHEST_DEPTH


def is_on_another_scale(model: Trained, series: Series) -> bool:
    """Whether the values other than 0 are, low and high alike, over twice or under half the training's; or shifted.

    Another share of active regions moves only the high ones, and is no reason to refuse.
    """
    edges = np.array(model.edges)
    weights = np.where((edges[:-1] <= 0) & (edges[1:] > 0), 0, model.overall)
    values = series.values[:: len(series) // 1_000_000 + 1]
    values = values[values != 0]
    if len(values) < LEAST_NONZERO or not weights.any():
        return False
    middles = (edges[:-1] + edges[1:]) / 2
    ratios = np.quantile(np.abs(values), SHARES) / quantiles(np.abs(middles), SHARES, weights)
    low, middle, high = quantiles(middles, SHARES, weights)
    is_shifted = abs(np.median(values) - middle) > 2 * (high - low) + np.median(np.diff(edges))
    return bool(ratios.min() > FARTHEST_SCALE or ratios.max() < 1 / FARTHEST_SCALE or is_shifted)
