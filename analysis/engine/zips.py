"""A zip that is sent while it is being made."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Content = Iterable[bytes] | Path


def contents(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(2**22), b"")


class Pipe(io.RawIOBase):
    """Collects what is written, and cannot seek, so that a zip can be sent while it is being made."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        data, self.parts = b"".join(self.parts), []
        return data


def zipped(files: Iterable[tuple[str, Content]], method: int = zipfile.ZIP_DEFLATED) -> Iterator[bytes]:
    pipe = Pipe()
    with zipfile.ZipFile(pipe, "w", method, compresslevel=1) as archive:
        for name, content in files:
            packed = name.endswith((".parquet", ".bw"))
            archive.compresslevel = 0 if packed else 1
            with archive.open(name, "w", force_zip64=True) as file:
                for part in contents(content) if isinstance(content, Path) else content:
                    file.write(part)
                    yield pipe.drain()
    yield pipe.drain()
