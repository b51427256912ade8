"""Finding places that are like given ones: as long, as near to a start site, and as rich in G and C.

Candidates are tried at random until one is near enough. That alone would err toward what is common in the genome, so
each search aims off by the error that the searches before it left, and the means agree closely.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from attributes import intervals
from attributes.compiler import kernel
from attributes.formats.dna import UNKNOWN
from attributes.track import Floats, Ints, Track

LENGTH, DISTANCE, SIDE, CROWD, GC, GC_BESIDE, GC_AROUND = range(7)
"""The variables of a place. One that is unknown, or not to be matched, is NaN.

- the log of its length;
- the log of `NEAR` plus the distance from its middle to the nearest start site;
- which side of that it is on, from -1 upstream to 1;
- the log of 1 plus the start sites in it, with those up to `AROUND` away counted in part;
- its GC content, that of the `BESIDE` bases on both sides, and that of the rest up to `AROUND`. A short place's own
  bases tell only roughly how rich the DNA is there.
"""
TOLERANCES = np.array([0.1, 0.1, 0.5, 0.1, 0.012, 0.02, 0.02])
"""Differences that count alike, and as small."""
CALIPERS = np.array([0.7, 0.7, np.inf, np.inf, 0.06, 0.1, 0.1])
"""A candidate that differs by more is no match."""
NEAR, BESIDE, AROUND, PROMOTER = 200, 400, 2_000, 5_000
TRIES, PATIENCE, PATIENCE_WITH_DNA = 2_000, 50, 8
"""With each `PATIENCE` tries, a search settles for one more unit of mismatch. DNA makes close matches rarer."""
CLOSE = 9.0
"""The mismatch of a good match."""
STEP = 32


class Landscape(NamedTuple):
    """One chromosome's start sites and DNA. Either may be empty."""

    sites: Ints
    """Sorted."""
    strands: Ints
    """1, -1, or 0 if unknown."""
    dna: np.ndarray
    counts: np.ndarray
    """`running_counts` of the DNA."""


