"""Pearson's r over stretches of an axis, from moments that can be pooled."""

from typing import NamedTuple

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats, Ints, Track

LEAST_OBSERVATIONS = 10
RANGE_N = 100
NO_RUNS = np.empty(0)


class Observations(NamedTuple):
    """Pairs of values along an axis. Both the starts and the ends are sorted."""

    starts: Ints
    ends: Ints
    x: Floats
    y: Floats

    def take(self, which: slice | np.ndarray) -> "Observations":
        return Observations(*(column[which] for column in self))  # type: ignore[arg-type]

    def weights(self, by_length: bool) -> Floats:
        return (self.ends - self.starts).astype(float) if by_length else np.ones(len(self.x))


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
        return r_of(self.xx, self.yy, self.xy)

    def take(self, which: np.ndarray) -> "Moments":
        return Moments(*(column[which] for column in self))

    def pooled(self) -> "Moments":
        """All stretches as one, by the formula of Chan, Golub and LeVeque."""
        return Moments(*as_one(self))


@kernel
def as_one(parts: Moments) -> Floats:
    """The columns of `Moments.pooled`."""
    n = weight = mean_x = mean_y = xx = yy = xy = 0.0
    for i in np.flatnonzero(parts.n):
        n, weight = n + parts.n[i], weight + parts.weight[i]
        # Differences from the mean so far are exactly zero for a constant track.
        dx, dy, share = parts.mean_x[i] - mean_x, parts.mean_y[i] - mean_y, parts.weight[i] / weight
        mean_x, mean_y, between = mean_x + share * dx, mean_y + share * dy, share * (weight - parts.weight[i])
        xx += parts.xx[i] + between * dx * dx
        yy += parts.yy[i] + between * dy * dy
        xy += parts.xy[i] + between * dx * dy
    return np.array([[n], [weight], [mean_x], [mean_y], [xx], [yy], [xy]])


@kernel
def r_of(xx: Floats, yy: Floats, xy: Floats) -> Floats:
    r = np.empty(len(xy))
    for i in range(len(r)):
        ratio = xy[i] / (np.sqrt(xx[i]) * np.sqrt(yy[i]))
        r[i] = np.nan if not (xx[i] > 0 and yy[i] > 0) else 1.0 if ratio > 1 else -1.0 if ratio < -1 else ratio
    return r


def moments(observations: Observations, starts: Ints, ends: Ints, by_length: bool) -> Moments:
    """The moments of stretches sorted by start. An observation weighs its length within the stretch, or else 1."""
    each = np.arange(len(starts))
    return Moments(*pool(sum_up(*observations, starts, ends, by_length, NO_RUNS, 0.0), each, each, each + 1))


class Cells:
    """The axis cut at every edge of some windows, so that an observation is read once however many hold it."""

    def __init__(self, starts: Ints, ends: Ints) -> None:
        self.starts, self.ends = starts, ends
        edges = np.sort(np.concatenate([starts, ends]))
        self.edges = np.concatenate([edges[:1], edges[1:][edges[1:] > edges[:-1]]])

    def moments(self, observations: Observations, runs: Floats = NO_RUNS, cap: float = 0.0) -> Moments:
        """Each window's moments, weighted by length. `n` counts an observation once for each cell that it is in.

        With `runs`, the length of each observation's run of equal ones, a run weighs at most `cap`, and `n` is the
        sum of the runs' squared weights.
        """
        sums = sum_up(*observations, self.edges[:-1], self.edges[1:], True, runs, cap)
        return Moments(*pool(sums, self.edges[:-1], self.starts, self.ends))


@kernel
def sum_up(
    lefts: Ints,
    rights: Ints,
    xs: Floats,
    ys: Floats,
    starts: Ints,
    ends: Ints,
    by_length: bool,
    runs: Floats,
    cap: float,
) -> Floats:
    """A row for each stretch: n, weight, the first x and y, and the sums of x, y, xx, yy and xy.

    Sums are of differences from the first value: large values keep their small variance, and constants give 0.
    """
    out = np.zeros((len(starts), 9))
    # Unsigned, so that no index is checked for counting from the end.
    first, rows, one = np.uint64(0), np.uint64(len(lefts)), np.uint64(1)
    for k in range(len(starts)):
        start, end = starts[k], ends[k]
        while first < rows and rights[first] <= start:
            first += one
        if first == rows or lefts[first] >= end or start == end:
            continue
        x0, y0 = xs[first], ys[first]
        n = weight = sx = sy = xx = yy = xy = 0.0
        i = first
        while i < rows and lefts[i] < end:
            w = float(min(rights[i], end) - max(lefts[i], start)) if by_length else 1.0
            if len(runs):
                capped = min(runs[i], cap)
                w *= capped / runs[i]
                n += w * capped
            else:
                n += 1
            x, y = xs[i] - x0, ys[i] - y0
            weight += w
            sx += w * x
            sy += w * y
            xx += w * x * x
            yy += w * y * y
            xy += w * x * y
            i += one
        if k + 1 < len(starts) and starts[k + 1] >= end:
            first = i - one
        out[k, 0], out[k, 1], out[k, 2], out[k, 3], out[k, 4], out[k, 5] = n, weight, x0, y0, sx, sy
        out[k, 6], out[k, 7], out[k, 8] = xx, yy, xy
    return out


