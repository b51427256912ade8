"""Sums and means over the rows and columns of a large matrix, in one pass that skips NaN."""

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats, Ints


@kernel
def add_rows(matrix: np.ndarray, labels: Ints, sums: Floats, counts: Floats) -> None:
    """Add each row's values, and 1 for each, to the row of its label. One with a negative label is skipped."""
    for row in range(len(labels)):
        if labels[row] >= 0:
            values, total, number = matrix[row], sums[labels[row]], counts[labels[row]]
            for column in range(len(values)):
                known = values[column] == values[column]
                total[column] += values[column] if known else 0.0
                number[column] += 1.0 if known else 0.0


@kernel
def rows_with_data(matrix: np.ndarray) -> np.ndarray:
    found = np.zeros(len(matrix), np.bool_)
    for row in range(len(matrix)):
        for value in matrix[row]:
            if value == value:
                found[row] = True
                break
    return found


@kernel
def row_facts(matrix: np.ndarray) -> Floats:
    """Each row's mean, lowest and highest value."""
    facts = np.full((len(matrix), 3), np.nan)
    for row in range(len(matrix)):
        total, count, low, high = 0.0, 0, np.inf, -np.inf
        for value in matrix[row]:
            if value == value:
                total, count = total + value, count + 1
                low, high = value if value < low else low, value if value > high else high
        if count:
            facts[row] = total / count, low, high
    return facts


@kernel
def span_means(matrix: np.ndarray, first: int, stop: int) -> Floats:
    """Each row's mean over some columns."""
    means = np.empty(len(matrix))
    for row in range(len(matrix)):
        total, count = 0.0, 0.0
        for value in matrix[row, first:stop]:
            if value == value:
                total, count = total + value, count + 1
        means[row] = total / count
    return means


def pooled_columns(values: np.ndarray, step: int, counts: np.ndarray | None = None) -> np.ndarray:
    """The means over each `step` columns, as float32. With `counts`, the values are sums of that many."""
    if counts is None:
        counts = ~np.isnan(values)
        values = np.where(counts, values, 0)
    firsts = np.arange(0, values.shape[1], step)
    sums, numbers = (
        np.add.reduceat(part, firsts, 1, part.dtype if part.dtype != bool else np.uint16) for part in (values, counts)
    )
    with np.errstate(invalid="ignore"):
        return (sums / numbers).astype(np.float32)
