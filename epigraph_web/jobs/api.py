"""The API's routes for analyses and their results."""

from typing import Any, Literal
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from ninja import File, Router, UploadedFile
from pydantic import BaseModel

from analysis.engine.export import exported_report
from analysis.engine.kind import Kind, all_kinds
from attributes.validation import Strict
from epigraph_web.accounts.models import user_of
from epigraph_web.jobs import adding, results
from epigraph_web.jobs.listing import family_of, searched
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.naming import Naming, rename
from epigraph_web.jobs.pins import submit_analysis
from epigraph_web.jobs.views import owned, visible, with_values
from epigraph_web.library import removal
from epigraph_web.projects.views import visible as visible_project
from epigraph_web.responses import table_of

Status = Literal["queued", "running", "done", "failed", "cancelled"]

router = Router()


class JobState(BaseModel):
    id: UUID
    kind: str
    title: str
    status: Status
    progress: float
    stage: str
    error: str | None
    summary: dict[str, Any] | None
    headline: str | None
    notes: str
    parent: UUID | None
    changes: list[str] | None
    url: str


class Sharing(Strict):
    values: bool = False


def job_state(request: HttpRequest, job: Job) -> dict[str, Any]:
    state = {name: getattr(job, name) for name in ("id", "kind", "title", "status", "progress", "stage", "summary")}
    user, error = user_of(request), job.error or None
    state |= {"notes": job.notes, "parent": job.parent_id, "changes": job.changes}
    if job.owner_id != user.pk:
        family = family_of(job, user)
        state |= family | {"parent": family["parent"] and job.parent_id}
        error = error if not error or job.reveals_to(user) else "Only its owner sees why it failed."
    url = results.absolute(request, job.get_absolute_url())
    return state | {"headline": job.headline or None, "error": error, "url": url}


def add_analysis(kind: Kind) -> None:
    def start(
        request: HttpRequest, params: Any, title: str = "", parent: UUID | None = None, project: UUID | None = None
    ) -> Any:
        earlier = with_values(request, parent) if parent else None
        place = visible_project(request, project) if project else None
        return job_state(request, submit_analysis(user_of(request), kind, params, title, parent=earlier, project=place))

    # OpenAPI names a schema after its class, and every kind calls its own Params.
    start.__annotations__["params"] = type(f"{kind.name.title()}Params", (kind.params,), {})
    route = router.post(
        f"/analyses/{kind.name}",
        response=JobState,
        operation_id=kind.name,
        url_name=kind.name,
        summary=kind.title,
        description=kind.description,
    )
    route(start)


for each in all_kinds().values():
    add_analysis(each)


@router.get("/jobs", response=list[JobState])
def list_jobs(request: HttpRequest, search: str = "", project: UUID | None = None) -> Any:
    """List your analyses, or everyone's in a `project`, newest first. `search` takes words, as the page does."""
    user = user_of(request)
    where = {"projects": visible_project(request, project)} if project else {"owner": user}
    jobs = searched(Job.objects.visible_to(user).analyses().filter(**where), user, search)
    return [job_state(request, job) for job in jobs.defer("inputs", "params")]


@router.post("/jobs", response=JobState)
def add_job(request: HttpRequest, file: File[UploadedFile], title: str = "") -> Any:
    """Add a result that was made elsewhere, as a zip of its folder."""
    return job_state(request, adding.add_files(user_of(request), [file], title))


@router.get("/jobs/{uuid:id}", response=JobState)
def get_job(request: HttpRequest, id: UUID) -> Any:
    """Get a job's status, and its summary once it is done."""
    return job_state(request, visible(request, id))


@router.patch("/jobs/{uuid:id}", response=JobState)
def change_job(request: HttpRequest, id: UUID, params: Naming) -> Any:
    """Change a job's `title` or `notes`."""
    rename(job := owned(request, id), params)
    return job_state(request, job)


@router.delete("/jobs/{uuid:id}")
def delete_job(request: HttpRequest, id: UUID) -> Any:
    """Delete a job and its result."""
    removal.delete_job(owned(request, id))
    return {}


@router.post("/jobs/{uuid:id}/cancel", response=JobState)
def cancel_job(request: HttpRequest, id: UUID) -> Any:
    """Stop a job. One that has finished stays as it is."""
    Job.objects.filter(owner=user_of(request), pk=id).cancel()
    return job_state(request, owned(request, id))


@router.get("/jobs/{uuid:id}/report.json")
def job_report(request: HttpRequest, id: UUID) -> Any:
    """Get the summary, parameters, provenance and notes, and the names of the tables and files."""
    result = results.Reader.signed_in(request, id).result
    return exported_report(result) | {"tracks": list(result.report["tracks"]) if result.reveal else []}


@router.get("/jobs/{uuid:id}/tables/{name}.tsv")
def job_table(request: HttpRequest, id: UUID, name: str) -> HttpResponseBase:
    """Download a table."""
    return table_of(results.Reader.signed_in(request, id).result, name)


@router.get("/jobs/{uuid:id}/files/{name}")
def job_file(request: HttpRequest, id: UUID, name: str) -> HttpResponseBase:
    """Download a BED file, a bigWig or a model."""
    return results.download_of(results.Reader.signed_in(request, id), name)


@router.get("/jobs/{uuid:id}/result.zip")
def job_archive(request: HttpRequest, id: UUID) -> HttpResponseBase:
    """Download everything, with the offline report."""
    return results.archive_of(results.Reader.signed_in(request, id))


@router.post("/jobs/{uuid:id}/share")
def share_job(request: HttpRequest, id: UUID, params: Sharing = Sharing()) -> Any:  # noqa: B008
    """Make a read-only `url` that needs no account. It reveals the inputs' values only with `{"values": true}`."""
    job = owned(request, id)
    job.share(values=params.values)
    return {"url": results.share_url(request, job), "values": job.share_values}


@router.delete("/jobs/{uuid:id}/share")
def revoke_share(request: HttpRequest, id: UUID) -> Any:
    """Revoke the link."""
    owned(request, id).revoke()
    return {}
