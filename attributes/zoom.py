"""A stored track's extremes and means in bins, so that a whole chromosome can be drawn without reading its rows.

They are for pictures only, and optional: a track without them gives the same picture, more slowly.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from attributes import mapped
from attributes.attribute import Attribute
from attributes.track import Floats, Ints, Track

LOWEST = "lowest.npy"
"""Of a methylome, which would otherwise be searched for placeholders whenever it is opened."""
PICKS = np.fmin, np.fmax
BIN = 4096
ROWS_PER_BIN = 4
LEAST_ROWS = 20_000
"""A chromosome with fewer, in all or per bin, is as quickly read itself."""


class Summary(NamedTuple):
    """One number for each of some stretches. All but `bases` are NaN where a stretch has no data."""

    low: Floats
    high: Floats
    mean: Floats
    bases: Floats


def extremes(track: Track, edges: Ints) -> tuple[Floats, Floats]:
    """The lowest and highest value between each edge and the next."""
    track = track.touching(edges[0], edges[-1])
    if not track.rows:
        return np.full(len(edges) - 1, np.nan), np.full(len(edges) - 1, np.nan)
    firsts, stops = np.searchsorted(track.ends, edges[:-1], "right"), np.searchsorted(track.starts, edges[1:])
    # reduceat runs from each first row to the next, and so misses a last row that two stretches share.
    at, last = firsts.clip(None, track.rows - 1), track.values[stops - 1]
    low, high = (np.where(firsts < stops, pick(pick.reduceat(track.values, at), last), np.nan) for pick in PICKS)
    return low, high


def write(attribute: Attribute, folder: Path) -> None:
    """Beside the stored arrays. A file is named after its chromosome's first row, which no renaming moves."""
    if attribute.kind not in ("signal", "regions"):
        return
    if attribute.type == "methylation":
        mapped.save(np.array([lowest(attribute)]), folder / LOWEST)
    for chrom, (first, stop) in attribute.spans.items():
        bins = -(-attribute.last_bases[chrom] // BIN)
        if stop - first < max(LEAST_ROWS, ROWS_PER_BIN * bins):
            continue
        from attributes.kernels import counted_means

        rows, edges, bases = attribute.on(chrom).defined(), np.arange(bins + 1) * BIN, np.zeros(bins)
        parts = np.concatenate([*extremes(rows, edges), counted_means(rows, edges[:-1], edges[1:], bases), bases])
        if np.nanmax(np.abs(parts)) <= np.finfo(np.float32).max:
            mapped.save(parts.astype(np.float32), folder / f"zoom-{first}.npy")
        for array in attribute.track:
            mapped.drop_pages(array)


def beside(attribute: Attribute, name: str) -> np.ndarray | None:
    """What `write` wrote. A track that has changed since it was loaded is mapped from no file, and so has nothing."""
    paths = [mapping.path for mapping in map(mapped.mapping_of, attribute.track) if mapping and mapping.path]
    is_stored = len(paths) == len(attribute.track) and paths[0].with_name(name).exists()
    return mapped.load(paths[0].with_name(name)) if is_stored else None


def stored(attribute: Attribute, chrom: str) -> Summary | None:
    """Every bin of a chromosome."""
    parts = beside(attribute, f"zoom-{attribute.spans[chrom][0]}.npy") if chrom in attribute.spans else None
    return None if parts is None else Summary(*parts.reshape(4, -1))


def between(attribute: Attribute, chrom: str, edges: Ints) -> Summary | None:
    """From the stored bins, if there are any and all edges lie between two."""
    if (edges % BIN).any() or not (bins := stored(attribute, chrom)):
        return None
    first, stop, at = edges[0] // BIN, edges[-1] // BIN, (edges[:-1] - edges[0]) // BIN
    parts = np.full((4, stop - first), np.nan)
    parts[:, : len(bins.low[first:stop])] = [part[first:stop] for part in bins]
    low, high, mean, bases = parts
    total, count = (np.add.reduceat(np.nan_to_num(part), at) for part in (mean * bases, bases))
    return Summary(np.fmin.reduceat(low, at), np.fmax.reduceat(high, at), total / np.where(count, count, np.nan), count)


def lowest(attribute: Attribute) -> float:
    """A track's lowest value; infinite if it has none."""
    known = beside(attribute, LOWEST)
    return float(np.fmin.reduce(attribute.track.values if known is None else known, initial=np.inf))
