"""Pearson's r over stretches of an axis, from moments that can be pooled."""

from typing import NamedTuple

import numpy as np

from attributes.kernels import kernel
from attributes.track import Floats, Ints, Track

LEAST_OBSERVATIONS = 10


class Observations(NamedTuple):
    """Pairs of values along an axis. Both the starts and the ends are sorted."""

    starts: Ints
    ends: Ints
    x: Floats
    y: Floats


class Moments(NamedTuple):
    """One entry per stretch. The sums of squares and products are weighted, and centred on the means."""

    n: Floats
    weight: Floats
    mean_x: Floats
    mean_y: Floats
    xx: Floats
    yy: Floats
    xy: Floats

    @property
    def r(self) -> Floats:
        """NaN where either side does not vary."""
        varies = (self.xx > 0) & (self.yy > 0)
        spread = np.sqrt(np.where(varies, self.xx, np.nan)) * np.sqrt(np.where(varies, self.yy, np.nan))
        return np.clip(self.xy / spread, -1, 1)

    def take(self, which: np.ndarray) -> "Moments":
        return Moments(*(column[which] for column in self))

    def pooled(self) -> "Moments":
        """All stretches as one, by the formula of Chan, Golub and LeVeque."""
        parts = self.take(self.n > 0)
        if not len(parts.n):
            return Moments(*np.zeros((7, 1)))
        weight = parts.weight.sum()
        # Differences from the first mean are exactly zero for a constant track.
        dx, dy = parts.mean_x - parts.mean_x[0], parts.mean_y - parts.mean_y[0]
        shift_x, shift_y = parts.weight @ dx / weight, parts.weight @ dy / weight
        dx, dy = dx - shift_x, dy - shift_y
        sums = [
            own.sum() + parts.weight @ (u * v)
            for own, u, v in ((parts.xx, dx, dx), (parts.yy, dy, dy), (parts.xy, dx, dy))
        ]
        return Moments(
            *np.array([parts.n.sum(), weight, parts.mean_x[0] + shift_x, parts.mean_y[0] + shift_y, *sums])[:, None]
        )


def moments(observations: Observations, starts: Ints, ends: Ints, by_length: bool) -> Moments:
    """Over stretches sorted by start. An observation weighs its length within the stretch, or else 1."""
    return Moments(*sum_up(observations, starts, ends, by_length))


@kernel
def sum_up(observations: Observations, starts: Ints, ends: Ints, by_length: bool) -> Floats:
    lefts, rights, xs, ys = observations
    out = np.zeros((7, len(starts)))
    first = 0
    for k in range(len(starts)):
        start, end = starts[k], ends[k]
        while first < len(lefts) and rights[first] <= start:
            first += 1
        if first == len(lefts) or lefts[first] >= end:
            continue
        # Sums are of differences from the first value: large values keep their small variance, and constants give 0.
        x0, y0 = xs[first], ys[first]
        weight = sx = sy = xx = yy = xy = 0.0
        i = first
        while i < len(lefts) and lefts[i] < end:
            w = float(min(rights[i], end) - max(lefts[i], start)) if by_length else 1.0
            x, y = xs[i] - x0, ys[i] - y0
            weight += w
            sx += w * x
            sy += w * y
            xx += w * x * x
            yy += w * y * y
            xy += w * x * y
            i += 1
        out[0, k], out[1, k], out[2, k], out[3, k] = i - first, weight, x0 + sx / weight, y0 + sy / weight
        out[4, k], out[5, k], out[6, k] = xx - sx * sx / weight, yy - sy * sy / weight, xy - sx * sy / weight
    return out


@kernel
def windows(observations: Observations, extent: Track, size: int, step: float) -> tuple[Ints, Ints]:
    """The windows that hold enough observations. They start anew with each row of `extent` and are cut at its end."""
    lefts, rights = observations.starts, observations.ends
    starts, ends = [], []
    first = 0
    for k in range(len(extent.starts)):
        origin, limit, index = extent.starts[k], extent.ends[k], 0
        start = origin
        while start < limit:
            while first < len(lefts) and rights[first] <= start:
                first += 1
            last = first + LEAST_OBSERVATIONS - 1
            if last >= len(lefts) or lefts[last] >= limit:
                break
            if lefts[last] < start + size:
                starts.append(start)
                ends.append(min(start + size, limit))
            # Skip the windows that end before enough observations have begun.
            index = max(index + 1, int((lefts[last] - size - origin) / step))
            # The margin keeps 1000 * (1 - 0.9) from rounding down to 99.
            start = origin + int(index * step + 1e-4)
    return np.array(starts, np.int64), np.array(ends, np.int64)


@kernel
def occupancy(observations: Observations, extent: Track, size: int, by_length: bool, enough: float) -> tuple[int, int]:
    """Of windows that do not overlap: how many have data, and how many have an effective n of `enough`."""
    with_data = full = k = end = 0
    weight = squares = 0.0
    for i in range(len(observations.starts)):
        left, right = observations.starts[i], observations.ends[i]
        while left < right:
            if left >= end:
                full += weight > 0 and weight * weight >= (enough - 1e-9) * squares
                weight = squares = 0.0
                while extent.ends[k] <= left:
                    k += 1
                start = left - (left - extent.starts[k]) % size
                passed = (right - 1 - start) // size - 1
                if passed > 0:  # windows that lie wholly within this observation
                    with_data, start = with_data + passed + 1, start + (passed + 1) * size
                    left = start
                end = min(start + size, extent.ends[k])
                with_data += 1
            w = float(min(right, end) - left) if by_length else 1.0
            weight += w
            squares += w * w
            left = min(right, end)
    return with_data, full + (weight > 0 and weight * weight >= (enough - 1e-9) * squares)
