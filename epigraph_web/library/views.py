from typing import get_args
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.pages.attribute import profile_sections
from analysis.pages.render import figures_html
from attributes import formula
from attributes.errors import InputError
from attributes.formats import known
from attributes.options import ReadOptions, SignalType, validated
from epigraph_web.accounts.models import user_of
from epigraph_web.forms import ModelForm
from epigraph_web.jobs.models import Job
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
