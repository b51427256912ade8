"""The little that lists and pickers need of every track that a user sees. Whole entries would cost ten times more."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import TextField, Value
from django.db.models.functions import Cast, Coalesce
from pydantic_core import from_json

from epigraph_web.labels import root_of, told_apart
from epigraph_web.library.models import Entry, Upload, fields_in, fits, state_of
from epigraph_web.projects.models import Project, project_labels

MOST_WORDS = 20


@dataclass(slots=True)
class Listed:
    id: str
    name: str
    added: str
    is_own: bool
    status: str | None
    """That of its latest reading. Only its owner is told."""
    measure: str
    fields: dict[str, str]
    """With the sample as the first."""
    projects: dict[str, str]
    """Their labels, by id."""
    labels: "Labels"
    simulated: bool
    offered: bool
    borrowed: bool
    type: str
    gaps: str
    kind: str
    """Empty until it is read, as are the type, gaps and genome."""
    genome: str
    file: str
    undecided: bool
    can_be_states: bool
    rows: int | None

    def fits(self, role: str) -> bool:
        return fits(role, self.kind, undecided=self.undecided, can_be_states=self.can_be_states)

    @property
    def state(self) -> str:
        return state_of(self.status, is_read=bool(self.kind), undecided=self.undecided)

    @property
    def reading_failed(self) -> bool:
        """Whether a new reading failed, so that the earlier one is still in use."""
        return bool(self.kind) and self.status == "failed"

    @property
    def described(self) -> str:
        sample = self.fields.get("sample", "")
        genome = "simulated" if self.simulated else self.genome
        details = [self.type or self.kind, self.measure, "" if sample in self.name else sample, genome]
        return f"{self.name} ({', '.join(filter(None, details))})" if any(details) else self.name

    @property
    def label(self) -> str:
        """Unlike that of any other track that this user sees."""
        return self.labels.of(self)

    @property
    def distinction(self) -> str:
        """What a short label adds to the name."""
        return self.label.removeprefix(self.name)

    def has_words(self, words: list[str]) -> bool:
        """Whether a search finds it."""
        about = [
            self.name,
            self.file,
            self.kind,
            self.type,
            self.measure,
            "simulated" if self.simulated else self.genome,
        ]
        text = " ".join([*about, *self.fields, *self.fields.values(), *self.projects.values()]).casefold()
        return all(word in text for word in words) and self.has_numbers(words)

    def has_numbers(self, words: list[str]) -> bool:
        """A number after a numbered field's name is its value: "replicate 2" is not met by the 2 of H3K27ac."""
        asked = {name: word for name, word in pairwise(words) if word.isdecimal()}
        return not asked or all(
            value.lstrip("0") == asked[name.casefold()].lstrip("0")
            for name, value in self.fields.items()
            if name.casefold() in asked and value.isdecimal()
        )


def words_in(search: str) -> list[str]:
    """Without the signs that labels add, so that a label can be typed as it is shown."""
    return re.findall(r"[^\s(),·=]+", search.casefold())[:MOST_WORDS]


class Labels:
    """A page shows few of thousands of tracks, so a label is worked out when it is first asked for."""

    def __init__(self, tracks: list[Listed], *, short: bool) -> None:
        self.tracks, self.short = tracks, short
        self.known: dict[str, str] = {}

    @cached_property
    def by_root(self) -> dict[str, list[Listed]]:
        groups = defaultdict(list)
        for track in self.tracks:
            groups[root_of(track.name)].append(track)
        return groups

    def of(self, track: Listed) -> str:
        if track.id not in self.known:
            alike = self.by_root[root_of(track.name)]
            self.known |= distinct(alike, {each.id: each.name if self.short else each.described for each in alike})
        return self.known[track.id]


def catalogue(user: User, *, ready: bool = False, short: bool = False) -> list[Listed]:
    """By name, the simulated ones last. With `ready`, only those that can be used.

    A `short` label is just the name, unless another track has that too.
    """
    tracks, own_id = list[Listed](), user.pk
    projects, labels = projects_by_track(user), Labels(tracks, short=short)
    texts = [as_text(column) for column in ("id", "created", "overrides")]
    # In the order of the last fields of `Listed`.
    plain: list[Any] = ["simulated", "offered", "borrowed", "type", "gaps"]
    plain += [Coalesce(column, Value("")) for column in ("version__kind", "version__genome", "upload__name")]
    plain += ["version__undecided", "version__can_be_states", "version__rows"]
    rows = Entry.objects.visible_to(user).order_by().values_list(*texts, "name", "owner", "job__status", *plain)
    for key, added, overrides, name, owner, status, *rest in rows:
        is_own, key, given = owner == own_id, with_dashes(key), from_json(overrides)
        about = (is_own, status if is_own else None, given.get("measure", ""), fields_in(given), projects.get(key, {}))
        tracks.append(Listed(key, name, added, *about, labels, *rest))
    tracks.sort(key=lambda track: (track.simulated, track.name.lower(), track.added))
    return [track for track in tracks if track.kind or not ready]


def short_labels(user: User, entries: Iterable[Entry]) -> dict[Entry, str]:
    tracks = {track.id: track for track in catalogue(user, short=True)}
    return {entry: tracks[key].label if (key := str(entry.id)) in tracks else entry.name for entry in entries}


def as_text(column: str) -> Any:
    """Django's parsing of ids, times and JSON would take longer than the query."""
    return Cast(column, TextField())


def with_dashes(key: str) -> str:
    """SQLite stores an id without them."""
    return key if "-" in key else f"{key[:8]}-{key[8:12]}-{key[12:16]}-{key[16:20]}-{key[20:]}"


def projects_by_track(user: User) -> dict[str, dict[str, str]]:
    labels, found = project_labels(user), defaultdict[str, dict[str, str]](dict)
    links = Project.tracks.through.objects.filter(project__in=[UUID(key) for key in labels])
    for track, project in links.values_list(as_text("entry"), as_text("project")):
        key = with_dashes(project)
        found[with_dashes(track)][key] = labels[key]
    return found


def distinct(tracks: list[Listed], labels: dict[str, str]) -> dict[str, str]:
    """`labels`, by id, with whatever else it takes to tell these tracks apart."""
    by_id = {track.id: track for track in tracks}
    names = list(dict.fromkeys(name for track in tracks for name in track.fields))

    def details_of(key: str) -> list[str]:
        track = by_id[key]
        return [
            *(f"{name} {track.fields[name]}" if name in track.fields else "" for name in names),
            track.genome,
            track.type or track.kind,
            track.measure,
            "" if track.is_own else "another user’s",
            f"gaps are {track.gaps}" if track.gaps else "",
            ", ".join(sorted(track.projects.values())),
            track.file,
            f"added {track.added[:10]}",
            f"at {track.added[11:19]} UTC",
        ]

    return told_apart(labels, details_of)


def labelled_files(uploads: Iterable[Upload]) -> dict[str, str]:
    """By id, the labels of sizes files or models in a picker."""
    by_id = {str(upload.id): upload for upload in uploads}

    def details_of(key: str) -> list[str]:
        return [f"added {by_id[key].created:%Y-%m-%d}", f"at {by_id[key].created:%H:%M:%S} UTC"]

    return told_apart({key: upload.name for key, upload in by_id.items()}, details_of)
