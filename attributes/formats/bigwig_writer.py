"""Write a bigWig from arrays, with the zoom levels that genome browsers need (Kent et al. 2010).

pybigtools takes one Python tuple per row, which makes a whole-genome track take longer than the analysis behind it.
The tests read these files back with it.
"""

import struct
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import IO, NamedTuple

import numpy as np
from isal import isal_zlib

from attributes.ahead import two_at_a_time
from attributes.formats.bbi import HEADER, NODE
from attributes.formats.bigwig import BEDGRAPH, FIXED_STEP, MAGIC
from attributes.track import Floats, Ints, Track, ranges, slices

ROWS_PER_BLOCK = 1024
BLOCKS_AT_ONCE = 32
NODE_ITEMS = 256
MOST_ZOOMS = 10
SECTION = struct.Struct("<5IBxH")
ROW = np.dtype([("start", "<u4"), ("end", "<u4"), ("value", "<f4")])

Entry = tuple[int, int, int, int, int, int]
"""A block in the index: its first chromosome and base, its last chromosome and end, its place and its length."""
Packed = tuple[int, int, int, int, bytes]
"""A block to be written: the same bounds, and its packed content."""


class Summaries(NamedTuple):
    """The records of a zoom level."""

    chroms: Ints
    starts: Ints
    ends: Ints
    bases: Ints
    lowest: Floats
    highest: Floats
    sums: Floats
    squares: Floats


SUMMARY = np.dtype(list(zip(Summaries._fields, ["<u4"] * 4 + ["<f4"] * 4, strict=True)))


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

    def prepared(batch: tuple[Ints, Track]) -> tuple[list[Packed], Summaries]:
        chroms, track = batch
        track = track._replace(values=track.values.astype(np.float32).astype(np.float64))
        return packed_rows(chroms, track), summarised(chroms, track, zoom)

    for blocks, summaries in two_at_a_time(prepared, batches):
        entries += write_blocks(file, blocks)
        parts.append(summaries)
    index_place = write_index(file, entries)
    level = Summaries._make(map(np.concatenate, zip(*parts, strict=True)))
    del parts
    totals = level.bases.sum(), level.lowest.min(), level.highest.max(), level.sums.sum(), level.squares.sum()
    zooms: list[bytes] = []
    while len(zooms) < MOST_ZOOMS and (not zooms or zoom < max(sizes.values())):
        level = pooled(level, zoom)
        zooms.append(struct.pack("<I4xQQ", zoom, file.tell(), write_zoom(file, level)))
        zoom *= 4
    file.write(MAGIC)
    file.seek(data_place)
    file.write(struct.pack("<Q", len(entries)))
    file.seek(0)
    largest = ROWS_PER_BLOCK * SUMMARY.itemsize
    file.write(HEADER.pack(MAGIC, 4, len(zooms), tree_place, data_place, index_place, 0, 0, 0, summary_place, largest))
    file.write(bytes(8) + b"".join(zooms))
    file.seek(summary_place)
    file.write(struct.pack("<Q4d", *totals))


def write_blocks(file: IO[bytes], blocks: list[Packed]) -> list[Entry]:
    """In one call to the system, as each lets another thread keep this one waiting."""
    places = accumulate((len(block[4]) for block in blocks), initial=file.tell())
    file.write(b"".join([block[4] for block in blocks]))
    return [(*block[:4], place, len(block[4])) for block, place in zip(blocks, places, strict=False)]


def packed_rows(chroms: Ints, track: Track) -> list[Packed]:
    rows, lengths = np.empty(track.rows, ROW), track.ends - track.starts
    rows["start"], rows["end"], rows["value"] = track
    firsts = np.union1d(np.flatnonzero(np.diff(chroms)) + 1, np.arange(0, track.rows, ROWS_PER_BLOCK))
    stops = np.append(firsts[1:], track.rows)
    starts, ends, shortest = track.starts[firsts], track.ends[stops - 1], np.minimum.reduceat(lengths, firsts)
    # Of equal bins without gaps only the values need be written, which is a third as much.
    steps = np.where(ends - starts == (stops - firsts) * shortest, shortest, 0)
    sections = np.column_stack([firsts, stops, chroms[firsts], starts, ends, steps]).tolist()
    values, blocks = rows["value"], []
    for first, stop, chrom, start, end, step in sections:
        kind, items = (FIXED_STEP, values) if step else (BEDGRAPH, rows)
        content = SECTION.pack(chrom, start, end, step, step, kind, stop - first) + items[first:stop].tobytes()
        blocks.append((chrom, start, chrom, end, isal_zlib.compress(content, 1)))
    return blocks


def summarised(chroms: Ints, track: Track, size: int) -> Summaries:
    """One summary for each bin of `size` that has data."""
    first = track.starts // size
    counts = (track.ends - 1) // size - first + 1
    bins, row = ranges(first, counts), np.repeat(np.arange(track.rows), counts)
    starts, ends = np.maximum(track.starts[row], bins * size), np.minimum(track.ends[row], (bins + 1) * size)
    values, bases = track.values[row], ends - starts
    return pooled(Summaries(chroms[row], starts, ends, bases, values, values, values * bases, values**2 * bases), size)


def pooled(level: Summaries, size: int) -> Summaries:
    chroms, bins = level.chroms, level.starts // size
    breaks = np.flatnonzero((chroms[1:] != chroms[:-1]) | (bins[1:] != bins[:-1]))
    firsts, lasts = np.append(0, breaks + 1), np.append(breaks, len(bins) - 1)
    ways = np.add, np.minimum, np.maximum, np.add, np.add
    amounts = (way.reduceat(column, firsts) for way, column in zip(ways, level[3:], strict=True))
    return Summaries(chroms[firsts], level.starts[firsts], level.ends[lasts], *amounts)


def write_zoom(file: IO[bytes], level: Summaries) -> int:
    """Gives the place of its index."""
    file.write(struct.pack("<I", len(level.chroms)))

    def packed(part: slice) -> list[Packed]:
        with np.errstate(over="ignore"):
            records = np.asarray(np.rec.fromarrays([column[part] for column in level], SUMMARY))
        blocks = []
        for block in map(records.__getitem__, slices(len(records), ROWS_PER_BLOCK)):
            (chrom, start, *_), (last, _, end, *_) = block[0].tolist(), block[-1].tolist()
            blocks.append((chrom, start, last, end, isal_zlib.compress(block.tobytes(), 1)))
        return blocks

    parts = two_at_a_time(packed, slices(len(level.chroms), BLOCKS_AT_ONCE * ROWS_PER_BLOCK))
    return write_index(file, [entry for blocks in parts for entry in write_blocks(file, blocks)])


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
