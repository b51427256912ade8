"""How much two groups can differ at most in `site_fits.negative_binomial`, at a small share of that fit's cost."""

import numpy as np

from analysis.stats.site_fits import PRIOR_COUNT
from attributes.compiler import kernel
from attributes.track import Floats


@kernel
def most_gains(in_first: np.ndarray, counts: Floats, sizes: Floats, dispersions: Floats) -> Floats:
    """For each site, a deviance that the groups cannot explain more than, in a model without covariates.

    As a group's log mean moves by d, the curvature of its log likelihood falls by a factor of exp(d) at most. So from
    a common mean with slope U and curvature I, the group's own mean gains no more than U² / (I - |U|).
    """
    bounds, priors, shares = np.zeros(len(counts)), PRIOR_COUNT * sizes / sizes.mean(), 1 / sizes / len(sizes)
    for site in range(len(counts)):
        phi, common = dispersions[site], 0.0
        for row in range(len(sizes)):
            common += (counts[site, row] + priors[row]) * shares[row]
        for group in (True, False):
            slope = curvature = 0.0
            for row in range(len(sizes)):
                if in_first[row] == group:
                    y, mean = counts[site, row] + priors[row], common * sizes[row]
                    damping = 1 / (1 + phi * mean)
                    slope += (y - mean) * damping
                    curvature += mean * (1 + phi * y) * damping * damping
            bounds[site] += slope * slope / (curvature - abs(slope)) if curvature > abs(slope) else np.inf
    return bounds
