"""The area under a ROC curve, and DeLong's variance, by looking at every pair."""

import numpy as np


def wins(scores, truth):
    """One row per positive and one column per negative: 1 where the positive is higher, and a half for a tie."""
    return np.array([[1.0 if p > n else 0.5 if p == n else 0.0 for n in scores[~truth]] for p in scores[truth]])


def auc(scores, truth, weights):
    return np.average(wins(scores, truth), weights=np.outer(weights[truth], weights[~truth]))


def variance_of_difference(first, second, truth):
    """From the two covariance matrices, as DeLong, DeLong and Clarke-Pearson (1988) write it."""
    tables = wins(first, truth), wins(second, truth)
    of_positives = np.cov([table.mean(axis=1) for table in tables])
    of_negatives = np.cov([table.mean(axis=0) for table in tables])
    contrast = np.array([1, -1])
    return contrast @ (of_positives / truth.sum() + of_negatives / (~truth).sum()) @ contrast
