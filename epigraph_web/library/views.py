from typing import Any, get_args
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.engine.sources import Pinned
from analysis.pages.attribute import profile_sections
from analysis.pages.render import figures_html
from attributes import formula
from attributes.errors import InputError
from attributes.export import first_rows
from attributes.formats import known
from attributes.options import ReadOptions, SignalType, validated
from attributes.preview import HEAD_BYTES
from attributes.preview import preview as read_head
from epigraph_web.accounts.models import quota_of, user_of
from epigraph_web.forms import ModelForm
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import Pins
from epigraph_web.jobs.quota import used_by
from epigraph_web.library import actions, references, removal
from epigraph_web.library.models import SAME_GENOME, Entry, Upload
from epigraph_web.library.params import Changes, Export, Formula, Reading


def owned(request: HttpRequest, attribute_id: UUID) -> Entry:
    return get_object_or_404(Entry, owner=request.user, pk=attribute_id)


def visible(request: HttpRequest, attribute_id: UUID) -> Entry:
    return get_object_or_404(Entry.objects.visible_to(user_of(request)), pk=attribute_id)


def listing(request: HttpRequest) -> HttpResponse:
    everything = Entry.objects.visible_to(user_of(request))
    search, simulated = request.GET.get("search", "").strip(), "simulated" in request.GET
    attributes = everything.filter(simulated=simulated)
    for word in search.split()[:20]:
        attributes = attributes.filter(
            Q(name__icontains=word)
            | Q(version__genome__iexact=word)
            | Q(version__kind__iexact=word)
            | Q(version__type__iexact=word)
            | Q(overrides__sample__icontains=word)
            | Q(overrides__fields__icontains=word)
        )
    page = Paginator(attributes, 100).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "search": search,
        "simulated": simulated,
        "without_genes": references.without_genes(references.assemblies_of(user_of(request))),
        "has_simulated": everything.filter(simulated=True).exists(),
        "waiting": any(attribute.waiting for attribute in page),
        "files": Upload.objects.filter(owner=user_of(request)).exclude(purpose="track"),
    }
    return render(request, "library/list.html", context)


def upload(request: HttpRequest) -> HttpResponse:
    """The page's script sends one file at a time; without it, the form sends all with the same options."""
    user = user_of(request)
    imports = Job.objects.filter(owner=user, kind="import", params__has_key="genome").exclude(
        params__genome=SAME_GENOME
    )
    latest = imports.values_list("params", flat=True).first() or {}
    form = ModelForm(
        Reading, user, request.POST or None, initial={"genome": request.GET.get("genome", latest.get("genome"))}
    )
    if request.method == "POST":
        if not (files := request.FILES.getlist("file")):
            raise InputError("Choose a file to upload.")
        added = [actions.add_track(user, file, form.result()) for file in files]
        if request.headers.get("Accept") == "application/json":
            return JsonResponse({"url": added[0].get_absolute_url()})
        return redirect("library")
    room = min(settings.UPLOAD_BYTES, quota_of(user) - used_by(user))
    context = {"form": form, "room": max(room, 0), "head_bytes": HEAD_BYTES, "formats": known.TABLE}
    return render(request, "library/upload.html", context)


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {}
    try:
        if not (file := request.FILES.get("file")):
            raise InputError("Choose a file to preview.")
        reading = ModelForm(Reading, user_of(request), request.POST).result()
        pins = Pins(user_of(request))
        genome = Pinned(settings.DATA.root, pins.inputs).genome(pins.genome(reading.genome)) if reading.genome else None
        whole = request.POST.get("whole") == "true" and (file.size or 0) <= HEAD_BYTES
        found = read_head(file.read(HEAD_BYTES), whole, file.name or "", reading, genome)
        shown = [attribute.describe() | {"first": first_rows(attribute, 4)} for attribute in found[:3]]
        context = {"shown": shown, "count": len(found), "whole": whole}
    except InputError as error:
        context["problem"] = error
    return render(request, "library/preview.html", context)


@require_POST
def add_genome(request: HttpRequest) -> HttpResponse:
    if not (file := request.FILES.get("file")):
        raise InputError("Choose a sizes file.")
    genome = actions.add_file(user_of(request), file, "genome")
    return redirect(f"/library/upload/?genome={genome.id}")


