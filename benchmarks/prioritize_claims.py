"""How often `prioritize` claims a signal, a win over the score, or an important feature, on simulated labels.

Run `python -m benchmarks.prioritize_claims [SCALE [CASE ...]]`. It takes ten minutes; SCALE multiplies the seeds.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from analysis.engine.work import in_turn
from analysis.kinds.prioritize import LEVEL
from analysis.kinds.prioritize.candidates import NUCLEOSOME, tss_score
from analysis.kinds.prioritize.verdict import Verdict
from analysis.methods.classification import held_out
from analysis.methods.classification.importance import importances
from analysis.methods.classification.significance import permutation_test
from analysis.stats import trees
from tests.analysis.kinds.prioritize.test_overlap import overlap_inputs
from tests.support.running import analyse

CASES = [
    ("random", 25, 300),
    ("fives", 400, 300),
    ("loci", 400, 300),
    ("loci", 60, 200),
    ("score", 25, 40),
    ("tss", 25, 40),
    ("score", 400, 20),
    ("score-loci", 400, 20),
    ("overlap-chance", 400, 100),
    ("overlap-score", 400, 20),
    ("overlap-length", 400, 20),
]
TITLES = {
    "random": "Random labels",
    "fives": "Unrelated labels and features, each alike over runs of 5 regions",
    "loci": "The same over runs of random length, 5 on average",
    "score": "Only the score matters",
    "tss": "Only the TSS distance matters",
    "score-loci": "Only the score matters, in runs of random length",
    "overlap-chance": "Overlap with scattered regions; candidates of 200 bp to 50 kb",
    "overlap-score": "The same, with more regions at high scores",
    "overlap-length": "The same, with more regions at candidates over 3 kb",
}


def simulate(case: str, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Features and labels, about half of them positive. The score's AUC is 0.86 where it matters."""
    locus = np.arange(count) // (5 if case == "fives" else 1)
    if "loci" in case:
        locus = np.append(0, np.cumsum(rng.permutation(count - 1) < count // 5 - 1))
    y = rng.permutation(locus[-1] + 1) < (locus[-1] + 1) // 2
    score = rng.normal(1.5 * y * ("score" in case))
    near = y ^ (rng.random(len(y)) < 0.1) if case == "tss" else rng.random(len(y)) < 0.5
    distances, lengths = 10 ** rng.uniform(np.where(near, 1, 3), np.where(near, 3, 5)), rng.integers(200, 1200, len(y))
    values = np.column_stack([score, tss_score(distances), lengths % NUCLEOSOME / NUCLEOSOME, lengths])
    return values[locus], y[locus]


def claims(case: str, count: int, rng: np.random.Generator) -> tuple[bool, bool, bool, bool]:
    """Whether there is a signal, the score is beaten, the planted feature is ranked, and another is."""
    values, y = simulate(case, count, rng)
    x, rows = trees.as_ranks(values), np.arange(count)
    test = permutation_test(x, y, 199, rng, in_turn, lambda _: None)
    if test.p > LEVEL:
        return False, False, False, False
    places = pl.DataFrame({"chrom": rows * 10 // count, "start": rows * 1000, "end": rows * 1000 + 500})
    unseen = held_out.evaluate(x, y, held_out.choose_plan(places, y, rng), [], rng, in_turn)
    verdict = Verdict(test, *held_out.against_score(unseen.placements[1], values[:, 0], y))
    found = importances(unseen.trials, x, y, LEVEL, rng, in_turn)
    ranked = (found.rises > found.chance) & found.differs
    planted = np.array(["score" in case, case == "tss", False, False])
    return True, bool(verdict.beats_score), ranked[planted].any(), ranked[~planted].any()


def overlap_claims(case: str, count: int, rng: np.random.Generator) -> tuple[bool, bool, bool, bool]:
    """The same of a whole run on labels from overlap."""
    with tempfile.TemporaryDirectory() as folder:
        result = analyse(Path(folder), "prioritize", **overlap_inputs(case, count, rng), refuted="rest")
        summary = result.summary
        ranked = set(result.table("importance").drop_nulls("rank").collect()["feature"])
    planted = {case.removeprefix("overlap-")}
    return summary["has_signal"], summary["beats_score"], bool(ranked & planted), bool(ranked - planted)


if __name__ == "__main__":
    scale = float(sys.argv[1]) if sys.argv[1:] else 1
    print("| Simulation | Labels | Runs | A signal | Beats the score | Ranks the true feature | Ranks another |")
    print("|---|---|---|---|---|---|---|")
    for number, (case, count, seeds) in enumerate(CASES):
        if case in (sys.argv[2:] or TITLES):
            generators = [np.random.default_rng([number, count, seed]) for seed in range(max(1, round(seeds * scale)))]
            judge = overlap_claims if case.startswith("overlap") else claims
            counts = np.sum([judge(case, count, rng) for rng in generators], axis=0)
            print("|", " | ".join(map(str, [TITLES[case], count, len(generators), *counts])), "|", flush=True)
