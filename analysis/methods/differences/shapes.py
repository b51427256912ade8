"""Whole peaks in place of windows, where one group's peaks have another shape.

Other fragment sizes, read types or bins widen all of a group's peaks. Each window on a shoulder would then be called.
"""

import numpy as np
import polars as pl

from analysis.methods.differences.design import Design
from attributes import intervals
from attributes.track import Floats

SHOULDERS = (0.7, 0.35)
"""A window with at most this share of its neighbour's counts is its shoulder; or a steep one, where it shows most."""
LEAST_COUNT, LEAST_SHOULDERS = 5, 30
NOTABLE_CHANGE, ERRORS = 0.08, 3
"""Of the shoulders' height against their summits', in log2 and in standard errors."""


def whole_peaks(windows: pl.DataFrame, counts: Floats, size: int, design: Design) -> pl.DataFrame | None:
    """The windows joined from valley to valley, if the groups differ in shape. Broad stretches stay as they are."""
    starts, ends = intervals.on_one_axis(windows)[0]
    is_narrow = ends - starts <= size
    follows, counts = starts[is_narrow][1:] == ends[is_narrow][:-1], counts[is_narrow]
    by_group = np.column_stack([counts @ side for side in design.sides])
    if not any(differ_in_shape(by_group, follows, share) for share in SHOULDERS):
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


def differ_in_shape(by_group: Floats, follows: np.ndarray, share: float) -> bool:
    """`follows` says of each window but the first whether it touches the one before."""
    totals, effects = by_group.sum(1), np.log2(by_group + 0.5) @ [1, -1]
    first = np.flatnonzero(follows)
    low, high = np.where(totals[first] < totals[first + 1], [first, first + 1], [first + 1, first])
    is_shoulder = (totals[low] <= share * totals[high]) & (totals[low] >= 2 * LEAST_COUNT)
    changes = (effects[low] - effects[high])[is_shoulder]
    if len(changes) < LEAST_SHOULDERS:
        return False
    usual = np.median(changes)
    error = 1.86 * np.median(np.abs(changes - usual)) / np.sqrt(len(changes))  # of a normal sample's median
    return bool(abs(usual) >= max(NOTABLE_CHANGE, ERRORS * error))
