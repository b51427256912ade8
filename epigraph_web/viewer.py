"""`epigraph view`: one result's pages, from its folder, with no database and no worker."""

import secrets
import sys
import tempfile
import threading
import warnings
import webbrowser
from collections.abc import Callable, Sequence
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import path

from analysis.engine import layers
from analysis.engine.originals import linked
from analysis.pages import assets
from analysis.pages.render import download, page_html, page_of
from epigraph_web import figures, gateway
from epigraph_web.responses import attachment, file_of, table_of
from epigraph_web.stopping import stop_in_order

BASE = f"/{secrets.token_urlsafe(18)}/"
"""Others who are logged in to the same machine can reach the port, but not guess this."""
SETTINGS = {
    "ALLOWED_HOSTS": ["127.0.0.1", "localhost"],
    "ROOT_URLCONF": __name__,
    "INSTALLED_APPS": ["django.contrib.staticfiles", "django_htmx"],
    "MIDDLEWARE": [
        "django.middleware.security.SecurityMiddleware",
        "whitenoise.middleware.WhiteNoiseMiddleware",
        "epigraph_web.middleware.Guard",
        "django.middleware.common.CommonMiddleware",
        f"{__name__}.admission",
    ],
    "TEMPLATES": [{"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": [assets.TEMPLATES]}],
    "STATIC_URL": "/static/",
    "STATICFILES_DIRS": [assets.STATIC, ("plotly", assets.plotly_folder())],
    "WHITENOISE_USE_FINDERS": True,
    "DATA_UPLOAD_MAX_NUMBER_FILES": figures.MOST_FIGURES,
    "LOGGING": {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"console": {"class": "logging.StreamHandler"}},
        "loggers": {"django": {"handlers": ["console"], "level": "ERROR"}},
    },
}


def admission(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Tells the gateway that the only body wanted here is that of figures."""

    def answer(request: HttpRequest) -> HttpResponse:
        if gateway.ASKING not in request.META:
            return respond(request)
        figures.require_size(int(request.META["CONTENT_LENGTH"]))
        is_wanted = request.path == BASE + "figures" and gateway.UNSTORED not in request.META
        return HttpResponse(status=100 if is_wanted else 400)

    return answer


def page(request: HttpRequest) -> HttpResponseBase:
    result, query = settings.VIEWED, request.GET.dict()  # type: ignore[misc]
    drawn = page_of(result, query)
    if "download" in query:
        return attachment(*download(drawn, query, result))
    context = {"title": drawn.title, "body": page_html(result, drawn, query), "reader": {"base": BASE}}
    offered = {part: result.offered(part) for part in ("tables", "files")}
    return render(request, "jobs/viewed.html", context | offered | {"kind": result.kind})


def output(request: HttpRequest, part: str, name: str) -> HttpResponseBase:
    return (table_of if part == "tables" else file_of)(settings.VIEWED, name)  # type: ignore[misc]


urlpatterns = [
    path(BASE[1:], page),
    path(BASE[1:] + "figures", figures.convert),
    path(BASE[1:] + "tables/<name>.tsv", output, {"part": "tables"}),
    path(BASE[1:] + "files/<name>", output, {"part": "files"}),
]


def view(result: Path, inputs: Sequence[Path], data: Path | None, port: int, *, browser: bool) -> None:
    stop_in_order()
    warnings.filterwarnings("ignore", "No directory at")
    with tempfile.TemporaryDirectory(prefix="epigraph-") as folder:
        layers.unpack(result, Path(folder), str(result))
        viewed = linked(Path(folder), result, inputs, data)
        for name, reason in viewed.absent.items():
            print(f"{name} will not be drawn. {reason}", file=sys.stderr)
        settings.configure(**SETTINGS, VIEWED=viewed)
        listener = gateway.listen("127.0.0.1", port)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}{BASE}"
        print(f"{viewed.report['headline']}\nCtrl-C stops this. The result is at:\n\n    {address}\n", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        gateway.serve(listener)
