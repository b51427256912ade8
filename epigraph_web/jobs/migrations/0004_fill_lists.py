"""Give earlier results their headlines and the tracks that they used, and earlier tracks their type and gaps."""

import json
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import migrations

from attributes.errors import InputError


def fill_jobs(apps: Any, _: Any) -> None:
    entries = {str(key) for key in apps.get_model("library", "Entry").objects.values_list("pk", flat=True)}
    for job in apps.get_model("jobs", "Job").objects.defer("summary", "params"):
        job.used.set(entries & {reference.partition("::")[0].lower() for reference in job.inputs})
        # A title that the site made has a colon, and then the start of a track's name.
        names = [pinned.get("options", {}).get("name", "")[:10] for pinned in job.inputs.values()]
        job.named = not job.demo and not any(f": {name}" in job.title for name in names if name)
        with suppress(OSError, ValueError):  # Only an analysis that has finished has a report.
            headline = json.loads((settings.DATA / job.place / "report.json").read_bytes())["headline"]
            job.headline = "".join(filter(str.isprintable, " ".join(str(headline).split())))[:2000]
        job.save(update_fields=["named", "headline"])


def fill_tracks(apps: Any, _: Any) -> None:
    entries = apps.get_model("library", "Entry").objects.filter(version__isnull=False)
    for entry in entries.select_related("version").defer("version__profile"):
        entry.type = entry.overrides.get("type") or entry.version.type
        entry.gaps = entry.overrides.get("gaps") or entry.version.facts["gaps"]
        if entry.overrides.keys() & {"gaps", "type"} or "type" not in entry.version.facts:
            from attributes.options import ReadOptions
            from attributes.read import read

            with suppress(InputError):  # A damaged track must not keep the site from starting.
                opened = read(settings.DATA / entry.version.place, ReadOptions(**entry.overrides))[0]
                entry.type, entry.gaps = opened.type or "", opened.gaps
        entry.save(update_fields=["type", "gaps"])


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_lists"), ("library", "0003_lists")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop) for fill in (fill_jobs, fill_tracks)]
