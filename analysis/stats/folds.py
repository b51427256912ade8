"""Which rows each round of cross-validation holds out.

Neighbouring rows of a genome are alike, so a model that has seen a row's neighbours has all but seen the row. Whole
chromosomes, or long blocks with a buffer, keep them apart. Random folds do not, and flatter a flexible model.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from analysis.stats.schemes import Scheme
from attributes.errors import InputError
from attributes.track import Ints

LEAST_CHROMOSOMES = 3
LARGEST_SHARE = 0.8
"""A chromosome with more of the rows than this would leave too few to train on."""
BLOCKS_PER_FOLD = 25
BUFFER_BASES = 1_000_000
BUFFER_SHARE = 0.25
"""Of a block's rows, on each side of it."""
GAPS_PER_BLOCK, LEAST_BLOCK_ROWS = 10, 200


@dataclass(frozen=True)
class Folds:
    scheme: Scheme
    """The one in use, which is `block` where whole chromosomes were asked for and cannot serve."""
    of: Ints
    """Each row's fold, from 0. No fold is empty."""
    buffers: list[Ints]
    """For each fold, the rows of other folds that lie too near it to be trained on."""

    @property
    def count(self) -> int:
        return len(self.buffers)

    def held_out(self, fold: int) -> Ints:
        return np.flatnonzero(self.of == fold)

    def training(self, fold: int) -> Ints:
        """The rows to train on while this fold is held out."""
        usable = self.of != fold
        usable[self.buffers[fold]] = False
        return np.flatnonzero(usable)

    def take(self, rows: Ints) -> "Folds":
        """The same folds for some of the rows, given in order. Here a fold may be empty."""
        return Folds(self.scheme, self.of[rows], [np.flatnonzero(np.isin(rows, buffer)) for buffer in self.buffers])

    @property
    def description(self) -> str:
        """A phrase for a methods paragraph, as in "Predictions were held out in ..."."""
        return {
            "chromosome": f"{self.count} folds of whole chromosomes",
            "block": f"{self.count} folds of contiguous blocks, with a buffer on each side left out of training",
            "random": f"{self.count} random folds, which are optimistic because neighbouring positions are alike",
        }[self.scheme]


def make_folds(
    chroms: Ints,
    starts: Ints,
    ends: Ints,
    scheme: Scheme,
    count: int,
    rng: np.random.Generator,
    gap: int | None = None,
    for_other_chromosomes: bool = False,
) -> Folds:
    """At most `count` folds. Rows are sorted by `chroms`, their chromosomes' numbers, and then by start.

    A model that will fill gaps of `gap` rows has seen their surroundings, so its blocks and buffers are shorter.
    One that is `for_other_chromosomes` is tested on whole ones even if there are only two.
    """
    if len(chroms) < 2:
        raise InputError("Cross-validation needs at least two data points. Use more data, or smaller bins.")
    count = min(count, len(chroms))
    edges = np.concatenate([[0], np.flatnonzero(chroms[1:] != chroms[:-1]) + 1, [len(chroms)]])
    sizes = np.diff(edges)
    if scheme == "random":
        return Folds(scheme, rng.permutation(len(chroms)) % count, [np.empty(0, np.int64)] * count)
    are_enough = for_other_chromosomes or len(sizes) >= LEAST_CHROMOSOMES
    if scheme == "chromosome" and are_enough and sizes.max() <= LARGEST_SHARE * len(chroms):
        count = min(count, len(sizes))
        return Folds(scheme, np.repeat(balanced(sizes, count), sizes), [np.empty(0, np.int64)] * count)
    return by_blocks(edges, starts, ends, count, gap)


def balanced(sizes: Ints, count: int) -> Ints:
    """A fold for each group of rows: the largest group first, each to the fold that has the fewest rows so far."""
    folds, loads = np.empty(len(sizes), np.int64), np.zeros(count, np.int64)
    for group in np.argsort(-sizes, kind="stable"):
        folds[group] = loads.argmin()
        loads[folds[group]] += sizes[group]
    return folds


def by_blocks(edges: Ints, starts: Ints, ends: Ints, count: int, gap: int | None) -> Folds:
    """Folds that are dealt the blocks in turn. Without `gap`, each chromosome has at most one block per fold.

    Small scaffolds stay whole, since short blocks would be as leaky as random folds.
    """
    usual = len(starts) / (count * min(len(edges) - 1, BLOCKS_PER_FOLD))
    shortest = max(GAPS_PER_BLOCK * gap, LEAST_BLOCK_ROWS, len(starts) // (count * BLOCKS_PER_FOLD)) if gap else None
    of = np.empty(len(starts), np.int64)
    buffers = [[np.empty(0, np.int64)] for _ in range(count)]
    dealt = 0
    for first, stop in pairwise(edges.tolist()):
        blocks = min(int(np.ceil((stop - first) / usual)), count, stop - first)
        blocks = max(blocks, (stop - first) // shortest) if shortest else blocks
        cuts = np.arange(blocks + 1) * (stop - first) // blocks
        for left, right in pairwise(cuts.tolist()):
            of[first + left : first + right] = dealt % count
            if blocks > 1:
                buffers[dealt % count].append(first + near(starts[first:stop], ends[first:stop], left, right, gap))
            dealt += 1
    return Folds("block", of, [np.concatenate(parts) for parts in buffers[:dealt]])


def near(starts: Ints, ends: Ints, left: int, right: int, gap: int | None) -> Ints:
    """The buffer around the rows `left:right` of one chromosome. A row that overlaps the block is always in it."""
    start, end = starts[left], ends[left:right].max()
    most = int(BUFFER_SHARE * (right - left))
    most = min(most, -(-gap // 2)) if gap else most
    reach = np.zeros(len(starts), np.int64)
    reach[max(left - most, 0) : right + most] = BUFFER_BASES
    close = (ends + reach > start) & (starts - reach < end)
    close[left:right] = False
    return np.flatnonzero(close)
