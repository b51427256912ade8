"""Many segmentations over the same units, without ever holding a matrix of samples by units.

A sample is a list of *switches*: the units at which its state changes. Sorted together, the switches of all samples
give the counts in one sweep. Each is packed into one integer, because numpy sorts those several times faster than it
sorts by a key: from the high bits down, the unit, the sample (16 bits), the old state and the new one (8 bits each).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.stats.lanes import LANES, load, padded, plus, repeated, store, times, total
from attributes.compiler import kernel
from attributes.track import Floats, Ints, Track

Counts = NDArray[np.int16]

NO_STATE = 255
UNIT_SHIFT = 32
FINEST = 2.0**-24
"""Unlikeness is a multiple of this, so that adding it up and taking it off again leaves no rounding behind."""
VECTOR_SAMPLES = 32
"""Loops over a multiple of this many samples run on vector registers to their end."""


class Measures(NamedTuple):
    """One value per unit."""

    samples: Counts
    """How many have a state there."""
    variability: Counts
    dominant: Counts
    agreeing: Counts
    """How many samples are in the dominant state."""
    entropy: Floats
    epilogos: Floats
    tied: NDArray[np.bool_]
    """Whether another state has as many samples as the dominant one, which is the lowest of those."""
    unlikeness: NDArray[np.float32]
    """Between two samples' states, on average over all pairs. It is 0 unless half of the pairs differ."""


class Agreement(NamedTuple):
    """Numbers of units, of shape (samples, samples)."""

    shared: Ints
    """Both samples have a state."""
    same: Ints
    background: Ints
    """Both are in the background state."""


@kernel
def unit_runs(track: Track, size: int, states: int, lowest_wins: bool) -> Track:
    """Rows of states as runs of units. A unit takes the state that covers most of it: on a tie the lowest or first."""
    rows = len(track.starts)
    firsts, stops, values = np.empty(3 * rows, np.int64), np.empty(3 * rows, np.int64), np.empty(3 * rows)
    cover = np.zeros(states, np.int64)
    i = n = unit = 0
    while i < rows:
        if track.starts[i] >= (unit + 1) * size:
            unit = track.starts[i] // size
        left, right = unit * size, (unit + 1) * size
        if track.starts[i] <= left and track.ends[i] >= right:
            state, stop = int(track.values[i]), track.ends[i] // size
        else:
            cover[:] = 0
            j = i
            while j < rows and track.starts[j] < right:
                cover[int(track.values[j])] += min(track.ends[j], right) - max(track.starts[j], left)
                j += 1
            state, stop = int(cover.argmax()), unit + 1
            if not lowest_wins:
                j = i
                while cover[int(track.values[j])] < cover[state]:
                    j += 1
                state = int(track.values[j])
        firsts[n], stops[n], values[n] = unit, stop, state
        n, unit = n + 1, stop
        while i < rows and track.ends[i] <= unit * size:
            i += 1
    return Track(firsts[:n], stops[:n], values[:n])


@kernel
def add_up(runs: Track, calls: Ints, borders: Ints) -> None:
    """Add the units in each state to `calls`, and how often each state is followed by each other to `borders`."""
    for i in range(len(runs.starts)):
        calls[int(runs.values[i])] += runs.ends[i] - runs.starts[i]
        if i and runs.starts[i] == runs.ends[i - 1]:
            borders[int(runs.values[i - 1]), int(runs.values[i])] += 1


@kernel
def off_grid(track: Track, size: int, chromosome_ends: Ints) -> int:
    """How many rows start or end inside a unit, other than at a chromosome's end."""
    count, inverse = 0, 1 / size
    for start, end in zip(track.starts, track.ends):  # noqa: B905  numba knows no `strict`.
        if np.rint(start * inverse) * size != start:
            count += 1
        elif np.rint(end * inverse) * size != end:
            count += chromosome_ends[min(np.searchsorted(chromosome_ends, end), len(chromosome_ends) - 1)] != end
    return count


