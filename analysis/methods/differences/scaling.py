"""How much of each sample's counts is owed to its depth, so that the rest can be compared."""

import numpy as np

from attributes.track import Floats

MOST_SITES = 20_000
REACH = 3.0
"""In robust deviations: a site further than this from the usual ratio has no say."""


def relative(sizes: Floats) -> Floats:
    """With a geometric mean of 1."""
    return sizes / np.exp(np.log(sizes).mean())


def thinned(counts: Floats) -> Floats:
    """Evenly spread sites, stored sample by sample, since sums across a few samples are otherwise slow."""
    return np.asfortranarray(counts[:: len(counts) // MOST_SITES + 1])


def typical_sizes(counts: Floats) -> Floats:
    """The sizes at which the typical site is the same in all samples. Sites that differ have little or no say."""
    counts = thinned(counts)
    sizes = relative(counts.sum(0) + 0.5)
    abundance = (counts / sizes).mean(1)
    counts = np.asfortranarray(counts[abundance >= np.median(abundance)])
    scaled = counts / sizes
    logs = np.log(scaled + 0.5 / sizes.min())
    logs -= logs.mean(1, keepdims=True)
    centres = np.median(logs, 0)
    for _ in range(10):
        distances = np.sqrt(((logs - centres) ** 2).mean(1))
        weights = np.maximum(1 - (distances / (REACH * np.median(distances) + 1e-9)) ** 2, 0) ** 2
        centres = weights @ logs / weights.sum()
    # Ratios of weighted sums, since logarithms of small counts are biased by depth.
    weights /= scaled.mean(1) + 1
    found = weights @ counts / weights.sum()
    # After a knockout the typical site has no reads, and cannot show a sample's depth.
    return relative(found) if (weights @ (counts > 0) > weights.sum() / 2).all() else sizes


def noise_of(counts: Floats, sizes: Floats) -> float:
    """How much the samples vary, as a share of what counting alone would give."""
    counts = thinned(counts)
    expected = counts.sum(1, keepdims=True) * sizes / sizes.sum() + 1e-300
    return float(((counts - expected) ** 2 / expected).sum(1).mean() / (len(sizes) - 1))


def local_dispersion(counts: Floats) -> float:
    """Of two samples, beyond counting, by how their ratio changes between windows two apart. Domains add little."""
    step = len(counts) // MOST_SITES + 1
    here, there = counts[:-2:step], counts[2::step]
    if not len(here):
        return 0.0
    here, there = here + 0.5, there + 0.5
    changes = np.diff(np.log(here / there), axis=1).ravel()
    return max(float((changes**2 - (1 / here + 1 / there).sum(1)).mean()) / 4, 0.0)
