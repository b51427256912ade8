"""The HTTP API: tokens and errors. Each app has its routes, which call the same functions as its pages."""

from typing import Any

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.security import HttpBearer

from attributes.validation import explain
from epigraph_web import views
from epigraph_web.accounts.models import Token
from epigraph_web.jobs import api as jobs
from epigraph_web.library import api as library
from epigraph_web.middleware import NO_TOKEN, explained, refusal
from epigraph_web.projects import api as projects


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := Token.holder(token):
            request.user = user
        return user


api = NinjaAPI(title="EpiGRAPH regression", version="1", auth=Bearer(), docs_url=None)


def on_error(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, Http404):
        return views.not_found(request)
    if isinstance(error, AuthenticationError):
        return refusal(request, NO_TOKEN, 401)
    if isinstance(error, ValidationError):
        problems = [
            problem | {"loc": problem["loc"][2:] or problem["loc"][1:] * (problem["type"] != "value_error")}
            for problem in error.errors
        ]
        return refusal(request, explain(problems, []), 400)
    if isinstance(error, HttpError):
        return refusal(request, str(error), error.status_code)
    if answer := explained(request, error):
        return answer
    raise error


for failure in (Exception, Http404, AuthenticationError, HttpError, ValidationError):
    api.add_exception_handler(failure, on_error)


for app in (library, jobs, projects):
    api.add_router("", app.router)
