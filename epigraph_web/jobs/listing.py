"""Finding results, and naming them in lists."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db.models import Q

from analysis.engine.kind import all_kinds
from epigraph_web.jobs.models import Job, JobSet
from epigraph_web.labels import told_apart
from epigraph_web.library.models import Entry

MOST_WORDS = 20


def labelled(jobs: Iterable[Job]) -> dict[str, str]:
    """By id, a label for a picker."""
    by_id = {str(job.id): job for job in jobs}
    labels = {key: f"{job.title} ({job.created:%Y-%m-%d %H:%M})" for key, job in by_id.items()}
    return told_apart(labels, lambda key: [f"at {by_id[key].created:%H:%M:%S}"])


def searched(jobs: JobSet, user: User, search: str) -> JobSet:
    """Those with every word in the title, the notes, the headline, the analysis's name or the name of a track."""
    for word in search.split()[:MOST_WORDS]:
        kinds = [name for name, kind in all_kinds().items() if word.lower() in f"{name} {kind.title}".lower()]
        tracks = Entry.objects.visible_to(user).filter(name__icontains=word).values("pk")
        jobs = jobs.filter(
            Q(title__icontains=word)
            | Q(notes__icontains=word)
            | Q(headline__icontains=word)
            | Q(kind__in=kinds)
            | Q(pk__in=Job.used.through.objects.filter(entry__in=tracks).values("job"))
        )
    return jobs
