"""The means of work: the genome in blocks, threads, scratch space, randomness, progress and notes."""

import operator
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast
from uuid import uuid4

import numpy as np
import polars as pl

from attributes import store
from attributes.attribute import Attribute

if TYPE_CHECKING:  # It loads the compiler, which can wait until the reading has begun.
    from attributes.layout import Layout

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Progress = Callable[[float, str], None]
"""Takes the share that is done, from 0 to 1, and what is being done."""
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]
"""`Work.map` or `in_turn`."""

HELD_BYTES = 2**27
UNPACKED_BYTES = 2**31
"""Packing what is set aside takes longer than making it, and so is only for sparing the disk beyond this."""
HELD_ROWS = 25_000_000
TIDY_SECONDS = 0.001
"""For each mapped input, between two rounds of giving their memory back, which would outweigh small steps."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_turn(step: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`Work.map` without threads."""
    return [step(item) for item in items]


def between(report: Progress, first: float, last: float) -> Progress:
    """The progress of a stage that takes this part of the whole."""
    return lambda share, stage: report(first + share * (last - first), stage)


class Work:
    layout: "Layout"
    """The part of the genome to work on, with its masks. It is set once the inputs are read."""

    def __init__(self, seed: int, threads: int | None, scratch: Path, progress: Progress) -> None:
        self.scratch = scratch
        """A folder for large intermediate files. It lasts until the result is stored."""
        self.progress = progress
        self.threads = min(threads or cores(), cores())
        self.seed, self.rng = seed, np.random.default_rng(seed)
        self.notes: list[str] = []
        """Sentences for the result's notes. Nothing reads them back."""
        self.held_bytes = 0.0
        self.held_rows = 0
        self.mapped: list[Attribute] = []
        self.tidied = 0.0
        self.here = threading.local()

    def map(self, step: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        """The answers in order, made on threads. Draw random numbers beforehand, or give each item `rng.spawn`."""

        def tidy_step(item: Item) -> Answer:
            answer = step(item)
            if time.monotonic() - self.tidied >= TIDY_SECONDS * len(self.mapped):
                self.tidied = time.monotonic()
                for attribute in self.mapped:
                    store.drop_pages(attribute)
            return answer

        def on_thread(item: Item) -> Answer:
            self.here.are_all_busy = len(listed) >= self.threads
            return tidy_step(item)

        listed = list(items)
        # A step's own steps stay on its thread if all are in use: more threads would only take turns.
        if len(listed) < 2 or self.threads == 1 or getattr(self.here, "are_all_busy", False):
            return in_turn(tidy_step, listed)
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(on_thread, listed))

    def both(self, first: Callable[[], Item], second: Callable[[], Answer]) -> tuple[Item, Answer]:
        """Two independent answers, made side by side. Only one of them may draw random numbers."""
        return cast(tuple[Item, Answer], tuple(self.map(operator.call, [first, second])))

    def hold(self, attribute: Attribute, inputs: int) -> Attribute:
        """The same attribute; mapped from disk once the inputs have many rows, so that memory stays bounded."""
        self.held_rows += attribute.track.rows
        # Very many inputs will pass the limit in any case, so they need not fill it first.
        if self.held_rows <= (HELD_ROWS // 5 if inputs > 30 else HELD_ROWS):
            return attribute
        if not store.is_mapped(attribute):
            store.save(replace(attribute, table=None), folder := self.scratch / str(uuid4()))
            attribute = replace(store.load(folder), table=attribute.table, genome=attribute.genome)
        self.mapped.append(attribute)
        return attribute

    def set_aside(self, table: pl.DataFrame) -> pl.LazyFrame:
        """Part of a result, held until it is written: in memory at first, and on disk once there is much."""
        self.held_bytes += table.estimated_size()
        if self.held_bytes < HELD_BYTES or table.height < 10_000:
            return table.lazy()
        path = self.scratch / f"{uuid4()}.arrow"
        table.write_ipc(path, compression="uncompressed" if self.held_bytes < UNPACKED_BYTES else "lz4")
        return pl.scan_ipc(path, glob=False)


def in_batches(
    step: Callable[[Item], Answer],
    items: Sequence[Item],
    work: Work,
    size: int = 32,
    progress: Callable[[float], None] | None = None,
) -> Iterator[Answer]:
    """The answers of `work.map`, a few items at a time, which bounds memory however many threads there are."""
    for first in range(0, len(items), size):
        if progress:
            progress(first / len(items))
        yield from work.map(step, items[first : first + size])
