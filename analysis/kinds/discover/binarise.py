"""From tracks to runs of bins in which each mark is present, absent or missing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import pdtrc

from analysis.engine.work import Work
from analysis.kinds.discover.model_file import Binarising
from analysis.kinds.discover.samples import Design
from analysis.stats.baum_welch import MISSING, PRESENT, Piece, distinct_rows
from attributes import kernels
from attributes.attribute import Attribute
from attributes.layout import Block
from attributes.track import Floats, Ints

LONGEST_BRIDGE = 500
"""A chain ends where more bins than this have no mark at all."""


@dataclass(frozen=True)
class Binarised:
    """One sample on one block."""

    sample: str
    block: Block
    piece: Piece
    firsts: Ints
    """The number, in the block, of each chain's first bin."""


def binarise(sample: str, design: Design, settings: Binarising, work: Work) -> tuple[list[Binarised], list[dict]]:
    """The sample's pieces, and for each of its marks a row that says how it was called."""
    blocks = work.layout.blocks
    edges = [np.append(0, np.cumsum(-(-block.sizes // settings.bin_size))) for block in blocks]
    calls = [np.full((len(design.marks), own[-1]), MISSING, np.uint8) for own in edges]

    def call(mark: str) -> dict[str, Any]:
        parts, index = design.samples[sample][mark], design.marks.index(mark)
        rule = rule_for(parts)
        means = [bin_means(parts, block, settings.bin_size, rule) for block in blocks]
        cutoff = cutoff_for(rule, means, parts, settings, work)
        present = known = 0
        for own, values in zip(calls, means, strict=True):
            if len(values):
                seen = ~np.isnan(values)
                own[index, seen] = values[seen] > 0 if cutoff is None else values[seen] >= cutoff
                present += int(np.count_nonzero(own[index] == PRESENT))
                known += int(np.count_nonzero(seen))
        return {"sample": sample, "mark": mark, "rule": rule, "cutoff": cutoff, "present": present, "bins": known}

    rows = work.map(call, [mark for mark in design.marks if mark in design.samples[sample]])
    pieces = work.map(lambda own: in_runs(sample, *own), zip(blocks, calls, edges, strict=True))
    return [piece for piece in pieces if piece], rows


def is_peaks(track: Attribute) -> bool:
    return track.kind == "regions" or track.nature == "peaks"


def rule_for(parts: list[Attribute]) -> str:
    if all(is_peaks(part) or part.is_indicator for part in parts):
        return "overlap"
    if all(part.nature == "coverage" and not (part.track.values % 1 > 0).any() for part in parts):
        return "Poisson"
    return "threshold"


def bin_means(parts: list[Attribute], block: Block, size: int, rule: str) -> Floats:
    """For all of the block's bins, NaN without data; or empty if the mark has no row on the block."""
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
    rule: str, means: list[Floats], parts: list[Attribute], settings: Binarising, work: Work
) -> float | None:
    """The least mean at which a mark is present; None for any overlap."""
    if rule == "overlap":
        return None
    if rule == "threshold" and settings.threshold is not None:
        return settings.threshold
    values = np.concatenate([own[~np.isnan(own)] for own in means])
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


def in_runs(sample: str, block: Block, calls: np.ndarray, edges: Ints) -> Binarised | None:
    """`calls` has shape (marks, bins), and `edges` are each chromosome's first bin and the last one's end."""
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
    piece = Piece.of(*distinct_rows(rows[~dropped]), lengths[~dropped], begins)
    return Binarised(sample, block, piece, firsts[~dropped][begins])
