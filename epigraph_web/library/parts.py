"""Uploads in parts, which go on where they were interrupted. What has arrived is checked whole before it is taken."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from pydantic import Field, field_validator

from attributes import store
from attributes.errors import InputError, counted
from attributes.genome import built_in
from attributes.options import Strict, changed
from attributes.read import sha256
from epigraph_web import disk
from epigraph_web.accounts.models import user_of
from epigraph_web.jobs import quota
from epigraph_web.jobs.adding import add_result
from epigraph_web.jobs.pins import Pins
from epigraph_web.library import actions
from epigraph_web.library.models import UNFINISHED, Entry, Upload
from epigraph_web.library.params import Reading
from epigraph_web.library.registration import overrides_after

KEY = "[0-9a-f]{64}"
MOST_UNFINISHED = 1000
REPEAT = timedelta(minutes=10)
"""For so long, a browser that sends the same file again is taken to be repeating itself."""


class About(Strict):
    file: str = Field(min_length=1, max_length=255, description="The file's name.")
    size: int = Field(ge=0)
    purpose: Literal["track", "genome", "model", "result"] = "track"
    reading: Reading = Field(default_factory=Reading, description="A track's genome and read options.")

    @field_validator("file")
    @classmethod
    def plain_name(cls, name: str) -> str:
        name = "".join(filter(str.isprintable, name)).rpartition("/")[2]
        return name if name.strip(".") else "unnamed"


class Announced(About):
    sha256: str = Field(pattern=f"^{KEY}$")

    @property
    def key(self) -> str:
        return self.sha256

    def is_in(self, path: Path) -> bool:
        return sha256(path) == self.sha256


class Chosen(About):
    """A file in a browser, which has no SHA-256 for large files, and works out a CRC as it sends."""

    modified: int
    crc32: int | None = None

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps([self.file, self.size, self.modified]).encode()).hexdigest()

    def is_in(self, path: Path) -> bool:
        crc = 0
        with path.open("rb") as file:
            for block in iter(partial(file.read, 2**22), b""):
                crc = zlib.crc32(block, crc)
        return crc == self.crc32


def drafts_of(user: User, key: str = "*") -> list[Path]:
    """Each name ends in the size that was announced. Workers sweep those that lie untouched for a day."""
    return sorted(settings.DATA.tmp.glob(f"tmpparts000.upload-{user.pk}-{key}-*"))


def note_of(draft: Path) -> Path:
    """Beside a browser's draft: what its page needs to offer going on."""
    return draft.with_name(draft.name.replace("tmpparts000", "tmpnotes000"))


def size_of(draft: Path) -> int:
    return int(draft.name.rpartition("-")[2])


def unfinished(user: User) -> list[dict[str, Any]]:
    found = []
    for draft in drafts_of(user):
        with suppress(FileNotFoundError, ValueError):
            found.append(json.loads(note_of(draft).read_bytes()) | {"received": draft.stat().st_size})
    return sorted(found, key=lambda note: note["file"])


def give_up(user: User, key: str) -> None:
    for draft in drafts_of(user, key) if re.fullmatch(KEY, key) else ():
        draft.unlink(missing_ok=True)
        note_of(draft).unlink(missing_ok=True)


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


def begin(user: User, about: Announced | Chosen) -> Path:
    """The file's draft. A new one needs room beside the user's other drafts, in the quota and on the disk."""
    actions.require_size(about.file, about.size, about.purpose)
    if about.reading.genome:
        Pins(user).genome(about.reading.genome)
    draft = settings.DATA.tmp / f"tmpparts000.upload-{user.pk}-{about.key}-{about.size}"
    with transaction.atomic():
        quota.lock(user)
        if draft.exists():
            return draft
        give_up(user, about.key)  # It was announced with another size.
        if len(others := drafts_of(user)) >= MOST_UNFINISHED:
            raise InputError(f"You have {MOST_UNFINISHED:,} unfinished uploads. Finish or remove some.")
        promised, received = sum(map(size_of, others)), 0
        for other in others:
            with suppress(FileNotFoundError):
                received += other.stat().st_size
        try:
            quota.require_room(user, about.size + promised)
            disk.require_room(about.size + promised - received)
        except InputError as error:
            also = f" That includes {filesizeformat(promised)} for {counted(len(others), 'unfinished upload')}."
            raise type(error)(f"{error}{also if others else ''}") from None
        draft.touch()
    return draft


