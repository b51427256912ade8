"""The table of simulations in docs/analyses/compare.md: `python -m benchmarks.comparisons`."""

import tempfile
from pathlib import Path

import numpy as np

from tests.support import experiments
from tests.support.experiments import compared, power_and_false_share, recovery

SEEDS = range(100, 105)
COUNTS = {
    "Counts": {},
    "… 2 against 2": {"each": 2},
    "… typically 4 reads": {"level": 1.5},
    "… dispersions that vary widely": {"dispersion": "wide"},
    "… two repeats of each subject": {"repeats": 2},
}
PAIRS = {"Counts, 1 against 1": {}, "… dispersions that vary widely": {"dispersion": "wide"}}
COVERAGE = {
    "Coverage, 60 of 600 peaks fourfold higher": {"depths": [1, 2, 0.7, 1, 1.5, 0.6]},
    "… sparse, per million, without zeros": {
        "depths": [0.2, 0.4, 0.3, 0.1, 0.3, 0.2],
        "background": 0.05,
        "scaled": True,
    },
    "… one group 7 times as deep": {"depths": [0.3] * 3 + [2] * 3, "scaled": True},
}
METHYLATION = {
    "Methylation, depth 12, drift of 0.3 logits": {"depths": [12] * 6},
    "… without read counts": {"depths": [12] * 6, "reads": False},
    "… drift of 0.5": {"depths": [12] * 6, "drift": 0.5},
    "… 2 against 2": {"depths": [12] * 4},
    "… 3 against 2": {"depths": [12] * 5},
    "… 2 against 1": {"depths": [12] * 3},
    "… depth 4 against 30": {"depths": [4] * 3 + [30] * 3},
    "… 1 against 1, depth 30, drift of 0.15": {"depths": [30] * 2, "drift": 0.15},
    "… the same without read counts": {"depths": [30] * 2, "drift": 0.15, "reads": False},
}


def of_counts(folder: Path, rng: np.random.Generator, case: dict) -> list[float]:
    values, effects = experiments.counts(rng, **case)
    subjects = np.arange(values.shape[1]) // case.get("repeats", 1)
    result = compared(folder, experiments.count_tracks(values, mouse=subjects), subject="mouse")
    called = np.isin(experiments.peak_rows(len(values))["start"], result.table("regions").collect()["start"])
    return [
        *power_and_false_share(called, effects),
        *power_and_false_share(experiments.called_by_edger(folder, values), effects),
    ]


def of_pairs(folder: Path, rng: np.random.Generator, case: dict) -> list[float]:
    (values, effects), (unchanged, _) = (experiments.counts(rng, 1, share=share, **case) for share in (0.1, 0))
    result, null = (compared(folder, experiments.count_tracks(table)) for table in (values, unchanged))
    called = np.isin(experiments.peak_rows(len(values))["start"], result.table("regions").collect()["start"])
    return [*power_and_false_share(called, effects), null.summary["regions"]]


def of_regions(folder: Path, changed: tuple, unchanged: tuple) -> list[float]:
    tracks, planted = changed
    regions = compared(folder, tracks).table("regions").collect()
    found, false, jaccard = recovery(regions, planted)
    in_null = compared(folder, unchanged[0]).summary["regions"]
    return [found / planted.height, false / max(regions.height, 1), jaccard, in_null]


def of_coverage(folder: Path, rng: np.random.Generator, case: dict) -> list[float]:
    return of_regions(folder, *(experiments.coverage(rng, changed=count, **case) for count in (60, 0)))


def of_methylation(folder: Path, rng: np.random.Generator, case: dict) -> list[float]:
    positions = experiments.cpg_positions(rng, 60_000)
    return of_regions(folder, *(experiments.methylomes(rng, positions, planted=count, **case) for count in (100, 0)))


def main(folder: Path) -> None:
    def means(outcome, case: dict) -> np.ndarray:
        return np.mean([outcome(folder, np.random.default_rng(seed), case) for seed in SEEDS], 0)

    print("| Simulation | Found | False | Besides |\n|---|---|---|---|")
    for name, case in COUNTS.items():
        power, false, peer_power, peer_false = means(of_counts, case)
        print(f"| {name} | {power:.1%} | {false:.1%} | edgeR finds {peer_power:.1%}, with {peer_false:.1%} false |")
    for name, case in PAIRS.items():
        power, false, in_null = means(of_pairs, case)
        print(f"| {name} | {power:.1%} | {false:.1%} | {in_null:.1f} calls in a null |")
    for cases, outcome in ((COVERAGE, of_coverage), (METHYLATION, of_methylation)):
        for name, case in cases.items():
            power, false, jaccard, in_null = means(outcome, case)
            print(f"| {name} | {power:.0%} | {false:.1%} | Jaccard {jaccard:.2f}; {in_null:.1f} calls in a null |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
