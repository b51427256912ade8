"""Between two samples or groups: which state turns into which, and where."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.methods.sample_groups import by_groups
from analysis.methods.segmentations.cohort import WINDOW_COUNTS, Cohort, Sample
from analysis.stats.units import NO_STATE, UNIT_SHIFT, count_measures, count_states
from attributes.errors import InputError
from attributes.layout import Block
from attributes.track import Floats, Ints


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


def compared(block: Block, cohort: Cohort, sides: list[Side]) -> tuple[Ints, np.ndarray, Floats]:
    """The units at which any sample's state changes, and each side's majority from there on, of shape (2, places).

    Also gives, by state of the first side and of the second, the units between a sample of each, on average.
    """
    count = len(cohort.labels)
    switches = [cohort.switches(block, side.samples) for side in sides]
    places = np.unique(np.concatenate(switches) >> UNIT_SHIFT)
    lengths = np.diff(places, append=places[-1:])
    # With the places as units, a stretch in which nothing changes is counted once.
    for one in switches:
        numbers = one >> UNIT_SHIFT
        one += (np.searchsorted(places, numbers) - numbers) << UNIT_SHIFT
    majorities, matrix = np.empty((2, len(places)), np.uint8), np.zeros((count, count))
    latest, step = np.zeros((2, count), np.int16), WINDOW_COUNTS // count
    for first in range(0, len(places), step):
        stop, shares = min(first + step, len(places)), []
        for one, before, majority in zip(switches, latest, majorities, strict=True):
            here = one[slice(*np.searchsorted(one, [first << UNIT_SHIFT, stop << UNIT_SHIFT]))]
            counts = count_states(here, first, stop, before)
            before[:] = counts[:, -1]
            (samples, _, dominant, agreeing, _), _ = count_measures(counts, 1)
            majority[first:stop] = np.where(2 * agreeing > samples, dominant, NO_STATE)
            shares.append(counts / np.maximum(samples, 1.0, dtype=float))
        matrix += (shares[0] * lengths[first:stop]) @ shares[1].T
    return places, majorities, matrix


def switch_tables(cohort: Cohort, sides: list[Side]) -> dict[str, pl.DataFrame]:
    """The matrix is a mean over pairs of samples. One of the groups' majorities would be lopsided: the smaller
    group's has more stray states, which would pass for a direction."""
    labels, count = pl.Series(cohort.labels), len(cohort.labels)

    def on_block(block: Block) -> tuple[Floats, Ints, pl.DataFrame]:
        places, majorities, matrix = compared(block, cohort, sides)
        changes = np.flatnonzero(np.diff(majorities, prepend=NO_STATE).any(axis=0))
        known = np.flatnonzero((majorities[:, changes] != NO_STATE).all(axis=0))
        before, after = majorities[:, changes[known]].astype(np.int64)
        moved = before != after
        starts, ends = cohort.stretches(block, places[changes[known[moved]]], places[changes[known[moved] + 1]])
        rows = block.frame(starts, ends).with_columns(
            labels.gather(before[moved]).alias("from"), to=labels.gather(after[moved]), length=ends - starts
        )
        return matrix.ravel(), np.bincount(before * count + after, minlength=count**2), rows

    units, regions, rows = zip(*cohort.each_block(on_block, "Counting switches", 0.8, 0.9), strict=True)
    before, after = np.divmod(np.arange(count**2), count)
    matrix = pl.DataFrame(
        {"from": labels.gather(before), "to": labels.gather(after), "units": sum(units), "regions": sum(regions)}
    )
    share = (pl.col("units") / pl.sum("units").over("from")).fill_nan(None)
    return {
        "switches": matrix.with_columns(pl.col("units").round().cast(pl.Int64), share=share),
        "switched": pl.concat(rows).sort("length", descending=True, maintain_order=True),
    }
