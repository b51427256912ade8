"""Doing one thing to many tracks. A page first shows what will happen, and its form names exactly those tracks."""

from collections.abc import Callable
from typing import Any, get_args
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from attributes.errors import InputError, counted, listed
from attributes.options import FIELD, SignalType
from attributes.sample_sheet import field_name
from attributes.validation import validated
from epigraph_web.accounts.models import user_of
from epigraph_web.forms import ModelForm
from epigraph_web.jobs.listing import users_of
from epigraph_web.jobs.pins import as_id
from epigraph_web.library import actions, archive, filters, removal
from epigraph_web.library.catalogue import catalogue, short_labels
from epigraph_web.library.models import SAME_GENOME, Entry
from epigraph_web.library.params import Changes, Reading, idle_options, with_sample
from epigraph_web.library.samples import field_names
from epigraph_web.projects.models import project_labels
from epigraph_web.responses import attachment

MOST_SELECTED = 1000
MOST_DRAWN = 60
NOT_READ_OPTIONS = ("name", "sample", "measure")
"""They have another form, and a new reading keeps them."""
MENUS = {
    "type": ("What the numbers measure", {name: name for name in get_args(SignalType)}),
    "gaps": ("Gaps are", {"missing": "missing: not measured", "zero": "zero"}),
    "offered": ("Offered to all of this server's users", {"true": "yes", "false": "no"}),
}


def list_url(request: HttpRequest) -> str:
    """The library's list with the filter that the user came from."""
    query = QueryDict(request.GET.get("back", "")).urlencode()
    return reverse("library") + (f"?{query}" if query else "")


def selected(request: HttpRequest) -> list[Entry]:
    user = user_of(request)
    if request.method == "POST":
        keys = request.POST.get("tracks", "").split()
    elif "all" in request.GET:
        query = QueryDict(request.GET.get("back", "")).dict()
        tracks = filters.narrowed(filters.searched(catalogue(user), query), filters.chosen_in(query))
        keys = [track.id for track in tracks]
    else:
        keys = request.GET.getlist("track")
    if len(keys) > MOST_SELECTED:
        raise InputError(f"That is {len(keys):,} tracks. Narrow the filter to at most {MOST_SELECTED:,}.")
    entries = Entry.objects.visible_to(user).filter(pk__in=map(as_id, keys)).select_related("upload")
    return list(entries.order_by("name", "created"))


def page(request: HttpRequest) -> HttpResponseBase:
    user, entries = user_of(request), selected(request)
    if not entries or (action := request.GET.get("do", "")) not in ACTIONS:
        messages.warning(request, "Tick some tracks first." if request.method == "GET" else "Those tracks are gone.")
        return redirect(list_url(request))
    view, why_not = ACTIONS[action]
    labels = short_labels(user, entries)
    fitting, left_out = [], dict[str, list[str]]()
    for entry in entries:
        if reason := why_not(entry, user):
            left_out.setdefault(reason, []).append(labels[entry])
        else:
            fitting.append(entry)
    reasons = [f"Left out, {reason}: {listed(names)}." for reason, names in left_out.items()]
    if not fitting:
        messages.warning(request, " ".join(reasons))
        return redirect(list_url(request))
    context = {
        "labels": [labels[entry] for entry in fitting],
        "count": counted(len(fitting), "track"),
        "left_out": reasons,
    }
    context |= {"ids": " ".join(str(entry.id) for entry in fitting), "back": list_url(request)}
    try:
        answer = view(request, fitting, context)
    except InputError as error:
        problem = {"problem": f"{error} Nothing was changed."}
        return render(request, f"library/selected/{action}.html", context | problem, status=400)
    return answer or render(request, f"library/selected/{action}.html", context)


def done(request: HttpRequest, message: str) -> HttpResponseBase:
    messages.success(request, message)
    return redirect(list_url(request))


def for_each(entries: list[Entry], act: Callable[[Entry], object]) -> None:
    """To all or to none."""
    with transaction.atomic():
        for entry in entries:
            try:
                act(entry)
            except InputError as error:
                raise InputError(str(error) if entry.name in str(error) else f"{entry.name}: {error}") from None


