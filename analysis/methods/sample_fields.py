"""What the tracks' fields say of how they belong together."""

from attributes.attribute import Attribute
from attributes.errors import InputError

CONTROL_MARKS = ("input", "igg", "wce")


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
