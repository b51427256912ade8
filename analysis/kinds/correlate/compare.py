"""One pair of tracks, from its genome-wide r down to its deviating regions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, TypeVar

import numpy as np
import polars as pl

from analysis.context import Context
from analysis.kinds.correlate import WindowParams
from analysis.kinds.correlate.observe import Observed, Observer
from analysis.kinds.correlate.select import deviating_regions
from analysis.stats import correlation
from analysis.stats.correlation import Moments
from attributes.attribute import Attribute

Answer = TypeVar("Answer")

EFFECTIVE_N = 20
MOST_SIZES = 5
LEAST_WINDOWS = 100
NEARLY_ALL = 0.95
KEPT_ROWS = 4_000_000

WINDOWS = pl.Schema(
    {
        "size": pl.Int64,
        "chrom": pl.String,
        "start": pl.Int64,
        "end": pl.Int64,
        "r": pl.Float64,
        "n": pl.Int64,
        "z": pl.Float64,
    }
)


@dataclass
class Comparison:
    facts: dict[str, Any]
    """The pair's row in `pairs`."""
    tables: dict[str, pl.DataFrame]
    """chromosomes, distributions, windows and regions, each starting with the columns a and b."""


class Pair:
    def __init__(self, a: Attribute, b: Attribute, observer: Observer, context: Context) -> None:
        self.a, self.b, self.observer, self.context = a, b, observer, context
        # Large pairs are collected anew for each pass, so that memory follows the largest chromosome.
        self.small = observer.unit != "piece" or a.track.rows + b.track.rows <= KEPT_ROWS
        self.kept: dict[int, Observed] = {}

    def map(self, work: Callable[[Observed], Answer]) -> list[Answer]:
        def on_block(index: int) -> Answer:
            observed = self.kept.get(index) or self.observer.observe(self.a, self.b, index)
            if self.small:
                self.kept[index] = observed
            return work(observed)

        return self.context.map(on_block, range(len(self.observer.layout.blocks)))

    def per_chromosome(self) -> tuple[Moments, int]:
        def on_block(observed: Observed) -> tuple[Moments, int]:
            extent = observed.block.extent
            return correlation.moments(
                observed.observations, extent.starts, extent.ends, self.observer.by_length
            ), observed.bases

        parts, bases = zip(*self.map(on_block), strict=True)
        return Moments(*np.hstack(parts)), sum(bases)

    def default_sizes(self, n: int, bases: int, overlap: float) -> list[int]:
        """From the smallest 1-2-5 size whose median window is well filled, while enough windows remain."""
        longest = max(self.observer.layout.sizes.values())
        # Regions may overlap, so only for pieces and bins does the mean length bound the size from below.
        smallest = 20 if self.observer.regions else max(20, 9 * bases // n)
        candidates = (size for size in one_two_five() if size >= smallest)
        sizes: list[int] = []
        while (batch := list(islice(candidates, MOST_SIZES)))[0] <= 2.5 * longest:
            for size, (with_data, full) in zip(batch, self.occupancy(batch), strict=True):
                if sizes and (with_data / (1 - overlap) < LEAST_WINDOWS or len(sizes) == MOST_SIZES or size > longest):
                    return sizes
                if sizes or 2 * full >= with_data:
                    sizes.append(size)
            if len(sizes) == MOST_SIZES:
                break
        return sizes

    def occupancy(self, sizes: list[int]) -> np.ndarray:
        def on_block(observed: Observed) -> list[tuple[int, int]]:
            rest = self.observer.by_length, float(EFFECTIVE_N)
            return [correlation.occupancy(observed.observations, observed.block.extent, size, *rest) for size in sizes]

        return np.sum(self.map(on_block), 0)

    def windows(self, sizes: list[int], overlap: float) -> pl.DataFrame:
        """The windows in which r is defined, by size and then in genome order, with the weight of their data."""

        def on_block(observed: Observed) -> list[pl.DataFrame]:
            frames = []
            for size in sizes:
                starts, ends = correlation.windows(
                    observed.observations, observed.block.extent, size, size * (1 - overlap)
                )
                found = correlation.moments(observed.observations, starts, ends, self.observer.by_length)
                kept = np.isfinite(r := found.r)
                columns = {"r": r[kept], "n": found.n[kept].astype(np.int64), "weight": found.weight[kept]}
                frames.append(observed.block.frame(starts[kept], ends[kept], size=np.full(kept.sum(), size), **columns))
            return frames

        frames = [frame for by_size in zip(*self.map(on_block), strict=True) for frame in by_size]
        if not frames:
            return pl.DataFrame(schema={**WINDOWS, "weight": pl.Float64})
        r = pl.col("r")
        z = pl.when(r.max() - r.min() > 1e-12).then((r - r.mean()) / r.std()).over("size", "chrom")
        return pl.concat(frames).with_columns(z=z).select(*WINDOWS, "weight")


def one_two_five() -> Iterator[int]:
    return (digit * 10**power for power in count() for digit in (1, 2, 5))


def compare(a: Attribute, b: Attribute, observer: Observer, params: WindowParams, context: Context) -> Comparison:
    pair = Pair(a, b, observer, context)
    by_chromosome, bases = pair.per_chromosome()
    whole = by_chromosome.pooled()
    n, r = int(whole.n[0]), float(whole.r[0])
    columns = {"chrom": observer.layout.chroms, "r": by_chromosome.r, "n": by_chromosome.n.astype(np.int64)}
    # Any two points lie on a line, so their r of 1 or -1 says nothing.
    chromosomes = (
        pl.DataFrame(columns).filter(pl.col("n") > 0).with_columns(r=pl.when(pl.col("n") > 2).then("r").fill_nan(None))
    )
    problem = why_undefined(a, b, whole, observer.unit)
    sizes = [] if problem else sorted(set(params.window_sizes or pair.default_sizes(n, bases, params.overlap)))
    windows = pair.windows(sizes, params.overlap)
    tables = {
        "chromosomes": chromosomes,
        "distributions": distributions(windows),
        "windows": windows.drop("weight"),
        "regions": deviating_regions(windows, params),
    }
    facts = {
        "a": a.name,
        "b": b.name,
        "r": None if problem else r,
        "n": n,
        "bases": bases,
        "r_min": chromosomes["r"].min(),
        "r_max": chromosomes["r"].max(),
        "recommended_size": recommended(windows),
        "regions": tables["regions"].height,
        "problem": problem,
    }
    names = {"a": pl.lit(a.name), "b": pl.lit(b.name)}
    return Comparison(
        facts, {name: table.with_columns(**names).select("a", "b", *table.columns) for name, table in tables.items()}
    )


def why_undefined(a: Attribute, b: Attribute, whole: Moments, unit: str) -> str | None:
    if whole.n[0] == 0:
        return (
            f"{a.name} and {b.name} share no {'bases' if unit == 'piece' else unit + 's'} with data. Check their "
            "chromosome names and any masks; for sparse tracks, choose a bin size or read gaps as zero."
        )
    for attribute, other, spread in ((a, b, whole.xx[0]), (b, a, whole.yy[0])):
        if not np.isfinite(spread):
            return f"{attribute.name} has values too large to square. Rescale it with a formula."
        if not spread > 0:
            return (
                f"{attribute.name} is constant wherever {other.name} has data too, so their correlation is undefined."
            )
    if whole.n[0] < 3:
        return f"{a.name} and {b.name} share only two {unit}s, too few for a correlation."
    return None


def distributions(windows: pl.DataFrame) -> pl.DataFrame:
    r = pl.col("r")
    varies = pl.when(r.max() - r.min() > 1e-12)
    shape = {"skewness": varies.then(r.skew()), "kurtosis": varies.then(r.kurtosis())}
    return windows.group_by("size", "chrom", maintain_order=True).agg(
        count=pl.len(), mean=r.mean(), sd=r.std(), **shape
    )


def recommended(windows: pl.DataFrame) -> int | None:
    """The smallest size whose windows cover nearly as much of the data as those of any size."""
    covered = windows.group_by("size").agg(pl.col("weight").sum())
    return covered.filter(pl.col("weight") >= NEARLY_ALL * pl.col("weight").max()).select(pl.col("size").min()).item()
