"""How much of the disk a user holds."""

from django.contrib.auth.models import User
from django.db.models import Sum
from django.template.defaultfilters import filesizeformat

from attributes.errors import InputError
from epigraph_web.accounts.models import quota_of
from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Upload, Version


def used_by(user: User) -> int:
    tables = (Upload.objects, Version.objects, Job.objects)
    return sum(rows.filter(owner=user).aggregate(total=Sum("size", default=0))["total"] for rows in tables)


def lock(user: User) -> None:
    """Until the transaction ends, so that two requests or workers cannot both take what is left of a limit."""
    User.objects.select_for_update(no_key=True).filter(pk=user.pk).exists()


def require_room(user: User, more: int = 0) -> None:
    lock(user)
    used, quota = used_by(user), quota_of(user)
    if used + more > quota:
        needs = f", and this needs {filesizeformat(more)}" if more else ""
        raise InputError(
            f"You hold {filesizeformat(used)} of your quota of {filesizeformat(quota)}{needs}. Delete attributes or "
            "results, or ask the administrator for more."
        )
