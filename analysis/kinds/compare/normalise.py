"""Which way of scaling the samples is used, and whether most sites have moved together."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from analysis.kinds.compare import Params, Scaling
from analysis.kinds.compare.unchanged import on_unchanged
from analysis.methods.differences.amounts import Amounts
from analysis.methods.differences.design import Design
from analysis.methods.differences.facts import Assay
from analysis.methods.differences.shifts import clear_shift, needs_yardstick
from analysis.methods.sample_fields import numbers_in, spike_ins
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.meaning import are_whole
from attributes.track import Floats

LACKING = {
    "library": "a table needs the sample sheet's column library_size, and counts that are not normalised yet",
    "background": "these files have no background between the sites",
    "spike-in": "the sample sheet has no column spike_in (its reads) or spike_in_factor (what to multiply by)",
}


@dataclass(frozen=True)
class Scaled:
    way: Scaling
    sizes: dict[str, Floats]
    """Of every way that these inputs allow."""
    shift: float | None
    """If it is clear: how much higher the typical site is in the first group, in log2, measured against `against`."""
    against: Scaling
    are_few: bool
    """Whether the sizes by "sites" rest on too few of them to show what stays the same."""
    is_choice: bool
    """Whether the tested sites are only some of those, so that what most of them do is nothing global."""

    @property
    def may_hide(self) -> bool:
        """Whether a change of all sites together may have been scaled away."""
        return self.way == "sites" and (self.shift is not None or self.are_few)


def sheet_sizes(tracks: list[Attribute], amounts: Amounts, assay: Assay, params: Params) -> dict[str, Floats]:
    """What the sample sheet says of the samples' sizes."""
    sizes = {}
    library = numbers_in(tracks, ("library_size",)) if assay == "table" else None
    if library is not None and are_raw(tracks, amounts, assay):
        sizes["library"] = library
    if spikes := spike_ins(tracks):
        if not spikes.are_reads or are_raw(tracks, amounts, assay):
            sizes["spike-in"] = spikes.sizes / amounts.steps
        elif params.normalise in ("auto", "spike-in"):
            raise InputError(
                f"{listed([track.name for track in tracks], 3)} look already scaled, so spike-in reads do not apply to "
                "them. Give the reads, or unscaled counts or coverage in whole numbers; or a column "
                "spike_in_factor with what to multiply them by. If they are scaled to the spike-in, set normalise=none."
            )
    return sizes


def are_raw(tracks: list[Attribute], amounts: Amounts, assay: Assay) -> bool:
    """Whether the numbers are still in reads: whole, and for coverage not of one depth."""
    if assay == "reads":
        return True
    if assay == "table":
        return amounts.study.model.are_reads and not any(map(is_called_coverage, tracks))
    is_uneven = np.ptp(np.log(amounts.sizes["library"] * amounts.steps)) >= 0.02
    return bool(is_uneven) and all(are_whole(track.track.values) for track in tracks)


def is_called_coverage(track: Attribute) -> bool:
    """That is how users say that a table is normalised."""
    return track.type == "coverage" and track.meaning.origin == "user"


def scaled(tracks: list[Attribute], amounts: Amounts, assay: Assay, design: Design, params: Params) -> Scaled:
    sizes = amounts.sizes | sheet_sizes(tracks, amounts, assay, params)
    against = cast(Scaling, next(way for way in ("spike-in", "background", "library", "none") if way in sizes))
    depths = None if against == "none" else sizes[against]
    whole = amounts.whole or amounts
    sizes["sites"] = on_unchanged(whole.study.model.counts, sizes["sites"], depths, design)
    is_few = depths is not None and amounts.are_picked
    shift = None if is_few else clear_shift(sizes["sites"], sizes[against], design)
    way: Scaling = "sites"
    if params.normalise != "auto":
        if (way := params.normalise) not in sizes:
            raise InputError(f"normalise: {way} cannot be used, since {LACKING[way]}.")
    elif depths is not None and (
        against == "spike-in" or needs_yardstick(shift, amounts, sizes["sites"], design, params.fdr)
    ):
        way = against
    return Scaled(way, sizes, shift, against, amounts.are_picked, amounts.whole is not None)
