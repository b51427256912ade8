"""What the tracks' fields say of how they belong together."""

from typing import NamedTuple

import numpy as np

from attributes.attribute import Attribute
from attributes.errors import InputError, shown
from attributes.sample_names import sample_and_mark
from attributes.track import Floats

CONTROL_MARKS = ("input", "igg", "wce")
MATERIAL = ("cell", "cell_type", "cell_line", "biosample", "tissue", "condition", "treatment", "genotype", "group")
"""Fields that say what a sample is of. Tracks of one mark that agree in all of them are replicates."""
SPIKES = ("spike_in", "spikein", "spike")
SPIKE_READS = tuple(spike + end for end in ("", "_reads", "_counts", "_count", "_fragments") for spike in SPIKES)
SPIKE_FACTORS = tuple(spike + "_factor" for spike in SPIKES)


class SpikeIns(NamedTuple):
    sizes: Floats
    """What to divide each sample by."""
    are_reads: bool
    """Reads apply only to unscaled samples. Factors are the user's word on the tracks as they are."""


def mark_of(track: Attribute) -> str:
    """By its field, or else by its name. Empty if neither says."""
    return track.fields.get("mark") or sample_and_mark(track.name)[1]


def plain_mark(name: str) -> str:
    """The well-known mark in a name, such as h3k4me3, or else the name."""
    return (sample_and_mark(name)[1] or name).casefold()


def controls_among(tracks: list[Attribute]) -> list[Attribute]:
    named = {track.fields["control"] for track in tracks if "control" in track.fields}
    found = [
        track for track in tracks if plain_mark(mark_of(track)) in CONTROL_MARKS or {track.name, track.sample} & named
    ]
    return found if len(found) < len(tracks) else []


def controls_of(tracks: list[Attribute]) -> dict[str, list[Attribute]]:
    """The field `control` names a track, or a sample whose tracks are pooled. Peaks have had their control."""
    found = {}
    for track in tracks:
        if (name := track.fields.get("control")) is None:
            continue
        others = [other for other in tracks if "control" not in other.fields]
        named = [other for other in others if other.name == name] or [other for other in others if other.sample == name]
        if len({other.fields.get("mark") for other in named}) > 1 or not (named or track.is_set):
            problem = "several marks" if named else "not among them"
            raise InputError(
                f"tracks: the control of {track.name} is {name}, which is {problem}. Add that track, or correct the "
                "field control."
            )
        found[track.name] = named
    return found


def numbers_in(tracks: list[Attribute], columns: tuple[str, ...]) -> Floats | None:
    column = next((name for name in columns if any(name in track.fields for track in tracks)), None)
    if column is None:
        return None
    numbers = []
    for track in tracks:
        try:
            numbers.append(float(track.fields[column]))
        except (KeyError, ValueError):
            numbers.append(np.nan)
        if not 0 < numbers[-1] < np.inf:
            found = shown(track.fields.get(column, ""))
            raise InputError(f"The {column} of {track.name} is {found}. It must be a plain number above 0.")
    return np.array(numbers)


def has_spike_in(track: Attribute) -> bool:
    return not track.fields.keys().isdisjoint(SPIKE_READS + SPIKE_FACTORS)


def spike_ins(tracks: list[Attribute]) -> SpikeIns | None:
    if (factors := numbers_in(tracks, SPIKE_FACTORS)) is not None:
        return SpikeIns(1 / factors, False)
    if (reads := numbers_in(tracks, SPIKE_READS)) is None:
        return None
    if (reads % 1).any() or reads.max() < 100:
        raise InputError(
            "spike_in holds each sample's spike-in reads, but these look like factors. If the counts are to be "
            "multiplied by them, name the column spike_in_factor."
        )
    return SpikeIns(reads, True)
