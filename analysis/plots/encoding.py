"""The one place where a figure becomes JSON."""

import html
import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from analysis.pages.sections import Figure
from analysis.plots.names import Name, distinct

MARKUP = ("hovertemplate", "texttemplate", "link")


@dataclass(frozen=True)
class Waiting:
    """A name's place, until all of the figure's names are known."""

    whole: str
    width: int


def as_json(figure: Figure, labels: Mapping[str, str] | None = None) -> str:
    """`labels` has what to write in place of some inputs' names."""
    waiting: dict[Waiting, None] = {}
    spec = {"data": prepared(figure.data, waiting), "layout": prepared(figure.layout, waiting)}
    by_width, texts = defaultdict(list), dict[Waiting, str]()
    for name in waiting:
        by_width[name.width].append(name)
    for width, names in by_width.items():
        cut = distinct([relabelled(name.whole, labels) for name in names], width)
        texts |= zip(names, map(escaped, cut), strict=True)
    return json.dumps(spec, separators=(",", ":"), allow_nan=False, default=texts.__getitem__)


def relabelled(text: str, labels: Mapping[str, str] | None) -> str:
    """With whole names replaced. In "Observed K562" that is K562, but not in "K562_rep2"."""
    if not labels:
        return text
    names = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    return re.sub(rf"(?<![^\s(])(?:{names})(?![^\s),])", lambda match: labels[match[0]], text)


def escaped(text: str) -> str:
    """Text that Plotly cannot take for markup."""
    return html.escape(text, quote=False).replace("\n", "<br>")


def prepared(value: Any, waiting: dict[Waiting, None]) -> Any:
    """Plain values, with null for NaN."""
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return None if not math.isfinite(value) else int(value) if 1e5 <= abs(value) < 1e15 else float(f"{value:.6g}")
    if isinstance(value, Name):
        waiting[name := Waiting(value.whole, value.width)] = None
        return name
    if isinstance(value, str):
        return escaped(value)
    if isinstance(value, dict):
        return {key: item if key in MARKUP else prepared(item, waiting) for key, item in value.items()}
    if isinstance(value, pl.Series):
        value = value.to_numpy() if value.dtype.is_numeric() else value.to_list()
    if isinstance(value, np.ndarray) and value.dtype.kind in "iub":
        return value.tolist()
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.ndim:
        return rounded(value)
    if isinstance(value, np.ndarray | np.generic):
        return prepared(value.tolist(), waiting)
    if isinstance(value, list | tuple | range):
        return [prepared(item, waiting) for item in value]
    return value


def rounded(values: np.ndarray) -> list:
    """To six digits, but a position to its base."""
    values = values.astype(np.float64)
    with np.errstate(all="ignore"):
        scale = 10.0 ** (5 - np.floor(np.log10(np.abs(values)))).clip(0, 300)
        cells = (np.round(values * scale) / scale).astype(object)
    cells[~np.isfinite(values)] = None
    return cells.tolist()
