"""Pick the windows that deviate, and merge them into regions."""

import numpy as np
import polars as pl

from analysis.methods.correlation.params import WindowParams
from analysis.methods.correlation.tables import Columns, taken
from analysis.methods.correlation.windows import Windows
from analysis.stats import false_discovery, logs, outliers, ranks
from attributes.track import Floats, Ints

LEAST_TESTED_N = 6
LISTED = 10


def tested(windows: Windows, overlap: float) -> Columns:
    """Each window's tested r, expected r and score: NaN if it has too few distinct observations, or too few peers.

    Where its fine r was taken too, they are those of the more striking test, whose p is then doubled.
    """
    expected, scores = departures(windows, windows.tamed_r, windows.tamed_n, overlap)
    if np.isnan(windows.fine_r).all():
        return {"tested_r": windows.tamed_r, "expected_r": expected, "score": scores}
    fine = departures(windows, windows.fine_r, windows.fine_n, overlap)
    is_fine = np.abs(fine.scores) > np.abs(scores)
    scores = np.where(is_fine, fine.scores, scores)
    return {
        "tested_r": np.where(is_fine, windows.fine_r, windows.tamed_r),
        "expected_r": np.where(is_fine, fine.expected, expected),
        # This doubles the normal density, and so more than doubles the tail.
        "score": np.copysign(np.sqrt(np.maximum(scores**2 - 2 * np.log(2), 0)), scores),
    }


def departures(windows: Windows, r: Floats, n: Floats, overlap: float) -> outliers.Departures:
    found = outliers.Departures(*np.full((2, len(r)), np.nan))
    fit = np.isfinite(r) & np.isfinite(windows.tamed_r) & (n >= LEAST_TESTED_N)
    if fit.sum() >= outliers.least_windows(overlap):
        x, y = windows.variance_x[fit], windows.variance_y[fit]
        signal = logs.log(np.maximum(x / x.mean(), y / y.mean()))
        found.expected[fit], found.scores[fit] = outliers.departures(r[fit], n[fit], signal, overlap)
    return found


def significant(windows: Columns, cutoff: float) -> Columns:
    """The regions whose false discovery rate, over all sizes and both directions, is within the cutoff."""
    count = int(np.isfinite(windows["score"]).sum())
    candidates = taken(windows, false_discovery.candidates(windows["score"], count, cutoff))
    candidates["q"] = false_discovery.q_values(candidates["start"], candidates["end"], candidates["score"], count)
    picked = taken(candidates, candidates["q"] <= cutoff)
    return merged(picked, picked["score"])


def deviating_regions(windows: Columns, groups: Ints, params: WindowParams) -> Columns:
    """The regions, strongest first. `groups` numbers the windows' combinations of size and chromosome."""
    if params.select == "fdr":
        return significant(windows, params.threshold)
    z = windows["z"]
    if params.select == "z":
        high, low = z >= params.threshold, z <= -params.threshold
    else:
        r = pl.col("r")
        upper, lower = (r.quantile(share, "linear").over("group") for share in (1 - params.threshold, params.threshold))
        tails = pl.DataFrame({"r": windows["r"], "group": groups}).select(high=r > upper, low=r < lower)
        high, low = (tail.to_numpy() & np.isfinite(z) for tail in tails)
    picked = taken(windows, high | low)
    signed = np.maximum(np.abs(picked["z"]), 1e-12) * np.where(high[high | low], 1, -1)
    return merged(picked | {"q": np.full(len(signed), np.nan)}, signed)


def merged(picked: Columns, signed: Floats) -> Columns:
    """The regions of windows that overlap and share a sign, strongest first, with their best window's numbers."""
    high = signed > 0
    order = np.lexsort((picked["size"], picked["start"], high))
    starts, ends, high = picked["start"][order], picked["end"][order], high[order]
    reach = np.concatenate([np.maximum.accumulate(ends[side]) for side in (~high, high)])
    opens = np.ones(len(order), bool)
    opens[1:] = (starts[1:] >= reach[:-1]) | (high[1:] != high[:-1])
    firsts = np.flatnonzero(opens)
    stops = np.append(firsts, len(order))[1:]
    best = order[np.lexsort((-np.abs(signed[order]), np.cumsum(opens)))[firsts]]
    regions = taken(picked, best)
    regions |= {"start": starts[firsts], "end": reach[stops - 1], "direction": high[firsts], "windows": stops - firsts}
    return taken(regions, np.lexsort((regions["start"], -np.abs(signed[best]))))


def most_extreme(windows: Columns, signed: Floats) -> Columns:
    """The few strongest windows that do not overlap, as a description."""
    strength = np.nan_to_num(np.abs(signed))
    order = ranks.largest(strength, 50 * LISTED)
    order = order[strength[order] > 0]
    starts, ends, free = windows["start"][order], windows["end"][order], np.ones(len(order), bool)
    chosen: list[int] = []
    while len(chosen) < LISTED and free.any():
        chosen.append(best := int(free.argmax()))
        free &= (ends <= starts[best]) | (starts >= ends[best])
    return taken(windows, order[chosen]) | {"direction": signed[order[chosen]] > 0}
