"""What a form's fields offer of a user's library: tracks, installed references, genomes and models."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from html import escape

from django.contrib.auth.models import User
from django.utils.safestring import SafeString, mark_safe
from pydantic import BaseModel

from analysis.engine.kind import all_kinds
from analysis.engine.params import Option, references
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.genome import BUILT_IN
from attributes.options import path_in
from attributes.references import TITLES, is_reference
from attributes.track import EMPTY
from epigraph_web.jobs.listing import labelled
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import as_id
from epigraph_web.library.catalogue import Listed, catalogue, labelled_files
from epigraph_web.library.models import Upload
from epigraph_web.library.references import shelf
from epigraph_web.picker import SHOWN, shared_groups

KEYWORDS = {"all": "all (the whole signal)", "rest": "rest (all other candidates)"}
BOX = '<label{3}><input type="checkbox" name="{0}" value="{1}"{4}> {2}</label>'
OPTION = '<option{3} value="{1}"{4}>{2}</option>'
FEW = 6
"""So many boxes need no search."""
Choices = list[tuple[str, str]]


@dataclass
class Listing:
    """What field.html lists of the library. Django's own widgets take several times as long to draw."""

    role: str
    rows: SafeString
    """Its tick boxes or options."""
    count: int
    groups: list[str]
    searchable: bool


class Offers:
    """`kind` is the form's analysis, if it has one."""

    def __init__(self, user: User, kind: str, project: str) -> None:
        self.user, self.kind, self.project = user, kind, project
        self.installed: dict[str, list[str]] = {}
        """For an analysis: by role, the genomes that have that reference."""
        for record in shelf().records() if kind else ():
            self.installed.setdefault(record.role, []).append(record.genome)
        self.fitting: dict[str, list[Listed]] = {}
        self.groups: dict[str, list[str]] = {}
        """These two are by role."""

    @cached_property
    def tracks(self) -> dict[str, Listed]:
        """Those of the form's project come first."""
        tracks = sorted(catalogue(self.user, ready=True), key=lambda track: self.project not in track.projects)
        return {track.id: track for track in tracks}

    @property
    def has_blacklist(self) -> bool:
        """Whether any of the user's tracks is on a genome that has one."""
        return bool({track.genome for track in self.tracks.values()} & set(self.installed.get("blacklist", ())))

    def choices(self, option: Option, chosen: list[str]) -> Choices:
        """What is `chosen` is among them, even where it is not among the first few."""
        assert option.input
        if option.input.role == "genome":
            return [(name, name) for name in BUILT_IN] + self.uploads("genome")
        if option.input.role == "trained":
            jobs = Job.objects.visible_to(self.user).light().filter(kind=self.kind, status="done")
            chosen_models = jobs.filter(pk__in=filter(None, map(as_id, chosen)))
            return list(labelled([*jobs[:SHOWN], *chosen_models]).items()) + self.uploads("model")
        keywords = [(word, KEYWORDS.get(word, word)) for word in option.input.keywords]
        return keywords + self.tracks_for(option.input.role, dict.fromkeys(chosen))

    def uploads(self, purpose: str) -> Choices:
        return list(labelled_files(Upload.objects.filter(owner=self.user, purpose=purpose)).items())

    def tracks_for(self, role: str, chosen: Collection[str]) -> Choices:
        """The installed references, the first tracks that fit, and whichever others are chosen."""
        if role not in self.fitting:
            self.fitting[role] = [track for track in self.tracks.values() if track.fits(role)]
        choices = {
            f"@{name}": f"Installed {TITLES[name]} ({listed(genomes, 4)})"
            for name, genomes in self.installed.items()
            if role in ("regions", "features", "values")
        }
        choices |= {
            track.id: track.label for at, track in enumerate(self.fitting[role]) if at < SHOWN or track.id in chosen
        }
        for reference in chosen:
            # An earlier job may have named a track with read options, as ID::key=value.
            name, marked, rest = reference.partition("::")
            if marked and (name in choices or (name in self.tracks and self.tracks[name].fits(role))):
                choices[reference] = f"{choices.get(name) or self.tracks[name].label} with {rest}"
            elif is_reference(reference):
                choices.setdefault(reference, reference)
        return list(choices.items())

    def listing(self, option: Option, choices: Choices, chosen: set[str]) -> Listing:
        assert option.input
        role = option.input.role
        fitting = self.fitting[role]
        row, tick = (BOX, " checked") if option.many else (OPTION, " selected")
        cells = (
            (option.name, value, label, " data-track" if value in self.tracks else "", tick if value in chosen else "")
            for value, label in choices
        )
        # A template's loop over a form's thousand rows would take a fifth of the page's time.
        rows = mark_safe("".join(row.format(*map(escape, each)) for each in cells))
        if option.many and role not in self.groups:
            self.groups[role] = shared_groups(fitting)
        groups = self.groups[role] if option.many else []
        searchable = bool(groups) or len(fitting) > (FEW if option.many else SHOWN)
        return Listing(role, rows, len(fitting), groups, searchable)

    def earlier_name(self, reference: str) -> str | None:
        """What a job called an input that is no longer on offer."""
        job = Job.objects.visible_to(self.user).filter(inputs__has_key=reference).first()
        return path_in(job.inputs[reference]["spelled"]) if job else None

    def check_tracks(self, params: BaseModel) -> None:
        """Refuse now what the job would refuse as soon as it saw its tracks."""
        named = [path_in(name) for _, _, names in references(params) for name in names]
        on = {self.tracks[key].genome: self.tracks[key].name for key in named if key in self.tracks}
        if (genome := getattr(params, "genome", None)) and on:
            on[genome] = "the chosen genome"
        if len(assemblies := [name for name in on if name in BUILT_IN]) > 1:
            first, second = assemblies[:2]
            raise InputError(
                f"{on[first]} is on {first}, but {on[second]} is {'' if second == genome else 'on '}{second}. Tracks "
                "of different assemblies cannot be combined: lift one over first."
            )
        kind = all_kinds().get(self.kind)
        if kind and kind.checks_early and all(name in self.tracks for name in getattr(params, "tracks", ())):
            known = {key: without_rows(self.tracks[key]) for key in named if key in self.tracks}
            kind.module("early").check(params, known)


def without_rows(track: Listed) -> Attribute:
    """Its name, sample and fields, which is cheap for hundreds of tracks where opening them is not."""
    fields = dict(track.fields)
    return Attribute(track.name, "signal", "missing", EMPTY, {}, sample=fields.pop("sample", None), fields=fields)
