"""Which windows correlate unusually well or badly, compared with other windows that have as much signal.

Two tracks agree well at a peak and hardly at all in the background, where there is only noise. So r = 0.2 is ordinary
for a quiet window, and remarkable for one on a tall peak. No formula says which r to expect or how much it scatters,
so both are learned from the pair's own windows, most of which are taken to be ordinary:

1. `trend_of` sorts the windows by signal and cuts them into groups of peers. The groups' medians, joined by straight
   lines, are the trend.
2. `deviations` says how far each window is from the trend.
3. `scatter` says how far ordinary windows are, with that much signal and that many observations.
4. `scored` divides the one by the other, and turns the ratio into a standard normal score.
5. `departures` repeats this without the `lost_peaks`, if there are enough of them to bend the trend.

For example, a window has r = 0.2 where its peers have 0.8. In Fisher's z, that is 0.20 against 1.10. If the peers
scatter by 0.2, it lies about 4.5 spreads below them, and its score is near -4.

All this works on Fisher's z = arctanh(r), which scatters about equally at any r, by 1 / sqrt(n - 3) for n independent
observations. The constants below are choices, which the calibration tests hold to few false calls. Wherever there is
doubt, the window gets the less striking score. `false_discovery` then decides which scores to report, and
tests/reference/outliers.py does the same sums one window at a time.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from analysis.stats import logs
from attributes.compiler import kernel
from attributes.track import Floats, Ints

LEAST_WINDOWS = 200
"""Fewer windows cannot show what is usual among them."""
LARGEST_R = 0.999
"""z is infinite at r = 1."""
END_GROUP_WINDOWS = 30
GROUP_GROWTH = 1.4
LEAST_GROUPS = 12
"""No group grows beyond this part of the windows."""
MOST_PEERS = 1500
"""A larger group is thinned evenly to at most this many."""
ADDED_OBSERVATIONS = 2
MOST_FREEDOM = 60
PEAK_GROUPS = 4
LOST_BY_SPREADS = 4
LEAST_LOST_PEAKS = 4


class Departures(NamedTuple):
    expected: Floats
    """The r of windows with as much signal."""
    scores: Floats
    """Standard normal, or narrower, where nothing departs. Negative where r is below the expected."""


class Trend(NamedTuple):
    """For each group of peers, from the least signal to the most: its windows, and their median signal and z."""

    groups: list[Ints]
    signal: Floats
    z: Floats


class Between(NamedTuple):
    """Where each window's signal lies among the groups'."""

    below: Ints
    """The group before it."""
    share: Floats
    """Of the way to the next."""

    def interpolate(self, by_group: Floats) -> Floats:
        """A value for each window, on straight lines between those of the groups, and level beyond the ends."""
        return interpolated(by_group, *self)


def redundancy(overlap: float) -> float:
    """How many windows hold the information of one at 50% overlap."""
    return max(1, 0.5 / (1 - overlap))


def least_windows(overlap: float) -> int:
    """It takes so many to test them."""
    return int(np.ceil(LEAST_WINDOWS * redundancy(overlap) - 1e-6))


def departures(r: Floats, n: Floats, signal: Floats, overlap: float) -> Departures:
    """Each window's expected r and score. `n`, its observations, is above 3; `signal` is the log of its variance."""
    r = np.clip(r, -LARGEST_R, LARGEST_R)
    z, by_signal = logs.arctanh(r), np.argsort(signal)
    trend = trend_of(z, signal, by_signal, overlap)
    among_all = scored(trend, r, n, signal, overlap)
    lost = lost_peaks(trend, z, n, signal, by_signal)
    if lost.sum() < LEAST_LOST_PEAKS:
        return among_all
    among_rest = scored(trend_of(z, signal, by_signal[~lost[by_signal]], overlap), r, n, signal, overlap)
    # Leaving the lost peaks out narrows the scatter, which must not make any other window stand out.
    use_rest = lost | (np.abs(among_rest.scores) < np.abs(among_all.scores))
    return Departures(*np.where(use_rest, among_rest, among_all))


