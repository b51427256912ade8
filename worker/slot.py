"""One place in which a worker runs jobs: a child process, and the watch that is kept over it."""

import json
import logging
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import IO, Any

import psutil
from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from attributes.errors import is_disk_full
from epigraph_web import disk
from epigraph_web.jobs import lifecycle
from epigraph_web.jobs.models import Job
from worker import DISK_FULL

log = logging.getLogger(__name__)

TICK = 0.1
BEAT = 0.4
IDLE_BYTES = 2**30
NOT_STORED = "Its result could not be stored. The server's log has the details."
DATABASE_AWAY = (OperationalError, InterfaceError)


class Slot:
    def __init__(self, stopping: threading.Event) -> None:
        self.stopping = stopping
        self.busy = threading.Lock()
        self.start()

    def start(self) -> None:
        command = [sys.executable, "-P", "-m", "worker.child"]
        self.child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        self.messages: queue.Queue[dict[str, Any]] = queue.Queue()
        threading.Thread(target=relay, args=(self.child.stdout, self.messages), daemon=True).start()

    def restart(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()
        if not self.stopping.is_set():
            self.start()

    def memory(self) -> int:
        """Without mapped files, which the system can drop at will."""
        with suppress(psutil.Error):
            usage = psutil.Process(self.child.pid).memory_info()
            return usage.rss - getattr(usage, "shared", 0)
        return 0

    def revive(self) -> None:
        """Replace a child that died while idle, so that the next job need not wait for its imports."""
        if self.busy.acquire(blocking=False):
            try:
                if self.child.poll() is not None:
                    self.restart()
            finally:
                self.busy.release()

    def run(self, job: Job) -> None:
        if not disk.room():
            self.patiently(lambda: lifecycle.fail(job, DISK_FULL))
            return
        if self.child.poll() is not None:
            self.restart()
        assert self.child.stdin
        with suppress(BrokenPipeError):  # The watch then finds the child gone.
            print(json.dumps(request_for(job)), file=self.child.stdin, flush=True)
        try:
            message = self.watch(job)
            if not message.get("answered") or self.memory() > IDLE_BYTES:
                self.restart()
            if "trace" in message:
                log.error("job %s: %s", job.id, message["trace"])
            if "outcome" not in message:
                # First, since on a full disk the database needs the room to record the failure.
                shutil.rmtree(lifecycle.draft_of(job), ignore_errors=True)
            self.patiently(lambda: conclude(job, message))
        except Exception as error:
            log.exception("job %s: its result could not be stored", job.id)
            shutil.rmtree(lifecycle.draft_of(job), ignore_errors=True)
            reason = DISK_FULL if is_disk_full(error) else NOT_STORED
            self.patiently(lambda: lifecycle.fail(job, reason))
        finally:
            shutil.rmtree(lifecycle.draft_of(job), ignore_errors=True)

    def watch(self, job: Job) -> dict[str, Any]:
        """Wait for the child's answer, or for a reason to stop waiting."""
        began = beaten = time.monotonic()
        state = {"progress": 0.0, "stage": ""}
        while not self.stopping.is_set():
            with suppress(queue.Empty):
                message = self.messages.get(timeout=TICK)
                if "progress" not in message:
                    return message
                state = message
            if time.monotonic() - began > settings.JOB_SECONDS:
                return {
                    "error": f"It passed the time limit of {settings.JOB_SECONDS / 60:.3g} minutes. Try a smaller job."
                }
            if self.memory() > settings.JOB_BYTES:
                limit = f"{settings.JOB_BYTES / 2**30:.3g} GB"
                return {"error": f"It passed the memory limit of {limit}. Try larger bins or fewer tracks."}
            if time.monotonic() - beaten > BEAT:
                beaten = time.monotonic()
                try:
                    if not lifecycle.beat(job, **state):  # type: ignore[arg-type]
                        log.info("job %s: stopped, since it was cancelled or given to another worker", job.id)
                        return {}
                except DATABASE_AWAY:
                    connection.close()
        return {"lost": False}

    def patiently(self, step: Callable[[], None]) -> None:
        """Wait for the database to come back, so that a restart of it costs no finished work."""
        for _ in range(600):
            try:
                return step()
            except DATABASE_AWAY as error:
                log.warning("The database cannot be used (%s); trying again.", str(error).partition("\n")[0])
                connection.close()
                disk.draw_on_reserve()
                if self.stopping.wait(1):
                    break
        return None


def request_for(job: Job) -> dict[str, Any]:
    folders = {
        "root": str(settings.DATA.root),
        "draft": str(lifecycle.draft_of(job)),
        "storage": asdict(settings.STORAGE),
    }
    return {"kind": job.kind, "params": job.params, "inputs": job.inputs, "memory": settings.JOB_BYTES, **folders}


def conclude(job: Job, message: dict[str, Any]) -> None:
    if "outcome" in message:
        lifecycle.finish(job, message["outcome"])
    elif "error" in message:
        lifecycle.fail(job, message["error"])
    elif "lost" in message:
        lifecycle.requeue(job, lost=message["lost"])


def relay(lines: IO[str], messages: queue.Queue[dict[str, Any]]) -> None:
    with lines:
        for line in lines:
            if line.endswith("\n"):
                message = json.loads(line)
                messages.put(message if "progress" in message else message | {"answered": True})
    messages.put({"lost": True})
