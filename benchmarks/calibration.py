"""The figures that docs/analyses/correlate.md gives for the test: `python -m benchmarks.calibration [GENOMES]`.

The rows on real data need EPIGRAPH_TEST_DATA, as the tests do.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from analysis.engine.sources import Paths
from tests.support import pairs
from tests.support.pairs import calls, touching
from tests.support.running import analyse

GENOMES = int(sys.argv[1]) if len(sys.argv) > 1 else 20
rng = np.random.default_rng(1)


def false_regions(make: Callable) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return np.mean([calls(folder, make()[0]).height for _ in range(GENOMES)])


def power(make: Callable) -> str:
    """The mean number of planted regions found, and the share of calls that are false."""
    found, true = [], []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(max(GENOMES // 4, 1)):
            tracks, planted = make()
            regions = calls(folder, tracks)
            found.append(touching(planted, regions).sum())
            true += touching(regions, planted).tolist()
    return f"{np.mean(found):.1f} | {1 - np.mean(true or [1]):.0%}"


def simulated() -> None:
    print("| Tracks | r | False regions | Found of 20, 200 rows | False calls | Found of 20, 50 rows | False calls |")
    for shape in (*pairs.SHAPES, "very skewed"):
        for r in pairs.PLANTED_R:
            make = partial(pairs.constant_pair, shape, r, rng)
            found = " | ".join(power(partial(make, rows)) for rows in (200, 50))
            print(f"| {shape} | {r} | {false_regions(make):.2f} | {found} |", flush=True)
    for heavy_tails, noise in product((False, True), (0, 0.5)):
        found = power(partial(pairs.drifting_pair, rng, heavy_tails, noise))
        print(f"Autocorrelation 0.9, heavy tails {heavy_tails}, white noise {noise}: {found}", flush=True)
    lost = [power(partial(pairs.replicates, rng, 20, strongest=strongest)) for strongest in (False, True)]
    print(f"Replicates: {false_regions(partial(pairs.replicates, rng)):.2f} false regions; lost peaks: {lost}")


def real(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for path in sorted((data / "roadmap-marks-hg19-pilot").glob("*.gz")):
            (track,) = Paths().attributes(str(path), None)
            runs = [analyse(folder, "correlate", tracks=pairs.halves(track, rng), checks="no") for _ in range(GENOMES)]
            means = {key: float(np.mean([run.summary[key] for run in runs])) for key in ("regions", "differences")}
            print(f"Halves of {track.name}: {means}", flush=True)
        for pattern in ("roadmap-marks-hg19-pilot/*H3K4me3*", "chip-hg19-chr21-2mb/*CTCF*"):
            tracks = [Paths().attributes(str(path), None)[0] for path in sorted(data.glob(pattern))]
            for kept, other in (tracks, tracks[::-1]):
                changed, summits = pairs.swapped(kept, other, rng)
                found = touching(summits, calls(folder, [kept, changed], "differences")).sum()
                print(f"Swapped out of {other.name}: {found} of 10 found")


def thesis() -> None:
    print("| Local r | Specificity at z = 1 | Sensitivity at z = 3 |")
    with tempfile.TemporaryDirectory() as folder:
        for r in pairs.THESIS_SENSITIVITY:
            cells = np.array([pairs.thesis_cell(folder, r, size, rng) for size in pairs.THESIS_SIZES]).T
            print(
                f"| {r} |", " | ".join(", ".join(f"{cell:.2f}" for cell in group) for group in cells), "|", flush=True
            )


simulated()
thesis()
if "EPIGRAPH_TEST_DATA" in os.environ:
    real(Path(os.environ["EPIGRAPH_TEST_DATA"]))
