"""An upload is a file as it came. A version is one reading of it, as arrays. An entry is a name for a version."""

from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from analysis.engine.params import FITTING_KINDS
from attributes.attribute import Attribute
from attributes.genome import BUILT_IN
from attributes.options import LIGHT, ReadOptions, overlaid
from attributes.read import read
from epigraph_web.projects.models import Project

UNFINISHED = ("queued", "running")
SAME_GENOME = "same"
"""In place of a genome: the one that an attribute is on, even if its sizes file is gone."""
FORMATS_WITH_READS = ("bam", "bedmethyl", "bismark", "cytosine", "methylkit")
"""Of those that format version 1 could read."""
LIGHT_OPTIONS = [name for name in LIGHT if name not in ("name", "average")]
"""The read options that the library holds itself, and applies to the stored arrays."""


def fields_in(overrides: dict[str, Any]) -> dict[str, str]:
    """With the sample as the first."""
    return ({"sample": overrides["sample"]} if "sample" in overrides else {}) | overrides.get("fields", {})


def fits(role: str, kind: str, *, undecided: bool, can_be_states: bool) -> bool:
    """Whether a form's field of this role takes such a track."""
    if role == "states":
        return can_be_states
    return kind in FITTING_KINDS[role] and (role == "regions" or not undecided)


def state_of(status: str | None, *, is_read: bool, undecided: bool) -> str:
    """In a user's words. `status` is that of the latest reading, whose failure leaves an earlier one in use."""
    if status in UNFINISHED:
        return status
    if not is_read:
        return status or "cancelled"
    return "choose a column" if undecided else "ready"


