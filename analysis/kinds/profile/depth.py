"""The mean coverage of tracks, over one territory for all of them.

By itself, a track's long runs of zeros count as unsequenced. A clean library has more of them than a noisy one, and
would seem deeper for it.
"""

import numpy as np
import polars as pl

from analysis.engine.work import Work
from attributes import intervals, kernels
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.errors import listed
from attributes.layout import LONG, Block, Layout
from attributes.track import EMPTY


def territory_of(tracks: list[Attribute], work: Work) -> Layout:
    """The layout for these tracks of coverage: the bases on which any has data, where the others' zeros are zeros."""
    if len(tracks) < 2:
        return work.layout

    def sequenced(block: Block) -> pl.DataFrame:
        land = EMPTY
        for track in tracks:
            own = block.track(track)
            own = own._replace(values=np.ones(own.rows)).joined()
            land = intervals.union(np.r_[land.starts, own.starts], np.r_[land.ends, own.ends])
        return block.frame(land.starts, land.ends)

    rows = pl.concat(work.map(sequenced, work.layout.blocks))
    if rows.is_empty():
        return work.layout
    layout = work.layout.with_masks(include=from_frame("territory", rows, work.layout.genome, "zero"), unsequenced=None)

    def has_voids(track: Attribute) -> bool:
        pairs = zip(layout.blocks, work.layout.blocks, strict=True)
        return sum(shared.masked(own.long_zeros(track)).bases for shared, own in pairs) >= LONG

    if sparse := [track.name for track, has in zip(tracks, work.map(has_voids, tracks), strict=True) if has]:
        work.notes.append(
            f"So that the tracks compare, long runs of zeros do count where another has coverage: in {listed(sparse)}. "
            "If a file was cut to some regions, give those as include."
        )
    return layout


def mean_coverage(track: Attribute, layout: Layout, work: Work) -> float:
    """The mean over its bases with data. A library's reads are spread over all of a common territory."""

    def totals(block: Block) -> tuple[float, float]:
        bases = np.empty(len(block.chroms))
        return np.nansum(kernels.counted_means(block.track(track), *block.extent[:2], bases) * bases), bases.sum()

    total, bases = np.sum(work.map(totals, layout.blocks), 0)
    if track.fragments and layout is not work.layout:
        whole = sum(block.masked(block.extent).bases for block in layout.blocks)
        # A file with reads all along a few chromosomes, and none on the rest, was cut to those.
        is_cut = bases < whole / 2 and sum(block.track(track).bases for block in work.layout.blocks) > bases / 2
        bases = bases if is_cut else whole
    return float(total / (bases or 1))
