"""What is known of each track's sample: from a sheet, or from a grid that begins with what the names suggest."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from attributes import limits
from attributes.errors import InputError, counted
from attributes.sample_files import Assigned, Files, assign, base_name
from attributes.sample_names import proposed
from attributes.sample_sheet import USUAL_FIELDS, field_name, read_sample_sheet
from attributes.validation import validated
from epigraph_web.accounts.models import user_of
from epigraph_web.library import actions
from epigraph_web.library.catalogue import short_labels
from epigraph_web.library.models import Entry, EntrySet, Upload
from epigraph_web.library.params import Changes, with_sample

PAGE_ROWS = 100


def tracks_of(user: User) -> EntrySet:
    mine = Entry.objects.visible_to(user).filter(owner=user, simulated=False)
    return mine.exclude(version__kind="sequence").select_related("upload").order_by("name", "created")


def describe(entry: Entry, fields: dict[str, str], name: str | None = None) -> None:
    """Replace a track's fields, among which is its sample."""
    changes = with_sample(fields) | ({"name": name} if name else {})
    try:
        actions.change(entry, validated(Changes, changes))
    except InputError as error:
        raise InputError(f"{entry.name}: {error}") from None


@transaction.atomic
def apply_sheet(user: User, file: UploadedFile, notes: list[str], batch: Sequence[Upload] = ()) -> list[Entry]:
    """Give the uploaded tracks that a sheet names their names and fields. If any row is wrong, none changes.

    A sheet that came with a `batch` of files means those, and not an earlier run's files of the same names.
    """
    if (file.size or 0) > limits.SHEET_BYTES:
        raise InputError(f"{file.name} is over {limits.SHEET_BYTES // 2**20} MB, too large for a sample sheet.")
    rows = read_sample_sheet(actions.path_of(file), file.name or "The sheet")
    # To the sheet, a track is a file in a folder that is named after its id. A table's columns go by their own names.
    candidates = tracks_of(user).filter(upload__in=batch) if batch else tracks_of(user)
    tracks = list(candidates.select_for_update(of=["self"]))  # A worker may be about to enter their readings.
    uses = Counter(entry.upload_id for entry in tracks)
    entries = {
        f"{entry.id}/{(entry.upload if entry.upload and uses[entry.upload_id] == 1 else entry).name}": entry
        for entry in tracks
    }

    def named(cell: str) -> list[str]:
        as_uploaded = [file for file in entries if base_name(file) == base_name(cell)]
        return as_uploaded or [file for file, entry in entries.items() if entry.name == cell]

    files = Files(named, lambda: list(entries), "among the files that came with it" if batch else "in your library")
    try:
        assigned = assign(rows, files, notes, controls=None)
    except InputError as error:
        require_columns_read(tracks, {row.sample for row in rows})
        if batch and (failed := next((entry for entry in tracks if entry.state == "failed"), None)) and failed.job:
            raise InputError(f"{error} Also, a file could not be read: {failed.job.error}") from None
        raise
    for track in assigned:
        require_plain(track)
        entry, options = entries[track.file], track.options
        describe(entry, entry.fields | {"sample": options["sample"]} | options["fields"], options["name"])
    return [entries[track.file] for track in assigned]


def require_columns_read(tracks: list[Entry], samples: set[str]) -> None:
    for entry in tracks:
        if entry.version and samples <= set(entry.version.facts["undecided"]):
            raise InputError(
                f"The sheet's samples are columns of {entry.name}. Open that in the library, press “Make a track of "
                "each column”, and then apply the sheet again."
            )


def require_plain(track: Assigned) -> None:
    if other := sorted(track.options.keys() - {"name", "sample", "fields"}):
        raise InputError(
            f"The sheet gives {base_name(track.file)} the read option {other[0]}. Set that on the track's own page, "
            "and remove it from the sheet."
        )


@transaction.atomic
def save_grid(user: User, posted: QueryDict) -> int:
    """Only cells that differ from what was stored when the page was drawn change, so an older tab undoes nothing."""
    columns, count = posted.getlist("column"), 0
    for entry in tracks_of(user).select_for_update(of=["self"]):
        if (cells := posted.getlist(f"cells-{entry.id}")) and len(cells) == len(columns):
            earlier = posted.get(f"stored-{entry.id}", "").split("\t")
            edits = zip(map(field_name, columns), (" ".join(cell.split()) for cell in cells), earlier, strict=False)
            fields = entry.fields | {field: cell for field, cell, before in edits if cell != before}
            if fields.get(""):
                raise InputError("The last column has values but no name. Name it in its header.")
            if (fields := {field: value for field, value in fields.items() if value}) != entry.fields:
                describe(entry, fields)
                count += 1
    return count


def field_names(entries: list[Entry]) -> list[str]:
    return list(dict.fromkeys([*USUAL_FIELDS, *(field for entry in entries for field in entry.fields)]))


def grid_of(entries: list[Entry], labels: dict[Entry, str]) -> dict[str, Any]:
    columns = field_names(entries)
    rows = []
    for entry, guess in zip(entries, proposed([entry.name for entry in entries]), strict=True):
        # A name with neither mark nor replicate is as likely that of genes or a blacklist.
        is_proposed = not entry.fields and guess.keys() > {"sample"}
        cells = [(field, (guess if is_proposed else entry.fields).get(field, "")) for field in columns]
        stored = "\t".join(entry.fields.get(field, "") for field in [*columns, ""])
        label = labels[entry]
        rows.append({"entry": entry, "label": label, "cells": cells, "is_proposed": is_proposed, "stored": stored})
    return {"columns": columns, "rows": rows, "has_proposals": any(row["is_proposed"] for row in rows)}


def page(request: HttpRequest) -> HttpResponse:
    user, notes = user_of(request), list[str]()
    if request.method == "POST":
        sheet = request.FILES.get("sheet")
        count = len(apply_sheet(user, sheet, notes)) if sheet else save_grid(user, request.POST)
        messages.success(request, " ".join([*notes, f"Saved for {counted(count, 'track')}."]))
        return redirect(request.get_full_path())
    entries = Paginator(tracks_of(user), PAGE_ROWS).get_page(request.GET.get("page"))
    return render(
        request, "library/samples.html", {"page": entries} | grid_of(list(entries), short_labels(user, entries))
    )
