"""What a curve shows, and whether a few sites make it."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Literal

import numpy as np
import polars as pl

from analysis.methods.profiles import Bins
from analysis.stats.pooling import span_means
from analysis.stats.uncertainty import Z
from attributes.track import Floats, Ints

Pattern = Literal["peak", "dip", "slope", "higher", "lower", "flat", "unclear"]
MARGIN = 2.5
"""A peak or dip stands this many half-widths of the band from the ends, since it is the most extreme of many bins."""
ZONE_MARGIN = 1.4
"""The same for a zone as a whole, where one is expected. That is about a 99% interval."""
PLATEAU = 0.75
SHOULDER = (0.25, 0.5)
"""Beside a dip, a rise is never a peak below the first share of its depth, and always above the second."""
FALSE_DIFFERENCES = 0.01
STRETCHES = 10
LEAST_SHARE = 0.1
"""Of the best covered bin's sites, which a bin must have to be the peak or dip."""
ENOUGH_SITES = 50
"""Fewer often miss even H3K4me3 at start sites, whose heights differ so much that the band is wide."""
FEW_SITES, FEW_SHARE = 5, 0.01
STANDS_OUT = 4
"""Such a site reaches this many times as far from the usual level as nine sites in ten."""
MAKES = 0.4
"""The share of the curve's range that goes with them."""


@dataclass(frozen=True)
class Finding:
    pattern: Pattern
    position: int | None = None
    value: float | None = None
    ends: float | None = None
    background: float | None = None
    has_faint_base: bool = False
    """Whether the level to compare with, the background or else the ends, is too unsure to divide by."""
    may_hide_peak: bool = False
    """Whether no peak or dip was found, but among too few sites to rule one out."""


@dataclass(frozen=True)
class Difference:
    """Between the curves of groups."""

    is_tested: bool
    """Whether two of them have a band."""
    pair: tuple[int, int] | None = None
    """The two that differ most clearly, if any do: first the one that is higher there."""


def level_of(curve: pl.DataFrame, column: str = "mean") -> float | None:
    """The mean over all its cells with data."""
    known = curve.drop_nans(column)
    return float(np.average(known[column], weights=known["n"])) if known.height else None


def is_faint(curve: pl.DataFrame) -> bool:
    """Whether a level's band reaches down to half of it. Chance then decides any ratio to that level."""
    low, mean = level_of(curve, "low"), level_of(curve)
    return low is not None and mean is not None and low <= mean / 2


