"""Decision trees for two classes, single and bagged.

`x` has shape (rows, features) and comes from `as_ranks`; `y` is true for a positive. Both classes must be present.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from analysis.stats.splitting import Nodes, chances_of, grown
from attributes.track import Floats, Ints

# Rows of each class: more would cost time in proportion and change little.
BAGGED_ROWS = 1_500
SINGLE_ROWS = 10_000
JUDGED_ROWS = 5_000

FEATURES_PER_SPLIT = 16
TUNING_TREES = 16


def as_ranks(values: Floats) -> np.ndarray:
    """Each value's place among its column's distinct values; NaN stays NaN. Trees need only the order."""
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in values.T])
    return np.where(np.isnan(values), np.nan, ranks).astype(np.float32)


def classes(y: np.ndarray) -> tuple[Ints, Ints]:
    return np.flatnonzero(y), np.flatnonzero(~y)


def draw(y: np.ndarray, most: int, rng: Generator) -> Ints:
    """All rows of each class, or `most` of them. Drawing by class keeps a rare one in the sample."""
    return np.concatenate([rows if len(rows) <= most else rng.choice(rows, most, replace=False) for rows in classes(y)])


def bootstraps(y: np.ndarray, most: int, count: int, rng: Generator) -> Ints:
    """Like `draw`, but with replacement, and one sample in each of `count` rows."""
    return np.hstack([rng.choice(rows, (count, min(len(rows), most))) for rows in classes(y)])


def weights_of(y: np.ndarray, most: int) -> tuple[float, float]:
    """How many positives, and how many negatives, one row of `draw` stands for."""
    positives = np.count_nonzero(y)
    return max(positives / most, 1), max((len(y) - positives) / most, 1)


class Fork(NamedTuple):
    """Rows whose feature is at most the threshold go to the node `low`, and others to `high`."""

    feature: int
    threshold: float
    low: int
    high: int
    missing: int
    """Which of the two takes the rows that lack the feature, or `splitting.BOTH`."""


@dataclass(frozen=True)
class Tree:
    nodes: Nodes
    probabilities: Floats
    """Of a positive, at each node."""
    rows: Ints
    """Those that it learnt from."""

    def predict(self, x: np.ndarray) -> Floats:
        return chances_of(self.nodes, self.probabilities, as_rows(x))

    def features(self) -> Ints:
        """Those that it splits on."""
        return np.unique(self.nodes.feature[self.nodes.feature >= 0])

    def fork(self, node: int) -> Fork | None:
        """How a node splits, or None at a leaf. The root is 0."""
        feature, threshold, low, missing, *_ = (column[node].item() for column in self.nodes)
        return None if feature < 0 else Fork(feature, threshold, low, low + 1, missing)


def as_rows(x: np.ndarray) -> np.ndarray:
    """In the one form that the kernels are compiled for."""
    return np.ascontiguousarray(x, np.float32)


def grow(x: np.ndarray, y: np.ndarray, samples: Ints, most: int, leaf: int, tried: int, rng: Generator) -> list[Tree]:
    """A tree for each sample of up to `most` rows a class, with `leaf` rows or more in a leaf.

    Each split is the best among `tried` features.
    """
    x, y, weights = as_rows(x), np.array(y, bool), weights_of(y, most)
    fitted = [grown(x, y, rows, leaf, tried, rng) for rows in samples]
    return [Tree(nodes, probabilities_of(nodes, weights), rows) for nodes, rows in zip(fitted, samples, strict=True)]


def probabilities_of(nodes: Nodes, weights: tuple[float, float]) -> Floats:
    # Every node gets one more row, of the overall mix, so that two positives out of two are no certainty.
    shares = (nodes.positives + nodes.positives[0] / nodes.rows[0]) / (nodes.rows + 1)
    return shares / (shares + (1 - shares) * (weights[1] / weights[0]))


def single(x: np.ndarray, y: np.ndarray, leaf: int, rng: Generator) -> Tree:
    return grow(x, y, draw(y, SINGLE_ROWS, rng)[None], SINGLE_ROWS, leaf, x.shape[1], rng)[0]


@dataclass(frozen=True)
class Bag:
    trees: list[Tree]
    size: int
    """The number of rows that the trees' samples were drawn from."""

    def predict(self, x: np.ndarray) -> Floats:
        x = as_rows(x)
        return sum((tree.predict(x) for tree in self.trees), np.zeros(len(x))) / len(self.trees)

    def swapped(self, x: np.ndarray, donors: np.ndarray) -> tuple[Floats, Floats]:
        """The predictions, and with shape (features, rows) those where one feature takes the donors' values."""
        mixed, changes, total = x.copy(), np.zeros(x.shape[::-1]), np.zeros(len(x))
        for tree in self.trees:
            total += (before := tree.predict(x))
            for feature in tree.features():
                mixed[:, feature] = donors[:, feature]
                changes[feature] += tree.predict(mixed) - before
                mixed[:, feature] = x[:, feature]
        return total / len(self.trees), (total + changes) / len(self.trees)

    def unseen(self, rows: Ints) -> Iterator[tuple[Tree, np.ndarray]]:
        """Each tree, with whether each of these rows is out of its bag."""
        for tree in self.trees:
            out = np.ones(self.size, bool)
            out[tree.rows] = False
            yield tree, out[rows]

    def votes(self, x: np.ndarray, rows: Ints) -> np.ma.MaskedArray:
        """Shape (trees, rows), masked where a tree has seen the row."""
        x = x[rows]
        predictions, seen = zip(*((tree.predict(x), ~out) for tree, out in self.unseen(rows)), strict=True)
        return np.ma.MaskedArray(np.array(predictions), np.array(seen))


