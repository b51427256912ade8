"""Markov chains of DNA, on both strands. A word of k letters is a number in base 4, with A, C, G and T as 0 to 3."""

from functools import cache
from typing import NamedTuple

import numpy as np

from attributes.compiler import kernel
from attributes.formats.dna import INVALID, UNKNOWN
from attributes.track import Floats, Ints

PSEUDOCOUNT = 1.0
FETCHED, CACHE_LINE = 64, 64
GATHERING = 0x40100401
"""Times this, the letters in four bytes lie side by side in the highest one, the first on top."""


class Stretches(NamedTuple):
    """Stretches of DNA of one length, each at an offset in `dna`."""

    dna: np.ndarray
    offsets: Ints
    size: int

    def take(self, which: np.ndarray) -> "Stretches":
        return self._replace(offsets=self.offsets[which])


@cache
def reverse_complements(length: int) -> Ints:
    """For each word, the one that the other strand has in its place."""
    words = np.arange(4**length).reshape((4,) * length)
    return np.flip(words).transpose().ravel()


def count(stretches: Stretches, length: int) -> Floats:
    """How often each word occurs, on both strands. Stretches must be free of N, and no word spans two."""
    longer, unpaired = count_in_pairs(stretches, length)
    forward = unpaired + longer.reshape(-1, 4).sum(axis=1, dtype=float) + longer.reshape(4, -1).sum(axis=0, dtype=float)
    return forward + forward[reverse_complements(length)]


@kernel
def fetched(dna: np.ndarray, offsets: Ints, size: int) -> int:
    """Bring these stretches into the processor's cache, which waits for many no longer than for one.

    Gives 0, since no stored letter is invalid. The compiler would drop reads whose result is not used.
    """
    seen = 0
    for offset in offsets:
        for at in range(offset, offset + size, CACHE_LINE):
            seen |= dna[np.uint64(at)]
    return int(seen == INVALID)


@kernel
def count_in_pairs(stretches: Stretches, length: int) -> tuple[np.ndarray, Floats]:
    """The counts of words of one more letter at every second base, and of the words left over at the stretches' ends.

    A longer word holds two words, which halves the work. Unsigned indices spare a test for negative ones.
    """
    dna, offsets, size = stretches
    longer, unpaired = np.zeros(4 << 2 * length, np.uint32), np.zeros(1 << 2 * length)
    mask = np.uint64(len(longer) - 1)
    for number, offset in enumerate(offsets):
        if number % FETCHED == 0:
            unpaired[0] += fetched(dna, offsets[number : number + FETCHED], size)
        word = np.uint64(0)
        for code in dna[offset : offset + length - 1]:
            word = word << np.uint64(2) | np.uint64(code & 3)
        rest = dna[offset + length - 1 : offset + size]
        for i in range(len(rest) // 4):
            four = np.uint32(0)
            for at in range(4):
                four |= np.uint32(rest[4 * i + at]) << np.uint32(8 * at)
            word = word << np.uint64(8) | np.uint64(np.uint32((four & 0x03030303) * GATHERING) >> 24)
            longer[word >> np.uint64(4) & mask] += 1
            longer[word & mask] += 1
        for code in rest[len(rest) // 4 * 4 :]:
            word = word << np.uint64(2) | np.uint64(code & 3)
            unpaired[word & mask >> np.uint64(2)] += 1
    return longer, unpaired


def log_transitions(counts: Floats) -> Floats:
    """For each word, log2 of the chance of its last letter after the others."""
    table = counts.reshape(-1, 4) + PSEUDOCOUNT
    return np.log2(table / table.sum(axis=1, keepdims=True)).ravel()


def log_odds(positive: Floats, negative: Floats, length: int) -> Floats:
    """What each word adds to a stretch's score, from two groups' counts: the mean over both directions of reading."""
    weights = log_transitions(positive) - log_transitions(negative)
    return (weights + weights[reverse_complements(length)]) / 2


@kernel
def scores(stretches: Stretches, weights: Floats, length: int) -> Floats:
    """The sum of the weights of each stretch's words. Stretches must be free of N."""
    dna, offsets, size = stretches
    out = np.empty(len(offsets))
    for i in range(len(offsets)):
        codes = dna[offsets[i] : offsets[i] + size]
        word, total = 0, 0.0
        for at in range(size):
            word = (word << 2 | codes[at] & 3) & (len(weights) - 1)
            if at >= length - 1:
                total += weights[np.uint64(word)]
        out[i] = total
    return out


def gc_content(stretches: Stretches) -> Floats:
    return scores(stretches, np.array([0.0, 1.0, 1.0, 0.0]), 1) / stretches.size


@kernel
def free_of_n(stretches: Stretches) -> np.ndarray:
    dna, offsets, size = stretches
    out = np.empty(len(offsets), np.bool_)
    for i in range(len(offsets)):
        codes, seen = dna[offsets[i] : offsets[i] + size], np.uint8(0)
        for at in range(size):
            seen |= codes[at]
        out[i] = not seen & UNKNOWN
    return out
