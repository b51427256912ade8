"""The most stable regions of each state, and the most variable regions of all."""

import numpy as np
import polars as pl

from analysis.stats.ranks import largest
from analysis.stats.units import Measures
from attributes.layout import Block
from attributes.track import Ints

STABLE_PER_STATE = 20
VARIABLE_REGIONS = 1000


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
    """The best runs of units in which half the pairs of samples differ, with the values of their most unlike unit."""
    units = np.flatnonzero(measures.unlikeness > 0)
    unlikeness = measures.unlikeness[units].astype(float)
    firsts = np.flatnonzero(starts[units] != np.append(-1, ends[units[:-1]]))
    lengths = np.diff(firsts, append=len(units))
    means = np.add.reduceat(unlikeness, firsts) / lengths
    scores = (means * np.log2(1 + lengths)).round(4)
    best = np.sort(largest(scores, VARIABLE_REGIONS))
    firsts, stops = firsts[best], firsts[best] + lengths[best]
    peaks = [first + unlikeness[first:stop].argmax() for first, stop in zip(firsts, stops, strict=True)]
    rows = candidates(block, measures, units[peaks], starts[units[firsts]], ends[units[stops - 1]])
    return rows.with_columns(unlikeness=means[best].round(4), score=scores[best])


def extremes_table(stable: pl.DataFrame, variable: pl.DataFrame, labels: list[str]) -> pl.DataFrame:
    """The best of all blocks' candidates, given in genome order."""
    length = pl.col("end") - pl.col("start")
    stable = stable.sort("agreeing", length, descending=True, maintain_order=True)
    stable = stable.filter(pl.int_range(pl.len()).over("dominant") < STABLE_PER_STATE)
    # Each state's best region comes before any state's second.
    stable = stable.sort(pl.int_range(pl.len()).over("dominant"), maintain_order=True)
    variable = variable.sort("score", descending=True, maintain_order=True).head(VARIABLE_REGIONS)
    kinds = [stable.with_columns(kind=pl.lit("stable")), variable.with_columns(kind=pl.lit("variable"))]
    rows = pl.concat(kinds, how="diagonal")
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
        "unlikeness",
        "score",
    )
