"""The browser draws a figure as SVG, and sends it here for a PDF, or all of them for a zip. Nothing is kept."""

import threading

from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from analysis.plots import vectors
from attributes.errors import InputError
from epigraph_web.middleware import refusal
from epigraph_web.responses import attachment

converting = threading.BoundedSemaphore(2)
"""So that most of the server's threads stay free for pages."""


@csrf_exempt  # It changes nothing, and a share link's reader has no token.
@require_POST
def convert(request: HttpRequest) -> HttpResponseBase:
    if int(request.META.get("CONTENT_LENGTH") or 0) > vectors.MOST_BYTES:
        raise InputError(f"The figures have over {vectors.MOST_BYTES >> 20} MB. Save them one by one, or as SVG.")
    files = request.FILES.getlist("figure")
    if not 0 < len(files) <= vectors.MOST_FIGURES:
        raise InputError(f"Send between 1 and {vectors.MOST_FIGURES} figures.")
    if not converting.acquire(timeout=2):
        return refusal(request, "The server is busy with other figures. Try again in a moment.", 503)
    try:
        if request.POST.get("form") == "zip":
            return attachment("figures.zip", [vectors.bundle([(file.name or "", file.read()) for file in files])])
        return attachment("figure.pdf", [vectors.as_pdf(files[0].read())])
    finally:
        converting.release()
