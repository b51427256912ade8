"""Write a bigWig from arrays, with the zoom levels that genome browsers need (Kent et al. 2010).

pybigtools takes one Python tuple per row, which makes a whole-genome track take longer than the analysis behind it.
The tests read these files back with it.
"""

import struct
from collections.abc import Callable, Iterable
from itertools import pairwise, starmap
from typing import IO

import numpy as np
from isal import isal_zlib

from attributes.ahead import ahead
from attributes.formats.bbi import HEADER, NODE
from attributes.formats.bigwig import MAGIC
from attributes.track import Ints, Track, ranges

ROWS_PER_BLOCK = 1024
NODE_ITEMS = 256
MOST_ZOOMS = 10
ROW = np.dtype([("start", "<u4"), ("end", "<u4"), ("value", "<f4")])
PLACE = [("chrom", "<u4"), ("start", "<u4"), ("end", "<u4"), ("bases", "<u4")]
SUMMARY, STORED_SUMMARY = (
    np.dtype(PLACE + [(name, kind) for name in ("min", "max", "sum", "squares")]) for kind in ("<f8", "<f4")
)
POOLED = {"chrom": np.minimum, "start": np.minimum, "end": np.maximum, "min": np.minimum, "max": np.maximum}

Entry = tuple[int, int, int, int, int, int]
"""A block in the index: its first chromosome and base, its last chromosome and end, its place and its length."""


def write(file: IO[bytes], sizes: dict[str, int], batches: Iterable[tuple[Ints, Track]], spacing: float) -> None:
    """`sizes` are sorted by name. A batch is each row's chromosome, as its index in `sizes`, and the rows, in order.

    `spacing` is the typical distance from one row to the next.
    """
    summary_place = HEADER.size + 8 + 24 * MOST_ZOOMS
    file.write(bytes(summary_place + 40))
    tree_place = file.tell()
    write_chromosomes(file, sizes)
    data_place = file.tell()
    file.write(bytes(8))
    zoom = int(min(max(10 * spacing, 10), 2**31))
    entries: list[Entry] = []
    parts = []

    def prepared(chroms: Ints, track: Track) -> tuple[Ints, Track, np.ndarray]:
        track = track._replace(values=track.values.astype(np.float32).astype(np.float64))
        return chroms, track, summarised(chroms, track, zoom)

    for chroms, track, summaries in ahead(starmap(prepared, batches)):
        entries += write_rows(file, chroms, track)
        parts.append(summaries)
    index_place = write_index(file, entries)
    level = np.concatenate(parts)
    totals = (
        level["bases"].sum(dtype=np.int64),
        level["min"].min(),
        level["max"].max(),
        level["sum"].sum(),
        level["squares"].sum(),
    )
    zooms: list[bytes] = []
    while len(zooms) < MOST_ZOOMS and (not zooms or zoom < max(sizes.values())):
        level = pooled(level, zoom)
        zooms.append(struct.pack("<I4xQQ", zoom, file.tell(), write_zoom(file, level)))
        zoom *= 4
    file.write(MAGIC)
    file.seek(data_place)
    file.write(struct.pack("<Q", len(entries)))
    file.seek(0)
    largest = ROWS_PER_BLOCK * STORED_SUMMARY.itemsize
    file.write(HEADER.pack(MAGIC, 4, len(zooms), tree_place, data_place, index_place, 0, 0, 0, summary_place, largest))
    file.write(bytes(8) + b"".join(zooms))
    file.seek(summary_place)
    file.write(struct.pack("<Q4d", *totals))


def write_block(file: IO[bytes], content: bytes) -> tuple[int, int]:
    return file.tell(), file.write(isal_zlib.compress(content, 1))