def edit(request: HttpRequest, entries: list[Entry], context: dict[str, Any]) -> HttpResponseBase | None:
    names = field_names(entries)
    context["menus"] = [(name, *menu, request.POST.get(name)) for name, menu in MENUS.items()]
    context["fields"] = [
        {
            "name": name,
            "title": filters.title_of(FIELD + name),
            "now": listed(sorted({entry.fields[name] for entry in entries if name in entry.fields}), 3),
            "typed": request.POST.get(FIELD + name, ""),
            "cleared": name in request.POST.getlist("clear"),
        }
        for name in names
    ]
    if request.method != "POST":
        return None
    posted = request.POST
    settings = {name: posted[name] for name in MENUS if posted.get(name)}
    typed = {row["name"]: row["typed"] for row in context["fields"]}
    if posted.get("new_value", "").strip():
        if not (new_name := field_name(posted.get("new_field", ""))):
            raise InputError("The new field has a value but no name.")
        typed[new_name] = posted["new_value"]
    edits = dict.fromkeys(posted.getlist("clear"), "") | {n: " ".join(t.split()) for n, t in typed.items() if t.strip()}

    def change(entry: Entry) -> None:
        described = with_sample(entry.fields | edits) if edits else {}
        actions.change(entry, validated(Changes, settings | described))

    if not settings and not edits:
        raise InputError("Fill in what should change.")
    for_each(entries, change)
    return done(request, f"Saved for {context['count']}.")


def read_again(request: HttpRequest, entries: list[Entry], context: dict[str, Any]) -> HttpResponseBase | None:
    """The form starts from what the tracks have in common, and only what is changed in it applies to them all."""
    readings = {entry: entry.present_reading if entry.version else entry.reading for entry in entries}
    first, *others = readings.values()
    used = {name for reading in readings.values() for name in reading} - {"genome", "fields", *NOT_READ_OPTIONS}
    common = {name: first[name] for name in used & first.keys() if all(r.get(name) == first[name] for r in others)}
    formats = Entry.objects.filter(pk__in=[entry.pk for entry in entries]).values_list("version__facts__format")
    idle = idle_options([name for (name,) in set(formats)], used)
    is_read = all(entry.version for entry in entries)
    initial, without = common | {"genome": SAME_GENOME}, (*NOT_READ_OPTIONS, *(idle if is_read else ()))
    form = ModelForm(Reading, user_of(request), request.POST or None, initial=initial, without=without)
    form.offer("genome", SAME_GENOME, "Each keeps its own")
    context |= {"form": form, "differing": [form[name].label for name in sorted(used - common.keys())]}
    if request.method != "POST":
        return None
    before, after = validated(Reading, initial).model_dump(), form.result().model_dump()
    edits = {name: value for name, value in after.items() if value != before[name]}
    for_each(entries, lambda entry: actions.read_again(entry, actions.as_reading(readings[entry] | edits)))
    return done(request, f"Reading {context['count']} again.")


def download(request: HttpRequest, entries: list[Entry], context: dict[str, Any]) -> HttpResponseBase | None:
    with_values = [entry for entry in entries if archive.has_values(entry)]
    with_files = [entry for entry in entries if archive.has_file(entry, user_of(request))]
    context |= {"with_values": len(with_values), "with_files": len(with_files)}
    if request.GET.get("as") == "values" and with_values:
        return attachment("tracks.zip", archive.of_values(with_values))
    if request.GET.get("as") == "files" and with_files:
        return attachment("uploaded_files.zip", archive.of_files(with_files))
    return None


def delete(request: HttpRequest, entries: list[Entry], context: dict[str, Any]) -> HttpResponseBase | None:
    if request.method != "POST":
        context |= users_of(entries, user_of(request))
        return None
    for entry in entries:
        removal.delete_attribute(entry)
    return done(request, f"Deleted {context['count']}.")


def place(request: HttpRequest, entries: list[Entry], context: dict[str, Any]) -> None:
    """The form goes to the projects' own view."""
    context["projects"] = project_labels(user_of(request))
    context["chosen"] = QueryDict(request.GET.get("back", "")).get("project")


def look(request: HttpRequest, entries: list[Entry], context: dict[str, Any]) -> HttpResponseBase:
    if len(entries) > MOST_DRAWN:
        messages.warning(request, f"Only the first {MOST_DRAWN} of {context['count']} are drawn.")
    query = urlencode([("track", entry.id) for entry in entries[:MOST_DRAWN]])
    return redirect(f"{reverse('library-locus')}?{query}")


def unless_own(entry: Entry, user: User) -> str:
    return "" if entry.owner_id == user.pk else "as another user’s"


def unless_uploaded(entry: Entry, user: User) -> str:
    return unless_own(entry, user) or ("" if entry.upload_id else "as not made from a file")


def unless_read(entry: Entry, user: User) -> str:
    return "" if entry.version_id else "as not read"


def unless_downloadable(entry: Entry, user: User) -> str:
    return "" if archive.has_values(entry) or archive.has_file(entry, user) else "as without values or a file of yours"


ACTIONS: dict[str, tuple[Callable[..., HttpResponseBase | None], Callable[[Entry, User], str]]] = {
    "edit": (edit, unless_own),
    "read": (read_again, unless_uploaded),
    "download": (download, unless_downloadable),
    "delete": (delete, unless_own),
    "project": (place, unless_own),
    "look": (look, unless_read),
}
"""Each with its view, which answers None for its page to be drawn, and why it would leave a track out."""
