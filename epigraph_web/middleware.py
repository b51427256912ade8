"""What holds for every response."""

import logging
from collections.abc import Callable

from django.core.exceptions import DisallowedHost
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from attributes.errors import InputError, is_disk_full, shown
from epigraph_web.disk import DiskFull

log = logging.getLogger(__name__)

NO_TOKEN = "Send a valid token as `Authorization: Bearer TOKEN`. Your account page makes one."
UNLISTED = (
    "This server does not answer to the name {}. Whoever runs it can add the name to EPIGRAPH_HOSTS, or set "
    "EPIGRAPH_URL to the address that users type."
)
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Robots-Tag": "noindex, nofollow",
    "Cache-Control": "private, no-cache",
}


def wants_json(request: HttpRequest) -> bool:
    return request.path.startswith("/api/") or request.headers.get("Accept") == "application/json"


def refusal(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if wants_json(request):
        return JsonResponse({"error": message}, status=status)
    # Rendered without the request, since looking up its user needs a database that may be away.
    return HttpResponse(render_to_string("refusal.html", {"message": message}), status=status)


def explained(request: HttpRequest, error: Exception) -> HttpResponse | None:
    """An answer for what is not a fault of ours."""
    if isinstance(error, InputError):
        return refusal(request, str(error), 507 if isinstance(error, DiskFull) else 400)
    if is_disk_full(error):
        log.error("The disk is full.")
        return refusal(request, "The server's disk is full, so nothing was stored. Try again once there is room.", 507)
    if isinstance(error, OperationalError | InterfaceError):
        log.error("The database cannot be used: %s", error)
        return refusal(request, "The database is away or its disk is full. Try again in a moment.", 503)
    return None


class Guard:
    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self.respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
                raise InputError("The address holds a character that is not text.")
            request.get_host()
            response = self.respond(request)
        except DisallowedHost:
            response = refusal(request, UNLISTED.format(shown(request.headers.get("Host", ""))), 400)
        except InputError as error:
            response = refusal(request, str(error), 400)
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return explained(request, error)
