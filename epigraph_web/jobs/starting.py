"""Starting an analysis: from its form, or from a button on a result."""

from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from analysis.engine.kind import Kind, all_kinds
from analysis.engine.params import FITTING_KINDS, AnalysisParams, options_of
from analysis.pages.render import keyed, page_of
from analysis.pages.sections import FollowUp
from attributes.errors import InputError
from attributes.references.shelf import NotInstalled
from attributes.validation import validated
from epigraph_web.accounts.models import user_of
from epigraph_web.forms import BLACKLIST, ModelForm
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import as_id, submit_analysis
from epigraph_web.jobs.views import with_values
from epigraph_web.library import actions
from epigraph_web.projects.actions import chosen_project
from epigraph_web.projects.models import Project, project_labels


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
