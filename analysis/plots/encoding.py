"""The one place where a figure becomes JSON."""

import html
import json
from typing import Any

import numpy as np
import polars as pl

from analysis.pages.sections import Figure

MARKUP = ("hovertemplate", "texttemplate", "link")


def as_json(figure: Figure) -> str:
    spec = {"data": prepared(figure.data), "layout": prepared(figure.layout)}
    return json.dumps(spec, separators=(",", ":"), allow_nan=False)


def prepared(value: Any) -> Any:
    """Plain values, with null for NaN, and text that Plotly cannot take for markup."""
    if isinstance(value, str):
        return html.escape(value, quote=False).replace("\n", "<br>")
    if isinstance(value, dict):
        return {key: item if key in MARKUP else prepared(item) for key, item in value.items()}
    if isinstance(value, pl.Series):
        value = value.to_numpy() if value.dtype.is_numeric() else value.to_list()
    if isinstance(value, np.ndarray) and value.dtype.kind in "iub":
        return value.tolist()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
        return prepared(value)
    if isinstance(value, list | tuple | range):
        return [prepared(item) for item in value]
    if isinstance(value, float):
        return None if value - value else int(value) if 1e5 <= abs(value) < 1e15 else float(f"{value:.6g}")
    return value
