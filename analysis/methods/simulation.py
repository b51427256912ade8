"""Simulated tracks with a planted truth, from which the demos are made."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from attributes.track import Floats

SIZES = {"chr1": 2_400_000, "chr2": 2_000_000, "chr3": 1_600_000, "chr4": 1_200_000}


def sizes_text() -> str:
    return "".join(f"{chrom}\t{size}\n" for chrom, size in SIZES.items())


def grid(step: int) -> pl.DataFrame:
    """chrom, start and end of even rows over the simulated genome."""
    parts = [pl.DataFrame({"chrom": chrom, "start": np.arange(0, size, step)}) for chrom, size in SIZES.items()]
    return pl.concat(parts).with_columns(end=pl.col("start") + step)


def smooth_noise(count: int, width: int, rng: np.random.Generator) -> Floats:
    """Standard normal values that stay alike for about `width` steps."""
    window = np.hanning(2 * width + 1)
    return np.convolve(rng.standard_normal(count + 2 * width), window / np.linalg.norm(window), "valid")


def text_of(rows: pl.DataFrame, *, header: bool = False) -> str:
    return rows.write_csv(separator="\t", include_header=header, float_precision=3)


def chip_replicates(
    rng: np.random.Generator,
    rows: int,
    firsts: np.ndarray,
    shape: Floats,
    heights: Floats,
    effects: Floats,
    groups: list[str],
) -> Iterator[tuple[str, int, np.ndarray]]:
    """Three samples of each of two groups, in unequal depths: the group, the replicate and the reads in each row.

    The peaks begin at the rows `firsts`, and `effects` are their log2 ratios of the first group to the second.
    """
    for group, side in zip(groups, (0.5, -0.5), strict=True):
        for replicate in (1, 2, 3):
            rates = np.full(rows, 2.0)
            own = heights * 2 ** (side * effects) * rng.lognormal(0, 0.12, len(firsts))
            rates[firsts[:, None] + np.arange(len(shape))] += own[:, None] * shape
            yield group, replicate, rng.poisson(rates * rng.uniform(0.6, 1.6))


TILE = 200


def tiling_array(rng: np.random.Generator) -> pl.DataFrame:
    """Rows with a value, and whether each is active."""
    rows = grid(TILE)
    lengths = np.column_stack([10 + rng.geometric(1 / 70, rows.height), 4 + rng.poisson(8, rows.height)]).ravel()
    active = np.searchsorted(np.cumsum(lengths), np.arange(rows.height), "right") % 2 == 1
    return rows.with_columns(value=rng.normal(1.4 * active, 1 + 0.2 * active), active=active)


def regions_text(rows: pl.DataFrame, column: str) -> str:
    runs = rows.with_columns(run=pl.col(column).rle_id()).filter(column).group_by("chrom", "run", maintain_order=True)
    return text_of(runs.agg(pl.col("start").min(), pl.col("end").max()).drop("run"))


REGRESSION_STEP = 1_000


def regression_inputs(rng: np.random.Generator, prefix: str) -> tuple[pl.DataFrame, dict[str, str]]:
    """Rows with the columns `rule` and `noise`, whose sum makes a target, and the files of the features."""
    rows = grid(REGRESSION_STEP)
    activating, repressing, unrelated = (smooth_noise(rows.height, 2, rng) for _ in range(3))
    sites = rng.random(rows.height) < 0.1
    marks = {"activating": activating, "repressing": repressing, "unrelated": unrelated}
    files = {
        f"simulated_{prefix}_{name}.bedGraph": text_of(rows.with_columns(value=np.exp(0.4 * values)))
        for name, values in marks.items()
    }
    files[f"simulated_{prefix}_sites.bed"] = text_of(rows.filter(sites))
    rule = 0.5 * activating - 0.25 * repressing + 0.5 * sites * (activating > 0)
    return rows.with_columns(rule=rule, noise=0.15 * rng.standard_normal(rows.height)), files


def as_target(rows: pl.DataFrame) -> str:
    return text_of(rows.select("chrom", "start", "end", value=(1 + pl.col("rule") + pl.col("noise")).exp()))


def segmentation(units: pl.DataFrame, labels: list[str], states: np.ndarray) -> str:
    """The BED text of one state per unit."""
    rows = units.with_columns(label=pl.Series(labels).gather(states))
    runs = rows.group_by(pl.struct("chrom", "label").rle_id().alias("run"), maintain_order=True)
    return text_of(runs.agg(pl.first("chrom", "start"), pl.last("end"), pl.first("label")).drop("run"))
