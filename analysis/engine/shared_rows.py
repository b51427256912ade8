"""Scored peaks that have just the same rows, as after `bedtools map`. They were measured there, and not called there.

Each file alone looks like peaks, with zeros between them. Those shared zeros would make any two agree.
"""

from collections.abc import Hashable
from dataclasses import replace
from itertools import chain

import numpy as np

from analysis.engine.inputs import Inputs
from analysis.engine.params import AnalysisParams, references
from attributes.attribute import Attribute
from attributes.errors import listed
from attributes.meaning import CHOSEN, PEAKS, by_values


def take_as_measured(params: AnalysisParams, inputs: Inputs) -> list[str]:
    """Give such inputs missing gaps, and return the notes. Features alone are not set against each other."""

    def peaks_in(*roles: str) -> list[Attribute]:
        found = chain(*(inputs.many(named) for _, mark, named in references(params) if mark.role in roles))
        return [one for one in found if one.peaks and one.gaps == "zero" and one.gaps_reason != CHOSEN]

    compared = peaks_in("signal", "values")
    lengths = {one.track.rows for one in compared}
    by_rows: dict[Hashable, list[Attribute]] = {}
    for one in dict.fromkeys(compared + peaks_in("features")):
        if one.track.rows in lengths:
            starts, ends, _ = one.track
            by_rows.setdefault((*one.spans.items(), hash(starts.tobytes()), hash(ends.tobytes())), []).append(one)
    measured = [
        one
        for first, *others in by_rows.values()
        if first in compared and not all(np.array_equal(first.track.values, o.track.values, True) for o in others)
        for one in (first, *others)
    ]
    for group in inputs.groups.values():
        group[:] = [as_measured(one) if one in measured else one for one in group]
    note = (
        f"{listed([one.name for one in measured])} have different values in the same rows. So they were taken for "
        "measurements there, with missing gaps, and not for peaks. The read option gaps=zero keeps the zeros."
    )
    return [note] if measured else []


def as_measured(peaks: Attribute) -> Attribute:
    meaning = by_values(peaks.track, zero_gaps=False, is_table=True) if peaks.meaning == PEAKS else peaks.meaning
    return replace(peaks, peaks=False, gaps="missing", gaps_reason="another input has the same rows", meaning=meaning)
