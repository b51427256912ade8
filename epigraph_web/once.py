"""A form that is sent twice, by a double click or a reload, is acted on once.

Django masks the CSRF token anew each time it draws a page. So the same token with the same content is the same
submission, while a fresh page or a changed field makes a new one. No form or view has to do anything for this.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from epigraph_web.jobs.models import Receipt
from epigraph_web.middleware import refusal

PATIENCE_SECONDS = 30
HEAD_BYTES = 2**22
REPEATED = "That form had already been sent, so nothing was done twice. To do it again, open the form anew."
UNFINISHED = "That form has already been sent, and the server is still working on it. Look for the outcome in a moment."


class Once:
    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self.respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.respond(request)
        if key := request.META.get("epigraph.receipt"):
            receipt = Receipt.objects.filter(key=key)
            with suppress(OperationalError):  # The answer matters more. A repeat is then told to look for the outcome.
                if response.status_code >= 400:
                    receipt.delete()  # Nothing was done, so it may be tried again.
                else:
                    receipt.update(outcome=response.get("Location") or request.get_full_path())
        return response

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        if not is_form(request):
            return None
        key, deadline = key_of(request), time.monotonic() + PATIENCE_SECONDS
        # By then the session has ended, and with it the token.
        Receipt.objects.filter(created__lt=timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)).delete()
        while time.monotonic() < deadline:
            receipt, is_first = Receipt.objects.get_or_create(key=key)
            if is_first:
                request.META["epigraph.receipt"] = key
                return None
            if receipt.outcome:
                messages.info(request, REPEATED)
                return HttpResponseRedirect(receipt.outcome)
            time.sleep(0.1)
        return refusal(request, UNFINISHED, 409)


def is_form(request: HttpRequest) -> bool:
    """Scripts ask for no HTML, and may repeat themselves. The admin's forms lead through several pages."""
    return (
        request.method == "POST"
        and "text/html" in request.headers.get("Accept", "")
        and not request.path.startswith(("/api/", "/admin/", "/sign-", "/shared/"))
        and "csrfmiddlewaretoken" in request.POST
    )


def key_of(request: HttpRequest) -> str:
    """Keyed with the server's secret, since a form may hold a password."""
    content = [request.user.pk, request.get_full_path(), list(request.POST.lists())]
    digest = salted_hmac(__name__, ascii(content), algorithm="sha256")
    for field in request.FILES:
        for file in request.FILES.getlist(field):
            digest.update(ascii([field, file.name, file.size]).encode() + file.read(HEAD_BYTES))
            file.seek(0)
    return digest.hexdigest()
