"""A mark's domains, where they cover so much of the genome that the track's mean is no background."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy  # It loads `ndimage` at the first use, which peaks and binary calls do without.
from scipy.special import ndtri

from analysis.methods.sample_fields import CONTROL_MARKS, plain_mark
from attributes.track import Floats, Ints

FOCAL = ("h3k4me", "h3k27ac", "h3k9ac", "ctcf", "rad21", "dnase", "atac")
"""Marks that come in peaks. Two levels in one of them are those of its background, as between compartments."""
BROAD = ("h3k9me", "h3k27me", "h3k36me", "h3k79me", "h4k20me", "h2ak119", "h2aub", "macroh2a", "lamin", "lmn")
"""Marks that come in domains. Of any other, only the user can say which of the two it is."""
EMPTY, DEPLETED = 0.04, 0.4
"""A window lacks DNA if it has so small a share of the track's upper quartile, or of the other tracks' median."""
MOST_UNMAPPABLE, FULL_DNA = 0.15, 0.9
"""Libraries lose unequal shares of their reads in repeats. So gaps that are few must have nearly all their DNA."""
HIGHEST_DNA = 3
"""Beyond so many times its median, a track shows its peaks and not its DNA."""
COPY_SCALE = 200_000
"""Copy number is the DNA over so many bases."""
LONGEST_GAP = 3_000_000
"""A longer stretch at the low level may have lost a copy."""
LEAST_GAPS, LEAST_IN_GAPS, LEAST_IN_DOMAINS = 10, 0.04, 0.2
LEAST_FOLD, LEAST_SEPARATION = 1.7, 3
"""Domains are so many times as high as their gaps, and so many deviations within the two apart, in logs."""
MAJOR_SHARE, MINOR_SEPARATION = 0.45, 4
"""Domains in fewer of the windows need more. Clusters of peaks, as of H3K4me1, are nearly as distinct."""
AMPLE_FOLD = 4
"""Domains that are so many times the background are found, so it is not lowered further."""


class Domains(NamedTuple):
    background: float
    """As a share of the track's mean."""
    gaps: Ints
    """The windows that are surely between the domains."""


def may_be_widespread(mark: str) -> bool:
    plain = plain_mark(mark)
    return plain not in CONTROL_MARKS and not any(focal in plain for focal in FOCAL)


def is_known_broad(mark: str) -> bool:
    return any(broad in plain_mark(mark) for broad in BROAD)


def domains_of(windows: Floats, size: int, dna: Floats | None) -> Domains | None:
    """None unless the track alternates between two distinct levels, and its mean hides the upper one.

    `windows` are its means over windows of `size` bases. Unmappable DNA and lost copies make a low level too, but in
    every track of the sample: `dna` is what the others show, as from `dna_of`.
    """
    if not (windows > 0).any():
        return None
    usable = windows > EMPTY * np.nanquantile(windows, 0.75)
    if dna is not None:
        usable &= np.roll(dna, 1) + np.roll(dna, -1) > 2 * DEPLETED
    if len(places := np.flatnonzero(usable)) < 4 * LEAST_GAPS:
        return None
    values, shown = windows[places], np.ones(len(places)) if dna is None else dna[places]
    # Copy number blurs the two levels unless it is divided out. That brings in the other tracks' own waves, so it is
    # a second try, for a mark on about half of the genome or more.
    copies = scipy.ndimage.uniform_filter1d(shown, max(COPY_SCALE // size, 1)).clip(DEPLETED)
    for logs, least_share in ((np.log(values), LEAST_IN_DOMAINS), (np.log(values / copies), MAJOR_SHARE)):
        if not (found := two_levels(logs, size, least_share)):
            continue
        low, high = found
        in_gaps = np.clip(floor_of(shown[low]) / max(floor_of(shown[high]), EMPTY), EMPTY, 1)
        if len(low) < MOST_UNMAPPABLE * len(places) and in_gaps < FULL_DNA:
            return None
        bottom = np.median(values[low]) / in_gaps
        background = max(bottom, values[high].mean() / AMPLE_FOLD) / np.nanmean(windows)
        if np.median(values[high]) >= LEAST_FOLD * bottom and background < 1:
            return Domains(float(background), places[low])
    return None


def two_levels(logs: Floats, size: int, least_share: float) -> tuple[Ints, Ints] | None:
    """The windows that are surely in gaps and in domains, if there are enough of both and their levels are distinct.

    A window is classed by its two neighbours, so that its own noise makes no levels.
    """
    is_high = logs > best_split(logs)
    sure = np.flatnonzero(is_high[:-2] == is_high[2:]) + 1
    is_high = is_high[sure - 1]
    gaps = np.cumsum(is_high)[~is_high]
    is_short = np.bincount(gaps)[gaps] * size <= LONGEST_GAP
    low, high = sure[~is_high][is_short], sure[is_high]
    is_ample = len(low) >= LEAST_IN_GAPS * len(sure) and len(high) >= least_share * len(sure)
    if not is_ample or len(np.unique(gaps[is_short])) < LEAST_GAPS:
        return None
    lower, medians, upper = np.transpose([np.quantile(logs[some], [0.25, 0.5, 0.75]) for some in (low, high)])
    deviation = np.sqrt(np.mean((upper - lower) ** 2)) / (2 * ndtri(0.75))
    least = LEAST_SEPARATION if len(high) >= MAJOR_SHARE * len(sure) else MINOR_SEPARATION
    return (low, high) if medians[1] - medians[0] >= least * deviation else None


def floor_of(values: Floats) -> float:
    """The mean of the lower half, which peaks do not raise."""
    return float(np.sort(values)[: len(values) // 2 + 1].mean())


def best_split(values: Floats) -> float:
    """The value that leaves the least variance within the two sides (Otsu), of a thousand quantiles."""
    ordered = np.sort(values)[(np.linspace(0.01, 0.99, 1_000) * len(values)).astype(np.int64)]
    below = np.arange(1, len(ordered))
    best = np.argmax(np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * below[::-1]))
    return float(ordered[best : best + 2].mean())


def dna_of(tracks: dict[str, Floats], control: Floats | None) -> Callable[[str], Floats | None]:
    """For a mark: the DNA that the control shows in each window, or else the other marks, with 1 as usual.

    None if no such track has reads in most of its windows.
    """

    def scaled(windows: Floats | None) -> Floats | None:
        if windows is None or not (windows > 0).any() or (usual := np.nanmedian(windows)) <= 0:
            return None
        return np.nan_to_num(windows / usual).clip(0, HIGHEST_DNA)

    if (by_control := scaled(control)) is not None:
        return lambda _: by_control
    shown = {mark: dna for mark, windows in tracks.items() if (dna := scaled(windows)) is not None}
    total = np.sum(list(shown.values()), axis=0)
    return lambda mark: (total - shown.get(mark, 0)) / others if (others := len(shown) - (mark in shown)) else None
