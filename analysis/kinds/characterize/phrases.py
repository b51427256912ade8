"""A feature's numbers in words. A link may show these, so they hold no value in a track's own units."""

from typing import Any


def percent(share: float) -> str:
    if 0.095 <= share <= 0.99 or share in (0, 1):
        return f"{share:.0%}"
    return f"{100 * share:.{2 if share < 0.5 else 4}g}%"


def amounts(row: dict[str, Any]) -> str:
    """A row of `features`, as "81% against 12%"."""
    if row["type"] in ("regions", "state"):
        return f"{percent(row['in_regions'])} against {percent(row['in_controls'])}"
    return f"{abs(row['effect']):.{1 if abs(row['effect']) >= 0.95 else 2}f} standard deviations apart"


def finding(row: dict[str, Any]) -> str:
    """What the regions do, as in "they overlap X more often (81% against 12%)"."""
    if row["type"] in ("regions", "state"):
        return f"overlap {row['feature']} {'more' if row['effect'] > 0 else 'less'} often ({amounts(row)})"
    return f"are {'higher' if row['effect'] > 0 else 'lower'} in {row['feature']} ({amounts(row)})"
