"""Finding results, and naming them in lists."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q

from analysis.engine.kind import all_kinds
from epigraph_web.jobs.models import Job, JobSet
from epigraph_web.labels import told_apart
from epigraph_web.library.models import UNFINISHED, Entry

MOST_WORDS = 20
MOST_NAMED = 20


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


def holders_of(entries: list[Entry]) -> JobSet:
    """The jobs that use these tracks, under whatever name and in whichever reading."""
    using = Job.objects.filter(pk__in=Job.used.through.objects.filter(entry__in=entries).values("job"))
    return using.filter(Q(kind__in=all_kinds()) | Q(status__in=UNFINISHED))


def users_of(entries: list[Entry], user: User) -> dict[str, Any]:
    """For a page: the first holders that the user sees, how many more there are, and how many others have."""
    holders = holders_of(entries)
    seen = holders.visible_to(user)
    named, count = list(seen.light()[:MOST_NAMED]), seen.count()
    labels = labelled(named)
    return {
        "holders": [(job, labels[str(job.id)]) for job in named],
        "more_holders": count - len(named),
        "others": holders.count() - count,
    }


def family_of(job: Job, user: User) -> dict[str, Any]:
    """Its notes, parent and changes, as far as this user may see them. The changes name the parent's tracks."""
    parent = Job.objects.visible_to(user).filter(pk=job.parent_id).light().first() if job.parent_id else None
    is_own = job.owner_id == user.pk
    return {
        "notes": job.notes if is_own or not job.demo else "",
        "parent": parent,
        "changes": job.changes if is_own or parent else None,
    }
