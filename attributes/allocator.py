"""What glibc does with freed memory. Other C libraries are left to themselves."""

import ctypes

libc = ctypes.CDLL(None, use_errno=True)
IS_GLIBC = hasattr(libc, "gnu_get_libc_version")
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3


def keep_freed() -> None:
    """For a process of our own. Else the system takes back the arrays of each step, and clears them for the next."""
    if IS_GLIBC:
        libc.mallopt(M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(M_TRIM_THRESHOLD, 2**27)
        libc.mallopt(M_TOP_PAD, 2**24)


def give_back() -> None:
    """After a large step: what one thread has freed, no other can use."""
    if IS_GLIBC:
        libc.malloc_trim(0)
