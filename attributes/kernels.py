"""Compiled loops over tracks. They know one axis and nothing of chromosomes; a base without a row is missing."""

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats, Ints, Track

GROUP = np.uint64(256)  # rows that a wide region passes in one step


@kernel
def collect(a: Track, b: Track) -> tuple[Ints, Ints, Floats, Floats]:
    """Cut two tracks at each other's boundaries: starts, ends and both values, wherever both have a row."""
    most = len(a.starts) + len(b.starts)
    starts, ends, x, y = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most), np.empty(most)
    i = j = n = np.uint64(0)  # Unsigned, so that no index is checked for counting from the end.
    while i < np.uint64(len(a.starts)) and j < np.uint64(len(b.starts)):
        a_end, b_end = a.ends[i], b.ends[j]
        start, end = max(a.starts[i], b.starts[j]), min(a_end, b_end)
        starts[n], ends[n], x[n], y[n] = start, end, a.values[i], b.values[j]
        n += np.uint64(start < end)
        i += np.uint64(a_end <= b_end)
        j += np.uint64(b_end <= a_end)
    return starts[:n], ends[:n], x[:n], y[:n]


@kernel
def end_to_end(track: Track, spans: Ints, origins: Ints) -> Track:
    """The rows of some spans, each a first row and one past its last, moved by their span's origin."""
    count, done = (spans[:, 1] - spans[:, 0]).sum(), np.uint64(0)
    out = Track(np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count))
    for span, origin in enumerate(origins):
        for row in range(np.uint64(spans[span, 0]), np.uint64(spans[span, 1])):
            out.starts[done], out.ends[done] = track.starts[row] + origin, track.ends[row] + origin
            out.values[done] = track.values[row]
            done += np.uint64(1)
    return out


@kernel
def fill(track: Track, extent: Track, value: float) -> Track:
    """Give `value` to the bases of `extent` that have no row. Every row must lie within one row of `extent`."""
    most = 2 * len(track.starts) + len(extent.starts)
    starts, ends, values = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most)
    i = n = 0
    for k in range(len(extent.starts)):
        at = extent.starts[k]
        while at < extent.ends[k]:
            following = min(track.starts[i], extent.ends[k]) if i < len(track.starts) else extent.ends[k]
            if at < following:
                starts[n], ends[n], values[n] = at, following, value
            else:
                starts[n], ends[n], values[n] = at, track.ends[i], track.values[i]
                i += 1
            at = ends[n]
            n += 1
    return Track(starts[:n], ends[:n], values[:n])


@kernel
def long_runs(track: Track, extent: Track, gap: float, length: int) -> tuple[Track, Ints]:
    """The runs of one value, or of NaN, of at least `length` bases; and the number of runs in each row of `extent`.

    A base without a row has the value `gap`. Every row must lie within one row of `extent`.
    """
    most = int((extent.ends - extent.starts).sum()) // length + 1
    starts, ends, values = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most)
    counts = np.zeros(len(extent.starts), np.int64)
    i = n = 0
    for k in range(len(extent.starts)):
        first = at = extent.starts[k]
        current, runs = np.inf, 0
        while at < extent.ends[k]:
            following = min(track.starts[i], extent.ends[k]) if i < len(track.starts) else extent.ends[k]
            value = gap
            if at == following:
                value, following = track.values[i], track.ends[i]
                i += 1
            if value != current and not (np.isnan(value) and np.isnan(current)):
                if at - first >= length:
                    starts[n], ends[n], values[n] = first, at, current
                    n += 1
                first, current, runs = at, value, runs + 1
            at = following
        if at - first >= length:
            starts[n], ends[n], values[n] = first, at, current
            n += 1
        counts[k] = runs
    return Track(starts[:n], ends[:n], values[:n]), counts


def means(track: Track, starts: Ints, ends: Ints) -> Floats:
    """The base-weighted mean over each stretch, or NaN where it has no data. Stretches may overlap, in any order."""
    return counted_means(track, starts, ends, np.empty(0))


