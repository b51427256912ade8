"""A library and a list of results of any length, as rows without files, and the pages that must stay quick on them."""

from uuid import uuid4

from django.contrib.auth.models import User

from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Entry, Upload, Version
from epigraph_web.projects.models import Project

MARKS = ("H3K4me1", "H3K4me3", "H3K27ac", "H3K27me3", "H3K36me3", "H3K9me3", "CTCF", "Input")
PAGES = {
    "The library": "/library/",
    "The library, filtered by two fields and gaps": "/library/?field.mark=CTCF&field.replicate=1&gaps=zero",
    "The library, searched": "/library/?search=h3k4+donor",
    "The library of a project": "/library/?project={project}",
    "The samples": "/library/samples/",
    "The results": "/jobs/",
    "The results, searched": "/jobs/?search=h3k4+agree",
    "The results of a project": "/jobs/?project={project}",
    "The projects": "/projects/",
    "A project": "/projects/{project}/",
    "The home page": "/",
    "The form for formulas": "/library/derive/",
    "A picker's search": "/library/picks/?search=ctcf",
    "The form of correlate": "/new/correlate/",
}


def fill(user, count):
    """`count` tracks and as many results. A fifth are a colleague's, in the project that this returns."""
    colleague = User.objects.create_user(f"colleague-{uuid4().hex[:8]}")
    project = Project.objects.create(owner=colleague, name="Shared")
    project.members.add(user)
    uploads, versions, imports, entries, results = [], [], [], [], []
    facts = {"chromosomes": [f"chr{number}" for number in range(200)], "notes": ["A note on how it was read."] * 5}
    for number in range(count):
        owner = user if number % 5 else colleague
        # Replicates share a name, so that labels have to tell them apart.
        mark, sample = MARKS[number // 2 % len(MARKS)], f"donor {number // 16}"
        name, overrides = f"{sample} {mark}", {"sample": sample, "fields": {"mark": mark, "replicate": str(number % 2)}}
        uploads.append(Upload(owner=owner, name=f"{name}.bw", size=1))
        stored = {"kind": "signal", "genome": "hg38", "rows": 10**7, "facts": facts, "profile": [0.123456] * 1500}
        versions.append(Version(owner=owner, size=1, can_be_states=number % 9 == 0, **stored))
        imports.append(Job(owner=owner, kind="import", title="Import", params={}, inputs={}, status="done"))
        made = {"upload": uploads[-1], "version": versions[-1], "job": imports[-1]}
        entries.append(Entry(owner=owner, name=name, overrides=overrides, type="coverage", gaps="zero", **made))
        pinned = {"path": f"store/{uuid4()}-1-0", "options": overrides, "spelled": f"{name}.bw"}
        results.append(
            Job(
                owner=owner,
                kind="segment" if number % 4 == 3 else "correlate",
                title=f"Correlation: {name}",
                headline=f"{name} and its replicate agree most (r = 0.83), and least on chr19. " * 3,
                params={"tracks": [str(entry.id) for entry in entries[-4:]]},
                inputs={str(entry.id): pinned for entry in entries[-4:]},
                summary={f"number_{at}": at / 7 for at in range(40)},
                status="done",
            )
        )
    for rows in (uploads, versions, imports, entries, results):
        type(rows[0]).objects.bulk_create(rows, batch_size=500)
    used = Job.used.through
    used.objects.bulk_create(used(job=job, entry_id=key) for job in results for key in job.inputs)
    project.tracks.add(*entries[::5])
    project.results.add(*results[::5])
    return project
