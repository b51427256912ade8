"""The API's routes for projects."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel

from epigraph_web.accounts.models import user_of
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.results import absolute
from epigraph_web.library.models import Entry
from epigraph_web.projects import actions
from epigraph_web.projects.models import Project
from epigraph_web.projects.views import owned, unshare_with, visible

router = Router()


class ProjectState(BaseModel):
    id: UUID
    name: str
    description: str
    owner: str
    members: list[str]
    url: str


class WholeProject(ProjectState):
    tracks: list[UUID]
    results: list[UUID]


def state(request: HttpRequest, project: Project) -> dict[str, Any]:
    return {
        "id": project.id,
        "name": project.name,
        "description": project.description,
        "owner": project.owner.username,
        "members": sorted(member.username for member in project.members.all()),
        "url": absolute(request, project.get_absolute_url()),
    }


def whole(request: HttpRequest, project: Project) -> dict[str, Any]:
    tracks, results = Entry.objects.visible_to(user_of(request)), Job.objects.visible_to(user_of(request))
    return state(request, project) | {
        "tracks": list(tracks.filter(projects=project).values_list("id", flat=True)),
        "results": list(results.filter(projects=project).values_list("id", flat=True)),
    }


@router.get("/projects", response=list[ProjectState])
def list_projects(request: HttpRequest) -> Any:
    """List your projects, and those that are shared with you."""
    projects = Project.objects.visible_to(user_of(request)).select_related("owner").prefetch_related("members")
    return [state(request, project) for project in projects]


@router.post("/projects", response=WholeProject)
def make_project(request: HttpRequest, params: actions.Description) -> Any:
    """Make a project with a `name`. Only you see it until you add members."""
    return whole(request, actions.describe(Project(owner=user_of(request)), params))


@router.get("/projects/{uuid:id}", response=WholeProject)
def get_project(request: HttpRequest, id: UUID) -> Any:
    """Get a project's members, and the ids of its `tracks` and `results`."""
    return whole(request, visible(request, id))


@router.patch("/projects/{uuid:id}", response=WholeProject)
def change_project(request: HttpRequest, id: UUID, params: actions.Description) -> Any:
    """Change your project's `name` or `description`."""
    return whole(request, actions.describe(owned(request, id), params))


@router.delete("/projects/{uuid:id}")
def delete_project(request: HttpRequest, id: UUID) -> Any:
    """Delete your project. Its tracks and results stay with their owners."""
    owned(request, id).delete()
    return {}


@router.post("/projects/{uuid:id}/add", response=WholeProject)
def add_to_project(request: HttpRequest, id: UUID, params: actions.Additions) -> Any:
    """Add your `tracks` and `results`; with `inputs`, also your tracks that those results used."""
    actions.add(user_of(request), project := visible(request, id), params)
    return whole(request, project)


@router.post("/projects/{uuid:id}/remove", response=WholeProject)
def remove_from_project(request: HttpRequest, id: UUID, params: actions.Contents) -> Any:
    """Take `tracks` and `results` out of a project, without deleting them."""
    actions.remove(user_of(request), project := visible(request, id), params)
    return whole(request, project)


@router.put("/projects/{uuid:id}/members/{username}", response=WholeProject)
def add_member(request: HttpRequest, id: UUID, username: str) -> Any:
    """Share your project with a colleague."""
    actions.add_member(project := owned(request, id), username)
    return whole(request, project)


@router.delete("/projects/{uuid:id}/members/{username}")
def remove_member(request: HttpRequest, id: UUID, username: str) -> Any:
    """Remove a member from your project, or leave another's. What that member put in is taken out."""
    unshare_with(request, id, username)
    return {}
