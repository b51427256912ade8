"""What a link that reveals values serves to other genome browsers. All of it ends with the link.

A track is written as bigWig or bigBed when it is first asked for, one at a time, and kept until the link is revoked.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_http_methods
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

from attributes.destinations import new_file
from epigraph_web import disk
from epigraph_web.data_folder import size_of
from epigraph_web.jobs import quota
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.results import share_url
from epigraph_web.middleware import refusal

if TYPE_CHECKING:
    from analysis.pages.browsers import Served

PATIENCE_SECONDS = 25
# The token is the only secret, and no cookie counts here, so a page of any site may ask.
ANY_SITE = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Range",
    "Access-Control-Expose-Headers": "Content-Range, Content-Length, Accept-Ranges",
}
View = Callable[..., HttpResponseBase]

writer = ThreadPoolExecutor(1)
writing: dict[Path, Future] = {}
waiting = threading.BoundedSemaphore(6)
"""As many as a browser asks for at once. That leaves the server some threads for pages."""


def for_browsers(view: View) -> View:
    @wraps(view)
    def checked(request: HttpRequest, token: str, **rest: Any) -> HttpResponseBase:
        job = get_object_or_404(Job.objects.by_link(token), share_values=True)
        response = HttpResponse() if request.method == "OPTIONS" else view(request, job, **rest)
        for name, value in ANY_SITE.items():
            response[name] = value
        return response

    methods = require_http_methods(["GET", "HEAD", "OPTIONS"])
    return login_not_required(methods(cache_control(no_store=True, private=True)(checked)))


def path_of(job: Job, file: str) -> Path:
    """A track of the result has its bigWig already."""
    key, _, ending = file.partition(".")
    written = {f"t{number}": name for number, name in enumerate(job.result().report["tracks"])}.get(key, "")
    own = settings.DATA / job.place / "files" / written
    return own if ending == "bw" and written.endswith(".bw") and own.exists() else job.browser_files / file


def prepare(job: Job, track: "Served") -> Future:
    """The files count toward the owner's quota, and one that would pass it is not kept."""
    path = path_of(job, track.file)
    room = 0 if path.exists() else min(quota.left_to(job.owner), disk.room())
    most = size_of(job.browser_files) + room

    def write() -> None:
        if not path.exists() and job.browser_files.parent.exists():
            with new_file(path) as draft:
                if room:
                    track.write(draft)
                if not room or size_of(job.browser_files) > most:
                    raise disk.DiskFull("There is no room to write this track. Ask the link's owner to free some.")

    if not (future := writing.get(path)):
        future = writing[path] = writer.submit(write)
        future.add_done_callback(lambda _: writing.pop(path, None))
    return future


def tracks_of(job: Job) -> list["Served"]:
    """Those that a browser will ask for next are begun at once."""
    from analysis.pages import browsers

    tracks = browsers.served_tracks(job.result())
    for track in tracks[: browsers.LANES]:
        prepare(job, track)
    return tracks


@for_browsers
def hub(request: HttpRequest, job: Job) -> HttpResponseBase:
    from analysis.pages import browsers

    if not job.result().genome:
        return refusal(request, "UCSC does not have this result's genome. Use the IGV session.", 404)
    return HttpResponse(browsers.hub(job.result(), job.title, tracks_of(job)), "text/plain; charset=utf-8")


@for_browsers
def web_session(request: HttpRequest, job: Job) -> HttpResponseBase:
    from analysis.pages import browsers

    return JsonResponse(browsers.web_session(job.result(), tracks_of(job), share_url(request, job)))


@for_browsers
def desktop_session(request: HttpRequest, job: Job) -> HttpResponseBase:
    from analysis.pages import browsers

    session = browsers.desktop_session(job.result(), tracks_of(job), share_url(request, job))
    return HttpResponse(session, "application/xml", headers={"Content-Disposition": 'attachment; filename="igv.xml"'})


@for_browsers
def sizes(request: HttpRequest, job: Job) -> HttpResponseBase:
    lines = [f"{chrom}\t{size}\n" for chrom, size in job.result().sizes.items()]
    return HttpResponse("".join(lines), "text/plain; charset=utf-8")


@for_browsers
def track(request: HttpRequest, job: Job, name: str) -> HttpResponseBase:
    from analysis.pages import browsers

    if not (served := browsers.track_named(job.result(), name)):
        raise Http404
    if not (path := path_of(job, served.file)).exists() and not is_written(prepare(job, served)):
        response = refusal(request, "This track is being written. Try again in a minute.", 503)
        response["Retry-After"] = "30"
        return response
    headers = [("Content-Type", "application/octet-stream"), ("Accept-Ranges", "bytes")]
    return WhiteNoiseMiddleware.serve(StaticFile(str(path), headers), request)


def is_written(future: Future) -> bool:
    if not waiting.acquire(blocking=False):
        return False
    try:
        future.result(PATIENCE_SECONDS)
    except TimeoutError:
        return False
    finally:
        waiting.release()
    return True
