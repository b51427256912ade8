"""Counting the words of six bases in the paper's 720,000 training units, and a result on whole chromosomes."""

import tempfile
from pathlib import Path

import numpy as np

from analysis.stats import markov
from benchmarks import inputs
from benchmarks.harness import Bench
from benchmarks.suites import integrate
from tests.support.services import Site, getter, signed_in

UNITS = 720_000
UNIT = 200
LENGTH = 6
BATCH = 1000
CHROMOSOMES = ("chr1", "chr21")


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
    counting(bench)
    whole_chromosomes(bench)


def counting(bench: Bench) -> None:
    rng, units = np.random.default_rng(0), bench.scaled(UNITS)
    dna = rng.integers(4, size=2 * units * UNIT, dtype=np.uint8)
    stretches = markov.Stretches(dna, np.sort(rng.choice(2 * units, units, replace=False)) * UNIT, UNIT)
    markov.count(stretches.take(np.arange(1)), LENGTH)
    ours = bench.call(lambda: markov.count(stretches, LENGTH))
    for name, peer in (("numpy, sliding windows", with_plain_numpy), ("numpy, tuned shifts", with_numpy)):
        theirs = bench.call(lambda peer=peer: peer(stretches))
        np.testing.assert_array_equal(ours.answer, theirs.answer)
        bench.report(f"`markov`: 6-mers of {UNITS:,} units, one thread", ours, "5×", name, theirs)


def whole_chromosomes(bench: Bench) -> None:
    """The DNA is random, so no state's stable bins can be told from its variable ones."""

    def write_dna(path: Path) -> None:
        rng, letters = np.random.default_rng(0), np.frombuffer(b"ACGT", np.uint8)
        with path.open("wb") as file:
            for chrom in CHROMOSOMES:
                lines = letters[rng.integers(4, size=(bench.scaled(inputs.HUMAN[chrom]) // UNIT, UNIT), dtype=np.uint8)]
                file.write(f">{chrom}\n".encode() + np.insert(lines, UNIT, ord("\n"), 1).tobytes())

    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        try:
            paths = [bench.input("random.fa", write_dna), *integrate.segmentations(bench)]
            dna, *samples = map(site.upload, paths)
            params = {"segmentations": samples, "sequence": dna, "chromosomes": CHROMOSOMES}
            ours = bench.call(lambda: site.analyse("markov", **params), 1)
            assert abs(ours.answer["summary"]["best_auc"] - 0.5) < 0.05, ours.answer["summary"]
            bench.report(f"`markov`: {len(samples)} imported segmentations on chr1 and chr21", ours, "")
            get = getter(signed_in(site), ours.answer["url"])
            bench.report("… its view of all chr1", bench.call(lambda: get("?locus=chr1"), 5), "0.2 s")
        finally:
            site.close()
