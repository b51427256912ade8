"""Between two samples or groups: which state turns into which, and where."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.methods.sample_groups import by_groups
from analysis.methods.segmentations.cohort import Cohort, Sample
from analysis.stats.units import NO_STATE
from attributes.errors import InputError
from attributes.layout import Block
from attributes.track import Ints, ranges


@dataclass(frozen=True)
class Side:
    name: str
    samples: list[Sample]


def sides_of(cohort: Cohort, groups: list[str] | None) -> list[Side]:
    """Where switches are from, and to. Two samples go in the order of their names, and more need groups."""
    if not groups:
        by_name = sorted(cohort.samples, key=lambda sample: sample.name)
        return [Side(sample.name, [sample]) for sample in by_name] if len(by_name) == 2 else []
    names, labels = by_groups(cohort.attributes, groups)
    group_of = {attribute.name: label for attribute, label in zip(cohort.attributes, labels, strict=True)}
    for sample in cohort.samples:
        if len({group_of[part.name] for part in sample.parts}) > 1:
            raise InputError(f"groups: the files of {sample.name} are one sample, so they must be in one group.")
    return [Side(name, [one for one in cohort.samples if group_of[one.parts[0].name] == name]) for name in names]


def states_of(block: Block, cohort: Cohort, side: Side) -> np.ndarray:
    """For each unit of a block, the state of more than half of the side's samples that have one there."""
    states = np.full(int(block.extent.ends[-1]) // cohort.size + 1, NO_STATE, np.uint8)
    if len(side.samples) == 1:
        runs = cohort.runs(block, cohort.segments(block, side.samples[0]))
        states[ranges(runs.starts, runs.ends - runs.starts)] = runs.values.astype(np.uint8).repeat(
            runs.ends - runs.starts
        )
        return states
    for window in cohort.windows(cohort.switches(block, side.samples)):
        measures = window.measures
        states[window.units] = np.where(2 * measures.agreeing > measures.samples, measures.dominant, NO_STATE)
    return states


def switch_tables(cohort: Cohort, sides: list[Side]) -> dict[str, pl.DataFrame]:
    labels, count = pl.Series(cohort.labels), len(cohort.labels)

    def on_block(block: Block) -> tuple[Ints, Ints, pl.DataFrame]:
        before, after = (states_of(block, cohort, side) for side in sides)
        firsts = np.flatnonzero(np.append(True, (before[1:] != before[:-1]) | (after[1:] != after[:-1])))
        lengths = np.diff(firsts, append=len(before))
        known = (before[firsts] != NO_STATE) & (after[firsts] != NO_STATE)
        firsts, lengths = firsts[known], lengths[known]
        before, after = before[firsts].astype(np.int64), after[firsts].astype(np.int64)
        cells, moved = before * count + after, before != after
        starts, ends = cohort.stretches(block, firsts[moved], (firsts + lengths)[moved])
        rows = block.frame(starts, ends).with_columns(
            labels.gather(before[moved]).alias("from"), to=labels.gather(after[moved]), length=ends - starts
        )
        return np.bincount(cells, lengths, count**2).astype(np.int64), np.bincount(cells, minlength=count**2), rows

    units, regions, rows = zip(*cohort.each_block(on_block, "Counting switches", 0.8, 0.9), strict=True)
    before, after = np.divmod(np.arange(count**2), count)
    matrix = pl.DataFrame(
        {"from": labels.gather(before), "to": labels.gather(after), "units": sum(units), "regions": sum(regions)}
    )
    return {
        "switches": matrix.with_columns(share=(pl.col("units") / pl.sum("units").over("from")).fill_nan(None)),
        "switched": pl.concat(rows).sort("length", descending=True, maintain_order=True),
    }


def commonest(switches: pl.DataFrame, sides: list[Side]) -> str:
    """A sentence on the switch that covers the most units."""
    moved = switches.filter(pl.col("from") != pl.col("to"), pl.col("units") > 0)
    if not moved.height:
        return ""
    row = moved.sort("units", descending=True, maintain_order=True).row(0, named=True)
    if len(sides[0].samples) != len(sides[1].samples):
        # A majority of many samples has fewer stray states than one of few, which would pass for a direction.
        return (
            f" {sides[0].name} and {sides[1].name} differ most often between {row['from']} and {row['to']}. The groups "
            "are of unequal size, so the counts do not tell which way the states move."
        )
    back = switches.filter(pl.col("from") == row["to"], to=row["from"])["units"].item()
    return (
        f" From {sides[0].name} to {sides[1].name}, the commonest switch is {row['from']} to {row['to']} "
        f"({row['units']:,} bins, against {back:,} the other way)."
    )
