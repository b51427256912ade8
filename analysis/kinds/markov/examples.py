"""The units that the chains learn from: each state's most stable and most variable ones, chromosome by chromosome."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.methods.segmentations.cohort import Cohort, Window
from analysis.stats import markov
from analysis.stats.markov import Stretches
from analysis.stats.units import Measures
from attributes.attribute import Attribute
from attributes.layout import Block
from attributes.track import Ints, ranges

LEAST_UNITS = 100
"""Of each class, for a state to be tested."""
LEAST_COVERED = 0.9
"""The share of the samples that must give a unit a state."""


@dataclass
class Examples:
    rows: pl.DataFrame
    """In genome order: chrom, start, end, state (its number), stable, variability, and the offset in the DNA."""
    usable: Ints
    """By dominant state, like the next two: the units that could have been taken."""
    steps: Ints
    """Usable units that follow another of their state."""
    changes: Ints
    """Those steps that lead from a unit as stable as the stable examples to one that is not, or back."""
    without_dna: int
    with_n: int
    sparse: int


def sequenced_units(block: Block, sequence: Attribute, size: int) -> tuple[Ints, Stretches]:
    """The units that have their whole length of DNA, none of it masked: their numbers, and their DNA."""
    assert sequence.dna is not None
    unmasked = block.masked(block.dna_pieces(sequence))
    firsts = -(-unmasked.starts // size)
    counts = np.maximum(unmasked.ends // size - firsts, 0)
    units = ranges(firsts, counts)
    return units, Stretches(sequence.dna, units * size + np.repeat(unmasked.values.astype(np.int64), counts), size)


def with_ties_drawn(window: Window, rng: np.random.Generator) -> Measures:
    """Tied units are always variable. Given to their lowest state, they would fill that one's variable class."""
    dominant, counts = window.measures.dominant.copy(), window.counts[:, window.measures.tied]
    dominant[window.measures.tied] = (counts + rng.random(counts.shape)).argmax(0)
    return window.measures._replace(dominant=dominant)


def choose(block: Block, cohort: Cohort, sequence: Attribute, most: int, rng: np.random.Generator) -> Examples | None:
    """A block's stable and variable units; None if no sample has a state in it."""
    windows = cohort.windows(cohort.switches(block))
    parts = [(window.units, *with_ties_drawn(window, rng)[:4]) for window in windows]
    if not parts:
        return None
    units, samples, variability, dominant, agreeing = map(np.concatenate, zip(*parts, strict=True))
    chroms = block.chrom_of(units * cohort.size)

    sequenced, dna = sequenced_units(block, sequence, cohort.size)
    _, rows, places = np.intersect1d(units, sequenced, assume_unique=True, return_indices=True)
    offsets = np.zeros(len(units), np.int64)
    offsets[rows] = dna.offsets[places]
    clean = rows[markov.free_of_n(dna.take(places))]
    # A unit that some samples lack has fewer chances to differ, and would pass for a stable one.
    present = np.sum([block.has(part) for sample in cohort.samples for part in sample.parts], axis=0)
    usable = clean[(samples[clean] > 1) & (samples[clean] >= LEAST_COVERED * present[chroms[clean]])]

    states = len(cohort.labels)
    groups = chroms * states + dominant
    stable, variable = (
        usable[end] for end in both_ends(groups[usable], variability[usable], agreeing[usable], most, rng)
    )
    taken = np.sort(np.concatenate([stable, variable]))
    table = block.frame(
        *cohort.stretches(block, units[taken], units[taken] + 1),
        state=dominant[taken],
        stable=np.isin(taken, stable),
        variability=variability[taken],
        offset=offsets[taken],
    )

    ceilings = np.zeros(len(block.chroms) * states, np.int16)
    np.maximum.at(ceilings, groups[stable], variability[stable])
    calm = variability <= ceilings[groups]
    left, right = usable[:-1], usable[1:]
    steps = (units[right] == units[left] + 1) & (groups[left] == groups[right]) & (ceilings[groups[left]] > 0)
    by_state = (usable, left[steps], left[steps & (calm[left] != calm[right])])
    usable_units, step_count, changes = (np.bincount(dominant[which], minlength=states) for which in by_state)
    left_out = len(units) - len(rows), len(rows) - len(clean), len(clean) - len(usable)
    return Examples(table, usable_units, step_count, changes, *left_out)


def both_ends(
    groups: Ints, variability: np.ndarray, agreeing: np.ndarray, most: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Where each group's stable and variable units are: up to `most` of each, and equally many.

    Units are ordered by variability, then by falling agreement, then at random. They are paired off from both ends for
    as long as the stable one is strictly less variable.
    """
    shuffled = rng.permutation(len(groups))
    keys = groups << 24 | variability.astype(np.int64) << 16 | 2**15 - agreeing.astype(np.int64)
    order = shuffled[np.argsort(keys[shuffled], kind="stable")]
    firsts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    sizes = np.diff(firsts, append=len(order))
    counts = np.minimum(sizes // 2, most)
    low = ranges(firsts, counts)
    stable, variable = order[low], order[np.repeat(2 * firsts + sizes - 1, counts) - low]
    strict = variability[stable] < variability[variable]
    return stable[strict], variable[strict]
