"""A result that was made elsewhere becomes a finished job, which can be shared like any other."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from analysis.engine import layers
from analysis.engine.originals import installed_reference, unlinked
from analysis.engine.params import FITTING_KINDS, as_list, options_of
from analysis.engine.repeat import settings_of
from analysis.engine.result import REPORT
from analysis.engine.sources import Pinned
from analysis.engine.stored import Stored
from analysis.pages.render import page_html, page_of
from attributes import store
from attributes.errors import InputError, listed
from attributes.options import LIGHT, join_reference, split_reference
from attributes.references import is_reference
from attributes.validation import changed
from epigraph_web.data_folder import size_of
from epigraph_web.jobs import lifecycle, quota
from epigraph_web.jobs.models import Job, headline_in, one_line
from epigraph_web.jobs.pins import Pins
from epigraph_web.library.actions import path_of
from epigraph_web.library.models import Entry
from epigraph_web.library.references import shelf

NOT_HERE = "The library lacked it when this result was added. Upload the inputs, and then add the result again."


def add_files(user: User, files: list[UploadedFile], title: str = "") -> Job:
    """A zip, or the files of a folder."""
    if not files:
        raise InputError("Choose a result's folder, or its zip.")
    paths = {Path(file.name or "").name: path_of(file) for file in files}
    if len(files) == 1:
        name, path = paths.popitem()
        return add_result(user, path, name, title)
    if sum(file.name == REPORT for file in files) > 1:
        raise InputError("That folder holds several results. Choose the folder of one.")
    with tempfile.TemporaryDirectory(dir=settings.DATA.tmp) as folder:
        for name, path in paths.items():
            path.rename(Path(folder) / name)
        return add_result(user, Path(folder), "That folder", title)


def add_result(user: User, path: Path, source: str, title: str = "") -> Job:
    with tempfile.TemporaryDirectory(dir=settings.DATA.tmp) as scratch:
        (folder := Path(scratch) / "result").mkdir()
        layers.unpack(path, folder, source, transaction.atomic(lambda size: quota.require_room(user, size)))
        with layers.refusing_damage(source):
            pins = Pins(user)
            layers.link(folder, finder(pins, Stored(folder, unlinked)))
            pinned = Pinned(settings.DATA.root, pins.inputs)
            result: Stored = Stored(folder, pinned.attribute, shelf=pinned.shelf)
            result.report["provenance"].pop("directory", None)
            (folder / REPORT).write_text(json.dumps(result.report), "utf-8")
            page_html(result, page_of(result, {}), {})  # What cannot be drawn is refused now.
            names = [row["name"] for row in result.report["provenance"]["inputs"]]
            about = {"named": bool(one_line(title)), "headline": headline_in(folder), "finished": timezone.now()}
            title = one_line(title) or one_line(f"{result.kind.title}: {listed(names, 2)}")
            params = params_of(result)
        with transaction.atomic():
            quota.require_room(user, size := size_of(folder))
            job = pins.record(result.kind.name, title, params, status="done", progress=1, **about)
            job.place, job.size, job.summary = lifecycle.place_of(job), size, result.summary
            job.save()
            folder.rename(settings.DATA / job.place)
    return job


def finder(pins: Pins, result: Stored) -> Callable[[layers.Row], str]:
    """Looks among the user's own tracks for one that was read from the same file in the same way."""
    by_checksum = defaultdict(list)
    for entry in Entry.objects.filter(owner=pins.user, borrowed=False).ready().select_related("version", "job"):
        assert entry.version
        if not entry.waiting and entry.version.genome in ("", result.report["provenance"]["genome"]):
            facts = json.loads((settings.DATA / entry.version.place / store.FACTS).read_bytes())
            by_checksum[facts["checksum"]].append(entry)

    def fixed(options: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in options.items() if key not in LIGHT or key == "average"}

    def find(row: layers.Row) -> str:
        if is_reference(spelled := row.get("spelled", "")):
            return installed_reference(spelled, shelf(), result.genome)
        options = changed(split_reference(spelled)[1])
        for entry in by_checksum[row["sha256"]] if spelled and row["sha256"] else ():
            if entry.version and fixed(entry.version.options) == fixed(options):
                light = {key: options[key] for key in options.keys() - fixed(options).keys()}
                gaps = {"gaps": row["gaps"]} if entry.version.kind == "signal" else {}
                reference = join_reference(
                    str(entry.id), dict(sorted(light.items())) | gaps | {"name": row["name"][:200]}
                )
                pins.attribute(reference, row["role"])
                return reference
        raise InputError(NOT_HERE)

    return find


def params_of(result: Stored) -> dict[str, Any]:
    """For "Run again with changes": its settings, and the inputs that are here."""
    values = settings_of(result.report) | ({"genome": result.genome.name} if result.genome else {})
    for option in options_of(result.kind.params):
        if option.input and option.input.role in FITTING_KINDS:
            known = result.references | {word: word for word in option.input.keywords}
            if found := list(filter(None, map(known.get, as_list(result.parameters.get(option.name))))):
                values[option.name] = found if option.many else found[0]
    return values
