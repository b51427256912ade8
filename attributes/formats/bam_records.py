"""A compiled walk through BAM's records (SAM specification, section 4.2), which joins mates into fragments.

pysam hands over one Python object per read, which takes longer than all the rest of making a bigWig.
"""

import numpy as np
from numba import int64
from numba.typed import Dict

from attributes.compiler import kernel
from attributes.intervals import CHROMOSOME_STEP
from attributes.track import Ints

PROPER_PAIR, UNMAPPED, REVERSE, SECONDARY, QC_FAILED, DUPLICATE, SUPPLEMENTARY = 3, 4, 16, 256, 512, 1024, 2048
FLAGS = (UNMAPPED, SECONDARY, SUPPLEMENTARY, QC_FAILED, DUPLICATE)
LOW_QUALITY, KEPT, PAIRS, SPLICED, DAMAGED, TALLIES = range(len(FLAGS), len(FLAGS) + 6)
"""Places in the tally, after one for each of FLAGS."""
CHROM, POSITION, NAME_LENGTH, QUALITY, OPERATIONS, FLAG, BASES, MATE_POSITION, NAME = 4, 8, 12, 13, 16, 18, 20, 28, 36
"""Where a record's fields lie."""
DELETION, SKIP, SOFT_CLIP = 2, 3, 4
ON_REFERENCE = 0b110001101
"""One bit for each CIGAR operation that moves along the reference: M, D, N, = and X."""
MOST_BLOCKS = 2**17


@kernel
def short_at(data: np.ndarray, at: int) -> int:
    return np.int64(data[at]) | np.int64(data[at + 1]) << 8  # type: ignore[return-value]


@kernel
def word_at(data: np.ndarray, at: int) -> int:
    """An unsigned word, so BAM's -1 is a very large number."""
    return short_at(data, at) | short_at(data, at + 2) << 16


@kernel
def head_length(data: np.ndarray, at: int) -> int:
    """The bytes of a record up to the end of its CIGAR, which is all that is needed of it."""
    return NAME + np.int64(data[at + NAME_LENGTH]) + 4 * short_at(data, at + OPERATIONS)  # type: ignore[return-value]


@kernel
def add_blocks(data: np.ndarray, at: int, blocks: Ints, count: int, cut_deletions: bool) -> int:
    """Write the start and end of each of a read's aligned stretches after `count` others. Gives the new count."""
    operations = short_at(data, at + OPERATIONS)
    cigar = at + head_length(data, at) - 4 * operations
    start = end = word_at(data, at + CHROM) * CHROMOSOME_STEP + word_at(data, at + POSITION)
    # A CIGAR that is too long for its field is replaced by "clip all bases, skip the whole length".
    stand_in = operations == 2 and word_at(data, cigar) == word_at(data, at + BASES) << 4 | SOFT_CLIP
    for index in range(operations):
        length, operation = divmod(word_at(data, cigar + 4 * index), 16)
        if (operation == SKIP and not stand_in) or (operation == DELETION and cut_deletions):
            blocks[count, 0], blocks[count, 1] = start, end
            count += end > start
            start = end = end + length
        elif ON_REFERENCE >> operation & 1:
            end += length
    blocks[count, 0], blocks[count, 1] = start, end
    return count + (end > start)


@kernel
def reason_to_leave(data: np.ndarray, at: int, unwanted: int, min_quality: int) -> int:
    """A read's place in the tally: the first reason against it, or KEPT."""
    flag = short_at(data, at + FLAG)
    for index in range(len(FLAGS)):
        if flag & unwanted & FLAGS[index]:
            return index
    return LOW_QUALITY if data[at + QUALITY] < min_quality else KEPT


