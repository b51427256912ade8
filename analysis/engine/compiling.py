"""Compile every analysis's kernels ahead of its first use, by running its demo."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from analysis.engine import export, runner
from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from analysis.engine.sources import Paths
from analysis.engine.work import cores
from attributes.validation import validated

MOST_PROCESSES = 4


def compile_all() -> None:
    """In several processes, since each can compile only one kernel at a time."""
    with ProcessPoolExecutor(min(cores(), MOST_PROCESSES), get_context("spawn")) as pool:
        list(pool.map(run_demo, all_kinds()))


def run_demo(name: str) -> None:
    kind = all_kinds()[name]
    with tempfile.TemporaryDirectory() as inputs, tempfile.TemporaryDirectory(dir=inputs) as folder:
        params = validated(kind.params, write_demo(kind, Path(inputs))[1])
        result = runner.run(kind, params, Paths(data=Path(inputs)), Path(folder), lambda share, stage: None)
        export.write_folder(result, Path(inputs))
