"""A fitted tree as a table, in the features' own units."""

import numpy as np
import polars as pl

from analysis.kinds.prioritize.outputs import Node
from analysis.stats.trees import Tree
from attributes.track import Floats


def tree_table(tree: Tree, names: list[str], values: Floats, x: np.ndarray, y: np.ndarray) -> pl.DataFrame:
    """One row per node: the condition that leads to it from its parent, and the labelled regions that get there.

    `values` are the labelled regions' features, and `x` their ranks.
    """
    found = []
    waiting: list[tuple[int, np.ndarray, tuple]] = [(0, np.arange(len(y)), (None,) * 5)]
    while waiting:
        node, rows, condition = waiting.pop()
        fork = tree.fork(node)
        found.append((node, *condition, len(rows), int(y[rows].sum()), fork is None))
        if fork is None:
            continue
        feature, ranks = values[rows, fork.feature], x[rows, fork.feature].astype(np.float64)
        low, high, missing = ranks <= fork.threshold, ranks > fork.threshold, np.isnan(ranks)
        # Without a cutoff, the split is of the regions that have a value from those that lack one.
        cutoff = between(feature[low].max(), feature[high].min()) if low.any() and high.any() else None
        for child, side, taken in ((fork.high, "high", high), (fork.low, "low", low)):
            lacking = missing & (child == fork.missing)
            condition = (node, names[fork.feature], side, cutoff, bool(lacking.any()))
            waiting.append((child, rows[taken | lacking], condition))
    return pl.DataFrame(found, Node.__annotations__, orient="row")


def between(low: float, high: float) -> float:
    """A number of few digits that is at least `low` and less than `high`."""
    if high - low == 1:
        return float(low)
    middle = low / 2 + high / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return next((cutoff for cutoff in rounded if low <= cutoff < high), float(low))
