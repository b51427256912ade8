"""The little that lists and pickers need of every track that a user sees. Whole entries would cost ten times more."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db.models import CharField
from django.db.models.functions import Cast

from epigraph_web.labels import told_apart
from epigraph_web.library.models import Entry, Upload, fits, state_of
from epigraph_web.projects.models import Project, project_labels


@dataclass(slots=True)
class Listed:
    id: str
    name: str
    added: str
    is_own: bool
    simulated: bool
    state: str
    kind: str
    """Empty until it is read, as are the type, gaps and genome."""
    type: str
    gaps: str
    genome: str
    measure: str
    fields: dict[str, str]
    """With the sample as the first."""
    file: str
    projects: dict[str, str]
    """Their labels, by id."""
    undecided: bool
    can_be_states: bool
    rows: int | None
    offered: bool
    borrowed: bool
    reading_failed: bool
    """Whether a new reading failed, so that the earlier one is still in use."""
    label: str = ""
    """Unlike that of any other track that this user sees."""

    def fits(self, role: str) -> bool:
        return fits(role, self.kind, undecided=self.undecided, can_be_states=self.can_be_states)

    @property
    def distinction(self) -> str:
        """What a short label adds to the name."""
        return self.label.removeprefix(self.name)

    @property
    def described(self) -> str:
        sample = self.fields.get("sample", "")
        genome = "simulated" if self.simulated else self.genome
        details = [self.type or self.kind, self.measure, "" if sample in self.name else sample, genome]
        return f"{self.name} ({', '.join(filter(None, details))})" if any(details) else self.name


def catalogue(user: User, *, ready: bool = False, short: bool = False) -> list[Listed]:
    """By name, the simulated ones last. With `ready`, only those that can be used.

    A `short` label is just the name, unless another track has that too.
    """
    projects = projects_by_track(user)
    columns = ["name", "owner", "simulated", "type", "gaps", "overrides", "job__status", "upload__name"]
    columns += ["version__kind", "version__genome", "version__undecided", "version__can_be_states"]
    columns += ["version__rows", "offered", "borrowed"]
    rows = Entry.objects.visible_to(user).order_by().values_list(as_text("id"), as_text("created"), *columns)
    tracks = []
    for key, added, name, owner, simulated, type_, gaps, overrides, status, file, kind, genome, *flags in rows:
        is_own, key = owner == user.pk, with_dashes(key)
        state = state_of(status if is_own else "done", is_read=bool(kind), undecided=flags[0])
        fields = ({"sample": overrides["sample"]} if "sample" in overrides else {}) | overrides.get("fields", {})
        about = (kind or "", type_, gaps, genome or "", overrides.get("measure", ""), fields, file or "")
        flags.append(is_own and bool(kind) and status == "failed")
        tracks.append(Listed(key, name, added, is_own, simulated, state, *about, projects.get(key, {}), *flags))
    labels = distinct(tracks, {track.id: track.name if short else track.described for track in tracks})
    for track in tracks:
        track.label = labels[track.id]
    tracks.sort(key=lambda track: (track.simulated, track.name.lower(), track.added))
    return [track for track in tracks if track.kind or not ready]


def as_text(column: str) -> Any:
    """Parsing ids and times would take longer than the query."""
    return Cast(column, CharField())


def with_dashes(key: str) -> str:
    """SQLite stores an id without them."""
    return key if "-" in key else f"{key[:8]}-{key[8:12]}-{key[12:16]}-{key[16:20]}-{key[20:]}"


def projects_by_track(user: User) -> dict[str, dict[str, str]]:
    labels, found = project_labels(user), defaultdict[str, dict[str, str]](dict)
    links = Project.tracks.through.objects.filter(project__in=list(labels))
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
