from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from epigraph_web import disk
from epigraph_web.accounts import pauses
from epigraph_web.accounts.models import Token, quota_of, running_limit_of, user_of
from epigraph_web.jobs.quota import used_by
from epigraph_web.middleware import refusal

BACKEND = "django.contrib.auth.backends.ModelBackend"


@login_not_required
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    if not (user := Token.holder(secret, "sign-in")):
        return refusal(request, "This sign-in link has expired. The server prints a new one each time it starts.", 403)
    disk.draw_on_reserve()  # The owner may have come to make room.
    login(request, user, BACKEND)
    return redirect("home")


@login_not_required
def sign_up(request: HttpRequest) -> HttpResponse:
    if not settings.OPEN_SIGN_UP:
        raise Http404
    form: UserCreationForm = UserCreationForm(request.POST or None)
    if form.is_valid():
        login(request, form.save(), BACKEND)
        return redirect("home")
    return render(request, "accounts/form.html", {"form": form, "title": "Sign up"})


def password(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = (PasswordChangeForm if user.has_usable_password() else SetPasswordForm)(user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        pauses.lift(user)
        messages.success(request, "Your password is set.")
        return redirect("account")
    return render(request, "accounts/form.html", {"form": form, "title": "Set your password"})


def account(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    name = "".join(filter(str.isprintable, request.POST.get("name", "")))[:100] or "Unnamed"
    context = {
        "secret": Token.issue(user, name) if request.method == "POST" else None,
        "tokens": Token.objects.filter(user=user, purpose="api").order_by("-created"),
        "used": used_by(user),
        "quota": quota_of(user),
        "running": running_limit_of(user),
    }
    return render(request, "accounts/account.html", context)


@require_POST
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    get_object_or_404(Token, user=request.user, pk=token_id).delete()
    return redirect("account")
