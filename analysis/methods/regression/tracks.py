"""Values on the design's rows as attributes: to draw, to save, and to correlate."""

import numpy as np
import polars as pl

from analysis.methods.regression.design import Design
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.layout import Layout
from attributes.track import Floats, Track


def as_attribute(name: str, design: Design, values: Floats, layout: Layout) -> Attribute:
    """Where regions overlap, a base gets the mean of their values."""
    same_chromosome = design.chroms[1:] == design.chroms[:-1]
    track, chroms = Track(design.starts, design.ends, values), design.chroms
    if (same_chromosome & (design.starts[1:] < design.ends[:-1])).any():
        rows = from_frame(name, design.frame(layout.chroms, value=values), layout.genome).frame()
        chroms = rows["chrom"].cast(pl.Enum(layout.chroms)).to_physical().to_numpy()
        track = Track(*(rows[column].to_numpy(writable=True) for column in ("start", "end", "value")))
    return layout.attribute(name, track, np.bincount(chroms, minlength=len(layout.sizes)))


def largest_errors(design: Design, predicted: Floats, names: list[str], count: int = 200) -> pl.DataFrame:
    errors = np.abs(design.y - predicted)
    least = np.partition(errors, -min(count, design.rows))[-min(count, design.rows)]
    rows = np.flatnonzero(errors >= least)
    rows = rows[np.argsort(-errors[rows], kind="stable")[:count]]
    places = {"chrom": [names[number] for number in design.chroms[rows]], "start": design.starts[rows]}
    values = {"observed": design.y[rows], "predicted": predicted[rows], "residual": design.y[rows] - predicted[rows]}
    return pl.DataFrame({**places, "end": design.ends[rows], **values})


def coarse(design: Design, values: Floats, layout: Layout, cells: int = 2_000) -> pl.DataFrame:
    """Means over stretches too short to see in a genome overview, which then need not read every row."""
    cell = design.starts // (max(layout.sizes.values()) // cells + 1)
    firsts = np.flatnonzero((np.diff(cell, prepend=-1) != 0) | (np.diff(design.chroms, prepend=-1) != 0))
    return pl.DataFrame(
        {
            "chrom": pl.Series(layout.chroms, dtype=pl.String).gather(design.chroms[firsts]),
            "start": design.starts[firsts],
            "end": np.maximum.reduceat(design.ends, firsts),
            "value": np.add.reduceat(values, firsts) / np.diff(firsts, append=design.rows),
        }
    )
