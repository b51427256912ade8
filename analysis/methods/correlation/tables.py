"""A pair's rows are arrays until they are stored: polars would take longer over a small pair than its sums do."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from analysis.engine.outputs import Output
from analysis.methods.correlation.observe import Observer

Columns = dict[str, np.ndarray]
"""start and end are on the axis of all chromosomes, chrom is a number, and direction is true for high."""


def taken(columns: Columns, which: np.ndarray) -> Columns:
    return {name: column[which] for name, column in columns.items()}


def stacked(parts: Sequence[Columns]) -> Columns:
    return parts[0] if len(parts) == 1 else {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def table_of(output: Output, pairs: list[tuple[str, str]], parts: list[Columns], observer: Observer) -> pl.DataFrame:
    """The rows of several pairs, a part for each, with the columns that `output` declares."""
    names = [column.name for column in output.columns if column.name not in ("a", "b")]
    columns = stacked([{key: part[key] for key in names if key in part} for part in parts])
    if "start" in columns:
        if "chrom" not in columns:
            columns["chrom"] = np.searchsorted(observer.origins, columns["start"], "right") - 1
        origins = observer.origins[columns["chrom"]]
        columns |= {"start": columns["start"] - origins, "end": columns["end"] - origins}
    pair = np.repeat(np.arange(len(parts), dtype=np.uint32), [len(next(iter(part.values()))) for part in parts])
    series = [pl.Series(key, tracks).gather(pair) for key, tracks in zip("ab", zip(*pairs, strict=True), strict=True)]
    labels = {"chrom": observer.names, "direction": pl.Series(["low", "high"])}
    for key in names:
        if key in labels:
            series.append(labels[key].gather(columns[key].astype(np.uint32)).alias(key))
        else:
            series.append(pl.Series(key, columns[key], nan_to_null=True))
    return pl.DataFrame(series)
