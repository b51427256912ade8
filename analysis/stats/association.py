"""Whether a feature differs between regions and their controls, although neighbouring places are alike.

The difference in means gets the larger of two standard errors. One is from its sums over long blocks of the genome,
and holds when a few clusters carry it. The other is from moving all places along their chromosomes together, and
holds when clusters have missed a feature by chance.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from attributes.compiler import kernel
from attributes.track import Floats, Ints

LEVEL = 0.95
ALIKE = 0.5
"""Features that correlate this strongly are redundant."""
MOST_KEPT = 20
LEFT_BY_MATCHING = 0.05
"""The share of a bias that matching may leave, since it measures a place's likings only roughly."""


class Pairing(NamedTuple):
    """Regions and their controls, in genome order."""

    is_region: np.ndarray
    of: Ints
    """The number of the region that each place is, or is a control for."""
    blocks: Ints
    """Rising from 0."""


@kernel
def weights_of(values: np.ndarray, pairing: Pairing) -> Floats:
    """1 for a region, and -1 shared among its controls. Without a value, or without a partner that has one, 0."""
    known = np.zeros((pairing.of.max() + 1, 2), np.int32)
    for row in range(len(values)):
        known[pairing.of[row], int(pairing.is_region[row])] += not np.isnan(values[row])
    weights = np.zeros(len(values))
    for row in range(len(values)):
        controls, regions = known[pairing.of[row], 0], known[pairing.of[row], 1]
        if controls and regions and not np.isnan(values[row]):
            weights[row] = 1 if pairing.is_region[row] else -1 / controls
    return weights


class Weights(NamedTuple):
    of_places: Floats
    """As `weights_of` gives them."""
    blocks: Ints
    loads: Floats
    """Shape (2, blocks): the weight of each block's controls, made positive, and of its regions."""
    counts: Ints
    """Of the controls and of the regions that have a weight."""
    squares: float
    freedom: float


def effective_blocks(loads: Floats) -> float:
    """How many equally full blocks would make two places as likely to share one (Kish, 1965)."""
    return float(loads.sum() ** 2 / (loads**2).sum())


def weigh(values: np.ndarray, pairing: Pairing) -> Weights:
    weights = weights_of(values, pairing)
    loads = np.array([np.bincount(pairing.blocks, np.maximum(sign * weights, 0)) for sign in (-1, 1)], float)
    counts = np.array([np.count_nonzero(weights < 0), np.count_nonzero(weights > 0)])
    freedom = max(min(map(effective_blocks, loads)) - 1, 1) if loads.any() else 1
    return Weights(weights, pairing.blocks, loads, counts, float((weights**2).sum()), freedom)


@kernel
def not_zero(values: np.ndarray) -> np.ndarray:
    """Their indices. Overlaps are zero at random, so this has no branch for the processor to guess wrong."""
    found, count = np.empty(len(values), np.uint32), np.uint64(0)
    for row, value in enumerate(values):
        found[count] = row
        count += np.uint64(value != 0)
    return found[:count]


@kernel
def block_sums(values: np.ndarray, weights: Floats, blocks: Ints) -> tuple[Floats, Floats, Floats]:
    """Of the controls and of the regions: the sum of wx in each block, and the whole sums of wxx and of x."""
    sums, squares, totals = np.zeros((2, blocks[-1] + 1)), np.zeros(2), np.zeros(2)
    for row in not_zero(values):
        if weights[row]:
            side, w, x = int(weights[row] > 0), abs(weights[row]), float(values[row])
            sums[side, blocks[row]] += w * x
            squares[side] += w * x * x
            totals[side] += x
    return sums, squares, totals


@kernel
def inflation(shifted: np.ndarray, weights: Floats, bounds: Ints) -> float:
    """How many times the variance of the difference exceeds that of independent places; at least 1.

    `shifted` has shape (shifts, places), and `bounds` are the first places of the chromosomes, and one past the last.
    """
    observed = independent = 0.0
    totals, net = np.empty(len(shifted)), np.empty(len(shifted))
    for chrom in range(len(bounds) - 1):
        here = weights[bounds[chrom] : bounds[chrom + 1]]
        whole = ww = wwx = wwxx = 0.0
        for w in here:
            whole, ww = whole + w, ww + w * w * len(shifted)
        for shift in range(len(shifted)):
            values, total, balance = shifted[shift, bounds[chrom] : bounds[chrom + 1]], 0.0, whole
            for row in not_zero(values):
                w, x = float(here[row]), float(values[row])
                if np.isnan(x):
                    balance, ww = balance - w, ww - w * w
                else:
                    total, wwx, wwxx = total + w * x, wwx + w * w * x, wwxx + w * w * x * x
            totals[shift], net[shift] = total, balance
        if wwxx and wwxx - wwx * wwx / ww > 1e-9 * wwxx:
            independent += wwxx - wwx * wwx / ww
            for shift in range(len(shifted)):
                observed += (totals[shift] - net[shift] * wwx / ww) ** 2
    return max(observed / independent, 1.0) if independent else 1.0


class Contrast(NamedTuple):
    """The regions' mean against the controls'."""

    regions: int
    controls: int
    """Both count those that have a value and a partner."""
    mean: float
    control_mean: float
    total: float
    control_total: float
    """Unweighted: of zeros and ones, the number of ones."""
    spread: float
    """The root of the mean of the two variances."""
    error: float
    """The standard error of the difference."""
    freedom: float
    terms: Floats
    """Shape (2, blocks): what each block adds to the error of the controls' mean, and of the regions'."""
    inflation: float

    @property
    def z(self) -> float:
        return (self.mean - self.control_mean) / self.error if self.error else 0.0

    @property
    def p(self) -> float:
        return p_value(self.z, self.freedom)

    @property
    def quantile(self) -> float:
        return quantile_of(self.freedom)


