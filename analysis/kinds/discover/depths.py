"""The depth that a mark's samples are thinned to. One that has few reads may be sequenced less, or lack the mark."""

from typing import NamedTuple

import numpy as np

from analysis.engine.work import Work
from analysis.kinds.discover.bin_values import Bins, mean_of, rule_for
from analysis.kinds.discover.samples import Panel
from attributes.attribute import Attribute
from attributes.track import Floats

NEARLY_ALL = 0.95
"""With under this share of another sample's reads, bins of weak states already switch mostly one way."""
FAR_DEEPER = 2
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
        if FAR_DEEPER * depth <= deepest.depth
        and max(unevenness, 0) + 2 * error < FLAT * (deepest.unevenness - 2 * deepest.error)
    ]


def common_depth(libraries: dict[str, Library], *, to_shallowest: bool) -> float:
    """That of the shallowest sample that shows the mark.

    Unless `to_shallowest`, the others are spared those that are far shallower and fewer than a third of all.
    """
    without = lacking(libraries)
    depths = sorted(one.depth for sample, one in libraries.items() if one.depth and sample not in without) or [np.inf]
    usual = depths[0 if to_shallowest else (len(depths) - 1) // 3]
    return next(depth for depth in depths if FAR_DEEPER * depth >= usual)


def common_depths(panel: Panel, bin_size: int, work: Work, *, to_shallowest: bool) -> dict[str, float]:
    """For each mark that several samples have as read counts: the mean count of a bin to thin them to."""

    def library(parts: list[Attribute]) -> Library:
        bins = Bins(work.layout.blocks, bin_size, parts)
        counts = bins.values(parts, "Poisson")
        return library_of(mean_of(counts), bins.windows(counts), bins.per_window)

    found = {}
    for mark in panel.marks:
        has = {sample: marks[mark] for sample, marks in panel.samples.items() if mark in marks}
        counted = {sample: parts for sample, parts in has.items() if rule_for(parts) == "Poisson"}
        if len(counted) > 1:
            libraries = dict(zip(counted, work.map(library, counted.values()), strict=True))
            found[mark] = common_depth(libraries, to_shallowest=to_shallowest)
    return found
