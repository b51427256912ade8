"""ROC curves and the areas under them. A higher score stands for the positive class, and a tie counts half.

`truth` is true or 1 for a positive. Rows whose score is NaN are left out; infinite scores are ordinary ones.
"""

import math
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import stdtrit

from analysis.stats.ranks import share_below
from attributes.track import Floats, Ints

RUNS = 30


class Curve(NamedTuple):
    """From (0, 0) to (1, 1). It holds no thresholds, which may be input values."""

    false_positive_rate: Floats
    true_positive_rate: Floats


class Interval(NamedTuple):
    estimate: float
    lower: float
    upper: float


def tallies(scores: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None) -> tuple[Floats, Floats, Floats]:
    """Each distinct score, highest first, with the weight of the positives and of the negatives that have it."""
    scores, truth = np.asarray(scores, np.float64), np.asarray(truth, bool)
    weights = np.ones(len(scores)) if weights is None else np.asarray(weights, np.float64)
    known = ~np.isnan(scores)
    truth, weights = truth[known], weights[known]
    levels, level_of = np.unique(scores[known], return_inverse=True)
    positives = np.bincount(level_of, weights * truth, len(levels)).astype(np.float64)
    negatives = np.bincount(level_of, weights * ~truth, len(levels)).astype(np.float64)
    return levels[::-1], positives[::-1], negatives[::-1]


def auc(scores: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The chance that a positive outscores a negative. NaN without both classes."""
    _, positives, negatives = tallies(scores, truth, weights)
    pairs = positives.sum() * negatives.sum()
    return float((negatives * (np.cumsum(positives) - positives / 2)).sum() / pairs) if pairs else math.nan


def curve(scores: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None, *, most: int = 200) -> Curve:
    """The ROC curve, thinned to `most` points for drawing. Empty without both classes."""
    _, positives, negatives = tallies(scores, truth, weights)
    if not (positives.sum() and negatives.sum()):
        return Curve(np.empty(0), np.empty(0))
    false, true = np.append(0, np.cumsum(negatives)), np.append(0, np.cumsum(positives))
    whole = Curve(false / false[-1], true / true[-1])
    if len(false) <= most:
        return whole
    # Points on both sides of even marks along the path, so that a long run of ties keeps both of its ends.
    travelled = whole.false_positive_rate + whole.true_positive_rate
    after = np.searchsorted(travelled, np.linspace(0, 2, most // 2)[1:-1])
    kept = np.unique([0, *(after - 1), *after, len(false) - 1])
    return Curve(*(column[kept] for column in whole))


def curve_table(scores: np.ndarray, truth: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame(curve(scores, truth)._asdict())


def placements(scores: np.ndarray, truth: np.ndarray) -> Floats:
    """For each row, the share of the other class that it is rightly ordered against. Scores must not be NaN.

    The mean over either class is the AUC.
    """
    truth = np.asarray(truth, bool)
    positives, negatives = np.sort(scores[truth]), np.sort(scores[~truth])
    return np.where(truth, share_below(scores, negatives), 1 - share_below(scores, positives))


def mean_placement(placed: Floats, truth: np.ndarray) -> Interval:
    """The AUC of some placements, or the difference in AUC of their paired differences, with a 95% interval.

    The variance is that of DeLong, DeLong and Clarke-Pearson (1988). A t quantile with Welch's degrees of freedom
    replaces their normal one, which is too short for a few dozen rows. The limits need two rows of each class.
    """
    truth = np.asarray(truth, bool)
    groups = placed[truth], placed[~truth]
    counts = np.array([len(group) for group in groups])
    estimate = float(groups[0].mean()) if counts.all() else math.nan
    if counts.min() < 2:
        return Interval(estimate, math.nan, math.nan)
    parts = np.array([group.var(ddof=1) for group in groups]) / counts
    if not parts.any():
        return Interval(estimate, estimate, estimate)
    freedom = parts.sum() ** 2 / (parts**2 / (counts - 1)).sum()
    reach = float(stdtrit(freedom, 0.975) * np.sqrt(parts.sum()))
    return Interval(estimate, estimate - reach, estimate + reach)


def run_firsts(rows: int, runs: int = RUNS) -> Ints:
    """The first rows of equal runs, which are long enough to be independent where single rows are not."""
    runs = min(runs, rows)
    return np.arange(runs) * rows // runs


def margin_in_batches(placed: Floats, truth: np.ndarray, batches: int = RUNS, level: float = 0.95) -> float:
    """Half the width of an interval around `mean_placement`'s estimate, for rows whose neighbours are alike.

    DeLong's terms are summed in batches of consecutive rows, which are taken to be independent.
    """
    terms = (placed - placed[truth].mean()) / np.where(truth, truth.sum(), (~truth).sum())
    sums = np.add.reduceat(terms, run_firsts(len(terms), batches))
    return float(stdtrit(len(sums) - 1, (1 + level) / 2) * np.sqrt(len(sums) * sums.var(ddof=1)))


def among_neighbours(placed: Floats, truth: np.ndarray) -> Interval:
    """`mean_placement` for rows in genome order: the wider of its interval and that of `margin_in_batches`."""
    estimate, _, upper = mean_placement(placed, truth)
    reach = max(upper - estimate, margin_in_batches(placed, truth))
    return Interval(estimate, estimate - reach, estimate + reach)
