"""Inputs that nothing was tuned to: very large, many, on scaffolds, shuffled, gzipped or of single bases.

Also models with 500 features or 100 states.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip

from benchmarks import inputs
from benchmarks.harness import Bench
from benchmarks.suites import discover, integrate

ROWS = 3_000_000
FEATURES, FEATURE_ROWS, STATES = 500, 50_000, 100
SCAFFOLDS = {f"scaffold_{number}": 60_000 for number in range(50_000)}


def plain(rows: int, seed: int, path: Path) -> None:
    inputs.write(inputs.signal(rows, seed), path)


def scaffolds(rows: int, seed: int, path: Path) -> None:
    inputs.write(inputs.signal(rows, seed, SCAFFOLDS), path)


def shuffled(rows: int, seed: int, path: Path) -> None:
    with igzip.open(path, "wb") as file:
        file.write(
            inputs.signal(rows, seed).sample(fraction=1, shuffle=True, seed=seed).write_csv(separator="\t").encode()
        )


def single_bases(rows: int, seed: int, path: Path) -> None:
    values = np.random.default_rng(seed).poisson(
        np.repeat(np.random.default_rng(9).gamma(2, 4, rows // 100 + 1), 100)[:rows]
    )
    inputs.write(
        pl.DataFrame({"chrom": "chr1", "start": np.arange(rows), "end": np.arange(rows) + 1, "value": values}), path
    )


SHAPES = {
    "on 24 chromosomes": plain,
    "on 50,000 scaffolds": scaffolds,
    "shuffled and gzipped": shuffled,
    "of single bases": single_bases,
}


def run(bench: Bench) -> None:
    shapes(bench)
    many_features(bench)
    many_states(bench)


def shapes(bench: Bench) -> None:
    for shape, write in SHAPES.items():
        paths = [bench.input(f"{write.__name__}_{seed}", partial(write, bench.scaled(ROWS), seed)) for seed in range(2)]
        bench.report(f"`import`: 3 million rows {shape}", bench.epigraph("import", paths[0], "--out", "imported"), "")
        bench.report("… `extract` to bigWig", bench.epigraph("extract", "imported", "--out", "wide.bw", repeats=1), "")
        bench.report(
            "… `correlate` two such files",
            bench.epigraph("correlate", "--tracks", *paths, "--out", "wide", repeats=1),
            "",
        )
    for count in (100, 500):
        many = [inputs.bedgraph(bench, 100_000, seed) for seed in range(count)]
        timing = bench.epigraph("correlate", "--tracks", *many, "--bin-size", 100_000, "--out", "wide", repeats=1)
        assert summary_of(bench, "wide")["pairs"] == count * (count - 1) // 2
        bench.report(f"`correlate`: {count} tracks of 100,000 rows, 100-kb bins", timing, "")
    timing = bench.epigraph("import", inputs.bedgraph(bench, 100_000_000, 0), "--out", "imported", repeats=1)
    assert json.loads(bench.epigraph("inspect", "imported", repeats=1).answer)["rows"] > 0.98 * bench.scaled(
        100_000_000
    )
    bench.report("`import`: 100 million rows", timing, "under 4 GB")


def summary_of(bench: Bench, out: str) -> dict:
    return json.loads((bench.folder / out / "report.json").read_text())["summary"]


def many_features(bench: Bench) -> None:
    """Features that share ten factors, as a library's marks do. The first two explain 80% of the target."""
    rows = np.arange(bench.scaled(FEATURE_ROWS))
    starts, factors = rows % (len(rows) // 10) * 1000, np.random.default_rng(0).standard_normal((10, len(rows)))
    bins = pl.DataFrame({"chrom": rows // (len(rows) // 10) + 1, "start": starts, "end": starts + 1000})
    bins = bins.with_columns(chrom=pl.format("chr{}", "chrom"))

    def feature(number: int) -> np.ndarray:
        return (factors[number % 10] + np.random.default_rng([1, number]).standard_normal(len(rows))) / np.sqrt(2)

    def written(name: str, values: Callable[[], np.ndarray]) -> Path:
        return bench.input(
            f"wide_{name}.bedGraph", lambda path: inputs.write(bins.with_columns(value=values().round(3)), path)
        )

    truth = (feature(0) - feature(1)) * np.sqrt(2) + np.random.default_rng(2).standard_normal(len(rows))
    features = [written(str(number), partial(feature, number)) for number in range(FEATURES)]
    for kind, values in ("regress", truth), ("predict", np.where(rows // 20 % 10 == 5, np.nan, truth)):
        words = "--target", written(kind, values.copy), "--features", *features, "--out", f"wide_{kind}"
        timing, summary = bench.epigraph(kind, *words, repeats=1), summary_of(bench, f"wide_{kind}")
        leaders = {leader["feature"] for leader in summary["leaders"]}
        assert abs(summary["r2"] - 0.8) < 0.03 and leaders == {"wide_0", "wide_1"}, summary
        bench.report(f"`{kind}`: 500 features in 50,000 bins", timing, "")


def many_states(bench: Bench) -> None:
    def regraded(sample: int, path: Path) -> None:
        """A tenth of a genome, with each of Roadmap's states split into several."""
        rows = integrate.segmentation(sample, bench.scale / 10)
        codes = rows["label"].cast(pl.Enum(list(integrate.STATES))).to_physical().to_numpy().astype(int)
        codes = (7 * codes + np.random.default_rng(sample).integers(7, size=len(codes))) % STATES
        inputs.write(rows.with_columns(label=pl.format("E{}", pl.Series(codes + 1))), path)

    paths = [bench.input(f"wide_states_{n}.bed", partial(regraded, n)) for n in range(integrate.SAMPLES)]
    timing = bench.epigraph("integrate", "--segmentations", *paths, "--trust-labels", "--out", "integrated", repeats=1)
    integrate.check_counts(bench, paths)
    bench.report("`integrate`: 127 segmentations of 50,000 rows with 100 states", timing, "")
    if paths := discover.example(bench):
        words = "--tracks", *paths, "--states", STATES, "--keep-long-zeros", *discover.AS_CHROMHMM
        timing = bench.epigraph("discover", *words, "--out", "wide_discover", repeats=1)
        likelihood = summary_of(bench, "wide_discover")["log_likelihood"]
        assert likelihood > 0.9 * discover.CHROMHMM_LIKELIHOOD, likelihood
        bench.report(f"`discover`: 100 states on ChromHMM's example; log-likelihood {likelihood:,.0f}", timing, "")
