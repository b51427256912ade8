"""Results along the genome as attributes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.kinds.integrate.cohort import Cohort
from attributes.attribute import Attribute, Kind
from attributes.layout import Block
from attributes.track import Track


class Runs(NamedTuple):
    """Runs of a block's units, each with a value. A genome has ten million, so they are kept in narrow types."""

    block: Block
    firsts: np.ndarray
    stops: np.ndarray
    values: np.ndarray


def attribute_of(name: str, parts: Sequence[Runs], cohort: Cohort, labels: Sequence[str] = ()) -> Attribute:
    """With labels, the values are states. `from_frame` would check and sort the rows again, in several copies."""
    rows = sum(len(part.values) for part in parts)
    track = Track(np.empty(rows, np.int64), np.empty(rows, np.int64), np.empty(rows))
    spans: dict[str, tuple[int, int]] = {}
    done = 0
    for block, firsts, stops, values in parts:
        starts, ends = cohort.stretches(block, firsts.astype(np.int64), stops.astype(np.int64))
        chroms = block.chrom_of(starts)
        for column, own in zip(
            track, (starts - block.origins[chroms], ends - block.origins[chroms], values), strict=True
        ):
            column[done : done + len(values)] = own
        edges = (done + np.searchsorted(chroms, np.arange(len(block.chroms) + 1))).tolist()
        spans |= {chrom: (edges[i], edges[i + 1]) for i, chrom in enumerate(block.chroms) if edges[i] < edges[i + 1]}
        done += len(values)
    layout = cohort.context.layout
    sizes = {} if layout.genome or layout.guessed else layout.sizes
    kind: Kind = "states" if labels else "signal"
    return Attribute(name, kind, "missing", track, spans, layout.genome, sizes, labels=tuple(labels))
