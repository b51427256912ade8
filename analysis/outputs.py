"""What an analysis declares about each table and file that it writes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Report = Mapping[str, Any]
"""The content of report.json."""


def never(report: Report) -> bool:
    return False


def always(report: Report) -> bool:
    """For summaries over the genome or whole chromosomes."""
    return True


def for_signals(report: Report) -> bool:
    """For statistics of places, such as r in a window. Of peaks or states, these would say where they are."""

    def tells_places(row: Mapping[str, Any]) -> bool:
        # Results of format version 1 do not say which of their inputs are sets.
        is_set = row.get("is_set", row["gaps"] == "zero" or row["format"] in ("binary", "derived"))
        return is_set or row["kind"] == "states" or row["role"] in ("include", "regions")

    return not any(tells_places(row) for row in report["provenance"]["inputs"] if row["role"] not in BACKGROUND)


BACKGROUND = ("annotation", "exclude")


@dataclass(frozen=True)
class Output:
    name: str
    """A table's name, or a file's with its ending. `*` stands for any text. A leading _ means for pages only."""
    about: str
    """What it holds, as the share dialog lists it."""
    safe: Callable[[Report], bool] = never
    """Whether a link that hides the inputs' values may show it. Nothing that it does show may give them back."""
    parquet: bool = False
    """Whether it is too large for text."""
    genes: bool = False
    """Whether it lists places worth a look, which get the nearest gene."""

    @property
    def file(self) -> str:
        return self.name if "." in self.name else self.name + (".parquet" if self.parquet else ".tsv")
