"""Scored peaks that have nearly the same rows, as after `bedtools map`. They were measured there, and not called there.

Each file alone looks like peaks, with zeros between them. Those shared zeros would make any two agree.
"""

from dataclasses import replace
from itertools import chain, product

import numpy as np

from analysis.engine.inputs import Inputs
from analysis.engine.params import AnalysisParams, references
from attributes.attribute import Attribute
from attributes.errors import listed
from attributes.meaning import CHOSEN, PEAKS, by_values
from attributes.track import Track

SAMPLED, NEARLY_ALL = 200, 0.9
SCRAMBLING = 0x2545F4914F6CDD1D


def take_as_measured(params: AnalysisParams, inputs: Inputs) -> list[str]:
    """Give such inputs missing gaps, and return the notes. Features alone are not set against each other."""

    def peaks_in(*roles: str) -> list[Attribute]:
        found = chain(*(inputs.many(named) for _, mark, named in references(params) if mark.role in roles))
        return [one for one in found if one.peaks and (one.gaps, one.gaps_reason) != ("zero", CHOSEN)]

    if not (compared := peaks_in("signal", "values")):
        return []
    samples = {one: some_rows(one.track) for one in compared + peaks_in("features")}
    pairs = ((a, b) for a, b in product(compared, samples) if are_remeasured(samples[a], samples[b]))
    measured = list(dict.fromkeys(chain(*pairs)))
    for group in inputs.groups.values():
        group[:] = [as_measured(one) if one in measured else one for one in group]
    note = (
        f"{listed([one.name for one in measured])} have different values in nearly the same rows. So they were taken "
        "for measurements there, with missing gaps, and not for peaks. The read option gaps=zero keeps the zeros."
    )
    return [note] if measured else []


def some_rows(track: Track) -> dict[int, float]:
    """Values by a hash of their rows' edges. The lowest hashes are kept, so that like tracks keep the same rows."""
    hashes = (track.starts * SCRAMBLING + track.ends) * SCRAMBLING
    kept = np.argpartition(hashes, SAMPLED)[:SAMPLED] if track.rows > SAMPLED else slice(None)
    return dict(zip(hashes[kept].tolist(), np.nan_to_num(track.values[kept]).tolist(), strict=True))


def are_remeasured(a: dict[int, float], b: dict[int, float]) -> bool:
    shared = a.keys() & b.keys()
    return len(shared) >= NEARLY_ALL * max(len(a), len(b)) and any(a[row] != b[row] for row in shared)


def as_measured(peaks: Attribute) -> Attribute:
    meaning = by_values(peaks.track, zero_gaps=False, is_table=True) if peaks.meaning == PEAKS else peaks.meaning
    return replace(peaks, peaks=False, gaps="missing", gaps_reason="another input has the same rows", meaning=meaning)
