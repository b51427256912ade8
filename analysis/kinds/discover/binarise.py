"""From tracks to runs of bins in which each mark is present, absent or missing."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from scipy.special import pdtrc

from analysis.engine.work import Work
from analysis.kinds.discover.model_file import Binarising
from analysis.kinds.discover.samples import Panel
from analysis.stats.baum_welch import MISSING, PRESENT, Runs, distinct_rows
from attributes import kernels
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.layout import Block
from attributes.track import Floats, Ints

LONGEST_BRIDGE = 500
"""A chain ends where more bins than this have no mark at all."""
Rule = Literal["overlap", "Poisson", "threshold"]


class Called(NamedTuple):
    """How one mark of one sample was binarised: a row of the table `marks`."""

    sample: str
    mark: str
    rule: Rule
    cutoff: float | None
    present: int
    bins: int


@dataclass(frozen=True)
class Binarised:
    """One sample on one block."""

    block: Block
    runs: Runs
    firsts: Ints
    """The number, in the block, of each chain's first bin."""


def binarise_all(panel: Panel, settings: Binarising, work: Work) -> tuple[dict[str, list[Binarised]], pl.DataFrame]:
    """Each sample's runs, and the table `marks`. Samples go one at a time, so that only their runs stay in memory."""
    by_sample, rows = {}, []
    for number, sample in enumerate(panel.samples):
        work.progress(0.2 * number / len(panel.samples), f"Binarising {sample}")
        by_sample[sample], called = binarise(sample, panel, settings, work)
        if not by_sample[sample]:
            raise InputError(f"No mark of {sample} has data left. Check include, exclude and chromosomes.")
        rows += called
    marks = pl.DataFrame(rows, Called._fields, schema_overrides={"cutoff": pl.Float64}, orient="row")
    return by_sample, marks.with_columns(share=pl.col("present") / pl.col("bins"))


def binarise(sample: str, panel: Panel, settings: Binarising, work: Work) -> tuple[list[Binarised], list[Called]]:
    """The sample on each block where it has data, and how each of its marks was called."""
    blocks = work.layout.blocks
    edges = [np.append(0, np.cumsum(-(-block.sizes // settings.bin_size))) for block in blocks]
    calls = [np.full((len(panel.marks), block_edges[-1]), MISSING, np.uint8) for block_edges in edges]

    def call(mark: str) -> Called:
        parts, index = panel.samples[sample][mark], panel.marks.index(mark)
        rule = rule_for(parts)
        means = [bin_means(parts, block, settings.bin_size, rule) for block in blocks]
        cutoff = cutoff_for(rule, means, parts, settings, work)
        present = known = 0
        for block_calls, values in zip(calls, means, strict=True):
            if len(values):
                seen = ~np.isnan(values)
                block_calls[index, seen] = values[seen] > 0 if cutoff is None else values[seen] >= cutoff
                present += int(np.count_nonzero(block_calls[index] == PRESENT))
                known += int(np.count_nonzero(seen))
        return Called(sample, mark, rule, cutoff, present, known)

    called = work.map(call, [mark for mark in panel.marks if mark in panel.samples[sample]])
    binarised = work.map(lambda of_block: in_runs(*of_block), zip(blocks, calls, edges, strict=True))
    return [part for part in binarised if part], called


def is_peaks(track: Attribute) -> bool:
    return track.kind == "regions" or track.nature == "peaks"


def rule_for(parts: list[Attribute]) -> Rule:
    if all(is_peaks(part) or part.is_indicator for part in parts):
        return "overlap"
    if all(part.nature == "coverage" and not (part.track.values % 1 > 0).any() for part in parts):
        return "Poisson"
    return "threshold"


def bin_means(parts: list[Attribute], block: Block, size: int, rule: Rule) -> Floats:
    """The mean in each of the block's bins, NaN without data; or empty if the mark has no row on the block."""
    here = [part for part in parts if block.has(part).any()]
    if not here:
        return np.empty(0)
    starts, ends = block.bins(size)
    means = np.full(len(starts), np.nan)
    for part in here:
        if rule == "overlap" and is_peaks(part):
            # A peak counts whatever its score, even 0.
            track = block.masked(kernels.fill(block.covered(part), block.extent.take(block.has(part)), 0.0))
        else:
            track = block.track(part)
        means = np.fmax(means, kernels.means(track, starts, ends))
    return means


def cutoff_for(
    rule: Rule, means: list[Floats], parts: list[Attribute], settings: Binarising, work: Work
) -> float | None:
    """The least mean at which a mark is present; None for any overlap."""
    if rule == "overlap":
        return None
    if rule == "threshold" and settings.threshold is not None:
        return settings.threshold
    values = np.concatenate([of_block[~np.isnan(of_block)] for of_block in means])
    if not len(values):
        return None
    if rule == "Poisson":
        tracks = (block.track(part) for part in parts for block in work.layout.blocks)
        reads, bases = np.sum([((t.values * (t.ends - t.starts)).sum(), t.bases) for t in tracks], axis=0)
        return poisson_cutoff(reads / max(bases, 1), settings.p_value)
    # Where a mark covers much of the genome, two deviations would lie above its own level.
    halfway = np.quantile(values, [0.5, 0.999]).mean()
    with np.errstate(over="ignore"):
        usual = values.mean() + 2 * values.std()
    return float(min(usual, halfway) if halfway > np.median(values) else usual)


def poisson_cutoff(mean: float, p_value: float) -> float:
    """The smallest count that is reached or passed with a chance of at most `p_value`."""
    lower, upper = 0.0, np.ceil(mean + 10 * np.sqrt(mean) + 40)
    while lower < (middle := (lower + upper) // 2) < upper:
        lower, upper = (lower, middle) if pdtrc(middle - 1, mean) <= p_value else (middle, upper)
    return float(upper)


def in_runs(block: Block, calls: np.ndarray, edges: Ints) -> Binarised | None:
    """The calls as runs of equal bins, or None if all are missing.

    `calls` has shape (marks, bins), and `edges` are each chromosome's first bin and the last one's end.
    """
    changes = np.zeros(edges[-1], bool)
    changes[edges[:-1]] = True
    for row in calls:
        changes[1:] |= row[1:] != row[:-1]
    firsts = np.flatnonzero(changes)
    lengths, rows = np.diff(firsts, append=edges[-1]), calls[:, firsts].T
    opens, closes = np.isin(firsts, edges), np.isin(firsts + lengths, edges)
    dropped = (rows == MISSING).all(axis=1) & (opens | closes | (lengths > LONGEST_BRIDGE))
    if dropped.all():
        return None
    begins = (opens | np.append(False, dropped[:-1]))[~dropped]
    runs = Runs.of(*distinct_rows(rows[~dropped]), lengths[~dropped], begins)
    return Binarised(block, runs, firsts[~dropped][begins])
