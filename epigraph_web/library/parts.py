"""Uploads in parts, which go on where they were interrupted. What has arrived is checked whole before it is taken."""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat

from attributes.errors import InputError, counted
from epigraph_web import disk
from epigraph_web.accounts.models import user_of
from epigraph_web.jobs import quota
from epigraph_web.jobs.adding import add_result
from epigraph_web.jobs.pins import Pins
from epigraph_web.library import actions
from epigraph_web.library.known_files import KEY, About, Announced, Chosen, known_id

MOST_UNFINISHED = 1000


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
