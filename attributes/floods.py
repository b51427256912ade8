"""Sequences that are full of reads, as those of a spike-in or a virus are, whatever their names."""

from typing import TYPE_CHECKING

import numpy as np

from attributes import kernels
from attributes.attribute import Attribute
from attributes.genome import CHROMOSOME
from attributes.track import Floats, Ints

if TYPE_CHECKING:
    from attributes.layout import Block

FOLD, SHARE, BIN = 5, 0.02, 200
"""A sequence is flooded if most of its bins have so many times the usual depth, and it has this share of the reads."""
LARGEST = 0.05
"""Of the bases. A mark may well cover a whole chromosome, as on a male fly's X."""
LEAST_TYPICAL = 100_000
"""Where most bases are in shorter sequences, such as amplicons or transcripts, no depth is the usual one."""


def floods_in(blocks: list["Block"], attributes: list[Attribute]) -> set[str]:
    """The sequences that are flooded in any of the attributes."""
    chroms = [(block, index) for block in blocks for index in range(len(block.chroms))]
    if len(chroms) < 2:
        return set()
    sizes = np.concatenate([block.sizes for block in blocks])
    is_unnamed = np.array([not CHROMOSOME.fullmatch(block.chroms[index]) for block, index in chroms])
    suspects = is_unnamed & (sizes <= LARGEST * sizes.sum())
    if not suspects.any() or median_by(sizes, sizes) < LEAST_TYPICAL:
        return set()
    found = set()
    for attribute in filter(has_depth, attributes):
        if not (measured := depths_unless_slight(blocks, attribute, suspects)):
            continue
        reads, bases = measured
        usual = median_by(reads / np.maximum(bases, 1), bases)
        for number in np.flatnonzero(suspects & (reads >= SHARE * reads.sum())):
            block, index = chroms[number]
            bin_reads, bin_bases = depths(block, attribute, *block.bins(BIN, block.extent.take(np.array([index]))))
            if 2 * np.count_nonzero(bin_reads > FOLD * usual * bin_bases) > np.count_nonzero(bin_bases):
                found.add(block.chroms[index])
    return found


def has_depth(attribute: Attribute) -> bool:
    return bool(attribute.site_reads or attribute.fragments) or (attribute.is_of_reads and not attribute.is_set)


def depths_unless_slight(
    blocks: list["Block"], attribute: Attribute, suspects: np.ndarray
) -> tuple[Floats, Floats] | None:
    """Each sequence's `depths`; or None as soon as no suspect can have its share, which spares most of the genome."""
    reads, bases, is_done = np.zeros(len(suspects)), np.zeros(len(suspects)), ~suspects
    places = np.split(np.arange(len(suspects)), np.cumsum([len(block.chroms) for block in blocks[:-1]]))
    for block, at in sorted(zip(blocks, places, strict=True), key=lambda pair: not suspects[pair[1]].any()):
        reads[at], bases[at] = depths(block, attribute, *block.extent[:2])
        is_done[at] = True
        if is_done.all() and reads[suspects].max() <= SHARE * reads.sum():
            return None
    return reads, bases


def depths(block: "Block", attribute: Attribute, starts: Ints, ends: Ints) -> tuple[Floats, Floats]:
    """For each stretch, the depth summed over its bases with data, and their number."""
    rows, bases = block.stored(attribute), np.zeros(len(starts))
    if attribute.site_reads:
        totals = attribute.site_reads.total[block.rows_of(attribute)]
        rows = rows._replace(values=np.where(totals, totals, np.nan))
    sums = np.nan_to_num(kernels.counted_means(rows, starts, ends, bases)) * bases
    return sums, (ends - starts) * block.has(attribute)[block.chrom_of(starts)] if attribute.gaps == "zero" else bases


def median_by(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
