import hashlib
import secrets

from django.conf import settings
from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.http import HttpRequest

OWNER = "owner"


def user_of(request: HttpRequest) -> User:
    """The user of a view that needs a sign-in."""
    assert isinstance(request.user, User)
    return request.user


def local_owner() -> User:
    """The administrator that whoever starts the server acts as. It has no password until it sets one."""
    known = Allowance.objects.filter(is_local_owner=True).select_related("user").first()
    if known:
        if not (known.user.is_active and known.user.is_staff and known.user.is_superuser):
            known.user.is_active = known.user.is_staff = known.user.is_superuser = True
            known.user.save()
        return known.user
    # Someone may have signed up under the name; they must not become the administrator.
    name = f"{OWNER}-{secrets.token_hex(3)}" if User.objects.filter(username=OWNER).exists() else OWNER
    user = User.objects.create_superuser(name)
    Allowance.objects.create(user=user, is_local_owner=True, quota_gb=10**6)
    return user


class Allowance(models.Model):
    """One user's limits, where they differ from the server's."""

    user = models.OneToOneField(User, models.CASCADE)
    quota_gb = models.FloatField(
        "storage quota in GB", null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(10**6)]
    )
    running_jobs = models.PositiveIntegerField(null=True, blank=True)
    is_local_owner = models.BooleanField(default=False, editable=False)


def quota_of(user: User) -> int:
    allowed = getattr(user, "allowance", Allowance()).quota_gb
    return settings.QUOTA_BYTES if allowed is None else int(allowed * 2**30)


def running_limit_of(user: User) -> int:
    allowed = getattr(user, "allowance", Allowance()).running_jobs
    return settings.RUNNING_JOBS if allowed is None else allowed


class Token(models.Model):
    """A secret for the API or for the sign-in link. Only its hash is kept; it is random, so a fast hash is enough."""

    user = models.ForeignKey(User, models.CASCADE)
    name = models.CharField(max_length=100)
    purpose = models.CharField(max_length=10, default="api")
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)

    @staticmethod
    def hashed(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()

    @classmethod
    def issue(cls, user: User, name: str, purpose: str = "api") -> str:
        secret = secrets.token_hex(24)
        cls.objects.create(user=user, name=name, purpose=purpose, digest=cls.hashed(secret))
        return secret

    @classmethod
    def holder(cls, secret: str, purpose: str = "api") -> User | None:
        return User.objects.filter(token__digest=cls.hashed(secret), token__purpose=purpose, is_active=True).first()
