"""How often `prioritize` claims a signal, and claims to beat the score, on simulated labels.

Run `python -m benchmarks.prioritize_claims [SCALE]`. It takes about ten minutes; SCALE multiplies the seeds.
"""

import sys

import numpy as np
import polars as pl

from analysis.engine.work import in_turn
from analysis.kinds.prioritize import LEVEL
from analysis.kinds.prioritize.candidates import NUCLEOSOME, tss_score
from analysis.kinds.prioritize.verdict import Verdict
from analysis.methods.classification import held_out
from analysis.methods.classification.significance import permutation_test
from analysis.stats import trees

CASES = [("random", 25, 600), ("score", 25, 100), ("tss", 25, 30), ("clustered", 400, 100), ("score", 400, 12)]
TITLES = {
    "random": "Random labels",
    "score": "Only the score matters",
    "tss": "Only the TSS distance matters",
    "clustered": "Unrelated labels and features, each alike over runs of 5 regions",
}


def simulate(case: str, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Features and labels, about half of them positive. The score's AUC is 0.86 where it matters."""
    run = 5 if case == "clustered" else 1
    y = rng.permutation(count // run) < count // run // 2
    score = rng.normal(1.5 * y * (case == "score"))
    near = y ^ (rng.random(len(y)) < 0.1) if case == "tss" else rng.random(len(y)) < 0.5
    distances, lengths = 10 ** rng.uniform(np.where(near, 1, 3), np.where(near, 3, 5)), rng.integers(200, 1200, len(y))
    values = np.column_stack([score, tss_score(distances), lengths % NUCLEOSOME / NUCLEOSOME, lengths])
    return values.repeat(run, axis=0), y.repeat(run)


def claims(values: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> tuple[bool, bool]:
    x = trees.as_ranks(values)
    test = permutation_test(x, y, 199, rng, in_turn, lambda _: None)
    if test.p > LEVEL:
        return False, False
    rows = np.arange(len(y))
    places = pl.DataFrame({"chrom": rows * 10 // len(y), "start": rows * 1000, "end": rows * 1000 + 500})
    unseen = held_out.evaluate(x, y, held_out.choose_plan(places, y, rng), [], rng, in_turn)
    return True, bool(Verdict(test, *held_out.against_score(unseen.placements[1], values[:, 0], y)).beats_score)


if __name__ == "__main__":
    scale = float(sys.argv[1]) if sys.argv[1:] else 1
    print("| Simulation | Labels | Seeds | Claims a signal | Claims to beat the score |\n|---|---|---|---|---|")
    for case, count, seeds in CASES:
        generators = [np.random.default_rng([count, seed]) for seed in range(max(1, round(seeds * scale)))]
        signal, beats = np.mean([claims(*simulate(case, count, rng), rng) for rng in generators], axis=0)
        print(f"| {TITLES[case]} | {count} | {len(generators)} | {signal:.1%} | {beats:.1%} |", flush=True)
