import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_initial"),
        ("library", "0003_lists"),
    ]

    operations = [
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                (
                    "outcome",
                    models.TextField(
                        blank=True, help_text="The address that it led to. Empty while it is being acted on."
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="changes",
            field=models.JSONField(help_text="Of a rerun: how it differs from its parent, in phrases.", null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="headline",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="job",
            name="named",
            field=models.BooleanField(
                default=False, help_text="Whether the title is the user's, and not made of names."
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="notes",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="job",
            name="parent",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="children", to="jobs.job"
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="used",
            field=models.ManyToManyField(db_constraint=False, related_name="used_by", to="library.entry"),
        ),
    ]