def bag(x: np.ndarray, y: np.ndarray, leaf: int, count: int, rng: Generator, most: int = BAGGED_ROWS) -> Bag:
    return Bag(grow(x, y, bootstraps(y, most, count, rng), most, leaf, FEATURES_PER_SPLIT, rng), len(y))


def sample_size(y: np.ndarray, most: int) -> int:
    return min(int(y.sum()), most) + min(int((~y).sum()), most)


def judged(y: np.ndarray, rng: Generator) -> tuple[Ints, Floats]:
    """The rows on which out-of-bag errors are measured, and their weights."""
    rows = draw(y, JUDGED_ROWS, rng)
    return rows, np.where(y[rows], *weights_of(y, JUDGED_ROWS))


class Leaves(NamedTuple):
    """The fewest rows that a leaf may hold."""

    tree: int
    forest: int


def leaf_sizes(rows: int) -> list[int]:
    """The sizes to try, up to a quarter of the rows, each at most three times the last."""
    least, most = max(2, rows / 300), max(2, rows / 4)
    steps = int(np.ceil(np.log(most / least) / np.log(3)))
    return sorted(set(np.geomspace(least, most, steps + 1).round().astype(int).tolist()))


def tune(x: np.ndarray, y: np.ndarray, rng: Generator) -> Leaves:
    """The leaf sizes with the least squared error out of bag: of one tree, and of the mean of many."""
    rows, weights = judged(y, rng)
    sizes, seed = leaf_sizes(sample_size(y, BAGGED_ROWS)), rng.integers(2**63)
    alone, together = [], []
    for leaf in sizes:
        # One seed gives every size the same samples, so that luck in the draw does not decide between them.
        votes = bag(x, y, leaf, TUNING_TREES, np.random.default_rng(seed)).votes(x, rows)
        errors = ((votes - y[rows]) ** 2).mean(axis=0)
        alone.append(np.ma.average(errors, weights=weights))
        # Averaging takes away the variance between trees, so a few of them tell the error of a large bag.
        together.append(np.ma.average(errors - votes.var(axis=0, ddof=1), weights=weights))
    # A single tree sees more rows than a bagged one, and its best leaf grows more slowly than they do.
    growth = np.sqrt(sample_size(y, SINGLE_ROWS) / sample_size(y, BAGGED_ROWS))
    return Leaves(round(growth * sizes[np.argmin(alone)]), sizes[np.argmin(together)])
