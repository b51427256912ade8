"""Kill things under a running site. No accepted upload or job is lost, and each job ends exactly once."""

import errno
import json
import os
import signal
import time
from contextlib import contextmanager, suppress
from uuid import uuid4

import psutil
import pytest

from epigraph_web.jobs import broker, transport
from tests.support.services import Site, until

pytestmark = pytest.mark.slow

STALE = {"EPIGRAPH_STALE_SECONDS": "3", "EPIGRAPH_WORKER_SLOTS": "1"}
ROWS = "".join(f"chr1\t{i * 10}\t{i * 10 + 10}\t{i * i % 17}\n" for i in range(500))


def processes(site, module):
    found = []
    for process in site.family():
        with suppress(psutil.Error):
            found += [process] * (process.cmdline()[-1:] == [module])
    return found


@contextmanager
def stuck_import(site, folder):
    """An import that is running, and cannot end before this block does. Gives its address and its process."""
    (path := folder / "track.bedGraph").write_text(ROWS)
    children = until(lambda: len(found := processes(site, "worker.child")) == max(len(site.workers), 1) and found)
    for child in children:
        child.suspend()
    address = f"attributes/{site.send(path)}"
    until(lambda: site.call("GET", address)["status"] == "running")
    try:
        yield address, children
    finally:
        for child in children:
            with suppress(psutil.Error):
                child.resume()


def ended_once(site, address):
    state = site.done(address)
    assert (state["rows"], len(state["ids"])) == (500, 1)
    log = site.log.read_text()
    last = [line for line in log.splitlines() if "of import started" in line][-1].split()[4]
    until(lambda: f"{last} done" in site.log.read_text())
    assert site.log.read_text().count(f"{last} done") == 1
    assert len(list((site.data / "store").glob(f"{last[:-1]}-*"))) == 1


def kill_the_job(site, folder):
    with stuck_import(site, folder) as (address, children):
        for child in children:
            child.kill()
    ended_once(site, address)


def kill_the_site(site, folder):
    with stuck_import(site, folder) as (address, _):
        site.process.kill()
        site.process.wait()
    site.start()
    ended_once(site, address)


def fill_the_disk(site, folder):
    """As the job's process sees it: no file can grow past a kilobyte."""
    of_killed_jobs = set((site.data / "tmp").glob("job-*"))  # These wait for the next sweep.
    with stuck_import(site, folder) as (address, children):
        for child in children:
            child.rlimit(psutil.RLIMIT_FSIZE, (1024, psutil.RLIM_INFINITY))
    assert "disk is full" in site.wait(address)["error"]
    assert set((site.data / "tmp").glob("job-*")) <= of_killed_jobs
    for child in children:
        child.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    site.call("POST", f"{address}/read", json={})
    ended_once(site, address)


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    running = Site(tmp_path_factory.mktemp("embedded"), **STALE)
    yield running
    running.close()


@pytest.mark.xdist_group("embedded")
class TestEmbedded:
    def test_killing_the_job(self, embedded, tmp_path):
        kill_the_job(embedded, tmp_path)

    def test_killing_the_worker(self, embedded, tmp_path):
        with stuck_import(embedded, tmp_path) as (address, _):
            processes(embedded, "worker")[0].kill()
        ended_once(embedded, address)

    def test_killing_the_site(self, embedded, tmp_path):
        kill_the_site(embedded, tmp_path)

    def test_a_full_disk(self, embedded, tmp_path):
        fill_the_disk(embedded, tmp_path)

    def test_a_job_that_keeps_dying_fails_with_a_reason(self, embedded, tmp_path):
        with stuck_import(embedded, tmp_path) as (address, _):

            def killed_until_failed():
                for child in processes(embedded, "worker.child"):
                    with suppress(psutil.Error):
                        child.kill()
                return embedded.call("GET", address)["error"]

            assert "lost 3 times" in until(killed_until_failed)

    def test_deleting_stops_a_running_job(self, embedded, tmp_path):
        with stuck_import(embedded, tmp_path) as (address, (child,)):
            embedded.call("DELETE", address)
            until(lambda: not child.is_running())

    def test_ctrl_c_stops_everything_and_the_job_goes_on_later(self, embedded, tmp_path):
        with stuck_import(embedded, tmp_path) as (address, _):
            family = embedded.family()
            embedded.process.send_signal(signal.SIGINT)
            assert embedded.process.wait(60) == 0
            until(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family))
        (draft := embedded.data / "tmp" / f"job-{uuid4()}-1").mkdir()
        (old := embedded.data / "tmp" / "tmp0ld0ld0l.upload.gz").touch()
        (new := embedded.data / "tmp" / "tmpnewnewne.upload.gz").touch()
        (theirs := embedded.data / "tmp" / "job-notes.txt").touch()
        os.utime(theirs, (0, 0))
        os.utime(old, (0, time.time() - 2 * 24 * 3600))
        embedded.start()
        ended_once(embedded, address)
        until(lambda: not draft.exists() and not old.exists())
        assert new.exists() and theirs.exists()


