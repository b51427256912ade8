"""Whole peaks in place of windows, where one group's peaks have another shape.

Other fragment sizes, read types or bins widen all of a group's peaks. Each window on a shoulder would then be called.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy import special

from analysis.methods.differences.count_model import Counts
from analysis.methods.differences.design import Design
from analysis.methods.differences.scaling import MOST_SITES, relative
from attributes import intervals
from attributes.compiler import kernel
from attributes.track import Floats, Ints

STEEP = 0.5
"""A step is steep if the lower window has at most this share of the other's counts. Those in domains are not."""
LEAST_COUNT, LEAST_STEPS = 2, 30
NOTABLE_EXCESS, ERRORS = 2, 3
"""How many times its expected size the typical step's F must be, and by how many standard errors."""
PARTS = 5
"""Valleys are looked for in so many parts of each window, since peaks may be closer than two windows."""
DEEP = 0.1
"""Across a valley that is higher than this share of its lower side, wider peaks spill into each other."""
MOST_SPILL = 1.0
"""In log2. A larger change is the peak's own."""
MEDIAN_ERROR = 2.6
"""That of the log of a median of such F, times the root of their number."""


def whole_peaks(
    windows: pl.DataFrame, counts: Floats, size: int, design: Design, measure: Callable[[pl.DataFrame], Counts]
) -> pl.DataFrame | None:
    """The windows joined from valley to valley, if the groups differ in shape. Broad stretches stay as they are."""
    is_narrow = (windows["end"] - windows["start"]).to_numpy() <= size
    if not differ_in_shape(counts[is_narrow], follow(narrow := windows.filter(is_narrow)), design):
        return None
    step, start = -(-size // PARTS), pl.col("start")
    parts = narrow.with_columns(start=pl.int_ranges(start, "end", step)).explode("start")
    parts = parts.with_columns(end=pl.min_horizontal(start + step, "end"))
    in_parts, follows = measure(parts).counts, follow(parts)
    begins = peak_starts(in_parts.sum(1), follows)
    begins[spilling(in_parts, np.flatnonzero(begins), follows, design)] = False
    edges = pl.first("chrom"), pl.min("start"), pl.max("end")
    peaks = parts.group_by(pl.Series("peak", np.cumsum(begins)), maintain_order=True).agg(edges).drop("peak")
    in_order = pl.col("chrom").cast(pl.Enum(windows["chrom"].unique(maintain_order=True)))
    return pl.concat([peaks, windows.filter(~is_narrow)]).unique().sort(in_order, "start", "end")


def follow(places: pl.DataFrame) -> np.ndarray:
    """Whether each but the first touches the one before."""
    starts, ends = intervals.on_one_axis(places)[0]
    return starts[1:] == ends[:-1]


@kernel
def peak_starts(counts: Floats, follows: np.ndarray) -> np.ndarray:
    """Which parts open a stretch, or are the bottom of a valley. What a wider peak loses there, the next gives back."""
    begins = np.zeros(len(counts), np.bool_)
    top = bottom = 0
    for i in range(len(counts)):
        if not i or not follows[i - 1]:
            begins[i], top, bottom = True, i, i
        lower_side, valley = min(counts[top], counts[i]), counts[bottom]
        if lower_side - valley > ERRORS * np.sqrt(lower_side + valley):
            begins[bottom], top, bottom = True, i, i
        elif counts[i] > counts[top]:
            top = bottom = i
        elif counts[i] < valley:
            bottom = i
    return begins


def spilling(counts: Floats, firsts: Ints, follows: np.ndarray, design: Design) -> Ints:
    """The valleys at which wider peaks could explain the change on both sides. Without them, the spill cancels."""
    totals, valleys = counts.sum(1), firsts[1:]
    tops, peaks = np.maximum.reduceat(totals, firsts), np.add.reduceat(counts, firsts)
    first, second = (peaks[:, side].sum(1) + 0.5 for side in design.sides)
    effects = np.log2(first / second)
    is_slight = np.abs(effects - np.median(effects)) < MOST_SPILL
    is_shallow = totals[valleys] > DEEP * np.minimum(tops[1:], tops[:-1])
    return valleys[follows[valleys - 1] & is_shallow & is_slight[1:] & is_slight[:-1]]


def differ_in_shape(counts: Floats, follows: np.ndarray, design: Design) -> bool:
    """Whether most steep steps from a window to the next differ between the groups. A peak's height cancels in them.

    Many changes within clusters of peaks look the same, and whole peaks serve those as well as windows do.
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
    fits = design.unweighted_fit(logs[1] - logs[0])
    excess = np.median(fits.gain / (fits.residual / design.freedom + 1e-12)) / special.fdtri(1, design.freedom, 0.5)
    return bool(excess >= max(NOTABLE_EXCESS, np.exp(ERRORS * MEDIAN_ERROR / np.sqrt(len(first)))))
