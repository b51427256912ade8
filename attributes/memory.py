"""How much memory there is, so that work which cannot fit is refused before it starts."""

import os
import resource
from contextlib import suppress
from pathlib import Path

SHARE = 0.8
"""Of the machine's memory, for all our work together."""
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")

job_limit: int | None = None
"""A worker sets this in the process that runs its jobs."""


def usable() -> int:
    """The bytes that we may use of this machine, or of this container."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text("ascii")))
    return int(SHARE * min(limits))


def budget() -> int:
    """The bytes that one analysis or command may plan with."""
    addressable, _ = resource.getrlimit(resource.RLIMIT_AS)
    if addressable == resource.RLIM_INFINITY:
        return job_limit or usable()
    import psutil

    return min(job_limit or usable(), max(addressable - psutil.Process().memory_info().vms, 0))
