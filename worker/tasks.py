"""The Celery task, and the timer that makes up for lost messages, lost workers and abandoned files."""

import logging
import os
import queue
import shutil
import signal
import threading
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from celery import signals
from django.conf import settings
from django.db import close_old_connections, connection
from django.utils import timezone

from epigraph_web import disk
from epigraph_web.data_folder import DRAFT
from epigraph_web.jobs import lifecycle
from epigraph_web.jobs.broker import TASK, app
from epigraph_web.jobs.models import Job
from worker.slot import DATABASE_AWAY, Slot

log = logging.getLogger(__name__)

ROUND_SECONDS = 1
SWEEP_SECONDS = 60
LEAVING_SECONDS = 2.5
ABANDONED_SECONDS = 24 * 3600

stopping = threading.Event()
# The slot that ran last has its kernels loaded, so it is the first to be used again.
free: queue.LifoQueue[Slot] = queue.LifoQueue()


@app.task(name=TASK)
def run() -> None:
    """Run queued jobs until none is left. Which comes first is decided by fairness, not by the message."""
    try:
        slot = free.get(timeout=0.2)
    except queue.Empty:
        return  # Every slot looks for more work when its job ends.
    try:
        close_old_connections()
        while not stopping.is_set() and (job := lifecycle.claim()):
            with slot.busy:
                slot.run(job)
    except DATABASE_AWAY:
        connection.close()
        disk.draw_on_reserve()
    finally:
        free.put(slot)


def run_overdue() -> None:
    run()
    connection.close()


def keep_house(slots: list[Slot]) -> None:
    parent, swept = os.environ.get("EPIGRAPH_PARENT"), -float("inf")
    while not stopping.wait(ROUND_SECONDS):
        if parent and os.getppid() != int(parent):
            os.kill(os.getpid(), signal.SIGTERM)  # The site that started this worker was killed.
        try:
            for slot in slots:
                slot.revive()
            lifecycle.recover()
            if settings.ALIVE_FILE:
                Path(settings.ALIVE_FILE).touch()
            overdue = Job.objects.filter(status="queued", created__lt=timezone.now() - timedelta(seconds=ROUND_SECONDS))
            if not free.empty() and overdue.exists():
                threading.Thread(target=run_overdue).start()
            if time.monotonic() - swept > SWEEP_SECONDS:
                swept = time.monotonic()
                sweep()
            disk.fill_reserve()
        except DATABASE_AWAY:
            connection.close()
            disk.draw_on_reserve()
        except Exception:
            log.exception("The worker's timer failed, and goes on.")


def sweep() -> None:
    """Only tmp is swept: a server that is pointed at the wrong database must not take stored data for abandoned."""
    # Listed before the rows are read, so that a draft made in between is not taken for a dead job's.
    paths = [path for path in settings.DATA.tmp.iterdir() if DRAFT.fullmatch(path.name)]
    running = {lifecycle.draft_of(job) for job in Job.objects.filter(status="running").only("attempt")}
    for path in paths:
        with suppress(OSError):
            dead = path.name.startswith(("job-", "discarded-")) and path not in running
            if dead or (path not in running and time.time() - path.stat().st_mtime > ABANDONED_SECONDS):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


@signals.worker_shutting_down.connect
def stop(*_: object, **__: object) -> None:
    stopping.set()
    threading.Thread(target=leave).start()


def leave() -> None:
    """Once the running jobs are given back. Celery would go on to wait for its broker, and for its own timers."""
    deadline = time.monotonic() + LEAVING_SECONDS
    with suppress(queue.Empty):
        for _ in range(settings.WORKER_SLOTS):
            free.get(timeout=max(deadline - time.monotonic(), 0)).restart()
    os._exit(0)


@signals.setup_logging.connect
def keep_logging(**_: object) -> None:
    """That this signal has a receiver tells Celery to leave logging as Django has set it up."""


def start() -> None:
    signal.signal(signal.SIGTERM, stop)  # until Celery sets its own handler
    slots = [Slot(stopping) for _ in range(settings.WORKER_SLOTS)]
    for slot in slots:
        free.put(slot)
    threading.Thread(target=keep_house, args=[slots], daemon=True).start()
    log.info("The worker is ready.")
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    try:
        app.worker_main(["--quiet", "worker", "--pool=threads", f"--concurrency={settings.WORKER_SLOTS}", *quiet])
    finally:
        stopping.set()
