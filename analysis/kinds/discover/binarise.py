"""From tracks to runs of bins in which each mark is present, absent or missing."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import pdtrc

from analysis.engine.work import Work
from analysis.kinds.discover.bin_values import Bins, Rule, bins_per_row, mean_of, rule_for, thinned
from analysis.kinds.discover.cutoffs import cutoff_for, lowered_cutoff
from analysis.kinds.discover.depths import Library, lacking, library_of
from analysis.kinds.discover.domains import Domains, dna_of, domains_of, is_known_broad, may_be_widespread
from analysis.kinds.discover.model_file import Binarising
from analysis.kinds.discover.samples import Panel, is_read_counts
from analysis.stats.baum_welch import MISSING, PRESENT, Runs, distinct_rows
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.layout import Block
from attributes.track import EMPTY, Floats, Ints, Track

LONGEST_BRIDGE = 500
"""A chain ends where more bins than this have no mark at all."""
CONTROL_REACH = 5
"""A control is averaged over this many bins on either side, as in ChromHMM."""


class Called(NamedTuple):
    """How one mark of one sample was binarised: a row of the table `marks`."""

    sample: str
    mark: str
    rule: Rule
    cutoff: float | None
    depth: float | None
    present: int
    bins: int
    background: float | None
    kept: float | None


class Doubts(NamedTuple):
    """Marks, each with its sample, whose calls the headline has to explain."""

    hidden: list[tuple[str, str]]
    """They have two levels, and were still called against their mean."""
    lacking: list[tuple[str, str]]
    """They have few reads and no enrichment."""


class Seen(NamedTuple):
    """What calling a mark showed of it."""

    called: Called
    windows: Floats | None
    """Of read counts, and of signals that may be scaled ones."""
    library: Library | None
    is_hidden: bool = False


@dataclass(frozen=True)
class Binarised:
    """One sample on one block."""

    block: Block
    runs: Runs
    firsts: Ints
    """The number, in the block, of each chain's first bin."""


def binarise_all(
    panel: Panel, settings: Binarising, depths: dict[str, float], work: Work
) -> tuple[dict[str, list[Binarised]], pl.DataFrame, Doubts]:
    """Each sample's runs, and the table `marks`. Samples go one at a time, so that only their runs stay in memory."""
    by_sample, rows, hidden = {}, [], []
    libraries: dict[str, dict[str, Library]] = {}
    for number, sample in enumerate(panel.samples):
        work.progress(0.2 * number / len(panel.samples), f"Binarising {sample}")
        by_sample[sample], seen = binarise(sample, panel, settings, depths, work)
        if not by_sample[sample]:
            raise InputError(f"No mark of {sample} has data left. Check include, exclude and chromosomes.")
        for called, _, library, is_hidden in seen:
            rows.append(called)
            if is_hidden:
                hidden.append((called.mark, sample))
            if library:
                libraries.setdefault(called.mark, {})[sample] = library
    numbers = dict.fromkeys(("cutoff", "depth", "background", "kept"), pl.Float64)
    marks = pl.DataFrame(rows, Called._fields, schema_overrides=numbers, orient="row")
    doubts = Doubts(hidden, [(mark, sample) for mark, each in libraries.items() for sample in lacking(each)])
    return by_sample, marks.insert_column(-2, (pl.col("present") / pl.col("bins")).alias("share")), doubts


