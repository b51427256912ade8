"""The samples' values at some sites, and which sites the masks leave."""

import numpy as np
import polars as pl

from analysis.engine.work import Mapper
from analysis.text import words
from attributes import intervals, kernels
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.layout import Layout
from attributes.track import Floats, as_ints


class NothingToTest(InputError):
    def __init__(self) -> None:
        super().__init__(
            "No site has data in all samples. Check their chromosome names and assembly, the regions and any masks."
        )


def in_use(track: Attribute, layout: Layout) -> float:
    """A library's fragments on the bases in use. Those of mitochondria or a spike-in say nothing of its depth there."""
    return sum(np.nansum(block.fragments(track, *block.masked(block.extent)[:2])) for block in layout.blocks)


def measured(
    tracks: list[Attribute], sites: pl.DataFrame, layout: Layout, mapper: Mapper, *, as_coverage: bool = False
) -> tuple[Floats, Floats]:
    """Sites by tracks: the fragments that touch each site, or the mean over it. And the bases that all tracks have."""
    values, bases = np.full((len(tracks), sites.height), np.nan), np.full((len(tracks), sites.height), 0.0)
    placed = [(block, tuple(map(as_ints, block.place(sites)))) for block in layout.blocks]

    def fill(number: int) -> None:
        track = tracks[number]
        for block, (rows, starts, ends) in placed:
            if not len(rows):
                continue
            if track.fragments and not as_coverage:
                values[number, rows], bases[number, rows] = block.fragments(track, starts, ends), ends - starts
            else:
                counted = np.empty(len(rows))
                values[number, rows] = kernels.counted_means(block.track(track), starts, ends, counted)
                bases[number, rows] = counted

    mapper(fill, range(len(tracks)))
    return np.ascontiguousarray(values.T), bases.min(0)


def unmasked(sites: pl.DataFrame, layout: Layout) -> np.ndarray:
    """Whether each site is on a chromosome in use, touches what is included, and does not touch what is excluded."""
    sizes = pl.col("chrom").replace_strict(layout.sizes, default=0, return_dtype=pl.Int64)
    kept = sites.select(pl.col("start") < sizes).to_series().to_numpy(writable=True)
    for block in (block for block in layout.blocks if block.mask is not None):
        rows, starts, ends = block.place(sites)
        if block.include:
            kept[rows] &= intervals.overlaps(starts, ends, block.covered(block.include))
        if block.exclude:
            kept[rows] &= ~intervals.overlaps(starts, ends, block.covered(block.exclude))
    return kept


def table_rows(tracks: list[Attribute]) -> tuple[pl.DataFrame, Floats]:
    """The regions of count tables, which may overlap, and their counts."""
    tables = [track.regions(every=True) for track in tracks]
    sites = tables[0].select(pl.col("chrom").cast(pl.String), "start", "end")
    for track, rows in zip(tracks, tables, strict=True):
        if not sites.equals(rows.select(pl.col("chrom").cast(pl.String), "start", "end")):
            raise InputError(
                f"{track.name} and {tracks[0].name} are counted in different regions. Count all samples in the same "
                "ones, or compare their reads."
            )
    values = np.column_stack([rows["value"].to_numpy() for rows in tables]).astype(float)
    repeats = sites.select(pl.all_horizontal(pl.all() == pl.all().shift()).fill_null(False)).to_series().to_numpy()
    if len(unlike := np.flatnonzero(repeats[1:] & (values[1:] != values[:-1]).any(1))):
        place = words.position(*sites.row(int(unlike[0])))
        raise InputError(f"{place} is in several rows with different counts. Add them up, or keep one.")
    return sites.filter(~repeats), values[~repeats]
