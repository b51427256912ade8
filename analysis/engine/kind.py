"""What an analysis is to the engine, and the register of all of them."""

import pkgutil
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module
from importlib.resources import files
from types import ModuleType

from analysis import kinds
from analysis.engine.outputs import Output
from analysis.engine.params import AnalysisParams


class Have(Enum):
    """What a user comes with. The home page groups the analyses by it."""

    TRACKS = "I have several tracks or samples"
    REGIONS = "I have a list of peaks, genes or other regions"
    ONE_TRACK = "I have one track"
    STATES = "I have histone marks or chromatin-state maps"


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    question: str
    """What a biologist wants to know, for the home page."""
    description: str
    params: type[AnalysisParams]
    order: int
    have: Have
    model_file: str | None = None
    """The file of a result that a later run takes as `trained`."""
    repeats_names: bool = False
    """Whether its inputs usually share names, as the marks of several samples do, so that no note need say so."""
    checks_early: bool = False
    """Whether it has a module `early`, which checks a form against the tracks' names and fields."""

    def module(self, part: str) -> ModuleType:
        return import_module(f"{kinds.__name__}.{self.name}.{part}")

    @property
    def picture(self) -> str:
        """A sketch of its main figure, as SVG."""
        return files(f"{kinds.__name__}.{self.name}").joinpath("picture.svg").read_text("utf-8")

    @property
    def outputs(self) -> list[Output]:
        return self.module("outputs").OUTPUTS

    def output(self, name: str) -> Output:
        """The declaration of a table, track or file."""
        for output in self.outputs:
            if fnmatchcase(name, output.name):
                return output
        raise KeyError(f"{self.name} does not declare the output {name}")


@cache
def kind_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(kinds.__path__) if module.ispkg]


def kind_named(name: str) -> Kind:
    """One of `kind_names`, without loading the others."""
    return import_module(f"{kinds.__name__}.{name}").KIND


@cache
def all_kinds() -> dict[str, Kind]:
    return {kind.name: kind for kind in sorted(map(kind_named, kind_names()), key=lambda kind: kind.order)}