@kernel
def pool(sums: Floats, places: Ints, starts: Ints, ends: Ints) -> Floats:
    """The columns of `Moments` for each stretch, from the rows of `sum_up` whose place is in it."""
    out = np.zeros((7, len(starts)))
    first, rows, one = np.uint64(0), np.uint64(len(places)), np.uint64(1)
    for k in range(len(starts)):
        if k and starts[k] < starts[k - 1]:
            first = np.uint64(0)
        while first < rows and (places[first] < starts[k] or sums[first, 1] == 0):
            first += one
        n = weight = sx = sy = xx = yy = xy = 0.0
        i = first
        while i < rows and places[i] < ends[k]:
            w, part_x, part_y = sums[i, 1], sums[i, 4], sums[i, 5]
            dx, dy = sums[i, 2] - sums[first, 2], sums[i, 3] - sums[first, 3]
            n += sums[i, 0]
            weight += w
            sx += part_x + w * dx
            sy += part_y + w * dy
            xx += sums[i, 6] + dx * (2 * part_x + w * dx)
            yy += sums[i, 7] + dy * (2 * part_y + w * dy)
            xy += sums[i, 8] + dx * part_y + dy * part_x + w * dx * dy
            i += one
        if weight > 0:
            dx, dy = sx / weight, sy / weight
            out[0, k], out[1, k], out[2, k], out[3, k] = n, weight, sums[first, 2] + dx, sums[first, 3] + dy
            out[4, k], out[5, k], out[6, k] = xx - sx * dx, yy - sy * dy, xy - sx * dy
    return out


def count_in_range(n: np.ndarray) -> np.ndarray:
    """Which chromosomes, by their observations. A scaffold with a handful would make every range of r -1 to 1."""
    return n >= min(RANGE_N, n.max(initial=0) / 10)


def run_starts(observations: Observations, limits: Ints) -> np.ndarray:
    """Which observations differ from the one before, or are the first after a limit."""
    begins = changes(observations.x, observations.y)
    begins[np.searchsorted(observations.starts, limits)] = True
    return begins[:-1]


@kernel
def changes(x: Floats, y: Floats) -> np.ndarray:
    """Whether each pair differs from the one before, with room for one more."""
    out = np.ones(len(x) + 1, np.bool_)
    for i in range(len(x) - 1):
        out[i + 1] = (x[i + 1] != x[i]) | (y[i + 1] != y[i])
    return out


@kernel
def spread_over_runs(lefts: Ints, rights: Ints, begins: np.ndarray) -> Floats:
    out = np.empty(len(lefts))
    length = 0
    for i in range(len(out)):
        length = rights[i] - lefts[i] + (0 if begins[i] else length)
        out[i] = length
    for i in range(len(out) - 1, 0, -1):
        if not begins[i]:
            out[i - 1] = out[i]
    return out


@kernel
def windows(lefts: Ints, rights: Ints, origins: Ints, limits: Ints, size: int, step: float) -> Ints:
    """Start, end and n, a row each, of the windows that hold enough observations.

    They start anew at each origin and are cut at its limit.
    """
    out = np.empty((3, 1024), np.int64)
    first = stop = count = 0
    for k in range(len(origins)):
        origin, limit, index = origins[k], limits[k], 0
        start = origin
        while start < limit:
            first = passed(rights, first, start + 1)
            last = first + LEAST_OBSERVATIONS - 1
            if last >= len(lefts) or lefts[last] >= limit:
                break
            index += 1
            if lefts[last] < start + size:
                if count == out.shape[1]:
                    out = np.hstack((out, out))
                end = min(start + size, limit)
                stop = passed(lefts, max(stop, last), end)
                out[0, count], out[1, count], out[2, count] = start, end, stop - first
                count += 1
            else:  # Skip the windows that end before enough observations have begun.
                index = max(index, int((lefts[last] - size - origin) / step))
            # The margin keeps 1000 * (1 - 0.9) from rounding down to 99.
            start = origin + int(index * step + 1e-4)
    return out[:, :count]


@kernel
def passed(places: Ints, index: int, place: int) -> int:
    """The first index from this one on whose place is not before `place`."""
    while index + 16 < len(places) and places[index + 16] < place:
        index += 16
    # Counting needs no branch that the processor could guess wrong.
    ahead = 0
    for other in places[index : index + 16]:
        ahead += other < place
    return index + ahead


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


@kernel
def loci(observations: Observations, extent: Track, size: int) -> tuple[Ints, Ints]:
    """The bins of a size in which an observation begins. Each reaches as far as its observations, in whole bins."""
    lefts, rights = observations.starts, observations.ends
    starts, ends = np.empty(len(lefts), np.int64), np.empty(len(lefts), np.int64)
    count = k = i = 0
    while i < len(lefts):
        while extent.ends[k] <= lefts[i]:
            k += 1
        start = lefts[i] - (lefts[i] - extent.starts[k]) % size
        i = passed(lefts, i, min(start + size, extent.ends[k]))
        if count:
            ends[count - 1] = min(ends[count - 1], start)
        starts[count], ends[count] = start, min(rights[i - 1] + (start - rights[i - 1]) % size, extent.ends[k])
        count += 1
    return starts[:count], ends[:count]
