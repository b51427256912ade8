"""The parts that a page is made of. A view returns them; how they look is decided elsewhere.

A view asks `result.allows` before it reads a table that a share link may lack. If it does not, the page is withheld.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlencode

import polars as pl

from analysis.engine.outputs import Column
from attributes.errors import InputError, shown

Selection = Mapping[str, str]
"""The query of a page's URL."""
Value = TypeVar("Value")


def link(selection: Mapping[str, Any] | None = None, /, **changes: Any) -> str:
    """The address of another page of the same result. A change to None drops that key."""
    merged = {**(selection or {}), **changes}
    return "?" + urlencode(sorted((key, value) for key, value in merged.items() if value is not None))


def zoom_link(selection: Selection, chrom: str) -> str:
    """For a figure: the address of a locus on this chromosome, with {0} and {1} for its first and last base."""
    return f"{link(selection, locus=None)}&{link(locus=chrom)[1:]}:{{0}}-{{1}}"


def chosen(selection: Selection, key: str, options: Sequence[Value], default: Value | None = None) -> Value:
    """The option that the URL names; without one, the default or else the first."""
    if key not in selection and (options or default is not None):
        return options[0] if default is None else default
    for option in options:
        if str(option) == selection.get(key):
            return option
    raise InputError(f"This result has no {key} {shown(selection.get(key, ''))}.")


@dataclass
class Section:
    title: str
    _: KW_ONLY
    help: str = ""
    """A line on how to read it."""
    half: bool = False
    """Whether it shares a row with its neighbour on a wide screen."""
    folded: bool = False
    """Whether it is a statistician's detail, which stays closed until its title is clicked."""


@dataclass
class Text(Section):
    text: str
    warning: bool = False


@dataclass
class Facts(Section):
    """A few labelled numbers."""

    items: Mapping[str, Any]


@dataclass
class Figure(Section):
    """A Plotly figure as plain data; arrays may be numpy or polars.

    All text is shown as text, with a newline for a line break. Only `hovertemplate` and `texttemplate` are markup, so
    never build those from users' text. A trace with `meta={"link": "?chrom={0}"}` is clickable: each number in braces
    takes that item of the point's `customdata`. Every such page must be linked from a table too, for the keyboard.
    """

    data: list[dict[str, Any]]
    layout: dict[str, Any]


@dataclass
class Table(Section):
    """Sorted, searched, paged and downloaded on the server. Rows with chrom, start and end link to their locus."""

    rows: pl.DataFrame | pl.LazyFrame
    link: Callable[[dict[str, Any]], str | None] | None = None
    """Where a row's first cell leads."""
    hidden: Sequence[str] = ()
    """Columns for downloads and `link` only."""
    empty: str = "Nothing to list."
    of: str | None = None
    """The output whose declared columns give the headers and their tooltips."""
    columns: Sequence[Column] = ()
    """The same, for a table that is no output."""


@dataclass
class Choices(Section):
    """Switches one key of the selection."""

    key: str
    options: Mapping[Any, str]
    """Labels by value."""
    current: Any


@dataclass
class Links(Section):
    items: Mapping[str, str]
    """Addresses by label."""


@dataclass
class FollowUp(Section):
    """A button for the result's owner. It starts another job with the same parameters, but for `changes`."""

    label: str
    changes: Mapping[str, Any]
    """Inputs go by their names, and this result's own small tracks by their file names.

    `trained=True` stands for this result's model.
    """
    analysis: str | None = None
    """Another kind of analysis, which keeps only the parameters that both have."""
    ask: bool = False
    """Open the form instead of starting at once."""
    builds_on: tuple[str, Callable[[Mapping[str, Any]], Mapping[str, Any]]] | None = None
    """An input's field, and a function. If the owner has a finished job of that analysis on the same input, the
    function gets the latest one's parameters, and gives further changes."""
    edits: tuple[str, Mapping[str, str]] | None = None
    """A parameter that is a list of texts, and by label what to offer in a box for each."""
    saves: str | None = None
    """One of this result's tracks. The button then saves that to the library, and starts no analysis."""


@dataclass
class LocusBar(Section):
    """The controls of the locus view."""

    locus: str
    steps: Mapping[str, str | None]
    kept: Selection
    """What a search keeps of the selection."""


@dataclass
class LaneRow:
    field: str
    """The key of its label in the URL."""
    name: str
    label: str
    moves: Mapping[str, str | None]
    """By a button's word, the lanes that it leads to."""


@dataclass
class LaneForm(Section):
    """Labels tracks, and in the locus view also adds, orders and hides them."""

    rows: Sequence[LaneRow]
    kept: Selection
    show: str | None
    addable: Mapping[str, Mapping[str, str]]
    """Under some headings, names by key."""
    own_scales: bool | None
    is_open: bool


@dataclass
class FigureBundle(Section):
    """The button that downloads all of a page's figures."""


@dataclass
class Page:
    title: str
    sections: list[Section]
    trail: Mapping[str, str] = field(default_factory=dict)
    """The pages between the first one and this: addresses by label."""
    lead: str = ""
    """What this page shows, in a sentence. Like the title, it must not hold an input's value."""


@dataclass
class Focus:
    """What the locus view shows for a selection. By default: the first inputs, and all the result's tracks."""

    inputs: Sequence[str] | None = None
    tracks: Sequence[str] | None = None
    curves: Mapping[str, pl.LazyFrame] = field(default_factory=dict)
    """More rows to draw, by label: chrom, start, end and value. They may overlap."""
    regions: pl.LazyFrame | None = None
    """chrom, start and end of what to shade and to step through. A column `reason` says why, in a few words."""
    scatter: tuple[str, str] | None = None
    """Two inputs to plot against each other."""
    sections: Callable[[str, int, int], list[Section]] | None = None
    """More sections for a chromosome, start and end."""
    trail: Mapping[str, str] = field(default_factory=dict)
    groups: Mapping[str, str] = field(default_factory=dict)
    """By input: the group that gives it its colour."""
    factors: Mapping[str, float] = field(default_factory=dict)
    """By input: what its values are multiplied by, so that libraries of different depth can share a scale."""
    scaled_like: Mapping[str, str] = field(default_factory=dict)
    """By a track of the result: the input whose scale it shares, as a prediction does its target's."""
