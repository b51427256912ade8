"""The job row is the truth: a message to a worker only says that there is something to look for."""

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
from analysis.engine.sources import Pinned
from analysis.engine.stored import Stored
from attributes.errors import InputError
from epigraph_web.library.models import Version

UNFINISHED = ("queued", "running")


class JobSet(models.QuerySet["Job"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(models.Q(owner=user) | models.Q(demo=True))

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
    params = models.JSONField()
    inputs = models.JSONField(help_text="What each reference in `params` stood for when the job was submitted.")
    pins = models.ManyToManyField(Version)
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

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.id])

    @property
    def is_analysis(self) -> bool:
        return self.kind in all_kinds()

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
