"""Growing one decision tree for two classes by Gini impurity, and sending rows down it.

It finds the splits that scikit-learn finds, which takes a second to import and sorts anew at every node.
`x` has shape (rows, features), and holds ranks or NaN.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from attributes.compiler import kernel
from attributes.track import Floats, Ints

MISSING = 2**30
"""The rank that stands for NaN."""
BOTH = -1
RANK_SHIFT = 32
"""A key has a row's rank above this bit. Below it are the row's place in the sample, and last its class."""


class Nodes(NamedTuple):
    """The root comes first. A leaf's feature is -1."""

    feature: Ints
    threshold: Floats
    low: Ints
    """The child that takes the rows up to the threshold. The next node takes those above it."""
    missing: Ints
    """The child that takes the rows that lack the feature. BOTH where the tree learnt from no such row."""
    rows: Ints
    positives: Ints


def grown(x: np.ndarray, y: np.ndarray, sample: Ints, leaf: int, tried: int, rng: Generator) -> Nodes:
    """A tree on a sample of the rows, with `leaf` or more in a leaf. Each split is the best of `tried` features."""
    keys = keys_of(x, y, sample)
    keys.sort()
    turns = rng.permuted(np.tile(np.arange(x.shape[1]), (len(sample) // leaf + 1, 1)), axis=1)
    return split_all(keys, leaf, tried, turns)


@kernel
def keys_of(x: np.ndarray, y: np.ndarray, sample: Ints) -> Ints:
    keys = np.empty((x.shape[1], len(sample)), np.int64)
    for place, row in enumerate(sample):
        for feature in range(x.shape[1]):
            rank = MISSING if np.isnan(x[row, feature]) else int(x[row, feature])
            keys[feature, place] = rank << RANK_SHIFT | place << 1 | y[row]
    return keys


@kernel
def split_all(keys: Ints, leaf: int, tried: int, turns: Ints) -> Nodes:
    """`keys` are sorted for each feature, and stay so within each node. `turns` has orders of the features."""
    most = 2 * len(turns)
    feature, low, missing = np.full((3, most), -1)
    firsts, rows, positives = np.zeros((3, most), np.int64)
    threshold = np.zeros(most)
    goes_low, spare = np.empty(keys.shape[1], np.int64), np.empty(keys.shape[1] + 1, np.int64)
    rows[0], positives[0] = keys.shape[1], (keys[0] & 1).sum()
    node, count, turn = 0, 1, 0
    while node < count:
        first, stop = firsts[node], firsts[node] + rows[node]
        best, missing_low, varying = 0.0, False, 0
        if rows[node] >= 2 * leaf and 0 < positives[node] < rows[node]:
            for looked_at, candidate in enumerate(turns[turn]):
                if looked_at >= tried and varying:
                    break
                if keys[candidate, first] >> RANK_SHIFT != keys[candidate, stop - 1] >> RANK_SHIFT:
                    varying += 1
                    purity, cut, is_low = best_cut(keys[candidate, first:stop], positives[node], leaf)
                    if purity > best:
                        best, feature[node], threshold[node], missing_low = purity, candidate, cut, is_low
            turn += 1
        if best:
            any_missing = keys[feature[node], stop - 1] >> RANK_SHIFT == MISSING
            for key in keys[feature[node], first:stop]:
                rank = key >> RANK_SHIFT
                is_low = missing_low if rank == MISSING else rank <= threshold[node]
                goes_low[place_of(key)] = is_low
                rows[count + 1 - is_low] += 1
                positives[count + 1 - is_low] += key & 1
            if max(rows[count], rows[count + 1]) >= 2 * leaf:
                for each in range(len(keys)):
                    partition(keys[each, first:stop], goes_low, spare)
            firsts[count], firsts[count + 1] = first, first + rows[count]
            low[node], missing[node] = count, count + 1 - missing_low if any_missing else BOTH
            count += 2
        node += 1
    return Nodes(feature[:count], threshold[:count], low[:count], missing[:count], rows[:count], positives[:count])


@kernel
def place_of(key: int) -> np.uint64:
    return np.uint64(key & (2**RANK_SHIFT - 1)) >> np.uint64(1)


@kernel
def partition(keys: Ints, goes_low: Ints, spare: Ints) -> None:
    """Move the rows that go low to the front, keeping the order on both sides."""
    lows = highs = np.uint64(0)
    for i in range(len(keys)):
        key, is_low = keys[i], np.uint64(goes_low[place_of(keys[i])])
        keys[lows] = spare[highs] = key
        lows, highs = lows + is_low, highs + (np.uint64(1) - is_low)
    for i in range(highs):
        keys[lows + i] = spare[i]


@kernel
def best_cut(keys: Ints, positives: int, leaf: int) -> tuple[float, float, bool]:
    """The best split on one feature: its purity, or 0 if there is none; its threshold; whether missing rows go low."""
    known, missing_positives = len(keys), 0
    while keys[known - 1] >> RANK_SHIFT == MISSING:
        known -= 1
        missing_positives += keys[known] & 1
    best, threshold, missing_low = 0.0, 0.0, False
    for missing in range(2 if known < len(keys) else 1):
        added, low_positives = missing * (len(keys) - known), missing * missing_positives
        for last in range(min(known - missing, len(keys) - leaf - added)):
            low_positives += keys[last] & 1
            rank, following, lows = keys[last] >> RANK_SHIFT, keys[last + 1] >> RANK_SHIFT, last + 1 + added
            if rank != following and lows >= leaf:
                purity = low_positives**2 / lows + (positives - low_positives) ** 2 / (len(keys) - lows)
                if purity > best:
                    best, threshold = purity, np.inf if following == MISSING else (rank + following) / 2
                    missing_low = missing == 1
    return best, threshold, missing_low


@kernel
def chances_of(nodes: Nodes, probabilities: Floats, x: np.ndarray) -> Floats:
    """Each row's leaf's probability. A row that goes BOTH ways is shared as the training rows were, as in C4.5."""
    chances = np.zeros(len(x))
    others, shares = np.empty(len(probabilities), np.int64), np.empty(len(probabilities))
    for row in range(len(x)):
        others[0], shares[0], waiting = 0, 1.0, 1
        while waiting:
            waiting -= 1
            node, share = others[waiting], shares[waiting]
            while nodes.feature[node] >= 0:
                value, low = x[row, nodes.feature[node]], nodes.low[node]
                if not np.isnan(value):
                    node = low + (value > nodes.threshold[node])
                elif nodes.missing[node] != BOTH:
                    node = nodes.missing[node]
                else:
                    others[waiting], shares[waiting] = low + 1, share * nodes.rows[low + 1] / nodes.rows[node]
                    node, share, waiting = low, share - shares[waiting], waiting + 1
            chances[row] += share * probabilities[node]
    return chances
