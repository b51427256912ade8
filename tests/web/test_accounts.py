import re
import subprocess
import sys

from django.conf import settings as configured
from django.contrib.auth.models import User
from django.test import Client

from epigraph_web.accounts.models import Allowance, Token, local_owner
from epigraph_web.jobs import lifecycle
from tests.support.people import work

PASSWORD = "a long pass phrase"


def sign_in(password):
    return Client().post("/sign-in/", {"username": "the-owner", "password": password})


def test_a_password_is_set_used_and_throttled(owner):
    owner.user.set_unusable_password()
    owner.user.save()
    owner.browser.force_login(owner.user, "django.contrib.auth.backends.ModelBackend")
    assert (
        owner.browser.post("/account/password/", {"new_password1": PASSWORD, "new_password2": PASSWORD}).status_code
        == 302
    )
    assert "old_password" in owner.browser.get("/account/password/").text
    assert sign_in(PASSWORD).status_code == 302
    assert [sign_in("a guess").status_code for _ in range(5)] == [200] * 4 + [429]
    assert sign_in(PASSWORD).status_code == 429


def test_tokens_are_stored_hashed_and_can_be_revoked(owner):
    secret = re.search(r'class="copy">(\w+)<', owner.browser.post("/account/", {"name": "laptop"}).text)[1]
    owner.headers = {"Authorization": f"Bearer {secret}"}
    assert owner.call("get", "jobs") == []
    assert secret not in str(list(Token.objects.values())) + owner.browser.get("/account/").text
    owner.browser.post(f"/account/tokens/{Token.objects.get(name='laptop').id}/revoke/")
    assert owner.ask("get", "jobs").status_code == 401


def test_sign_up_is_a_setting_and_never_makes_an_administrator(folder, settings):
    form = {"username": "owner", "password1": PASSWORD, "password2": PASSWORD}
    assert Client().post("/sign-up/", form).status_code == 404
    settings.OPEN_SIGN_UP = True
    assert Client().post("/sign-up/", form).status_code == 302
    assert local_owner() != User.objects.get(username="owner")


def test_an_administrator_adds_and_deletes_users_with_their_files(owner, tracks, folder):
    owner.analyse("correlate", tracks=tracks)
    admin = Client()
    admin.force_login(local_owner(), "django.contrib.auth.backends.ModelBackend")
    limits = {"allowance-TOTAL_FORMS": 1, "allowance-INITIAL_FORMS": 0, "allowance-0-quota_gb": 3}
    admin.post("/admin/auth/user/add/", {"username": "new", "password1": PASSWORD, "password2": PASSWORD, **limits})
    assert User.objects.get(username="new").allowance.quota_gb == 3
    assert admin.post(f"/admin/auth/user/{owner.user.id}/delete/", {"post": "yes"}).status_code == 302
    assert not [*(folder / "store").iterdir(), *(folder / "uploads").iterdir()]


def test_the_quota_refuses_more_until_something_is_deleted(owner, tracks, files, settings):
    settings.QUOTA_BYTES = 45_000
    assert "quota" in owner.send(files[0]).json()["error"]
    owner.call("delete", f"attributes/{tracks[0]}")
    assert owner.upload(files[0])["status"] == "done"
    settings.UPLOAD_BYTES = 100
    assert "larger than" in owner.send(files[0]).json()["error"]


def test_a_result_that_would_pass_the_quota_fails_and_leaves_nothing(owner, tracks, folder, settings):
    job = owner.call("post", "analyses/correlate", {"tracks": tracks})["id"]
    settings.QUOTA_BYTES = 45_000
    work()
    assert "quota" in owner.call("get", f"jobs/{job}")["error"]
    assert len(list((folder / "store").iterdir())) == 2


def test_one_user_cannot_starve_another(owner, other, tracks):
    Allowance.objects.create(user=owner.user, running_jobs=2)
    for track in tracks:
        owner.call("patch", f"attributes/{track}", {"offered": True})
    for person in [owner] * 5 + [other]:
        person.call("post", "analyses/correlate", {"tracks": tracks})
    claimed = [job and job.owner for job in (lifecycle.claim() for _ in range(4))]
    assert claimed == [other.user, owner.user, owner.user, None]


def test_the_deployment_check_is_clean_and_migrations_are_current(tmp_path):
    environment = {"EPIGRAPH_DATA": str(tmp_path / "data"), "EPIGRAPH_URL": "https://epigraph.example.org"}
    for words in (["check", "--deploy", "--fail-level=WARNING"], ["makemigrations", "--check"]):
        subprocess.run(
            [sys.executable, configured.STATICFILES_DIRS[0].parent / "manage.py", *words], env=environment, check=True
        )
    assert (tmp_path / "data").stat().st_mode & 0o077 == 0
