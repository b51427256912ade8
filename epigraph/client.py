"""The same analyses on a lab's server, through its HTTP API."""

import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

import requests

from analysis.commands.analyses import files_named
from analysis.engine.export import zip_parts
from analysis.engine.kind import Kind
from analysis.engine.params import as_list, references
from attributes.errors import InputError, shown
from attributes.genome import built_in
from attributes.options import split_reference
from attributes.read import sha256
from attributes.references import NOTHING, is_reference
from attributes.validation import changed
from epigraph.analyses import Analyses
from epigraph.calls import plain_errors, reporting
from epigraph.hints import File, Input, Progress
from epigraph.result import Result, open_result, unpacked
from epigraph.staging import Staging

PART_BYTES = 2**23
PAUSES = (0.5, 1, 2, 4, 8, 15, 30)
"""Seconds between the tries of a request that can safely be repeated."""
TIMEOUTS = (15, 600)
AWAY = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)
Report = Callable[[float, str], None]


def is_id(text: str) -> bool:
    with suppress(ValueError):
        return bool(UUID(text)) and not Path(text).exists()
    return False


class Site(Analyses):
    """A server. Its analyses take what the local ones do, and also the ids of tracks in its library."""

    def __init__(self, url: str, token: str) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise InputError(f"{shown(url)} is not a site's address, which begins with https:// or http://.")
        if not (token := token.strip()).isascii() or not token.isprintable():
            raise InputError("That is not a token. Your account page makes one.")
        self.url = url.rstrip("/")
        self._session = requests.Session()
        # As `auth`, since a .netrc file would otherwise replace the header.
        self._session.auth = lambda request: request.headers.update(Authorization=f"Bearer {token}") or request
        self._call("GET", "references", pauses=())

    def __repr__(self) -> str:
        return f"<Site {self.url}>"

    def _call(
        self, method: str, route: str, *, pauses: tuple[float, ...] | None = None, to: Path | None = None, **more: Any
    ) -> Any:
        """The answer's JSON, unless it is written `to` a file."""
        address = f"{self.url}/api/{route}"
        for pause in (*(PAUSES if pauses is None else pauses), None):
            try:
                with self._session.request(method, address, timeout=TIMEOUTS, stream=True, **more) as response:
                    if response.status_code not in (502, 503, 504) or pause is None:
                        return self._content(response, to)
            except AWAY as error:
                if pause is None:
                    raise InputError(
                        f"{self.url} does not answer ({type(error).__name__}). Check the address, or call this again "
                        "later: an upload goes on where it stopped."
                    ) from None
            time.sleep(pause)

    def _content(self, response: requests.Response, to: Path | None) -> Any:
        if to and response.ok:
            with to.open("wb") as file:
                return file.writelines(response.iter_content(2**20))
        try:
            answer = response.json()
            problem = None if response.ok else answer["error"]
        except (ValueError, KeyError, TypeError):
            problem = f"{self.url} does not answer as an EpiGRAPH site does (status {response.status_code})."
        if problem:
            raise InputError(problem)
        return answer

    def _wait(self, route: str, progress: Report, doing: str) -> dict[str, Any]:
        pause = 0.03
        while (state := self._call("GET", route))["status"] in ("queued", "running"):
            progress(state.get("progress", 0), state.get("stage") or doing)
            time.sleep(pause := min(1.3 * pause, 2))
        if state["status"] != "done":
            raise InputError(state["error"] or "It was cancelled on the site.")
        return state

    def _send(self, path: Path, purpose: str, progress: Report, reading: dict[str, Any] | None = None) -> str:
        """The site says how much of the file it has, and then gets the rest. Gives the id of what it became."""
        if not path.is_file():
            cause = "A folder cannot be uploaded; name its file" if path.is_dir() else "No such file or directory"
            raise InputError(f"{path}: {cause}. Check the path.")
        size, checksum = path.stat().st_size, sha256(path)
        about = {"file": path.name, "size": size, "sha256": checksum, "purpose": purpose, "reading": reading or {}}
        while not (state := self._call("POST", "uploads", json=about))["id"]:
            with path.open("rb") as file:
                while (offset := state["received"]) < size:
                    progress(offset / size, f"Uploading {path.name}")
                    file.seek(offset)
                    if not (part := file.read(min(PART_BYTES, size - offset))):
                        raise InputError(f"{path} changed while it was being uploaded. Try again.")
                    state = self._call("PUT", f"uploads/{checksum}", params={"offset": offset}, data=part)
        return str(state["id"])

    def _genome(self, genome: str | None, progress: Report) -> str | None:
        if not genome or built_in(genome) or is_id(genome):
            return genome
        return self._send(Path(genome), "genome", progress)

    def _tracks(self, references: list[str], genome: str | None, progress: Report) -> dict[str, list[str]]:
        """The ids of each reference's tracks. The site reads one file while the next is sent."""
        sent = {}
        for reference in dict.fromkeys(references):
            file, options = split_reference(reference)
            if not (is_reference(reference) or reference == NOTHING or is_id(file)):
                sent[reference] = self._send(Path(file), "track", progress, changed(options) | {"genome": genome})
        read = {
            name: self._wait(f"attributes/{id}", progress, "Reading the inputs")["ids"] for name, id in sent.items()
        }
        return {reference: read.get(reference, [reference]) for reference in references}

    def _run(self, kind: Kind, values: dict[str, Any], progress: Report) -> Result:
        staging = Staging()
        params, notes = staging.parameters(kind, values)
        for note in notes:
            warnings.warn(note, stacklevel=4)
        genome = self._genome(params.genome, progress)
        body: dict[str, Any] = changed(params) | {"genome": genome}
        if (model := body.get("trained")) and not is_id(model):
            body["trained"] = self._send(Path(model), "model", progress)
        fields = [(option, mark, as_list(body.get(option.name))) for option, mark, _ in references(params)]
        files = [name for _, mark, named in fields for name in named if name not in mark.keywords]
        ids = self._tracks(files, genome, progress)
        for option, named in ((option, named) for option, _, named in fields if named):
            found = [id for name in named for id in ids.get(name, [name])]
            if len(found) > 1 and not option.many:
                raise InputError(
                    f"{option.name} takes one track, but that file holds {len(found)}. Choose one with the read "
                    "option column or track."
                )
            body[option.name] = found if option.many else found[0]
        job = self._call("POST", f"analyses/{kind.name}", json=body, pauses=())["id"]
        try:
            return self._fetch(job, staging, [path.absolute() for path in files_named(params)], progress)
        except KeyboardInterrupt:
            self._call("POST", f"jobs/{job}/cancel", pauses=())
            raise

    def _fetch(self, job: str, staging: Staging, read: list[Path], progress: Report) -> Result:
        state = self._wait(f"jobs/{job}", progress, "Waiting for a worker")
        progress(1, "Fetching the result")
        self._call("GET", f"jobs/{job}/result.zip", to=(archive := staging.folder / "result.zip"))
        result = unpacked(archive, staging, list(dict.fromkeys(path.parent for path in read)), read)
        archive.unlink()
        result.url = state["url"]
        return result

    def upload(self, source: Input, *, genome: File | None = None, progress: Progress = True) -> list[str]:
        """Add a file or frame to your library, unless it is there. Gives the ids of its tracks."""
        with reporting(progress) as report:
            staging = Staging()
            reference = staging.single(source, "track")
            return self._tracks([reference], self._genome(staging.genome_for(genome), report), report)[reference]

    def library(self, search: str = "") -> list[dict[str, Any]]:
        """The tracks that you may use, each with its `id` and `name`."""
        return list(self._call("GET", "attributes", params={"search": search}))

    def results(self) -> list[dict[str, Any]]:
        """Your analyses, newest first, each with its `id`, `title`, `status` and `url`."""
        return list(self._call("GET", "jobs"))

    def open_result(self, job: str, *, progress: Progress = True) -> Result:
        """Fetch a result by its id or address, once it is finished."""
        with reporting(progress) as report:
            return self._fetch(job_id(job), Staging(), [], report)

    def add(self, result: Result | File, *, with_inputs: bool = False, progress: Progress = True) -> str:
        """Add a result that was made elsewhere to your results, and give its address.

        Its locus view draws the inputs that your library has. `with_inputs` first uploads the others.
        """
        opened = result if isinstance(result, Result) else open_result(result)
        with reporting(progress) as report:
            stored, staging = opened._whole, Staging()
            if with_inputs:
                genome = stored.genome.name if stored.genome else None
                self._tracks(opened._input_files(), genome, report)
            with (archive := staging.folder / f"{opened.analysis}.zip").open("wb") as file:
                file.writelines(zip_parts(stored))
            return str(self._call("GET", f"jobs/{self._send(archive, 'result', report)}")["url"])

    def share(self, result: Result | str, *, values: bool = False) -> str:
        """A read-only link to a result on this site. Only with `values` does it reveal the inputs' values."""
        if not (address := result.url if isinstance(result, Result) else result):
            raise InputError("This result is not on the site yet. Share the address that `add` gives.")
        return str(self._call("POST", f"jobs/{job_id(address)}/share", json={"values": values})["url"])


def job_id(address: str) -> str:
    if not (found := list(filter(is_id, urlsplit(address).path.split("/")))):
        raise InputError(f"{shown(address, 100)} is neither the id nor the address of a result.")
    return str(UUID(found[-1]))


def connect(url: str, token: str) -> Site:
    """Use a lab's server: `site.correlate(...)` uploads the inputs, runs there, and fetches the result.

    Args:
        url: The site's address.
        token: From your account page, or from `epigraph token`.
    """
    with plain_errors():
        return Site(url, token)
