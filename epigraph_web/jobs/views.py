"""Listing, watching and managing jobs. starting.py starts them, and results.py serves their results."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Prefetch, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from analysis.engine.kind import all_kinds
from attributes.errors import InputError, listed
from attributes.validation import validated
from epigraph_web.accounts.models import user_of
from epigraph_web.forms import edited
from epigraph_web.jobs.adding import add_files
from epigraph_web.jobs.listing import searched
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.naming import Naming, rename
from epigraph_web.library import actions, removal
from epigraph_web.library.models import UNFINISHED
from epigraph_web.projects.models import Project, project_labels


def owned(request: HttpRequest, job_id: UUID) -> Job:
    return get_object_or_404(Job, owner=request.user, pk=job_id)


def visible(request: HttpRequest, job_id: UUID) -> Job:
    return get_object_or_404(Job.objects.visible_to(user_of(request)), pk=job_id)


def with_values(request: HttpRequest, job_id: UUID) -> Job:
    """A job that the user may build on."""
    if not (job := visible(request, job_id)).reveals_to(user_of(request)):
        raise Http404
    return job


def add(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "jobs/add.html")
    files = request.FILES.getlist("zip") or request.FILES.getlist("folder")
    try:
        job = add_files(user_of(request), files, request.POST.get("title", ""))
    except InputError as error:
        return render(request, "jobs/add.html", {"problem": error}, status=400)
    if absent := job.result().absent:
        messages.warning(request, f"The locus view will not draw {listed(list(absent))}. {next(iter(absent.values()))}")
    return redirect(job)


def listing(request: HttpRequest) -> HttpResponse:
    user, query = user_of(request), request.GET
    projects = project_labels(user)
    jobs = Job.objects.visible_to(user).filter(Q(owner=user) | Q(demo=False), kind__in=[*all_kinds(), "export"])
    jobs = searched(jobs, user, query.get("search", ""))
    jobs = jobs.filter(**{name: query[name] for name in ("kind", "status") if query.get(name)})
    if chosen := query.get("project"):
        jobs = jobs.filter(projects=UUID(chosen)) if chosen in projects else jobs.none()
    held_in = Prefetch("projects", Project.objects.visible_to(user), to_attr="shown_projects")
    page = Paginator(jobs.light().prefetch_related("owner", held_in), 50).get_page(query.get("page"))
    menus = {
        "project": ("Project", projects),
        "kind": ("Analysis", {name: kind.title for name, kind in all_kinds().items()} | {"export": "Export"}),
        "status": ("Status", {status: status for status in ("done", *UNFINISHED, "failed", "cancelled")}),
    }
    context = {
        "page": page,
        "projects": projects,
        "menus": [(key, title, query.get(key), choices) for key, (title, choices) in menus.items() if choices],
        "is_filtered": any(map(query.get, ("search", *menus))),
        "waiting": any(job.waiting for job in page),
    }
    return render(request, "jobs/list.html", context)


@require_POST
def edit(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job, texts = owned(request, job_id), edited(request, Naming)
    rename(job, validated(Naming, {name: text.replace("\r\n", "\n") for name, text in texts.items()}))
    return redirect(job)


def progress(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = visible(request, job_id)
    return render(request, "jobs/progress.html", {"job": job}) if job.waiting else HttpResponseClientRefresh()


@require_POST
def cancel(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = owned(request, job_id)
    Job.objects.filter(pk=job.pk).cancel()
    return redirect(job)


@require_POST
def delete(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = owned(request, job_id)
    removal.delete_job(job)
    messages.success(request, f"{job.title} is deleted.")
    return redirect("jobs")


@require_POST
def share(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = owned(request, job_id)
    if "revoke" in request.POST:
        job.revoke()
        messages.success(request, "The link is revoked.")
    else:
        job.share(values="values" in request.POST)
        messages.success(request, "The link is ready to copy.")
    return redirect(job)


@require_POST
def save_track(request: HttpRequest, job_id: UUID) -> HttpResponse:
    return redirect(actions.save_track(user_of(request), visible(request, job_id), request.POST.get("track", "")))
