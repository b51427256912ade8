"""The most stable regions of each state, and the most variable regions of all."""

import numpy as np
import polars as pl

from analysis.stats.units import Measures
from attributes.layout import Block
from attributes.track import Ints

STABLE_PER_STATE = 20
VARIABLE_UNITS = 1000


def candidates(block: Block, measures: Measures, units: Ints, starts: Ints, ends: Ints) -> pl.DataFrame:
    names = ("dominant", "agreeing", "samples", "variability", "entropy")
    return block.frame(starts, ends, **{name: getattr(measures, name)[units] for name in names})


def stable_candidates(block: Block, measures: Measures, firsts: Ints, starts: Ints, ends: Ints) -> pl.DataFrame:
    """Each state's best runs of one dominant state and count. Over all states, deserts would fill the whole list."""
    agreeing, dominant = measures.agreeing[firsts], measures.dominant[firsts]
    merit = agreeing.astype(np.int64) << 42 | ends - starts
    majority = np.flatnonzero((agreeing > 1) & (2 * agreeing > measures.samples[firsts]))
    chosen = [majority[:0]]
    for state in np.unique(dominant[majority]):
        of_state = majority[dominant[majority] == state]
        chosen.append(of_state[largest(merit[of_state], STABLE_PER_STATE)])
    runs = np.sort(np.concatenate(chosen))
    return candidates(block, measures, firsts[runs], starts[runs], ends[runs])


def variable_candidates(block: Block, measures: Measures, starts: Ints, ends: Ints) -> pl.DataFrame:
    # Entropy is under 8 bits, so it only breaks ties.
    units = np.sort(largest(8.0 * measures.variability + measures.entropy, VARIABLE_UNITS))
    units = units[measures.variability[units] > 1]
    return candidates(block, measures, units, starts[units], ends[units])


def largest(values: np.ndarray, count: int) -> Ints:
    """Where the largest values are. Of equal ones, the first."""
    floor = np.partition(values, -count)[-count] if len(values) > count else values.min()
    above = np.flatnonzero(values >= floor)
    return above[np.argsort(-values[above], kind="stable")[:count]]


def extremes_table(stable: pl.DataFrame, variable: pl.DataFrame, labels: list[str]) -> pl.DataFrame:
    """The best of all blocks' candidates, given in genome order. Variable units that touch take their peak's values."""
    length = pl.col("end") - pl.col("start")
    stable = stable.sort("agreeing", length, descending=True, maintain_order=True)
    stable = stable.filter(pl.int_range(pl.len()).over("dominant") < STABLE_PER_STATE)
    # Each state's best region comes before any state's second.
    stable = stable.sort(pl.int_range(pl.len()).over("dominant"), "dominant")

    def by_merit(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.sort("variability", "entropy", descending=True, maintain_order=True)

    top = by_merit(variable.with_row_index()).head(VARIABLE_UNITS).sort("index").drop("index")
    apart = pl.col("chrom").ne_missing(pl.col("chrom").shift()) | pl.col("start").ne_missing(pl.col("end").shift())
    top = top.with_columns(region=apart.cum_sum())
    top = top.with_columns(pl.col("start").min().over("region"), pl.col("end").max().over("region"))
    variable = by_merit(top).unique("region", keep="first", maintain_order=True).drop("region")
    rows = pl.concat([stable.with_columns(kind=pl.lit("stable")), variable.with_columns(kind=pl.lit("variable"))])
    return rows.select(
        "chrom",
        "start",
        "end",
        "kind",
        length.alias("length"),
        pl.Series(labels).gather(rows["dominant"]).alias("dominant"),
        "agreeing",
        "samples",
        # These two may change along a stable region.
        pl.when(pl.col("kind") == "variable").then(pl.col("variability", "entropy")).name.keep(),
    )
