"""Merging, overlap, subtraction and distance, each once. Intervals are 0-based and half-open.

Two intervals overlap if they share a base. Their distance is the number of bases between them: 0 if they touch.
The first functions work on one axis. Those for tables put every chromosome on one, far apart.
"""

import numpy as np
import polars as pl

from attributes import limits
from attributes.track import EMPTY, Ints, Track

CHROMOSOME_STEP = 4 * limits.POSITION
"""Chromosomes that begin this far apart are further from each other than any two bases of one."""
FAR = 2**62


def union(starts: Ints, ends: Ints) -> Track:
    """The bases that any of the intervals covers, with the value 1. Those that only touch stay apart."""
    if not len(starts):
        return EMPTY
    if (starts[1:] < starts[:-1]).any():
        order = np.argsort(starts, kind="stable")
        starts, ends = starts[order], ends[order]
    reach = np.maximum.accumulate(ends)
    breaks = starts[1:] >= reach[:-1]
    first, last = np.append(True, breaks), np.append(breaks, True)
    return Track(starts[first], reach[last], np.ones(first.sum()))


def overlaps(starts: Ints, ends: Ints, track: Track) -> np.ndarray:
    """Whether each interval overlaps one of the track's rows."""
    return np.searchsorted(track.ends, starts, "right") < np.searchsorted(track.starts, ends)


def intersect(track: Track, mask: Track) -> Track:
    """The parts of a track that lie inside the mask's rows."""
    from attributes.kernels import collect  # It loads the compiler, which reading a file can do without.

    return Track(*collect(track, mask)[:3])


def subtract(track: Track, holes: Track) -> Track:
    """The parts of a track that lie outside the rows of `holes`; the same track if it overlaps none."""
    if not overlaps(holes.starts, holes.ends, track).any():
        return track
    starts, ends = np.append(-1, holes.ends), np.append(holes.starts, FAR)
    return intersect(track, Track(starts, ends, np.ones(len(starts))))


def nearest(starts: Ints, ends: Ints, other_starts: Ints, other_ends: Ints) -> tuple[Ints, Ints]:
    """For each interval, the index of the closest other and its distance. Others are sorted by start, and may overlap.

    Of several that overlap it, this is the one that reaches furthest. A tie goes to the left. Without any other, the
    distance is more than a chromosome's length.
    """
    other_starts, other_ends = np.r_[-FAR, other_starts, FAR], np.r_[-FAR, other_ends, FAR]
    after = np.searchsorted(other_starts, ends)
    reaches = other_ends == np.maximum.accumulate(other_ends)
    before = np.maximum.accumulate(np.where(reaches, np.arange(len(reaches)), 0))[after - 1]
    behind, ahead = np.maximum(starts - other_ends[before], 0), other_starts[after] - ends
    return np.where(behind <= ahead, before, after) - 1, np.minimum(behind, ahead)


def on_one_axis(*tables: pl.DataFrame) -> list[tuple[Ints, Ints]]:
    """The starts and ends of each table of chrom, start and end."""
    chroms = pl.Enum(pl.concat(table["chrom"].cast(pl.String).unique() for table in tables).unique().sort())
    origin = pl.col("chrom").cast(pl.String).cast(chroms).to_physical().cast(pl.Int64) * CHROMOSOME_STEP
    shifted = (table.select(pl.col("start") + origin, pl.col("end") + origin) for table in tables)
    return [(table["start"].to_numpy(), table["end"].to_numpy()) for table in shifted]


def touching(chrom: str, start: int, end: int) -> pl.Expr:
    """Whether a table's row overlaps this stretch."""
    return (pl.col("chrom") == chrom) & (pl.col("start") < end) & (pl.col("end") > start)


def rows_overlapping(rows: pl.DataFrame, others: pl.DataFrame) -> np.ndarray:
    """Whether each row overlaps one of the others."""
    places, other_places = on_one_axis(rows, others)
    return overlaps(*places, union(*other_places))


def nearest_rows(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """For each row, the `index` of the closest other and its `distance`; null where its chromosome has none."""
    places, (other_starts, other_ends) = on_one_axis(rows, others)
    order = np.lexsort((other_ends, other_starts))
    index, distance = nearest(*places, other_starts[order], other_ends[order])
    found = pl.DataFrame({"index": np.append(order, 0)[index], "distance": distance})
    return found.select(pl.when(pl.col("distance") <= limits.POSITION).then(pl.all()))
