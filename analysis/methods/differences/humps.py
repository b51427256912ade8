"""The effects that many sites share. The sites of the highest such hump are mostly those that did not change."""

import numpy as np

from analysis.methods.differences.design import Design
from attributes.track import Floats

BANDWIDTH, APART = 0.6, 2.0
"""In a site's standard errors: of the smoothing, and between two humps that are told apart."""
LEAST_HUMP = 0.15


def humps(logs: Floats, design: Design) -> tuple[Floats, Floats]:
    """Where the density of the sites' effects has a peak, and how high it is."""
    fits = design.unweighted_fit(logs)
    effects, error = fits.effect, max(float(np.sqrt(np.median(fits.residual / fits.freedom / fits.information))), 0.02)
    low, high = np.quantile(effects, [0.02, 0.98])
    grid = np.linspace(low, high, 400)
    some = np.sort(effects)[:: len(effects) // 2_000 + 1]
    width = BANDWIDTH * error * max(1, (2_000 / len(some)) ** 0.2)
    density = np.exp(-0.5 * ((grid[:, None] - some) / width) ** 2).sum(1)
    padded = np.pad(density, 1)
    is_peak = (density >= np.maximum(padded[:-2], padded[2:])) & (density >= LEAST_HUMP * density.max())
    top = grid[np.argmax(density)]
    is_peak &= (grid == top) | (np.abs(grid - top) >= APART * error)
    return grid[is_peak], density[is_peak]
