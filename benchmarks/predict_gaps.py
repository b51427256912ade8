"""How near `predict`'s reported R² is to the real one: `python -m benchmarks.predict_gaps FIRST_SEED DRAWS [OPTIONS]`.

Each draw hides a tenth of the 20-kb stretches of H1's methylation on chr21. OPTIONS are parameters in JSON. It needs
EPIGRAPH_TEST_DATA, as the tests do.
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
from tests.support.running import analyse

SOURCE = Path(os.environ["EPIGRAPH_TEST_DATA"], "encode-h1-hg19", "H1.Bisulfite-Seq.combined.chr21.bedGraph.gz")
SCHEMA = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64, "truth": pl.Float64}


def draw(rows: pl.DataFrame, seed: int, options: dict) -> list[float]:
    """The real R², the reported one, the ends of its range, and the plain held-out one."""
    hidden = np.random.default_rng(seed).random(rows.height)[rows["start"] // 20_000] < 0.1
    target = from_frame("H1", rows.with_columns(value=np.where(hidden, np.nan, rows["truth"])), None, "missing")
    with tempfile.TemporaryDirectory() as folder:
        result = analyse(folder, "predict", target=target, **options)
        both, summary = result.table("predicted").collect().join(rows, ["chrom", "start"]), result.summary
    return [r2_score(both["truth"], both["value"]), summary["r2"], *summary["r2_range"], summary["r2_held_out"]]


if __name__ == "__main__":
    first, count, options = int(sys.argv[1]), int(sys.argv[2]), json.loads(sys.argv[3]) if sys.argv[3:] else {}
    rows, draws = pl.read_csv(SOURCE, separator="\t", has_header=False, schema=SCHEMA), []
    print("seed real reported lower upper held-out")
    for seed in range(first, first + count):
        draws.append(draw(rows, seed, options))
        print(seed, *(f"{value:.3f}" for value in draws[-1]), flush=True)
    real, reported, lower, upper, plain = np.transpose(draws)
    print(f"Real: {real.mean():.3f}, SD {real.std(ddof=1):.3f}. In range: {sum((lower <= real) & (real <= upper))}.")
    for name, miss in (("Reported", reported - real), ("Held-out", plain - real)):
        print(f"{name}: bias {miss.mean():.3f}, SD {miss.std(ddof=1):.3f}, within 0.05 in {sum(abs(miss) <= 0.05)}.")
