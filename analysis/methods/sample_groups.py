"""Which of two named groups each track is of."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from attributes.attribute import Attribute
from attributes.errors import InputError, counted, listed, shown

REPLICATE = r"(([-_. ]|(?<!\d))((rep|r)[-_ ]?\d+|[-_ ]?0?\d))?"
"""What may follow a group's name in that of its replicate."""
NUMBER = r"[-_. ]?(\d{1,4}(?!\d)(?:\.\d+)?(?:(?:h|hrs?|min|d|days?|[nuµμm][mg]|gy)(?![a-z]))?)([-_. ](?:rep|r)?\d)?"
"""After a group's name: a replicate's number, a dose or a time; and any further number."""


def fields_of(track: Attribute) -> dict[str, str]:
    return track.fields | ({"sample": track.sample} if track.sample else {})


def by_groups(tracks: list[Attribute], groups: list[str]) -> tuple[tuple[str, str], list[str]]:
    names = list(dict.fromkeys(groups))
    if len(names) != 2:
        problem = "there is only one group" if len(names) == 1 else f"there are {len(names)} groups"
        raise InputError(f"groups: {problem} ({listed(names)}). A comparison takes exactly two.")
    if len(groups) > 2 and len(groups) != len(tracks):
        raise InputError(
            f"groups: there are {len(groups)} names for {counted(len(tracks), 'track')} "
            f"({listed([track.name for track in tracks], 8)}). Give one for each track, or only the two names."
        )
    labels = groups
    if len(groups) == 2:
        stated = by_some_field(tracks, names)
        labels = stated or [group_in(track, names) for track in tracks]
        if set(labels) != set(names) and len(tracks) == 2:
            if not any(labels):  # The dot in H3K4me3.0h is no decimal point.
                labels = [group_in(replace(track, name=track.name.replace(".", "_")), names) for track in tracks]
            # In the order given, unless the names that do say are the other way round.
            is_turned = labels[0] != labels[1] and (labels[0] == names[1] or labels[1] == names[0])
            labels = names[::-1] if is_turned else names
        elif unclear := [track.name for track, label in zip(tracks, labels, strict=True) if not label]:
            raise InputError(
                f"groups: the names and fields of {listed(unclear)} do not say which of {names[0]} and {names[1]} they "
                "are. Give one group for each track, in the tracks' order."
            )
        elif not stated:
            require_replicates(tracks, labels)
    if empty := [name for name in names if name not in labels]:
        raise InputError(f"groups: no track is of {shown(empty[0])}, so there is only one group.")
    return (names[0], names[1]), labels


def by_some_field(tracks: list[Attribute], names: list[str]) -> list[str] | None:
    """Each track's group, if there is a field whose values are just the two names."""
    spelt = {name.casefold(): name for name in names}
    columns = {field: [fields_of(track).get(field, "") for track in tracks] for field in fields_of(tracks[0])}
    having = {field: values for field, values in columns.items() if set(map(str.casefold, values)) >= set(spelt)}
    for values in having.values():
        if all(value.casefold() in spelt for value in values):
            return [spelt[value.casefold()] for value in values]
    # By their names alone, the samples of KO_rescue would pass for KO.
    by_name = [group_in(track, names) for track in tracks]
    for field, values in having.items():
        others = [value for value in dict.fromkeys(values) if value and not is_numbered(value, names)]
        agrees = all(spelt.get(value.casefold(), own) == own for value, own in zip(values, by_name, strict=True))
        if others and (agrees or any(re.search(as_word(name), value, re.I) for name in names for value in others)):
            raise InputError(
                f"groups: the {field} of some tracks is neither {names[0]} nor {names[1]}, but {listed(others)}. Leave "
                "those out, or give one group for each track."
            )
    return None


def require_replicates(tracks: list[Attribute], labels: list[str]) -> None:
    """Refuse a group whose names or fields may be those of several doses or times, such as Dex, Dex_5 and Dex_50."""
    texts: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for track, label in zip(tracks, labels, strict=True):
        for field, text in [("name", track.name), *fields_of(track).items()]:
            if field != "control" and re.search(as_word(label), text, re.I):
                texts[field][label].append(text)
    for groups in texts.values():
        numbers = {name: [number_after(name, text) for text in own] for name, own in groups.items()}
        for name, own in numbers.items():
            if not are_replicates(own, [number for other in numbers if other != name for number, _ in numbers[other]]):
                raise InputError(
                    f"groups: {listed(list(dict.fromkeys(groups[name])))} may be doses or times, and not replicates of "
                    f"{name}. Leave some out, or give one group for each track."
                )


def number_after(name: str, text: str) -> tuple[str, bool]:
    """The number that follows a name, if any, and whether another follows that."""
    match = re.search(as_word(name) + NUMBER, text, re.I)
    return (match[1].casefold(), bool(match[2])) if match else ("", False)


def are_replicates(found: list[tuple[str, bool]], of_others: list[str]) -> bool:
    """Whether a group's `number_after`s are all the same, or count its samples, alone or with the other group's."""
    written = [number for number, _ in found]
    if len(set(written)) == 1:
        return True
    if len({goes_on for _, goes_on in found}) > 1 or not all(number.isdecimal() for number in written if number):
        return False
    own, others = ({int(number) for number in part if number.isdecimal()} for part in (written, of_others))
    if "" in written:  # The first may go without its 1.
        return own == set(range(2, len(written) + 1))
    return is_run(own) or (own.isdisjoint(others) and is_run(own | others))


def is_run(numbers: set[int]) -> bool:
    """Consecutive, or counted from 1 with a few dropped."""
    first, last, count = min(numbers), max(numbers), len(numbers)
    return first > 0 and (last - first < count or last - count <= max(1, count // 3))


def is_numbered(value: str, names: Iterable[str]) -> bool:
    """Whether it is one of the names, at most with a replicate's number. The 100 of Dex_100 is a dose."""
    return any(re.fullmatch(re.escape(name) + REPLICATE, value, re.I) for name in names)


def group_in(track: Attribute, names: list[str]) -> str:
    """The one name that is a word of the track's. Of MCF7 and MCF7r, the longer."""
    found = [name for name in names if re.search(as_word(name), track.name, re.I)]
    if len(found) == 2 and min(found, key=len).casefold() in max(found, key=len).casefold():
        return max(found, key=len)
    return found[0] if len(found) == 1 else ""


def as_word(name: str) -> str:
    """A pattern for a name that no letter continues, nor a digit its number: KO is in KO1, but 2h is not in 12h."""
    before = r"(?<![a-z\d])(?<!\d\.)" if name[:1].isdigit() else "(?<![a-z])"
    after = r"(?![a-z\d])" if name[-1:].isdigit() else "(?![a-z])"
    return before + re.escape(name) + after