@kernel
def switches_of(runs: Track, sample: int) -> Ints:
    """One sample's switches. It has no state before its first run, between runs, and after the last."""
    switches = np.empty(2 * len(runs.starts), np.int64)
    n, old = 0, NO_STATE
    for i in range(len(runs.starts)):
        new = int(runs.values[i])
        if new != old:
            switches[n] = runs.starts[i] << UNIT_SHIFT | sample << 16 | old << 8 | new
            n, old = n + 1, new
        if i + 1 == len(runs.starts) or runs.starts[i + 1] > runs.ends[i]:
            switches[n] = runs.ends[i] << UNIT_SHIFT | sample << 16 | old << 8 | NO_STATE
            n, old = n + 1, NO_STATE
    return switches[:n].copy()


@kernel
def count_states(switches: Ints, first: int, stop: int, before: Counts) -> Counts:
    """Shape (states, units): the samples in each state, from unit `first` to `stop`.

    `switches` are those of these units, and `before` is the counts of the unit before them.
    """
    counts = np.zeros((len(before), stop - first), np.int16)
    for switch in switches:
        unit, old, new = (switch >> UNIT_SHIFT) - first, switch >> 8 & 255, switch & 255
        if old != NO_STATE:
            counts[old, unit] -= 1
        if new != NO_STATE:
            counts[new, unit] += 1
    for state in range(len(before)):
        row, running = counts[state], before[state]
        for unit in range(len(row)):
            running += row[unit]
            row[unit] = running
    return counts


def unlikeness(borders: Ints) -> Floats:
    """How rarely each two states lie side by side, in bits, from how often each is followed by each other.

    Grades of one kind of chromatin border on each other, whatever they are called. The rarer of the two is the judge.
    """
    between = (borders + borders.T) * (1 - np.eye(len(borders)))
    totals = between.sum(axis=1)
    bits = -np.log2((between + 1) / (np.minimum.outer(totals, totals) + 2)) * (1 - np.eye(len(borders)))
    return np.rint(bits / FINEST) * FINEST


def paired(switches: Ints, first: int, stop: int, before: Counts, unlike: Floats) -> tuple[Floats, Ints]:
    """For each unit, the unlikeness summed over its pairs of samples. The arguments are those of `count_states`.

    Also gives, with shape (states, states), the ordered pairs of two samples in one unit that are in those states.
    """
    states, counts = len(before), before.astype(np.float64)
    changes, halves = np.zeros(stop - first), padded((stop - first) * np.outer(counts, counts) / 2)
    changes[0] = counts @ unlike @ counts / 2
    halves[range(states), range(states)] -= (stop - first) * counts / 2
    add_pair_changes(switches, first, padded(counts), padded(np.eye(states)), padded(unlike), changes, halves)
    return np.cumsum(changes), (halves[:, :states] + halves[:, :states].T).astype(np.int64)


@kernel
def add_pair_changes(
    switches: Ints, first: int, counts: Floats, identity: Floats, unlike: Floats, changes: Floats, halves: Floats
) -> None:
    """A sample that enters a state pairs with every other from there on, and one that leaves it no longer does."""
    width = len(counts)
    for switch in switches:
        unit, change = (switch >> UNIT_SHIFT) - first, repeated(0.0)
        for state, sign in ((switch >> 8 & 255, -1.0), (switch & 255, 1.0)):
            if state == NO_STATE:
                continue
            for column in range(0, width, LANES):
                at = state * width + column
                old = load(counts, column)
                new = plus(old, times(load(identity, at), repeated(sign)))
                others = times(new if sign < 0 else old, repeated(sign))
                store(counts, column, new)
                store(halves, at, plus(load(halves, at), times(others, repeated(len(changes) - unit))))
                change = plus(change, times(others, load(unlike, at)))
        changes[unit] += total(change)


def measure(counts: Counts, apart: Floats, min_count: int, shares: Floats, samples: int) -> Measures:
    """The measures of units that each have a sample, given `paired`'s sums and each state's share of all calls."""
    amounts = np.arange(samples + 1.0)
    weighted_logs, log_shares = amounts * np.log2(np.maximum(amounts, 1)), np.log2(np.where(shares > 0, shares, 1))
    (present, variability, dominant, agreeing, second), squares = count_measures(counts, min_count)
    own, surprise = log_sums(counts, weighted_logs, log_shares)
    entropy, pairs = weighted_logs[present] - own, present * (present - 1.0)
    differ = 2 * (squares - present) <= pairs
    return Measures(
        samples=present,
        variability=variability,
        dominant=dominant,
        agreeing=agreeing,
        entropy=entropy / present,
        epilogos=(surprise - entropy) / present,
        tied=second == agreeing,
        unlikeness=(2 * apart / np.maximum(pairs, 1) * differ).astype(np.float32),
    )


