"""Which tracks are alike by their fields, such as replicates of one mark, and whether r agrees."""

import numpy as np
import polars as pl

from analysis.methods.correlation.matrix import pair_matrix
from analysis.methods.sample_fields import MATERIAL
from analysis.methods.sample_groups import fields_of
from attributes.attribute import Attribute
from attributes.errors import listed
from attributes.track import Floats

FIRST_FIELDS = ("mark", "condition", "tissue", "sample")
FURTHER = 1.5
"""In 1 - r: so much further from its own replicates than from another track, a track is misplaced."""
NO_GROUPS = ("replicate", "control")
"""Replicate 1 of one sample has nothing in common with replicate 1 of another."""

Groups = dict[str, list[str | None]]
"""By field, each track's value."""


def groups_of(tracks: list[Attribute]) -> Groups:
    """The fields that put some of the tracks together and others apart, the most telling first."""
    known = list(map(fields_of, tracks))
    groups = {}
    for field in dict.fromkeys([*FIRST_FIELDS, *(field for fields in known for field in fields)]):
        values = [fields.get(field) for fields in known]
        given = list(filter(None, values))
        if field not in NO_GROUPS and 1 < len(set(given)) < len(given):
            groups[field] = values
    return groups


def fields_table(names: list[str], groups: Groups) -> pl.DataFrame:
    rows = [(name, field, value) for field, values in groups.items() for name, value in zip(names, values, strict=True)]
    return pl.DataFrame(rows, dict.fromkeys(("track", "field", "value"), pl.String), orient="row")


def with_shared_fields(pairs: pl.DataFrame, names: list[str], groups: Groups) -> pl.DataFrame:
    def is_shared(values: list[str | None]) -> pl.Expr:
        a, b = (pl.col(side).replace_strict(names, values, return_dtype=pl.String) for side in "ab")
        return a == b

    shared = (pl.when(is_shared(values)).then(pl.lit(field)) for field, values in groups.items())
    return pairs.with_columns(same=pl.concat_str(shared, separator=", ", ignore_nulls=True).replace("", None))


def verdict(pairs: pl.DataFrame, names: list[str], groups: Groups) -> str:
    """Whether each track's closest one is of its own group, as it should be unless samples were swapped or failed.

    The field is the one of which that holds most often.
    """
    r = np.nan_to_num(pair_matrix(names, pairs), nan=-np.inf)
    closest, has_r = r.argmax(axis=1), np.isfinite(r.max(axis=1))

    def strays(field: str) -> tuple[list[str], int]:
        values = groups[field]
        judged = [index for index, value in enumerate(values) if value and values.count(value) > 1 and has_r[index]]
        return [names[index] for index in judged if values[closest[index]] != values[index]], len(judged)

    field = min(groups, key=lambda field: (len(strays(field)[0]) / max(strays(field)[1], 1), -len(set(groups[field]))))
    apart, judged = strays(field)
    words = field.replace("_", " ")
    if 2 * len(apart) > judged:
        return "The tracks do not group by any of their fields."
    sentence = f"Tracks of one {words} agree best with each other{f', except {listed(apart)}' if apart else ''}."
    if hidden := [names[index] for index in misplaced(r, groups) if names[index] not in apart]:
        sentence += f" But the closest track to {listed(hidden)} is not a replicate: check for a swap."
    return sentence if judged else ""


def misplaced(r: Floats, groups: Groups) -> list[int]:
    """The tracks that lie far from their replicates. A swap between conditions leaves the marks as they should be."""
    for fields in (("mark", *MATERIAL, "sample"), ("mark", *MATERIAL)):
        kinds = list(zip(*(groups[field] for field in fields if field in groups), strict=True))
        if len(set(kinds)) < len(kinds):
            own = np.where([[a == b and any(a) for a in kinds] for b in kinds], r, -np.inf)
            to_own, to_nearest = 1 - own.max(1), 1 - r.max(1)
            # A replicate that is far from all tracks is noisy, and says nothing against this one.
            is_far = to_own > FURTHER * np.maximum(to_nearest, to_nearest[own.argmax(1)])
            return np.flatnonzero(np.isfinite(to_own) & is_far).tolist()
    return []
