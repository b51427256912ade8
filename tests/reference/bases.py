"""Tracks as one value per base, and correlation by looking at every base."""

import math
from fractions import Fraction

import numpy as np


def per_base(rows, size, gaps="missing"):
    """Rows are (start, end, value). NaN is missing; overlapping rows give their mean."""
    values = [[] for _ in range(size)]
    for start, end, value in rows:
        for base in range(start, min(end, size)):
            values[base].append(value)
    gap = 0.0 if gaps == "zero" and rows else math.nan
    return np.array([mean(here) if here else gap for here in values])


def mean(values):
    known = [Fraction(value) for value in values if not math.isnan(value)]
    return float(sum(known) / len(known)) if known else math.nan


def pearson(x, y):
    """In exact arithmetic. None where a side does not vary."""
    x, y = [Fraction(value) for value in x], [Fraction(value) for value in y]
    if not x:
        return None
    mean_x, mean_y = sum(x) / len(x), sum(y) / len(y)
    xx, yy = sum((u - mean_x) ** 2 for u in x), sum((v - mean_y) ** 2 for v in y)
    xy = sum((u - mean_x) * (v - mean_y) for u, v in zip(x, y, strict=True))
    return float(xy) / math.sqrt(xx * yy) if xx and yy else None


def stretch(a, b, cuts, start, end, by_piece=False):
    """r and the number of pieces between two places. A piece begins at each of `cuts`."""
    bases = [base for base in range(start, end) if not (math.isnan(a[base]) or math.isnan(b[base]))]
    firsts = [base for base in bases if base in cuts or base == start]
    used = firsts if by_piece else bases
    return pearson(a[used], b[used]), len(firsts)


def windows(a, b, cuts, size, overlap, by_piece=False):
    """(start, end, r, n) of each window whose r is defined."""
    step, found = size * (1 - Fraction(str(overlap))), []
    for index in range(math.ceil(len(a) / step)):
        start = math.floor(index * step)
        end = min(start + size, len(a))
        r, n = stretch(a, b, cuts, start, end, by_piece)
        if r is not None and n >= 10:
            found.append((start, end, r, n))
    return found