@pytest.mark.xdist_group("real")
class TestPostgresAndRedis:
    def test_killing_the_job(self, real_site, tmp_path):
        kill_the_job(real_site, tmp_path)

    def test_killing_the_site(self, real_site, tmp_path):
        kill_the_site(real_site, tmp_path)

    def test_killing_both_workers(self, real_site, tmp_path):
        with stuck_import(real_site, tmp_path) as (address, _):
            while real_site.workers:
                (worker := real_site.workers.pop()).kill()
                worker.wait()
        real_site.add_worker()
        real_site.add_worker()
        ended_once(real_site, address)

    def test_a_stalled_worker_cannot_publish_late(self, real_site, tmp_path):
        with stuck_import(real_site, tmp_path) as (address, _):
            for worker in real_site.workers:
                worker.send_signal(signal.SIGSTOP)
        third = real_site.add_worker()
        real_site.done(address)
        for worker in real_site.workers:
            worker.send_signal(signal.SIGCONT)
        third.terminate()
        assert real_site.workers.pop().wait(60) == 0
        until(lambda: not list((real_site.data / "tmp").glob("job-*")))
        ended_once(real_site, address)

    def test_a_full_disk(self, real_site, tmp_path):
        fill_the_disk(real_site, tmp_path)

    def test_killing_redis(self, real_site, redis, tmp_path):
        with stuck_import(real_site, tmp_path) as (address, _):
            redis.stop()
        try:
            ended_once(real_site, address)
            ended_once(real_site, f"attributes/{real_site.send(tmp_path / 'track.bedGraph')}")
        finally:
            redis.start()

    def test_restarting_postgresql(self, real_site, postgres, tmp_path):
        with stuck_import(real_site, tmp_path) as (address, _):
            postgres.stop()
        try:
            assert real_site.ask("GET", address).status_code == 503
            assert real_site.session.get(real_site.url + "/healthz").status_code == 503
        finally:
            postgres.start()
        ended_once(real_site, address)


@pytest.mark.xdist_group("limits")
def test_time_and_memory_limits_fail_a_job_with_a_reason(tmp_path):
    site = Site(tmp_path, "--no-worker", **STALE)
    try:
        (path := tmp_path / "track.bedGraph").write_text(ROWS)
        for setting, message in (("EPIGRAPH_JOB_MINUTES", "time limit"), ("EPIGRAPH_JOB_MEMORY_GB", "memory limit")):
            site.environment[setting] = "0.0001"
            worker = site.add_worker()
            until(lambda: processes(site, "worker.child"))[0].suspend()
            assert message in site.wait(f"attributes/{site.send(path)}")["error"]
            worker.terminate()
            worker.wait()
            del site.environment[setting]
        assert not list((site.data / "store").iterdir())
    finally:
        site.close()


def test_a_message_to_a_worker_appears_only_once_it_is_whole(folder, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(transport, "dumps", full)
        broker.announce("lost")
    broker.announce("sent")
    (message,) = (folder / "broker").glob("*.msg")
    assert json.loads(message.read_text())["headers"]["task"] == broker.TASK
