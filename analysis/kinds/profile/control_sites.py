"""Random places, whose curve is the level that the sites' chromosomes have anyway."""

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.methods.controls import Matcher
from analysis.methods.land import open_land
from analysis.methods.profiles import Bins, cores_of
from attributes import intervals
from attributes.attribute import PLACE, Attribute
from attributes.track import Track

CONTROLS = 5_000
"""The most for a group. Groups with fewer sites share this many, so that chance moves their background little."""
CELLS = 2_000_000
"""With many bins they share fewer, so that a small run stays small."""


def control_sites(sites: pl.DataFrame, bins: Bins, tracks: list[Attribute], work: Work) -> pl.DataFrame:
    """Anchors, or with `scale` whole regions, moved along their chromosomes. They keep their strand and group.

    They may fall on sites. What genes or domains leave free is unlike the genome, and the more so the more they cover.
    """
    lows, highs = cores_of(sites, bins.anchor)
    cores = sites.select("chrom", "strand", "number", start=lows, end=np.maximum(highs, lows + 1)).sort(pl.all())
    land = land_for(cores.select(PLACE), tracks, work)
    # Once long regions have covered the land, more of them only take time.
    covering = int(sum(part.bases for part in land.values()) / max(np.mean(highs - lows), 1))
    groups = cores.partition_by("number")
    least = min(CONTROLS, covering, CELLS // bins.count) // len(groups)
    models = pl.concat(evenly(group, min(max(group.height, least), CONTROLS)) for group in groups)
    found = Matcher(models.select(PLACE), work, avoids_regions=False).draw(1, land)
    return models[found["of"]].with_columns(found["start"], found["end"], summit=found["start"])


def land_for(cores: pl.DataFrame, tracks: list[Attribute], work: Work) -> dict[str, Track]:
    """A chromosome of unknown length ends with the tracks or the cores, whatever else of the sites reaches further."""
    land = open_land(cores, work, None, [max(tracks, key=lambda track: track.track.rows)])
    lasts = [dict(cores.group_by("chrom").agg(pl.max("end")).iter_rows()), *(track.last_bases for track in tracks)]
    for chrom in work.layout.guessed:
        end = max(last.get(chrom, 1) for last in lasts)
        land[chrom] = intervals.intersect(land[chrom], intervals.union(np.array([0]), np.array([end])))
    return land


def evenly(rows: pl.DataFrame, count: int) -> pl.DataFrame:
    """So many rows at equal steps, which repeats them if they are fewer."""
    return rows[np.arange(count) * rows.height // count]
