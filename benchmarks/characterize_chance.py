"""The rates that docs/analyses/characterize.md gives: `python -m benchmarks.characterize_chance [SEEDS]`."""

import sys

import numpy as np
import polars as pl

from tests.support import likings

SEEDS = int(sys.argv[1]) if len(sys.argv) > 1 else 400

print("| Simulation | Runs that call anything | Before matching | Planted peaks found | Planted dip found |")
print("|---|---|---|---|---|")
for make in likings.NULLS:
    tables = [likings.effects_of(seed, **make(seed)) for seed in range(SEEDS)]
    rates = [np.mean([(table[column] <= 0.05).any() for table in tables]) for column in ("q", "q_unmatched")]
    planted = pl.concat(likings.effects_of(seed, **likings.planted(make, seed)) for seed in range(SEEDS // 10))
    for feature, verdict in (("planted peaks", "higher"), ("planted dip", "lower")):
        rates.append(np.mean(planted.filter(feature=feature)["verdict"].to_numpy() == verdict))
    print("|", " | ".join([make.__name__, *(f"{rate:.1%}" for rate in rates)]), "|", flush=True)