def announce(user: User, about: Announced | Chosen) -> dict[str, Any]:
    """How many bytes are here; and once all are, the id of what the file became."""
    if known := known_id(user, about):
        give_up(user, about.key)
        return {"received": about.size, "id": known}
    with locked(draft := begin(user, about)) as file:
        if (received := file.seek(0, 2)) < about.size or not is_at(file, draft):
            return {"received": received, "id": None}
        try:
            if not about.is_in(draft):
                raise InputError(f"{about.file} arrived with another checksum than it had. Upload it again.")
            made = taken(user, about, UploadedFile(file, about.file, size=received), draft)
        except InputError:
            give_up(user, about.key)
            raise
        give_up(user, about.key)
        return {"received": received, "id": made}


def is_at(file: BinaryIO, draft: Path) -> bool:
    """Not if another request took it while this one waited for the lock."""
    return draft.exists() and os.path.samestat(os.fstat(file.fileno()), draft.stat())


def taken(user: User, about: About, file: UploadedFile, draft: Path) -> UUID:
    if about.purpose == "result":
        return add_result(user, draft, about.file).id
    if about.purpose == "track":
        return actions.add_track(user, file, about.reading).id
    return actions.add_file(user, file, about.purpose).id


def append(request: HttpRequest, key: str, offset: int) -> int:
    """A part that does not begin where the file ends is passed over, so one can safely be sent twice."""
    if not (re.fullmatch(KEY, key) and (drafts := drafts_of(user_of(request), key))):
        raise InputError("There is no such upload. It has been finished or removed, or was never announced.")
    if offset + int(request.META.get("CONTENT_LENGTH") or 0) > size_of(drafts[0]):
        raise InputError("This part goes past the size that was announced.")
    with suppress(FileNotFoundError):
        os.utime(note_of(drafts[0]))
    with locked(drafts[0]) as file:
        if file.seek(0, 2) == offset:
            shutil.copyfileobj(request, file, 2**20)
        return file.tell()


def namesakes(user: User, about: About) -> QuerySet[Upload]:
    return Upload.objects.filter(owner=user, name=about.file, size=about.size, purpose=about.purpose, origin="")


def read_alike(uploads: QuerySet[Upload], reading: Reading) -> list[Entry]:
    """The tracks of these uploads that were, or are being, read in this way."""
    options = changed(reading)
    genome = options.pop("genome", "")
    genome = assembly.name if (assembly := built_in(genome)) else genome
    entries = Entry.objects.filter(upload__in=uploads, job__status__in=(*UNFINISHED, "done"))
    return [
        entry
        for entry in entries.select_related("job", "upload").order_by("created")
        if entry.job and (entry.job.params["options"], entry.job.params.get("genome")) == (options, genome)
    ]


def is_as_read(entry: Entry, reading: Reading, *, may_be_described: bool) -> bool:
    """Whether a track is all of its file, and unchanged since. If it `may_be_described`, its name and fields aside."""
    if not entry.version:
        return False
    options, facts = changed(reading), entry.version.facts
    # One of a file's several tracks has further options, which single it out.
    is_whole = entry.version.options == {key: options[key] for key in options.keys() - {"genome", "name", "fields"}}
    now, then = entry.overrides | {"name": entry.name}, overrides_after({}, options, facts) | {"name": facts["name"]}
    changes = {key for key in now | then if now.get(key) != then.get(key)}
    return is_whole and changes <= ({"name", "sample", "fields"} if may_be_described else set())


def known_id(user: User, about: Announced | Chosen) -> UUID | None:
    """What the user has made of the same file in the same way, so that a request or a notebook can be repeated."""
    uploads = namesakes(user, about)
    if about.purpose != "track":
        return next((upload.id for upload in uploads if about.is_in(upload.path)), None)
    firsts: dict[UUID | None, Entry] = {}
    for entry in read_alike(uploads, about.reading):
        is_chosen = isinstance(about, Chosen)
        is_repeat = is_chosen and entry.created > timezone.now() - REPEAT
        if is_repeat or not entry.version or is_as_read(entry, about.reading, may_be_described=is_chosen):
            firsts.setdefault(entry.upload_id, entry)
    return next((entry.id for entry in firsts.values() if holds(entry, about)), None)


def holds(entry: Entry, about: Announced | Chosen) -> bool:
    with suppress(InputError, FileNotFoundError):
        if entry.version and isinstance(about, Announced):  # The arrays know it, which spares reading the file.
            return store.load(settings.DATA / entry.version.place).checksum == about.sha256
        return bool(entry.upload and about.is_in(entry.upload.path))
    return False
