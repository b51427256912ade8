"""The reads behind a signal, which statistical tests need: of a methylome's sites, or a library's fragments."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from attributes.track import Ints


class SiteReads(NamedTuple):
    """One number for each row of the attribute's track. Both are 0 where its value is missing."""

    methylated: np.ndarray
    total: np.ndarray


READ_COLUMNS = ("\0methylated", "\0total")
"""A batch's columns for `SiteReads`, under names that no header can have."""


@dataclass(frozen=True, eq=False)
class Fragments:
    """All chromosomes on one axis. A fragment is one piece, or several with gaps between them, such as introns."""

    starts: Ints
    """Of the pieces, sorted."""
    ends: Ints
    """Of the pieces, sorted by themselves."""
    gap_starts: Ints
    gap_ends: Ints
    origins: dict[str, int]
    """Where each chromosome begins on the axis."""
    library_size: int
    """The fragments that passed the filters, on all of the file's sequences."""

    ARRAYS = ("starts", "ends", "gap_starts", "gap_ends")

    def renamed(self, names: dict[str, str]) -> "Fragments":
        """With only the chromosomes in `names`."""
        return replace(self, origins={names[chrom]: at for chrom, at in self.origins.items() if chrom in names})

    def count(self, regions: pl.DataFrame) -> Ints:
        """For each row of chrom, start and end, the fragments that share a base with it."""
        known = regions["chrom"].is_in(list(self.origins)).to_numpy()
        shift = regions["chrom"].replace_strict(self.origins, default=0, return_dtype=pl.Int64).to_numpy()
        starts, ends = regions["start"].to_numpy() + shift, regions["end"].to_numpy() + shift
        found = np.searchsorted(self.starts, ends) - np.searchsorted(self.ends, starts, "right")
        if len(self.gap_starts) and len(starts):
            from attributes.read_kernels import gaps_within

            # A region that reaches across a gap has met that fragment twice.
            order = np.argsort(starts, kind="stable")
            found[order] -= gaps_within(self.gap_starts, self.gap_ends, starts[order], ends[order])
        return found * known


def sums_over(track_starts: Ints, track_ends: Ints, amounts: np.ndarray, starts: Ints, ends: Ints) -> Ints:
    """For each stretch, the sum of `amounts` over the rows that share a base with it. The rows are sorted by start."""
    by_end = np.argsort(track_ends, kind="stable")
    begun, ended = (np.append(0, np.cumsum(part, dtype=np.int64)) for part in (amounts, amounts[by_end]))
    return begun[np.searchsorted(track_starts, ends)] - ended[np.searchsorted(track_ends[by_end], starts, "right")]


def with_percent(reads: pl.DataFrame) -> pl.DataFrame:
    """Rows with `methylated` and `total`, in the columns of a MethylDackel file. The value is NaN without reads."""
    methylated, total = pl.col("methylated"), pl.col("total")
    return reads.select(
        "chrom", "start", "end", value=100 * methylated / total, methylated=methylated, unmethylated=total - methylated
    )
