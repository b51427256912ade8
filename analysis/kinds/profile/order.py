"""The order of the heatmap's rows. The run writes its files in one, and the pages can ask for any other."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from analysis.kinds.profile.outputs import PanelFacts
from attributes.errors import InputError, listed, shown

COLUMN = "column "
"""What the names of the files' own columns begin with, in tables of sites."""


class Key(NamedTuple):
    label: str
    value: pl.Expr
    descending: bool = True


def keys_of(tracks: Sequence[PanelFacts], schema: pl.Schema) -> dict[str, Key]:
    """What the sites can be sorted by, under its name in a page's address. The first is the default."""
    means = [pl.col(f"mean {track['name']}") for track in tracks]
    alike = [mean for mean, track in zip(means, tracks, strict=True) if track["unit"] == tracks[0]["unit"]]
    keys = {"signal": Key("mean signal", pl.mean_horizontal(alike))} if len(alike) > 1 else {}
    keys |= {f"track{number}": Key(track["name"], means[number]) for number, track in enumerate(tracks)}
    keys |= {
        "length": Key("length", pl.col("end") - pl.col("start")),
        "position": Key("position", pl.col("rank"), False),
    }
    columns = [name for name in schema if name.startswith(COLUMN)]
    return keys | {
        f"column{number}": Key(name.removeprefix(COLUMN), pl.col(name), schema[name].is_numeric())
        for number, name in enumerate(columns)
    }


def key_named(keys: dict[str, Key], wanted: str | None) -> str:
    if wanted is None:
        return next(iter(keys))
    for plain in (str, str.lower):
        for name, key in keys.items():
            if plain(key.label) == plain(wanted):
                return name
    labels = [key.label for key in keys.values()]
    raise InputError(f"sort_by: there is no track or column {shown(wanted)}. Choose from {listed(labels, 30)}.")


def in_order(sites: pl.DataFrame, part: str, key: Key, *, reverse: bool = False) -> pl.DataFrame:
    """Sorted within the parts that a column numbers. Sites without data, or without that value, come last."""
    by = [pl.col(part), ~pl.col("has_data"), key.value, pl.col("rank")]
    return sites.sort(by, descending=[False, False, key.descending != reverse, False], nulls_last=True)
