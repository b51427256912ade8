"""How often `markov` says that DNA beats chance when it cannot: `python -m benchmarks.markov_chance`."""

import numpy as np

from analysis.kinds.markov import evaluate
from analysis.kinds.markov.outputs import AT_CHANCE, Evaluation
from analysis.methods.simulation import smooth_noise
from analysis.stats import markov
from analysis.stats.folds import make_folds

UNITS = 2200
UNIT = 200
RUNS = 200


def judged_at_random(chromosomes: int, width: int, rng: np.random.Generator) -> Evaluation:
    """GC content and stability each stay alike for about `width` units, and have nothing to do with each other."""
    gc = 0.42 + (0.06 * smooth_noise(UNITS, width, rng) if width > 1 else np.zeros(UNITS))
    strong, which = rng.random((UNITS, UNIT)) < gc[:, None], rng.integers(2, size=(UNITS, UNIT))
    starts = np.arange(UNITS) * UNIT
    dna = markov.Stretches(np.where(strong, 1 + which, 3 * which).astype(np.uint8).ravel(), starts, UNIT)
    calm = smooth_noise(UNITS, width, rng).reshape(chromosomes, -1)
    stable = (calm > np.median(calm, axis=1, keepdims=True)).ravel()
    folds = make_folds(np.arange(UNITS) * chromosomes // UNITS, starts, starts + UNIT, "chromosome", 10, rng)
    by_gc = evaluate.gc_scores(markov.gc_content(dna), stable, folds)
    return evaluate.judged(evaluate.fit(dna, stable, folds, 5).log_odds, by_gc, stable, 1)


if __name__ == "__main__":
    print("| Chromosomes | Alike over (units) | Mean AUC | Called better than chance |\n|---|---|---|---|")
    for chromosomes in (1, 4, 22):
        for width in (1, 50):
            rng = np.random.default_rng([chromosomes, width])
            rows = [judged_at_random(chromosomes, width, rng) for _ in range(RUNS)]
            called = sum(row.verdict != AT_CHANCE for row in rows)
            print(f"| {chromosomes} | {width} | {np.mean([row.auc for row in rows]):.3f} | {called} of {RUNS} |")
