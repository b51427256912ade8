"""How near `predict`'s reported R² is to the real one: `python -m benchmarks.predict_gaps DATA SEED DRAWS [OPTIONS]`.

With DATA `methylome`, each draw hides a tenth of the 20-kb stretches of H1's methylation on chr21. With `marks`, it
hides parts of one of GM12878's marks, which in two draws of three is predicted with the others. SEED is the first
draw's, and OPTIONS are parameters in JSON. It needs EPIGRAPH_TEST_DATA, as the tests do.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import r2_score

from attributes.build import from_frame
from tests.support.regression import pilot, signal
from tests.support.running import analyse

DATA = Path(os.environ["EPIGRAPH_TEST_DATA"])
SCHEMA = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64, "truth": pl.Float64}
GAPS = [(1, 100), (1, 400), (1, 1000), (3, 200), (10, 60), (40, 20), (1, 2500)]
"""How many, and of how many bins."""


def read(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", has_header=False, schema=SCHEMA)


def draw(rows: pl.DataFrame, hidden: np.ndarray, options: dict) -> np.ndarray:
    """The real R², the reported one, the ends of its range, and the plain held-out one. NaN if it is not given."""
    target = from_frame("target", rows.with_columns(value=np.where(hidden, np.nan, rows["truth"])), None, "missing")
    with tempfile.TemporaryDirectory() as folder:
        result = analyse(folder, "predict", target=target, **options)
        both, summary = result.table("predicted").collect().join(rows, ["chrom", "start"]), result.summary
    reported = summary["r2"], *(summary["r2_range"] or (None, None)), summary["r2_held_out"]
    return np.array([r2_score(both["truth"], both["value"]), *reported], float)


def methylome(seeds: range, options: dict) -> None:
    rows, draws = read(DATA / "encode-h1-hg19" / "H1.Bisulfite-Seq.combined.chr21.bedGraph.gz"), []
    print("seed real reported lower upper held-out")
    for seed in seeds:
        draws.append(
            draw(rows, np.random.default_rng(seed).random(rows.height)[rows["start"] // 20_000] < 0.1, options)
        )
        print(seed, *(f"{value:.3f}" for value in draws[-1]), flush=True)
    real, reported, lower, upper, plain = np.transpose(draws)
    print(f"Real: {real.mean():.3f}, SD {real.std(ddof=1):.3f}. In range: {sum((lower <= real) & (real <= upper))}.")
    for name, miss in (("Reported", reported - real), ("Held-out", plain - real)):
        print(f"{name}: bias {miss.mean():.3f}, SD {miss.std(ddof=1):.3f}, within 0.05 in {sum(abs(miss) <= 0.05)}.")


def ways_to_hide(values: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    ways, numbers = {}, np.arange(len(values))
    for count, length in GAPS:
        firsts = rng.integers(1, len(values) - length, (count, 1))
        ways[f"{count} × {length:,} bins"] = ((firsts <= numbers) & (numbers < firsts + length)).sum(0) > 0
    ways["The lowest 10 to 40%"] = values <= np.quantile(values, rng.uniform(0.1, 0.4))
    ways["The highest 1 to 10%"] = values >= np.quantile(values, rng.uniform(0.9, 0.99))
    return ways


def marks(seeds: range, options: dict) -> None:
    first, others = pilot(DATA)
    tracks, draws = [read(path) for path in (first, *others)], dict[str, list[np.ndarray]]()
    for seed in seeds:
        rows = tracks[seed % len(tracks)]
        features = [signal(f"x{n}", one[:, :3], one["truth"]) for n, one in enumerate(tracks) if one is not rows]
        for name, hidden in ways_to_hide(rows["truth"].to_numpy(), np.random.default_rng(seed)).items():
            draws.setdefault(name, []).append(draw(rows, hidden, {"features": features if seed % 3 else [], **options}))
    print("| Hidden | Draws with a range | Real R² within | Below | Above | Median width |\n|---|---|---|---|---|---|")
    for name, found in draws.items():
        real, _, lower, upper, _ = np.array(found)[~np.isnan(np.array(found)[:, 2])].T
        counts = len(real), sum((lower <= real) & (real <= upper)), sum(real < lower), sum(real > upper)
        print(f"| {name}", *counts, f"{np.median(upper - lower):.2f} |" if len(real) else "|", sep=" | ")


if __name__ == "__main__":
    seed, count, options = int(sys.argv[2]), int(sys.argv[3]), json.loads(sys.argv[4]) if sys.argv[4:] else {}
    {"methylome": methylome, "marks": marks}[sys.argv[1]](range(seed, seed + count), options)
