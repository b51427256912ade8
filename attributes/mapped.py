"""Arrays that are mapped from .npy files and hold no file open.

`np.load(mmap_mode=...)` keeps a descriptor for each array, of which macOS allows 256 in all. Python's own mmap can do
without one only from 3.13 on, so this asks the C library.
"""

import ctypes
import mmap
import os
import weakref
from pathlib import Path

import numpy as np

libc = ctypes.CDLL(None, use_errno=True)
libc.mmap.restype = ctypes.c_void_p
libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int64]
libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
libc.madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
FAILED = ctypes.c_void_p(-1).value


class Mapping:
    """A whole file as bytes, for as long as an array refers to it."""

    def __init__(self, descriptor: int) -> None:
        self.size = os.fstat(descriptor).st_size
        # Copy-on-write, because numba compiles every kernel a second time for read-only arrays.
        self.address = libc.mmap(None, self.size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE, descriptor, 0)
        if self.address == FAILED:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        weakref.finalize(self, libc.munmap, self.address, self.size).atexit = False
        self.__array_interface__ = {"data": (self.address, False), "shape": (self.size,), "typestr": "|u1"}


def load(path: Path) -> np.ndarray:
    """A one-dimensional array. Raises ValueError if the file is not whole."""
    with path.open("rb") as file:
        np.lib.format.read_magic(file)
        (count,), _, kind = np.lib.format.read_array_header_1_0(file)
        return np.frombuffer(np.asarray(Mapping(file.fileno())).data, kind, count, file.tell())


def save(array: np.ndarray, path: Path) -> None:
    """`np.save` would pass over an error in its last write, and so leave a short file on a full disk."""
    array = np.ascontiguousarray(array)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.data)


def mapping_of(array: object) -> Mapping | None:
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return array if isinstance(array, Mapping) else None


def drop_pages(array: np.ndarray | None) -> None:
    """Give back a mapped array's memory. It is read from its file again when it is next used."""
    if mapping := mapping_of(array):
        libc.madvise(mapping.address, mapping.size, mmap.MADV_DONTNEED)
