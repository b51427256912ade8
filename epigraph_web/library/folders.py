"""Tracks from files that lie on the lab's storage. Only their arrays are kept here, and count toward the quota."""

import posixpath
import tempfile
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Self

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from pydantic import Field, model_validator

from attributes import limits
from attributes.companions import MAY_BE_NOTE, NOTE_BYTES, is_note
from attributes.errors import InputError, counted, listed
from attributes.options import overlaid
from attributes.read import stem_of
from attributes.sample_files import Files, assign
from attributes.sample_sheet import read_sample_sheet
from attributes.validation import Strict, changed, validated
from epigraph_web import disk
from epigraph_web.accounts.models import user_of
from epigraph_web.forms import ModelForm
from epigraph_web.jobs import quota
from epigraph_web.library import actions, known_files
from epigraph_web.library.models import Entry, Upload
from epigraph_web.library.params import Reading
from epigraph_web.library.uploads import SHEETS, latest_genome
from epigraph_web.projects.actions import add_new_tracks, chosen_project
from epigraph_web.projects.models import project_labels
from epigraph_web.storage import Item

MOST_FILES = 1000
PAGE_ROWS = 200


class Adding(Strict):
    paths: list[str] = Field([], max_length=MOST_FILES, description="Files, or folders with all that is in them.")
    sheet: str | None = Field(None, description="Or a sample sheet, for the files that it names, with their fields.")
    reading: Reading = Field(default_factory=Reading, description="The genome and read options of all.")

    @model_validator(mode="after")
    def check_one_way(self) -> Self:
        if bool(self.paths) == bool(self.sheet):
            raise ValueError("Choose some files or folders, or else a sample sheet")
        return self


def add(user: User, wanted: Adding, notes: list[str]) -> list[Entry]:
    """If any file is refused, none is added. One that the user has added in the same way is not added again."""
    files = in_sheet(wanted.sheet, notes) if wanted.sheet else below(wanted.paths, notes)
    if not 0 < len(files) <= MOST_FILES:
        raise InputError(f"That is {counted(len(files), 'file')}. Add between 1 and {MOST_FILES:,} at a time.")
    disk.require_room(max(item.size for item, _ in files))  # A job reads from a passing copy.
    entries, known = [], 0
    with transaction.atomic():
        quota.lock(user)
        for item, options in files:
            given = changed(wanted.reading)
            reading = validated(Reading, overlaid(given, options) if wanted.sheet else overlaid(options, given))
            if entry := added_before(user, item, reading):
                known += 1
            else:
                upload = Upload.objects.create(owner=user, name=item.name, size=item.size, origin=item.origin)
                entry = Entry(owner=user, name=reading.name or stem_of(item.name), upload=upload)
                actions.read_again(entry, reading)
            entries.append(entry)
    if known < len(entries):
        notes.append(f"Added {counted(len(entries) - known, 'file')}.")
    if known:
        notes.append(f"Your library had {counted(known, 'file')} already.")
    return entries


def added_before(user: User, item: Item, reading: Reading) -> Entry | None:
    for entry in known_files.read_alike(Upload.objects.filter(owner=user, origin=item.origin, size=item.size), reading):
        if entry.waiting or entry.created.timestamp() > item.modified:
            return entry
    return None


def below(origins: list[str], notes: list[str]) -> list[tuple[Item, dict]]:
    """Each file with its read options. Those of one name are told apart by their folders."""
    chosen = [settings.STORAGE.item(origin.rstrip("/")) for origin in origins]
    items: dict[Item, None] = {}
    for item in chosen:
        items |= dict.fromkeys(settings.STORAGE.files_in(item.origin) if item.is_folder else [item])
    if passed := [item for item in items if holds_notes(item) and item not in chosen]:
        notes.append(f"Passed over, as notes and not tracks: {listed([item.name for item in passed])}.")
    for item in passed:
        del items[item]
    uses = Counter(item.name for item in items)
    return [
        (item, {"name": f"{item.origin.split('/')[-2]}_{stem_of(item.name)}"[:200]} if uses[item.name] > 1 else {})
        for item in items
    ]


def holds_notes(item: Item) -> bool:
    return bool(MAY_BE_NOTE.search(item.name)) and is_note(item.name, settings.STORAGE.head(item.origin, NOTE_BYTES))


def in_sheet(origin: str, notes: list[str]) -> list[tuple[Item, dict]]:
    """Its paths are relative to its own folder, or are whole paths on the server."""
    storage, folder = settings.STORAGE, posixpath.dirname(origin)
    if (sheet := storage.item(origin)).is_folder or sheet.size > limits.SHEET_BYTES:
        raise InputError(f"{sheet.name} is not a sample sheet, which is a file of up to {limits.SHEET_BYTES >> 20} MB.")
    with tempfile.TemporaryDirectory(dir=settings.DATA.tmp) as scratch:
        rows = read_sample_sheet(storage.copy(origin, sheet.size, Path(scratch) / "sheet"), sheet.name)

    def named(cell: str) -> list[str]:
        meant = posixpath.normpath(posixpath.join(folder, cell))
        for name, root in storage.roots.items():
            if Path(meant).is_relative_to(root):
                meant = f"{name}/{Path(meant).relative_to(root)}"
        with suppress(InputError):
            return [] if storage.item(meant).is_folder else [meant]
        return []

    files = Files(named, cache(lambda: [item.origin for item in storage.files_in(folder)]), "in the lab's folders")
    return [(storage.item(track.file), track.options) for track in assign(rows, files, notes, controls=None)]


def may_be_sheet(item: Item) -> bool:
    """Count tables have the same endings, but are larger."""
    name = item.name.lower()
    return name.endswith(SHEETS) and (item.size < 2**16 or "sample" in name or "sheet" in name)


def page(request: HttpRequest) -> HttpResponse:
    if not (roots := list(settings.STORAGE.roots)):
        raise Http404
    user, origin = user_of(request), request.GET.get("path", roots[0] if len(roots) == 1 else "")
    form = ModelForm(Reading, user, request.POST or None, initial={"genome": latest_genome(user)}, without=["name"])
    problem, ticked = None, request.POST.getlist("paths")
    if request.method == "POST":
        chosen = {"sheet": sheet} if (sheet := request.POST.get("sample_sheet")) else {"paths": ticked}
        try:
            project = chosen_project(user, request.POST.get("project"))
            entries = add(user, validated(Adding, chosen | {"reading": form.result()}), notes := list[str]())
            add_new_tracks(project, [entry.id for entry in entries])
            messages.success(request, " ".join(notes))
            return redirect("library")
        except InputError as error:
            problem = error
    search, steps = request.GET.get("search", "").strip(), origin.split("/") if origin else []
    items = [item for item in settings.STORAGE.listing(origin) if search.casefold() in item.name.casefold()]
    shown = Paginator(items, PAGE_ROWS).get_page(request.GET.get("page"))
    added = Upload.objects.filter(owner=user, origin__in=[item.origin for item in shown])
    context = {
        "form": form,
        "problem": problem,
        "page": shown,
        "rows": [(item, datetime.fromtimestamp(item.modified, UTC), may_be_sheet(item)) for item in shown],
        "ticked": ticked,
        "projects": project_labels(user),
        "project": request.POST.get("project"),
        "added": set(added.values_list("origin", flat=True)),
        "origin": origin,
        "search": search,
        "trail": [(step, "/".join(steps[: number + 1])) for number, step in enumerate(steps)],
    }
    return render(request, "library/folders.html", context, status=400 if problem else 200)
