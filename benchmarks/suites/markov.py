"""Counting the words of six bases in the paper's 720,000 training units."""

import numpy as np

from analysis.stats import markov
from benchmarks.harness import Bench

UNITS = 720_000
UNIT = 200
LENGTH = 6
BATCH = 1000


def with_numpy(stretches: markov.Stretches) -> np.ndarray:
    """In batches that fit the processor's cache, and in the narrowest integers that hold a word."""
    windows = np.lib.stride_tricks.sliding_window_view(stretches.dna, UNIT)
    counts = np.zeros(4**LENGTH, np.int64)
    for first in range(0, len(stretches.offsets), BATCH):
        codes = windows[stretches.offsets[first : first + BATCH]] & 3
        words = np.zeros((len(codes), UNIT - LENGTH + 1), np.uint16)
        for at in range(LENGTH):
            words <<= 2
            words |= codes[:, at : at + words.shape[1]]
        counts += np.bincount(words.ravel(), minlength=4**LENGTH)
    return counts + counts[markov.reverse_complements(LENGTH)]


def with_plain_numpy(stretches: markov.Stretches) -> np.ndarray:
    """As it is usually written: sliding windows times the powers of 4."""
    windows = np.lib.stride_tricks.sliding_window_view
    counts = np.zeros(4**LENGTH, np.int64)
    for first in range(0, len(stretches.offsets), BATCH):
        codes = windows(stretches.dna, UNIT)[stretches.offsets[first : first + BATCH]] & 3
        words = windows(codes, LENGTH, axis=1) @ 4 ** np.arange(LENGTH)[::-1]
        counts += np.bincount(words.ravel(), minlength=4**LENGTH)
    return counts + counts[markov.reverse_complements(LENGTH)]


def run(bench: Bench) -> None:
    rng, units = np.random.default_rng(0), bench.scaled(UNITS)
    dna = rng.integers(4, size=2 * units * UNIT, dtype=np.uint8)
    stretches = markov.Stretches(dna, np.sort(rng.choice(2 * units, units, replace=False)) * UNIT, UNIT)
    markov.count(stretches.take(np.arange(1)), LENGTH)
    ours = bench.call(lambda: markov.count(stretches, LENGTH))
    for name, peer in (("numpy, sliding windows", with_plain_numpy), ("numpy, tuned shifts", with_numpy)):
        theirs = bench.call(lambda peer=peer: peer(stretches))
        np.testing.assert_array_equal(ours.answer, theirs.answer)
        bench.report(f"`markov`: 6-mers of {UNITS:,} units, one thread", ours, "5×", name, theirs)
