"""Deleting rows, and with them the files that nothing else refers to."""

import shutil
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from epigraph_web.jobs.models import Job, Receipt
from epigraph_web.library.models import Entry, Upload, Version


def discard(path: Path) -> None:
    """Once the transaction holds. The path moves to tmp first, where the sweep finishes what a crash leaves."""

    def remove() -> None:
        with suppress(FileNotFoundError):
            moved = path
            with suppress(OSError):  # A full disk may have no room even for a new name.
                moved = path.rename(settings.DATA.tmp / f"discarded-{uuid4()}")
            shutil.rmtree(moved) if moved.is_dir() else moved.unlink()

    transaction.on_commit(remove)


def release(versions: list[Version], uploads: list[Upload]) -> None:
    """Free those of these that are no longer used. A version that only others hold passes to one of them."""
    for version in (
        Version.objects.select_for_update()
        .filter(pk__in=[v.pk for v in versions])
        .only("place", "owner")
        .order_by("pk")
    ):
        if version.entry_set.exists():
            continue
        holders = list(version.job_set.values_list("owner", flat=True))
        if not holders:
            discard(settings.DATA / version.place)
            version.delete()
        elif version.owner_id not in holders:
            Version.objects.filter(pk=version.pk).update(owner=holders[0])
    for upload in uploads:
        if not upload.entry_set.exists():
            delete_upload(upload)


def forget_forms(made: Entry | Job) -> None:
    """The form that made something can make it anew once it is deleted."""
    Receipt.objects.filter(outcome=made.get_absolute_url()).delete()


def delete_upload(upload: Upload) -> None:
    discard(upload.path)
    upload.delete()


@transaction.atomic
def delete_attribute(attribute: Entry) -> None:
    """Results that used it keep its version, and stay whole."""
    if not (fresh := Entry.objects.select_for_update().filter(pk=attribute.pk).first()):
        return
    forget_forms(fresh)
    fresh.delete()
    if fresh.job and not fresh.job.made.exists():
        delete_job(fresh.job)
    release([fresh.version] if fresh.version else [], [fresh.upload] if fresh.upload else [])


def keep_model(job: Job) -> bool:
    """Whether unfinished jobs need its model. They then pin its folder, in which only that file stays."""
    waiting = list(Job.objects.unfinished().filter(inputs__has_key=str(job.id)).select_for_update().order_by("pk"))
    if not waiting:
        return False
    folder, model = (settings.DATA / place for place in (job.place, waiting[0].inputs[str(job.id)]["path"]))
    if not model.exists():
        return False
    for path in {*folder.iterdir(), *model.parent.iterdir()} - {model, model.parent}:
        discard(path)
    version = Version.objects.create(
        owner=waiting[0].owner, place=job.place, size=model.stat().st_size, kind="model", rows=0, facts={}, profile={}
    )
    version.job_set.set(waiting)
    return True


@transaction.atomic
def delete_job(job: Job) -> None:
    """If it is running, its worker notices that the row is gone, and stops."""
    if not (fresh := Job.objects.select_for_update().filter(pk=job.pk).first()):
        return
    versions = list(fresh.pins.only("pk"))
    if fresh.place and not keep_model(fresh):
        discard(settings.DATA / fresh.place)
    forget_forms(fresh)
    fresh.delete()
    release(versions, [])


@transaction.atomic
def delete_user(user: User) -> None:
    for job in Job.objects.filter(owner=user):
        delete_job(job)
    for attribute in Entry.objects.filter(owner=user):
        delete_attribute(attribute)
    for upload in Upload.objects.filter(owner=user):
        delete_upload(upload)
    user.delete()
