"""Celery's filesystem transport, with messages that appear whole.

The stock one creates a message's file before it writes it. A worker that reads it in between, or after a write to a
full disk, crashes.
"""

from pathlib import Path
from typing import Any
from uuid import uuid4

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: dict, **_: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out, str(uuid4()))
        try:
            draft.write_text(dumps(payload))
            draft.rename(f"{draft}.{queue}.msg")
        finally:
            draft.unlink(missing_ok=True)


class Transport(filesystem.Transport):
    Channel = Channel
