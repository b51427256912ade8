"""What labels show beyond each row's own chance of being positive, where those chances differ.

Shuffles take all rows to be equally likely, so whatever goes with the chances would pass for a signal.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import stdtrit

from analysis.methods.classification.significance import centred_columns
from analysis.stats import roc
from analysis.stats.ranks import share_below
from attributes.track import Floats


class BeyondChance(NamedTuple):
    p: float
    """For any feature, or the model."""
    z: Floats
    """For each feature: positive if rows with much of it are positive more often than their chances say."""
    auc: float
    """What the chances would reach on labels that follow nothing else."""
    gains: bool
    """Whether the model is above the score among the positives that chance does not account for."""


def beyond_chance(
    x: np.ndarray, y: np.ndarray, chances: Floats, predicted: Floats, score: Floats | None, flips: int, rng: Generator
) -> BeyondChance:
    """For rows in genome order, with held-out predictions. Neighbours may be alike, so whole runs change sign."""
    terms = centred_columns(np.column_stack([predicted - chances, x])) * (y - chances)[:, None]
    sums = np.add.reduceat(terms, roc.run_firsts(len(y)))
    spreads = np.sqrt((sums**2).sum(axis=0))
    signs = np.vstack([np.ones(len(sums)), rng.choice([-1, 1], (flips, len(sums)))])
    z = signs @ sums / np.where(spreads > 0, spreads, 1)
    best = np.maximum(z[:, 0], np.abs(z[:, 1:]).max(axis=1))
    area = roc.auc(np.tile(chances, 2), np.arange(2 * len(y)) < len(y), np.append(chances, 1 - chances))
    gains = score is not None and least_gain(y, chances, predicted, score) > 0
    return BeyondChance(float(np.mean(best >= best[0] - 1e-9)), z[0, 1:], area, gains)


def least_gain(y: np.ndarray, chances: Floats, predicted: Floats, score: Floats) -> float:
    """The lower 95% limit of the model's AUC less the score's, but for a factor, without the positives of chance."""

    def above_negatives(values: Floats) -> Floats:
        return share_below(values, np.sort(values[~y]))

    # What all rows share of their chances is not owed to what sets them apart.
    weights = y - (chances - chances.min()) / (1 - chances.min())
    sums = np.add.reduceat(weights * (above_negatives(predicted) - above_negatives(score)), roc.run_firsts(len(y)))
    return float(sums.sum() - stdtrit(len(sums) - 1, 0.975) * np.sqrt(len(sums) * sums.var(ddof=1)))
