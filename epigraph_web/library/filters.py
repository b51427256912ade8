"""Which tracks the library's list shows, and in what order. All of it is in the address."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from django.utils.html import format_html_join

from attributes.options import FIELD
from attributes.sorting import by_numbers
from epigraph_web.library.catalogue import Listed, words_in

NOT_SET = "(not set)"
MOST_CHOICES = 300
"""In one filter's menu. The search finds the rarer values."""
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


def counts_of(key: str, tracks: list[Listed]) -> Counter[str]:
    """How many tracks each of a filter's values would leave."""
    if key == "project":
        return Counter(project for track in tracks for project in track.projects or (NOT_SET,))
    return Counter({value or NOT_SET: count for value, count in Counter(map(reader_of(key), tracks)).items()})


def having(key: str, wanted: str, tracks: list[Listed]) -> list[Listed]:
    if key == "project":
        return [track for track in tracks if wanted in (track.projects or (NOT_SET,))]
    value_of = reader_of(key)
    return [track for track in tracks if (value_of(track) or NOT_SET) == wanted]


def field_keys(tracks: list[Listed]) -> list[str]:
    names = {name for track in tracks for name in track.fields}
    return [FIELD + name for name in sorted(names, key=lambda name: (name != "sample", name))]


def chosen_in(query: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in query.items() if value and (key in TITLES or key.startswith(FIELD))}


def searched(tracks: list[Listed], query: Mapping[str, str]) -> list[Listed]:
    words, simulated = words_in(query.get("search", "")), "simulated" in query
    return [track for track in tracks if track.simulated == simulated and (not words or track.has_words(words))]


def narrowed(tracks: list[Listed], chosen: dict[str, str]) -> list[Listed]:
    for key, wanted in chosen.items():
        tracks = having(key, wanted, tracks)
    return tracks


def in_order(tracks: list[Listed], sort: str) -> list[Listed]:
    """By a column, backwards if a minus comes first."""
    value_of = reader_of(sort.removeprefix("-"))
    return sorted(tracks, key=lambda track: by_numbers(value_of(track))[0], reverse=sort.startswith("-"))


def menus(tracks: list[Listed], chosen: dict[str, str], projects: dict[str, str]) -> list[Menu]:
    """Those that are in use, or could narrow the list. Each counts among the tracks that the other filters leave."""
    shown, found = narrowed(tracks, chosen), []
    for key in dict.fromkeys([*TITLES, *field_keys(shown), *chosen]):
        among = narrowed(tracks, {other: chosen[other] for other in chosen.keys() - {key}}) if key in chosen else shown
        counts = counts_of(key, among)
        if len(counts) < 2 and key not in chosen:
            continue
        values = {value for value, _ in counts.most_common(MOST_CHOICES)} | {chosen.get(key, "")}
        labels = projects if key == "project" else {}
        choices = [(value, labels.get(value, value), counts[value]) for value in values if value]
        choices.sort(key=lambda choice: (choice[0] == NOT_SET, by_numbers(choice[1])))
        found.append(Menu(key, title_of(key), chosen.get(key, ""), choices, max(len(counts) - len(choices), 0)))
    return found
