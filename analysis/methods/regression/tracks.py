"""Values on the matrix's rows as attributes: to draw, to save, and to correlate."""

import numpy as np
import polars as pl

from analysis.methods.regression.matrix import FeatureMatrix
from analysis.plots.genome import cell_width
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.layout import Layout
from attributes.track import Floats, Track, counts_from


def as_attribute(name: str, matrix: FeatureMatrix, values: Floats, layout: Layout) -> Attribute:
    """A signal of these values. Where regions overlap, a base gets the mean of theirs."""
    track, chroms = Track(matrix.starts, matrix.ends, values), matrix.chroms
    if matrix.has_overlaps:
        rows = from_frame(name, matrix.frame(layout.chroms, value=values), layout.genome).frame()
        chroms = rows["chrom"].cast(pl.Enum(layout.chroms)).to_physical().to_numpy()
        track = Track(*(rows[column].to_numpy(writable=True) for column in ("start", "end", "value")))
    return layout.attribute(name, track, counts_from(np.arange(len(layout.sizes), dtype=chroms.dtype), chroms))


def coarse(matrix: FeatureMatrix, values: Floats, layout: Layout) -> pl.DataFrame:
    """Means over the cells of the genome overview, which then need not read every row."""
    cell = matrix.starts // cell_width(max(layout.sizes.values()))
    firsts = np.flatnonzero((np.diff(cell, prepend=-1) != 0) | (np.diff(matrix.chroms, prepend=-1) != 0))
    return pl.DataFrame(
        {
            "chrom": pl.Series(layout.chroms, dtype=pl.String).gather(matrix.chroms[firsts]),
            "start": matrix.starts[firsts],
            "end": np.maximum.reduceat(matrix.ends, firsts),
            "value": np.add.reduceat(values, firsts) / np.diff(firsts, append=matrix.rows),
        }
    )
