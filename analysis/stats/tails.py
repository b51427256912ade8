"""Whether the noise between two single samples has heavy tails, as when some sites vary far more than others.

The largest differences cannot tell, since real changes are among them. But unequal variances also make the middle of
the distribution pointed. So a t distribution is fitted, beside changes of several sizes that take what it leaves.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from attributes.track import Floats

FREEDOMS, HEAVY = np.array([60, 20, 14, 10, 8, 6, 5, 4, 3]), 10
SCALES = np.geomspace(0.4, 1.2, 36)
CHANGES = np.array([0, 3, 4.5, 6, 9])
"""In deviations. Smaller ones could not be told from noise."""
EDGES = np.append(np.arange(0, 8, 0.25), np.inf)
LEAST_SCORES, ROUNDS = 200, 150
EVIDENCE = 2.0
"""The log likelihood that heavy tails must gain over light ones."""
NOISE_PER_FREEDOM = 0.05
"""The tails must explain this share of the outlying sites for each degree of freedom. Real changes can pass for mildly
heavy tails, under which nearly all of them would be lost."""


class Tails(NamedTuple):
    freedom: float
    scale: float


def heavy_tails(scores: Floats) -> Tails | None:
    """The t distribution of the unchanged sites, if it is plainly heavy. `scores` are about as large as normal ones."""
    if len(scores) < LEAST_SCORES:
        return None
    found = np.histogram(np.abs(scores), EDGES)[0]
    # The axes are the freedoms, the scales, the changes and the histogram's cells.
    ends = ((EDGES + sign * CHANGES[:, None]) / SCALES[:, None, None] for sign in (1, -1))
    cells = np.diff(np.add(*(special.stdtr(FREEDOMS[:, None, None, None], end) for end in ends))) + 1e-14
    shares = np.full((len(FREEDOMS), len(SCALES), 1, len(CHANGES)), 1 / len(CHANGES))
    for _ in range(ROUNDS):
        shares *= (found / len(scores) / (shares @ cells)) @ np.swapaxes(cells, -1, -2)
    likelihoods = np.log(shares @ cells)[:, :, 0] @ found
    freedom, scale = np.unravel_index(likelihoods.argmax(), likelihoods.shape)
    if FREEDOMS[freedom] > HEAVY or likelihoods.max() - likelihoods[0].max() < EVIDENCE:
        return None
    outlying = shares[freedom, scale, 0] * cells[freedom, scale][:, EDGES[:-1] >= CHANGES[1]].sum(1)
    if outlying[0] < NOISE_PER_FREEDOM * FREEDOMS[freedom] * outlying.sum():
        return None
    return Tails(float(FREEDOMS[freedom]), float(SCALES[scale]))
