"""Fragments from alignments, one base at a time."""

import re
from collections import Counter, defaultdict


def aligned_bases(start, cigar, deletions):
    bases = []
    for length, operation in re.findall(r"(\d+)(\D)", cigar):
        if operation in "MDN=X":
            if operation != "N" and (deletions or operation != "D"):
                bases += range(start, start + int(length))
            start += int(length)
    return bases


def fragments(sam, extend=None):
    """Each fragment's chromosome and set of bases. `sam` holds only the reads that count."""
    groups = defaultdict(list)
    for number, line in enumerate(sam.splitlines()):
        name, flag, chrom, position, _, cigar = line.split("\t")[:6]
        key = name if int(flag) & 0x903 == 3 else number
        groups[chrom, key].append((aligned_bases(int(position) - 1, cigar, True), int(flag), "N" in cigar))
    is_rna = sum(any(spliced for *_, spliced in reads) for reads in groups.values()) >= max(1, len(groups) / 100)
    found = []
    for (chrom, _), reads in groups.items():
        reads.sort()
        bases = {base for read, *_ in reads for base in read}
        (first, flag, spliced), (last, *_) = reads[0], reads[-1]
        if not is_rna:
            bases.update(range(first[-1], last[0]))
        if extend and len(reads) == 1 and not spliced:
            start = first[-1] + 1 - extend if flag & 16 else first[0]
            bases.update(range(max(start, 0), start + extend))
        found.append((chrom, bases))
    return found


def coverage(found):
    return Counter((chrom, base) for chrom, bases in found for base in bases)


def count(found, chrom, start, end):
    return sum(where == chrom and not bases.isdisjoint(range(start, end)) for where, bases in found)
