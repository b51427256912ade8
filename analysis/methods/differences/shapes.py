"""Whole peaks in place of windows, where one group's peaks have another shape.

Other fragment sizes, read types or bins widen all of a group's peaks. Each window on a shoulder would then be called.
"""

import numpy as np
import polars as pl
from scipy import special

from analysis.methods.differences.design import Design
from analysis.methods.differences.scaling import MOST_SITES, relative
from analysis.stats import site_fits
from attributes import intervals
from attributes.track import Floats

STEEP = 0.5
"""A step is steep if the lower window has at most this share of the other's counts. Those in domains are not."""
LEAST_COUNT, LEAST_STEPS = 2, 30
NOTABLE_EXCESS, ERRORS = 2, 3
"""How many times its expected size the typical step's F must be, and by how many standard errors."""
MEDIAN_ERROR = 2.6
"""That of the log of a median of such F, times the root of their number."""


def whole_peaks(windows: pl.DataFrame, counts: Floats, size: int, design: Design) -> pl.DataFrame | None:
    """The windows joined from valley to valley, if the groups differ in shape. Broad stretches stay as they are."""
    starts, ends = intervals.on_one_axis(windows)[0]
    is_narrow = ends - starts <= size
    follows, counts = starts[is_narrow][1:] == ends[is_narrow][:-1], counts[is_narrow]
    if not differ_in_shape(counts, follows, design):
        return None
    rises = np.diff(counts.sum(1)) > 0
    begins = np.append(True, ~follows | (rises & np.append(False, follows & ~rises)[:-1]))
    # A valley's window is shared out between the peaks on its two sides.
    share = np.append(0, follows & begins[1:]) * (size // 2)
    narrow = windows.filter(is_narrow).with_columns(pl.col("start") - share, pl.col("end") - np.roll(share, -1))
    edges = pl.first("chrom"), pl.min("start"), pl.max("end")
    peaks = narrow.group_by(pl.Series("peak", np.cumsum(begins)), maintain_order=True).agg(edges).drop("peak")
    in_order = pl.col("chrom").cast(pl.Enum(windows["chrom"].unique(maintain_order=True)))
    return pl.concat([peaks, windows.filter(~is_narrow)]).unique().sort(in_order, "start", "end")


def differ_in_shape(counts: Floats, follows: np.ndarray, design: Design) -> bool:
    """Whether most steep steps from a window to the next differ between the groups. A peak's height cancels in them.

    `follows` says of each window but the first whether it touches the one before.
    """
    pooled = design.pooled(counts)
    means = pooled.mean(1)
    lower, higher = np.minimum(means[1:], means[:-1]), np.maximum(means[1:], means[:-1])
    first = np.flatnonzero(follows & (lower >= LEAST_COUNT) & (lower <= STEEP * higher))
    if len(first) < LEAST_STEPS:
        return False
    first = first[:: len(first) // MOST_SITES + 1]
    # Half a count at the usual depth, or else a shallow sample's steps would be flatter than a deep one's.
    logs = np.log(pooled[np.array([first, first + 1])] / relative(pooled.sum(0) + 0.5) + 0.5)
    fits = site_fits.linear(design.matrix, logs[1] - logs[0], np.ones_like(logs[0]))
    excess = np.median(fits.gain / (fits.residual / design.freedom + 1e-12)) / special.fdtri(1, design.freedom, 0.5)
    return bool(excess >= max(NOTABLE_EXCESS, np.exp(ERRORS * MEDIAN_ERROR / np.sqrt(len(first)))))
