"""Which features the bagged trees rely on for regions that they have not seen, and whether that could be chance."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import stdtrit
from scipy.stats import ks_2samp

from analysis.engine.work import Mapper
from analysis.methods.classification.held_out import Split, Trial, by_row
from analysis.stats import trees
from analysis.stats.roc import run_firsts
from attributes.track import Floats

SHUFFLED_ROWS, MOST_SHUFFLES = 4_000, 30
"""Few rows are shuffled several times, until there are about this many."""
BOTH_ROLES = np.sqrt(2)
"""A row is judged once and trained on in the other folds. By chance alone, that doubles the variance of the mean."""
LEAST_SHARE = 0.01
"""Of the labels' variance. With many labels, a feature can gain less merely by going along with one that matters."""


class Importances(NamedTuple):
    rises: Floats
    """For each feature, how much the held-out squared error rises when it takes its values from other rows."""
    chance: Floats
    """A rise up to this means nothing."""
    differs: np.ndarray
    """Whether its values differ between the classes. If not, as when they were matched, it can only modify others."""


def importances(
    trials: list[Trial], x: np.ndarray, y: np.ndarray, level: float, rng: Generator, spread: Mapper
) -> Importances:
    """For rows in genome order. The chance that any useless feature passes its limit is at most `level`."""
    rows, weights = trees.judged(y, rng)
    rows, weights = np.sort(rows), weights[np.argsort(rows)] / weights.sum()
    splits = [Split(trial.split.train, np.flatnonzero(np.isin(rows, trial.split.test))) for trial in trials]
    shuffles = int(np.clip(SHUFFLED_ROWS // sum(len(split.test) for split in splits), 1, MOST_SHUFFLES))

    def on_trial(item: tuple[Trial, Split, Generator]) -> Floats:
        trial, split, stream = item
        takers = np.tile(rows[split.test], shuffles)
        before, after = trial.forest.swapped(x[takers], x[stream.integers(len(y), size=len(takers))])
        rises = (after - y[takers]) ** 2 - (before - y[takers]) ** 2
        return rises.reshape(x.shape[1], shuffles, len(split.test)).mean(axis=1)

    rises = by_row(splits, spread(on_trial, zip(trials, splits, rng.spawn(len(trials)), strict=True)), len(rows))
    means, batches = rises @ weights, len(firsts := run_firsts(len(rows)))
    # Neighbours need not be independent, so the spread is that of batches of them.
    sums = np.add.reduceat((rises - means[:, None]) * weights, firsts, axis=1)
    errors = BOTH_ROLES * np.sqrt(batches * sums.var(axis=1, ddof=1))
    chance = np.maximum(stdtrit(batches - 1, 1 - level / x.shape[1]) * errors, LEAST_SHARE * y.var())
    known = np.nan_to_num(x[rows], nan=-1)
    return Importances(means, chance, ks_2samp(known[y[rows]], known[~y[rows]], method="asymp").pvalue <= level)