class Upload(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(User, models.CASCADE)
    name = models.CharField(max_length=255)
    purpose = models.CharField(max_length=10, default="track", help_text="track, genome or model")
    size = models.BigIntegerField()
    origin = models.TextField(
        blank=True, help_text="FOLDER/path on the lab's storage, if it lies there and was not uploaded."
    )
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["created"]

    @property
    def place(self) -> str:
        return f"uploads/{self.id}"

    @property
    def path(self) -> Path:
        return settings.DATA / self.place


class Version(models.Model):
    """A track's arrays or a deleted result's model. It never changes, and lasts while an entry or job refers to it."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(User, models.CASCADE, help_text="Whose quota it counts against.")
    place = models.CharField(max_length=200, help_text="Its folder, below the data folder.")
    size = models.BigIntegerField()
    kind = models.CharField(max_length=10)
    type = models.CharField(max_length=20, blank=True, help_text="What a signal measures. Format 1 did not say.")
    genome = models.CharField(max_length=255, blank=True)
    undecided = models.BooleanField(default=False)
    can_be_states = models.BooleanField(default=False)
    rows = models.BigIntegerField()
    facts = models.JSONField(help_text="What `epigraph inspect` prints.")
    profile = models.JSONField(help_text="The data of the figures on its page.")
    options = models.JSONField(default=dict, help_text="The read options that gave it.")

    @property
    def is_one_column(self) -> bool:
        """Whether a column of its file was chosen. Other users then get none of the rest."""
        return bool(self.options.get("column", "none") != "none")


class EntrySet(models.QuerySet["Entry"]):
    def visible_to(self, user: User) -> Self:
        """Their own, and what others offer to all or have put in a project of theirs. Nobody passes on the borrowed."""
        in_projects = Project.tracks.through.objects.filter(project__in=Project.objects.visible_to(user))
        shared = models.Q(offered=True) | models.Q(pk__in=in_projects.values("entry"), borrowed=False)
        visible = self.filter(models.Q(owner=user) | (shared & models.Q(version__isnull=False, owner__is_active=True)))
        return visible.select_related("version", "job").defer(
            "version__facts", "version__profile", "job__inputs", "job__summary"
        )

    def ready(self) -> Self:
        return self.filter(version__isnull=False)


class Entry(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(User, models.CASCADE)
    name = models.CharField(max_length=255)
    upload = models.ForeignKey(Upload, models.RESTRICT, null=True)
    version = models.ForeignKey(Version, models.RESTRICT, null=True)
    job = models.ForeignKey(
        "jobs.Job", models.SET_NULL, null=True, related_name="made", help_text="Its latest reading."
    )
    overrides = models.JSONField(default=dict, help_text="Light options, applied whenever the version is opened.")
    type = models.CharField(max_length=20, blank=True, help_text="The version's, once the overrides are applied.")
    gaps = models.CharField(max_length=10, blank=True, help_text="Likewise.")
    made_from = models.TextField(blank=True)
    offered = models.BooleanField(default=False, help_text="To the server's other users.")
    borrowed = models.BooleanField(default=False, help_text="Made from what another user offered.")
    simulated = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    objects = EntrySet.as_manager()

    class Meta:
        ordering = ["-created", "name"]

    def get_absolute_url(self) -> str:
        return reverse("attribute", args=[self.id])

    @property
    def status(self) -> str:
        return self.job.status if self.job else "done" if self.version_id else "cancelled"

    @property
    def waiting(self) -> bool:
        return self.status in UNFINISHED

    @property
    def state(self) -> str:
        return state_of(
            self.status, is_read=bool(self.version), undecided=bool(self.version and self.version.undecided)
        )

    @property
    def fields(self) -> dict[str, str]:
        return fields_in(self.overrides)

    def opened(self) -> Attribute:
        assert self.version
        return read(settings.DATA / self.version.place, ReadOptions(**self.overrides))[0]

    def settle(self) -> None:
        """Work out the type and gaps, either of which can change the other. Refuses what does not fit the values."""
        assert self.version
        self.type, self.gaps = self.version.type, self.version.facts["gaps"]
        if self.overrides.keys() & {"gaps", "type", "unit", "measure"} or "type" not in self.version.facts:
            opened = self.opened()
            self.type, self.gaps = opened.type or "", opened.gaps

    @property
    def facts(self) -> dict[str, Any]:
        if not self.version:
            return {"name": self.name}
        facts = self.version.facts | {"sample": None} | self.overrides | {"name": self.name}
        if self.overrides.keys() & {"gaps", "type", "unit"} or "type" not in self.version.facts:
            attribute = self.opened()
            facts |= attribute.type_facts() | {"gaps": attribute.gaps, "notes": list(attribute.notes)}
        return facts

    @property
    def can_gain_reads(self) -> bool:
        """Whether it was stored without the reads that its upload holds, as format version 1 did."""
        facts = self.version.facts if self.version else {}
        return bool(self.upload_id) and "has_reads" not in facts and facts.get("format") in FORMATS_WITH_READS

    @property
    def options_in_use(self) -> dict[str, Any]:
        """Those that it was read with, as they have been changed since. The sample and the fields may be gone."""
        assert self.version
        read_with = {name: value for name, value in self.version.options.items() if name not in ("sample", "fields")}
        return overlaid(read_with, self.overrides)

    @property
    def present_reading(self) -> dict[str, Any]:
        """The options and the genome in use."""
        assert self.version
        genome = self.version.genome if self.version.genome in ("", *BUILT_IN) else SAME_GENOME
        return self.options_in_use | {"genome": genome}

    @property
    def reading(self) -> dict[str, Any]:
        """What "Read again" starts from: the options in use, or those of a failed try, and the genome in use."""
        tried = self.job.params if self.job and self.job.kind == "import" and self.status != "done" else {}
        if not self.version:
            return tried.get("options", {}) | {"genome": tried.get("genome")}
        if not tried:
            return self.present_reading
        return overlaid(tried["options"], self.overrides) | {"genome": self.present_reading["genome"]}

    @property
    def recipe(self) -> dict[str, Any] | None:
        """What the form for formulas was given, if that made it."""
        return self.job.params if self.job and self.job.kind == "derive" else None

    def is_borrowed_by(self, user: User) -> bool:
        """Whether its values are another user's, which this one may use but not pass on. The demos' are anyone's."""
        is_demo = self.simulated and self.upload_id is not None
        return self.borrowed or (self.owner_id != user.id and not is_demo)

    def fits(self, role: str) -> bool:
        assert self.version
        return fits(role, self.version.kind, undecided=self.version.undecided, can_be_states=self.version.can_be_states)