@kernel
def counted_means(track: Track, starts: Ints, ends: Ints, counts: Floats) -> Floats:
    """`means`, which also writes each stretch's bases with data into `counts`, unless that is empty.

    Sums are of differences from the first value, so that a constant track gives exactly that constant: rounding
    would otherwise pass for variation.
    """
    lefts, rights, values = track
    # Unsigned, so that no index is checked for counting from the end.
    rows, one = np.uint64(len(lefts)), np.uint64(1)
    group_bases, group_means = np.zeros(rows // GROUP), np.zeros(rows // GROUP)
    out = np.empty(len(starts))
    first = np.uint64(0)
    for k in range(len(starts)):
        start, end = starts[k], ends[k]
        far = first + np.uint64(16)
        if k == 0 or start < starts[k - 1] or (far < rows and rights[far] <= start):
            first = np.uint64(np.searchsorted(rights, start, side="right"))
        while first < rows and rights[first] <= start:
            first += one
        if first < rows and lefts[first] <= start < end <= rights[first]:  # as with bins on the track's own grid
            out[k] = values[first]
            if len(counts):
                counts[k] = end - start
            continue
        i, bases, total = first, 0.0, 0.0
        while i < rows and lefts[i] < end:
            if i % GROUP == 0 and i > first and i + GROUP <= rows and rights[i + GROUP - one] <= end:
                group = i // GROUP
                if group_bases[group] == 0:
                    length = shifted = 0.0
                    for j in range(i, i + GROUP):
                        length += rights[j] - lefts[j]
                        shifted += (rights[j] - lefts[j]) * (values[j] - values[i])
                    group_bases[group], group_means[group] = length, values[i] + shifted / length
                weight, value, step = group_bases[group], group_means[group], GROUP
            else:
                weight, value, step = min(rights[i], end) - max(lefts[i], start), values[i], one
            bases += weight
            total += weight * (value - values[first])
            i += step
        # With one division of the whole sum, equal means of whole numbers are exactly equal, and so tie in rank.
        out[k] = np.nan if bases == 0 else (values[first] * bases + total) / bases if total else values[first]
        if len(counts):
            counts[k] = bases
    return out


@kernel
def sums(track: Track, starts: Ints, ends: Ints) -> Floats:
    """The sum of the values over each stretch's bases. The stretches are sorted, and do not overlap."""
    out, first = np.zeros(len(starts)), 0
    for k in range(len(starts)):
        while first < len(track.starts) and track.ends[first] <= starts[k]:
            first += 1
        i = first
        while i < len(track.starts) and track.starts[i] < ends[k]:
            out[k] += (min(track.ends[i], ends[k]) - max(track.starts[i], starts[k])) * track.values[i]
            i += 1
    return out


@kernel
def bins_touching(track: Track, extent: Track, size: int, most: int) -> tuple[Ints, Ints]:
    """The bins, at most `most`, that hold a row. Bins start anew with each row of `extent` and are cut at its end."""
    starts, ends = np.empty(most, np.int64), np.empty(most, np.int64)
    k = n = done = 0
    for i in range(len(track.starts)):
        if track.ends[i] <= done:
            continue
        while extent.ends[k] <= track.starts[i]:
            k += 1
        at = max(done, track.starts[i] - (track.starts[i] - extent.starts[k]) % size)
        while at < track.ends[i] and n < most:
            done = min(at + size, extent.ends[k])
            starts[n], ends[n], at = at, done, done
            n += 1
    return starts[:n], ends[:n]


@kernel
def overlap_means(rows: Track, by_end: Ints) -> Track:
    """Turn rows that overlap into their per-base mean. A missing value counts only where nothing else does."""
    count = len(by_end)
    starts, ends, values = np.empty(2 * count, np.int64), np.empty(2 * count, np.int64), np.empty(2 * count)
    i = j = n = defined = 0
    at, total, lost = rows.starts[0], 0.0, 0.0
    while j < count:
        opens = i < count and rows.starts[i] < rows.ends[by_end[j]]
        row = i if opens else by_end[j]
        following = rows.starts[row] if opens else rows.ends[row]
        if following > at and i > j:
            starts[n], ends[n], values[n] = at, following, (total + lost) / defined if defined else np.nan
            n += 1
        at = following
        if not np.isnan(rows.values[row]):
            # A compensated sum, so that a large value leaves no trace once its row has ended.
            change = rows.values[row] if opens else -rows.values[row]
            larger, smaller = (total, change) if abs(total) >= abs(change) else (change, total)
            total += change
            lost += (larger - total) + smaller
            defined += 1 if opens else -1
            if not defined:
                total = lost = 0.0
        i += opens
        j += not opens
    return Track(starts[:n], ends[:n], values[:n])


def warm_up() -> None:
    """Load the kernels that nearly everything uses."""
    track = Track(np.array([0]), np.array([1]), np.ones(1))
    means(Track(*collect(fill(track, track, 0.0), track)[:3]), track.starts, track.ends)
