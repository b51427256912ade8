"""The server among slow clients and strangers, on a full disk, and when it is stopped."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import polars as pl
import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from playwright.sync_api import expect

from analysis.text import tables
from epigraph_web import data_folder, disk, gateway
from epigraph_web.accounts import pauses
from epigraph_web.accounts.models import Allowance, local_owner
from epigraph_web.jobs import broker
from epigraph_web.jobs.quota import used_by
from tests.support import needs
from tests.support.services import EPIGRAPH, Site, begun, signed_in, status_on, until

ROOT = Path(__file__).parents[2]
FILES = {"Content-Type": "multipart/form-data; boundary=b"}


def write_track(path, rows):
    path.write_text("".join(f"chr1\t{i * 10}\t{i * 10 + 10}\t{i * i % 17}\n" for i in range(rows)))
    return path


def in_tmp(site):
    """What the site has open in tmp, which may have no name."""
    found = []
    for path in Path(f"/proc/{site.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            found += [path] * path.readlink().is_relative_to(site.data / "tmp")
    return found


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    running = Site(tmp_path_factory.mktemp("server"), EPIGRAPH_WORKER_SLOTS="1", EPIGRAPH_UPLOAD_GB="0.02")
    running.long = running.upload(write_track(running.folder / "long.bedGraph", 400_000))
    yield running
    running.close()


@pytest.mark.slow
@pytest.mark.xdist_group("server")
class TestRunning:
    def test_a_body_is_refused_before_it_is_sent(self, server):
        def status(path, length=10**7, **headers):
            with begun(
                server, "POST", path, FILES | {"Content-Length": length, "Expect": "100-continue"} | headers
            ) as c:
                return status_on(c)

        assert status("/api/attributes") == 100
        assert status("/api/attributes", 10**8) == 413
        assert status("/api/attributes", Authorization="Bearer wrong") == 401
        assert status("/api/attributes", 100, Authorization="") == 401
        assert status("/library/upload/", Accept="application/json") == 401
        assert [status(path) for path in ("/library/upload/", "/sign-in/", "/library/figures")] == [302] * 3
        assert status("/shared/guessed/figures") == 404

    def test_a_body_of_no_stated_length_is_held_to_the_same(self, server):
        def chunked(megabytes, **headers):
            parts = (b" " * 2**20 for _ in range(megabytes))
            return server.ask("PUT", f"uploads/{'0' * 64}?offset=0", data=parts, headers=headers)

        assert chunked(3, Authorization="Bearer wrong").status_code == 401
        assert chunked(40).status_code == 413
        server.call("POST", "uploads", json={"file": "a", "size": 2**23, "sha256": "0" * 64})
        assert chunked(3).json() == {"received": 3 * 2**20}
        server.call("DELETE", f"uploads/{'0' * 64}")
        assert not list((server.data / "tmp").glob("tmpparts*"))

    def test_paused_downloads_and_slow_uploads_hold_no_thread(self, server):
        address, many = f"/api/attributes/{server.long}/values.bedGraph", gateway.THREADS + 2
        with ExitStack() as stack:
            for _ in range(many):
                assert status_on(stack.enter_context(begun(server, "GET", address))) == 200
                slow = begun(server, "POST", "/api/attributes", FILES | {"Content-Length": 10**7}, b"-" * 2**21)
                stack.enter_context(slow)
            until(lambda: len(in_tmp(server)) == many)
            assert "long" in signed_in(server).get(f"{server.url}/library/", timeout=120).text
            assert server.session.get(server.url + address).content.count(b"\n") == 400_000
        until(lambda: not in_tmp(server))
        assert "Traceback" not in server.log.read_text()

    def test_a_second_server_leaves_the_first_link_and_a_restart_ends_both(self, server, tmp_path):
        second = Site(tmp_path, "--no-worker", data=server.data)
        links = [server.link, second.link.replace(second.url, server.url)]
        second.close()
        assert [server.session.get(link).status_code for link in links] == [200, 200]

        with begun(server, "GET", f"/api/attributes/{server.long}/values.bedGraph") as paused:
            assert status_on(paused) == 200
            (child,) = [each for each in server.family() if each.cmdline()[-1:] == ["worker.child"]]
            child.suspend()
            address = f"attributes/{server.send(write_track(tmp_path / 'short.bedGraph', 9))}"
            until(lambda: server.call("GET", address)["status"] == "running")
            server.process.terminate()
            assert server.process.wait(60) == 0
        assert not child.is_running() and not list((server.data / "tmp").iterdir())
        assert "is queued again" in server.log.read_text() and "Traceback" not in server.log.read_text()
        server.start()
        assert [server.session.get(link).status_code for link in links] == [403, 403]
        assert server.done(address)["rows"] == 9


@pytest.fixture
def small_disk(tmp_path):
    (path := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", path]).returncode:
        pytest.skip("needs the right to mount a tmpfs, which cannot be installed")
    yield path
    subprocess.run(["umount", "--lazy", path], check=True)


def fill(path):
    with suppress(OSError), path.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(2**16))
    assert shutil.disk_usage(path).free == 0


@pytest.mark.slow
def test_on_a_full_disk_jobs_fail_and_deleting_makes_room(small_disk, tmp_path, page):
    site, filler = Site(tmp_path, data=small_disk / "data", EPIGRAPH_WORKER_SLOTS="1"), small_disk / "filler"
    try:
        large = site.upload(write_track(tmp_path / "large.bedGraph", 250_000))
        until(lambda: len(list(site.data.glob("reserve/*"))) == disk.SLICES)
        (child,) = [each for each in site.family() if each.cmdline()[-1:] == ["worker.child"]]
        child.suspend()
        running, queued = (f"attributes/{site.send(write_track(tmp_path / name, 99))}" for name in ("a.bg", "b.bg"))
        until(lambda: site.call("GET", running)["status"] == "running")
        fill(filler)
        child.resume()
        assert all("disk is full" in site.wait(address)["error"] for address in (running, queued))
        assert site.session.get(f"{site.url}/healthz").status_code == 503
        assert site.ask("POST", "uploads", json={"file": "c", "size": 9, "sha256": "0" * 64}).status_code == 507
        site.process.terminate()
        site.process.wait()
        fill(filler)
        site.start()
        fill(filler)
        page.goto(site.link)
        page.goto(f"{site.url}/library/{large}/delete/")
        fill(filler)
        page.get_by_role("button", name="Delete").click()
        expect(page.get_by_text("large is deleted")).to_be_visible()
        assert site.session.get(f"{site.url}/healthz").status_code == 200
        site.call("POST", f"{running}/read", json={})
        assert site.done(running)["rows"] == 99
    finally:
        site.close()


@pytest.mark.slow
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_command_that_is_stuck_in_a_thread_ends_and_leaves_no_draft(tmp_path, sent):
    script = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from attributes.destinations import new_folder
from epigraph_web import cli

def stuck():
    with new_folder(Path(sys.argv[1])) as draft, ThreadPoolExecutor() as pool:
        pool.submit(lambda: ((draft / "table").touch(), threading.Event().wait())).result()

cli.main = stuck
cli.console()
"""
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "out"]) as process:
        try:
            until(lambda: list(tmp_path.rglob("table")))
            process.send_signal(sent)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_negative_limit_is_refused_by_name(tmp_path):
    environment = os.environ | {"EPIGRAPH_QUOTA_GB": "-5"}
    done = subprocess.run([EPIGRAPH, "list", "--data", tmp_path], env=environment, capture_output=True, text=True)
    assert done.returncode == 2 and "EPIGRAPH_QUOTA_GB must be a number" in done.stderr


