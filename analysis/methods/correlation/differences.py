"""Where one track is high and the other is not. Local r compares shape, and is blind to level."""

import numpy as np

from analysis.methods.correlation.facts import Scale
from analysis.methods.correlation.tables import Columns
from analysis.methods.correlation.windows import Windows
from analysis.stats import outliers
from attributes.attribute import Attribute
from attributes.meaning import WHOLE
from attributes.track import Floats

FREEDOM = 60
LEAST_POINTS = 0.2
"""Of methylation, as a share of its range. Other tracks must differ twofold, or by a standard deviation if signed."""


def in_percent(windows: Windows, a: Attribute, b: Attribute) -> Windows:
    """The windows of two methylomes, of which either may be in fractions."""
    factor_a, factor_b = (100 / WHOLE[track.methylation_scale] for track in (a, b))
    return windows._replace(mean_x=windows.mean_x * factor_a, mean_y=windows.mean_y * factor_b)


def levels(windows: Windows, size: int, scale: Scale, overlap: float) -> Columns:
    """Each window's difference in level and its score."""
    x, y = windows.mean_x, windows.mean_y
    nothing = np.full(len(x), np.nan)
    columns = {"size": np.full(len(x), size), "start": windows.starts, "end": windows.ends, "mean_a": x, "mean_b": y}
    columns |= dict.fromkeys(("log2_ratio", "difference", "score", "plain"), nothing)
    if len(x) < 2 or not (np.ptp(x) > 0 and np.ptp(y) > 0):
        return columns
    floor: Floats | float = 0.0
    if scale == "ratio":
        x, y = x / x.mean(), y / y.mean()
        a, b, step = normalised(x, y)
        plain, change = np.log2((x + 1) / (y + 1)), np.log2((a + 1) / (b + 1))
        # With few reads to a window most windows tie, and their spread would hide the noise of counting.
        floor = np.sqrt(step * (a + b)) / ((a + b) / 2 + 1) / np.log(2)
        columns |= {"log2_ratio": change, "plain": plain}
    elif scale == "points":
        columns |= {"difference": x - y, "plain": x - y}
        plain = change = (x - y) / (100 * LEAST_POINTS)
    else:
        x, y = ((means - means.mean()) / means.std() for means in (x, y))
        a, b, _ = normalised(x, y)
        plain, change = x - y, a - b
        columns |= {"difference": change, "plain": plain}
    if outliers.enough(len(x), overlap):
        deviation = change - outliers.median(change)
        spread = np.maximum(max(outliers.robust_sd(deviation), 0.01), floor)
        # The mean of a window with little data, as at a chromosome's end, is noisier than the others.
        spread = spread * np.sqrt(np.maximum(outliers.median(windows.weight) / windows.weight, 1))
        # Where one track has lost its extremes, normalising moves the next in rank, which have not changed at all.
        large = (np.abs(change) >= 1) & (plain * np.sign(change) >= 2 / 3) & (deviation * change > 0)
        columns["score"] = np.zeros(len(x))
        columns["score"][large] = outliers.normal_scores((deviation / spread)[large], FREEDOM)
    return columns


def normalised(x: Floats, y: Floats) -> tuple[Floats, Floats, float]:
    """Both with the mean of their two distributions, and the usual step from a value to the next: one read, if any."""
    orders = np.argsort(x), np.argsort(y)
    ordered = x[orders[0]], y[orders[1]]
    shared = (ordered[0] + ordered[1]) / 2
    found, steps = np.empty((2, len(x))), []
    for out, order, values in zip(found, orders, ordered, strict=True):
        # Means of the same reads differ by rounding.
        firsts = np.flatnonzero(np.diff(values, prepend=-np.inf) > 1e-9)
        ties = np.diff(firsts, append=len(values))
        out[order] = np.repeat(np.add.reduceat(shared, firsts) / ties, ties)
        steps.append(outliers.median(np.repeat(np.diff(values[firsts], append=values[-1]), ties)))
    return found[0], found[1], sum(steps) / 2
