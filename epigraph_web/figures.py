"""The browser draws a figure as SVG, and sends it here for a PDF, or all of them for a zip. Nothing is kept."""

import json
import subprocess
import sys
import threading

from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from attributes.errors import InputError
from epigraph_web.middleware import refusal
from epigraph_web.responses import attachment

MOST_BYTES = 100 * 2**20
MOST_FIGURES = 300
SECONDS = 120
converting = threading.BoundedSemaphore(2)
"""So that most of the server's threads stay free for pages."""


def require_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"The figures have over {MOST_BYTES >> 20} MB. Save them one by one, or as SVG.")


@csrf_exempt  # It changes nothing, and a share link's reader has no token.
@require_POST
def convert(request: HttpRequest) -> HttpResponseBase:
    require_size(int(request.META.get("CONTENT_LENGTH") or 0))
    files = request.FILES.getlist("figure")
    if not 0 < len(files) <= MOST_FIGURES:
        raise InputError(f"Send between 1 and {MOST_FIGURES} figures.")
    if not converting.acquire(timeout=2):
        return refusal(request, "The server is busy with other figures. Try again in a moment.", 503)
    try:
        form = "zip" if request.POST.get("form") == "zip" else "pdf"
        figures = [(file.name or "", file.read().decode(errors="replace")) for file in files]
        return attachment(f"figures.{form}", [converted(form, figures)])
    finally:
        converting.release()


def converted(form: str, figures: list[tuple[str, str]]) -> bytes:
    """In a process of its own, so that no figure can stall or end the site's."""
    words, sent = [sys.executable, "-P", "-m", "analysis.plots.vectors"], json.dumps([form, figures]).encode()
    try:
        done = subprocess.run(words, input=sent, stdout=subprocess.PIPE, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        raise InputError(f"The PDF took over {SECONDS} seconds. Save the figures one by one, or as SVG.") from None
    if done.returncode == 2:
        raise InputError(done.stdout.decode())
    done.check_returncode()
    return done.stdout
