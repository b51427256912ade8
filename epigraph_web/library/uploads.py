"""The upload page, and the requests of its script."""

import json
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from analysis.engine.sources import Pinned
from attributes.companions import INDEX, MAY_BE_NOTE, NOTE_BYTES, is_note
from attributes.errors import InputError, counted
from attributes.export import first_rows
from attributes.formats import known
from attributes.preview import HEAD_BYTES
from attributes.preview import preview as read_head
from attributes.read import ENDINGS, sha256
from attributes.sample_sheet import has_samples
from attributes.validation import validated
from epigraph_web import disk
from epigraph_web.accounts.models import user_of
from epigraph_web.forms import ModelForm
from epigraph_web.jobs import quota
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import Pins, as_id
from epigraph_web.library import actions, known_files, parts, samples
from epigraph_web.library.models import SAME_GENOME, UNFINISHED, Entry, Upload
from epigraph_web.library.params import Reading
from epigraph_web.middleware import wants_json
from epigraph_web.projects.actions import add_new_tracks, chosen_project
from epigraph_web.projects.models import project_labels

SHEETS = (".csv", ".tsv", ".xlsx")


def latest_genome(user: User) -> str | None:
    imports = Job.objects.filter(owner=user, kind="import", params__has_key="genome")
    latest = imports.exclude(params__genome=SAME_GENOME).values_list("params", flat=True).first()
    return latest and latest["genome"]


def page(request: HttpRequest) -> HttpResponse:
    """Without its script, the form sends all files whole, with the same options."""
    user = user_of(request)
    if request.method == "POST":
        if not (files := request.FILES.getlist("file")):
            raise InputError("Choose a file to upload.")
        reading = ModelForm(Reading, user, request.POST).result()
        project = chosen_project(user, request.POST.get("project"))
        for file in files:
            add_new_tracks(project, [add_once(user, file, reading=reading)])
        return redirect("library")
    unfinished = parts.unfinished(user)
    genome = unfinished[0]["fields"].get("genome") if unfinished else latest_genome(user)
    passed_over = {"index": INDEX.pattern, "mayBeNote": MAY_BE_NOTE.pattern, "noteBytes": NOTE_BYTES}
    context = {
        "form": ModelForm(Reading, user, initial={"genome": request.GET.get("genome", genome)}),
        "room": min(settings.UPLOAD_BYTES, quota.left_to(user), disk.room()),
        "setup": {"head": HEAD_BYTES, "sheets": SHEETS, "endings": ENDINGS.pattern, "unfinished": unfinished}
        | passed_over,
        "projects": project_labels(user),
        "project": request.GET.get("project"),
        "formats": known.TABLE,
        "has_folders": bool(settings.STORAGE.roots),
    }
    return render(request, "library/upload.html", context)


def add_once(user: User, file: UploadedFile, **more: Any) -> UUID:
    """A file that came whole. If the user has it already, nothing is added."""
    path = actions.path_of(file)
    about = known_files.Announced(file=file.name or "unnamed", size=file.size or 0, sha256=sha256(path), **more)
    with transaction.atomic():
        quota.lock(user)
        return known_files.known_id(user, about) or parts.taken(user, about, file, path)


@require_POST
def announce(request: HttpRequest) -> HttpResponse:
    """Without the file's CRC, this only holds room. `compare` asks for the CRC first, as the file may be here."""
    user, fields = user_of(request), request.POST.dict()
    given = {name: fields.pop(name) for name in ("file", "size", "modified", "crc32") if name in fields}
    about = validated(known_files.Chosen, given | {"reading": ModelForm(Reading, user, request.POST).result()})
    project = chosen_project(user, fields.pop("project", None))
    if about.crc32 is None and known_files.read_alike(known_files.namesakes(user, about), about.reading):
        return JsonResponse({"compare": True})
    was_begun = bool(parts.drafts_of(user, about.key))
    if about.crc32 is not None and (made := parts.announce(user, about)["id"]):
        add_new_tracks(project, [made])
        if about.size and not was_begun:
            messages.info(request, f"{about.file} is in your library already, and was not added again.")
        return JsonResponse({"url": reverse("attribute", args=[made])})
    draft = parts.begin(user, about)
    note = about.model_dump(include={"file", "size", "modified"}) | {"key": about.key, "fields": fields}
    parts.note_of(draft).write_text(json.dumps(note))
    return JsonResponse({"key": about.key, "received": draft.stat().st_size})


@require_http_methods(["PUT", "DELETE"])
def part(request: HttpRequest, key: str, offset: int) -> HttpResponse:
    if request.method == "DELETE":
        parts.give_up(user_of(request), key)
        return JsonResponse({})
    return JsonResponse({"received": parts.append(request, key, offset)})


def is_sheet(file: UploadedFile, reading: Reading) -> bool:
    """A table of regions may have a column of samples too, but can be read as a track."""
    name = file.name or ""
    if not (name.lower().endswith(SHEETS) and has_samples(actions.path_of(file), name)):
        return False
    try:
        read_head(file.read(HEAD_BYTES), True, name, reading, None)
    except InputError:
        return True
    finally:
        file.seek(0)
    return False


@require_POST
def sheet(request: HttpRequest) -> HttpResponse:
    """Says whether a file is a sample sheet, and with `apply` applies it to the `tracks` that came with it."""
    user, file, notes = user_of(request), request.FILES.get("file"), list[str]()
    if not (file and is_sheet(file, ModelForm(Reading, user, request.POST).result())):
        return JsonResponse({"sheet": False})
    if "apply" in request.POST:
        came = Entry.objects.filter(owner=user, pk__in=map(as_id, request.POST.getlist("tracks")))
        reading = came.filter(job__status__in=UNFINISHED)
        if reading.filter(job__params__options__column="*").exists():  # Its columns are no tracks yet.
            return JsonResponse({"sheet": True, "early": True})
        count = len(samples.apply_sheet(user, file, notes, list(Upload.objects.filter(entry__in=came))))
        messages.success(request, " ".join([*notes, f"Applied {file.name} to {counted(count, 'track')}."]))
    return JsonResponse({"sheet": True})


@require_POST
def note(request: HttpRequest) -> HttpResponse:
    """Says whether the file that begins so is a README or the like."""
    file = request.FILES.get("file")
    return JsonResponse({"note": bool(file and is_note(file.name or "", file.read(NOTE_BYTES)))})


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
        if whole and is_sheet(file, reading):
            return render(request, "library/preview.html", {"is_sheet": True})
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
    actions.require_size(file.name or "", file.size or 0, "genome")
    genome = add_once(user_of(request), file, purpose="genome")
    if wants_json(request):
        return JsonResponse({"id": genome, "name": file.name})
    return redirect(f"{reverse('upload')}?genome={genome}")
