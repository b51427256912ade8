"""Ctrl-C and SIGTERM end a command at once, and leave no drafts.

Both raise KeyboardInterrupt. But that waits for a kernel to return, and then for every thread's step to end.
"""

import os
import shutil
import signal
import threading
import time

from attributes.destinations import DRAFTS

GRACE_SECONDS = 0.5


def stop_promptly() -> None:
    heard, told = os.pipe()
    os.set_blocking(told, False)
    signal.set_wakeup_fd(told)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=watch, args=[heard], daemon=True).start()


def stop_in_order() -> None:
    """For a server, which has things of its own to end."""
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def watch(heard: int) -> None:
    while os.read(heard, 1)[0] not in (signal.SIGINT, signal.SIGTERM):
        pass
    time.sleep(GRACE_SECONDS)
    for draft in list(DRAFTS):
        shutil.rmtree(draft, ignore_errors=True)
    os._exit(130)
