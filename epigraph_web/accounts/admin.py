"""Administrators manage users and their limits here. They cannot see users' data."""

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest

from epigraph_web.accounts import pauses
from epigraph_web.accounts.models import Allowance, local_owner
from epigraph_web.library.removal import delete_user


class AllowanceInline(admin.StackedInline):
    model = Allowance
    can_delete = False


class NewPassword(AdminPasswordChangeForm):
    def save(self, commit: bool = True) -> User:
        pauses.lift(self.user)
        return super().save(commit)


def is_needed(request: HttpRequest, user: User | None) -> bool:
    """Nobody can shut out themselves, or the owner."""
    return user is not None and user in (request.user, local_owner())


class UserWithLimits(UserAdmin):
    change_password_form = NewPassword
    inlines = [AllowanceInline]

    def get_readonly_fields(self, request: HttpRequest, user: User | None = None) -> tuple[str, ...]:
        return ("is_active", "is_staff", "is_superuser") if is_needed(request, user) else ()

    def has_delete_permission(self, request: HttpRequest, user: User | None = None) -> bool:
        return not is_needed(request, user) and super().has_delete_permission(request, user)

    def delete_model(self, request: HttpRequest, user: User) -> None:
        delete_user(user)

    def delete_queryset(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            delete_user(user)


admin.site.site_header = admin.site.site_title = "EpiGRAPH administration"
admin.site.unregister([User, Group])
admin.site.register(User, UserWithLimits)
