"""What a mark's tracks hold in each bin: any peak, a count of reads, or a mean."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from analysis.kinds.discover.samples import is_read_counts, replicates
from analysis.methods.differences.windows import background_of, resolution_of
from attributes import kernels
from attributes.attribute import Attribute
from attributes.genome import CHROMOSOME
from attributes.layout import Block
from attributes.track import Floats, Ints

Rule = Literal["overlap", "Poisson", "control", "threshold"]
WINDOW = 5_000
"""In bases: long enough to even out the noise of counting, and shorter than a broad mark's domains."""


def is_peaks(track: Attribute) -> bool:
    return track.kind == "regions" or track.peaks


def rule_for(parts: list[Attribute]) -> Rule:
    if all(is_peaks(part) or part.is_indicator for part in parts):
        return "overlap"
    if all(map(is_read_counts, parts)):
        return "Poisson"
    return "threshold"


@dataclass(frozen=True)
class Bins:
    """Those of one sample."""

    blocks: list[Block]
    size: int
    tracks: list[Attribute]
    """All its marks. Where one of them has rows, a file of peaks without any has none of its mark."""

    @cached_property
    def edges(self) -> list[Ints]:
        """For each block: each chromosome's first bin, and the last one's end."""
        return [np.append(0, np.cumsum(-(-block.sizes // self.size))) for block in self.blocks]

    def values(self, parts: list[Attribute], rule: Rule) -> list[Floats]:
        """For each block, a value in each bin: NaN without data; or empty if the mark has none on the block."""
        found = [self.on_block(parts, block, rule) for block in self.blocks]
        is_coverage = rule == "Poisson" and not any(part.fragments for part in parts)
        return as_counts(found, bins_per_row(parts, self.size)) if is_coverage else found

    def on_block(self, parts: list[Attribute], block: Block, rule: Rule) -> Floats:
        sequenced = np.any([block.has(track) for track in self.tracks], 0)
        are_peaks = {part: rule == "overlap" and is_peaks(part) for part in parts}
        here = [part for part in parts if (sequenced if are_peaks[part] else block.has(part)).any()]
        if not here:
            return np.empty(0)
        starts, ends = block.bins(self.size)
        total, known = np.zeros(len(starts)), np.zeros(len(starts), np.uint16)
        for part in here:
            if are_peaks[part]:
                # A peak counts whatever its score, even 0.
                track = block.masked(kernels.fill(block.covered(part), block.extent.take(sequenced), 0.0))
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

    @property
    def per_window(self) -> int:
        return max(WINDOW // self.size, 1)

    def in_windows(self, by_block: list[Floats]) -> Iterator[Floats]:
        """For each block, its `values` with a row for each whole window."""
        for values, edges in zip(by_block, self.edges, strict=True):
            filled = values if len(values) else np.full(edges[-1], np.nan)
            yield filled[: len(filled) - len(filled) % self.per_window].reshape(-1, self.per_window)

    def windows(self, by_block: list[Floats]) -> Floats:
        """The mean of each window, block after block; NaN where under half of it has data."""
        found = []
        for rows in self.in_windows(by_block):
            found.append(means := rows.mean(axis=1))
            partial = np.flatnonzero(np.isnan(means))
            partial = partial[2 * np.isnan(rows[partial]).sum(axis=1) <= self.per_window]
            means[partial] = np.nanmean(rows[partial], axis=1)
        return np.concatenate(found)

    def without_peaks(self, parts: list[Attribute]) -> list[str]:
        """The large chromosomes on which a mark is absent for want of any peak, in case its file was cut down."""
        sizes = {
            chrom: size
            for block in self.blocks
            for chrom, size in zip(block.chroms, block.sizes.tolist(), strict=True)
            if any(chrom in track.spans for track in self.tracks)
        }
        lacking = [chrom for chrom in sizes if all(is_peaks(part) and chrom not in part.spans for part in parts)]
        least = max(sizes.values(), default=0) / 4
        return [chrom for chrom in lacking if sizes[chrom] >= least and CHROMOSOME.fullmatch(chrom)]


def bins_per_row(parts: list[Attribute], size: int) -> int:
    """Bins that share a row are equal, and so would show no noise."""
    return max(-(-resolution_of(parts) // size), 1)


def as_counts(means: list[Floats], per_row: int) -> list[Floats]:
    """Coverage that is finer than the bins, in units that scatter as counts do. Its means would lose the weak marks."""
    known = np.concatenate(means)
    if per_row > 1 or not (known % 1 > 0).any():
        return means
    per_read = min(background_of(known).step, 1)
    return [part / per_read for part in means]


def mean_of(by_block: list[Floats]) -> float:
    return float(sum(map(np.nansum, by_block)) / max(sum(np.count_nonzero(~np.isnan(part)) for part in by_block), 1))


def thinned(counts: Floats, share: float, per_row: int, rng: np.random.Generator) -> Floats:
    """A fraction is scaled, since rounding would lift it over a cutoff. The bins of one row are thinned as one."""
    if per_row > 1:
        numbers = np.arange(len(counts))
        run_firsts = np.maximum.accumulate(np.where(np.diff(counts, prepend=np.nan) != 0, numbers, 0))
        begins = (numbers - run_firsts) % per_row == 0
        return thinned(counts[begins], share, 1, rng)[np.cumsum(begins) - 1]
    whole = np.nan_to_num(counts).astype(np.int64)
    return rng.binomial(whole, share) + (counts - whole) * share
