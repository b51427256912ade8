"""From tracks to runs of bins in which each mark is present, absent or missing."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from scipy.special import pdtrc

from analysis.engine.work import Work
from analysis.kinds.discover.model_file import Binarising
from analysis.kinds.discover.samples import Panel, is_read_counts, replicates
from analysis.stats.baum_welch import MISSING, PRESENT, Runs, distinct_rows
from attributes import kernels
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.layout import Block
from attributes.track import EMPTY, Floats, Ints, Track

LONGEST_BRIDGE = 500
"""A chain ends where more bins than this have no mark at all."""
CONTROL_REACH = 5
"""A control is averaged over this many bins on either side, as in ChromHMM."""
Rule = Literal["overlap", "Poisson", "control", "threshold"]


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
        controls = {control.name: control for part in parts for control in panel.controls.get(part.name, [])}
        if controls and rule != "overlap":
            require_counts([*parts, *controls.values()])
            background = [bin_means(list(controls.values()), block, settings.bin_size, rule) for block in blocks]
            rule, means = "control", above_control(means, background, edges, usual_count(means, parts, work), settings)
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


def high_bins(controls: list[Attribute], settings: Binarising, work: Work) -> dict[str, Track]:
    """By each block's first chromosome: the bins in which a sample's controls would be called, were they a mark."""
    rule, blocks = rule_for(controls), work.layout.blocks
    means = [bin_means(controls, block, settings.bin_size, rule) for block in blocks]
    cutoff, found = cutoff_for(rule, means, controls, settings, work), {}
    for block, values in zip(blocks, means, strict=True):
        high = values > 0 if cutoff is None else values >= cutoff
        found[block.chroms[0]] = (
            Track(*block.bins(settings.bin_size), high.astype(float)).take(high) if len(high) else EMPTY
        )
    return found


def is_peaks(track: Attribute) -> bool:
    return track.kind == "regions" or track.peaks


def require_counts(tracks: list[Attribute]) -> None:
    if scaled := [track.name for track in tracks if not is_read_counts(track)]:
        raise InputError(
            f"tracks: a control is compared with its mark by their reads, but {listed(scaled)} are not reads or whole "
            "counts. Use the BAM files, or clear the field control."
        )


def rule_for(parts: list[Attribute]) -> Rule:
    if all(is_peaks(part) or part.is_indicator for part in parts):
        return "overlap"
    if all(map(is_read_counts, parts)):
        return "Poisson"
    return "threshold"


def bin_means(parts: list[Attribute], block: Block, size: int, rule: Rule) -> Floats:
    """The mean in each of the block's bins, NaN without data; or empty if the mark has no row on the block."""
    here = [part for part in parts if block.has(part).any()]
    if not here:
        return np.empty(0)
    starts, ends = block.bins(size)
    total, known = np.zeros(len(starts)), np.zeros(len(starts), np.uint16)
    for part in here:
        if rule == "overlap" and is_peaks(part):
            # A peak counts whatever its score, even 0.
            track = block.masked(kernels.fill(block.covered(part), block.extent.take(block.has(part)), 0.0))
        else:
            track = block.track(part)
        means = kernels.means(track, starts, ends)
        if rule == "Poisson" and part.fragments:
            means = np.where(np.isnan(means), np.nan, block.fragments(part, starts, ends))
        if len(parts) == 1:
            return means
        total, known = total + np.nan_to_num(means), known + ~np.isnan(means)
    # Where a replicate has no data, the others stand in for it.
    return total / np.where(known, known, np.nan) * (replicates(parts) if rule == "Poisson" else 1)


def usual_count(means: list[Floats], parts: list[Attribute], work: Work) -> float:
    """What a bin's count would be if the reads were spread evenly."""
    if replicates(parts) > 1 or any(part.fragments for part in parts):
        return mean_of(means)
    tracks = (block.track(part) for part in parts for block in work.layout.blocks)
    reads, bases = np.sum([((t.values * (t.ends - t.starts)).sum(), t.bases) for t in tracks], axis=0)
    return reads / max(bases, 1)


def mean_of(by_block: list[Floats]) -> float:
    return float(sum(map(np.nansum, by_block)) / max(sum(np.count_nonzero(~np.isnan(part)) for part in by_block), 1))


def above_control(
    counts: list[Floats], control: list[Floats], edges: list[Ints], usual: float, settings: Binarising
) -> list[Floats]:
    """For each block's bins, 1 where the count is in the Poisson tail of what the control leads one to expect there.

    The control has one read added to each bin, so that chance gaps in a shallow one do not make calls.
    """
    level, found = mean_of(control), []
    for values, background, block_edges in zip(counts, control, edges, strict=True):
        if not len(values):
            found.append(values)
            continue
        background = np.nan_to_num(background, nan=level) if len(background) else np.full(len(values), level)
        sums, bins = np.append(0, np.cumsum(background + 1)), np.flatnonzero(values >= 1)
        chroms = np.searchsorted(block_edges, bins, "right") - 1
        first = np.maximum(bins - CONTROL_REACH, block_edges[chroms])
        stop = np.minimum(bins + CONTROL_REACH + 1, block_edges[chroms + 1])
        expected = usual * (sums[stop] - sums[first]) / (stop - first) / (level + 1)
        found.append(calls := values * 0)
        calls[bins] = pdtrc(np.floor(values[bins]) - 1, expected) <= settings.p_value
    return found


def cutoff_for(
    rule: Rule, means: list[Floats], parts: list[Attribute], settings: Binarising, work: Work
) -> float | None:
    """The least mean at which a mark is present; None for any overlap."""
    if rule in ("overlap", "control"):
        return None
    if rule == "threshold" and settings.threshold is not None:
        return settings.threshold
    values = np.concatenate([of_block[~np.isnan(of_block)] for of_block in means])
    if not len(values):
        return None
    if rule == "Poisson":
        return poisson_cutoff(usual_count(means, parts, work), settings.p_value)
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
