import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("kind", models.CharField(help_text="An analysis, or import, derive, save or export.", max_length=20)),
                ("title", models.CharField(max_length=255)),
                ("params", models.JSONField()),
                (
                    "inputs",
                    models.JSONField(help_text="What each reference in `params` stood for when the job was submitted."),
                ),
                ("demo", models.BooleanField(default=False)),
                ("status", models.CharField(db_index=True, default="queued", max_length=10)),
                ("attempt", models.PositiveIntegerField(default=0)),
                (
                    "losses",
                    models.PositiveIntegerField(
                        default=0, help_text="Attempts that ended with the death of a process."
                    ),
                ),
                ("heartbeat", models.DateTimeField(null=True)),
                ("progress", models.FloatField(default=0)),
                ("stage", models.TextField(blank=True)),
                ("error", models.TextField(blank=True)),
                ("created", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("started", models.DateTimeField(null=True)),
                ("finished", models.DateTimeField(null=True)),
                (
                    "place",
                    models.CharField(
                        blank=True, help_text="The result's folder, below the data folder.", max_length=200
                    ),
                ),
                ("size", models.BigIntegerField(default=0)),
                ("summary", models.JSONField(null=True)),
                ("share_token", models.CharField(max_length=64, null=True, unique=True)),
                ("share_values", models.BooleanField(default=False)),
                ("owner", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "ordering": ["-created"],
            },
        ),
    ]
