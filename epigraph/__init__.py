"""EpiGRAPH regression from Python: one function for each analysis, on paths or data frames.

    import epigraph

    result = epigraph.correlate(tracks={"a": frame, "b": "b.bw"}, genome="hg19")
    result.tables["pairs"]

What is slow to import waits until it is used. Editors read `__init__.pyi`, which `make docs` writes.
"""

from importlib import import_module

from epigraph import names

names.claim()

from analysis.engine.kind import all_kinds  # noqa: E402
from attributes.errors import InputError  # noqa: E402
from epigraph.analyses import Here  # noqa: E402

LATER = {
    "Result": "result",
    "open_result": "result",
    "rerun": "local",
    "Track": "tracks",
    "read": "tracks",
    "extract": "tracks",
    "compute": "tracks",
    "Site": "client",
    "connect": "client",
}
"""The module of each name."""

globals().update({name: getattr(Here(), name) for name in ("run", *all_kinds())})
__all__ = ["InputError", "run", *all_kinds(), *LATER]


def __getattr__(name: str) -> object:
    if name not in LATER:
        raise AttributeError(f"module 'epigraph' has no attribute {name!r}")
    return getattr(import_module(f"epigraph.{LATER[name]}"), name)


def __dir__() -> list[str]:
    return __all__
