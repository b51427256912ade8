"""Even rows on a few chromosomes, for the tests of regress and predict."""

import numpy as np
import polars as pl

from attributes.build import from_frame

STEP = 100
MARKS = ("DNase", "H3K27ac", "H3K27me3", "H3K36me3", "H3K4me1", "H3K9ac", "H3K9me3")


def rows_on(*counts):
    parts = [
        pl.DataFrame({"chrom": f"chr{number}", "start": STEP * np.arange(count)})
        for number, count in enumerate(counts, 1)
    ]
    return pl.concat(parts).with_columns(end=pl.col("start") + STEP)


def signal(name, rows, values, gaps="missing"):
    """A NaN leaves its row out."""
    return from_frame(name, rows.with_columns(value=np.asarray(values, float)).drop_nans("value"), None, gaps)


def inputs(rows, x, y):
    features = [signal(f"x{number}", rows, column) for number, column in enumerate(x.T)]
    return {"target": signal("y", rows, y), "features": features}


def linear_data(count, columns=4, seed=0):
    """Correlated features on unlike scales, of which the first two make the target."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((count, columns)) + 0.7 * rng.standard_normal((count, 1))
    y = 3 + 2 * x[:, 0] - x[:, 1] + rng.standard_normal(count)
    return x * np.geomspace(0.01, 100, columns) + 5, y


def table(result, name):
    return result.table(name).collect()


def notes(result):
    return " ".join(result.report["notes"])


def pilot(data):
    """E116's H3K4me3, and its six other marks and DNase."""
    folder = data / "roadmap-marks-hg19-pilot"
    return folder / "E116_H3K4me3.bedGraph.gz", [folder / f"E116_{mark}.bedGraph.gz" for mark in MARKS]
