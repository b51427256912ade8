"""How much of the disk a user holds."""

from django.contrib.auth.models import User
from django.db.models import Sum
from django.template.defaultfilters import filesizeformat

from attributes.errors import InputError
from epigraph_web.accounts.models import quota_of
from epigraph_web.data_folder import size_of
from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Upload, Version


def used_by(user: User) -> int:
    """Files on the lab's storage take none of it. Those that links serve to genome browsers do."""
    tables = (Upload.objects.filter(origin=""), Version.objects, Job.objects)
    stored = sum(rows.filter(owner=user).aggregate(total=Sum("size", default=0))["total"] for rows in tables)
    shared = Job.objects.filter(owner=user, share_token__isnull=False).only("place").order_by()
    return stored + sum(size_of(job.browser_files) for job in shared)


def left_to(user: User) -> int:
    return max(quota_of(user) - used_by(user), 0)


def lock(user: User) -> None:
    """Until the transaction ends, so that two requests or workers cannot both take what is left of a limit."""
    User.objects.select_for_update(no_key=True).filter(pk=user.pk).exists()


def require_room(user: User, more: int = 0) -> None:
    lock(user)
    used, quota = used_by(user), quota_of(user)
    if used + more > quota:
        needs = f", and this needs {filesizeformat(more)}" if more else ""
        raise InputError(
            f"You hold {filesizeformat(used)} of your quota of {filesizeformat(quota)}{needs}. Delete tracks or "
            "results, or ask the administrator for more."
        )