@kernel
def running_counts(dna: np.ndarray) -> np.ndarray:
    """How many known bases, and how many G or C, lie before every `STEP`-th base."""
    counts = np.zeros((len(dna) // STEP + 1, 2), np.uint32)
    for step in range(len(dna) // STEP):
        known, strong = count_between(dna, step * STEP, (step + 1) * STEP)
        counts[step + 1, 0], counts[step + 1, 1] = counts[step, 0] + known, counts[step, 1] + strong
    return counts


@kernel
def count_between(dna: np.ndarray, start: int, end: int) -> tuple[int, int]:
    known = strong = 0
    for code in dna[start:end]:
        known += (code & UNKNOWN) == 0
        strong += ((code & 7) == 1) | ((code & 7) == 2)
    return known, strong


@kernel
def count_before(land: Landscape, position: int) -> tuple[int, int]:
    position = min(max(position, 0), len(land.dna))
    known, strong = count_between(land.dna, position - position % STEP, position)
    return known + int(land.counts[position // STEP, 0]), strong + int(land.counts[position // STEP, 1])


@kernel
def rank(ordered: Ints, value: int) -> int:
    """How many are less than the value."""
    return int(np.searchsorted(ordered, value))


@kernel
def describe(land: Landscape, start: int, end: int, out: Floats) -> None:
    """Write the variables of one place."""
    out[:] = np.nan
    out[LENGTH] = np.log(end - start)
    if len(land.sites):
        middle = (start + end) // 2
        site = min(rank(land.sites, middle), len(land.sites) - 1)
        if site > 0 and middle - land.sites[site - 1] <= abs(land.sites[site] - middle):
            site -= 1
        offset = middle - land.sites[site]
        out[DISTANCE] = np.log(NEAR + abs(offset))
        out[SIDE] = land.strands[site] * min(max(offset / NEAR, -1), 1) if abs(offset) < PROMOTER else 0
        crowd = 0.0
        for place in land.sites[rank(land.sites, start - AROUND) : rank(land.sites, end + AROUND)]:
            crowd += (1 - max(start - place, place - end, 0) / AROUND) ** 2
        out[CROWD] = np.log1p(crowd)
    if start < len(land.dna):
        known = strong = 0
        for ring, reach in enumerate((0, BESIDE, AROUND)):
            left, right = count_before(land, start - reach), count_before(land, end + reach)
            out[GC + ring] = (right[1] - left[1] - strong) / (right[0] - left[0] - known)
            known, strong = right[0] - left[0], right[1] - left[1]


@kernel
def variables(land: Landscape, starts: Ints, ends: Ints) -> Floats:
    """Shape (places, variables)."""
    out = np.empty((len(starts), len(TOLERANCES)))
    for row in range(len(starts)):
        describe(land, starts[row], ends[row], out[row])
    return out


@kernel
def mismatch(found: Floats, wanted: Floats, owed: Floats) -> float:
    """How far a candidate is from the aim, in squared tolerances. Infinite if it is no match."""
    total = 0.0
    for k in range(len(wanted)):
        gap = found[k] - wanted[k]
        if np.isnan(found[k]) != np.isnan(wanted[k]) or abs(gap) > CALIPERS[k]:
            return np.inf
        if not np.isnan(gap):
            total += ((gap - owed[k]) / TOLERANCES[k]) ** 2
    return total


@kernel
def will_do(least: float, tried: int, wanted: Floats) -> bool:
    return least <= 1 + tried / (PATIENCE if np.isnan(wanted[GC]) else PATIENCE_WITH_DNA)


@kernel
def settle(found: Floats, wanted: Floats, owed: Floats) -> None:
    """Add a match's error to what the next search makes up for."""
    for k in range(len(wanted)):
        if not np.isnan(wanted[k]):
            owed[k] = min(max(owed[k] + wanted[k] - found[k], -4 * TOLERANCES[k]), 4 * TOLERANCES[k])


class Sides(NamedTuple):
    """The stretches to the left and the right of start sites, the shortest first."""

    origins: Ints
    directions: Ints
    rooms: Ints
    """The distance up to which that site stays the nearest."""


def sides_of(sites: Ints, free: Track) -> Sides:
    """Those that reach into `free`."""
    bounds = np.r_[free.starts[0], (sites[1:] + sites[:-1]) // 2, free.ends[-1]][: len(sites) + 1]
    starts, ends = np.append(bounds[:-1], sites), np.append(sites, bounds[1:])
    usable = np.flatnonzero((starts < ends) & intervals.overlaps(starts, ends, free))
    order = usable[np.argsort((ends - starts)[usable], kind="stable")]
    return Sides(np.tile(sites, 2)[order], np.repeat([-1, 1], len(sites))[order], (ends - starts)[order])


def draw_places(land: Landscape, free: Track, lengths: Ints, wanted: Floats, each: int, rng: Generator) -> Ints:
    """Shape (places, each): the starts of matches that lie within a row of `free`, or -1 where none was found.

    Give alike places one after the other, so that they make up for each other's errors.
    """
    out = np.full((len(lengths), each), -1)
    reach = np.cumsum(free.ends - free.starts)
    search_places(land, free, reach, sides_of(land.sites, free), lengths, wanted, rng, out)
    return out


@kernel
def propose(free: Track, reach: Ints, sides: Sides, length: int, aim: float, tried: int, rng: Generator) -> int:
    """A start to try. `reach` is the running sum of the free bases, and `aim` the wanted `DISTANCE`."""
    if len(sides.rooms) and tried % 4 < 3:
        # Blind draws seldom land near a start site, so step out from one that has room for the distance.
        spread = 0.02 + 0.4 * tried / TRIES
        distance = int(abs(np.exp(aim + spread * (2 * rng.random() - 1)) - NEAR))
        first = min(rank(sides.rooms, distance), len(sides.rooms) - 1)
        side = first + int(rng.random() * (len(sides.rooms) - first))
        return sides.origins[side] + sides.directions[side] * distance - length // 2
    base = int(rng.random() * reach[-1])
    piece = rank(reach, base + 1)
    return free.ends[piece] - (reach[piece] - base)


@kernel
def search_places(
    land: Landscape, free: Track, reach: Ints, sides: Sides, lengths: Ints, wanted: Floats, rng: Generator, out: Ints
) -> None:
    owed, found, kept = np.zeros(len(TOLERANCES)), np.empty(len(TOLERANCES)), np.empty(len(TOLERANCES))
    for row in range(len(lengths)):
        for slot in range(out.shape[1]):
            least = np.inf
            for tried in range(TRIES):
                start = propose(free, reach, sides, lengths[row], wanted[row, DISTANCE], tried, rng)
                piece = rank(free.starts, start + 1) - 1
                if piece >= 0 and start + lengths[row] <= free.ends[piece]:
                    describe(land, start, start + lengths[row], found)
                    score = mismatch(found, wanted[row], owed)
                    if score < least:
                        least, out[row, slot] = score, start
                        kept, found = found, kept
                if will_do(least, tried, wanted[row]):
                    break
            if least < np.inf:
                settle(kept, wanted[row], owed)
            elif slot == 0:
                break


def draw_rows(offered: Floats, wanted: Floats, each: int, worst: float, rng: Generator) -> Ints:
    """Like `draw_places`, but among the rows of `offered`, whose numbers it gives. No place gets one row twice.

    A place's first match is better than `worst`. Further ones must be `CLOSE`, or a small offer would be used up
    whatever it is like.
    """
    out = np.full((len(wanted), each), -1)
    search_rows(offered, rng.permutation(len(offered)), wanted, worst, out)
    return out


@kernel
def search_rows(offered: Floats, order: Ints, wanted: Floats, worst: float, out: Ints) -> None:
    taken_by, owed, at = np.full(len(offered), -1), np.zeros(len(TOLERANCES)), 0
    for row in range(len(wanted)):
        for slot in range(out.shape[1]):
            least = CLOSE if slot else worst
            for tried in range(min(TRIES, len(offered))):
                # Each search goes on where the last one stopped, which uses the rows evenly.
                at = (at + 1) % len(offered)
                score = mismatch(offered[order[at]], wanted[row], owed)
                if score < least and taken_by[order[at]] != row:
                    least, out[row, slot] = score, order[at]
                if out[row, slot] >= 0 and will_do(least, tried, wanted[row]):
                    break
            if out[row, slot] < 0:
                break
            taken_by[out[row, slot]] = row
            settle(offered[out[row, slot]], wanted[row], owed)
