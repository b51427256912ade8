"""Arrays that are mapped from .npy files and hold no file open.

`np.load(mmap_mode=...)` keeps a descriptor for each array, of which macOS allows 256 in all. Python's own mmap can do
without one only from 3.13 on, so this asks the C library.
"""

import ctypes
import mmap
import os
import re
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from attributes.allocator import libc
from attributes.track import Track, slices

libc.mmap.restype = ctypes.c_void_p
libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int64]
libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
libc.madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
HEADER = re.compile(
    rb"\x93NUMPY\x01\0..\{'descr': '([<>|][biuf][1248])', 'fortran_order': False, 'shape': \((\d+),\), \} *\n", re.S
)
HEADER_BYTES = 256
PART = 2**22
FAILED = ctypes.c_void_p(-1).value


class Mapping:
    """A whole file as bytes, for as long as an array refers to it."""

    def __init__(self, descriptor: int, path: Path | None = None) -> None:
        self.path = path
        self.size = os.fstat(descriptor).st_size
        # Copy-on-write, because numba compiles every kernel a second time for read-only arrays.
        self.address = libc.mmap(None, self.size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE, descriptor, 0)
        if self.address == FAILED:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        weakref.finalize(self, libc.munmap, self.address, self.size).atexit = False
        self.__array_interface__ = {"data": (self.address, False), "shape": (self.size,), "typestr": "|u1"}


def load(path: Path) -> np.ndarray:
    """A one-dimensional array. Raises ValueError if the file is not whole."""
    with path.open("rb", buffering=0) as file:
        # numpy's own reader uses `ast`, which in some releases of Python 3.11 fails if two threads are in it.
        if not (header := HEADER.match(file.read(HEADER_BYTES))):
            raise ValueError(f"{path.name} holds no array of one dimension")
        whole = np.asarray(Mapping(file.fileno(), path))
    return np.frombuffer(whole.data, header[1].decode(), int(header[2]), header.end())


def save(array: np.ndarray, path: Path) -> None:
    """`np.save` would pass over an error in its last write, and so leave a short file on a full disk."""
    array = np.ascontiguousarray(array)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        for part in slices(len(array), PART):
            file.write(array[part].data)
            drop_pages(array)


def mapping_of(array: object) -> Mapping | None:
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return array if isinstance(array, Mapping) else None


def drop_pages(array: np.ndarray | None) -> None:
    """Give back a mapped array's memory. It is read from its file again when it is next used."""
    if mapping := mapping_of(array):
        libc.madvise(mapping.address, mapping.size, mmap.MADV_DONTNEED)


def parts_of(track: Track) -> Iterator[Track]:
    """A track's rows, a few million at a time. A mapped one never has more than that in memory."""
    for part in slices(track.rows, PART):
        yield track.take(part)
        for array in track:
            drop_pages(array)


class Growing:
    """An array that is written to a nameless temporary file as it comes, so that its length costs no memory."""

    def __init__(self, kind: type = np.int64) -> None:
        self.kind, self.length = kind, 0
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def add(self, part: np.ndarray) -> None:
        self.file.write(np.ascontiguousarray(part, self.kind).data)
        self.length += len(part)

    def sort(self) -> None:
        """This alone holds the whole array in memory, for a moment."""
        self.file.seek(0)
        whole: np.ndarray = np.empty(self.length, self.kind)
        self.file.readinto(whole.data)
        whole.sort()
        self.file.seek(0)
        self.file.write(whole.data)

    def mapped(self) -> np.ndarray:
        if not self.length:
            return np.empty(0, self.kind)
        self.file.flush()
        return np.frombuffer(np.asarray(Mapping(self.file.fileno())).data, self.kind)
