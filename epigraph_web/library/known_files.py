"""What a client says of a file, and whether the user has added that file before."""

import hashlib
import json
import zlib
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Literal
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field, field_validator

from attributes import store
from attributes.errors import InputError
from attributes.genome import built_in
from attributes.read import sha256
from attributes.validation import Strict, changed
from epigraph_web.library.models import UNFINISHED, Entry, Upload
from epigraph_web.library.params import Reading
from epigraph_web.library.registration import overrides_after

KEY = "[0-9a-f]{64}"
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
