"""`epigraph serve`: the site on waitress, with a worker that is kept alive beside it."""

import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.urls import reverse

from attributes.errors import InputError
from epigraph_web.accounts.models import Token, local_owner
from epigraph_web.demos import load_demos

log = logging.getLogger(__name__)

FORM_BYTES = 2**20


def run_site(host: str, port: int, *, demo: bool, worker: bool) -> None:
    # waitress spools large requests to temporary files, which belong on the data folder's disk.
    tempfile.tempdir = str(settings.DATA.tmp)
    try:
        server = waitress.create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=8,
            ident="EpiGRAPH",
            url_scheme="https" if settings.HTTPS else "http",
            max_request_body_size=settings.UPLOAD_BYTES + FORM_BYTES,
            connection_limit=500,
            asyncore_use_poll=True,
        )
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error}). Choose another with --port.") from None
    stopping = threading.Event()
    keeper = threading.Thread(target=keep_worker if worker else None, args=[stopping])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    keeper.start()
    try:
        owner = local_owner()
        if demo:
            load_demos(owner)
        Token.objects.filter(purpose="sign-in").delete()
        path = reverse("sign-in-link", args=[Token.issue(owner, "Sign-in link", "sign-in")])
        connection.close()
        name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        address = settings.PUBLIC_URL or f"http://{name}:{getattr(server, 'effective_port', port)}"
        print(
            f"EpiGRAPH keeps its data in {settings.DATA.root}. Ctrl-C stops it. Sign in at:\n\n    {address}{path}\n",
            flush=True,
        )
        threading.Thread(target=warm_up, daemon=True).start()
        server.run()
    finally:
        stopping.set()
        keeper.join()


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
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
        if not stopping.wait(1):
            log.warning("The worker ended with status %s, and is started again.", process.returncode)
