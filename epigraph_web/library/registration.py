"""Enter the arrays that a job has made into the library."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from analysis.library_work import stored_attributes
from attributes.attribute import Attribute as Arrays
from attributes.genome import BUILT_IN, Genome
from attributes.options import ReadOptions, changed
from attributes.read import read
from epigraph_web.data_folder import size_of
from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Attribute, Upload, Version
from epigraph_web.library.removal import release


def register(job: Job, found: list[dict[str, Any]], draft: Path, place: str) -> None:
    """The job's attribute gets the first version. If the file held more, each becomes an attribute of its own."""
    if not (first := Attribute.objects.select_for_update().filter(job=job).first()):
        return
    earlier = first.version
    for number, entry in enumerate(found):
        folder = settings.DATA / f"{place}-{number}"
        if (draft / str(number)).exists():
            (draft / str(number)).rename(folder)
        facts = entry["facts"]
        options = job.params.get("options", {}) | (entry["picked"] if len(found) > 1 else {})
        version = Version.objects.create(
            owner=job.owner,
            place=f"{place}-{number}",
            size=size_of(folder),
            kind=facts["kind"],
            genome=facts["genome"] or "",
            undecided=bool(facts["undecided"]),
            can_be_states=entry["can_be_states"],
            rows=facts["rows"],
            facts=facts,
            profile=entry["profile"],
            options={name: value for name, value in options.items() if name != "name"},
        )
        attribute = (
            first if number == 0 else Attribute(owner=job.owner, upload=first.upload, genome=first.genome, job=job)
        )
        if job.kind == "import" and (
            len(found) > 1 or "name" in options or (not earlier and attribute.name == entry["stem"])
        ):
            attribute.name = facts["name"][:200]
        kept = {name: value for name, value in attribute.overrides.items() if name == "sample" and name not in options}
        attribute.version, attribute.options = version, version.options
        attribute.overrides = kept | {
            name: facts[name] for name in ("measure", "sample") if facts[name] and name not in kept
        }
        attribute.save()
    release([earlier] if earlier else [], [])


def import_here(owner: User, path: Path, options: ReadOptions, genome: Genome | None, **fields: Any) -> list[Attribute]:
    """Read one of the server's own files in this process, for the operator and the demos."""
    found = read(path, options, genome)
    upload = Upload(owner=owner, name=path.name, size=path.stat().st_size)
    with tempfile.TemporaryDirectory(dir=settings.DATA / "tmp") as folder:
        copy = shutil.copyfile(path, Path(folder) / "upload")
        assembly = genome.name if genome and genome.name in BUILT_IN else ""
        made = register_here(owner, found, upload, changed(options), genome=assembly, **fields)
        copy.rename(upload.path)
    return made


def register_here(
    owner: User, found: list[Arrays], upload: Upload | None = None, options: dict | None = None, **fields: Any
) -> list[Attribute]:
    """Store attributes that this process holds, without a worker."""
    with tempfile.TemporaryDirectory(dir=settings.DATA / "tmp") as folder:
        entries = stored_attributes(found, Path(folder))["attributes"]
        with transaction.atomic():
            if upload:
                upload.save()
            job = Job.objects.create(
                owner=owner, kind="import", title="Import", params={"options": options or {}}, inputs={}, status="done"
            )
            Attribute.objects.create(owner=owner, name=found[0].name[:200], upload=upload, job=job)
            register(job, entries, Path(folder), f"store/{job.id}-0")
            job.made.update(**fields)
    return list(job.made.order_by("created"))
