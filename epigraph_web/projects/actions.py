"""What the pages and the API do to projects. A project that comes in here is one that the user is in."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from pydantic import Field

from attributes.errors import InputError, shown
from attributes.validation import Strict
from epigraph_web.jobs.models import Job, one_line
from epigraph_web.jobs.pins import as_id
from epigraph_web.library.models import Entry
from epigraph_web.projects.models import Project


class Description(Strict):
    name: str | None = Field(None, max_length=100)
    description: str | None = Field(None, max_length=10_000)


class Contents(Strict):
    tracks: list[UUID] = Field([], max_length=10_000)
    results: list[UUID] = Field([], max_length=10_000)


class Additions(Contents):
    inputs: bool = Field(False, description="Also add those of your own tracks that the results used.")


def describe(project: Project, given: Description) -> Project:
    """Saves a new project too."""
    if given.name is not None:
        project.name = one_line(given.name)
    if given.description is not None:
        project.description = given.description.strip()
    if not project.name:
        raise InputError("Give the project a name.")
    try:
        with transaction.atomic():
            project.save()
    except IntegrityError:
        raise InputError(f"You already have a project named {shown(project.name)}.") from None
    return project


def named(users: QuerySet[User], username: str) -> User | None:
    """In any case of letters. Where names differ in nothing else, as an administrator can make them, only the exact."""
    alike = list(users.filter(username__iexact=username))
    return alike[0] if len(alike) == 1 else next((user for user in alike if user.username == username), None)


def add_member(project: Project, username: str) -> None:
    if not (colleague := named(User.objects.all(), username.strip())) or not colleague.is_active:
        raise InputError(f"Nobody here signs in as {shown(username)}. Ask your colleague for their user name.")
    if colleague == project.owner:
        raise InputError("The project is yours already.")
    project.members.add(colleague)


@transaction.atomic
def remove_member(project: Project, member: User) -> None:
    """What they had put in leaves with them."""
    project.members.remove(member)
    Project.tracks.through.objects.filter(project=project, entry__owner=member).delete()
    Project.results.through.objects.filter(project=project, job__owner=member).delete()


@transaction.atomic
def add(user: User, project: Project, wanted: Additions) -> None:
    own_tracks = Entry.objects.filter(owner=user).only("pk")
    tracks = list(own_tracks.filter(pk__in=wanted.tracks))
    results = list(Job.objects.analyses().filter(owner=user, pk__in=wanted.results).only("pk"))
    if len(tracks) < len(set(wanted.tracks)) or len(results) < len(set(wanted.results)):
        raise InputError("Only your own tracks and the results of your own analyses can be added. Nothing was.")
    project.tracks.add(*tracks, *(own_tracks.filter(used_by__in=results) if wanted.inputs else ()))
    project.results.add(*results)


def chosen_project(user: User, key: str | None) -> Project | None:
    """What a form's menu of projects was set to."""
    project = Project.objects.visible_to(user).filter(pk=as_id(key)).first() if key else None
    if key and not project:
        raise InputError("That project is no longer open to you. Choose another, or none.")
    return project


@transaction.atomic
def add_new_tracks(project: Project | None, ids: list[UUID]) -> None:
    """With the other tracks that their readings have made. Those yet to be made follow when they are registered."""
    if project:
        entries = list(Entry.objects.select_for_update().filter(pk__in=ids))
        jobs = [entry.job_id for entry in entries if entry.job_id]
        project.tracks.add(*entries, *Entry.objects.filter(job__in=jobs))


@transaction.atomic
def remove(user: User, project: Project, wanted: Contents) -> None:
    """The project's owner can take out anything, and a member what is theirs. Nothing is deleted."""
    tracks, results = project.tracks.filter(pk__in=wanted.tracks), project.results.filter(pk__in=wanted.results)
    if project.owner_id != user.pk and any(rows.exclude(owner=user).exists() for rows in (tracks, results)):
        raise InputError("Only the project's owner can take out what others have put in.")
    project.tracks.remove(*tracks.only("pk"))
    project.results.remove(*results.only("pk"))
