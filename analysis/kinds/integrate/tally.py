"""One block's share of every table and track."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.kinds.integrate import extremes
from analysis.methods.segmentations.cohort import Cohort, Window
from analysis.methods.segmentations.tracks import Runs
from analysis.stats import units
from analysis.stats.units import Agreement, Measures
from attributes.layout import Block
from attributes.track import Ints

MEASURES = ("variability", "dominant", "entropy", "epilogos", "samples", "agreeing")
FIXED_COLUMNS = ("chrom", "start", "end", *MEASURES)


@dataclass
class Tally:
    units: list[pl.LazyFrame]
    cells: pl.DataFrame
    spread: Ints
    """Shape (dominant state, variability): the units in which two or more samples have a state. The last row is for
    ties. A unit of one sample cannot vary, and would pass for a stable one."""
    covered: int
    """The units in which any sample has a state."""
    unanimous: Ints
    """By state: the units in which two or more samples have a state, and all have this one."""
    pairs: Ints
    agreement: Agreement
    consensus: Runs
    variability: Runs
    stable: pl.DataFrame
    variable: pl.DataFrame


def count_columns(labels: list[str]) -> list[str]:
    """Each state's column name: its label, unless another column has that or polars would take it for a pattern."""
    columns = []
    for label in labels:
        column = label
        if label in FIXED_COLUMNS or label == "*" or (label.startswith("^") and label.endswith("$")):
            while column in labels or column in columns:
                column = f"state {column}"
        columns.append(column)
    return columns


def tally(block: Block, cohort: Cohort, min_count: int) -> Tally | None:
    """The block's sums, runs and candidates; None if no sample has a state in it."""
    switches = cohort.switches(block)
    if not len(switches):
        return None
    states = len(cohort.labels)
    agreement = units.agreement(switches, len(cohort.samples), int(cohort.shares.argmax()))
    tables, cells, kept, pairs = [], [], [], np.zeros((states, states), np.int64)
    for window in cohort.windows(switches, min_count):
        if not cohort.lowest_wins:
            window.measures.dominant[window.measures.tied] = states
        tables.append(unit_table(block, cohort, window))
        cells.append(cell_table(block, cohort, window))
        kept.append((window.units, *window.measures))
        pairs += window.pairs
    numbers, *columns = map(np.concatenate, zip(*kept, strict=True))
    del switches, kept
    measures = Measures(*columns)

    def runs(*keys: np.ndarray) -> tuple[Ints, Ints, Ints]:
        """Runs of adjacent units with equal keys: where each begins in `measures`, its first unit, and its stop."""
        breaks = np.diff(numbers) != 1
        for key in keys:
            breaks |= key[1:] != key[:-1]
        heads = np.flatnonzero(np.append(True, breaks))
        return heads, numbers[heads], numbers[np.append(breaks, True)] + 1

    def track(values: np.ndarray) -> Runs:
        heads, firsts, stops = runs(values)
        return Runs(block, firsts.astype(np.int32), stops.astype(np.int32), values[heads])

    heads, firsts, stops = runs(measures.dominant, measures.agreeing)
    kinds, compared = measures.dominant * np.int64(states + 1) + measures.variability, measures.samples > 1
    spread = np.bincount(kinds[compared], minlength=(states + 1) ** 2)
    unanimous = (measures.agreeing == measures.samples) & compared
    return Tally(
        units=tables,
        cells=pl.concat(cells),
        spread=spread.reshape(states + 1, states + 1),
        covered=len(numbers),
        unanimous=np.bincount(measures.dominant[unanimous], minlength=states),
        pairs=pairs,
        agreement=agreement,
        consensus=track(measures.dominant),
        variability=track(measures.variability),
        stable=extremes.stable_candidates(block, measures, heads, *cohort.stretches(block, firsts, stops)),
        variable=extremes.variable_candidates(block, measures, *cohort.stretches(block, numbers, numbers + 1)),
    )


def unit_table(block: Block, cohort: Cohort, window: Window) -> pl.LazyFrame:
    """Set aside with its names as numbers, which takes a third less room."""
    starts, ends = cohort.stretches(block, window.units, window.units + 1)
    chroms = block.chrom_of(starts)
    columns = {"chrom": chroms.astype(np.min_scalar_type(len(block.chroms)))}
    columns |= {"start": starts - block.origins[chroms], "end": ends - block.origins[chroms]}
    columns |= zip(count_columns(cohort.labels), window.counts, strict=True)
    columns |= {name: getattr(window.measures, name) for name in MEASURES}
    names = {"chrom": block.chroms, "dominant": cohort.dominant_labels}
    return cohort.work.set_aside(pl.DataFrame(columns)).with_columns(
        pl.lit(pl.Series(column, labels)).gather(pl.col(column)) for column, labels in names.items()
    )


def cell_table(block: Block, cohort: Cohort, window: Window) -> pl.DataFrame:
    """Sums over cells of a few hundred units. States go by their numbers, and only they count units of one sample."""
    origins = block.origins[block.chrom_of(window.units * cohort.size)] // cohort.size
    cells = origins + (window.units - origins) // (cohort.cell_size // cohort.size)
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    lengths = np.diff(firsts, append=len(cells))
    counts, compared = units.sums_from(window.counts, firsts), window.measures.samples > 1
    return block.frame(
        *cohort.stretches(block, window.units[firsts], window.units[firsts + lengths - 1] + 1),
        units=np.add.reduceat(compared, firsts, dtype=np.int64),
        variability=np.add.reduceat(window.measures.variability * compared, firsts, dtype=np.int64),
        entropy=np.add.reduceat(window.measures.entropy, firsts),
        **{str(state): row for state, row in enumerate(counts)},
    )
