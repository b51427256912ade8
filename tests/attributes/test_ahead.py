"""Streams that are made on other threads."""

from itertools import count
from threading import Event, Thread

import pytest

from attributes.ahead import ahead, two_at_a_time


def test_the_items_come_in_order():
    assert list(ahead(iter(range(50)))) == list(two_at_a_time(abs, range(0, -50, -1))) == list(range(50))


@pytest.mark.parametrize("stream_of", [two_at_a_time, lambda step, items: ahead(map(step, items))])
def test_a_stream_that_another_thread_closes_waits_for_nothing(stream_of):
    released = Event()
    stream = stream_of(lambda number: number and released.wait(), count())
    assert next(stream) == 0
    (closing := Thread(target=stream.close)).start()
    closing.join(30)
    has_hung = closing.is_alive()
    released.set()
    assert not has_hung
