"""Numbers and names as people read them."""

import math
from collections.abc import Callable, Container, Mapping
from typing import Any


def bases(count: float) -> str:
    """200 bp, 5 kb, 1.61 Mb."""
    unit, name = next(
        pair for pair in ((1e9, "Gb"), (1e6, "Mb"), (1e3, "kb"), (1, "bp")) if count >= pair[0] or pair[0] == 1
    )
    return f"{count / unit:.4g} {name}"


def number(value: Any) -> str:
    """Any cell of a table. What is undefined is a dash."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"
    return str(value)


def percent(share: float, digits: int = 3) -> str:
    """0.04587 as 4.59%. Nearly all must not look like all."""
    if share > 0.99:
        return f"{100 * (min(share, 0.99999) if share < 1 else share):.5g}%"
    return f"{100 * share:.{digits}g}%"


def spelt(names: Mapping[str, str]) -> Callable[[str], str]:
    """For a column of codes: their names, or else the code with spaces for underscores."""
    return lambda code: names.get(code, code.replace("_", " "))


def position(chrom: str, start: int, end: int) -> str:
    """1-based and closed, as genome browsers show it."""
    return f"{chrom}:{start + 1:,}-{end:,}"


def locus(chrom: str, start: int, end: int) -> str:
    """A `position` without commas, for addresses."""
    return f"{chrom}:{start + 1}-{end}"


def unused(name: str, taken: Container[str]) -> str:
    """The name itself, or else the first of "name (2)", "name (3)" and so on that is free."""
    numbered, count = name, 1
    while numbered in taken:
        numbered = f"{name} ({(count := count + 1)})"
    return numbered
