"""What a signal's numbers measure: by its format, by the user's word, or by the look of its values."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from attributes import mapped
from attributes.errors import InputError
from attributes.options import SignalType
from attributes.track import Floats, Ints, Track

POINT = 2
"""The widest row that is a single site: a CpG with both its strands."""
WHOLE: dict[str | None, float] = {"fraction": 1, "percent": 100}
"""Full methylation in each of its units."""
NO_READS = -1
"""What several programs write for a site that they could not measure."""
LEAST_HUMP = 10
"""Fewer sites with high values may be outliers."""
Scale = Literal["fraction", "percent"]
Origin = Literal["format", "values", "user"]


@dataclass(frozen=True)
class Meaning:
    type: SignalType
    unit: str | None
    reason: str
    origin: Origin = "format"

    def averaged(self) -> "Meaning":
        """Of a mean of such values. A mean of counts is no count."""
        return replace(self, type="coverage") if self.type == "counts" else self

    @property
    def words(self) -> str:
        return f"{self.type} ({self.unit})" if self.unit else self.type


UNKNOWN = Meaning("signal", None, "nothing shows more than that these are numbers", "values")
PEAKS = Meaning("signal", None, "the values are the scores of peaks")
CHOSEN = "you chose that"


def sampled(array: np.ndarray) -> np.ndarray:
    """At most 100,000 items, evenly spread."""
    sample = array[:: len(array) // 100_000 + 1].copy()
    mapped.drop_pages(array)  # That has touched every page of a mapped one.
    return sample


def sampled_values(track: Track) -> Floats:
    """Without the missing ones."""
    values = sampled(track.values)
    return values[~np.isnan(values)]


def sampled_lengths(track: Track) -> Ints:
    return sampled(track.ends) - sampled(track.starts)


def are_sites(track: Track) -> bool:
    return track.rows > 0 and bool(np.mean(sampled_lengths(track) <= POINT) >= 0.95)


def share_adjacent(track: Track) -> float:
    """Of the rows, those that begin where the one before ends."""
    step = track.rows // 100_000 + 1
    adjacent = track.starts[1::step] == track.ends[:-1:step]
    return np.count_nonzero(adjacent) / max(len(adjacent), 1)


def are_runs(track: Track) -> bool:
    """Whether the rows adjoin and are no equal bins, as where `bedtools unionbedg` has cut up coverage."""
    lengths = sampled_lengths(track)
    return share_adjacent(track) > 0.5 and bool(np.mean(lengths > np.median(lengths)) > 0.01)


def are_whole(values: Floats) -> bool:
    return not any((part % 1 > 0).any() for part in (values[:1000], values))


def by_values(track: Track, *, zero_gaps: bool, is_table: bool) -> Meaning:
    """The meaning that the numbers suggest. A table's rows are regions of interest; other rows tile the genome."""
    lowest, values = np.fmin.reduce(track.values, initial=np.nan), sampled_values(track)
    if not zero_gaps and (unit := methylation_unit(track)):
        reason = f"the rows are single, separate sites with values from 0 to {WHOLE[unit]}"
        return Meaning("methylation", unit, reason, "values")
    if not lowest >= 0:
        return Meaning("signal", None, "some values are negative", "values") if lowest < 0 else UNKNOWN
    if are_whole(values) and np.fmax.reduce(track.values) <= 1 and not zero_gaps:
        return Meaning("signal", None, "the values are only ones and zeros", "values")
    if is_table and are_whole(values) and not are_sites(track) and not are_runs(track):
        return Meaning("counts", None, "each region has a whole number that is not negative", "values")
    if lowest == 0 or zero_gaps or are_whole(values):
        return Meaning("coverage", None, "the values have a floor at zero, as read coverage has", "values")
    return UNKNOWN


def methylation_unit(track: Track) -> str | None:
    """`fraction` or `percent`, if the rows look like a methylome."""
    if not are_sites(track):
        return None
    # Scores of every base, such as conservation, also lie between 0 and 1. Cytosines are at most half of the bases.
    if share_adjacent(track) > 0.75:
        return None
    values, highest = track.values, np.fmax.reduce(track.values)
    if not highest <= 100 or (values[values < 0] != NO_READS).any():
        return None
    whole = are_whole(values)
    if highest <= 1:
        return "fraction" if highest >= 0.7 and not whole else None
    # Read depth at single sites may pass 70, but only in a tail that thins out. Methylation has a second hump there,
    # which is small on a panel of promoters.
    high = int((values >= 70).sum())
    common = high >= 0.1 * len(values) or high >= max(int((values >= 40).sum()) - high, LEAST_HUMP)
    return "percent" if highest == 100 or (common and not whole) else None


def chosen(type: SignalType, unit: str | None, track: Track, name: str) -> Meaning:
    """The user's word, checked against the numbers."""
    values = track.values
    lowest, highest = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    if unit and type != "methylation":
        raise InputError(f"{name}: unit is for methylation. Remove it, or set type=methylation.")
    if type == "methylation":
        unit = unit or ("percent" if highest > 1 else "fraction")
        if highest > WHOLE[unit] or (values[values < 0] != NO_READS).any():
            raise InputError(
                f"{name} has values from {lowest:g} to {highest:g}, but methylation as a {unit} lies between 0 and "
                f"{WHOLE[unit]}. Check the read options type, unit and column."
            )
    elif type != "signal" and lowest < 0:
        raise InputError(f"{name} has negative values, so it is not {type}. Check the read options type and column.")
    elif type == "counts" and not are_whole(values):
        raise InputError(f"{name} has values that are not whole numbers, so they are not counts. Try type=coverage.")
    return Meaning(type, unit, CHOSEN, "user")
