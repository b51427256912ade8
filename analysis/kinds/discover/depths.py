"""Whether a sample has few reads of a mark because it was sequenced less, or because it lacks the mark."""

from typing import NamedTuple

import numpy as np

from analysis.engine.work import Work
from analysis.kinds.discover.bin_values import Bins, mean_of, rule_for
from analysis.kinds.discover.samples import Panel
from attributes.attribute import Attribute
from attributes.track import Floats

UNEVEN_DEPTH = 2
FLAT = 0.25
"""A sample lacks a mark if its unevenness is under this share of the deepest sample's."""


class Library(NamedTuple):
    """The read counts of one mark in one sample."""

    depth: float
    """The mean count of a bin."""
    unevenness: float
    """The windows' variance beyond that of counting, over their squared mean. Thinning leaves it as it is."""
    error: float


def library_of(depth: float, windows: Floats, per_window: int) -> Library:
    counts = windows[windows >= 0] * per_window
    if not counts.any():
        return Library(depth, 0.0, np.inf)
    # A few artefacts are no enrichment.
    counts = np.minimum(counts, max(np.quantile(counts, 0.995), 10))
    excess = ((counts - counts.mean()) ** 2 - counts) / counts.mean() ** 2
    return Library(depth, float(excess.mean()), float(excess.std() / np.sqrt(len(excess))))


def lacking(libraries: dict[str, Library]) -> list[str]:
    """Of one mark's samples, the shallow ones that are far flatter than the deepest would be at their depth."""
    deepest = max(libraries.values())
    return [
        sample
        for sample, (depth, unevenness, error) in libraries.items()
        if UNEVEN_DEPTH * depth <= deepest.depth
        and max(unevenness, 0) + 2 * error < FLAT * (deepest.unevenness - 2 * deepest.error)
    ]


def least_depths(panel: Panel, bin_size: int, work: Work) -> dict[str, float]:
    """By mark: the mean count of a bin in the shallowest sample that does not lack it."""

    def library(parts: list[Attribute]) -> Library:
        bins = Bins(work.layout.blocks, bin_size, parts)
        counts = bins.values(parts, "Poisson")
        return library_of(mean_of(counts), bins.windows(counts), bins.per_window)

    found = {}
    for mark in panel.marks:
        has = {sample: marks[mark] for sample, marks in panel.samples.items() if mark in marks}
        if counted := {sample: parts for sample, parts in has.items() if rule_for(parts) == "Poisson"}:
            libraries = dict(zip(counted, work.map(library, counted.values()), strict=True))
            without = lacking(libraries)
            found[mark] = min(one.depth or np.inf for sample, one in libraries.items() if sample not in without)
    return found
