"""Du et al.'s five ways to pick stretches of a discretised signal for validation.

A stretch is known by its first observation. Time is linear in the observations, for a given count and length.
"""

from typing import NamedTuple

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats, Ints

GRAIN = 2.0**-40
"""Sliding sums are of whole numbers of this, so that they do not drift and equal stretches tie exactly."""
DRAWS_PER_STRATUM = 200


class Stretches(NamedTuple):
    """Every stretch that lies within one chain."""

    firsts: Ints
    entropy: Floats
    divergence: Floats
    """Kullback-Leibler, of the whole signal with respect to the stretch. Both are in bits."""
    length: int


def measure(symbols: np.ndarray, bounds: Ints, length: int) -> Stretches:
    whole = np.bincount(symbols) / len(symbols)
    shares = np.arange(length + 1) / length
    entropy_terms = np.tile(-shares * np.log2(np.maximum(shares, GRAIN)), (len(whole), 1))
    # Half a count for each level, or every stretch that lacks a rare level would be infinitely far.
    smoothed = (np.arange(length + 1) + 0.5) / (length + 0.5 * np.count_nonzero(whole))
    divergence_terms = whole[:, None] * np.log2(np.maximum(whole, GRAIN)[:, None] / smoothed)
    firsts = np.flatnonzero(np.repeat(bounds[1:], np.diff(bounds)) - np.arange(len(symbols)) >= length)

    def sums(terms: Floats) -> Floats:
        return sliding_sums(symbols, np.rint(terms / GRAIN).astype(np.int64))[firsts].astype(np.float64) * GRAIN

    return Stretches(firsts, sums(entropy_terms), sums(divergence_terms), length)


@kernel
def sliding_sums(symbols: np.ndarray, terms: Ints) -> Ints:
    """For the stretch from each observation on, the sum over symbols of terms[symbol, its count there]."""
    length = terms.shape[1] - 1
    counts, out = np.zeros(len(terms), np.int64), np.zeros(len(symbols), np.int64)
    total = 0
    for symbol in range(len(terms)):
        total += terms[symbol, 0]
    for i in range(len(symbols)):
        symbol = symbols[i]
        total += terms[symbol, counts[symbol] + 1] - terms[symbol, counts[symbol]]
        counts[symbol] += 1
        if i >= length - 1:
            out[i - length + 1] = total
            symbol = symbols[i - length + 1]
            total += terms[symbol, counts[symbol] - 1] - terms[symbol, counts[symbol]]
            counts[symbol] -= 1
    return out


class Picker:
    """Takes stretches that overlap none it has taken before."""

    def __init__(self, stretches: Stretches, rng: np.random.Generator) -> None:
        self.stretches, self.rng = stretches, rng
        self.blocked = np.zeros(stretches.firsts[-1] + 1, bool)
        self.taken: list[int] = []

    def take(self, candidates: Ints, count: int) -> None:
        goal, length = len(self.taken) + count, self.stretches.length
        for index, first in zip(candidates, self.stretches.firsts[candidates], strict=True):
            if len(self.taken) == goal:
                return
            if not self.blocked[first]:
                self.blocked[max(first - length + 1, 0) : first + length] = True
                self.taken.append(int(index))

    def take_lowest(self, scores: Floats, count: int) -> None:
        """Ties are broken at random, or a flat signal's picks would all be at the start of the first chromosome."""
        keys = scores + self.rng.random(len(scores)) * GRAIN / 2
        # A stretch rules out fewer than twice its length of others, so no more than these can be needed.
        needed = min(2 * self.stretches.length * (len(self.taken) + count), len(keys))
        best = np.argpartition(keys, max(needed - 1, 0))[:needed]
        self.take(best[np.argsort(keys[best], kind="stable")], count)

    def take_from_strata(self, count: int) -> None:
        """Strata hold equally many stretches. A large random draw stands in for sorting them all."""
        entropy = self.stretches.entropy
        drawn = self.rng.choice(len(entropy), min(DRAWS_PER_STRATUM * count, len(entropy)), replace=False)
        for stratum in np.array_split(drawn[np.argsort(entropy[drawn], kind="stable")], count)[::-1]:
            self.take(self.rng.permutation(stratum), 1)


def pick(stretches: Stretches, scheme: str, count: int, rng: np.random.Generator) -> Ints:
    """Indices into `stretches`, in the order of picking. Fewer than `count` only if no more fit between them."""
    picker = Picker(stretches, rng)
    if scheme == "max-entropy":
        picker.take_lowest(-stretches.entropy, count)
    elif scheme == "max-min-entropy":
        picker.take_lowest(-stretches.entropy, count - count // 2)
        picker.take_lowest(stretches.entropy, count // 2)
    elif scheme == "least-kl":
        picker.take_lowest(stretches.divergence, count)
    elif scheme == "unbiased-entropy":
        picker.take_from_strata(count)
    elif scheme != "random":
        raise ValueError(f"Unknown scheme {scheme}")
    if len(picker.taken) < count:
        picker.take_lowest(np.zeros(len(stretches.firsts)), count - len(picker.taken))
    return np.array(picker.taken, np.int64)
