"""How often a candidate would be positive if its label came from nothing but chance overlap, which length favours."""

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.optimize import isotonic_regression

from analysis.kinds.prioritize.labels import Labels
from attributes import intervals
from attributes.track import Floats, Ints, as_ints

MOVES = 20
REACH = 1_000_000
"""Regions are moved up to this far, so that they stay out of assembly gaps and as dense as they are nearby."""
SLIGHT = 0.25
"""Standard errors. Chances that differ by less than this, over all labels, cannot pass for a signal."""


def chances_of(labels: Labels, rng: Generator) -> Floats | None:
    """For each of `labels.known`, or None if they are as good as equal."""
    if labels.validated is None:
        return None
    if labels.refuted is None:
        chances = hit_chances(labels.places[labels.known], labels.validated, rng)
    else:
        yes, no = (hit_chances(labels.places, rows, rng)[labels.known] for rows in (labels.validated, labels.refuted))
        chances = yes * (1 - no) / (yes * (1 - no) + no * (1 - yes))
    return chances if len(chances) * chances.var() > SLIGHT**2 * labels.y.var() else None


def hit_chances(places: pl.DataFrame, regions: pl.DataFrame, rng: Generator) -> Floats:
    """The chance that a place of each length overlaps the regions, if those that are aimed at places favour none.

    Only regions that could as well lie elsewhere hit by chance. Those that miss every place tell how many these are.
    """
    regions = regions.filter(pl.col("chrom").is_in(places["chrom"].unique().to_list()))
    ours, theirs = intervals.on_one_axis(places, regions)
    hit, targets = intervals.overlaps(*ours, intervals.union(*theirs)), intervals.union(*ours)
    on_target, by_chance = intervals.overlaps(*theirs, targets).mean(), np.zeros(len(hit))
    if on_target < 1:
        first, size = rings_of(ours, theirs[0])
        lengths, steps = theirs[1] - theirs[0], REACH * (2 * (np.arange(MOVES) + rng.random(MOVES)) / MOVES - 1)

        def moved(step: float) -> tuple[Ints, Ints]:
            starts = as_ints(first + (theirs[0] - first + int(step)) % size)
            return starts, starts + lengths

        expected = np.mean([intervals.overlaps(*moved(step), targets).mean() for step in steps])
        # Regions that avoid the places are thinned too.
        loose = on_target / expected if on_target < expected else (1 - on_target) / (1 - expected)
        for starts, ends in map(moved, steps):
            kept = rng.random(len(starts)) < loose
            by_chance += intervals.overlaps(*ours, intervals.union(starts[kept], ends[kept])) / MOVES
        _, which, counts = np.unique(ours[1] - ours[0], return_inverse=True, return_counts=True)
        by_chance = isotonic_regression(np.bincount(which, by_chance) / counts, weights=counts).x[which]
    aimed = max(hit.sum() - by_chance.sum(), 0) / max((1 - by_chance).sum(), 1)
    return np.clip(by_chance + (1 - by_chance) * aimed, 1e-9, 1 - 1e-9)


def rings_of(places: tuple[Ints, Ints], starts: Ints) -> tuple[Ints, Ints]:
    """For each start, the first base and the size of what the places and starts span on its chromosome."""
    edges = np.sort(np.concatenate([*places, starts]))
    origins = starts - starts % intervals.CHROMOSOME_STEP
    first, last = edges[edges.searchsorted(origins)], edges[edges.searchsorted(origins + intervals.CHROMOSOME_STEP) - 1]
    return first, last - first + 1
