"""Which track is of which group, and which tracks are controls."""

import re
from dataclasses import dataclass

from analysis.kinds.compare import Params
from analysis.methods.differences.assays import mark_of
from attributes.attribute import Attribute
from attributes.errors import InputError, counted, listed, shown
from attributes.sample_sheet import field_name

CONTROL_MARKS = ("input", "igg", "wce")
USUAL_COLUMNS = ("condition", "group", "treatment")


@dataclass(frozen=True)
class Groups:
    names: tuple[str, str]
    tracks: list[Attribute]
    """Those of the first group, and then those of the second."""
    in_first: list[bool]
    controls: list[Attribute]
    left_out: list[Attribute]

    @property
    def labels(self) -> list[str]:
        return [self.names[not first] for first in self.in_first]


def fields_of(track: Attribute) -> dict[str, str]:
    return track.fields | ({"sample": track.sample} if track.sample else {})


def column_of(tracks: list[Attribute], column: str, option: str) -> list[str]:
    """Each track's value of a field; empty where it has none."""
    values = [fields_of(track).get(field_name(column), "") for track in tracks]
    if not any(values):
        known = sorted({field for track in tracks for field in fields_of(track)})
        remedy = f"They have {listed(known, 12)}." if known else "Give them a sample sheet, or use groups."
        raise InputError(f"{option}: the samples have no column {shown(column)}. {remedy}")
    return values


def groups_of(tracks: list[Attribute], params: Params) -> Groups:
    controls = [] if len(params.groups or ()) == len(tracks) else controls_among(tracks)
    samples = [track for track in tracks if track not in controls]
    names, labels = by_groups(samples, params.groups) if params.groups else by_contrast(samples, params.contrast)
    first, second = ([track for track, at in zip(samples, labels, strict=True) if at == name] for name in names)
    left_out = [track for track, label in zip(samples, labels, strict=True) if label not in names]
    return Groups(names, first + second, [True] * len(first) + [False] * len(second), controls, left_out)


def controls_among(tracks: list[Attribute]) -> list[Attribute]:
    named = {track.fields["control"] for track in tracks if "control" in track.fields}
    found = [track for track in tracks if mark_of(track).lower() in CONTROL_MARKS or {track.name, track.sample} & named]
    return found if len(found) < len(tracks) else []


def by_contrast(tracks: list[Attribute], contrast: list[str] | None) -> tuple[tuple[str, str], list[str]]:
    if not contrast:
        for column in USUAL_COLUMNS:
            labels = [track.fields.get(column, "") for track in tracks]
            if len(values := list(dict.fromkeys(labels))) == 2 and all(values):
                return (values[0], values[1]), labels
        raise InputError(
            "Say which two groups to compare: with groups, such as KO WT, or with contrast, such as condition KO WT."
        )
    labels = column_of(tracks, contrast[0], "contrast")
    spelt = {label.casefold(): label for label in labels if label}
    if unknown := [name for name in contrast[1:] if name.casefold() not in spelt]:
        raise InputError(
            f"contrast: no sample has the {contrast[0]} {shown(unknown[0])}. They have {listed([*spelt.values()], 12)}"
            + (", which is only one group." if len(spelt) == 1 else ".")
        )
    first, second = (spelt[name.casefold()] for name in contrast[1:])
    if first == second:
        raise InputError(f"contrast: {shown(first)} against itself is only one group. Name two different values.")
    return (first, second), [spelt.get(label.casefold(), "") for label in labels]


def by_groups(tracks: list[Attribute], groups: list[str]) -> tuple[tuple[str, str], list[str]]:
    names = list(dict.fromkeys(groups))
    if len(names) != 2:
        problem = "there is only one group" if len(names) == 1 else f"there are {len(names)} groups"
        raise InputError(f"groups: {problem} ({listed(names)}). A comparison takes exactly two.")
    if len(groups) > 2 and len(groups) != len(tracks):
        raise InputError(
            f"groups: there are {len(groups)} names for {counted(len(tracks), 'track')}. Give one for each track, or "
            "only the two names."
        )
    labels = groups
    if len(groups) == 2:
        labels = by_some_field(tracks, names) or [group_in(track, names) for track in tracks]
        if set(labels) != set(names) and len(tracks) == 2:
            labels = groups
        elif unclear := [track.name for track, label in zip(tracks, labels, strict=True) if not label]:
            raise InputError(
                f"groups: the names and fields of {listed(unclear)} do not say which of {names[0]} and {names[1]} they "
                "are. Give one group for each track, in the tracks' order."
            )
    if empty := [name for name in names if name not in labels]:
        raise InputError(f"groups: no track is of {shown(empty[0])}, so there is only one group.")
    return (names[0], names[1]), labels


def by_some_field(tracks: list[Attribute], names: list[str]) -> list[str] | None:
    """Each track's group, if there is a field whose values are just the two names."""
    spelt = {name.casefold(): name for name in names}
    for field in fields_of(tracks[0]):
        if set(values := [fields_of(track).get(field, "").casefold() for track in tracks]) == set(spelt):
            return [spelt[value] for value in values]
    return None


def group_in(track: Attribute, names: list[str]) -> str:
    """The one name that is a word of the track's. Of MCF7 and MCF7r, the longer."""
    found = [name for name in names if re.search(rf"(?<![a-z]){re.escape(name)}(?![a-z])", track.name, re.I)]
    if len(found) == 2 and min(found, key=len).casefold() in max(found, key=len).casefold():
        return max(found, key=len)
    return found[0] if len(found) == 1 else ""


def misnamed(groups: Groups) -> list[str]:
    """The tracks whose own names say that they are of the other group."""
    said = (group_in(track, list(groups.names)) for track in groups.tracks)
    both = zip(groups.tracks, said, groups.labels, strict=True)
    return [track.name for track, own, given in both if own not in ("", given)]
