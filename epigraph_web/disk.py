"""Room on the data folder's disk, and a reserve with which the database can go on once there is none.

SQLite needs room even to delete a row or to record that a job failed. The reserve is given up a slice at a time, since
whatever filled the disk may take what is freed.
"""

import os
import shutil
from contextlib import suppress

from django.conf import settings
from django.template.defaultfilters import filesizeformat

from attributes.errors import InputError

SLICES, SLICE_BYTES = 8, 2**21
MARGIN_BYTES = 4 * SLICE_BYTES
"""Uploads and jobs leave this much, so that a freed slice goes to the database."""


class DiskFull(InputError):
    pass


def room() -> int:
    return max(shutil.disk_usage(settings.DATA.root).free - MARGIN_BYTES, 0)


def require_room(size: int) -> None:
    if size >= (free := room()):
        state = f"has {filesizeformat(free)} free, and this needs {filesizeformat(size)}" if free else "is full"
        raise DiskFull(f"The server's disk {state}. Delete tracks or results, or tell the administrator.")


def fill_reserve() -> None:
    for path in (settings.DATA.reserve / str(number) for number in range(SLICES)):
        if not path.exists() and room() > SLICE_BYTES:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(os.urandom(SLICE_BYTES))  # Zeros take no room on a disk that compresses.


def draw_on_reserve() -> None:
    """Before the database is written to. It does nothing unless the disk is quite full."""
    if shutil.disk_usage(settings.DATA.root).free < SLICE_BYTES // 2:
        with suppress(StopIteration, FileNotFoundError):
            next(settings.DATA.reserve.iterdir()).unlink()
