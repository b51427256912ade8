"""Analyses in this process."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from analysis.commands.analyses import files_named
from analysis.engine import runner
from analysis.engine.kind import Kind
from analysis.engine.repeat import agreement, changed_numbers, repeated
from epigraph.calls import reporting
from epigraph.hints import File, Progress
from epigraph.result import Result, as_folders
from epigraph.staging import Staging


def analyse(kind: Kind, values: dict[str, Any], progress: Callable[[float, str], None]) -> Result:
    staging = Staging()
    params, notes = staging.parameters(kind, values)
    for note in notes:
        warnings.warn(note, stacklevel=5)
    (folder := staging.folder / "result").mkdir()
    stored = runner.run(kind, params, staging, folder, progress)
    return Result(staging, [], [path.absolute() for path in files_named(params)], stored)


def rerun(result: File, *, inputs: File | Sequence[File] = (), progress: Progress = True) -> Result:
    """Repeat a saved result, if its inputs still have their checksums. Warns if its numbers come out differently.

    Args:
        result: Its folder, or its zip from a site.
        inputs: Folders that hold its input files, if those have moved.
        progress: Whether to show it.
    """
    with reporting(progress) as report:
        kind, values, earlier = repeated(Path(result), as_folders(inputs))
        later = analyse(kind, values, report)
    if changed_numbers(earlier, later.report):
        warnings.warn(agreement(earlier, later.report), stacklevel=2)
    return later
