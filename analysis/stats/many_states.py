"""The steps of `hmm`'s forward-backward on `lanes`, which is several times as fast beyond a few states.

Rows over the states are padded with zeros to a whole number of lanes. A matrix is kept as strips of that many columns.
"""

import numpy as np
from numba import njit

from analysis.stats.lanes import LANES, load, lower, plus, repeated, store, times, total
from attributes.compiler import kernel
from attributes.track import Floats, Ints

WAITING = 8
"""Steps of one kind whose pairs are added together, so that its matrix is written less often."""
inlined = njit(inline="always")


def as_strips(matrices: Floats) -> Floats:
    """Shape (matrices, strips, rows, LANES), with an even number of rows."""
    count = matrices.shape[1]
    out = np.zeros((len(matrices), -(-count // LANES), count + count % 2, LANES))
    for strip in range(out.shape[1]):
        part = matrices[:, :, strip * LANES : (strip + 1) * LANES]
        out[:, strip, :count, : part.shape[2]] = part
    return out


def from_strips(strips: Floats, count: int) -> Floats:
    return strips.transpose(0, 2, 1, 3).reshape(len(strips), strips.shape[2], -1)[:, :count, :count]


@inlined
def weighted(weights: Floats, first: int, step: int, count: int, table: Floats, at: int) -> object:
    """The sum of an even `count` of a strip's rows, which begin at `at`, each times the next of the weights."""
    even = odd = repeated(0.0)  # Two sums, since each addition must wait for the one before.
    for row in range(0, count, 2):
        even = plus(even, times(repeated(weights[np.uint64(first + row * step)]), load(table, at)))
        odd = plus(odd, times(repeated(weights[np.uint64(first + row * step + step)]), load(table, at + LANES)))
        at += 2 * LANES
    return plus(even, odd)


@kernel
def forward(
    start: Floats,
    matrices: Floats,
    emissions: Floats,
    symbols: np.ndarray,
    bounds: Ints,
    steps: np.ndarray,
    alpha: Floats,
) -> tuple[float, Floats]:
    """Fill `alpha`. Gives the log-likelihood without the emissions' scales, and what each row was multiplied by.

    A row is scaled to a sum of 1 only where that is needed, since the next step would have to wait for it.
    """
    _, strips, count, _ = matrices.shape
    width, cells = strips * LANES, alpha.ravel()
    logs, factors, chain = 0.0, np.ones(len(symbols)), 0
    for t in range(len(symbols)):
        begins = t == bounds[chain]
        chain += begins
        sums, step = repeated(0.0), steps[t] if len(steps) else 0
        for strip in range(strips):
            column, at = strip * LANES, (step * strips + strip) * count * LANES
            reach = load(start, column) if begins else weighted(cells, (t - 1) * width, 1, count, matrices, at)
            reach = times(reach, load(emissions, symbols[t] * width + column))
            store(cells, t * width + column, reach)
            sums = plus(sums, reach)
        scale = total(sums)
        if t + 1 == bounds[chain] or not 1e-30 < scale < 1e30:
            logs, factors[t] = logs + np.log(scale), 1 / scale
            for at in range(t * width, (t + 1) * width, LANES):
                store(cells, at, times(load(cells, at), repeated(factors[t])))
    return logs, factors


@kernel
def backward(
    transposed: Floats,
    emissions: Floats,
    symbols: np.ndarray,
    bounds: Ints,
    steps: np.ndarray,
    alpha: Floats,
    factors: Floats,
    pairs: Floats,
    occupancy: Floats,
) -> None:
    """Turn `alpha` into posteriors, and add these to `occupancy` by symbol. Unless `pairs` is empty, add to its strips
    the expected number of each transition divided by its probability."""
    kinds, strips, count, _ = transposed.shape
    width, cells = strips * LANES, alpha.ravel()
    beta, ahead = np.empty(width), np.empty(width)
    sources, targets = np.zeros(kinds * WAITING * width), np.zeros((kinds, strips, WAITING, LANES))
    waiting = np.zeros(kinds, np.int64)

    def add_pairs(kind: int) -> None:
        for strip in range(kind * strips, (kind + 1) * strips):
            for row in range(count):
                at, first = (strip * count + row) * LANES, kind * WAITING * width + row
                added = weighted(sources, first, width, WAITING, targets, strip * WAITING * LANES)
                store(pairs, at, plus(load(pairs, at), added))
        waiting[kind] = 0

    for chain in range(len(bounds) - 1):
        beta[:] = 1
        for t in range(bounds[chain + 1] - 1, bounds[chain] - 1, -1):
            for column in range(0, width, LANES):
                at, symbol = t * width + column, symbols[t] * width + column
                store(ahead, column, times(load(beta, column), load(emissions, symbol)))
                store(cells, at, times(load(cells, at), load(beta, column)))
                store(occupancy, symbol, plus(load(occupancy, symbol), load(cells, at)))
            if t == bounds[chain]:
                break
            step, before = steps[t] if len(steps) else 0, (t - 1) * width
            inverse, slot = repeated(factors[t]), waiting[step]
            for strip in range(strips):
                column = strip * LANES
                reach = weighted(ahead, 0, 1, count, transposed, (step * strips + strip) * count * LANES)
                # A state that cannot be reached could otherwise grow without bound.
                store(beta, column, lower(times(reach, inverse), repeated(1e300)))
                store(sources, (step * WAITING + slot) * width + column, times(load(cells, before + column), inverse))
                store(targets, ((step * strips + strip) * WAITING + slot) * LANES, load(ahead, column))
            waiting[step] += len(pairs) > 0
            if waiting[step] == WAITING:
                add_pairs(step)
    for kind in np.flatnonzero(waiting):
        targets[kind, :, waiting[kind] :] = 0
        add_pairs(int(kind))
