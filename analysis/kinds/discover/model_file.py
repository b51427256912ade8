"""ChromHMM's model file.

Its first line has the numbers of states and marks, a letter for the order of the states, the log-likelihood and the
number of iterations. We add how the marks were binarised, as key=value, which ChromHMM passes over. Each other line
has a keyword, what it is about, and a probability. States count from 1.
"""

import json
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from analysis.engine.params import Bases
from analysis.kinds.discover import MOST_MARKS, MOST_STATES
from analysis.stats.baum_welch import Parameters
from attributes.errors import InputError
from attributes.validation import Strict

LARGEST_FILE = 2**24
ROUNDING = 0.01
"""How far from 1 a set of probabilities may sum, since published models are sometimes rounded."""
IMPOSSIBLE = 1e-100
"""Stands in for a probability of 0, so that every sample has some path."""


class Binarising(Strict):
    """How tracks became calls. A model's probabilities hold only for calls that are made the same way."""

    bin_size: Bases = 200
    threshold: float | None = None
    p_value: float = Field(1e-4, ge=1e-15, le=0.5)
    background: Literal["auto", "mean", "domains"] = "mean"
    """A model that does not state it was learned against the mean."""
    rules: str | None = Field(None, max_length=100)
    """Those that the model's own tracks were called by, with + between them."""


@dataclass(frozen=True)
class ModelFile:
    marks: list[str]
    parameters: Parameters
    letter: str = "E"
    log_likelihood: float = 0.0
    iterations: int = 0
    binarising: Binarising | None = None
    """None for ChromHMM's own files."""

    @property
    def number(self) -> int:
        """A number that tells separately learned models apart: from 1 to 999, as a BED file's score can be."""
        return zlib.crc32((self.parameters.emissions.round(6) + 0.0).tobytes()) % 999 + 1

    def text(self) -> str:
        start, transitions, emissions = (part.tolist() for part in self.parameters)
        settings = self.binarising.model_dump(exclude_none=True) if self.binarising else {}
        head = len(start), len(self.marks), self.letter, self.log_likelihood, self.iterations
        rows: list[tuple] = [(*head, *(f"{key}={value}" for key, value in settings.items()))]
        rows += [("probinit", state, chance) for state, chance in enumerate(start, 1)]
        for state, chances in enumerate(transitions, 1):
            rows += [("transitionprobs", state, to, chance) for to, chance in enumerate(chances, 1)]
        for state, chances in enumerate(emissions, 1):
            for index, (mark, chance) in enumerate(zip(self.marks, chances, strict=True)):
                rows += [("emissionprobs", state, index, mark, call, (1 - chance, chance)[call]) for call in (0, 1)]
        return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def refusal(problem: str) -> InputError:
    return InputError(f"trained: {problem}. Use the model.txt of a discover result, or ChromHMM's model_N.txt.")


def read_model(path: Path) -> ModelFile:
    if path.stat().st_size > LARGEST_FILE:
        raise refusal("this file is too large to be a model")
    lines = path.read_text("utf-8-sig", errors="replace").split("\n")
    head, *rows = [line.strip().split("\t") if "\t" in line else line.split() for line in lines]
    try:
        states, count, letter = int(head[0]), int(head[1]), head[2]
        log_likelihood, iterations = (float(head[3]), int(head[4])) if len(head) > 4 else (0.0, 0)
        settings = dict(word.split("=") for word in head[5:]) or settings_beside(path)
        binarising = Binarising.model_validate(settings) if settings else None
    except (ValueError, IndexError):
        raise refusal("this file does not begin as a model does, with its numbers of states and marks") from None
    if not (1 <= states <= MOST_STATES and 1 <= count <= MOST_MARKS and letter in ("E", "T", "U", "F")):
        raise refusal(f"a model has up to {MOST_STATES} states and {MOST_MARKS} marks, and the letter E, T, U or F")
    shapes = {"probinit": (states,), "transitionprobs": (states, states), "emissionprobs": (states, count, 2)}
    tables = {keyword: np.full(shape, np.nan) for keyword, shape in shapes.items()}
    marks: dict[int, str] = {}
    for number, row in enumerate(rows, 2):
        try:
            if any(row):
                enter(row, tables, marks)
        except (ValueError, IndexError, KeyError, OverflowError):
            raise refusal(f"line {number} is not one of this model's probabilities") from None
    for keyword, table in tables.items():
        if np.isnan(table).any():
            raise refusal(f"some {keyword} lines are missing; the file may be cut off")
        if np.abs(table.sum(axis=-1) - 1).max() > ROUNDING:
            raise refusal(f"the {keyword} do not sum to 1")
    if len({mark.casefold() for mark in marks.values()}) < count:
        raise refusal("two marks have one name")
    start, transitions, emissions = tables.values()
    parameters = Parameters(np.maximum(start, IMPOSSIBLE), np.maximum(transitions, IMPOSSIBLE), emissions[..., 1])
    return ModelFile(
        [marks[index] for index in range(count)], parameters, letter, log_likelihood, iterations, binarising
    )


def settings_beside(path: Path) -> dict[str, object]:
    """The settings in the report beside model.txt, or on the site a folder above. Format version 1 has no others."""
    folder = path.parent.parent if path.parent.name == "files" else path.parent
    with suppress(OSError, ValueError, KeyError, TypeError):
        report = json.loads((folder / "report.json").read_bytes())
        if report["analysis"] == "discover" and path.name == "model.txt":
            return {name: report["parameters"][name] for name in ("bin_size", "threshold", "p_value")}
    return {}


def enter(row: list[str], tables: dict[str, np.ndarray], marks: dict[int, str]) -> None:
    keyword, *about, chance = row
    if keyword == "emissionprobs":
        state, index, mark, call = about
        place: tuple[int, ...] = (int(state) - 1, int(index), int(call))
        if not mark.isprintable() or marks.setdefault(int(index), mark) != mark:
            raise ValueError
    else:
        place = tuple(int(state) - 1 for state in about)
    table = tables[keyword]
    if len(place) != table.ndim or min(place) < 0 or not 0 <= float(chance) <= 1 or not np.isnan(table[place]):
        raise ValueError
    table[place] = float(chance)
