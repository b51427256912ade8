"""The pages that belong to no app."""

import sys

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis.engine.kind import Have, all_kinds
from epigraph_web import disk
from epigraph_web.accounts.models import user_of
from epigraph_web.demos import examples, experiment_results
from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Entry
from epigraph_web.middleware import explained, refusal
from epigraph_web.projects.models import EXPERIMENT


def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    demos = examples()
    context = {
        "groups": {
            have.value: [(kind, demos.get(name)) for name, kind in all_kinds().items() if kind.have is have]
            for have in Have
        },
        "has_demos": bool(demos),
        "experiment": EXPERIMENT,
        "steps": experiment_results(),
        "jobs": Job.objects.analyses().filter(owner=user, demo=False)[:5],
        "has_tracks": Entry.objects.visible_to(user).filter(simulated=False).exists(),
    }
    return render(request, "home.html", context)


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    Job.objects.exists()
    if not disk.room():
        return HttpResponse("the disk is full\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return refusal(request, "There is nothing here for you. It may have been deleted, or its link revoked.", 404)


def server_error(request: HttpRequest) -> HttpResponse:
    """Also reached by what goes wrong in a middleware, such as reading the session or the body."""
    error = sys.exception()
    answer = explained(request, error) if isinstance(error, Exception) else None
    return answer or refusal(request, "Something went wrong on our side. The server's log has the details.", 500)
