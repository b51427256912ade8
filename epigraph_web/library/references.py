"""The page of references. Any user may install what is missing; an administrator updates, and registers files."""

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from attributes.errors import InputError, shown
from attributes.genome import BUILT_IN, built_in
from attributes.references import OWN_REFERENCES, TITLES
from attributes.references.download import candidates
from attributes.references.shelf import Shelf
from epigraph_web.accounts.models import user_of
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import Pins
from epigraph_web.library import actions
from epigraph_web.library.catalogue import labelled_files
from epigraph_web.library.models import Entry, Upload
from epigraph_web.middleware import refusal

KIND = "reference"


def shelf() -> Shelf:
    return Shelf(settings.DATA.root)


def assemblies_of(user: User) -> list[str]:
    """The built-in ones that the user's tracks are on."""
    used = Entry.objects.visible_to(user).filter(version__genome__in=BUILT_IN)
    return sorted(used.order_by().values_list("version__genome", flat=True).distinct())


def without_genes(assemblies: list[str]) -> list[str]:
    return [name for name in assemblies if "@genes" not in shelf().installed(built_in(name))]


def page(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    jobs = list(Job.objects.filter(owner=user, kind=KIND)[:3])
    sources = [candidates(BUILT_IN[0], role)[0] for role in ("genes", "blacklist")]
    context = {
        "records": shelf().records(),
        "assemblies": BUILT_IN,
        "suggested": next(iter(without_genes(assemblies_of(user))), "hg38"),
        "hosts": list(
            dict.fromkeys(each.host if each.address == each.upstream else "this site's mirror" for each in sources)
        ),
        "jobs": jobs,
        "waiting": any(job.waiting for job in jobs),
        "roles": {role: TITLES[role] for role in OWN_REFERENCES},
        "sizes_files": labelled_files(Upload.objects.filter(owner=user, purpose="genome")),
    }
    return render(request, "library/references.html", context)


@transaction.atomic
def start_installing(user: User, assembly: str) -> Job:
    """The user's job that does it, which may have been started before."""
    if not (genome := built_in(assembly)):
        raise InputError(f"{shown(assembly)} is not one of {', '.join(BUILT_IN)}.")
    title = f"Install the references of {genome.name}"
    running = Job.objects.filter(owner=user, kind=KIND, title=title).unfinished().first()
    # An update changes what other users' next runs give.
    return running or Pins(user).submit(KIND, title, {"genome": genome.name, "update": user.is_staff})


@require_POST
def install(request: HttpRequest) -> HttpResponse:
    start_installing(user_of(request), request.POST.get("assembly", ""))
    return redirect("references")


@require_POST
def register(request: HttpRequest) -> HttpResponse:
    if not (user := user_of(request)).is_staff:
        return refusal(request, "Only an administrator can register references, since every user gets them.", 403)
    file, role = request.FILES.get("file"), request.POST.get("role", "")
    if not isinstance(file, UploadedFile) or role not in OWN_REFERENCES:
        raise InputError("Choose a file, and what it holds.")
    pins = Pins(user)
    genome = pins.genome(request.POST.get("genome", ""))
    with actions.storing(user, file, KIND) as upload:
        pins.submit(KIND, f"Register {upload.name}", {"genome": genome, "role": role, "upload": pins.upload(upload)})
    return redirect("references")
