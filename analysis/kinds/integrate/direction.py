"""Which switches are changes of kind, and whether one side simply has fewer calls."""

from typing import NamedTuple

import polars as pl

LOPSIDED = 2
"""So many times as many bins must go to the unmarked state as come from it."""
NEARLY_ALL = 0.75
LEAST_UNITS = 100


class Fading(NamedTuple):
    """One side has the unmarked state where the other has any of the marked ones."""

    side: int
    unmarked: str
    lost: int
    gained: int


def name_of(column: str) -> pl.Expr:
    """A state's label without its number, as Quiescent for 5_Quiescent."""
    return pl.col(column).str.replace(r"^\d+_", "")


def between_names(switches: pl.DataFrame) -> pl.DataFrame:
    return switches.filter(name_of("from") != name_of("to"), pl.col("units") > 0)


def fading(switches: pl.DataFrame, commonest: str) -> Fading | None:
    """The unmarked states are those called quiescent, or else the commonest."""
    states = switches["from"].unique(maintain_order=True)
    unmarked = states.filter(states.str.contains("(?i)quies")).to_list() or [commonest]
    before, after = pl.col("from").is_in(unmarked), pl.col("to").is_in(unmarked)
    traded = (
        switches.filter(before != after, pl.col("units") > 0)
        .group_by(state=pl.when(after).then(name_of("from")).otherwise(name_of("to")))
        .agg(first=(pl.col("units") * before).sum(), second=(pl.col("units") * after).sum())
    )
    for side, (lost, gained) in enumerate([traded["first", "second"], traded["second", "first"]]):
        is_general = (lost > gained).sum() >= max(NEARLY_ALL * traded.height, 2)
        if is_general and lost.sum() >= max(LOPSIDED * gained.sum(), LEAST_UNITS):
            return Fading(side, " or ".join(unmarked), int(lost.sum()), int(gained.sum()))
    return None
