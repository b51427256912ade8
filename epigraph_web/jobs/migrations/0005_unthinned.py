"""A job keeps only what differs from the defaults. What starts from an earlier map must not thin its reads anew."""

from typing import Any

from django.db import migrations


def keep_every_read(apps: Any, _: Any) -> None:
    for job in apps.get_model("jobs", "Job").objects.filter(kind="discover").only("params"):
        job.params = {"equal_depth": False} | job.params
        job.save(update_fields=["params"])


class Migration(migrations.Migration):
    dependencies = [("jobs", "0004_fill_lists")]

    operations = [migrations.RunPython(keep_every_read, migrations.RunPython.noop)]
