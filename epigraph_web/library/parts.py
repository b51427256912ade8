"""Uploads in parts, which go on where they were interrupted. A file is known by its SHA-256."""

import fcntl
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from pydantic import Field

from attributes import store
from attributes.errors import InputError
from attributes.genome import built_in
from attributes.options import Strict, changed
from attributes.read import sha256
from epigraph_web.jobs import quota
from epigraph_web.jobs.adding import add_result
from epigraph_web.library import actions
from epigraph_web.library.models import Entry, Upload
from epigraph_web.library.params import Reading
from epigraph_web.library.registration import overrides_after

CHECKSUM = "[0-9a-f]{64}"
MOST_UNFINISHED = 100


class Announced(Strict):
    file: str = Field(min_length=1, max_length=255, description="The file's name.")
    size: int = Field(ge=0)
    sha256: str = Field(pattern=f"^{CHECKSUM}$")
    purpose: Literal["track", "genome", "model", "result"] = "track"
    reading: Reading = Field(default_factory=Reading, description="A track's genome and read options.")


def drafts_of(user: User, checksum: str = "*") -> list[Path]:
    """Each name ends in the size that was announced. Workers sweep those that lie untouched for a day."""
    return sorted(settings.DATA.tmp.glob(f"tmpparts000.upload-{user.pk}-{checksum}-*"))


def size_of(draft: Path) -> int:
    return int(draft.name.rpartition("-")[2])


@contextmanager
def locked(draft: Path) -> Iterator[BinaryIO]:
    """Two clients may send the same file at once."""
    try:
        file = draft.open("r+b")
    except FileNotFoundError:
        raise InputError("This upload has just been finished or given up. Start it again.") from None
    with file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def announce(user: User, about: Announced) -> dict[str, Any]:
    """How many bytes are here; and once all are, the id of what the file became."""
    if known := known_id(user, about):
        return {"received": about.size, "id": known}
    actions.require_size(about.file, about.size, about.purpose)
    draft = settings.DATA.tmp / f"tmpparts000.upload-{user.pk}-{about.sha256}-{about.size}"
    with transaction.atomic():
        quota.lock(user)
        if not draft.exists():
            for wrong in drafts_of(user, about.sha256):
                wrong.unlink()
            if len(others := drafts_of(user)) >= MOST_UNFINISHED:
                raise InputError(f"You have {MOST_UNFINISHED} unfinished uploads. Finish some, or wait for a day.")
            quota.require_room(user, about.size + sum(map(size_of, others)))
            draft.touch()
    with locked(draft) as file:
        if (received := file.seek(0, 2)) < about.size or not draft.exists():
            return {"received": received, "id": None}
        try:
            if sha256(draft) != about.sha256:
                raise InputError(f"{about.file} arrived with another checksum than it had. Upload it again.")
            return {
                "received": received,
                "id": taken(user, about, UploadedFile(file, about.file, size=received), draft),
            }
        finally:
            draft.unlink(missing_ok=True)


def taken(user: User, about: Announced, file: UploadedFile, draft: Path) -> UUID:
    if about.purpose == "result":
        return add_result(user, draft, about.file).id
    if about.purpose == "track":
        return actions.add_track(user, file, about.reading).id
    return actions.add_file(user, file, about.purpose).id


def append(user: User, checksum: str, offset: int, part: Any, length: int) -> int:
    """A part that does not begin where the file ends is passed over, so one can safely be sent twice."""
    if not (re.fullmatch(CHECKSUM, checksum) and (drafts := drafts_of(user, checksum))):
        raise InputError("There is no such upload. Announce it first.")
    if offset + length > size_of(drafts[0]):
        raise InputError("This part goes past the size that was announced.")
    with locked(drafts[0]) as file:
        if file.seek(0, 2) == offset:
            shutil.copyfileobj(part, file)
        return file.tell()


def known_id(user: User, about: Announced) -> UUID | None:
    """What the user has made of the same file in the same way, so that a notebook can be run again."""
    uploads = Upload.objects.filter(owner=user, name=about.file, size=about.size, purpose=about.purpose)
    if about.purpose != "track":
        return next((upload.id for upload in uploads if sha256(upload.path) == about.sha256), None)
    options = changed(about.reading)
    genome = options.pop("genome", "")
    genome = assembly.name if (assembly := built_in(genome)) else genome
    for entry in Entry.objects.filter(owner=user, upload__in=uploads, job__status="done").ready():
        assert entry.job and entry.version
        facts = entry.version.facts
        # One of a file's several tracks has further options, which single it out.
        is_whole = entry.version.options == {key: options[key] for key in options.keys() - {"name", "fields"}}
        is_unchanged = (entry.name, entry.overrides) == (facts["name"], overrides_after({}, options, facts))
        if (
            is_whole
            and is_unchanged
            and (entry.job.params["options"], entry.job.params.get("genome")) == (options, genome)
        ):
            with suppress(InputError):
                if store.load(settings.DATA / entry.version.place).checksum == about.sha256:
                    return entry.id
    return None
