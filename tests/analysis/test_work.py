import threading

import numpy as np
import polars as pl
import pytest

from analysis.engine import work as means
from analysis.engine.work import Work


@pytest.fixture
def work(tmp_path):
    work = Work(0, None, tmp_path, lambda *_: None)
    work.threads = 2
    return work


def test_both_answers_are_made_side_by_side_and_come_in_order(work):
    meeting = threading.Barrier(2, timeout=30)
    assert work.both(lambda: (meeting.wait(), "first")[1], lambda: (meeting.wait(), "second")[1]) == ("first", "second")


def test_the_steps_of_a_step_stay_on_its_thread_only_while_all_threads_are_in_use(work):
    def stays(_):
        return set(work.map(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}

    assert work.map(stays, range(3)) == [True] * 3
    assert work.map(stays, range(1)) == [False]


def test_tables_that_are_set_aside_come_back_whole_from_memory_and_from_disk(work, monkeypatch, tmp_path):
    table = pl.DataFrame({"zeros": np.zeros(20_000), "rows": np.arange(20_000)})
    monkeypatch.setattr(means, "HELD_BYTES", 1.5 * table.estimated_size())
    monkeypatch.setattr(means, "UNPACKED_BYTES", 2.5 * table.estimated_size())
    assert all(work.set_aside(table).collect().equals(table) for _ in range(3))
    packed, plain = sorted(path.stat().st_size for path in tmp_path.iterdir())
    assert packed < table.estimated_size() < plain
