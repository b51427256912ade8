"""Where the labels lie. Positives with no inactive label between them share all that sets their place apart."""

from dataclasses import replace

import numpy as np

from analysis.kinds.segment.labels import ACTIVE, INACTIVE, UNKNOWN
from analysis.kinds.segment.learn import Examples
from analysis.stats.folds import Folds
from attributes.track import Ints

LEAST_MIXING = 1 / 3
"""Labels lie apart if they alternate under so many times as often as in a random order."""


def held_out_by_place(folds: Folds, chroms: Ints, labels: np.ndarray) -> Folds:
    """The folds, none of which trains on positives from a place where it is tested on some. All rows are labelled."""
    places = np.cumsum((np.diff(labels, prepend=UNKNOWN) != 0) | (np.diff(chroms, prepend=-1) != 0))
    buffers = []
    for fold, buffer in enumerate(folds.buffers):
        is_tested = folds.of == fold
        shared = np.isin(places, places[is_tested & (labels == ACTIVE)]) & ~is_tested
        buffers.append(np.union1d(buffer, np.flatnonzero(shared)))
    return replace(folds, buffers=buffers)


def lie_apart(examples: Examples) -> bool:
    """Whether active and inactive regions alternate along the genome far less than if their order were random."""
    active, inactive = (len(examples.series.runs(examples.labels == label)[0]) for label in (ACTIVE, INACTIVE))
    switches = np.count_nonzero(np.diff(examples.labels[examples.labels != UNKNOWN]))
    return bool(switches * (active + inactive) < LEAST_MIXING * 2 * active * inactive)
