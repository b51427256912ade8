"""Where the assembly has no DNA, or none that a read can map to. Zeros and quiescent states there are not data.

Where an input holds the DNA, these are its runs of N. Elsewhere they are the long stretches in which no input shows
anything: no read, no peak, no measured site and no change of state.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np
import polars as pl

from attributes import intervals, sequence
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.genome import Genome
from attributes.intervals import union
from attributes.layout import LONG, Block, Layout
from attributes.track import EMPTY, Track, concatenate

SPACINGS = 200
"""Sparse inputs have long empty stretches anyway. One counts if the inputs change this often in as many bases."""
UNMAPPABLE_STAINS = ("acen", "gvar", "stalk")
"""Centromeres, heterochromatin and the stalks of short arms. There, an empty stretch counts for sparse inputs too."""
SHORTEST_N = 100


def find(layout: Layout, attributes: list[Attribute], mapper: Callable) -> Attribute:
    """The unsequenced stretches in which some input would otherwise have data, as regions."""
    unmappable = layout.place(unmappable_bands(layout.genome))
    dna = next((attribute for attribute in attributes if attribute.kind == "sequence"), None)
    tracks = [attribute for attribute in attributes if attribute.kind != "sequence"]

    def on_block(number: int) -> pl.DataFrame:
        block = layout.blocks[number]
        found = empty_stretches(block, tracks, union(*unmappable[number]).joined())
        if dna:
            found = intervals.subtract(found, block.stored(dna))
            found = union(*concatenate([found, unknown_bases(block, dna, tracks)])[:2]).joined()
        read_as_data = np.zeros(found.rows, bool)
        for track in tracks:
            if not read_as_data.all():
                rows = block.extent.take(block.has(track)) if track.gaps == "zero" else block.stored(track).defined()
                read_as_data |= intervals.overlaps(found.starts, found.ends, rows)
        return block.frame(*found.take(read_as_data)[:2])

    return from_frame("unsequenced", pl.concat(mapper(on_block, range(len(layout.blocks)))), layout.genome, "zero")


def unmappable_bands(genome: Genome | None) -> pl.DataFrame:
    bands = [band[:3] for band in genome.bands if band[4] in UNMAPPABLE_STAINS] if genome else []
    return pl.DataFrame(bands, {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}, orient="row")


def empty_stretches(block: Block, tracks: list[Attribute], unmappable: Track) -> Track:
    empty, changes = [], np.zeros(len(block.chroms), np.int64)
    for track in tracks:
        runs, counts = block.long_runs(track)
        has = block.has(track)
        changes[has] = np.maximum(changes[has], counts)
        if track.kind != "states":
            runs = runs.take((runs.values == 0) | np.isnan(runs.values))
        rows = concatenate([runs, block.extent.take(~has)])
        empty.append(rows.take(np.argsort(rows.starts)))
        if not rows.rows:
            return EMPTY
    shared = reduce(intervals.intersect, empty, block.extent)
    shared = shared.take(shared.ends - shared.starts >= LONG)
    chroms = block.chrom_of(shared.starts)
    telling = (shared.ends - shared.starts) * changes[chroms] >= SPACINGS * block.sizes[chroms]
    return union(
        *concatenate([shared.take(telling), intervals.intersect(shared.take(~telling), unmappable)])[:2]
    ).joined()


def unknown_bases(block: Block, dna: Attribute, tracks: list[Attribute]) -> Track:
    """The runs of N. One that holds an input's peak or reads is a masked repeat or padding, and no gap."""
    assert dna.dna is not None
    runs = sequence.unknown_runs(dna.dna, block.dna_pieces(dna), SHORTEST_N)
    for track in tracks:
        rows = block.stored(track).defined()
        rows = rows.joined() if track.kind == "states" else rows.take(rows.values != 0)
        runs = runs.take(np.searchsorted(rows.starts, runs.starts, "right") >= np.searchsorted(rows.ends, runs.ends))
    return runs
