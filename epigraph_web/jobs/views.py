"""Starting, watching and managing jobs. Their results are served by results.py."""

from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.core import signing
from django.core.paginator import Paginator
from django.db.models import Prefetch, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from analysis.engine.kind import Kind, all_kinds
from analysis.engine.params import FITTING_KINDS, AnalysisParams, options_of
from analysis.pages.render import keyed, page_of
from analysis.pages.sections import FollowUp
from attributes.errors import InputError, listed
from attributes.options import validated
from attributes.references.shelf import NotInstalled
from epigraph_web.accounts.models import user_of
from epigraph_web.forms import BLACKLIST, ModelForm
from epigraph_web.jobs.adding import add_files
from epigraph_web.jobs.listing import searched
from epigraph_web.jobs.models import UNFINISHED, Job
from epigraph_web.jobs.naming import Naming, rename
from epigraph_web.jobs.pins import as_id, submit_analysis
from epigraph_web.library import actions, removal
from epigraph_web.projects.actions import chosen_project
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


def new(request: HttpRequest, kind_name: str) -> HttpResponse:
    if not (kind := all_kinds().get(kind_name)):
        raise Http404
    user = user_of(request)
    parent = with_values(request, as_id(request.GET["from"])) if "from" in request.GET else None
    earlier = parent.params if parent else {}
    try:
        changes = signing.loads(request.GET["changes"]) if "changes" in request.GET else {}
    except signing.BadSignature:
        raise InputError("This address is cut off. Open the form again from its result.") from None
    initial = carried_over(kind, earlier, changes)
    context: dict[str, Any] = {"kind": kind, "parent": parent} | naming(request, kind, parent)
    project = str(context["project"].id) if context["project"] else ""
    form = ModelForm(kind.params, user, request.POST or None, initial=initial, kind=kind.name, project=project)
    if "from" not in request.GET:
        form.preselect_blacklist()
    context["form"] = form
    if request.method == "POST":
        try:
            params = form.result(**trained_upload(request))
            about = {name: context[name] for name in ("title", "parent")}
            about["project"] = chosen_project(user, request.POST.get("project"))
            return redirect(submit_form(request, kind, params, **about))
        except InputError as error:
            return render(request, "jobs/new.html", context | {"problem": error}, status=400)
    return render(request, "jobs/new.html", context)


def naming(request: HttpRequest, kind: Kind, parent: Job | None) -> dict[str, Any]:
    """The form's title and project: as they were sent, or as the address or the earlier job suggests."""
    user, given = user_of(request), request.POST or request.GET
    projects = Project.objects.visible_to(user)
    if "project" in given or request.POST or not parent:
        project = projects.filter(pk=as_id(given.get("project", ""))).first()
    else:
        project = projects.filter(results=parent).first()
    earlier = parent.title if parent and parent.named and parent.kind == kind.name else ""
    return {"title": request.POST.get("title", earlier), "project": project, "projects": project_labels(user)}


def submit_form(request: HttpRequest, kind: Kind, params: AnalysisParams, **about: Any) -> Job:
    """The form chose the blacklist before it knew the tracks, whose genome may have none."""
    try:
        return submit_analysis(user_of(request), kind, params, **about)
    except NotInstalled:
        if params.exclude != BLACKLIST:
            raise
    job = submit_analysis(user_of(request), kind, params.model_copy(update={"exclude": None}), **about)
    messages.warning(request, "No blacklist is installed for these tracks' genome, so none is left out.")
    return job


def carried_over(kind: Kind, earlier: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """The earlier parameters that this kind has too. A change to None brings back the default."""
    values = earlier | changes
    return {name: value for name, value in values.items() if name in kind.params.model_fields and value is not None}


def trained_upload(request: HttpRequest) -> dict[str, str]:
    file = request.FILES.get("model_file")
    return {"trained": str(actions.add_file(user_of(request), file, "model").id)} if file else {}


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
    """Only what differs from what the page showed is changed, so that an older tab undoes nothing."""
    job, posted = owned(request, job_id), request.POST
    edited = [name for name in Naming.model_fields if posted.get(name) not in (None, posted.get(f"shown_{name}"))]
    rename(job, validated(Naming, {name: posted[name].replace("\r\n", "\n") for name in edited}))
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
def follow_up(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """The page is drawn again to find the button, so a visitor cannot choose what it does."""
    job = with_values(request, job_id)
    result = job.result()
    button = keyed(page_of(result, request.GET.dict())).get(request.POST.get("section", ""))
    if not isinstance(button, FollowUp) or not job.can_follow_up:
        raise InputError("This page has no such button.")
    if button.saves:
        return redirect(actions.save_track(user_of(request), job, button.saves))
    kind = all_kinds()[button.analysis or job.kind]
    changes = dict(button.changes)
    if button.edits:
        changes[button.edits[0]] = request.POST.getlist("edit")
    if button.builds_on:
        field, build_on = button.builds_on
        finished = Job.objects.filter(owner=user_of(request), kind=kind.name, status="done")
        if (
            latest := finished.filter(**{f"params__{field}": job.params[field]})
            .exclude(params__has_key="trained")
            .first()
        ):
            changes |= build_on(latest.params)
    inputs = {option.name for option in options_of(kind.params) if option.input and option.input.role in FITTING_KINDS}

    def reference(name: str) -> str:
        if name in result.report["tracks"]:
            return str(actions.save_small_track(user_of(request), job, name).id)
        return result.references.get(name, name)

    for name, value in changes.items():
        if name in inputs and value:
            changes[name] = list(dict.fromkeys(map(reference, value))) if isinstance(value, list) else reference(value)
    if changes.get("trained"):
        changes["trained"] = str(job.id)
    if button.ask:
        # In the address, and not in the session, which all of a browser's tabs share.
        query = urlencode({"from": job.id, "changes": signing.dumps(changes, compress=True)})
        return redirect(f"{reverse('new', args=[kind.name])}?{query}")
    params = validated(kind.params, carried_over(kind, job.params, changes))
    return redirect(submit_analysis(user_of(request), kind, params, parent=job))


@require_POST
def save_track(request: HttpRequest, job_id: UUID) -> HttpResponse:
    return redirect(actions.save_track(user_of(request), visible(request, job_id), request.POST.get("track", "")))
