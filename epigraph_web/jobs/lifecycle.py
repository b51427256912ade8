"""The steps of a job's life that workers take. Each is conditional on the row, so it happens once at most."""

import logging
import shutil
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, F, Max, Min, Q
from django.db.models.functions import Now
from django.utils import timezone

from attributes.errors import InputError
from epigraph_web.accounts.models import running_limit_of
from epigraph_web.data_folder import size_of
from epigraph_web.jobs import quota
from epigraph_web.jobs.models import Job, JobSet, headline_in
from epigraph_web.library.registration import register
from epigraph_web.library.removal import release

log = logging.getLogger(__name__)

MOST_LOSSES = 3


def claim() -> Job | None:
    """The oldest job of the user who is served least. Demos come last, one at a time."""
    unfinished = Job.objects.unfinished().values("owner", "demo").order_by()
    counts = unfinished.annotate(
        running=Count("pk", filter=Q(status="running")), oldest=Min("created", filter=Q(status="queued"))
    )
    lines = [line for line in counts if line["oldest"]]
    if len(lines) > 1:
        turns = (
            Job.objects.filter(owner__in=[line["owner"] for line in lines], started__isnull=False)
            .values("owner")
            .order_by()
        )
        last = {row["owner"]: row["last"].timestamp() for row in turns.annotate(last=Max("started"))}
        lines.sort(key=lambda line: (line["demo"], line["running"], last.get(line["owner"], 0), line["oldest"]))
    for line in lines:
        with transaction.atomic():
            if not (user := User.objects.filter(pk=line["owner"]).first()):
                continue
            quota.lock(user)
            theirs = Job.objects.filter(owner=user, demo=line["demo"])
            if theirs.filter(status="running").count() >= (1 if line["demo"] else running_limit_of(user)):
                continue
            job = theirs.filter(status="queued").order_by("created").first()
            fresh = {"status": "running", "attempt": F("attempt") + 1, "heartbeat": Now(), "started": timezone.now()}
            if job and theirs.filter(pk=job.pk, status="queued").update(**fresh):
                job.refresh_from_db()
                log.info("job %s: attempt %d of %s started", job.id, job.attempt, job.kind)
                return job
    return None


def held(job: Job) -> JobSet:
    """The job's row, as long as this attempt is the one that counts."""
    return Job.objects.filter(pk=job.pk, status="running", attempt=job.attempt)


def beat(job: Job, progress: float, stage: str) -> bool:
    """False once the job is cancelled, deleted or given to another worker."""
    return bool(held(job).update(heartbeat=Now(), progress=progress, stage=stage))


def place_of(job: Job) -> str:
    return f"store/{job.id}-{job.attempt}"


def draft_of(job: Job) -> Path:
    return settings.DATA.tmp / f"job-{job.id}-{job.attempt}"


def finish(job: Job, outcome: dict[str, Any]) -> None:
    """Publish the draft. It can be called again after a database error, even one that hid a commit."""
    made = draft_of(job) / "result"
    final = settings.DATA / place_of(job)
    with transaction.atomic():
        quota.lock(job.owner)
        if not held(job).select_for_update().exists():
            return
        size = size_of(made if made.exists() else final)
        try:
            quota.require_room(job.owner, size)
        except InputError as error:
            fail(job, str(error))
            return
        done = {"status": "done", "progress": 1, "stage": "", "finished": timezone.now()}
        if "attributes" in outcome:
            register(job, outcome["attributes"], made, place_of(job))
            held(job).update(**done)
        else:
            if made.exists():
                made.rename(final)
            headline = headline_in(final) if job.is_analysis else ""
            held(job).update(**done, place=place_of(job), size=size, summary=outcome["summary"], headline=headline)
        if not job.is_analysis:
            unpin(job)
    log.info("job %s: done", job.id)


def unpin(job: Job) -> None:
    versions = list(job.pins.only("pk"))
    job.pins.clear()
    release(versions, [])


def fail(job: Job, reason: str) -> None:
    reason = reason.replace("\0", "").replace(str(settings.DATA.root), "the data folder")
    if held(job).update(status="failed", error=reason, stage="", finished=timezone.now()):
        log.info("job %s: failed: %r", job.id, reason)


def requeue(job: Job, *, lost: bool, only_stale: bool = False) -> None:
    """Give the job back. One that keeps killing its process fails instead."""
    row = held(job).filter(stale()) if only_stale else held(job)
    with transaction.atomic():
        if not row.select_for_update().exists():
            return
        # Its worker may have died between moving the result and committing.
        for path in settings.DATA.store.glob(f"{job.id}-{job.attempt}*"):
            shutil.rmtree(path, ignore_errors=True)
        if lost and job.losses + 1 >= MOST_LOSSES:
            fail(
                job,
                f"Its process was lost {MOST_LOSSES} times. The server may lack the memory for it; try a smaller job.",
            )
        elif row.update(status="queued", losses=F("losses") + int(lost), progress=0, stage=""):
            log.warning("job %s: attempt %d was interrupted, and the job is queued again", job.id, job.attempt)


def stale() -> Q:
    """By the database's clock, which all workers share."""
    return Q(status="running", heartbeat__lt=Now() - timedelta(seconds=settings.STALE_SECONDS))


def recover() -> None:
    for job in Job.objects.filter(stale()):
        requeue(job, lost=True, only_stale=True)
