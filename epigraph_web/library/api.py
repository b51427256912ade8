"""The API's routes for tracks, uploads and references."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from ninja import File, Router, UploadedFile
from pydantic import BaseModel

from analysis.engine.sources import Pinned
from attributes.destinations import file_name
from attributes.export import bedgraph_parts
from attributes.validation import Strict
from epigraph_web.accounts.models import user_of
from epigraph_web.jobs import results
from epigraph_web.jobs.api import JobState, Status, job_state
from epigraph_web.jobs.listing import holders_of
from epigraph_web.jobs.pins import Pins
from epigraph_web.jobs.views import visible as visible_job
from epigraph_web.library import actions, folders, known_files, parts, references, removal, samples
from epigraph_web.library.catalogue import catalogue, words_in
from epigraph_web.library.models import Entry
from epigraph_web.library.params import Changes, Export, Formula, Reading
from epigraph_web.library.views import owned, visible
from epigraph_web.projects.views import visible as visible_project
from epigraph_web.responses import attachment

router = Router()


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


class Installing(Strict):
    assembly: str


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


def upload_schema() -> dict[str, Any]:
    return {
        "requestBody": {
            "content": {"multipart/form-data": {"schema": {"properties": Reading.model_json_schema()["properties"]}}}
        }
    }


@router.post("/attributes", response=AttributeState, openapi_extra=upload_schema())
def upload_attribute(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Upload a file with its `genome` and read options. Once it is done, `ids` lists all its tracks."""
    reading = actions.as_reading(request.POST.dict())
    return attribute_state(request, actions.add_track(user_of(request), file, reading))


@router.get("/attributes", response=list[AttributeState])
def list_attributes(request: HttpRequest, search: str = "", project: UUID | None = None) -> Any:
    """List your tracks and those that others offer or share; or those of one `project`."""
    found = Entry.objects.visible_to(user_of(request))
    if words := words_in(search):
        found = found.filter(pk__in=[track.id for track in catalogue(user_of(request)) if track.has_words(words)])
    if project:
        found = found.filter(projects=visible_project(request, project))
    return [attribute_state(request, attribute, whole=False) for attribute in found]


@router.post("/attributes/compute", response=AttributeState)
def compute_attribute(request: HttpRequest, params: Formula) -> Any:
    """Derive a track by a formula over the names of `tracks`."""
    return attribute_state(request, actions.derive(user_of(request), params))


@router.get("/attributes/{uuid:id}", response=AttributeState)
def get_attribute(request: HttpRequest, id: UUID) -> Any:
    """Get a track's status, and how it was read."""
    return attribute_state(request, visible(request, id))


@router.patch("/attributes/{uuid:id}", response=AttributeState)
def change_attribute(request: HttpRequest, id: UUID, params: Changes) -> Any:
    """Rename a track, offer it to other users, or change its gaps, type, measure, sample or fields."""
    return attribute_state(request, actions.change(owned(request, id), params))


@router.delete("/attributes/{uuid:id}")
def delete_attribute(request: HttpRequest, id: UUID) -> Any:
    """Delete a track. Results that used it stay whole; `held_by` lists yours."""
    attribute = owned(request, id)
    holders = list(holders_of([attribute]).filter(owner=attribute.owner).values_list("id", flat=True))
    removal.delete_attribute(attribute)
    return {"held_by": holders}


@router.post("/attributes/{uuid:id}/read", response=AttributeState)
def read_attribute_again(request: HttpRequest, id: UUID, params: Reading) -> Any:
    """Read the uploaded file again. These options and this genome replace the earlier ones."""
    attribute = owned(request, id)
    actions.read_again(attribute, params)
    return attribute_state(request, attribute)


@router.get("/attributes/{uuid:id}/values.bedGraph")
def attribute_values(request: HttpRequest, id: UUID) -> HttpResponseBase:
    """Download the stored values."""
    attribute, pins = visible(request, id), Pins(user_of(request))
    pins.attribute(str(id), "id")
    opened = Pinned(settings.DATA.root, pins.inputs).attribute(str(id))
    return attachment(f"{file_name(attribute.name)}.bedGraph", bedgraph_parts(opened))


@router.post("/attributes/{uuid:id}/extract", response=JobState)
def extract_attribute(request: HttpRequest, id: UUID, params: Export) -> Any:
    """Start writing a bedGraph or bigWig of the values, or of their means. The job's summary names the `file`."""
    return job_state(request, actions.export(user_of(request), visible(request, id), params))


@router.post("/jobs/{uuid:id}/tracks/{name}/save", response=AttributeState)
def save_job_track(request: HttpRequest, id: UUID, name: str) -> Any:
    """Add one of the result's tracks to your library."""
    return attribute_state(request, actions.save_track(user_of(request), visible_job(request, id), name))


@router.post("/uploads")
def announce_upload(request: HttpRequest, params: known_files.Announced) -> Any:
    """Start or resume an upload in parts. Answers the bytes `received`, and once all are, the `id` of what it is."""
    return parts.announce(user_of(request), params)


@router.put("/uploads/{sha256}")
def upload_part(request: HttpRequest, sha256: str, offset: int) -> Any:
    """Send the bytes from `offset` on as the body. After the last part, announce the upload again."""
    return {"received": parts.append(request, sha256, offset)}


@router.delete("/uploads/{sha256}")
def give_up_upload(request: HttpRequest, sha256: str) -> Any:
    """Give up an unfinished upload, and free the room that it holds."""
    parts.give_up(user_of(request), sha256)
    return {}


@router.get("/folders")
def list_folder(request: HttpRequest, path: str = "") -> Any:
    """List a folder of the lab's storage; without a `path`, those that the operator has named."""
    items = settings.STORAGE.listing(path.rstrip("/"))
    return [{"path": item.origin, "is_folder": item.is_folder, "size": item.size} for item in items]


@router.post("/folders/add")
def add_from_folders(request: HttpRequest, params: folders.Adding) -> Any:
    """Add the lab's files or folders (`paths`), or the files of a `sheet` there, without uploading. Answers `ids`."""
    notes: list[str] = []
    return {"ids": [entry.id for entry in folders.add(user_of(request), params, notes)], "notes": notes}


@router.post("/samples")
def apply_sample_sheet(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Give your uploaded tracks the names and fields of a sample sheet. `ids` lists them in its order."""
    notes: list[str] = []
    return {"ids": [entry.id for entry in samples.apply_sheet(user_of(request), file, notes)], "notes": notes}


@router.post("/genomes")
def upload_genome(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Upload a chromosome-sizes file. Its `id` serves as `genome`."""
    return {"id": actions.add_file(user_of(request), file, "genome").id}


@router.get("/references")
def list_references(request: HttpRequest) -> Any:
    """The installed genes, CpG islands, gaps and blacklists. Any analysis takes one as `@genes` and so on."""
    fields = ("genome", "role", "rows", "date", "file", "sha256")
    return [{name: getattr(record, name) for name in fields} for record in references.shelf().records()]


@router.post("/references", response=JobState)
def install_references(request: HttpRequest, params: Installing) -> Any:
    """Start downloading those that an `assembly` lacks. For an administrator, this also updates the others."""
    return job_state(request, references.start_installing(user_of(request), params.assembly))


@router.post("/models")
def upload_model(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Upload a trained model. Its `id` serves as `trained`."""
    return {"id": actions.add_file(user_of(request), file, "model").id}
