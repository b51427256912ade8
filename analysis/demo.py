"""Simulated inputs with a planted truth, for the first visit, the tutorial and the tests."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from analysis.kinds import Kind
from analysis.params import options_of
from attributes.track import Floats

SIZES = {"chr1": 2_400_000, "chr2": 2_000_000, "chr3": 1_600_000, "chr4": 1_200_000}
SIZES_FILE = "simulated.sizes"


@dataclass
class Demo:
    title: str
    files: dict[str, str]
    """Text by file name, on the chromosomes of `SIZES`. Names must differ from those of other demos."""
    params: dict[str, Any]
    """With file names, and any `::` read options, in place of attributes."""
    truth: dict[str, str] = field(default_factory=dict)
    """Files that say what was planted."""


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


def write_demo(kind: Kind, folder: Path, seed: int = 0, shown_as: Path | None = None) -> tuple[Demo, dict[str, Any]]:
    """Write a demo's files. Also gives its parameters with the paths of those files, in `shown_as` if that is given."""
    demo = kind.module("demo").demo(np.random.default_rng([seed, kind.order]))
    sizes = "".join(f"{chrom}\t{size}\n" for chrom, size in SIZES.items())
    for name, text in (demo.files | demo.truth | {SIZES_FILE: sizes}).items():
        (folder / name).write_text(text, "utf-8")

    def located(value: Any) -> Any:
        if isinstance(value, list):
            return [located(item) for item in value]
        return str((shown_as or folder) / value) if value.partition("::")[0] in demo.files else value

    inputs = {option.name for option in options_of(kind.params) if option.input}
    params = {name: located(value) if name in inputs else value for name, value in demo.params.items()}
    return demo, params | {"genome": str((shown_as or folder) / SIZES_FILE)}
