"""The types that the functions take."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any, Protocol, TypeAlias


class Frame(Protocol):
    """A polars, pandas or PyRanges frame."""

    @property
    def columns(self) -> Any: ...


class Read(Protocol):
    """What `epigraph.read` gives."""

    @property
    def reference(self) -> str: ...


File: TypeAlias = str | PathLike[str]
One: TypeAlias = File | Frame | Read
Input: TypeAlias = One | Mapping[str, One]
"""A path, perhaps with `::` read options; a frame; or either under a name, as in {"K562": frame}."""
Inputs: TypeAlias = Input | Iterable[One]
Progress: TypeAlias = bool | Callable[[float, str], None]
"""Whether to show it; or a function that gets the share that is done, and what is being done."""
