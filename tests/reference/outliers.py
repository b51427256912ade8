"""The test for deviating windows and its false discovery rate, one window at a time in plain Python."""

import math
from statistics import median_high
from typing import NamedTuple

import numpy as np


class Window(NamedTuple):
    r: float
    n: float
    signal: float

    @property
    def z(self):
        return math.atanh(self.r)


def group_sizes(count, narrowest):
    """From both ends inward, ever wider; what is left in the middle is one group, or two if it is wide."""
    outer, left, width = [], count, narrowest
    while left >= 3 * width:
        outer.append(int(width))
        left -= 2 * int(width)
        width = width * 1.4 if width <= 140 else width * (width / 100)
        width = max(narrowest, min(width, count / 12))
    middle = [left] if outer and left < 2 * width else [left // 2, left - left // 2]
    return outer + middle + outer[::-1]


def peer_groups(windows, redundancy):
    waiting, groups = sorted(windows, key=lambda window: window.signal), []
    for size in group_sizes(len(windows), int(30 * redundancy)):
        groups.append(waiting[:size][:: math.ceil(size / 1500)])
        waiting = waiting[size:]
    return groups


def medians(groups):
    """Each group's signal, and each group's z."""
    signals = [median_high(window.signal for window in group) for group in groups]
    return signals, [median_high(window.z for window in group) for group in groups]


def robust_sd(deviations):
    sd = median_high(map(abs, deviations)) / 0.6745
    for _ in range(3):
        ordinary = [deviation for deviation in deviations if abs(deviation) <= 3 * sd]
        sd = math.sqrt(sum(deviation**2 for deviation in ordinary) / len(ordinary)) / 0.985
    return sd


def judged(windows, peers, redundancy):
    """Each window's expected r and score, against the trend of `peers`."""
    groups = peer_groups(peers, redundancy)
    signals, trend = medians(groups)
    usual_noise = median_high(1 / math.sqrt(window.n - 3) for window in windows)

    def at(window, by_group):
        return float(np.interp(window.signal, signals, by_group))

    def deviation(window):
        expected = at(window, trend)
        z = math.atanh((window.n * window.r + 2 * math.tanh(expected)) / (window.n + 2))
        furthest = expected
        if window.signal > signals[-1]:
            furthest += np.sign(expected) * (window.signal - signals[-1]) / 2
        if window.signal < signals[0]:
            furthest = 0
        low, high = sorted([expected, furthest])
        return z - high if z > high else z - low if z < low else 0

    def noisier(window):
        ratio = 1 / math.sqrt(window.n - 3) / usual_noise
        return ratio**0.75 if ratio > 1 else ratio**0.5

    spreads = [robust_sd([deviation(window) / noisier(window) for window in group]) for group in groups]
    spreads[0] = max(spreads[0], spreads[1])
    few_peers = [redundancy / len(group) for group in groups]
    found = []
    for window in windows:
        least_spread = window.n / (window.n + 2) / math.sqrt(window.n - 3)
        spread = max(noisier(window) * at(window, spreads), least_spread)
        t, freedom = deviation(window) / spread, 1 / (1 / 60 + at(window, few_peers) + spread**2 / 2)
        score = (8 * freedom + 1) / (8 * freedom + 3) * math.sqrt(freedom * math.log(1 + t**2 / freedom))
        found.append((math.tanh(at(window, trend)), math.copysign(score, t)))
    return found


def lost_peaks(windows, redundancy):
    groups = peer_groups(windows, redundancy)
    signals, trend = medians(groups)
    best_so_far = [max(trend[: number + 1]) for number in range(len(trend))]
    peaks = [window for window in windows if window.signal >= signals[-min(4, len(groups) // 2)]]
    spreads = [robust_sd([window.z - z for window in group]) for group, z in zip(groups, trend, strict=True)]
    spread = max(median_high(spreads), 1 / math.sqrt(median_high(peak.n for peak in peaks)))
    return {peak for peak in peaks if peak.z < np.interp(peak.signal, signals, best_so_far) - 4 * spread}


def departures(r, n, signal, overlap):
    """Each window's expected r and score, and the number of lost peaks. No two windows have the same signal."""
    windows = [Window(max(-0.999, min(row[0], 0.999)), *row[1:]) for row in zip(r, n, signal, strict=True)]
    redundancy = max(1, 0.5 / (1 - overlap))
    found, lost = judged(windows, windows, redundancy), lost_peaks(windows, redundancy)
    if len(lost) >= 4:
        again = judged(windows, [window for window in windows if window not in lost], redundancy)
        for number, window in enumerate(windows):
            if window in lost or abs(again[number][1]) < abs(found[number][1]):
                found[number] = again[number]
    return *zip(*found, strict=True), len(lost)


def region_count(windows):
    """How many regions some (start, end, score) merge into. Only those that overlap and share a sign merge."""
    count, reach = 0, {True: -math.inf, False: -math.inf}
    for start, end, score in sorted(windows):
        count += start >= reach[score > 0]
        reach[score > 0] = max(reach[score > 0], end)
    return count


def q_values(starts, ends, scores):
    """For each window, the least rate of expected false windows per region, over all thresholds that admit it."""
    windows = list(zip(starts, ends, scores, strict=True))
    rates = {}
    for threshold in set(map(abs, scores)):
        expected_false = len(windows) * math.erfc(threshold / math.sqrt(2))
        rates[threshold] = expected_false / region_count(window for window in windows if abs(window[2]) >= threshold)
    return [min(1, *(rate for threshold, rate in rates.items() if threshold <= abs(score))) for score in scores]
