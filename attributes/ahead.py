"""Let the next part of a stream be made while the present one is used.

A stream that an error leaves behind is closed by the garbage collector, in any thread and under any lock. Joining a
pool's threads there can hang for ever, so these pools are shut down without that.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import current_thread, main_thread
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")
WAITING = 2


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of which may be None, each fetched on another thread."""
    if current_thread() is not main_thread():  # One of several such streams, which keep the cores busy as they are.
        yield from items
        return
    pool = ThreadPoolExecutor(1)
    following = pool.submit(next, items, None)
    try:
        while (item := following.result()) is not None:
            following = pool.submit(next, items, None)
            yield item
    finally:
        pool.shutdown(wait=False)
        if current_thread() is main_thread():
            wait([following])  # The caller may close the file next.


def two_at_a_time(step: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
    """The answers in order. Two threads work a few items ahead of the one that is asked for."""
    pool, queue = ThreadPoolExecutor(2), deque[Future[Answer]]()
    try:
        for item in items:
            queue.append(pool.submit(step, item))
            if len(queue) > WAITING:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
