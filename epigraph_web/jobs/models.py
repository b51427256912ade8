"""The job row is the truth: a message to a worker only says that there is something to look for."""

import json
import secrets
import shutil
from pathlib import Path
from typing import Self
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from analysis.engine.kind import all_kinds
from analysis.engine.params import as_list, in_form_words, options_of
from analysis.engine.result import REPORT
from analysis.engine.sources import Pinned
from analysis.engine.stored import Stored
from attributes.errors import InputError
from epigraph_web.library.models import UNFINISHED, Entry, Version
from epigraph_web.projects.models import Project


def one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def headline_in(folder: Path) -> str:
    """That of a stored result, for lists."""
    return one_line(str(json.loads((folder / REPORT).read_bytes())["headline"]))[:2000]


class JobSet(models.QuerySet["Job"]):
    def visible_to(self, user: User) -> Self:
        """Seeing a colleague's result is not yet seeing its inputs' values: ask `reveals_to` for that."""
        in_projects = Project.results.through.objects.filter(project__in=Project.objects.visible_to(user))
        shared = models.Q(pk__in=in_projects.values("job"), owner__is_active=True)
        return self.filter(models.Q(owner=user) | models.Q(demo=True) | shared)

    def by_link(self, token: str) -> Self:
        return self.filter(share_token=token, owner__is_active=True)

    def analyses(self) -> Self:
        return self.filter(kind__in=all_kinds())

    def light(self) -> Self:
        return self.defer("params", "inputs", "summary")

    def unfinished(self) -> Self:
        return self.filter(status__in=UNFINISHED)

    def cancel(self) -> int:
        """A worker that runs one of these sees the change at its next heartbeat."""
        return self.unfinished().update(status="cancelled", finished=timezone.now(), stage="")


class Job(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(User, models.CASCADE)
    kind = models.CharField(max_length=20, help_text="An analysis, or import, derive, save or export.")
    title = models.CharField(max_length=255)
    named = models.BooleanField(default=False, help_text="Whether the title is the user's, and not made of names.")
    notes = models.TextField(blank=True)
    headline = models.TextField(blank=True)
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="children")
    changes = models.JSONField(null=True, help_text="Of a rerun: how it differs from its parent, in phrases.")
    params = models.JSONField()
    inputs = models.JSONField(help_text="What each reference in `params` stood for when the job was submitted.")
    pins = models.ManyToManyField(Version)
    # Without a constraint, so that a track can be deleted while a job that uses it is being submitted.
    used = models.ManyToManyField(Entry, related_name="used_by", db_constraint=False)
    demo = models.BooleanField(default=False)

    status = models.CharField(max_length=10, default="queued", db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    losses = models.PositiveIntegerField(default=0, help_text="Attempts that ended with the death of a process.")
    heartbeat = models.DateTimeField(null=True)
    progress = models.FloatField(default=0)
    stage = models.TextField(blank=True)
    error = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now, db_index=True)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    place = models.CharField(max_length=200, blank=True, help_text="The result's folder, below the data folder.")
    size = models.BigIntegerField(default=0)
    summary = models.JSONField(null=True)
    share_token = models.CharField(max_length=64, null=True, unique=True)
    share_values = models.BooleanField(default=False)

    objects = JobSet.as_manager()

    class Meta:
        ordering = ["-created"]

    @property
    def citation(self) -> str:
        """How `made_from` ends in a track that was saved from this result."""
        return f"(job {self.id})."

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.id])

    @property
    def is_analysis(self) -> bool:
        return self.kind in all_kinds()

    @property
    def problem(self) -> str:
        """Why it failed, with options named as in its form."""
        return in_form_words(all_kinds()[self.kind].params, self.error) if self.is_analysis else self.error

    @property
    def waiting(self) -> bool:
        return self.status in UNFINISHED

    @property
    def seconds(self) -> float | None:
        return (self.finished - self.started).total_seconds() if self.finished and self.started else None

    @property
    def simulated(self) -> bool:
        return any(pinned.get("simulated") for pinned in self.inputs.values())

    @property
    def borrowed(self) -> bool:
        """Whether an input is another user's, or was made from such a one."""
        return any(pinned.get("borrowed") for pinned in self.inputs.values())

    @property
    def can_follow_up(self) -> bool:
        """A result that was added may lack inputs or its model, which a next job would then quietly do without."""
        result = self.result()
        return not result.absent and bool(result.parameters.get("trained")) == ("trained" in self.params)

    def is_borrowed_by(self, user: User) -> bool:
        """Whether what this user takes from it holds values that they may use but not pass on."""
        return self.borrowed or (self.owner_id != user.pk and not self.demo)

    def reveals_to(self, user: User) -> bool:
        """For one who sees the job. A colleague gets its values only if they could open every input themselves."""
        if self.owner_id == user.pk or self.demo:
            return True
        if self.status == "done" and not self.can_follow_up:
            return False
        if self.pins.exclude(pk__in=Entry.objects.visible_to(user).ready().values("version")).exists():
            return False
        if self.may_show_other_columns:
            return False
        if "trained" not in self.params:
            return True
        teacher = Job.objects.visible_to(user).filter(pk=self.params["trained"]).first()
        return bool(teacher and teacher.reveals_to(user))

    @property
    def may_show_other_columns(self) -> bool:
        """Whether it took regions from a table that is shared as one column. Results carry regions' columns along."""
        inputs = options_of(all_kinds()[self.kind].params) if self.is_analysis else ()
        named = (
            as_list(self.params.get(option.name))
            for option in inputs
            if option.input and option.input.role == "regions"
        )
        pinned = [self.inputs[name] for names in named for name in names if name in self.inputs]
        whole = {each["path"] for each in pinned if not each.get("alone")}
        return bool(whole) and any(version.is_one_column and version.place in whole for version in self.pins.all())

    def result(self, *, reveal: bool = True) -> Stored:
        if self.status != "done" or not self.is_analysis:
            raise InputError(
                f"This job has no result: it is {self.status}." if self.is_analysis else "This job is not an analysis."
            )
        source = Pinned(settings.DATA.root, self.inputs)
        return Stored(settings.DATA / self.place, source.attribute, reveal, source.shelf)

    @property
    def browser_files(self) -> Path:
        """The folder of the tracks that its link has served to other genome browsers."""
        return settings.DATA / self.place / "browser"

    def share(self, *, values: bool) -> None:
        """A link that gains the inputs' values is a new link, so that earlier readers gain nothing."""
        self.result()
        if values and self.borrowed:
            raise InputError(
                "Some inputs belong to other users, or were made from theirs, so a link cannot reveal values."
            )
        if not self.share_token or (values and not self.share_values):
            self.share_token = secrets.token_urlsafe(24)
        self.share_values = values
        self.save(update_fields=["share_token", "share_values"])

    def revoke(self) -> None:
        self.share_token, self.share_values = None, False
        self.save(update_fields=["share_token", "share_values"])
        if self.place:
            shutil.rmtree(self.browser_files, ignore_errors=True)


class Receipt(models.Model):
    """Says that a form has been sent, so that sending it again does nothing."""

    key = models.CharField(max_length=64, primary_key=True)
    outcome = models.TextField(blank=True, help_text="The address that it led to. Empty while it is being acted on.")
    created = models.DateTimeField(auto_now_add=True, db_index=True)
