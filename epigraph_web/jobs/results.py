"""A result's pages and downloads, for its owner or for whoever holds its link."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from analysis.engine import export
from analysis.engine.stored import Stored
from analysis.pages.positions import ucsc_link
from analysis.pages.render import download, page_html, page_of
from analysis.pages.report import offline_report
from attributes.destinations import file_name
from epigraph_web import figures
from epigraph_web.accounts.models import user_of
from epigraph_web.jobs.listing import MOST_NAMED, family_of, labelled
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.views import visible
from epigraph_web.library.locus import Tracks
from epigraph_web.projects.models import placing
from epigraph_web.responses import attachment, file_of, table_of


@dataclass
class Reader:
    job: Job
    by_link: bool = False
    preview: bool = False
    """Whether this is the owner, who sees what a link without values would show."""
    reveal: bool = False
    """Whether they may see the inputs' values."""

    @classmethod
    def signed_in(cls, request: HttpRequest, job_id: UUID) -> "Reader":
        job = visible(request, job_id)
        return cls(job, reveal=job.reveals_to(user_of(request)))

    @property
    def result(self) -> Stored:
        return self.job.result(reveal=self.reveal)

    @property
    def base(self) -> str:
        if self.preview:
            return reverse("preview-link", args=[self.job.id])
        return reverse("shared", args=[self.job.share_token]) if self.by_link else self.job.get_absolute_url()


def for_readers(
    view: Callable[..., HttpResponseBase], methods: Container[str] = ("GET", "HEAD")
) -> Callable[..., HttpResponseBase]:
    """Find the job by its id for a signed-in user, or by its share token for anyone."""

    @wraps(view)
    def checked(
        request: HttpRequest, job_id: UUID | None = None, token: str = "", preview: bool = False, **rest: Any
    ) -> HttpResponseBase:
        if token:
            job = get_object_or_404(Job.objects.by_link(token))
            reader = Reader(job, by_link=True, reveal=job.share_values)
        elif job_id and request.user.is_authenticated:
            reader = Reader.signed_in(request, job_id)
        else:
            return redirect_to_login(request.get_full_path())
        return view(request, Reader(reader.job, by_link=True, preview=True) if preview else reader, **rest)

    # A browser must keep no copy, or Back would show a result whose link is revoked.
    return login_not_required(require_http_methods(methods)(cache_control(no_store=True, private=True)(checked)))


def share_url(request: HttpRequest, job: Job) -> str:
    return absolute(request, Reader(job, True).base)


def absolute(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


@for_readers
def page(request: HttpRequest, reader: Reader) -> HttpResponseBase:
    job = reader.job
    context: dict[str, Any] = {
        "job": job,
        "reader": reader,
        "mine": not reader.by_link and job.owner_id == request.user.pk,
    }
    if job.kind == "reference":
        return redirect("references")
    if job.kind != "export" and not job.is_analysis:
        return redirect(job.made.first() or "library")
    if not reader.by_link:
        context |= surroundings(job, user_of(request))
    if job.status != "done" or not job.is_analysis:
        return render(request, "jobs/state.html", context)
    result, query = reader.result, request.GET.dict()
    drawn = page_of(result, query, Tracks.of(request) if "locus" in query and not reader.by_link else None)
    if "download" in query:
        return attachment(*download(drawn, query, result))
    owner = (
        {}
        if reader.by_link or not reader.reveal or not job.can_follow_up
        else {"follow_up_url": reverse("follow-up", args=[job.id]), "csrf_token": get_token(request)}
    )
    context |= {
        "title": drawn.title,
        "body": page_html(result, drawn, query, owner=owner),
        "tables": result.offered("tables"),
        "files": result.offered("files"),
        "tracks": result.report["tracks"] if reader.reveal else {},
        "shown": result.contents(safe=True),
        "hidden": result.contents(safe=False),
        "share_url": share_url(request, job) if context["mine"] and job.share_token else None,
    }
    if job.share_values and (context["mine"] or (reader.by_link and not reader.preview)):
        context["browsers"] = browser_links(result, share_url(request, job))
    if not reader.by_link and not query and result.genome and not result.has_genes:
        context["without_genes"] = [result.genome.name]
    return render(request, "jobs/result.html", context)


def surroundings(job: Job, user: User) -> dict[str, Any]:
    """What a signed-in reader sees around a result, and the holder of a link does not."""
    children = list(Job.objects.visible_to(user).filter(parent=job).light()[:MOST_NAMED])
    labels = labelled(children)
    context = family_of(job, user) | placing(user, job.projects.all())
    own_inputs = job.used.filter(owner=user)
    lacking = [key for key in context["in_projects"] if own_inputs.exclude(projects=key).exists()]
    with_colleagues = job.projects.filter(pk__in=lacking, members__isnull=False).distinct()
    return context | {
        "children": [(child, labels[str(child.id)]) for child in children],
        "lacking_inputs": lacking,
        "seen_in_part": with_colleagues if job.owner_id == user.pk else [],
    }


def browser_links(result: Stored, base: str) -> dict[str, str]:
    """By label. Each leads to another program, which then asks this site for the tracks."""
    links = {
        "IGV session, to download": f"{base}igv.xml",
        "Open in IGV-Web": "https://igv.org/app/?" + urlencode({"sessionURL": f"{base}igv.json"}),
    }
    if result.genome:
        links |= {"Open in UCSC": ucsc_link(result.genome, hubUrl=f"{base}hub.txt"), "Hub": f"{base}hub.txt"}
    return links


@csrf_exempt
@partial(for_readers, methods=["POST"])
def convert_figures(request: HttpRequest, reader: Reader) -> HttpResponseBase:
    return figures.convert(request)


def download_of(reader: Reader, name: str) -> HttpResponseBase:
    """One of a result's files, or an export's only one."""
    if (job := reader.job).is_analysis:
        return file_of(reader.result, name)
    if not (job.kind == "export" and job.status == "done" and name == (job.summary or {})["file"]):
        raise Http404
    return FileResponse((settings.DATA / job.place / name).open("rb"), as_attachment=True, filename=name)


def archive_of(reader: Reader) -> HttpResponseBase:
    return attachment(f"{file_name(reader.job.title)}.zip", export.zip_parts(reader.result))


@for_readers
def table(request: HttpRequest, reader: Reader, name: str) -> HttpResponseBase:
    return table_of(reader.result, name)


@for_readers
def file(request: HttpRequest, reader: Reader, name: str) -> HttpResponseBase:
    return download_of(reader, name)


@for_readers
def report(request: HttpRequest, reader: Reader) -> HttpResponseBase:
    return attachment("report.html", [offline_report(reader.result)])


@for_readers
def archive(request: HttpRequest, reader: Reader) -> HttpResponseBase:
    return archive_of(reader)
