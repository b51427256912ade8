"""One state's chains, fitted and tested on folds that keep neighbouring DNA apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

from analysis.stats import markov, roc
from analysis.stats.folds import Folds
from analysis.stats.markov import Stretches
from attributes.sequence import words
from attributes.track import Floats

BATCHES = 20
TELLING = 50
VERDICTS = ("not shown to beat chance", "better than chance", "better than GC content")


@dataclass
class Fit:
    log_odds: Floats
    """Of each unit, in bits, by chains that did not learn from its fold. Above 0 is stable."""
    weights: Floats
    """Shape (folds + 1, words): the model that holds out each fold, and last the one from all units."""
    stable_counts: Floats
    variable_counts: Floats


def fit(dna: Stretches, stable: np.ndarray, folds: Folds, order: int) -> Fit:
    length = order + 1

    def counts(among: np.ndarray) -> Floats:
        return np.array([markov.count(dna.take(among & side), length) for side in (stable, ~stable)])

    everything = counts(np.ones(len(stable), bool))
    log_odds, weights = np.empty(len(stable)), []
    for fold in range(folds.count):
        # Taking off the few units that are left out is quicker than counting the many that remain.
        left_out = np.ones(len(stable), bool)
        left_out[folds.training(fold)] = False
        positive, negative = everything - counts(left_out)
        weights.append(markov.log_odds(positive, negative, length))
        log_odds[folds.held_out(fold)] = markov.scores(dna.take(folds.held_out(fold)), weights[-1], length)
    weights.append(markov.log_odds(everything[0], everything[1], length))
    return Fit(log_odds, np.array(weights), everything[0], everything[1])


def gc_scores(gc: Floats, stable: np.ndarray, folds: Folds) -> Floats:
    """GC content, turned so that higher is stable among the training units."""
    scores = np.zeros(len(gc))
    for fold in range(folds.count):
        rows, held_out = folds.training(fold), folds.held_out(fold)
        if stable[rows].any() and not stable[rows].all():
            means = gc[rows][stable[rows]].mean(), gc[rows][~stable[rows]].mean()
            # Centred, since folds may differ in direction and their scores are pooled.
            scores[held_out] = np.sign(means[0] - means[1]) * (gc[held_out] - np.mean(means))
    return scores


def margin(placements: Floats, stable: np.ndarray, tests: int) -> float:
    """Half the width of an AUC's interval, which holds at 95% for all `tests` states at once. Rows are in genome order.

    Neighbouring units are alike, so DeLong's terms are summed in batches along the genome. Two folds each train the
    other's model, which doubles the variance when there is nothing to learn; it is doubled always.
    """
    terms = (placements - placements[stable].mean()) / np.where(stable, stable.sum(), (~stable).sum())
    batches = np.array([part.sum() for part in np.array_split(terms, BATCHES)])
    return float(stdtrit(BATCHES - 1, 1 - 0.025 / tests) * np.sqrt(2 * BATCHES * batches.var(ddof=1)))


def judged(log_odds: Floats, by_gc: Floats, stable: np.ndarray, tests: int) -> dict[str, Any]:
    """A row of the table `evaluation`."""
    chains, plain = roc.placements(log_odds, stable), roc.placements(by_gc, stable)
    auc, gc_auc = roc.auc(log_odds, stable), roc.auc(by_gc, stable)
    reach, called = margin(chains, stable, tests), log_odds > 0
    beats_chance = auc - reach > 0.5
    beats_gc = beats_chance and auc - gc_auc > margin(chains - plain, stable, tests)
    return {
        "precision": float(stable[called].mean()) if called.any() else np.nan,
        "recall": float(called[stable].mean()),
        "auc": auc,
        "gc_auc": gc_auc,
        "n": len(stable),
        "auc_lower": max(auc - reach, 0.0),
        "auc_upper": min(auc + reach, 1.0),
        "verdict": VERDICTS[beats_chance + beats_gc],
    }


def telling_words(fitted: Fit, length: int) -> pl.DataFrame:
    """The words that add most to the divergence between the two groups, each with its reverse complement."""
    numbers, others = np.arange(4**length), markov.reverse_complements(length)
    own = numbers[numbers <= others]
    # Counts of both strands hold a palindrome twice.
    stable, variable = (
        counts[own] / np.where(others[own] == own, 2, 1) for counts in (fitted.stable_counts, fitted.variable_counts)
    )
    p, q = ((counts + markov.PSEUDOCOUNT) / (counts + markov.PSEUDOCOUNT).sum() for counts in (stable, variable))
    spelt = pl.Series(words(length))
    table = pl.DataFrame(
        {
            "kmer": spelt.gather(own),
            "reverse_complement": spelt.gather(others[own]),
            "stable": stable.astype(np.int64),
            "variable": variable.astype(np.int64),
            "log2_ratio": np.log2(p / q),
            "divergence": (p - q) * np.log2(p / q),
        }
    ).sort("divergence", descending=True, maintain_order=True)
    return table.filter(pl.col("divergence") > 0).filter(
        pl.int_range(pl.len()).over(pl.col("log2_ratio") > 0) < TELLING
    )
