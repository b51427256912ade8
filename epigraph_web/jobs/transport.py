"""Celery's filesystem transport, with messages that appear whole.

The stock one creates a message's file before it writes it. A worker that reads it in between, or after a write to a
full disk, crashes.
"""

from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from uuid import uuid4

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: dict, **_: Any) -> None:  # type: ignore[override]
        with NamedTemporaryFile("w", dir=self.data_folder_out) as draft:
            draft.write(dumps(payload))
            draft.flush()
            Path(self.data_folder_out, f"{uuid4()}.{queue}.msg").hardlink_to(draft.name)


class Transport(filesystem.Transport):
    Channel = Channel
