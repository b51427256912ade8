from typing import get_args
from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import format_html_join
from django.views.decorators.http import require_POST

from analysis.pages.attribute import profile_sections
from analysis.pages.render import figures_html
from attributes import formula
from attributes.errors import InputError
from attributes.genome import BUILT_IN
from attributes.options import SignalType
from attributes.validation import validated
from epigraph_web.accounts.models import user_of
from epigraph_web.forms import ModelForm, edited
from epigraph_web.jobs.listing import users_of
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import as_id
from epigraph_web.library import actions, filters, references, removal
from epigraph_web.library.catalogue import catalogue
from epigraph_web.library.models import SAME_GENOME, UNFINISHED, Entry, Upload
from epigraph_web.library.params import Changes, Export, Formula, Reading, idle_options
from epigraph_web.library.selection import NOT_READ_OPTIONS, list_url
from epigraph_web.projects.models import placing, project_labels

ORDERS = {"": "ascending", "-": "descending"}


def owned(request: HttpRequest, attribute_id: UUID) -> Entry:
    return get_object_or_404(Entry, owner=request.user, pk=attribute_id)


def visible(request: HttpRequest, attribute_id: UUID) -> Entry:
    return get_object_or_404(Entry.objects.visible_to(user_of(request)), pk=attribute_id)


def back_to(request: HttpRequest, attribute: Entry) -> HttpResponse:
    """Its page, which still knows the filter that the user came from."""
    return redirect(attribute.get_absolute_url() + carried(request))


def carried(request: HttpRequest) -> str:
    return carrying(request.GET.get("back", ""))


def carrying(back: str) -> str:
    """The end of an address that remembers the list's filter."""
    return "?" + urlencode({"back": back}) if back else ""


def listing(request: HttpRequest) -> HttpResponse:
    user, query = user_of(request), request.GET.dict()
    everything, sort = catalogue(user, short=True), query.get("sort") or "-added"
    found, chosen = filters.searched(everything, query), filters.chosen_in(query)
    page = Paginator(filters.in_order(filters.narrowed(found, chosen), sort), 100).get_page(query.get("page"))
    fields = filters.field_keys(list(page))
    titles = {"name": "Name", "state": "Status"} | {key: filters.title_of(key) for key in ("type", "gaps", *fields)}
    readers = [filters.reader_of(key) for key in fields]
    back = urlencode({key: value for key, value in query.items() if value or key == "simulated"})
    assemblies = sorted({track.genome for track in everything} & {*BUILT_IN})
    context = {
        "page": page,
        "rows": [(track, format_html_join("", "<td>{}</td>", ((read(track),) for read in readers))) for track in page],
        "columns": [
            {"title": title, "sort": f"-{key}" if key == sort else key, "order": ORDERS.get(sort.replace(key, "", 1))}
            for key, title in (titles | {"genome": "Genome", "added": "Added"}).items()
        ],
        "menus": filters.menus(found, chosen, project_labels(user)),
        "is_filtered": bool(chosen or query.get("search")),
        "back": back,
        "carried": carrying(back),
        "simulated": "simulated" in query,
        "without_genes": references.without_genes(assemblies),
        "has_simulated": any(track.simulated for track in everything),
        "waiting": any(track.state in UNFINISHED for track in page),
        "files": Upload.objects.filter(owner=user).exclude(purpose="track"),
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
    idle = idle_options([attribute.version.facts["format"] if attribute.upload_id else None], attribute.reading)
    form = ModelForm(Reading, user, data, initial=attribute.reading, without=(*NOT_READ_OPTIONS, *idle))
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
        "back": list_url(request),
        "carried": carried(request),
        **placing(user, attribute.projects.all()),
        **users_of([attribute], user),
    }
    if attribute.version:
        context["figures"] = figures_html(profile_sections(attribute.facts, attribute.version.profile))
    return render(request, "library/detail.html", context)


@require_POST
def edit(request: HttpRequest, attribute_id: UUID) -> HttpResponse:
    attribute = owned(request, attribute_id)
    changes = validated(Changes, {name: text.strip() or None for name, text in edited(request, Changes).items()})
    return back_to(request, actions.change(attribute, changes, as_copy="copy" in request.POST))


@require_POST
def reread(request: HttpRequest, attribute_id: UUID) -> HttpResponse:
    attribute = owned(request, attribute_id)
    if "as_before" in request.POST:
        actions.read_again(attribute, actions.as_reading(attribute.reading))
    elif "every_column" in request.POST:
        actions.read_again(attribute, actions.as_reading(attribute.reading | {"column": "*"}))
    else:
        actions.read_again(attribute, reading_form(attribute, attribute.owner, request.POST).result())
    return back_to(request, attribute)


@require_POST
def keep_reading(request: HttpRequest, attribute_id: UUID) -> HttpResponse:
    """Forget a new reading that did not work."""
    attribute = owned(request, attribute_id)
    if attribute.version and attribute.status in ("failed", "cancelled"):
        actions.replace_job(attribute, None)
    return back_to(request, attribute)


@require_POST
def export(request: HttpRequest, attribute_id: UUID) -> HttpResponse:
    attribute, user = visible(request, attribute_id), user_of(request)
    return redirect(actions.export(user, attribute, ModelForm(Export, user, request.POST).result()))


def derive(request: HttpRequest) -> HttpResponse:
    """`from` names a track whose formula fills the form."""
    earlier = owned(request, as_id(request.GET["from"])) if "from" in request.GET else None
    failed = earlier if earlier and earlier.recipe and earlier.state in ("failed", "cancelled") else None
    form = ModelForm(Formula, user_of(request), request.POST or None, initial=dict((earlier and earlier.recipe) or {}))
    context = {"form": form, "functions": [*formula.FUNCTIONS, *formula.WHOLE], "failed": failed}
    if request.method == "POST":
        try:
            return redirect(actions.derive(user_of(request), form.result(), failed))
        except InputError as error:
            return render(request, "library/derive.html", context | {"problem": error}, status=400)
    return render(request, "library/derive.html", context)


def delete(request: HttpRequest, attribute_id: UUID) -> HttpResponse:
    attribute = owned(request, attribute_id)
    if request.method == "POST":
        removal.delete_attribute(attribute)
        messages.success(request, f"{attribute.name} is deleted.")
        return redirect(list_url(request))
    context = {"attribute": attribute, "carried": carried(request)} | users_of([attribute], user_of(request))
    return render(request, "library/delete.html", context)
