"""Is there any signal? A permutation test that refits the trees for every shuffle of the labels.

Its statistic is the best of each feature alone, in either direction, and of bagged trees. With few labels one feature
has far more power than trees do; only trees see an effect that is not monotone.

Shuffling takes the labels to be independent. Where they cluster along the genome, each run of one label is therefore
made a single row first: five peaks of one locus are one piece of evidence, and not five.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from analysis.engine.work import Mapper
from analysis.methods.classification.held_out import are_many
from analysis.stats import roc, trees
from analysis.stats.ranks import centred
from analysis.stats.roc import run_firsts
from attributes.track import Floats, Ints

TREES = 30
ROWS_PER_TREE = 250
"""Of each class."""
PARTS = 3
STOPPING_SHARE = 0.1
"""Once this share of all shuffles has done as well as the labels, the rest would only refine a large p-value."""
PLAIN, HINTED, FEATURE_TOO = 3.0, 1.0, 1.5
"""Standard errors by which neighbours are alike. The last two are the highest that keep the level for 25 labels."""


class Significance(NamedTuple):
    p: float
    shuffles: int
    runs: int | None = None
    """How many runs of one label took the place of the rows, if the labels cluster."""
    by_spread: bool = False
    """Whether the statistic was `best_z`."""


def permutation_test(
    x: np.ndarray, y: np.ndarray, most: int, rng: Generator, spread: Mapper, progress: Callable[[float], None]
) -> Significance:
    """The p-value for rows in genome order. The test stops early by Besag and Clifford's rule, which keeps it valid."""
    ranks, runs = centred_columns(x), None
    if (firsts := label_runs(y, ranks)) is not None:
        # Trees get a random row of each run. A rank sum uses all rows, scaled to vary alike in long and short runs.
        lengths, runs = np.diff(firsts, append=len(y)), len(firsts)
        x, y = x[firsts + rng.integers(lengths)], y[firsts]
        ranks = centred_columns(np.add.reduceat(ranks, firsts) / np.sqrt(lengths)[:, None])
    statistic = best_z if are_many(y) else best_auc
    observed = statistic(x, ranks, y, rng)

    def does_as_well(stream: Generator) -> bool:
        # The margin lets equal statistics count as equal, whatever their rounding.
        return statistic(x, ranks, stream.permutation(y), stream) >= observed - 1e-9

    enough = max(1, round(STOPPING_SHARE * most))
    reached = done = 0
    while done < most:
        progress(done / most)
        for as_well in spread(does_as_well, rng.spawn(min(enough, most - done))):
            reached, done = reached + as_well, done + 1
            if reached == enough:
                return Significance(reached / done, done, runs, are_many(y))
    return Significance((reached + 1) / (most + 1), most, runs, are_many(y))


def label_runs(y: np.ndarray, ranks: Floats) -> Ints | None:
    """The first row of each run of one label, or None if shuffling single rows is fair.

    It is unfair only where labels and features both cluster. Few labels often seem to, and runs cost them power.
    """
    within_class = ranks - np.where(y[:, None], ranks[y].mean(axis=0), ranks[~y].mean(axis=0))
    labels, *features = likeness(np.column_stack([y - y.mean(), within_class]))
    if labels < PLAIN and (labels < HINTED or max(features) < FEATURE_TOO):
        return None
    return np.flatnonzero(np.append(True, y[1:] != y[:-1]))


def likeness(columns: Floats) -> Floats:
    """Each centred column's correlation between neighbouring rows, as a standard score for independent rows."""
    variances = columns.var(axis=0)
    sums = (columns[1:] * columns[:-1]).sum(axis=0) / np.where(variances > 0, variances, np.inf)
    return (sums + 1) / np.sqrt(len(columns))


def centred_columns(x: np.ndarray) -> Floats:
    return np.column_stack([centred(column) for column in x.T])


def quick_bag(x: np.ndarray, y: np.ndarray, count: int, rng: Generator) -> trees.Bag:
    """A bag whose leaf size is not tuned, since that would multiply the work of every shuffle."""
    return trees.bag(x, y, max(2, trees.sample_size(y, ROWS_PER_TREE) // 12), count, rng, ROWS_PER_TREE)


def best_auc(x: np.ndarray, ranks: Floats, y: np.ndarray, rng: Generator) -> float:
    """The statistic for few labels. The trees are judged out of bag."""
    alone = 0.5 + np.abs(ranks[y].sum(axis=0)).max() / (y.sum() * (~y).sum())
    rows, _ = trees.judged(y, rng)
    votes = quick_bag(x, y, TREES, rng).votes(x, rows).mean(axis=0)
    return max(float(alone), roc.auc(votes.filled(np.nan), y[rows]))


def best_z(x: np.ndarray, ranks: Floats, y: np.ndarray, rng: Generator) -> float:
    """The statistic for many labels, whose share may drift along the genome, as their features may.

    A shuffle destroys that drift, so a plain AUC would stand out from its shuffles without any signal. Here trees
    are judged on a part of the genome that they have not seen, and each rank sum is divided by its spread over long
    runs of regions, which leaves it nearly the same distribution with and without the drift.
    """
    rows = np.sort(trees.judged(y, rng)[0])
    x, ranks, y = x[rows], ranks[rows], y[rows]
    parts, predicted = np.arange(len(y)) * PARTS // len(y), np.zeros(len(y))
    for part in range(PARTS):
        test = parts == part
        if y[~test].any() and not y[~test].all():
            forest = quick_bag(x[~test], y[~test], -(-TREES // PARTS), rng)
            predicted[test] = centred(forest.predict(x[test]))
    terms = np.column_stack([predicted, ranks - ranks.mean(axis=0)]) * (y - y.mean())[:, None]
    sums = np.add.reduceat(terms, run_firsts(len(y)))
    spreads = np.sqrt((sums**2).sum(axis=0))
    z = sums.sum(axis=0) / np.where(spreads > 0, spreads, 1)
    return float(max(z[0], np.abs(z[1:]).max()))
