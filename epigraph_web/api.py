"""The HTTP API. Each route does what the page of the same purpose does, through the same function."""

from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import File, NinjaAPI, UploadedFile
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.security import HttpBearer
from pydantic import BaseModel

from analysis.engine.export import exported_report
from analysis.engine.kind import Kind, all_kinds
from analysis.engine.sources import Pinned
from attributes.destinations import file_name
from attributes.export import bedgraph_parts
from attributes.options import Strict, explain, validated
from epigraph_web import views
from epigraph_web.accounts.models import Token, user_of
from epigraph_web.jobs import adding, results
from epigraph_web.jobs.listing import family_of, holders_of, searched
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.naming import Naming, rename
from epigraph_web.jobs.pins import Pins, submit_analysis
from epigraph_web.jobs.views import with_values
from epigraph_web.library import actions, folders, parts, references, removal, samples
from epigraph_web.library.models import Entry
from epigraph_web.library.params import Changes, Export, Formula, Reading
from epigraph_web.middleware import NO_TOKEN, explained, refusal
from epigraph_web.projects import api as projects
from epigraph_web.projects.views import visible as visible_project

Status = Literal["queued", "running", "done", "failed", "cancelled"]


class Installing(Strict):
    assembly: str


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := Token.holder(token):
            request.user = user
        return user


api = NinjaAPI(title="EpiGRAPH regression", version="1", auth=Bearer(), docs_url=None)


def on_error(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, Http404):
        return views.not_found(request)
    if isinstance(error, AuthenticationError):
        return refusal(request, NO_TOKEN, 401)
    if isinstance(error, ValidationError):
        problems = [
            problem | {"loc": problem["loc"][2:] or problem["loc"][1:] * (problem["type"] != "value_error")}
            for problem in error.errors
        ]
        return refusal(request, explain(problems, []), 400)
    if isinstance(error, HttpError):
        return refusal(request, str(error), error.status_code)
    if answer := explained(request, error):
        return answer
    raise error


for failure in (Exception, Http404, AuthenticationError, HttpError, ValidationError):
    api.add_exception_handler(failure, on_error)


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


class AttributeState(BaseModel):
    """Once it is done, also what `epigraph inspect` prints."""

    model_config = {"extra": "allow"}
    id: UUID
    name: str
    status: Status
    usable: bool
    """`status` is that of the latest reading. If it fails, an earlier one stays in use."""
    error: str | None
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


def attribute_state(request: HttpRequest, attribute: Entry, *, whole: bool = True) -> dict[str, Any]:
    mine = attribute.owner_id == request.user.pk
    state = {
        "id": attribute.id,
        "name": attribute.name,
        "status": attribute.status if mine else "done",
        "usable": attribute.version_id is not None,
        "error": (mine and attribute.job and attribute.job.error) or None,
        "url": results.absolute(request, attribute.get_absolute_url()),
        "kind": attribute.version and attribute.version.kind,
        "type": (attribute.version and attribute.type) or None,
        "gaps": attribute.gaps or None,
        "sample": attribute.overrides.get("sample"),
        "fields": attribute.overrides.get("fields", {}),
        "offered": attribute.offered,
        "simulated": attribute.simulated,
    }
    if not whole:
        return state
    siblings = attribute.job.made.order_by("created").values_list("id", flat=True) if mine and attribute.job else []
    return (
        state
        | attribute.facts
        | {"fields": state["fields"], "made_from": attribute.made_from or None, "ids": list(siblings) or [attribute.id]}
    )


def visible_attribute(request: HttpRequest, id: UUID) -> Entry:
    return get_object_or_404(Entry.objects.visible_to(user_of(request)), pk=id)


def visible_job(request: HttpRequest, id: UUID) -> Job:
    return get_object_or_404(Job.objects.visible_to(user_of(request)), pk=id)


def upload_schema() -> dict[str, Any]:
    return {
        "requestBody": {
            "content": {"multipart/form-data": {"schema": {"properties": Reading.model_json_schema()["properties"]}}}
        }
    }


