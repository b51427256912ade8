"""Gradient-boosted regression trees on binned features, grown best leaf first.

The method is that of scikit-learn's `HistGradientBoostingRegressor`, which the tests compare with. These kernels
release the GIL, so that folds are fitted side by side, and they predict a genome's rows many at a time.

A tree is a list of splits. Split k moves the rows of one leaf that lie above a bin to the new leaf k + 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats, Ints

TREES, LEAVES, LEARNING_RATE, LEAF_ROWS = 100, 31, 0.1, 20
BINS = 256
PACK = 4
"""So many features' bins lie side by side, to be tallied in one pass over the rows."""
COUNT_BITS = 24
"""A tally is one whole number: a count in these low bits, and a sum of residuals above them. So it adds exactly."""
COUNT_MASK = 2**COUNT_BITS - 1
SLAB_ROWS = 2048


@dataclass(frozen=True)
class Trees:
    edges: Floats
    """Shape (features, BINS): each bin's highest value, and infinity from the last bin on."""
    splits: Ints
    """Shape (trees, LEAVES - 1, 3): the leaf, the feature and the highest bin that stays. Unused ones move nothing."""
    values: Floats
    """Shape (trees, LEAVES)."""
    level: float

    def predict(self, x: Floats) -> Floats:
        return self.level + summed_leaves(binned(np.ascontiguousarray(x.T), self.edges), self.splits, self.values)

    def swapped(self, x: Floats, donors: Floats, groups: list[Ints]) -> Iterator[Floats]:
        own, donated = (binned(np.ascontiguousarray(rows.T), self.edges) for rows in (x, donors))
        mixed, before = own.copy(), self.predict(x)
        for columns in groups:
            using = np.isin(self.splits[..., 1], columns).any(axis=1)
            splits, values = self.splits[using], self.values[using]
            mixed[columns] = donated[columns]
            yield before + (summed_leaves(mixed, splits, values) - summed_leaves(own, splits, values))
            mixed[columns] = own[columns]


