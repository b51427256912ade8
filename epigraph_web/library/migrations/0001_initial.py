import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("purpose", models.CharField(default="track", help_text="track, genome or model", max_length=10)),
                ("size", models.BigIntegerField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("owner", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "ordering": ["created"],
            },
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("place", models.CharField(help_text="Its folder, below the data folder.", max_length=200)),
                ("size", models.BigIntegerField()),
                ("kind", models.CharField(max_length=10)),
                ("genome", models.CharField(blank=True, max_length=255)),
                ("undecided", models.BooleanField(default=False)),
                ("can_be_states", models.BooleanField(default=False)),
                ("rows", models.BigIntegerField()),
                ("facts", models.JSONField(help_text="What `epigraph inspect` prints.")),
                ("profile", models.JSONField(help_text="The data of the figures on its page.")),
                ("options", models.JSONField(default=dict, help_text="The read options that gave it.")),
                (
                    "owner",
                    models.ForeignKey(
                        help_text="Whose quota it counts against.",
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attribute",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("options", models.JSONField(default=dict, help_text="The read options last asked for.")),
                (
                    "genome",
                    models.CharField(blank=True, help_text="An assembly's name, or an upload's id.", max_length=40),
                ),
                (
                    "overrides",
                    models.JSONField(default=dict, help_text="Light options, applied whenever the version is opened."),
                ),
                ("made_from", models.TextField(blank=True)),
                ("offered", models.BooleanField(default=False, help_text="To the server's other users.")),
                ("simulated", models.BooleanField(default=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "job",
                    models.ForeignKey(
                        help_text="Its latest reading.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="made",
                        to="jobs.job",
                    ),
                ),
                ("owner", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
                (
                    "upload",
                    models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, to="library.upload"),
                ),
                (
                    "version",
                    models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, to="library.version"),
                ),
            ],
            options={
                "ordering": ["-created", "name"],
            },
        ),
    ]
