"""A feature's numbers in words. A link may show these, so they hold no value in a track's own units."""

from typing import Any

from analysis.kinds.characterize.outputs import COVERAGE, OVERLAPS
from analysis.text import words

VERBS = dict.fromkeys(OVERLAPS, ("less often overlap", "more often overlap")) | {
    COVERAGE: ("are poorer in", "are richer in")
}


def percent(share: float) -> str:
    return words.percent(share, 2)


def amounts(row: dict[str, Any]) -> str:
    """A row of `features`, as "81% against 12%"."""
    if row["type"] in OVERLAPS:
        return f"{percent(row['in_regions'])} against {percent(row['in_controls'])}"
    if row["type"] == COVERAGE:
        ratio = 2 ** row["effect"]
        return f"{ratio:,.{2 if ratio < 10 else 0}f} times as much of the average region"
    return f"{abs(row['effect']):.{1 if abs(row['effect']) >= 0.95 else 2}f} standard deviations apart"


def findings(rows: list[dict[str, Any]]) -> str:
    """What the regions do, as in "they more often overlap X (81% against 12%) and Y (9% against 1%)"."""
    by_verb: dict[str, list[str]] = {}
    for row in rows:
        verbs = VERBS.get(row["type"], ("are lower in", "are higher in"))
        by_verb.setdefault(verbs[row["effect"] > 0], []).append(f"{row['feature']} ({amounts(row)})")
    return ", and ".join(f"{verb} {joined(features)}" for verb, features in by_verb.items())


def joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
