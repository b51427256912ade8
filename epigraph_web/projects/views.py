from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from analysis.engine.kind import all_kinds
from attributes.errors import InputError, counted, listed
from attributes.validation import validated
from epigraph_web.accounts.models import user_of
from epigraph_web.forms import edited
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import as_id
from epigraph_web.library.catalogue import catalogue
from epigraph_web.library.models import Entry
from epigraph_web.projects import actions
from epigraph_web.projects.models import Project

SHOWN_ROWS = 20


def visible(request: HttpRequest, project_id: UUID) -> Project:
    return get_object_or_404(Project.objects.visible_to(user_of(request)).select_related("owner"), pk=project_id)


def owned(request: HttpRequest, project_id: UUID) -> Project:
    return get_object_or_404(Project, owner=request.user, pk=project_id)


def described(request: HttpRequest) -> actions.Description:
    return validated(actions.Description, edited(request, actions.Description))


def listing(request: HttpRequest) -> HttpResponse:
    user, problem = user_of(request), None
    if request.method == "POST":
        try:
            return redirect(actions.describe(Project(owner=user), described(request)))
        except InputError as error:
            problem = error
    projects = Project.objects.listed_for(user)
    tracks, results = (
        dict(rows.filter(projects__in=projects).order_by().values_list("projects").annotate(Count("pk")))
        for rows in (Entry.objects.visible_to(user), Job.objects.visible_to(user))
    )
    whole = projects.select_related("owner").prefetch_related("members")
    rows = [(project, tracks.get(project.id, 0), results.get(project.id, 0)) for project in whole]
    return render(request, "projects/list.html", {"rows": rows, "problem": problem}, status=400 if problem else 200)


def detail(request: HttpRequest, project_id: UUID, problem: InputError | None = None) -> HttpResponse:
    user = user_of(request)
    project = get_object_or_404(Project.objects.listed_for(user).select_related("owner"), pk=project_id)
    held = set(map(str, project.tracks.values_list("id", flat=True)))
    tracks = [track for track in catalogue(user, short=True) if track.id in held]
    results = Job.objects.visible_to(user).filter(projects=project)
    in_order = results.order_by("-demo", "created") if project.is_experiment else results
    context = {
        "project": project,
        "mine": project.owner_id == user.pk,
        "joined": Project.objects.visible_to(user).filter(pk=project_id).exists(),
        "members": project.members.order_by("username"),
        "tracks": tracks[:SHOWN_ROWS],
        "track_count": len(tracks),
        "has_simulated": any(track.simulated for track in tracks),
        "jobs": in_order.light().prefetch_related("owner")[:SHOWN_ROWS],
        "result_count": results.count(),
        "kinds": all_kinds().values(),
        "problem": problem,
    }
    return render(request, "projects/detail.html", context, status=400 if problem else 200)


@require_POST
def edit(request: HttpRequest, project_id: UUID) -> HttpResponse:
    try:
        return redirect(actions.describe(owned(request, project_id), described(request)))
    except InputError as error:
        return detail(request, project_id, error)


@require_POST
def delete(request: HttpRequest, project_id: UUID) -> HttpResponse:
    (project := owned(request, project_id)).delete()
    messages.success(request, f"The project {project.name} is deleted. Its tracks and results stay with their owners.")
    return redirect("projects")


@require_POST
def share(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = owned(request, project_id)
    try:
        actions.add_member(project, request.POST.get("username", ""))
    except InputError as error:
        return detail(request, project_id, error)
    return redirect(project)


def unshare_with(request: HttpRequest, project_id: UUID, username: str) -> Project:
    """The owner removes a member, or a member leaves."""
    project = visible(request, project_id)
    member = actions.named(project.members.all(), username)
    if not member or request.user not in (project.owner, member):
        raise Http404
    actions.remove_member(project, member)
    return project


@require_POST
def unshare(request: HttpRequest, project_id: UUID, username: str) -> HttpResponse:
    project = unshare_with(request, project_id, username)
    if project.owner != request.user:
        messages.success(request, f"You have left {project.name}.")
        return redirect("projects")
    messages.success(request, f"{username} is no longer in the project.")
    return redirect(project)


@require_POST
def place(request: HttpRequest) -> HttpResponse:
    """Add tracks and results to a project, or take them out. A field may hold several ids, with spaces between."""
    user, posted = user_of(request), request.POST
    if not posted.get("project"):
        raise InputError("Choose a project.")
    project = visible(request, as_id(posted["project"]))
    ids = {name: " ".join(posted.getlist(name)).split() for name in ("tracks", "results")}
    wanted = validated(actions.Additions, {**ids, "inputs": "inputs" in posted})
    things = " and ".join(counted(len(keys), name[:-1]) for name, keys in ids.items() if keys)
    if not things:
        messages.warning(request, "Tick some results first.")
    elif "remove" in posted:
        actions.remove(user, project, wanted)
        messages.success(request, f"No longer in {project.name}: {things}. Nothing is deleted.")
    else:
        actions.add(user, project, wanted)
        inputs = ", with your tracks that were used" if wanted.inputs else ""
        messages.success(request, f"Added {things} to {project.name}{inputs}.")
        if private := [*Entry.objects.filter(pk__in=wanted.tracks, borrowed=True).values_list("name", flat=True)]:
            messages.warning(request, f"Only you see what was made from another user's track: {listed(private)}.")
    back = posted.get("next", "")
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else project)
