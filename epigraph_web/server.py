"""`epigraph serve`: the site, with a worker that is kept alive beside it."""

import fcntl
import logging
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.urls import reverse

from epigraph_web import gateway
from epigraph_web.accounts.models import Token, local_owner
from epigraph_web.demos import follow_comparison, load_demos
from epigraph_web.stopping import stop_in_order

log = logging.getLogger(__name__)


def run_site(host: str, port: int, *, demo: bool, worker: bool) -> None:
    # Large requests are received into temporary files, which belong on the data folder's disk.
    tempfile.tempdir = str(settings.DATA.tmp)
    listener = gateway.listen(host, port)
    stopping = threading.Event()
    keeper = threading.Thread(target=keep_worker if worker else None, args=[stopping])
    stop_in_order()
    keeper.start()
    try:
        if demo:
            load_demos(local_owner())
            threading.Thread(target=follow_comparison, args=[local_owner(), stopping], daemon=True).start()
        # This thread's connection stays open, and with it SQLite's side files, which a full disk has no room to make.
        with sign_in_link() as path:
            name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
            link = (settings.PUBLIC_URL or f"http://{name}:{listener.getsockname()[1]}") + path
            print(f"EpiGRAPH keeps its data in {settings.DATA.root}. Ctrl-C stops it. Sign in at:\n\n    {link}\n")
            sys.stdout.flush()
            threading.Thread(target=warm_up, daemon=True).start()
            gateway.serve(listener, scheme="https" if settings.HTTPS else "http", proxies=settings.PROXIES)
    finally:
        stopping.set()
        keeper.join()


@contextmanager
def sign_in_link() -> Iterator[str]:
    """Earlier links end, unless another server is running on this folder, whose link is among them."""
    with (settings.DATA / "serve.lock").open("a+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            Token.objects.filter(purpose="sign-in").delete()
        except BlockingIOError:
            log.warning("Another server is running on this data folder. Both show the same data, and both links hold.")
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield reverse("sign-in-link", args=[Token.issue(local_owner(), "Sign-in link", "sign-in")])


def warm_up() -> None:
    """Load what the first result page would otherwise wait for."""
    from analysis.engine.kind import all_kinds
    from attributes import kernels

    for kind in all_kinds().values():
        kind.module("views")
    kernels.warm_up()


def keep_worker(stopping: threading.Event) -> None:
    environment = os.environ | {"EPIGRAPH_PARENT": str(os.getpid())}
    while not stopping.is_set():
        # In a session of its own, Ctrl-C reaches it once, through us.
        process = subprocess.Popen([sys.executable, "-P", "-m", "worker"], env=environment, start_new_session=True)
        while process.poll() is None and not stopping.wait(0.5):
            pass
        process.terminate()
        try:
            process.wait(3)
        except subprocess.TimeoutExpired:
            process.kill()
        if not stopping.wait(1):
            log.warning("The worker ended with status %s, and is started again.", process.returncode)
