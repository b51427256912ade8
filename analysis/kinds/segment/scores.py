"""Calls counted against labels, and the rates that follow."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from analysis.kinds.segment.labels import ACTIVE, INACTIVE
from attributes.track import Floats, Ints

WIDEST_LOG_ODDS = 25.0
CUTOFFS = expit(np.linspace(-WIDEST_LOG_ODDS, WIDEST_LOG_ODDS, 2001))
"""The posterior cutoffs that are tried."""


@dataclass
class Score:
    """One method on one fold. Counts are by label: inactive, active."""

    method: str
    fold: int
    totals: Ints
    called: Ints
    by_level: Ints
    """Shape (levels, labels): how many observations reach each level of the method's score and no higher."""


class Rates(NamedTuple):
    sensitivity: float
    specificity: float
    youden: float
    precision: float
    f1: float


def rates_of(totals: Ints, called: Ints) -> Rates:
    """The rates, NaN where they need a class that has no label."""
    with np.errstate(invalid="ignore", divide="ignore"):
        false_rate, sensitivity = called / totals
        precision = called[ACTIVE] / called.sum() if totals.all() else np.nan
        f1 = 2 * called[ACTIVE] / (called.sum() + totals[ACTIVE]) if totals.all() else np.nan
    return Rates(sensitivity, 1 - false_rate, sensitivity - false_rate, precision, f1)


def by_level(posterior: Floats, labels: np.ndarray) -> Ints:
    """The counts of each label by level. Level i holds the posteriors that pass the first i of `CUTOFFS`."""
    step = 2 * WIDEST_LOG_ODDS / (len(CUTOFFS) - 1)
    levels = ((logit(posterior) + WIDEST_LOG_ODDS) / step + 1).clip(0, len(CUTOFFS)).astype(np.int64)
    return np.bincount(2 * levels + labels, minlength=2 * len(CUTOFFS) + 2).reshape(-1, 2)


def best_cutoff(levels: Ints) -> tuple[float, float]:
    """The cutoff with the highest J, and that J. Among equals, the middle one."""
    missed = np.cumsum(levels, axis=0)[:-1] / levels.sum(axis=0)
    youden = missed[:, INACTIVE] - missed[:, ACTIVE]
    best = np.flatnonzero(youden == youden.max())
    return float(CUTOFFS[best[len(best) // 2]]), float(youden.max())
