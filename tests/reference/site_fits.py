"""A site's model by a general solver, one site at a time."""

import numpy as np
from scipy import optimize, stats


def weighted(design, values, weights):
    """The last coefficient, the sum of squares that it explains, the residual one, and its degrees of freedom."""
    used = weights > 0
    root = np.sqrt(weights[used])
    x, y = design[used] * root[:, None], values[used] * root
    full, smaller = (np.linalg.lstsq(columns, y)[0] for columns in (x, x[:, :-1]))
    rank = np.linalg.matrix_rank(x) if used.any() else 0
    if not used.any() or rank == np.linalg.matrix_rank(x[:, :-1]):
        return np.nan, 0, 0, 0
    residual = ((y - x @ full) ** 2).sum()
    return full[-1], ((y - x[:, :-1] @ smaller) ** 2).sum() - residual, residual, used.sum() - rank


def negative_binomial(design, counts, sizes, dispersion, prior):
    """The last coefficient in log2, and twice the log-likelihood that it gains."""
    y = counts + prior * sizes / sizes.mean()

    def best(x):
        def loss(coefficients):
            means = sizes * np.exp(x @ coefficients)
            return -(y * np.log(means) - (y + 1 / dispersion) * np.log1p(dispersion * means)).sum()

        return optimize.minimize(loss, np.linalg.lstsq(x, np.log(y / sizes))[0], method="BFGS", jac="3-point", tol=1e-9)

    full = best(design)
    return full.x[-1] / np.log(2), 2 * (best(design[:, :-1]).fun - full.fun)


def benjamini_hochberg(p):
    return stats.false_discovery_control(p)
