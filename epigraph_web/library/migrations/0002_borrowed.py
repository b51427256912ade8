"""Mark what was made from another user's attribute, give versions a type, and drop what a version says better."""

import re
from typing import Any

from django.db import migrations, models


def mark_borrowed(apps: Any, _: Any) -> None:
    """Follow the jobs in their order, so that the mark passes along any chain of formulas, results and saved tracks."""
    attributes, jobs = apps.get_model("library", "Entry").objects, apps.get_model("jobs", "Job").objects
    marked: set[str] = set()
    for job in jobs.order_by("created"):
        made = attributes.filter(job=job)
        saved_from = re.findall(r"\(job ([0-9a-f-]{36})\)\.$", "\n".join(made.values_list("made_from", flat=True)))
        for reference, pinned in job.inputs.items():
            if reference.partition("::")[0] in marked:
                pinned["borrowed"] = True
        if marked.intersection(saved_from) or any(pinned.get("borrowed") for pinned in job.inputs.values()):
            marked |= {str(job.id), *map(str, made.values_list("id", flat=True))}
            made.update(borrowed=True, offered=False)
            jobs.filter(pk=job.pk).update(inputs=job.inputs, share_values=False)


class Migration(migrations.Migration):
    dependencies = [("library", "0001_initial"), ("jobs", "0002_initial")]

    operations = [
        migrations.RemoveField("attribute", "genome"),
        migrations.RemoveField("attribute", "options"),
        migrations.AddField(
            "attribute",
            "borrowed",
            models.BooleanField(default=False, help_text="Made from what another user offered."),
        ),
        migrations.AddField(
            "version",
            "type",
            models.CharField(blank=True, help_text="What a signal measures. Format 1 did not say.", max_length=20),
        ),
        migrations.RenameModel("Attribute", "Entry"),
        migrations.RunPython(mark_borrowed, migrations.RunPython.noop),
    ]
