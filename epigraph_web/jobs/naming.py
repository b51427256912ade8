"""A result's title and notes."""

from pydantic import Field

from attributes.errors import InputError
from attributes.validation import Strict
from epigraph_web.jobs.models import Job, one_line


class Naming(Strict):
    title: str | None = Field(None, max_length=255)
    notes: str | None = Field(None, max_length=20_000, description="For you and your projects. No link shows them.")


def rename(job: Job, given: Naming) -> None:
    """Only these columns are written, since a worker may be writing the others."""
    fields: dict[str, object] = {}
    if given.title is not None and (title := one_line(given.title)) != job.title:
        if not title:
            raise InputError("A result needs a title.")
        fields |= {"title": title, "named": True}
    if given.notes is not None:
        fields["notes"] = given.notes.strip()
    Job.objects.filter(pk=job.pk).update(**fields)
    job.refresh_from_db()
