"""Which tracks can be compared with each other, and so which model suits them."""

from dataclasses import replace

import numpy as np

from analysis.methods.differences.facts import Assay
from analysis.methods.sample_fields import mark_of
from attributes.attribute import Attribute
from attributes.meaning import CHOSEN, Meaning, are_runs, are_whole, sampled, sampled_lengths

LEAST_REGION = 100
LEAST_LOGARITHMS, HIGHEST_LOGARITHM = 30, 32
LEAST_GROWTH = 0.25
"""Of the noise, as a power of the level. Counts have a half by Poisson's law alone, and logarithms about none."""

ASSAY_WORDS: dict[Assay, str] = {
    "reads": "reads",
    "table": "counts in regions",
    "coverage": "coverage",
    "signed": "a signal with negative values or on a log scale",
    "methylation": "methylation",
}


def assay_of(track: Attribute) -> Assay | None:
    """None for what has no level to compare: peaks, states and DNA."""
    if track.kind != "signal" or (track.is_set and not track.fragments and track.type != "counts"):
        return None
    if track.type == "methylation":
        return "methylation"
    if track.fragments:
        return "reads"
    if track.type == "counts":
        return "table"
    return "signed" if track.type == "signal" and track.has_negatives else "coverage"


def shared_assay(tracks: list[Attribute]) -> Assay | None:
    """None if they are of mixed types."""
    assays = {assay_of(track) for track in tracks}
    if assays <= {"table", "coverage"}:
        # The numbers do not tell which of the two they are, but the rows do.
        if are_counted_regions(tracks):
            return "signed" if are_logarithms(tracks) else "table"
        # Counts in bins are a table if they are the columns of one file, or if the user or the format says so.
        is_one_file = assays == {"table"} and tracks[0].checksum and len({track.checksum for track in tracks}) == 1
        is_stated = any(track.type == "counts" and track.meaning.origin != "values" for track in tracks)
        if not (is_one_file or is_stated) or any(map(is_cut_up, tracks)):
            return "coverage"
    if assays == {"signed", "coverage"}:  # One replicate of a log ratio may happen to lack negative values.
        return "signed"
    return assays.pop() if len(assays) == 1 else None


def are_counted_regions(tracks: list[Attribute]) -> bool:
    """Whether all have the same rows, which are wide and mostly apart, as peaks are and bins are not."""
    starts, ends, _ = tracks[0].track
    if not all(np.array_equal(starts, track.track.starts) for track in tracks[1:]):
        return False
    are_apart = 4 * np.count_nonzero(starts[1:] > ends[:-1]) >= len(starts) - 1
    return bool(are_apart and np.median(ends - starts) >= LEAST_REGION)


def is_cut_up(track: Attribute) -> bool:
    """Whether the rows are the slivers in which no sample's coverage changes, and no regions that were counted."""
    return are_runs(track.track) and bool(np.median(sampled_lengths(track.track)) < LEAST_REGION)


def are_logarithms(tracks: list[Attribute]) -> bool:
    """Whether a table's noise plainly fails to grow with its level, over all rows or the stronger half."""
    values = np.column_stack([sampled(track.track.values) for track in tracks])
    values = values[(values.min(1) > 0) & (np.ptp(values, axis=1) > 0)]
    if len(values) < LEAST_LOGARITHMS or values.max() > HIGHEST_LOGARITHM or are_whole(values.ravel()):
        return False
    levels, noise = np.log([values.mean(1), values.std(1)])

    def is_even(rows: np.ndarray) -> bool:
        if not np.ptp(levels[rows]) > 1e-6:
            return False
        (slope, _), covariance = np.polyfit(levels[rows], noise[rows], 1, cov=True)
        return bool(slope + 3 * np.sqrt(covariance[0, 0]) < LEAST_GROWTH)

    return is_even(levels >= levels.min()) or is_even(levels >= np.median(levels))


def distinct_marks(tracks: list[Attribute]) -> list[str]:
    if all(track.type == "methylation" for track in tracks):
        return []  # WGBS and RRBS are written where marks are, and measure the same thing.
    return list({mark.casefold(): mark for mark in map(mark_of, tracks) if mark}.values())


def with_zeros(tracks: list[Attribute]) -> list[Attribute]:
    """Coverage tracks, with zeros in the gaps of those that hold no zero, unless all have the same gaps."""
    if len({track.bases for track in tracks}) == 1:
        return tracks
    reason = "it has no zero, and no rows where other samples have some"
    return [
        replace(track, gaps="zero", gaps_reason=reason, meaning=Meaning("coverage", None, reason))
        if track.gaps == "missing" and track.gaps_reason != CHOSEN and track.track.values.all()
        else track
        for track in tracks
    ]