def fit_trees(x: Floats, y: Floats) -> Trees:
    """The model of fewer than 2 ** COUNT_BITS rows."""
    columns = np.ascontiguousarray(x.T)
    edges = np.array([bin_edges(column) for column in columns])
    bins = np.pad(binned(columns, edges), ((0, -len(columns) % PACK), (0, 0)))
    packed = np.ascontiguousarray(bins.reshape(-1, PACK, len(y)).transpose(0, 2, 1))
    splits, values = boost(packed, y - y.mean(), min(LEAF_ROWS, max(len(y) // 10, 2)))
    return Trees(edges, splits, values, float(y.mean()))


def bin_edges(values: Floats) -> Floats:
    """Halfway between distinct values if these are few, and otherwise at even quantiles."""
    ordered = np.sort(values)
    above = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    if len(above) >= BINS:
        above = np.arange(1, BINS) * len(ordered) // BINS
    edges = np.unique((ordered[above - 1] + ordered[above]) / 2)
    return np.append(edges, np.full(BINS - len(edges), np.inf))


@kernel
def binned(columns: Floats, edges: Floats) -> np.ndarray:
    """Each value's bin. All rows take each step of their binary searches together, which needs no branch."""
    bins = np.zeros(columns.shape, np.uint8)
    for feature in range(len(columns)):
        values, limits, found, step = columns[feature], edges[feature], bins[feature], BINS // 2
        while step:
            tried = limits[step - 1 :]
            for row in range(len(values)):
                found[row] += step * (values[row] > tried[found[row]])
            step //= 2
    return bins


@kernel
def summed_leaves(bins: np.ndarray, splits: Ints, values: Floats) -> Floats:
    """The trees' sum for each row. Every row is put to every split, since the processor does dozens at once."""
    totals = np.zeros(bins.shape[1])
    for first in range(0, len(totals), SLAB_ROWS):
        slab = totals[first : first + SLAB_ROWS]
        leaves = np.empty(len(slab), np.uint8)
        for tree in range(len(splits)):
            leaves[:] = 0
            for number in range(LEAVES - 1):
                leaf, feature, highest = splits[tree, number]
                column = bins[feature, first : first + SLAB_ROWS]
                old, new, limit = np.uint8(leaf), np.uint8(number + 1), np.uint8(highest)
                for row in range(len(leaves)):
                    leaves[row] = max(leaves[row], np.uint8(new * ((leaves[row] == old) & (column[row] > limit))))
            added = values[tree]
            for row in range(len(leaves)):
                slab[row] += added[leaves[row]]
    return totals


@kernel
def boost(packed: np.ndarray, residuals: Floats, least: int) -> tuple[Ints, Floats]:
    """The splits and the leaves' values. `packed` has the shape (packs, rows, PACK); `residuals` is used up."""
    splits, values = np.zeros((TREES, LEAVES - 1, 3), np.int64), np.zeros((TREES, LEAVES))
    splits[:, :, 2] = BINS - 1
    tallies = np.empty((LEAVES, len(packed) * PACK, BINS), np.int64)
    terms = np.empty(len(residuals), np.int64)
    for tree in range(TREES):
        scale = 2.0 ** (62 - COUNT_BITS) / max(np.abs(residuals).sum(), 1e-280)
        for row in range(len(terms)):
            terms[row] = (np.int64(residuals[row] * scale) << COUNT_BITS) + 1
        rows, spans = grow(packed, terms, least, tallies, splits[tree])
        for leaf, (first, stop) in enumerate(spans):
            total = tallies[leaf, 0].sum() >> COUNT_BITS
            values[tree, leaf] = step = LEARNING_RATE * total / scale / (stop - first)
            for row in rows[first:stop]:
                residuals[row] -= step
    return splits, values


@kernel
def grow(packed: np.ndarray, terms: Ints, least: int, tallies: Ints, splits: Ints) -> tuple[np.ndarray, Ints]:
    """Fill in one tree's splits and its leaves' tallies. Gives the rows leaf by leaf, and each leaf's span of them."""
    rows, spare = np.arange(len(terms), dtype=np.uint32), np.empty(len(terms), np.uint32)
    spans, gains, best = np.zeros((LEAVES, 2), np.int64), np.zeros(LEAVES), np.zeros((LEAVES, 2), np.int64)
    spans[0, 1] = len(rows)
    tally(packed, terms, rows, tallies[0])
    gains[0], best[0, 0], best[0, 1] = best_split(tallies[0], least)
    for new in range(1, LEAVES):
        old = gains.argmax()
        if gains[old] <= 0:
            return rows, spans[:new]
        (feature, highest), (first, stop) = best[old], spans[old]
        splits[new - 1] = old, feature, highest
        middle = first + partition(rows[first:stop], packed[feature // PACK, :, feature % PACK], highest, spare)
        spans[old, 1], spans[new] = middle, (middle, stop)
        # Only the smaller part is tallied. The larger has what is left.
        is_old = middle - first < stop - middle
        tally(packed, terms, rows[first:middle] if is_old else rows[middle:stop], tallies[new])
        whole, part = tallies[old].ravel(), tallies[new].ravel()
        for cell in range(len(whole)):
            rest = whole[cell] - part[cell]
            whole[cell], part[cell] = (part[cell], rest) if is_old else (rest, part[cell])
        for leaf in (old, new):
            gains[leaf], best[leaf, 0], best[leaf, 1] = best_split(tallies[leaf], least)
    return rows, spans


@kernel
def tally(packed: np.ndarray, terms: Ints, rows: np.ndarray, tallies: Ints) -> None:
    tallies[:] = 0
    for pack in range(len(packed)):
        bins, cells = packed[pack].ravel(), tallies[pack * PACK :].ravel()
        for row in rows:
            term, at = terms[row], np.uint64(row) * np.uint64(PACK)
            for place in range(PACK):
                cells[place * BINS + bins[at + np.uint64(place)]] += term


@kernel
def partition(rows: np.ndarray, bins: np.ndarray, highest: int, spare: np.ndarray) -> int:
    """Put the rows up to the bin first, keeping their order, and give their number."""
    low = high = np.uint64(0)
    for row in rows:
        moves = np.uint64(bins[row] > highest)
        rows[low] = spare[high] = row
        low, high = low + np.uint64(1) - moves, high + moves
    rest = rows[low:]
    for at in range(len(rest)):
        rest[at] = spare[at]
    return len(rows) - len(rest)


@kernel
def best_split(tallies: Ints, least: int) -> tuple[float, int, int]:
    """The fall in squared error, the feature and the highest bin that stays, of one leaf's best split."""
    whole = tallies[0].sum()
    count = whole & COUNT_MASK
    gain, best, highest, mean = 0.0, 0, 0, (whole >> COUNT_BITS) / count
    for feature in range(len(tallies) if count >= 2 * least else 0):
        below, cells = 0, tallies[feature]
        for place in range(BINS - 1):
            below += cells[place]
            rows = below & COUNT_MASK
            excess, pairs = (below >> COUNT_BITS) - mean * rows, rows * (count - rows)
            if excess * excess > gain * pairs and least <= rows <= count - least:
                # Slightly more, so that rounding lets no equal split replace this one.
                gain, best, highest = (1 + 1e-12) * excess * excess / pairs, feature, place
    return gain * count, best, highest