@require_POST
def delete_file(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    file = get_object_or_404(Upload.objects.exclude(purpose="track"), owner=request.user, pk=upload_id)
    if Job.objects.filter(owner=file.owner, inputs__has_key=str(file.id)).unfinished().exists():
        raise InputError(f"A job that has not finished uses {file.name}. Wait for it, or cancel it.")
    removal.delete_upload(file)
    return redirect("library")


def reading_form(attribute: Entry, user: User, data: QueryDict | None = None) -> ModelForm[Reading]:
    """Once an attribute is read, its name, sample and measure have another form, and a new reading keeps them."""
    if not attribute.version:
        return ModelForm(Reading, user, data, initial=attribute.reading)
    read_as = known.BY_NAME[attribute.version.facts["format"]] if attribute.upload_id else known.BY_NAME["table"]
    idle = [name for name in ReadOptions.model_fields if not read_as.takes(name) and name not in attribute.reading]
    form = ModelForm(Reading, user, data, initial=attribute.reading, without=("name", "sample", "measure", *idle))
    if attribute.reading["genome"] == SAME_GENOME:
        form.offer("genome", SAME_GENOME, f"{attribute.version.genome}, as now")
    return form


def detail(request: HttpRequest, attribute_id: UUID) -> HttpResponse:
    attribute, user = visible(request, attribute_id), user_of(request)
    context = {
        "attribute": attribute,
        "facts": attribute.facts,
        "types": get_args(SignalType),
        "mine": attribute.owner_id == user.id,
        "reading": reading_form(attribute, user),
        "export": ModelForm(Export, user),
    }
    if attribute.version:
        context["figures"] = figures_html(profile_sections(attribute.facts, attribute.version.profile))
    return render(request, "library/detail.html", context)


@require_POST
def edit(request: HttpRequest, attribute_id: UUID) -> HttpResponse:
    """Only what differs from what the page showed is changed, so that an older tab undoes nothing."""
    attribute = owned(request, attribute_id)
    edited = [
        name for name in Changes.model_fields if request.POST.get(name) not in (None, request.POST.get(f"shown_{name}"))
    ]
    changes = validated(Changes, {name: request.POST[name].strip() or None for name in edited})
    return redirect(actions.change(attribute, changes, as_copy="copy" in request.POST))


@require_POST
def reread(request: HttpRequest, attribute_id: UUID) -> HttpResponse:
    attribute = owned(request, attribute_id)
    if "as_before" in request.POST:
        reading = validated(Reading, {name: value for name, value in attribute.reading.items() if value})
    else:
        reading = reading_form(attribute, attribute.owner, request.POST).result()
    actions.read_again(attribute, reading)
    return redirect(attribute)


@require_POST
def export(request: HttpRequest, attribute_id: UUID) -> HttpResponse:
    attribute, user = visible(request, attribute_id), user_of(request)
    return redirect(actions.export(user, attribute, ModelForm(Export, user, request.POST).result()))


def derive(request: HttpRequest) -> HttpResponse:
    form = ModelForm(Formula, user_of(request), request.POST or None)
    context = {"form": form, "functions": [*formula.FUNCTIONS, *formula.WHOLE]}
    if request.method == "POST":
        try:
            return redirect(actions.derive(user_of(request), form.result()))
        except InputError as error:
            return render(request, "library/derive.html", context | {"problem": error}, status=400)
    return render(request, "library/derive.html", context)


def delete(request: HttpRequest, attribute_id: UUID) -> HttpResponse:
    attribute = owned(request, attribute_id)
    if request.method == "POST":
        removal.delete_attribute(attribute)
        messages.success(request, f"{attribute.name} is deleted.")
        return redirect("library")
    holders = Job.objects.filter(pins=attribute.version) if attribute.version else Job.objects.none()
    context = {
        "attribute": attribute,
        "holders": holders.filter(owner=attribute.owner),
        "others": holders.exclude(owner=attribute.owner).count(),
    }
    return render(request, "library/delete.html", context)
