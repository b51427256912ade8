"""Many segmentations over the same units, without ever holding a matrix of samples by units.

A sample is a list of *switches*: the units at which its state changes. Sorted together, the switches of all samples
give the counts in one sweep. Each is packed into one integer, because numpy sorts those several times faster than it
sorts by a key: from the high bits down, the unit, the sample (16 bits), the old state and the new one (8 bits each).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attributes.compiler import kernel
from attributes.track import Floats, Ints, Track

Counts = NDArray[np.int16]

NO_STATE = 255
UNIT_SHIFT = 32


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
    return -np.log2((between + 1) / (np.minimum.outer(totals, totals) + 2)) * (1 - np.eye(len(borders)))


def measure(counts: Counts, min_count: int, shares: Floats, unlike: Floats, samples: int) -> tuple[Measures, Ints]:
    """The measures of units that each have a sample, given each state's share of all calls.

    Also gives, with shape (states, states), the ordered pairs of two samples in one unit that are in those states.
    """
    types = [*[np.int16] * 4, float, float, bool, np.float32]
    measures = Measures._make(np.empty(counts.shape[1], kind) for kind in types)
    with np.errstate(divide="ignore"):
        logs, log_shares = np.log2(np.arange(samples + 1.0)), np.log2(shares)
    pairs = fill_measures(counts, min_count, logs, log_shares, unlike, measures)
    return measures, pairs + pairs.T - np.diag(pairs.diagonal() + counts.sum(axis=1, dtype=np.int64))


@kernel
def fill_measures(
    counts: Counts, min_count: int, logs: Floats, log_shares: Floats, unlike: Floats, out: Measures
) -> Ints:
    """The lower triangle of the sum over units of each two states' product of counts."""
    states = len(counts)
    products = np.zeros((states, states), np.int64)
    seen, amounts = np.empty(states, np.uint64), np.empty(states, np.int64)
    for unit in range(counts.shape[1]):
        # Few states occur in one unit, so they are listed first, and without a branch.
        present = total = 0
        for state in range(states):
            seen[present], amounts[present] = state, counts[state, unit]
            total += counts[state, unit]
            present += counts[state, unit] > 0
        variability = best = alike = 0
        entropy = surprise = apart = 0.0
        for i in range(present):
            amount = amounts[i]
            variability += amount >= min_count
            best = i if amount > amounts[best] else best
            entropy += amount * (logs[total] - logs[amount])
            surprise -= amount * log_shares[seen[i]]
            for j in range(i + 1):
                products[seen[i], seen[j]] += amount * amounts[j]
                apart += amount * amounts[j] * unlike[seen[i], seen[j]]
            alike += amount * (amount - 1)
        out.tied[unit] = False
        for i in range(best + 1, present):
            out.tied[unit] |= amounts[i] == amounts[best]
        ordered_pairs = total * (total - 1)
        out.unlikeness[unit] = 2 * apart / ordered_pairs if present > 1 and 2 * alike <= ordered_pairs else 0
        out.samples[unit], out.variability[unit] = total, variability
        out.dominant[unit], out.agreeing[unit] = seen[best], amounts[best]
        out.entropy[unit], out.epilogos[unit] = entropy / total, (surprise - entropy) / total
    return products


def agreement(switches: Ints, samples: int, background: int) -> Agreement:
    """How often each two samples agree. `switches` are sorted, and must be all those of their stretch."""
    classes = np.zeros(NO_STATE + 1, np.int64)
    classes[[background, NO_STATE]] = 1, 2
    halves = spans_together(switches, samples, classes)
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
        unit, sample = np.int32(switch >> UNIT_SHIFT), switch >> 16 & 0xFFFF
        old, new = np.uint8(switch >> 8 & 255), np.uint8(switch & 255)
        leaving, entering = sums[classes[old], sample], sums[classes[new], sample]
        for other in range(samples):
            leaving[other] += unit * (current[other] == old)
        for other in range(samples):
            entering[other] -= unit * (current[other] == new)
        # A sample is always together with itself, but `current` did not yet say so.
        entering[sample] -= unit
        current[sample] = new
    return sums
