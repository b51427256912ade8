"""Windows that depart from others like them, and the false discovery rate of the regions that they form."""

import math
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats, Ints

LEAST_WINDOWS = 200
"""Fewer windows cannot show what is usual among them."""
NARROWEST = 30
GROWTH = 1.4
GROUPS = 12
SAMPLE = 1500
STRONG_GROUPS = 4
LOST_AT = 4
LEAST_LOST = 4
USUAL_OBSERVATIONS = 2
MOST_FREEDOM = 60
LARGEST_R = 0.999


class Departures(NamedTuple):
    expected: Floats
    """The r of windows with as much signal."""
    scores: Floats
    """Standard normal, or narrower, where nothing departs."""


class Trend(NamedTuple):
    """The median of Fisher's z in groups of windows with like signal."""

    groups: list[Ints]
    signal: Floats
    z: Floats


def repeats(overlap: float) -> float:
    """How many windows hold the information of one at 50% overlap."""
    return max(1, 0.5 / (1 - overlap))


def enough(windows: int, overlap: float) -> bool:
    return windows >= LEAST_WINDOWS * repeats(overlap) - 1e-6


def departures(r: Floats, n: Floats, signal: Floats, overlap: float) -> Departures:
    """How far each window's r is from that of windows with as much `signal`, a log variance. `n` is above 3."""
    r = np.clip(r, -LARGEST_R, LARGEST_R)
    z, order = np.arctanh(r), np.argsort(signal)
    trend = trend_of(z, signal, order, overlap)
    found = against(trend, r, n, signal, overlap)
    # The strongest peaks have few peers. If many of them are lost, they would vouch for one another.
    strong = order[np.searchsorted(signal, trend.signal[-min(STRONG_GROUPS, len(trend.z) // 2)], sorter=order) :]
    reached = np.interp(signal[strong], trend.signal, np.maximum.accumulate(trend.z))
    usual = middle(spreads([z[group] - centre for group, centre in zip(trend.groups, trend.z, strict=True)]))
    lost = np.zeros(len(r), bool)
    lost[strong] = reached - z[strong] > LOST_AT * max(usual, middle(n[strong]) ** -0.5)
    if lost.sum() < LEAST_LOST:
        return found
    without = against(trend_of(z, signal, order[~lost[order]], overlap), r, n, signal, overlap)
    # Leaving them out narrows the spread, which must not make any other window stand out.
    second = lost | (np.abs(without.scores) < np.abs(found.scores))
    return Departures(*np.where(second, without, found))


def trend_of(z: Floats, signal: Floats, order: Ints, overlap: float) -> Trend:
    groups = neighbourhoods(order, int(NARROWEST * repeats(overlap)))
    middles = [group[len(group) // 2] for group in groups]
    return Trend(groups, signal[middles], np.array([middle(z[group]) for group in groups]))


def against(trend: Trend, r: Floats, n: Floats, signal: Floats, overlap: float) -> Departures:
    below, share = brackets(signal, trend.signal)

    def along(values: Floats) -> Floats:
        return values[below] + share * np.diff(values)[below]

    centre = along(trend.z)
    expected = np.tanh(centre)
    # A few reads that happen to coincide give r = 1, and an infinite z, unless some usual observations join them.
    own = n / (n + USUAL_OBSERVATIONS)
    deviation = np.arctanh(expected + own * (r - expected)) - centre
    # Past the last group, z may go on rising as signal over a constant noise does. Before the first, it may fall to 0.
    strong, weak = np.flatnonzero(signal > trend.signal[-1]), np.flatnonzero(signal < trend.signal[0])
    rise = np.sign(trend.z[-1]) * (signal[strong] - trend.signal[-1]) / 2
    for beyond, reach in ((strong, rise), (weak, -trend.z[0])):
        deviation[beyond] -= np.clip(deviation[beyond], np.minimum(reach, 0), np.maximum(reach, 0))
    # Neighbours are alike, so more of them help less than theory says. Doubt goes against the window either way.
    noise = 1 / np.sqrt(n - 3)
    relative = np.sqrt(noise / middle(noise))
    relative *= np.sqrt(np.maximum(relative, 1))
    local = spreads([deviation[group] / relative[group] for group in trend.groups])
    local[0] = local[:2].max()
    # Sparse counts give most windows one and the same r. No spread is taken to be below that of independent values.
    scale = np.maximum(relative * along(local), noise * own)
    # Tails are heavier where a spread rests on few windows, or shows that a window has few independent values.
    few = along(repeats(overlap) / np.array([len(group) for group in trend.groups]))
    return Departures(expected, normal_scores(deviation / scale, 1 / (1 / MOST_FREEDOM + few + scale**2 / 2)))


def neighbourhoods(order: Ints, narrowest: int) -> list[Ints]:
    """Cut windows that are in order of signal into groups. They narrow toward both ends, where r changes fast."""
    widths: list[int] = []
    width = float(narrowest)
    while 2 * sum(widths) + 3 * width <= len(order):
        widths.append(int(width))
        width = max(narrowest, min(width * max(GROWTH, width / 100), len(order) / GROUPS))
    rest = len(order) - 2 * sum(widths)
    centre = [rest // 2, rest - rest // 2] if rest >= 2 * width or not widths else [rest]
    edges = np.cumsum([0, *widths, *centre, *widths[::-1]]).tolist()
    return [order[start : stop : -(-(stop - start) // SAMPLE)] for start, stop in pairwise(edges)]


@kernel
def brackets(values: Floats, knots: Floats) -> tuple[Ints, Floats]:
    """For linear interpolation that is flat beyond the ends: the knot below each value, and its share of the next."""
    below, share = np.empty(len(values), np.int64), np.empty(len(values))
    for i, value in enumerate(values):
        k = 0
        for inner in range(1, len(knots) - 1):
            k += knots[inner] <= value
        width = knots[k + 1] - knots[k]
        below[i], share[i] = k, min(max((value - knots[k]) / width, 0.0), 1.0) if width > 0 else 0.5
    return below, share


def middle(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def spreads(groups: list[Floats]) -> Floats:
    """Of each group of deviations, a standard deviation that outliers do not move."""
    return np.array([clipped_spread(np.sort(np.abs(deviations))) for deviations in groups])


@kernel
def clipped_spread(sizes: Floats) -> float:
    """From the median of sorted absolute deviations, refined on those within three standard deviations."""
    found = sizes[len(sizes) // 2] / 0.6745
    for _ in range(3):
        within, squares = 0, 0.0
        while within < len(sizes) and sizes[within] <= 3 * found:
            squares += sizes[within] ** 2
            within += 1
        found = math.sqrt(squares / within) / 0.985  # what the clipping takes from a normal distribution
    return found


def normal_scores(t: Floats, freedom: Floats | float) -> Floats:
    """The normal score with the same tail as Student's t, by Wallace's approximation (1959)."""
    return np.copysign((8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log(1 + t * t / freedom)), t)


def candidates(scores: Floats, tested: int, rate: float) -> Ints:
    """The windows that Benjamini and Hochberg's rule selects. Regions are fewer than windows, so no other can pass."""
    sizes, kept, before = np.abs(scores), np.arange(len(scores)), 0
    while len(kept) not in (0, before) and tested:
        before = len(kept)
        beyond = np.flatnonzero(sizes >= -NormalDist().inv_cdf(rate * min(before / tested, 1) / 2))
        sizes, kept = sizes[beyond], kept[beyond]
    return kept if tested else kept[:0]


def q_values(starts: Ints, ends: Ints, scores: Floats, tested: int) -> Floats:
    """For each window, the least false discovery rate of regions at which it is selected.

    At a threshold p, the rate is the expected number of false windows, `tested` * p, over the number of regions
    that the selected windows merge into. Windows whose scores differ in sign do not merge.
    """
    p = np.array([math.erfc(score) for score in (np.abs(scores) / math.sqrt(2)).tolist()])
    # A window opens a region from its own p on, until the threshold admits an earlier window that overlaps it.
    joins = np.empty(len(p))
    for side in (scores > 0, scores <= 0):
        own = np.flatnonzero(side)[np.argsort(starts[side], kind="stable")]
        joins[own] = np.maximum(p[own], least_before(starts[own], ends[own], p[own]))
    thresholds = np.sort(p)
    regions = np.searchsorted(thresholds, thresholds, "right") - np.searchsorted(np.sort(joins), thresholds, "right")
    rates = np.minimum.accumulate((tested * thresholds / regions)[::-1])[::-1]
    return np.minimum(rates[np.searchsorted(thresholds, p)], 1)


@kernel
def least_before(starts: Ints, ends: Ints, values: Floats) -> Floats:
    """For each of some stretches sorted by start, the least value of the earlier ones that overlap it."""
    out = np.full(len(starts), np.inf)
    for earlier in range(len(starts)):
        later = earlier + 1
        while later < len(starts) and starts[later] < ends[earlier]:
            out[later] = min(out[later], values[earlier])
            later += 1
    return out