@lru_cache(64)
def quantile_of(freedom: float) -> float:
    """Of Student's t, for an interval at `LEVEL`."""
    return float(stdtrit(freedom, (1 + LEVEL) / 2))


def p_value(z: float, freedom: float) -> float:
    return float(2 * stdtr(freedom, -abs(z)))


def contrast(values: np.ndarray, weights: Weights, inflated: float = 1) -> Contrast:
    """At least one region must have a weight."""
    sums, squares, totals = block_sums(values, weights.of_places, weights.blocks)
    (controls, regions), shares = weights.counts.tolist(), weights.counts / weights.counts.sum()
    means = sums.sum(1) / regions
    if math.isclose(means[0], means[1], rel_tol=1e-11):  # Rounding must not pass for a difference.
        means[0] = means[1]
    variances = squares / regions - means**2
    variances[variances < 1e-10 * means**2] = 0
    terms = (sums - weights.loads * means[:, None]) / regions
    freedom = weights.freedom
    over_blocks = ((terms[1] - terms[0]) ** 2).sum() * (freedom + 1) / freedom
    gap = means[1] - means[0]
    over_shifts = inflated * (shares @ variances + shares.prod() * gap**2) * weights.squares / regions**2
    spread = math.sqrt(variances.mean())
    error = math.sqrt(max(over_blocks, over_shifts)) if over_shifts else 0.0
    return Contrast(
        regions, controls, means[1], means[0], totals[1], totals[0], spread, error, freedom, terms, inflated
    )


def doubted(found: Contrast, unmatched: Contrast) -> Contrast:
    """With an error that allows for a remnant of what matching took away, which many regions would make significant."""
    removed = (unmatched.mean - unmatched.control_mean) - (found.mean - found.control_mean)
    return found._replace(error=math.hypot(found.error, LEFT_BY_MATCHING * removed))


class Effect(NamedTuple):
    effect: float
    low: float
    high: float


def standardised(found: Contrast) -> Effect:
    """The difference in standard deviations."""
    gap, reach = found.mean - found.control_mean, found.quantile * found.error
    # Where each side is constant, the only spread is that between them.
    scale = found.spread or abs(gap) / 2 or 1
    return Effect(gap / scale, (gap - reach) / scale, (gap + reach) / scale)


def log2_fold(found: Contrast) -> Effect:
    """The ratio of two shares. Each gains half a region, so that a share of zero gives a number."""
    shares = np.array([found.control_mean, found.mean]) + 0.5 / found.regions
    effect = math.log2(shares[1] / shares[0])
    relative = found.terms / shares[:, None]
    counting = (np.maximum(1 - shares, 0) / shares / [found.controls, found.regions]).sum()
    variance = max(((relative[1] - relative[0]) ** 2).sum(), found.inflation * counting)
    near = far = found.quantile * math.sqrt(variance) / math.log(2)
    if found.z and (near < abs(effect)) != (abs(found.z) > found.quantile):
        # The test decides whether the interval holds zero.
        near = abs(effect / found.z) * found.quantile
    return Effect(effect, effect - near, effect + far) if effect > 0 else Effect(effect, effect - far, effect + near)


def leaders_of(covariance: Floats) -> Ints:
    """For features from the strongest down: the earlier leader that each is most like, or itself if none is `ALIKE`."""
    spreads = np.sqrt(np.diag(covariance))
    alike = np.abs(covariance / np.outer(spreads, spreads))
    leaders = np.arange(len(covariance))
    for feature in range(1, len(leaders)):
        earlier = np.unique(leaders[:feature])
        if alike[feature, best := earlier[np.argmax(alike[feature, earlier])]] >= ALIKE:
            leaders[feature] = best
    return leaders


def given_the_others(found: list[Contrast], covariance: Floats, level: float) -> tuple[list[int], Floats]:
    """The features that each add something, and every feature's p-value given the rest of those.

    They are chosen one at a time. A feature is tested on what a linear fit on the chosen ones leaves of it.
    """
    spreads = np.sqrt(np.diag(covariance))
    r = covariance / np.outer(spreads, spreads)
    # A feature's sums are over the regions where it has a value, so they combine as sums and not as means.
    scales = np.array([one.regions for one in found]) / spreads
    gaps = scales * [one.mean - one.control_mean for one in found]
    terms = scales[:, None] * [one.terms[1] - one.terms[0] for one in found]
    errors = scales * [one.error for one in found]

    def z_of(feature: int, others: list[int]) -> float:
        slopes = np.linalg.solve(r[np.ix_(others, others)], r[others, feature])
        if (left := 1 - slopes @ r[others, feature]) < 1e-3:
            return 0
        over_blocks = np.linalg.norm(terms[feature] - slopes @ terms[others])
        return abs(gaps[feature] - slopes @ gaps[others]) / max(over_blocks, errors[feature] * math.sqrt(left))

    def p_of(feature: int, kept: list[int]) -> float:
        return p_value(z_of(feature, [other for other in kept if other != feature]), found[feature].freedom)

    kept = [0]
    while len(kept) < min(MOST_KEPT, len(found)):
        best = max((one for one in range(len(found)) if one not in kept), key=lambda one: z_of(one, kept))
        if p_of(best, kept) > level:
            break
        kept.append(best)
    # Later ones may together have made an earlier one needless.
    while len(kept) > 1 and p_of(weakest := max(kept, key=lambda one: p_of(one, kept)), kept) > level:
        kept.remove(weakest)
    return kept, np.array([p_of(feature, kept) for feature in range(len(found))])