@kernel
def match_mates(
    data: np.ndarray, chroms: int, unwanted: int, min_quality: int, join: bool, seen: int, tally: Ints
) -> tuple[Ints, Ints, int, int]:
    """Each fragment's two records (-1 for no second); those still without their mate; the first byte that is not a
    whole record; and the last read's place on the axis. The first `seen` bytes have been tallied before.
    """
    fragments = np.empty((len(data) // NAME, 2), np.int64)
    waiting = Dict.empty(int64, int64)
    at = count = place = 0
    while at + 4 <= len(data):
        following = at + 4 + word_at(data, at)
        if following > len(data):
            break
        if following < at + NAME or following < at + head_length(data, at):
            tally[DAMAGED] = 1
            break
        reason = reason_to_leave(data, at, unwanted, min_quality)
        if reason == KEPT:
            chrom, position = word_at(data, at + CHROM), word_at(data, at + POSITION)
            if chrom >= chroms or position >= 2**31 or not short_at(data, at + OPERATIONS):
                reason = 0  # It has no alignment, whatever its flag says.
        tally[reason] += at >= seen
        if reason == KEPT:
            place = chrom * CHROMOSOME_STEP + position
            mate = -1
            is_paired = join and short_at(data, at + FLAG) & (PROPER_PAIR | SECONDARY | SUPPLEMENTARY) == PROPER_PAIR
            if is_paired:
                key = np.int64(chrom)
                for letter in data[at + NAME : at + NAME + data[at + NAME_LENGTH]]:
                    key = key * 1099511628211 + letter * np.int64(2654435761)
                if key in waiting:
                    mate = waiting.pop(key)
                else:
                    waiting[key] = at
            if mate >= 0 or not is_paired:
                fragments[count, 0], fragments[count, 1] = at, mate
                count += 1
        at = following
    unmatched = np.empty(len(waiting), np.int64)
    for index, record in enumerate(waiting.values()):
        unmatched[index] = record
    return fragments[:count], unmatched, at, place


@kernel
def are_passed(data: np.ndarray, records: Ints, place: int) -> np.ndarray:
    """In a file that is sorted by position, whether each read's mate would have come before `place`."""
    passed = np.empty(len(records), np.bool_)
    for index, at in enumerate(records):
        passed[index] = word_at(data, at + CHROM) * CHROMOSOME_STEP + word_at(data, at + MATE_POSITION) < place
    return passed


@kernel
def heads_of(data: np.ndarray, records: Ints) -> np.ndarray:
    """The records without their bases and tags, one after the other."""
    out = np.empty(len(data), np.uint8)
    filled = 0
    for at in records:
        length = head_length(data, at)
        out[filled : filled + length] = data[at : at + length]
        for byte in range(4):
            out[filled + byte] = (length - 4) >> 8 * byte & 255
        filled += length
    return out[:filled]


@kernel
def outlines(
    data: np.ndarray, fragments: Ints, cut_deletions: bool, tally: Ints
) -> tuple[Ints, Ints, np.ndarray, Ints, Ints, np.ndarray]:
    """The fields of `library.Reads`. Where mates overlap, a base counts once."""
    starts, ends = np.empty(len(fragments), np.int64), np.empty(len(fragments), np.int64)
    direction = np.zeros(len(fragments), np.int8)
    gap_starts, gap_ends = np.empty(len(data) // 4, np.int64), np.empty(len(data) // 4, np.int64)
    between_mates = np.empty(len(data) // 4, np.bool_)
    blocks = np.empty((MOST_BLOCKS + 2, 2), np.int64)
    count = gaps = 0
    for first, second in fragments:
        split = add_blocks(data, first, blocks, 0, cut_deletions)
        stop = add_blocks(data, second, blocks, split, cut_deletions) if second >= 0 else split
        if not stop:
            continue
        tally[PAIRS] += second >= 0
        tally[SPLICED] += not cut_deletions and (split > 1 or stop > split + 1)
        if stop == 1:
            direction[count] = -1 if short_at(data, first + FLAG) & REVERSE else 1
        i, j, reach = 0, split, -1
        while i < split or j < stop:
            is_first = j == stop or (i < split and blocks[i, 0] <= blocks[j, 0])
            start, end = blocks[i if is_first else j]
            if reach < 0:
                starts[count] = start
            elif start > reach:
                gap_starts[gaps], gap_ends[gaps] = reach, start
                between_mates[gaps] = (i == 0 and j == stop) or (i == split and j == split)
                gaps += 1
            reach = max(reach, end)
            i, j = i + is_first, j + (not is_first)
        ends[count] = reach
        count += 1
    return starts[:count], ends[:count], direction[:count], gap_starts[:gaps], gap_ends[:gaps], between_mates[:gaps]
