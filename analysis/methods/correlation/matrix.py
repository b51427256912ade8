"""A table with a row for each pair of tracks, as a matrix."""

import numpy as np
import polars as pl


def pair_matrix(names: list[str], pairs: pl.DataFrame, column: str = "r") -> np.ndarray:
    """A column of `pairs` as a symmetric matrix: NaN on the diagonal and where a pair has no value."""
    a, b = (pairs[side].cast(pl.Enum(names)).to_physical().to_numpy() for side in "ab")
    values = np.full((len(names), len(names)), np.nan)
    values[a, b] = values[b, a] = pairs[column].to_numpy()
    return values
