"""Results along the genome as attributes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.methods.segmentations.cohort import Cohort
from attributes.attribute import Attribute
from attributes.layout import Block
from attributes.track import Track


class Runs(NamedTuple):
    """Runs of a block's units, each with a value. A genome has ten million, so they are kept in narrow types."""

    block: Block
    firsts: np.ndarray
    stops: np.ndarray
    values: np.ndarray


def attribute_of(name: str, parts: Sequence[Runs], cohort: Cohort, labels: Sequence[str] = ()) -> Attribute:
    """A signal, or with `labels` states. It is filled block by block, so that no row is held twice."""
    rows = sum(len(part.values) for part in parts)
    track = Track(np.empty(rows, np.int64), np.empty(rows, np.int64), np.empty(rows))
    counts, done = dict.fromkeys(cohort.work.layout.chroms, 0), 0
    for block, firsts, stops, values in parts:
        starts, ends = cohort.stretches(block, firsts.astype(np.int64), stops.astype(np.int64))
        part, here = block.off_axis(Track(starts, ends, values))
        for column, filling in zip(track, part, strict=True):
            column[done : done + part.rows] = filling
        counts.update(zip(block.chroms, here.tolist(), strict=True))
        done += part.rows
    return cohort.work.layout.attribute(name, track, np.array(list(counts.values())), labels)
