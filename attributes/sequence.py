"""Measures of DNA, computed on demand for any stretches. N is missing, and breaks a pattern."""

from itertools import product

import numpy as np

from attributes.attribute import Attribute
from attributes.compiler import kernel
from attributes.errors import InputError
from attributes.formats.dna import MASKED, UNKNOWN
from attributes.track import Floats, Ints, Track

IUPAC = {
    "A": "A", "C": "C", "G": "G", "T": "T", "U": "T", "R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC",
    "B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG", "N": "ACGT",
}  # fmt: skip
COMPLEMENTS = str.maketrans("ACGTURYKMBDHV", "TGCAAYRMKVHDB")


def bases_of(attribute: Attribute, chrom: str) -> np.ndarray:
    """One chromosome's codes: `code & 7` is 0 to 3 for A, C, G, T and 4 for N; `code & 8` marks lower case."""
    assert attribute.dna is not None
    track = attribute.on(chrom)
    return (
        attribute.dna[int(track.values[0]) : int(track.values[0]) + track.ends[0]] if track.rows else attribute.dna[:0]
    )


def words(length: int) -> list[str]:
    return ["".join(letters) for letters in product("ACGT", repeat=length)]


def opposite(pattern: str) -> str:
    """The reverse complement."""
    return pattern.translate(COMPLEMENTS)[::-1]


def column_names(attribute: Attribute) -> list[str]:
    kind, _, length = (attribute.measure or "gc").partition(":")
    return [f"{attribute.name} {word}" for word in words(int(length))] if kind == "kmers" else [attribute.name]


def require_single(attribute: Attribute) -> None:
    if len(column_names(attribute)) > 1:
        raise InputError(
            f"{attribute.name} is a group of k-mers, which serves as features of a regression. Here, choose one "
            "with measure=pattern:CG, or measure=gc."
        )


def measure(attribute: Attribute, pieces: Track, starts: Ints, ends: Ints) -> Floats:
    """Shape (stretches, columns). A piece's value is the offset from a place on the axis to its base in `dna`."""
    kind, _, detail = (attribute.measure or "gc").partition(":")
    assert attribute.dna is not None
    with np.errstate(divide="ignore", invalid="ignore"):
        if kind == "kmers":
            counts = count_words(attribute.dna, pieces, starts, ends, int(detail))
            counts /= counts.sum(1, keepdims=True)
            return counts
        pattern = {"pattern": detail, "cpg_oe": "CG"}.get(kind, "N")
        allowed = np.zeros(2 * MASKED, np.int64)
        for place, letter in enumerate(pattern):
            for code in map("ACGT".index, IUPAC[letter]):
                allowed[[code, code + MASKED]] |= 1 << place
        known, c, g, masked, places, matches = count_bases(attribute.dna, pieces, starts, ends, allowed, len(pattern)).T
        ratio = {"gc": (c + g, known), "repeats": (masked, known), "cpg_oe": (matches * known, c * g)}
        return np.divide(*ratio.get(kind, (matches, places)))[:, None]


@kernel
def count_bases(dna: np.ndarray, pieces: Track, starts: Ints, ends: Ints, allowed: Ints, length: int) -> Floats:
    """Per stretch: known bases, C, G, lower case, places where the pattern fits, and its forward-strand matches."""
    out = np.zeros((len(starts), 6))
    for k in range(len(starts)):
        known = c = g = masked = places = matches = 0
        i = int(np.searchsorted(pieces.ends, starts[k], side="right"))
        while i < len(pieces.starts) and pieces.starts[i] < ends[k]:
            offset, run, state = int(pieces.values[i]), 0, 0
            for code in dna[max(pieces.starts[i], starts[k]) + offset : min(pieces.ends[i], ends[k]) + offset]:
                is_known = (code & UNKNOWN) == 0
                run = run + 1 if is_known else 0
                # Bit j of the state says that the pattern's first j + 1 letters end here.
                state = (state << 1 | 1) & int(allowed[code])
                known += is_known
                c += (code & 7) == 1
                g += (code & 7) == 2
                masked += is_known and code >= MASKED
                places += run >= length
                matches += state >> (length - 1) & 1
            i += 1
        out[k] = (known, c, g, masked, places, matches)
    return out


@kernel
def count_words(dna: np.ndarray, pieces: Track, starts: Ints, ends: Ints, length: int) -> Floats:
    out = np.zeros((len(starts), 4**length))
    for k in range(len(starts)):
        i = int(np.searchsorted(pieces.ends, starts[k], side="right"))
        while i < len(pieces.starts) and pieces.starts[i] < ends[k]:
            offset, run, word = int(pieces.values[i]), 0, 0
            for code in dna[max(pieces.starts[i], starts[k]) + offset : min(pieces.ends[i], ends[k]) + offset]:
                run = 0 if code & UNKNOWN else run + 1
                word = (word << 2 | code & 3) & (out.shape[1] - 1)
                if run >= length:
                    out[k, word] += 1
            i += 1
    return out


@kernel
def unknown_runs(dna: np.ndarray, pieces: Track, shortest: int) -> Track:
    """The runs of N that have at least this length. Only every `shortest`-th base is looked at until one is an N."""
    starts, ends = [], []
    for i in range(len(pieces.starts)):
        offset, at = int(pieces.values[i]), pieces.starts[i]
        while at < pieces.ends[i]:
            first = stop = at
            if dna[at + offset] & UNKNOWN:
                while first > pieces.starts[i] and dna[first - 1 + offset] & UNKNOWN:
                    first -= 1
                while stop < pieces.ends[i] and dna[stop + offset] & UNKNOWN:
                    stop += 1
            if stop - first >= shortest:
                starts.append(first)
                ends.append(stop)
            at = stop + shortest
    return Track(np.array(starts, np.int64), np.array(ends, np.int64), np.ones(len(starts)))
