"""Enter the arrays that a job has made into the library."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from analysis.engine.library import stored_attributes
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.genome import Genome
from attributes.options import ReadOptions
from attributes.read import read
from attributes.validation import changed
from epigraph_web.data_folder import size_of
from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Entry, Upload, Version
from epigraph_web.library.removal import release


def register(job: Job, found: list[dict[str, Any]], draft: Path, place: str) -> None:
    """The job's attribute keeps its measurement. Each other one in the file becomes an attribute, unless it is one."""
    if not (attribute := Entry.objects.select_for_update().filter(job=job).first()):
        return
    earlier, asked = attribute.version, job.params.get("options", {})
    same = next((entry for entry in found if earlier and is_measurement(entry, earlier)), None)
    siblings = Version.objects.filter(entry__upload=attribute.upload).exclude(entry=attribute) if earlier else []
    for number, entry in enumerate(found):
        is_first = entry is (same or found[0])
        if not is_first and any(is_measurement(entry, sibling) for sibling in siblings):
            continue
        options = asked | (entry["picked"] if len(found) > 1 else {})
        version = new_version(job, entry, options, draft / str(number), f"{place}-{number}")
        target = attribute if is_first else Entry(owner=job.owner, upload=attribute.upload, job=job)
        is_unnamed = len(found) > 1 and entry is not same
        if job.kind == "import" and (is_unnamed or "name" in asked or (not earlier and target.name == entry["stem"])):
            target.name = entry["facts"]["name"][:200]
        target.version, target.overrides = version, overrides_after(target.overrides, asked, entry["facts"])
        try:
            target.settle()
        except InputError:  # The type that was set for the earlier values does not fit these.
            target.overrides = {name: value for name, value in target.overrides.items() if name not in ("type", "unit")}
            target.settle()
        target.save()
        if not (is_first or earlier):  # The whole file was put into these projects.
            target.projects.set(attribute.projects.all())
    release([earlier] if earlier else [], [])


def is_measurement(entry: dict[str, Any], version: Version) -> bool:
    """Whether a new reading is of the same track and column of the file as an earlier one."""
    # A version of format 1 has only its options, in which the column may go by its header.
    picked = version.facts.get("picked") or {"track": 1} | version.options
    column = str(picked.get("column")).lower()
    return picked.get("track", 1) == entry["picked"].get("track", 1) and (
        column in (str(entry["picked"].get("column")).lower(), entry["facts"]["name"].lower())
    )


def overrides_after(overrides: dict[str, Any], asked: dict[str, Any], facts: dict[str, Any]) -> dict[str, Any]:
    """What the user has set stays, unless this reading sets it, or is of a kind to which it cannot apply."""
    applying = {"sequence": ["measure"], "states": [], "regions": ["gaps"]}.get(facts["kind"], ["gaps", "type", "unit"])
    kept = {name: overrides[name] for name in (*applying, "sample") if name in overrides and name not in asked}
    fields = overrides.get("fields", {}) | asked.get("fields", {})
    given = {"measure": facts["measure"], "sample": facts["sample"], "fields": fields}
    return {name: value for name, value in given.items() if value} | kept


def new_version(job: Job, entry: dict[str, Any], options: dict[str, Any], draft: Path, place: str) -> Version:
    if draft.exists():
        draft.rename(settings.DATA / place)
    facts = entry["facts"]
    return Version.objects.create(
        owner=job.owner,
        place=place,
        size=size_of(settings.DATA / place),
        kind=facts["kind"],
        type=facts["type"] or "",
        genome=facts["genome"] or "",
        undecided=bool(facts["undecided"]),
        can_be_states=entry["can_be_states"],
        rows=facts["rows"],
        facts=facts,
        profile=entry["profile"],
        options={name: value for name, value in options.items() if name not in ("name", "fields")},
    )


def import_here(owner: User, path: Path, options: ReadOptions, genome: Genome | None, **fields: Any) -> list[Entry]:
    """Read one of the server's own files in this process, for the operator and the demos."""
    found = read(path, options, genome)
    upload = Upload(owner=owner, name=path.name, size=path.stat().st_size)
    with tempfile.TemporaryDirectory(dir=settings.DATA.tmp) as folder:
        copy = shutil.copyfile(path, Path(folder) / "upload")
        made = register_here(owner, found, upload, changed(options), **fields)
        copy.rename(upload.path)
    return made


def register_here(
    owner: User, found: list[Attribute], upload: Upload | None = None, options: dict | None = None, **fields: Any
) -> list[Entry]:
    """Store attributes that this process holds, without a worker."""
    with tempfile.TemporaryDirectory(dir=settings.DATA.tmp) as folder:
        entries = stored_attributes(found, Path(folder))["attributes"]
        with transaction.atomic():
            if upload:
                upload.save()
            job = Job.objects.create(
                owner=owner, kind="import", title="Import", params={"options": options or {}}, inputs={}, status="done"
            )
            Entry.objects.create(owner=owner, name=found[0].name[:200], upload=upload, job=job)
            register(job, entries, Path(folder), f"store/{job.id}-0")
            job.made.update(**fields)
    return list(job.made.order_by("created"))
