from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0002_borrowed"),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="gaps",
            field=models.CharField(blank=True, help_text="Likewise.", max_length=10),
        ),
        migrations.AddField(
            model_name="entry",
            name="type",
            field=models.CharField(
                blank=True, help_text="The version's, once the overrides are applied.", max_length=20
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="origin",
            field=models.TextField(
                blank=True, help_text="FOLDER/path on the lab's storage, if it lies there and was not uploaded."
            ),
        ),
    ]
