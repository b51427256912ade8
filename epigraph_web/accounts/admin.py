"""Administrators manage users and their limits here. They cannot see users' data."""

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest

from epigraph_web.accounts.models import Allowance
from epigraph_web.library.removal import delete_user


class AllowanceInline(admin.StackedInline):
    model = Allowance
    can_delete = False


class UserWithLimits(UserAdmin):
    inlines = [AllowanceInline]

    def delete_model(self, request: HttpRequest, user: User) -> None:
        delete_user(user)

    def delete_queryset(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            delete_user(user)


admin.site.site_header = admin.site.site_title = "EpiGRAPH administration"
admin.site.unregister([User, Group])
admin.site.register(User, UserWithLimits)
