"""Starting, watching and managing jobs. Their results are served by results.py."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from analysis.kinds import all_kinds
from analysis.pages.render import keyed, page_of
from analysis.pages.sections import FollowUp
from analysis.params import FITTING_KINDS, options_of
from attributes.errors import InputError
from attributes.options import validated
from epigraph_web.accounts.models import user_of
from epigraph_web.forms import ModelForm
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import as_id, submit_analysis
from epigraph_web.library import actions, removal


def own(request: HttpRequest, job_id: UUID) -> Job:
    return get_object_or_404(Job, owner=request.user, pk=job_id)


def visible(request: HttpRequest, job_id: UUID) -> Job:
    return get_object_or_404(Job.objects.visible_to(user_of(request)), pk=job_id)


def new(request: HttpRequest, kind_name: str) -> HttpResponse:
    if not (kind := all_kinds().get(kind_name)):
        raise Http404
    user = user_of(request)
    initial = dict(visible(request, as_id(request.GET["from"])).params) if "from" in request.GET else {}
    initial = request.session.get("follow_up", {}) if "follow-up" in request.GET else initial
    form = ModelForm(kind.params, user, request.POST or None, initial=initial, kind=kind.name)
    context: dict[str, Any] = {"kind": kind, "form": form}
    if request.method == "POST":
        try:
            params = form.result(**trained_upload(request))
            title = "".join(filter(str.isprintable, request.POST.get("title", ""))).strip()
            return redirect(submit_analysis(user, kind, params, title))
        except InputError as error:
            return render(request, "jobs/new.html", context | {"problem": error}, status=400)
    return render(request, "jobs/new.html", context)


def trained_upload(request: HttpRequest) -> dict[str, str]:
    file = request.FILES.get("model_file")
    return {"trained": str(actions.add_file(user_of(request), file, "model").id)} if file else {}


def listing(request: HttpRequest) -> HttpResponse:
    jobs = Job.objects.filter(owner=user_of(request), kind__in=[*all_kinds(), "export"]).defer(
        "params", "inputs", "summary"
    )
    search = request.GET.get("search", "").strip()
    page = Paginator(jobs.filter(title__icontains=search), 50).get_page(request.GET.get("page"))
    return render(
        request, "jobs/list.html", {"page": page, "search": search, "waiting": any(job.waiting for job in page)}
    )


def progress(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = visible(request, job_id)
    return render(request, "jobs/progress.html", {"job": job}) if job.waiting else HttpResponseClientRefresh()


@require_POST
def cancel(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own(request, job_id)
    Job.objects.filter(pk=job.pk).cancel()
    return redirect(job)


@require_POST
def delete(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own(request, job_id)
    removal.delete_job(job)
    messages.success(request, f"{job.title} is deleted.")
    return redirect("jobs")


@require_POST
def share(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own(request, job_id)
    if "revoke" in request.POST:
        job.revoke()
        messages.success(request, "The link is revoked.")
    else:
        job.share(values="values" in request.POST)
    return redirect(job)


@require_POST
def follow_up(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """The page is drawn again to find the button, so a visitor cannot choose what it does."""
    job = visible(request, job_id)
    result = job.result()
    button = keyed(page_of(result, request.GET.dict())).get(request.POST.get("section", ""))
    if not isinstance(button, FollowUp):
        raise InputError("This page has no such button.")
    kind = all_kinds()[button.analysis or job.kind]
    values = {name: value for name, value in job.params.items() if name in kind.params.model_fields}
    inputs = {option.name for option in options_of(kind.params) if option.input and option.input.role in FITTING_KINDS}

    def reference(name: str) -> str:
        if name in result.report["tracks"]:
            return str(actions.save_small_track(user_of(request), job, name).id)
        return result.references.get(name, name)

    for name, value in button.changes.items():
        if name in inputs and value:
            value = list(map(reference, value)) if isinstance(value, list) else reference(value)
        values[name] = str(job.id) if name == "trained" and value is True else value
    if button.ask:
        request.session["follow_up"] = values
        return redirect(reverse("new", args=[kind.name]) + "?follow-up")
    return redirect(submit_analysis(user_of(request), kind, validated(kind.params, values)))


@require_POST
def save_track(request: HttpRequest, job_id: UUID) -> HttpResponse:
    return redirect(actions.save_track(user_of(request), visible(request, job_id), request.POST.get("track", "")))
