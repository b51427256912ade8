"""Django on uvicorn. The event loop does all waiting for clients, and a few threads do all the work.

Django's own ASGI handler stores a whole body before any middleware runs, and holds a download in memory. The usual
WSGI adapters give a thread to each slow client. So this one asks the site whether it wants a body before receiving it,
and makes a download a step at a time, as the client takes it.
"""

import asyncio
import io
import logging
import resource
import socket
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http import HTTPStatus
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from urllib.parse import unquote_to_bytes

import uvicorn
from django.core.wsgi import get_wsgi_application

from attributes.errors import InputError

log = logging.getLogger(__name__)

ASKING = "epigraph.asking"
"""Set in a request whose body has not been received. A middleware answers it: with 100 if the body is wanted."""
UNSTORED = "epigraph.unstored"
"""The error, in a request that is asked about again because its body could not be stored."""
THREADS = 16
UNASKED_BYTES = 2**16
MEMORY_BYTES = 2**20
STEP_BYTES = 2**18
SILENT_SECONDS = 120
PAUSED_SECONDS = 3600

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class Answer:
    """The site's response to a request. `step` is the part of it that is to be sent next."""

    def __init__(self, site: Callable, environ: dict[str, Any]) -> None:
        self.response = site(environ, self.start)
        self.parts = slices_of(() if environ["REQUEST_METHOD"] == "HEAD" else self.response)
        self.advance()

    def start(self, status: str, headers: list[tuple[str, str]]) -> None:
        self.status = int(status[:3])
        self.headers = [(name.encode("latin1"), value.strip().encode("latin1")) for name, value in headers]

    def advance(self) -> None:
        self.step, self.has_more = bytearray(), False
        try:
            for part in self.parts:
                self.step += part
                if len(self.step) >= STEP_BYTES:
                    self.has_more = True
                    return
        finally:
            if not self.has_more:
                self.response.close()


class Gateway:
    def __init__(self, scheme: str) -> None:
        self.site, self.scheme = get_wsgi_application(), scheme
        self.threads = ThreadPoolExecutor(THREADS)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        environ = environ_of(scope) | {"wsgi.url_scheme": self.scheme}
        try:
            with SpooledTemporaryFile(MEMORY_BYTES) as body:
                if not (answer := await self.take(environ, receive, body)):
                    environ |= {"wsgi.input": body, "CONTENT_LENGTH": str(body.tell())}
                    body.seek(0)
                    answer = await self.on_thread(Answer, self.site, environ)
            await self.deliver(answer, receive, send)
        except (ConnectionError, TimeoutError):
            pass  # The client has gone, or fallen silent.
        except Exception:
            log.exception("A response was cut off.")

    async def on_thread(self, work: Callable, *arguments: Any) -> Any:
        return await asyncio.wrap_future(self.threads.submit(work, *arguments))

    async def refusal(self, environ: dict[str, Any], length: int) -> Answer | None:
        asking = environ | {ASKING: True, "CONTENT_LENGTH": str(length), "wsgi.input": io.BytesIO()}
        answer = await self.on_thread(Answer, self.site, asking)
        return None if answer.status == HTTPStatus.CONTINUE else answer

    async def take(self, environ: dict[str, Any], receive: Receive, body: IO[bytes]) -> Answer | None:
        """Receive the body, or give the site's refusal of it. One of no stated length is asked about as it grows."""
        allowed = max(stated := int(environ.get("CONTENT_LENGTH", 0)), UNASKED_BYTES)
        has_files = environ.get("CONTENT_TYPE", "").lower().startswith("multipart/")
        if (has_files or stated > UNASKED_BYTES) and (refusal := await self.refusal(environ, stated)):
            return refusal
        while True:
            message = await asyncio.wait_for(receive(), SILENT_SECONDS)
            if message["type"] == "http.disconnect":
                raise ConnectionError
            if (length := body.tell() + len(message["body"])) > allowed:
                if refusal := await self.refusal(environ, length):
                    return refusal
                allowed = length + 16 * MEMORY_BYTES
            try:
                if length <= MEMORY_BYTES:
                    body.write(message["body"])
                else:
                    await asyncio.to_thread(store, body, message["body"])
            except OSError as error:
                with suppress(OSError):
                    body.close()
                return await self.refusal(environ | {UNSTORED: error}, length)
            if not message["more_body"]:
                return None

    async def deliver(self, answer: Answer, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": answer.status, "headers": answer.headers})
        if answer.has_more:
            leaving = asyncio.ensure_future(receive())  # The body has been taken, so only that is left to hear of.
            try:
                while answer.has_more:
                    step = {"type": "http.response.body", "body": answer.step, "more_body": True}
                    await asyncio.wait_for(send(step), PAUSED_SECONDS)
                    if leaving.done():
                        raise ConnectionError
                    await self.on_thread(answer.advance)
            except (ConnectionError, TimeoutError):
                await self.on_thread(answer.response.close)
                raise
            finally:
                leaving.cancel()
        await send({"type": "http.response.body", "body": answer.step})


def slices_of(parts: Iterable[bytes]) -> Iterator[memoryview]:
    """So that a large part is not copied whole into the buffers of a client that may not take it."""
    for part in parts:
        for start in range(0, len(part), STEP_BYTES):
            yield memoryview(part)[start : start + STEP_BYTES]


def store(body: IO[bytes], part: bytes) -> None:
    body.write(part)
    body.flush()


def environ_of(scope: Message) -> dict[str, Any]:
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin1"),
        "QUERY_STRING": scope["query_string"].decode("latin1"),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope["headers"]:
        if b"_" in name:
            continue  # It could pass for a header with a hyphen, which a proxy has vouched for.
        key = name.decode("latin1").upper().replace("-", "_")
        key = key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"
        earlier = environ[key] + ("; " if key == "HTTP_COOKIE" else ",") if key in environ else ""
        environ[key] = earlier + value.decode("latin1")
    return environ


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error}). Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def serve(listener: socket.socket, *, scheme: str = "http", proxies: Sequence[str] = ()) -> None:
    """Until Ctrl-C or SIGTERM. Only `proxies` are believed about whose request they pass on."""
    config = uvicorn.Config(
        Gateway(scheme),
        interface="asgi3",
        http="h11",
        loop="asyncio",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="critical",  # The rest is about clients that left.
        access_log=False,
        server_header=False,
        proxy_headers=bool(proxies),
        forwarded_allow_ips=list(proxies),
        timeout_keep_alive=SILENT_SECONDS,
        timeout_graceful_shutdown=1,
    )
    # Each client takes a descriptor or two, of which macOS allows 256 at first.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_240)), hard))
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
