"""Simulated inputs with a planted truth, for the first visit, the tutorial and the tests."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from analysis.engine.kind import Kind
from analysis.engine.params import options_of
from analysis.methods.simulation import sizes_text
from attributes.options import path_in

SIZES_FILE = "simulated.sizes"


@dataclass
class Demo:
    title: str
    files: dict[str, str]
    """Text by file name, on the chromosomes of `SIZES`. Names must differ from those of other demos."""
    params: dict[str, Any]
    """With file names, and any `::` read options, in place of attributes."""
    truth: dict[str, str] = field(default_factory=dict)
    """Files that say what was planted."""


def write_demo(kind: Kind, folder: Path, seed: int = 0, shown_as: Path | None = None) -> tuple[Demo, dict[str, Any]]:
    """Write a demo's files. Also gives its parameters with the paths of those files, in `shown_as` if that is given."""
    demo = kind.module("demo").demo(np.random.default_rng([seed, kind.order]))
    for name, text in (demo.files | demo.truth | {SIZES_FILE: sizes_text()}).items():
        (folder / name).write_text(text, "utf-8")

    def located(value: Any) -> Any:
        if isinstance(value, list):
            return [located(item) for item in value]
        return str((shown_as or folder) / value) if path_in(value) in demo.files else value

    inputs = {option.name for option in options_of(kind.params) if option.input}
    params = {name: located(value) if name in inputs else value for name, value in demo.params.items()}
    return demo, params | {"genome": str((shown_as or folder) / SIZES_FILE)}
