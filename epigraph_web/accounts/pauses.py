"""Wrong passwords pause a name at the address that they came from, so that a stranger cannot shut its user out."""

from typing import Any

from axes.helpers import get_client_ip_address, get_client_username
from axes.models import AccessAttempt, AccessLog
from axes.utils import reset
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Sum
from django.http import HttpRequest
from django.utils import timezone

FROM_ONE_ADDRESS = 5
FROM_ALL_ADDRESSES = 100


def allowed_failures(request: HttpRequest, credentials: dict[str, Any] | None) -> int:
    """While guesses come from many addresses, only one that the user has signed in from may still try."""
    name = get_client_username(request, credentials)
    recent = AccessAttempt.objects.filter(username=name, attempt_time__gt=timezone.now() - settings.AXES_COOLOFF_TIME)
    is_besieged = recent.aggregate(count=Sum("failures_since_start", default=0))["count"] >= FROM_ALL_ADDRESSES
    if is_besieged and not AccessLog.objects.filter(username=name, ip_address=get_client_ip_address(request)).exists():
        return 0
    return FROM_ONE_ADDRESS


def lift(user: User) -> None:
    reset(username=user.get_username())
