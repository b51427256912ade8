"""A fitted tree as a table, in the features' own units."""

import numpy as np
import polars as pl

from analysis.stats.trees import Tree
from attributes.track import Floats

SCHEMA = {
    "node": pl.Int64,
    "parent": pl.Int64,
    "feature": pl.String,
    "side": pl.String,
    "cutoff": pl.Float64,
    "with_missing": pl.Boolean,
    "regions": pl.Int64,
    "positives": pl.Int64,
    "leaf": pl.Boolean,
}


def tree_table(tree: Tree, names: list[str], values: Floats, x: np.ndarray, y: np.ndarray) -> pl.DataFrame:
    """One row per node: the condition that leads to it from its parent, and the labelled regions that get there.

    `values` are the labelled regions' features, and `x` their ranks.
    """
    nodes, found = tree.nodes, []
    waiting: list[tuple[int, np.ndarray, tuple]] = [(0, np.arange(len(y)), (None,) * 5)]
    while waiting:
        node, rows, condition = waiting.pop()
        is_leaf = bool(nodes.children_left[node] < 0)
        found.append((int(node), *condition, len(rows), int(y[rows].sum()), is_leaf))
        if is_leaf:
            continue
        feature = nodes.feature[node]
        own, missing = values[rows, feature], np.isnan(x[rows, feature])
        low = x[rows, feature] <= np.float64(nodes.threshold[node])
        high = ~low & ~missing
        # Without a cutoff, the split is of the regions that have a value from those that lack one.
        cutoff = between(own[low].max(), own[high].min()) if low.any() and high.any() else None
        to_left = bool(nodes.missing_go_to_left[node])
        for child, side, taken, gets_missing in (
            (nodes.children_right[node], "high", high, not to_left),
            (nodes.children_left[node], "low", low, to_left),
        ):
            condition = (int(node), names[feature], side, cutoff, bool(gets_missing and missing.any()))
            waiting.append((child, rows[taken | (missing & gets_missing)], condition))
    return pl.DataFrame(found, SCHEMA, orient="row")


def between(low: float, high: float) -> float:
    """A number of few digits that is at least `low` and less than `high`."""
    if high - low == 1:
        return float(low)
    middle = low / 2 + high / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return next((cutoff for cutoff in rounded if low <= cutoff < high), float(low))