def binarise(
    sample: str, panel: Panel, settings: Binarising, depths: dict[str, float], work: Work
) -> tuple[list[Binarised], list[Seen]]:
    """The sample on each block where it has data, and how each of its marks was called, at most at its `depths`."""
    has = panel.samples[sample]
    bins = Bins(work.layout.blocks, settings.bin_size, [part for parts in has.values() for part in parts])
    calls = [np.full((len(panel.marks), edges[-1]), MISSING, np.uint8) for edges in bins.edges]
    # By name, so that the order of the tracks changes nothing.
    streams = {mark: np.random.default_rng([work.seed, *f"{sample}/{mark}".encode()]) for mark in has}

    def call(mark: str, domains: Domains | None = None) -> Seen:
        parts, index = has[mark], panel.marks.index(mark)
        rule, depth, kept, library = rule_for(parts), None, None, None
        means = bins.values(parts, rule)
        windows = bins.windows(means) if has_own_background(rule, means, parts, settings) else None
        share = domains.background if domains else 1.0
        if rule == "Poisson" and windows is not None:
            depth = min(own := mean_of(means), depths.get(mark, np.inf))
            library = library_of(own, windows, bins.per_window)
            if (kept := depth / own if own else 1.0) < 1:
                per_row = bins_per_row(parts, bins.size)
                means = [thinned(counts, kept, per_row, streams[mark]) for counts in means]
        controls = {control.name: control for part in parts for control in panel.controls.get(part.name, [])}
        if controls and rule != "overlap":
            require_counts([*parts, *controls.values()])
            background = bins.values(list(controls.values()), rule)
            rule, means = "control", above_control(means, background, bins.edges, share, settings)
        cutoff = cutoff_for(rule, means, settings, parts)
        if domains and cutoff is not None:
            gaps = np.concatenate(list(bins.in_windows(means)))[domains.gaps].ravel()[:: bins_per_row(parts, bins.size)]
            cutoff = min(cutoff, lowered_cutoff(rule, share * mean_of(means), gaps[~np.isnan(gaps)], settings.p_value))
        present = known = 0
        for block_calls, values in zip(calls, means, strict=True):
            if len(values):
                seen = ~np.isnan(values)
                block_calls[index, seen] = is_present(values[seen], cutoff)
                present += int(np.count_nonzero(block_calls[index] == PRESENT))
                known += int(np.count_nonzero(seen))
        called = Called(sample, mark, rule, cutoff, depth, present, known, None if windows is None else share, kept)
        return Seen(called, windows, library)

    def against_background(first: Seen) -> Seen:
        """Call a widespread mark again. That has to wait for the sample's other tracks."""
        mark = first.called.mark
        if first.windows is None or not may_be_widespread(mark):
            return first
        domains = domains_of(first.windows, bins.per_window * bins.size, dna := dna_for(mark))
        is_sure = dna is not None and is_known_broad(mark)
        if domains and (settings.background == "domains" or (settings.background == "auto" and is_sure)):
            return call(mark, domains)
        return first._replace(is_hidden=bool(domains))

    seen = work.map(call, [mark for mark in panel.marks if mark in has])
    if windows := {one.called.mark: one.windows for one in seen if one.windows is not None}:
        inputs = [control for control in panel.backgrounds.get(sample, []) if rule_for([control]) != "overlap"]
        dna_for = dna_of(windows, bins.windows(bins.values(inputs, "threshold")) if inputs else None)
        seen = work.map(against_background, seen)
    for mark, parts in has.items():
        if bare := bins.without_peaks(parts):
            work.notes.append(f"{mark} of {sample} has no peak on {listed(bare)}, and counts as absent there.")
    binarised = work.map(lambda of_block: in_runs(*of_block), zip(bins.blocks, calls, bins.edges, strict=True))
    return [part for part in binarised if part], seen


def has_own_background(rule: Rule, means: list[Floats], parts: list[Attribute], settings: Binarising) -> bool:
    """Whether the track is called against a level of its own, which rises with the amount of DNA."""
    if rule != "threshold":
        return rule == "Poisson"
    is_methylation = any(part.type == "methylation" for part in parts)
    return settings.threshold is None and not is_methylation and not any((values < 0).any() for values in means)


def is_present(values: np.ndarray, cutoff: float | None) -> np.ndarray:
    return values > 0 if cutoff is None else values >= cutoff


def high_bins(controls: list[Attribute], settings: Binarising, work: Work) -> dict[str, Track]:
    """By each block's first chromosome: the bins in which a sample's controls would be called, were they a mark."""
    rule, bins = rule_for(controls), Bins(work.layout.blocks, settings.bin_size, controls)
    means = bins.values(controls, rule)
    cutoff, found = cutoff_for(rule, means, settings, controls), {}
    for block, values in zip(bins.blocks, means, strict=True):
        high = is_present(values, cutoff)
        found[block.chroms[0]] = (
            Track(*block.bins(settings.bin_size), high.astype(float)).take(high) if len(high) else EMPTY
        )
    return found


def require_counts(tracks: list[Attribute]) -> None:
    if scaled := [track.name for track in tracks if not is_read_counts(track)]:
        raise InputError(
            f"tracks: a control is compared with its mark by their reads, but {listed(scaled)} are not reads or whole "
            "counts. Use the BAM files, or clear the field control."
        )


def above_control(
    counts: list[Floats], control: list[Floats], edges: list[Ints], share: float, settings: Binarising
) -> list[Floats]:
    """For each block's bins, 1 where the count is in the Poisson tail of what the control leads one to expect there.

    The background is `share` of the mean count. The control has one read added to each bin, so that chance gaps
    in a shallow one do not make calls.
    """
    usual, level, found = share * mean_of(counts), mean_of(control), []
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
