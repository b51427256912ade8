"""Plain relations that held-out errors miss, so that failing to beat the mean is not read as "unrelated"."""

import numpy as np
import polars as pl
from scipy.special import stdtrit

from analysis.methods.regression.fitting import Validation
from analysis.methods.regression.matrix import FeatureMatrix
from analysis.stats.roc import run_firsts
from attributes.track import Floats

STRETCHES, LEAST_STRETCHES = 20, 5
LEAST_ROWS, MOST_ROWS = 10, 500
"""Of one stretch."""
LEAST_LOCAL_R, LEVEL = 0.3, 0.01
LEAST_OVERALL_R, LEAST_ERRORS = 0.5, 5


def overlooked(validation: Validation) -> str:
    """A sentence on a feature that clearly goes with the target, if there is one."""
    matrix, target = validation.matrix, validation.data.target.name
    local = steady_correlations(matrix)
    if abs(local[best := int(np.abs(local).argmax())]) >= LEAST_LOCAL_R:
        return (
            f"Yet within stretches of the genome, {target} {'rises' if local[best] > 0 else 'falls'} with "
            f"{matrix.columns.names[best]} (mean Spearman correlation {local[best]:.2f}). Extreme values, or levels "
            "that differ between places as with copy number, can hide that from R². Exclude those places, or use a "
            "logarithm or the ratio to a control."
        )
    overall = validation.whole_problem.with_target
    best = int(np.abs(overall).argmax())
    if abs(overall[best]) >= max(LEAST_OVERALL_R, LEAST_ERRORS / np.sqrt(matrix.rows)):
        return (
            f"Yet over all the data, {target} correlates with {matrix.columns.names[best]} (r = {overall[best]:.2f}). "
            "If that rests on one or a few places, holding them out cannot tell whether it is real or chance."
        )
    return ""


def steady_correlations(matrix: FeatureMatrix) -> Floats:
    """Each column's mean rank correlation with the target within stretches, or 0 if the stretches disagree."""
    count, columns = min(STRETCHES, matrix.rows // LEAST_ROWS), len(matrix.columns.names)
    if count < LEAST_STRETCHES:
        return np.zeros(columns)
    length = min(matrix.rows // count, MOST_ROWS)
    runs = (slice(first, first + length) for first in run_firsts(matrix.rows, count).tolist())
    found = np.array([rank_correlations(matrix.read(run), matrix.y[run]) for run in runs])
    means, errors = found.mean(0), found.std(0, ddof=1) / np.sqrt(count)
    return np.where(np.abs(means) > stdtrit(count - 1, 1 - LEVEL / 2 / columns) * errors, means, 0)


def rank_correlations(x: Floats, y: Floats) -> Floats:
    """Spearman's for each column of `x`, and 0 where either side is constant."""
    ranks = pl.DataFrame(np.column_stack([x, y]), orient="row").select(pl.all().rank()).to_numpy() - (len(y) + 1) / 2
    norms = np.linalg.norm(ranks, axis=0)
    ranks = ranks / np.where(norms > 0, norms, 1)
    return ranks[:, -1] @ ranks[:, :-1]