def trend_of(z: Floats, signal: Floats, by_signal: Ints, overlap: float) -> Trend:
    """The trend of the windows that `by_signal` lists, from the weakest to the strongest."""
    groups = peer_groups(by_signal, int(END_GROUP_WINDOWS * redundancy(overlap)))
    middles = [group[len(group) // 2] for group in groups]
    return Trend(groups, signal[middles], np.array([median(z[group]) for group in groups]))


def peer_groups(by_signal: Ints, narrowest: int) -> list[Ints]:
    """Consecutive groups of the windows: small at both ends, where r changes fast with signal, and wider inward."""
    widths: list[int] = []
    width = float(narrowest)
    # Each width is used at both ends, as long as a group that wide still fits between them.
    while 2 * sum(widths) + 3 * width <= len(by_signal):
        widths.append(int(width))
        growth = max(GROUP_GROWTH, width / 100)  # Faster from 140 on, so that millions of windows need few groups.
        width = max(narrowest, min(width * growth, len(by_signal) / LEAST_GROUPS))
    rest = len(by_signal) - 2 * sum(widths)
    centre = [rest // 2, rest - rest // 2] if rest >= 2 * width or not widths else [rest]
    edges = np.cumsum([0, *widths, *centre, *widths[::-1]]).tolist()
    return [by_signal[start : stop : math.ceil((stop - start) / MOST_PEERS)] for start, stop in pairwise(edges)]


def scored(trend: Trend, r: Floats, n: Floats, signal: Floats, overlap: float) -> Departures:
    """Each window's expected r and score under one trend."""
    between = Between(*brackets(signal, trend.signal))
    expected_z = between.interpolate(trend.z)
    expected_r = np.tanh(expected_z)
    # A few reads that happen to coincide give r = 1, so each window is joined by some observations at the expected r.
    trust = n / (n + ADDED_OBSERVATIONS)
    deviation = deviations(trend, logs.arctanh(expected_r + trust * (r - expected_r)), expected_z, signal)
    spread = scatter(trend, between, deviation, n, trust)
    # Extreme ratios are more common than a normal distribution says where the spread rests on few peers, or is so
    # wide that a window must have few independent values. Each of the two takes degrees of freedom from Student's t.
    few_peers = between.interpolate(redundancy(overlap) / np.array([len(group) for group in trend.groups]))
    freedom = 1 / (1 / MOST_FREEDOM + few_peers + spread**2 / 2)
    return Departures(expected_r, normal_scores(deviation / spread, freedom))


def deviations(trend: Trend, z: Floats, expected_z: Floats, signal: Floats) -> Floats:
    """How far each z is from the trend. Beyond its ends the trend is unknown, and any plausible z counts as on it."""
    deviation = z - expected_z
    strongest, weakest = np.flatnonzero(signal > trend.signal[-1]), np.flatnonzero(signal < trend.signal[0])
    # Over a constant noise, z grows by half of what the log variance does. With ever less signal, it falls to 0.
    rise = np.sign(trend.z[-1]) * (signal[strongest] - trend.signal[-1]) / 2
    for beyond, allowed in ((strongest, rise), (weakest, -trend.z[0])):
        deviation[beyond] -= np.clip(deviation[beyond], np.minimum(allowed, 0), np.maximum(allowed, 0))
    return deviation


def scatter(trend: Trend, between: Between, deviation: Floats, n: Floats, trust: Floats) -> Floats:
    """For each window, the standard deviation that its deviation would have if it were ordinary."""
    if_independent = 1 / np.sqrt(n - 3)
    # How much more it scatters than the median window. Neighbouring observations are alike, so their number matters
    # less than theory says: theory's ratio is taken to the power 3/4 where it is above 1, and 1/2 where it is below.
    relative = np.sqrt(if_independent / median(if_independent))
    relative *= np.sqrt(np.maximum(relative, 1))
    by_group = np.array([robust_sd(deviation[group] / relative[group]) for group in trend.groups])
    by_group[0] = by_group[:2].max()  # The emptiest windows can be much alike.
    # Sparse counts give most windows one and the same r, so no spread is taken to be below that of independent values.
    return np.maximum(relative * between.interpolate(by_group), if_independent * trust)


def lost_peaks(trend: Trend, z: Floats, n: Floats, signal: Floats, by_signal: Ints) -> np.ndarray:
    """Whether each window is among the strongest, and yet far below the best z that the trend has reached by then.

    The strongest windows have few peers. If one track lacks many of its peaks, those would vouch for one another.
    """
    least_signal = trend.signal[-min(PEAK_GROUPS, len(trend.z) // 2)]
    peaks = by_signal[np.searchsorted(signal, least_signal, sorter=by_signal) :]
    reached = np.interp(signal[peaks], trend.signal, np.maximum.accumulate(trend.z))
    spreads = [robust_sd(z[group] - centre) for group, centre in zip(trend.groups, trend.z, strict=True)]
    spread = max(median(np.array(spreads)), median(n[peaks]) ** -0.5)
    lost = np.zeros(len(z), bool)
    lost[peaks] = reached - z[peaks] > LOST_BY_SPREADS * spread
    return lost


@kernel
def brackets(values: Floats, knots: Floats) -> tuple[Ints, Floats]:
    """The fields of `Between`, for values among sorted knots."""
    below, share = np.empty(len(values), np.int64), np.empty(len(values))
    for i, value in enumerate(values):
        k = 0
        for inner in range(1, len(knots) - 1):
            k += knots[inner] <= value
        width = knots[k + 1] - knots[k]
        below[i], share[i] = k, min(max((value - knots[k]) / width, 0.0), 1.0) if width > 0 else 0.5
    return below, share


@kernel
def interpolated(by_group: Floats, below: Ints, share: Floats) -> Floats:
    out = np.empty(len(below))
    for i, group in enumerate(below):
        out[i] = by_group[group] + share[i] * (by_group[group + 1] - by_group[group])
    return out


def median(values: Floats) -> float:
    """The middle value, or the higher of the two."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def robust_sd(deviation: Floats) -> float:
    """A standard deviation about 0 that outliers do not move."""
    return clipped_sd(np.sort(np.abs(deviation)))


@kernel
def clipped_sd(sizes: Floats) -> float:
    """`robust_sd` of sorted absolute deviations: from their median, refined on those within three times the answer."""
    found = sizes[len(sizes) // 2] / 0.6745  # the median size of a standard normal value
    for _ in range(3):
        within, squares = 0, 0.0
        while within < len(sizes) and sizes[within] <= 3 * found:
            squares += sizes[within] ** 2
            within += 1
        found = math.sqrt(squares / within) / 0.985  # what the clipping takes from a normal distribution
    return found


def normal_scores(t: Floats, freedom: Floats | float) -> Floats:
    """The normal score with the same tail as Student's t, by Wallace's approximation (1959)."""
    return np.copysign((8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * logs.log(1 + t * t / freedom)), t)