@kernel
def count_measures(counts: Counts, min_count: int) -> tuple[Counts, NDArray[np.int32]]:
    """For each unit: its samples, variability, dominant state and two highest counts; and the sum of squared counts."""
    found, squares = np.zeros((5, counts.shape[1]), np.int16), np.zeros(counts.shape[1], np.int32)
    present, variability, dominant, highest, second = found[0], found[1], found[2], found[3], found[4]
    least = np.int16(min_count)
    for state in range(len(counts)):
        row, code = counts[state], np.int16(state)
        for unit in range(len(row)):
            present[unit] += row[unit]
            variability[unit] += row[unit] >= least
            squares[unit] += row[unit] * row[unit]
        for unit in range(len(row)):
            amount, most = row[unit], highest[unit]
            dominant[unit] = max(dominant[unit], np.int16(code * (amount > most)))
            second[unit], highest[unit] = max(second[unit], min(amount, most)), max(amount, most)
    return found, squares


@kernel
def log_sums(counts: Counts, weighted_logs: Floats, log_shares: Floats) -> tuple[Floats, Floats]:
    """For each unit, the sums over states of count * log(count), and of -count * log(share)."""
    own, surprise = np.zeros(counts.shape[1]), np.zeros(counts.shape[1])
    for state in range(len(counts)):
        row, log_share = counts[state], log_shares[state]
        for unit in range(len(row)):
            own[unit] += weighted_logs[np.uint16(row[unit])]
            surprise[unit] -= row[unit] * log_share
    return own, surprise


@kernel
def sums_from(counts: Counts, firsts: Ints) -> Ints:
    """`np.add.reduceat` along the units, which is slow where it must widen the numbers."""
    sums = np.zeros((len(counts), len(firsts)), np.int64)
    for state in range(len(counts)):
        for cell, first in enumerate(firsts):
            sums[state, cell] = counts[
                state, first : firsts[cell + 1] if cell + 1 < len(firsts) else counts.shape[1]
            ].sum()
    return sums


def agreement(switches: Ints, samples: int, background: int) -> Agreement:
    """How often each two samples agree. `switches` are sorted, and must be all those of their stretch."""
    classes = np.zeros(NO_STATE + 1, np.int64)
    classes[[background, NO_STATE]] = 1, 2
    halves = spans_together(switches, samples + -samples % VECTOR_SAMPLES, classes)[:, :samples, :samples]
    sums = halves + halves.transpose(0, 2, 1)
    sums[:, range(samples), range(samples)] = halves.diagonal(axis1=1, axis2=2)
    others, in_background, neither = sums.astype(np.int64)
    covered = (others + in_background).diagonal()
    # The span in which neither has a state is never closed, so `neither` is minus the units in which either has one.
    return Agreement(covered[:, None] + covered + neither, others + in_background, in_background)


@kernel
def spans_together(switches: Ints, samples: int, classes: Ints) -> NDArray[np.int32]:
    """Shape (classes of state, sample that switched, other sample).

    A span that two samples spend in one state adds its last unit and takes off its first, so the cost follows the
    switches and not the units. The sums may wrap around; added to their transpose they are right again.
    """
    sums = np.zeros((3, samples, samples), np.int32)
    current = np.full(samples, NO_STATE, np.uint8)
    for switch in switches:
        unit, sample = np.int32(switch >> UNIT_SHIFT), np.uint64(switch >> 16 & 0xFFFF)
        old, new = np.uint8(switch >> 8 & 255), np.uint8(switch & 255)
        leaving, entering = np.uint64(classes[old]), np.uint64(classes[new])
        for other in range(samples):
            sums[leaving, sample, other] += unit * (current[other] == old)
        for other in range(samples):
            sums[entering, sample, other] -= unit * (current[other] == new)
        # A sample is always together with itself, but `current` did not yet say so.
        sums[entering, sample, sample] -= unit
        current[sample] = new
    return sums