@api.post("/attributes", response=AttributeState, openapi_extra=upload_schema())
def upload_attribute(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Upload a file with its `genome` and read options. Once it is done, `ids` lists all its tracks."""
    reading = validated(Reading, {name: value for name, value in request.POST.items() if value != ""})
    return attribute_state(request, actions.add_track(user_of(request), file, reading))


@api.get("/attributes", response=list[AttributeState])
def list_attributes(request: HttpRequest, search: str = "", project: UUID | None = None) -> Any:
    """List your tracks and those that others offer or share; or those of one `project`."""
    found = Entry.objects.visible_to(user_of(request)).filter(name__icontains=search)
    if project:
        found = found.filter(projects=visible_project(request, project))
    return [attribute_state(request, attribute, whole=False) for attribute in found]


@api.post("/attributes/compute", response=AttributeState)
def compute_attribute(request: HttpRequest, params: Formula) -> Any:
    """Derive a track by a formula over the names of `tracks`."""
    return attribute_state(request, actions.derive(user_of(request), params))


@api.get("/attributes/{uuid:id}", response=AttributeState)
def get_attribute(request: HttpRequest, id: UUID) -> Any:
    """Get a track's status, and how it was read."""
    return attribute_state(request, visible_attribute(request, id))


@api.patch("/attributes/{uuid:id}", response=AttributeState)
def change_attribute(request: HttpRequest, id: UUID, params: Changes) -> Any:
    """Rename a track, offer it to other users, or change its gaps, type, measure, sample or fields."""
    return attribute_state(request, actions.change(get_object_or_404(Entry, owner=request.user, pk=id), params))


@api.delete("/attributes/{uuid:id}")
def delete_attribute(request: HttpRequest, id: UUID) -> Any:
    """Delete a track. Results that used it stay whole; `held_by` lists yours."""
    attribute = get_object_or_404(Entry, owner=request.user, pk=id)
    holders = list(holders_of([attribute]).filter(owner=attribute.owner).values_list("id", flat=True))
    removal.delete_attribute(attribute)
    return {"held_by": holders}


@api.post("/attributes/{uuid:id}/read", response=AttributeState)
def read_attribute_again(request: HttpRequest, id: UUID, params: Reading) -> Any:
    """Read the uploaded file again. These options and this genome replace the earlier ones."""
    attribute = get_object_or_404(Entry, owner=request.user, pk=id)
    actions.read_again(attribute, params)
    return attribute_state(request, attribute)


@api.get("/attributes/{uuid:id}/values.bedGraph")
def attribute_values(request: HttpRequest, id: UUID) -> HttpResponseBase:
    """Download the stored values."""
    attribute, pins = visible_attribute(request, id), Pins(user_of(request))
    pins.attribute(str(id), "id")
    opened = Pinned(settings.DATA.root, pins.inputs).attribute(str(id))
    return results.attachment(f"{file_name(attribute.name)}.bedGraph", bedgraph_parts(opened))


@api.post("/attributes/{uuid:id}/extract", response=JobState)
def extract_attribute(request: HttpRequest, id: UUID, params: Export) -> Any:
    """Start writing a bedGraph or bigWig of the values, or of their means. The job's summary names the `file`."""
    return job_state(request, actions.export(user_of(request), visible_attribute(request, id), params))


@api.post("/uploads")
def announce_upload(request: HttpRequest, params: parts.Announced) -> Any:
    """Start or resume an upload in parts. Answers the bytes `received`, and once all are, the `id` of what it is."""
    return parts.announce(user_of(request), params)


@api.put("/uploads/{sha256}")
def upload_part(request: HttpRequest, sha256: str, offset: int) -> Any:
    """Send the bytes from `offset` on as the body. After the last part, announce the upload again."""
    length = int(request.META.get("CONTENT_LENGTH") or 0)
    return {"received": parts.append(user_of(request), sha256, offset, request, length)}


@api.delete("/uploads/{sha256}")
def give_up_upload(request: HttpRequest, sha256: str) -> Any:
    """Give up an unfinished upload, and free the room that it holds."""
    parts.give_up(user_of(request), sha256)
    return {}


@api.get("/folders")
def list_folder(request: HttpRequest, path: str = "") -> Any:
    """List a folder of the lab's storage; without a `path`, those that the operator has named."""
    items = settings.STORAGE.listing(path.rstrip("/"))
    return [{"path": item.origin, "is_folder": item.is_folder, "size": item.size} for item in items]


@api.post("/folders/add")
def add_from_folders(request: HttpRequest, params: folders.Adding) -> Any:
    """Add the lab's files or folders (`paths`), or the files of a `sheet` there, without uploading. Answers `ids`."""
    notes: list[str] = []
    return {"ids": [entry.id for entry in folders.add(user_of(request), params, notes)], "notes": notes}


@api.post("/samples")
def apply_sample_sheet(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Give your uploaded tracks the names and fields of a sample sheet. `ids` lists them in its order."""
    notes: list[str] = []
    return {"ids": [entry.id for entry in samples.apply_sheet(user_of(request), file, notes)], "notes": notes}


@api.post("/genomes")
def upload_genome(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Upload a chromosome-sizes file. Its `id` serves as `genome`."""
    return {"id": actions.add_file(user_of(request), file, "genome").id}


@api.get("/references")
def list_references(request: HttpRequest) -> Any:
    """The installed genes, CpG islands, gaps and blacklists. Any analysis takes one as `@genes` and so on."""
    fields = ("genome", "role", "rows", "date", "file", "sha256")
    return [{name: getattr(record, name) for name in fields} for record in references.shelf().records()]


@api.post("/references", response=JobState)
def install_references(request: HttpRequest, params: Installing) -> Any:
    """Start downloading those that an `assembly` lacks. For an administrator, this also updates the others."""
    return job_state(request, references.start_installing(user_of(request), params.assembly))


@api.post("/models")
def upload_model(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Upload a trained model. Its `id` serves as `trained`."""
    return {"id": actions.add_file(user_of(request), file, "model").id}


def add_analysis(kind: Kind) -> None:
    def start(
        request: HttpRequest, params: Any, title: str = "", parent: UUID | None = None, project: UUID | None = None
    ) -> Any:
        earlier = with_values(request, parent) if parent else None
        place = visible_project(request, project) if project else None
        return job_state(request, submit_analysis(user_of(request), kind, params, title, parent=earlier, project=place))

    # OpenAPI names a schema after its class, and every kind calls its own Params.
    start.__annotations__["params"] = type(f"{kind.name.title()}Params", (kind.params,), {})
    route = api.post(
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


@api.get("/jobs", response=list[JobState])
def list_jobs(request: HttpRequest, search: str = "", project: UUID | None = None) -> Any:
    """List your analyses, or everyone's in a `project`, newest first. `search` takes words, as the page does."""
    user = user_of(request)
    where = {"projects": visible_project(request, project)} if project else {"owner": user}
    jobs = searched(Job.objects.visible_to(user).analyses().filter(**where), user, search)
    return [job_state(request, job) for job in jobs.defer("inputs", "params")]


@api.post("/jobs", response=JobState)
def add_job(request: HttpRequest, file: File[UploadedFile], title: str = "") -> Any:
    """Add a result that was made elsewhere, as a zip of its folder."""
    return job_state(request, adding.add_files(user_of(request), [file], title))


@api.get("/jobs/{uuid:id}", response=JobState)
def get_job(request: HttpRequest, id: UUID) -> Any:
    """Get a job's status, and its summary once it is done."""
    return job_state(request, visible_job(request, id))


@api.patch("/jobs/{uuid:id}", response=JobState)
def change_job(request: HttpRequest, id: UUID, params: Naming) -> Any:
    """Change a job's `title` or `notes`."""
    rename(job := get_object_or_404(Job, owner=request.user, pk=id), params)
    return job_state(request, job)


@api.delete("/jobs/{uuid:id}")
def delete_job(request: HttpRequest, id: UUID) -> Any:
    """Delete a job and its result."""
    removal.delete_job(get_object_or_404(Job, owner=request.user, pk=id))
    return {}


@api.post("/jobs/{uuid:id}/cancel", response=JobState)
def cancel_job(request: HttpRequest, id: UUID) -> Any:
    """Stop a job. One that has finished stays as it is."""
    Job.objects.filter(owner=user_of(request), pk=id).cancel()
    return job_state(request, get_object_or_404(Job, owner=request.user, pk=id))


@api.get("/jobs/{uuid:id}/report.json")
def job_report(request: HttpRequest, id: UUID) -> Any:
    """Get the summary, parameters, provenance and notes, and the names of the tables and files."""
    result = results.Reader.signed_in(request, id).result
    return exported_report(result) | {"tracks": list(result.report["tracks"]) if result.reveal else []}


@api.get("/jobs/{uuid:id}/tables/{name}.tsv")
def job_table(request: HttpRequest, id: UUID, name: str) -> HttpResponseBase:
    """Download a table."""
    return results.table_of(results.Reader.signed_in(request, id).result, name)


@api.get("/jobs/{uuid:id}/files/{name}")
def job_file(request: HttpRequest, id: UUID, name: str) -> HttpResponseBase:
    """Download a BED file, a bigWig or a model."""
    return results.file_of(results.Reader.signed_in(request, id), name)


@api.get("/jobs/{uuid:id}/result.zip")
def job_archive(request: HttpRequest, id: UUID) -> HttpResponseBase:
    """Download everything, with the offline report."""
    return results.archive_of(results.Reader.signed_in(request, id))


@api.post("/jobs/{uuid:id}/tracks/{name}/save", response=AttributeState)
def save_job_track(request: HttpRequest, id: UUID, name: str) -> Any:
    """Add one of the result's tracks to your library."""
    return attribute_state(request, actions.save_track(user_of(request), visible_job(request, id), name))


@api.post("/jobs/{uuid:id}/share")
def share_job(request: HttpRequest, id: UUID, params: Sharing = Sharing()) -> Any:  # noqa: B008
    """Make a read-only `url` that needs no account. It reveals the inputs' values only with `{"values": true}`."""
    job = get_object_or_404(Job, owner=request.user, pk=id)
    job.share(values=params.values)
    return {"url": results.share_url(request, job), "values": job.share_values}


@api.delete("/jobs/{uuid:id}/share")
def revoke_share(request: HttpRequest, id: UUID) -> Any:
    """Revoke the link."""
    get_object_or_404(Job, owner=request.user, pk=id).revoke()
    return {}


api.add_router("", projects.router)
