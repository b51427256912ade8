"""Which track is of which group, and which tracks are controls."""

from dataclasses import dataclass

from analysis.kinds.compare import Params
from analysis.methods.sample_fields import controls_among
from analysis.methods.sample_groups import by_groups, fields_of, group_in
from attributes.attribute import Attribute
from attributes.errors import InputError, listed, shown
from attributes.sample_sheet import field_name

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


def are_public(groups: Groups, params: Params) -> bool:
    """Whether each track's group can be told without its fields, which a share link may hide."""
    said = [group_in(track, list(groups.names)) for track in groups.tracks]
    return said == groups.labels or len(params.groups or ()) > 2


def misnamed(groups: Groups) -> list[str]:
    """The tracks whose own names say that they are of the other group."""
    said = (group_in(track, list(groups.names)) for track in groups.tracks)
    both = zip(groups.tracks, said, groups.labels, strict=True)
    return [track.name for track, own, given in both if own not in ("", given)]