def test_make_names_the_python_that_it_needs_and_leaves_no_environment(tmp_path):
    for name in ("Makefile", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.version_info = (3, 10, 0)")
    words, environment = [needs.program("make"), "run", f"PYTHON={sys.executable}"], {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode and "needs Python 3.11, 3.12 or 3.13" in done.stderr and "is 3.10" in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_the_data_folder_needs_no_links_and_no_permissions(folder, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    for name in ("link", "symlink", "chmod"):
        monkeypatch.setattr(os, name, refuse)
    assert len((data_folder.prepare(tmp_path) / "secret_key").read_text()) > 50
    broker.announce("a job")
    assert len(list((folder / "broker").glob("*.msg"))) == 1


def test_a_stored_table_is_read_only_as_far_as_it_is_taken(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "GROUP_ROWS", 4)
    monkeypatch.setattr(tables, "TEXT_ROWS", 3)
    pl.DataFrame({"n": range(10)}).write_parquet(path := tmp_path / "table.parquet")
    whole, paused = (tables.tsv_parts(pl.scan_parquet(path), is_stored=True) for _ in range(2))
    assert b"".join(whole).split() == [b"n", *(b"%d" % n for n in range(10))]
    assert next(paused) + next(paused) + next(paused) == b"n\n0\n1\n2\n3\n"
    path.unlink()
    with pytest.raises(FileNotFoundError):
        next(paused)


def test_an_unlisted_host_is_told_the_setting(stranger):
    answer = stranger.browser.get("/sign-in/", headers={"Host": "lab<b>.example.org"})
    assert answer.status_code == 400 and "EPIGRAPH_HOSTS" in answer.text and "lab&lt;b&gt;" in answer.text


def test_the_owner_cannot_be_shut_out_and_a_quota_cannot_be_negative(other):
    (admin := Client()).force_login(owner := local_owner(), "django.contrib.auth.backends.ModelBackend")

    def change(user, quota):
        form = {"username": user.username, "date_joined_0": "2020-01-01", "date_joined_1": "00:00"}
        form |= {"allowance-TOTAL_FORMS": 1, "allowance-INITIAL_FORMS": 1, "allowance-0-quota_gb": quota}
        form["allowance-0-id"] = Allowance.objects.get_or_create(user=user)[0].id
        return admin.post(f"/admin/auth/user/{user.id}/change/", form).status_code

    assert (change(other.user, -1), change(other.user, 1), change(owner, 1)) == (200, 302, 302)
    assert admin.post(f"/admin/auth/user/{owner.id}/delete/", {"post": "yes"}).status_code == 403
    admin.post("/admin/auth/user/", {"action": "delete_selected", "_selected_action": owner.id, "post": "yes"})
    assert list(User.objects.filter(is_active=True, is_staff=True, is_superuser=True)) == [owner]
    User.objects.update(is_active=False)
    assert local_owner().is_active, "one who was shut out by an earlier version is back at the next start"


def test_a_deactivated_users_offers_are_gone(owner, other, tracks):
    owner.call("patch", f"attributes/{tracks[0]}", {"offered": True})
    assert tracks[0] in other.browser.get("/library/").text
    User.objects.filter(pk=owner.user.pk).update(is_active=False)
    assert not any(tracks[0] in other.browser.get(path).text for path in ("/library/", "/new/correlate/"))
    assert other.call("get", "attributes") == [] and other.ask("get", f"attributes/{tracks[0]}").status_code == 404


def test_guesses_from_many_addresses_leave_only_the_users_own_open(folder, monkeypatch):
    def sign_in(host, password):
        form = {"username": "user", "password": password}
        return Client(REMOTE_ADDR=f"127.0.0.{host}").post("/sign-in/", form).status_code

    monkeypatch.setattr(pauses, "FROM_ALL_ADDRESSES", 3)
    User.objects.create_user("user", password="right")
    assert sign_in(1, "right") == 302
    assert [sign_in(host, "wrong") for host in (2, 3, 4)] == [200, 200, 429]
    assert (sign_in(5, "right"), sign_in(1, "right")) == (429, 302)


@pytest.mark.slow
def test_files_for_genome_browsers_count_toward_the_quota(owner, stranger, tracks, settings):
    link, before = owner.share(job := owner.analyse("correlate", tracks=tracks), values=True), used_by(owner.user)
    size = int(stranger.browser.head(link + "tracks/i0.bw")["Content-Length"])
    assert used_by(owner.user) == before + size
    settings.QUOTA_BYTES = before + size + 10
    assert [stranger.browser.head(f"{link}tracks/i{number}.bw").status_code for number in (0, 1)] == [200, 507]
    assert used_by(owner.user) == before + size
    owner.call("delete", f"jobs/{job.id}/share")
    assert used_by(owner.user) == before


def test_without_the_script_a_file_sent_twice_is_one_track(owner, files):
    for _ in range(2):
        owner.submit("/library/upload/", file=SimpleUploadedFile("a %22b%22.bedGraph", files[0].read_bytes()))
    assert [each["name"] for each in owner.call("get", "attributes")] == ['a "b"']


def test_a_sorted_download_waits_on_the_disk_until_it_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "GROUP_ROWS", 10)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    table = pl.LazyFrame({"n": range(50)}).filter(pl.col("n") % 2 == 1).sort("n", descending=True)
    whole, paused = tables.tsv_parts(table), tables.tsv_parts(table)
    assert b"".join(whole).decode().split() == ["n", *map(str, range(49, 0, -2))]
    assert [next(paused).count(b"\n") for _ in range(2)] == [1, 10] and len(list(tmp_path.iterdir())) == 1
    paused.close()
    assert not list(tmp_path.iterdir())
