"""Frames of pandas and PyRanges as polars frames, and back. None of it needs pyarrow."""

from typing import Any

import numpy as np
import polars as pl

from attributes.errors import InputError
from attributes.formats.sheet import CHROM, END, START, plain

PLACES = {*CHROM, *START, *END}


def is_frame(value: object) -> bool:
    """By its type, since a lazy frame computes its columns when asked."""
    return hasattr(type(value), "columns")


def as_polars(frame: Any, name: str) -> pl.LazyFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy()
    frame = frame.as_df() if hasattr(type(frame), "as_df") else frame  # PyRanges before version 1
    if not hasattr(frame, "iloc"):
        raise InputError(f"{name} is a {type(frame).__name__}. Give a path, or a polars or pandas frame.")
    # An index of places or of peaks' names is data. One of other whole numbers is not, and must not pass for values.
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    wanted = [
        number
        for number, level in enumerate(levels)
        if level.name not in frame.columns and (level.dtype.kind not in "iu" or plain(str(level.name)) in PLACES)
    ]
    frame = frame.reset_index(wanted, allow_duplicates=True) if wanted else frame
    names = list(map(str, frame.columns))
    if twice := [column for column in names if names.count(column) > 1]:
        raise InputError(f"{name} has several columns named {twice[0]}. Rename or drop one.")
    return pl.LazyFrame({column: series_of(frame.iloc[:, number]) for number, column in enumerate(names)})


def series_of(column: Any) -> pl.Series:
    if column.dtype.kind in "biuf":
        if isinstance(column.dtype, np.dtype) or not column.hasnans:
            return pl.Series(column.to_numpy())
        return pl.Series(column.to_numpy(float, na_value=np.nan))
    codes, distinct = column.factorize()
    return pl.Series([*map(str, distinct), None], dtype=pl.String).gather(np.where(codes < 0, len(distinct), codes))


def as_pandas(frame: pl.DataFrame) -> Any:
    import pandas

    return pandas.DataFrame({column.name: column.to_numpy() for column in frame})
