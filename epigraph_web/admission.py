"""Whether the site wants a request's body. The gateway asks before it receives one that is large or has files."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import resolve

from attributes.errors import InputError
from epigraph_web import disk, figures
from epigraph_web.accounts.models import Token
from epigraph_web.gateway import ASKING, UNSTORED
from epigraph_web.jobs import quota
from epigraph_web.jobs.models import Job
from epigraph_web.middleware import NO_TOKEN, explained, refusal, wants_json

FORM_BYTES = 2**20
"""What a body may hold besides its files. So much needs no room, so that a user who has none can still delete."""


class Admission:
    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self.respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method not in ("GET", "HEAD"):
            disk.draw_on_reserve()
        if ASKING not in request.META:
            return self.respond(request)
        try:
            return verdict(request, int(request.META["CONTENT_LENGTH"]))
        except (InputError, OSError) as error:
            if answer := explained(request, error):
                return answer
            raise


class Files(TemporaryFileUploadHandler):
    """Gives a file its name back: clients write a quotation mark in it as %22, which Django leaves."""

    def new_file(self, field_name: str, file_name: str, *rest: Any, **more: Any) -> None:
        super().new_file(field_name, file_name.replace("%22", '"'), *rest, **more)


def verdict(request: HttpRequest, length: int) -> HttpResponse:
    if error := request.META.get(UNSTORED):
        raise error
    if request.path.endswith("/figures"):
        if token := resolve(request.path_info).kwargs.get("token"):
            if not Job.objects.by_link(token).exists():
                raise Http404
        elif not request.user.is_authenticated:
            return signed_out(request)
        figures.require_size(length)
    elif not (user := sender_of(request)):
        return signed_out(request)
    elif length > settings.UPLOAD_BYTES + FORM_BYTES:
        limit = f"{settings.UPLOAD_BYTES / 2**30:.3g} GB"
        return refusal(request, f"This is larger than this server takes ({limit}). Compress, bin or split it.", 413)
    elif length > FORM_BYTES:
        with transaction.atomic():
            quota.require_room(user, length - FORM_BYTES)
        disk.require_room(2 * length)  # It is received, and then copied to its place.
    return HttpResponse(status=HTTPStatus.CONTINUE)


def sender_of(request: HttpRequest) -> User | None:
    if request.path.startswith("/api/"):
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        return Token.holder(secret) if scheme.lower() == "bearer" else None
    return request.user if isinstance(request.user, User) else None


def signed_out(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        return refusal(request, NO_TOKEN, 401)
    if wants_json(request):
        return refusal(request, "You have been signed out. Sign in again.", 401)
    return redirect_to_login(request.get_full_path())
