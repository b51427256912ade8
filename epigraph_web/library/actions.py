"""What the pages and the API do to the library."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.move import file_move_safe
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from attributes import formula
from attributes.errors import InputError, listed
from attributes.genome import read_sizes
from attributes.options import ReadOptions
from attributes.read import stem_of
from attributes.validation import changed, validated
from epigraph_web.jobs import quota
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import Pins
from epigraph_web.library.models import LIGHT_OPTIONS, Entry, Upload
from epigraph_web.library.params import Changes, Export, Formula, Reading
from epigraph_web.library.registration import register_here
from epigraph_web.library.removal import delete_job

SMALL_FILE_BYTES = 2**26


def require_size(name: str, size: int, purpose: str) -> None:
    limit = settings.UPLOAD_BYTES if purpose in ("track", "reference", "result") else SMALL_FILE_BYTES
    if size > limit:
        raise InputError(
            f"{name} is larger than this server takes ({limit / 2**30:.3g} GB). Compress, bin or split it."
        )


def path_of(file: UploadedFile) -> Path:
    """Where a received file lies, whole."""
    assert file.file
    file.flush()
    return Path(file.file.name)


@contextmanager
def storing(user: User, file: UploadedFile, purpose: str = "track") -> Iterator[Upload]:
    """A transaction in which a received file becomes an upload. If it fails, nothing of the file stays."""
    upload = Upload(owner=user, name=file.name or "unnamed", purpose=purpose, size=file.size or 0)
    require_size(upload.name, upload.size, purpose)
    received = path_of(file)
    os.fsync(file.fileno())
    with transaction.atomic():
        quota.require_room(user, upload.size)
        file_move_safe(str(received), str(upload.path))
        try:
            upload.save()
            yield upload
        except BaseException:
            upload.path.unlink()
            raise


def add_file(user: User, file: UploadedFile, purpose: str) -> Upload:
    """Keep a sizes file or a trained model."""
    with storing(user, file, purpose) as upload:
        if purpose == "genome":
            read_sizes(upload.path, upload.name)
    return upload


def add_track(user: User, file: UploadedFile, reading: Reading) -> Entry:
    with storing(user, file) as upload:
        attribute = Entry(owner=user, name=reading.name or stem_of(upload.name), upload=upload)
        read_again(attribute, reading)
    return attribute


def as_reading(values: dict[str, Any]) -> Reading:
    return validated(Reading, {name: value for name, value in values.items() if value not in (None, "")})


@transaction.atomic
def read_again(attribute: Entry, reading: Reading) -> None:
    """The present version stays in use until the new one is whole."""
    if not attribute.upload:
        raise InputError(f"{attribute.name} was not made from an upload, so there is no file to read again.")
    pins = Pins(attribute.owner)
    genome = pins.genome(reading.genome, attribute.version) if reading.genome else ""
    options = {name: value for name, value in changed(reading).items() if name != "genome"}
    params = {"upload": pins.upload(attribute.upload), "genome": genome, "options": options}
    replace_job(attribute, pins.submit("import", f"Import {attribute.upload.name}", params))


@transaction.atomic
def replace_job(attribute: Entry, job: Job | None) -> None:
    """None forgets a reading that did not work."""
    earlier, attribute.job = attribute.job, job
    attribute.save(update_fields=None if attribute._state.adding else ["job"])
    if earlier and not earlier.made.exists():
        delete_job(earlier)


@transaction.atomic
def derive(user: User, recipe: Formula, failed: Entry | None = None) -> Entry:
    """A `failed` track takes the corrected formula, in place of a new one."""
    pins = Pins(user)
    pinned = {reference: pins.attribute(reference, "tracks") for reference in dict.fromkeys(recipe.tracks)}
    # A reference may give its track another name, and the formula means that one.
    sources = [(pins.inputs[reference]["options"]["name"], source) for reference, source in pinned.items()]
    used = formula.parse(recipe.formula, [name for name, _ in sources]).names
    job = pins.submit("derive", f"Compute {recipe.name}", changed(recipe))
    made_from = f"The formula {recipe.formula}, over {listed(used, 500)}."
    simulated = any(source.simulated for _, source in sources)
    borrowed = any(source.is_borrowed_by(user) for name, source in sources if name in used)
    about = {"name": recipe.name, "made_from": made_from, "simulated": simulated, "borrowed": borrowed}
    if not failed:
        return Entry.objects.create(owner=user, job=job, **about)
    # An offer was made for another formula, which may have had none but the user's own tracks.
    Entry.objects.filter(pk=failed.pk).update(**about, offered=failed.offered and not borrowed)
    replace_job(failed, job)
    return failed


@transaction.atomic
def export(user: User, attribute: Entry, wanted: Export) -> Job:
    pins = Pins(user)
    pins.attribute(str(attribute.id), "track")
    if wanted.regions:
        pins.attribute(wanted.regions, "regions")
    return pins.submit("export", f"Export {attribute.name}", wanted.model_dump() | {"attribute": str(attribute.id)})


@transaction.atomic
def save_track(user: User, job: Job, name: str) -> Entry:
    tracks = job.result().report["tracks"]
    if not job.reveals_to(user):
        raise InputError("Not all of this result's inputs are shared with you, so its tracks are not either.")
    if name not in tracks:
        raise InputError(f"This result has no such track. It has: {listed(list(tracks), 20) or 'none'}.")
    pins = Pins(user)
    pins.inputs["track"] = {"path": f"{job.place}/tracks/{name}", "options": {}, "spelled": name}
    saving = pins.submit("save", f"Save {tracks[name]}", {})
    return Entry.objects.create(owner=user, name=tracks[name][:200], job=saving, **origin_of(user, job, name))


def save_small_track(user: User, job: Job, name: str) -> Entry:
    """At once, for a form that is about to offer it."""
    origin = origin_of(user, job, name)
    known = Entry.objects.filter(owner=user, made_from=origin["made_from"]).ready().first()
    return known or register_here(user, [job.result().track(name)], **origin)[0]


def origin_of(user: User, job: Job, name: str) -> dict[str, Any]:
    made_from = f"The track {name} of the result “{job.title}” {job.citation}"
    return {"made_from": made_from, "simulated": job.simulated, "borrowed": job.is_borrowed_by(user)}


def change(attribute: Entry, changes: Changes, *, as_copy: bool = False) -> Entry:
    """Change what needs no new reading. A copy shares the arrays, so DNA is stored once for all its measures."""
    given = changes.model_dump(exclude_unset=True)
    asked = attribute.job.params.get("options", {}) if attribute.job and attribute.waiting and not as_copy else {}
    if undone := [name for name in given if name in asked and given[name] != asked[name]]:
        raise InputError(f"{attribute.name} is being read, which sets its {listed(undone)}. Change that afterwards.")
    overrides = attribute.overrides | {name: given[name] for name in LIGHT_OPTIONS if name in given}
    if "type" in given and "unit" not in given:
        overrides["unit"] = None
    attribute.overrides = changed(validated(ReadOptions, {name: value for name, value in overrides.items() if value}))
    if attribute.version:
        attribute.settle()
    elif as_copy:
        raise InputError(f"{attribute.name} is not read yet.")
    if changes.offered and attribute.borrowed:
        raise InputError(f"{attribute.name} was made from another user's track, so only that user can offer it.")
    attribute.name = changes.name or attribute.name
    attribute.offered = attribute.offered if changes.offered is None else changes.offered
    if as_copy:
        attribute.id, attribute.job, attribute.offered, attribute._state.adding = uuid4(), None, False, True
    # Only what was asked for, so that a change made meanwhile stays.
    fields = {"overrides" if name in LIGHT_OPTIONS else name for name in given}
    fields |= {"type", "gaps"} if attribute.version and "overrides" in fields else set()
    attribute.save(update_fields=None if as_copy else fields)
    return attribute
