"""Segmentations in units, one base and one sample at a time. A sample is {chrom: [(start, end, label)]}."""

import math
from collections import Counter


def calls(sample, size, allowed=lambda chrom, base: True):
    """The sample's state in each (chrom, start) that it touches."""
    covered = {}
    for chrom, rows in sample.items():
        for start, end, label in rows:
            for base in range(start, end):
                if allowed(chrom, base):
                    covered.setdefault((chrom, base - base % size), Counter())[label] += 1
    return {unit: max(bases, key=bases.__getitem__) for unit, bases in covered.items()}


def units(called, labels, min_count):
    """From every sample's calls: each unit's counts and measures."""
    everywhere = Counter(label for sample in called for label in sample.values())
    found = {}
    for unit in sorted(set().union(*called)):
        counts = Counter(sample[unit] for sample in called if unit in sample)
        shares = {label: count / counts.total() for label, count in counts.items()}
        leaders = [label for label in counts if counts[label] == max(counts.values())]
        found[unit] = {label: counts[label] for label in labels} | {
            "variability": sum(count >= min_count for count in counts.values()),
            "dominant": "Tie" if len(leaders) > 1 else leaders[0],
            "entropy": -sum(p * math.log2(p) for p in shares.values()),
            "epilogos": sum(p * math.log2(p * everywhere.total() / everywhere[label]) for label, p in shares.items()),
            "samples": counts.total(),
            "agreeing": max(counts.values()),
        }
    return found


def side_by_side(a, b):
    """The states of two samples in the units that both have."""
    return [(a[unit], b[unit]) for unit in a if unit in b]