def lifts_of(matrix: np.ndarray, bins: Bins) -> np.ndarray:
    """How far each row is higher in each of `zones_of` than at its two ends."""
    tenth = max(bins.count // 10, 1)
    left, right = (span_means(matrix, first, first + tenth) for first in (0, bins.count - tenth))
    ends = (np.fmin(left, right) + np.fmax(left, right)) / 2
    lifts = [span_means(matrix, zone.start, zone.stop) - ends for zone in zones_of(bins)]
    return np.column_stack(lifts).astype(np.float32)


def zones_of(bins: Bins) -> list[slice]:
    """The bins in which a peak or dip is expected: near the anchor, or at the scaled regions' start, body and end."""
    first, last = bins.upstream // bins.size, (bins.upstream + bins.body) // bins.size
    reach = max(bins.count // (16 if bins.body else 6), 1)
    near = [slice(max(at - reach, 0), min(at + reach, bins.count)) for at in (first, last)]
    return [*near, slice(first, last)] if bins.body else near[:1]


def finding_of(curve: pl.DataFrame, lift: pl.DataFrame, control: pl.DataFrame | None, bins: Bins) -> Finding:
    """`lift` has the means of `lifts_of` with their bands."""
    background = None if control is None else level_of(control)
    rows = curve.drop_nans("low").filter(pl.col("n") >= LEAST_SHARE * pl.col("n").max())
    if rows.is_empty():
        return Finding("unclear", value=level_of(curve), background=background)
    position, mean, low, high, sites = (rows[name].to_numpy() for name in ("position", "mean", "low", "high", "n"))
    tenth = max(len(mean) // 10, 1)
    left, right = (np.average(mean[end], weights=sites[end]) for end in (slice(tenth), slice(-tenth, None)))
    ends = float(left + right) / 2
    outer = np.r_[:tenth, -tenth:0]
    faint = is_faint(rows[outer] if control is None or background is None else control)
    # A bin in which few sites happen to agree has a narrow band by chance, so none counts as narrower than most, or
    # than the ends that it is compared with.
    least_width = max(np.median(high - low), np.mean((high - low)[outer]))
    half = np.maximum(np.where(mean > ends, mean - low, high - mean), least_width / 2)
    distance, rounding = np.abs(mean - ends), 1e-6 * abs(ends)
    clear = distance > MARGIN * half + rounding
    for zone, (rise, least, most) in zip(zones_of(bins), lift.select("mean", "low", "high").rows(), strict=True):
        if abs(rise) > ZONE_MARGIN * (rise - least if rise > 0 else most - rise) + rounding:
            clear |= np.isin(position, bins.positions[zone]) & ((mean - ends) * rise > 0)
    if clear.any():
        at = int(np.argmax(np.where(clear, distance, 0)))
        # Between a peak and a dip of like size, one noisy bin would decide. So the one at the anchor leads.
        beside = np.argsort(np.abs(position + bins.size / 2))[:2]
        anchor = int(beside[distance[beside].argmax()])
        leads = not bins.body and distance[anchor] > max(half[anchor], distance[at] - MARGIN * half[at])
        if leads and (mean[anchor] > ends) != (mean[at] > ends):
            at = anchor
        # Ends that lie on the slopes of peaks make a dip of what is merely lower than those, and the other way round.
        sign = np.sign(mean[at] - ends)
        base = min(np.median(mean), ends) if background is None else background
        other = int(np.argmin(sign * mean))
        if sign * (base - mean[other]) > max(sign * (mean[at] - base) + leads * half[other], half[other]):
            if distance[other] > np.clip(half[other], *(distance[at] * np.array(SHOULDER))):
                at = other
            elif background is not None and sign * (background - mean[at]) > 0:
                at = centre_of((mean - ends) / (mean[at] - ends), at, position)
                level: Pattern = "higher" if sign < 0 else "lower"
                return Finding(level, int(position[at]), float(mean[at]), ends, background, faint)
        # A step from one level to another has its extreme on one of the two.
        if distance[at] < 0.75 * abs(left - right):
            return Finding("slope", int(position[mean.argmax()]), float(mean.max()), ends, background, faint)
        at = centre_of((mean - ends) / (mean[at] - ends), at, position)
        return Finding(
            "peak" if mean[at] > ends else "dip", int(position[at]), float(mean[at]), ends, background, faint
        )
    pattern = "flat" if control is None else level_against(rows, control)
    return Finding(pattern, None, level_of(curve), ends, background, faint)


def level_against(curve: pl.DataFrame, control: pl.DataFrame) -> Pattern:
    """Whether the curve's band lies above or below that of the control sites."""
    level, bottom, top = (level_of(control, column) for column in ("mean", "low", "high"))
    if level is None or bottom is None or top is None:
        return "flat"
    low, high, sites = (np.median(curve[name].to_numpy()) for name in ("low", "high", "n"))
    # Sites that happen to miss a sparse signal have no band, so theirs is at least what as few controls would have.
    bottom = level - (level - bottom) * max(np.sqrt(np.median(control["n"].to_numpy()) / sites), 1)
    return "higher" if low > top else "lower" if high < bottom else "flat"


def allowing_for(places: int, finding: Finding) -> Finding:
    """A few sites can show a peak or dip, but not that there is none."""
    if places >= ENOUGH_SITES or finding.position is not None or finding.pattern == "unclear":
        return finding
    return replace(finding, pattern="unclear" if finding.pattern == "flat" else finding.pattern, may_hide_peak=True)


def stretches_of(matrix: np.ndarray, bins: Bins) -> np.ndarray:
    """Each row's mean in each of `zones_of`, and in each tenth of the window."""
    edges = np.unique(np.arange(STRETCHES + 1) * bins.count // STRETCHES).tolist()
    spans = [*zones_of(bins), *map(slice, edges, edges[1:])]
    return np.column_stack([span_means(matrix, span.start, span.stop) for span in spans]).astype(np.float32)


def difference_of(groups: list[pl.DataFrame]) -> Difference:
    """`groups` have the means of `stretches_of` with their bands. Every pair is compared in every stretch."""
    mean, low, high, sites = (np.array([group[name] for group in groups]) for name in ("mean", "low", "high", "n"))
    # A small group that happens to lack the few tall sites has a narrow band, so none counts as less varied than all.
    spread = np.nansum(((high - low) / 2 * sites) ** 2, 0) / np.maximum(sites.sum(0), 1)
    least = np.sqrt(spread / np.maximum(sites, 1))
    # By higher group, lower group and stretch.
    gaps = mean[:, None] - mean - 1e-6 * np.abs(mean)
    reach = np.hypot(np.maximum(mean - low, least)[:, None], np.maximum(high - mean, least))
    reach[np.diag_indices(len(groups))] = np.nan
    if not (tests := np.count_nonzero(~np.isnan(reach))):
        return Difference(is_tested=False)
    ratios = np.nan_to_num(gaps / np.maximum(reach, 1e-100))
    if ratios.max() * Z <= -NormalDist().inv_cdf(FALSE_DIFFERENCES / tests):
        return Difference(is_tested=True)
    higher, lower, _ = np.unravel_index(ratios.argmax(), ratios.shape)
    return Difference(is_tested=True, pair=(int(higher), int(lower)))


def centre_of(heights: Floats, top: int, positions: Ints) -> int:
    """The middle of the bins around the top that are nearly as high, since on a broad top chance picks the highest."""
    lower = np.r_[-1, np.flatnonzero(heights < PLATEAU), len(heights)]
    first, last = lower[lower < top][-1] + 1, lower[lower > top][0] - 1
    middle, anchor = (first + last + 1) // 2, np.searchsorted(positions, 0)
    return int(anchor if abs(anchor - middle) <= (last - first) // 6 else middle)


def ripple_range(finding: Finding) -> float:
    """A few sites make the ripples of any flat curve of a sparse track. Those below its background are no news."""
    return abs(finding.background or 0) / MAKES if finding.pattern == "flat" else 0


def dominant_sites(
    matrix: np.ndarray, rows: Ints, extremes: Floats, curve: pl.DataFrame, least_range: float = 0
) -> list[tuple[int, float, float]]:
    """Those few of `rows` that make their curve, the strongest first, each with its extreme and a typical site's.

    `extremes` has the lowest and the highest value of each row of the matrix. A curve that is level beside the others
    of its figure counts as having `least_range`.
    """
    rows = rows[~np.isnan(extremes[rows, 0])]
    if len(rows) < 2:
        return []
    lows, highs = extremes[rows].T
    usual = np.median((lows + highs) / 2 if np.median(lows) < 0 else lows)
    values = np.where(highs - usual >= usual - lows, highs, lows)
    reach = np.abs(values - usual)
    order = np.argsort(-reach, kind="stable")
    most = min(max(FEW_SITES, int(FEW_SHARE * len(rows))), max(len(rows) // 4, 1))
    few = order[:most][reach[order[:most]] > STANDS_OUT * reach[order[max(most, len(rows) // 10)]]]
    if not len(few):
        return []
    mean, sites, taken = curve["mean"].to_numpy(), curve["n"].to_numpy(), matrix[rows[few]].astype(np.float64)
    left = sites - np.cumsum(~np.isnan(taken), 0)
    # Row k is the curve without the first k + 1 of them.
    without = np.where(left > 0, (mean * sites - np.nancumsum(taken, 0)) / np.maximum(left, 1), mean)
    changes = np.nanmax(np.abs(without - mean), 1)
    both = np.append(mean, without[-1])
    if not changes.max() > MAKES * max(np.nanmax(both) - np.nanmin(both), least_range):
        return []
    few = few[: np.argmax(changes >= 0.9 * changes.max()) + 1]
    typical = float(np.median(values))
    return [(int(rows[one]), float(values[one]), typical) for one in few]
