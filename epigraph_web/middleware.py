"""What holds for every response."""

import logging
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from attributes.errors import InputError, is_disk_full

log = logging.getLogger(__name__)

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Robots-Tag": "noindex, nofollow",
    "Cache-Control": "private, no-cache",
}


def refusal(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if request.path.startswith("/api/") or request.headers.get("Accept") == "application/json":
        return JsonResponse({"error": message}, status=status)
    # Rendered without the request, since looking up its user needs a database that may be away.
    return HttpResponse(render_to_string("refusal.html", {"message": message}), status=status)


def explained(request: HttpRequest, error: Exception) -> HttpResponse | None:
    """An answer for what is not a fault of ours."""
    if isinstance(error, InputError):
        return refusal(request, str(error), 400)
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
            response = self.respond(request)
        except InputError as error:
            response = refusal(request, str(error), 400)
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return explained(request, error)
