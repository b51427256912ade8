"""Which tracks the library's list shows, and in what order. All of it is in the address."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.html import format_html_join

from attributes.options import FIELD
from epigraph_web.library.catalogue import Listed

NOT_SET = "(not set)"
MOST_CHOICES = 300
"""In one filter's menu. The search finds the rarer values."""
MOST_WORDS = 20
TITLES = {
    "project": "Project",
    "type": "Type",
    "gaps": "Gaps are",
    "genome": "Genome",
    "state": "Status",
    "whose": "Whose",
}
READERS: dict[str, Callable[[Listed], str]] = {
    "name": lambda track: track.name,
    "type": lambda track: track.type or track.kind,
    "gaps": lambda track: track.gaps,
    "genome": lambda track: track.genome,
    "state": lambda track: track.state,
    "whose": lambda track: "mine" if track.is_own else "other users’",
    "added": lambda track: track.added,
}


@dataclass
class Menu:
    """One filter, with a value, a label and a number of tracks for each choice."""

    key: str
    title: str
    chosen: str
    choices: list[tuple[str, str, int]]
    omitted: int

    @property
    def options(self) -> str:
        """A template would take several times as long over hundreds of them."""
        rows = (
            (value, " selected" if value == self.chosen else "", label, f"{n:,}") for value, label, n in self.choices
        )
        return format_html_join("", '<option value="{}"{}>{} ({})</option>', rows)


def title_of(key: str) -> str:
    return TITLES.get(key) or key.removeprefix(FIELD).replace("_", " ").capitalize()


def reader_of(key: str) -> Callable[[Listed], str]:
    field = key.removeprefix(FIELD)
    return READERS.get(key) or (lambda track: track.fields.get(field, ""))


def values_of(key: str, tracks: list[Listed]) -> list[Any]:
    """For each track, all the values under which this filter finds it."""
    if key == "project":
        return [track.projects or (NOT_SET,) for track in tracks]
    return [(value or NOT_SET,) for value in map(reader_of(key), tracks)]


def field_keys(tracks: list[Listed]) -> list[str]:
    names = {name for track in tracks for name in track.fields}
    return [FIELD + name for name in sorted(names, key=lambda name: (name != "sample", name))]


def chosen_in(query: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in query.items() if value and (key in TITLES or key.startswith(FIELD))}


def matching(tracks: list[Listed], query: Mapping[str, str]) -> list[Listed]:
    tracks = [track for track in tracks if track.simulated == ("simulated" in query)]
    for key, wanted in chosen_in(query).items():
        tracks = [track for track, values in zip(tracks, values_of(key, tracks), strict=True) if wanted in values]
    words = query.get("search", "").casefold().split()[:MOST_WORDS]
    return [track for track in tracks if has_words(track, words)] if words else tracks


def has_words(track: Listed, words: list[str]) -> bool:
    """A field's name is left out, or "sample" would find every track that has one."""
    about = [track.name, track.file, track.kind, track.type, track.genome, *track.fields.values()]
    text = " ".join([*about, *track.projects.values()]).casefold()
    return all(word in text for word in words)


def in_order(tracks: list[Listed], sort: str) -> list[Listed]:
    """By a column, backwards if a minus comes first."""
    value_of = reader_of(sort.removeprefix("-"))
    return sorted(tracks, key=lambda track: value_of(track).casefold(), reverse=sort.startswith("-"))


def menus(tracks: list[Listed], query: Mapping[str, str], projects: dict[str, str]) -> list[Menu]:
    """Those that are in use, or could narrow the list. Each counts among the tracks that the other filters leave."""
    chosen, shown, found = chosen_in(query), matching(tracks, query), []
    for key in dict.fromkeys([*TITLES, *field_keys(shown), *chosen]):
        among = matching(tracks, {**query, key: ""}) if key in chosen else shown
        counts = Counter(value for values in values_of(key, among) for value in values)
        if len(counts) < 2 and key not in chosen:
            continue
        values = {value for value, _ in counts.most_common(MOST_CHOICES)} | {chosen.get(key, "")}
        labels = projects if key == "project" else {}
        choices = [(value, labels.get(value, value), counts[value]) for value in values if value]
        choices.sort(key=lambda choice: (choice[0] == NOT_SET, choice[1].casefold()))
        found.append(Menu(key, title_of(key), chosen.get(key, ""), choices, max(len(counts) - len(choices), 0)))
    return found
