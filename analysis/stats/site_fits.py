"""One small model for each row of a matrix of sites by samples. The design's last column is the one to test."""

from typing import NamedTuple

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats

PRIOR_COUNT = 0.125
"""Added to a sample of average depth, so that a group of zeros has a finite effect."""
MOST_STEPS, LONGEST_STEP, SETTLED = 50, 2.0, 0.05


class Fits(NamedTuple):
    """One number for each site. The effect is NaN where missing values leave nothing to compare."""

    effect: Floats
    gain: Floats
    """The sum of squares, or the deviance, that the last column explains."""
    residual: Floats
    """What is left unexplained."""
    freedom: Floats
    information: Floats
    """One over the effect's variance, for a variance of 1 per unit of weight."""


@kernel
def solve(design: Floats, columns: int, y: Floats, weights: Floats, room: Floats, coefficients: Floats) -> int:
    """Weighted least squares on the design's first columns. Gives the rank; a redundant column's coefficient is 0.

    `room` has `columns` + 1 rows and columns. Afterwards its diagonal holds each column's sum of squares beyond the
    earlier columns', and last the residual one.
    """
    for a in range(columns + 1):
        for b in range(a, columns + 1):
            room[a, b] = 0.0
    total = 0.0
    for row in range(len(y)):
        if weights[row] > 0:
            total += weights[row]
            room[columns, columns] += weights[row] * y[row] * y[row]
            for a in range(columns):
                if design[row, a] != 0:
                    weighted = weights[row] * design[row, a]
                    room[a, columns] += weighted * y[row]
                    for b in range(a, columns):
                        room[a, b] += weighted * design[row, b]
    rank = 0
    for a in range(columns):
        if room[a, a] <= 1e-11 * total:
            room[a, a] = 0.0
            continue
        rank += 1
        for b in range(a + 1, columns + 1):
            factor = room[a, b] / room[a, a]
            for c in range(b, columns + 1):
                room[b, c] -= factor * room[a, c]
    for a in range(columns - 1, -1, -1):
        rest = room[a, columns]
        for b in range(a + 1, columns):
            rest -= room[a, b] * coefficients[b]
        coefficients[a] = rest / room[a, a] if room[a, a] else 0.0
    return rank


@kernel
def linear(design: Floats, values: Floats, weights: Floats) -> Fits:
    """Weighted least squares. A missing value has the weight 0."""
    sites, columns = len(values), design.shape[1]
    fits = Fits(np.full(sites, np.nan), np.zeros(sites), np.zeros(sites), np.zeros(sites), np.zeros(sites))
    room, coefficients = np.empty((columns + 1, columns + 1)), np.empty(columns)
    for site in range(sites):
        rank = solve(design, columns, values[site], weights[site], room, coefficients)
        information = room[columns - 1, columns - 1]
        if information > 0:
            fits.effect[site], fits.information[site] = coefficients[-1], information
            fits.gain[site] = information * coefficients[-1] ** 2
            fits.residual[site] = max(float(room[columns, columns]), 0.0)
            fits.freedom[site] = np.count_nonzero(weights[site]) - rank
    return fits


@kernel
def negative_binomial(design: Floats, counts: Floats, sizes: Floats, dispersions: Floats) -> Fits:
    """Maximum likelihood with a log link and the variance mean + dispersion * mean². The effect is in log2.

    The design's first column is the intercept, and a sample's expected count is in proportion to its size.
    """
    sites, (samples, columns) = len(counts), design.shape
    fits = Fits(np.empty(sites), np.empty(sites), np.empty(sites), np.empty(sites), np.empty(sites))
    room, (coefficients, step) = np.empty((columns + 1, columns + 1)), np.empty((2, columns))
    y, means, working, weights = np.empty((4, samples))
    priors = PRIOR_COUNT * sizes / sizes.mean()
    for site in range(sites):
        phi, start = dispersions[site], 0.0
        for row in range(samples):
            y[row] = counts[site, row] + priors[row]
            start += y[row] / sizes[row] / samples
        for row in range(samples):
            means[row] = start * sizes[row]
        coefficients[:] = 0.0
        for used in (columns - 1, columns):  # The full model starts where the one without the last column ends.
            for number in range(MOST_STEPS):
                for row in range(samples):
                    spread = 1 + phi * means[row]
                    weights[row] = means[row] * (1 + phi * y[row]) / (spread * spread)
                    working[row] = (y[row] - means[row]) / spread / weights[row]
                solve(design, used, working, weights, room, step)
                longest = gained = 0.0
                for a in range(used):
                    longest = max(longest, abs(step[a]))
                    gained += room[a, used] ** 2 / room[a, a] if room[a, a] else 0.0
                # Newton's method can swing between two far points, so late steps are shorter.
                share = min(1.0, LONGEST_STEP / (1 + number // 5) / longest)
                for a in range(used):
                    coefficients[a] += share * step[a]
                for row in range(samples):
                    change = 0.0
                    for a in range(used):
                        change += design[row, a] * coefficients[a]
                    means[row] = start * sizes[row] * np.exp(change)
                if gained < SETTLED and longest < 0.05:
                    break
            deviance = 0.0
            for row in range(samples):
                spread = (1 + phi * y[row]) / (1 + phi * means[row])
                deviance += 2 * (y[row] * np.log(y[row] / means[row]) - (y[row] + 1 / phi) * np.log(spread))
            if used < columns:
                fits.gain[site] = deviance
        fits.effect[site] = coefficients[-1] / np.log(2)
        fits.information[site] = room[columns - 1, columns - 1] * np.log(2) ** 2
        fits.gain[site], fits.residual[site] = max(fits.gain[site] - deviance, 0.0), max(deviance, 0.0)
        # Zeros that the model fits exactly say nothing of the variance.
        telling = 0
        for row in range(samples):
            telling += counts[site, row] > 0 or means[row] > 1.01 * priors[row]
        fits.freedom[site] = (samples - columns) * telling / samples
    return fits
