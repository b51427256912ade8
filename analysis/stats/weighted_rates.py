"""False discovery rates that spend less on sites too weak to show a difference (Ignatiadis et al. 2016)."""

import numpy as np

from analysis.stats.false_discovery import benjamini_hochberg
from analysis.stats.moderation import strata
from attributes.track import Floats

FIRST_PASS = 0.05
NEAR = 0.03
"""Weight does most good where many sites are only just called: those whose p is over this share of the cutoff."""
FOLDS, LEAST_STRATUM = 5, 1000
EVEN = 10
"""The weights are drawn toward 1 as if each stratum had so many more calls."""


def weighted_rates(p: Floats, abundance: Floats) -> Floats:
    """Benjamini and Hochberg's rule on p over a weight, among the sites that a first pass has not shown to differ."""
    tested = np.flatnonzero(~np.isnan(p))
    called = benjamini_hochberg(p[tested]) <= FIRST_PASS
    weighted = p.copy()
    if called.any():
        weighted[tested] /= weights_of(called & (p[tested] > NEAR * p[tested][called].max()), abundance[tested])
    unchanged = max(1 - called.sum() / max(len(tested), 1), 0.5)
    return np.maximum(unchanged * benjamini_hochberg(weighted), p)


def weights_of(called: np.ndarray, abundance: Floats) -> Floats:
    """Of mean 1, by the calls among sites of like abundance in other parts of the genome: none has a say in its own."""
    count = len(called)
    folds, weights = np.arange(count) * FOLDS // count, np.empty(count)
    for group in strata(abundance, LEAST_STRATUM):
        own, calls = folds[group], called[group]
        others = np.array([calls[own != fold].mean() if (own != fold).any() else 0 for fold in range(FOLDS)])
        weights[group] = others[own] + EVEN / len(group)
    return weights / (np.bincount(folds, weights) / np.maximum(np.bincount(folds), 1))[folds]
