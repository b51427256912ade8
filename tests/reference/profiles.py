"""A site's row of a profile, by walking along its bases from 5' to 3'."""

import math

from tests.reference.bases import mean


def bins_of(start, end, strand, summit, anchor, upstream, downstream, size, body):
    """The bases of each bin. They may lie off the chromosome."""
    step = -1 if strand == "-" else 1
    first, last = (end - 1, start) if strand == "-" else (start, end - 1)
    middle = (start + end) // 2 - (strand == "-")
    zero = {"start": first, "scale": first, "end": last + step, "center": middle, "summit": summit}[anchor]
    after = last + step if anchor == "scale" else zero
    before = [[zero + step * (at + base) for base in range(size)] for at in range(-upstream, 0, size)]
    beyond = [[after + step * (at + base) for base in range(size)] for at in range(0, downstream, size)]
    count = body // size
    cuts = [start + math.floor(number * (end - start) / count) for number in range(count + 1)] if count else []
    inside = [list(range(cuts[number], cuts[number + 1])) or [cuts[number]] for number in range(count)]
    return before + inside[::step] + beyond


def row(values, *site_and_window):
    """`values` has one number for each base of the chromosome."""
    return [mean([values[base] for base in bases if 0 <= base < len(values)]) for bases in bins_of(*site_and_window)]
