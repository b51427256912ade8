"""Labels for pickers, of which no two look the same."""

from collections import Counter, defaultdict
from collections.abc import Callable


def as_seen(label: str) -> str:
    """A browser collapses spaces."""
    return " ".join(label.split())


def root_of(name: str) -> str:
    """Labels add to a name after a bracket or a dot, so only names of one root can get the same label."""
    return as_seen(name.partition("(")[0].partition("·")[0])


def told_apart(labels: dict[str, str], details_of: Callable[[str], list[str]]) -> dict[str, str]:
    """By id. Where labels are alike, each gains the first details in which they differ, and at worst its id.

    `details_of` gives every id as many details, the most telling first.
    """
    labels = dict(labels)
    groups = [keys for keys in grouped(list(labels), lambda key: as_seen(labels[key])) if len(keys) > 1]
    details = {key: details_of(key) for keys in groups for key in keys}

    def split(keys: list[str], place: int) -> None:
        if len(keys) == 1 or place == len(details[keys[0]]):
            return
        parts = grouped(keys, lambda key: details[key][place])
        for key in keys if len(parts) > 1 else ():
            labels[key] += f" · {details[key][place]}" if details[key][place] else ""
        for part in parts:
            split(part, place + 1)

    for keys in groups:
        split(keys, 0)
    if not groups:
        return labels
    uses = Counter(map(as_seen, labels.values()))
    return {key: label if uses[as_seen(label)] == 1 else f"{label} · {key[:8]}" for key, label in labels.items()}


def grouped(keys: list[str], value_of: Callable[[str], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for key in keys:
        groups[value_of(key)].append(key)
    return list(groups.values())