def write_rows(file: IO[bytes], chroms: Ints, track: Track) -> list[Entry]:
    rows = np.empty(track.rows, ROW)
    rows["start"], rows["end"], rows["value"] = track
    cuts = np.union1d(np.flatnonzero(np.diff(chroms)) + 1, [*range(0, track.rows, ROWS_PER_BLOCK), track.rows])
    entries = []
    for first, stop in pairwise(cuts.tolist()):
        chrom, start, end = int(chroms[first]), int(track.starts[first]), int(track.ends[stop - 1])
        header = struct.pack("<5IBxH", chrom, start, end, 0, 0, 1, stop - first)
        entries.append((chrom, start, chrom, end, *write_block(file, header + rows[first:stop].tobytes())))
    return entries


def summarised(chroms: Ints, track: Track, size: int) -> np.ndarray:
    """One summary for each bin of `size` that has data."""
    first = track.starts // size
    counts = (track.ends - 1) // size - first + 1
    bins, row = ranges(first, counts), np.repeat(np.arange(track.rows), counts)
    starts, ends = np.maximum(track.starts[row], bins * size), np.minimum(track.ends[row], (bins + 1) * size)
    values, bases = track.values[row], ends - starts
    columns = (chroms[row], starts, ends, bases, values, values, values * bases, values**2 * bases)
    return pooled(dict(zip(SUMMARY.names or (), columns, strict=True)), size)


def pooled(summaries: np.ndarray | dict[str, np.ndarray], size: int) -> np.ndarray:
    chroms, bins = summaries["chrom"], summaries["start"] // size
    firsts = np.flatnonzero(np.append(True, (chroms[1:] != chroms[:-1]) | (bins[1:] != bins[:-1])))
    out = np.empty(len(firsts), SUMMARY)
    for name in SUMMARY.names or ():
        out[name] = POOLED.get(name, np.add).reduceat(summaries[name], firsts)
    return out


def write_zoom(file: IO[bytes], level: np.ndarray) -> int:
    """Gives the place of its index."""
    file.write(struct.pack("<I", len(level)))
    entries = []
    for first in range(0, len(level), ROWS_PER_BLOCK):
        with np.errstate(over="ignore"):
            block = level[first : first + ROWS_PER_BLOCK].astype(STORED_SUMMARY)
        (chrom, start, *_), (last, _, end, *_) = block[0].tolist(), block[-1].tolist()
        entries.append((chrom, start, last, end, *write_block(file, block.tobytes())))
    return write_index(file, entries)


def write_chromosomes(file: IO[bytes], sizes: dict[str, int]) -> None:
    width = max(len(chrom.encode()) for chrom in sizes)
    file.write(struct.pack("<4IQ8x", 0x78CA8C91, min(NODE_ITEMS, len(sizes)), width, 8, len(sizes)))
    items = [(chrom.encode(), number, size) for number, (chrom, size) in enumerate(sizes.items())]
    write_tree(file, items, f"<{width}sII", f"<{width}sQ", lambda node: node[0][:1])


def write_index(file: IO[bytes], entries: list[Entry]) -> int:
    def bounds(node: list) -> tuple:
        return *node[0][:2], *node[-1][2:4]

    place = file.tell()
    file.write(struct.pack("<IIQ4IQI4x", 0x2468ACE0, NODE_ITEMS, len(entries), *bounds(entries), place, ROWS_PER_BLOCK))
    write_tree(file, entries, "<4I2Q", "<4IQ", bounds)
    return place


def write_tree(file: IO[bytes], items: list, leaf: str, branch: str, key_of: Callable[[list], tuple]) -> None:
    """The root first, and then level by level. A branch's item is its child's key and place."""
    levels: list[list[list]] = []
    while not levels or len(levels[-1]) > 1:
        levels.append([items[first : first + NODE_ITEMS] for first in range(0, len(items), NODE_ITEMS)])
        items = list(map(key_of, levels[-1]))
    forms = [struct.Struct(branch if height else leaf) for height in range(len(levels))]
    for height in reversed(range(len(levels))):
        child = file.tell() + sum(NODE.size + len(node) * forms[height].size for node in levels[height])
        for node in levels[height]:
            file.write(NODE.pack(height == 0, len(node)))
            for item in node:
                file.write(forms[height].pack(*item, child) if height else forms[0].pack(*item))
                child += NODE.size + NODE_ITEMS * forms[height - 1].size  # All but a level's last node are full.
