"""Which way of scaling the samples is used, and whether most sites have moved together."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy import special

from analysis.kinds.compare import Params, Scaling
from analysis.kinds.compare.unchanged import heights_fit, on_unchanged
from analysis.methods.differences.amounts import Amounts
from analysis.methods.differences.design import Design
from analysis.methods.differences.facts import Assay
from analysis.methods.differences.study import Study
from attributes.attribute import Attribute
from attributes.errors import InputError, listed, shown
from attributes.track import Floats

LEAST_SITES = 100
"""Fewer given regions were probably picked for their differences, so they cannot show what stays the same."""
NOTABLE_SHIFT, PLAIN_SHIFT = 0.4, 1.0
SPIKE_READS = ("spike_in", "spikein", "spike_in_reads", "spikein_reads", "spike_reads")
SPIKE_FACTORS = ("spike_in_factor", "spikein_factor", "spike_factor")
LACKING = {
    "library": "the sample sheet has no column library_size, and a count table does not hold it",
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


def numbers_in(tracks: list[Attribute], columns: tuple[str, ...]) -> Floats | None:
    column = next((name for name in columns if any(name in track.fields for track in tracks)), None)
    if column is None:
        return None
    numbers = []
    for track in tracks:
        try:
            numbers.append(float(track.fields[column]))
        except (KeyError, ValueError):
            numbers.append(np.nan)
        if not 0 < numbers[-1] < np.inf:
            found = shown(track.fields.get(column, ""))
            raise InputError(f"The {column} of {track.name} is {found}. It must be a plain number above 0.")
    return np.array(numbers)


def sheet_sizes(tracks: list[Attribute], amounts: Amounts, assay: Assay) -> dict[str, Floats]:
    """What the sample sheet says of the samples' sizes."""
    sizes = {}
    if assay == "table" and (library := numbers_in(tracks, ("library_size",))) is not None:
        sizes["library"] = library
    if (factors := numbers_in(tracks, SPIKE_FACTORS)) is not None:
        return sizes | {"spike-in": 1 / factors / amounts.steps}
    if (reads := numbers_in(tracks, SPIKE_READS)) is not None:
        if (reads % 1).any() or reads.max() < 100:
            raise InputError(
                "spike_in holds each sample's spike-in reads, but these look like factors. If the counts are to be "
                "multiplied by them, name the column spike_in_factor."
            )
        if assay == "coverage" and np.ptp(np.log(amounts.sizes["library"] * amounts.steps)) < 0.02:
            raise InputError(
                f"{listed([track.name for track in tracks], 3)} are already scaled to one depth, so spike-in reads do "
                "not apply to them. Give unscaled coverage or the reads, or a column spike_in_factor."
            )
        sizes["spike-in"] = reads / amounts.steps
    return sizes


def scaled(tracks: list[Attribute], amounts: Amounts, assay: Assay, design: Design, params: Params) -> Scaled:
    sizes = amounts.sizes | sheet_sizes(tracks, amounts, assay)
    against = cast(Scaling, next(way for way in ("spike-in", "background", "library", "none") if way in sizes))
    depths = None if against == "none" else sizes[against]
    sizes["sites"] = on_unchanged(amounts.study.model.counts, sizes["sites"], depths, design)
    is_few = depths is not None and amounts.study.kind == "given" and amounts.study.sites.height < LEAST_SITES
    shift = None if is_few else clear_shift(sizes["sites"], sizes[against], design)
    way: Scaling = "sites"
    if params.normalise != "auto":
        if (way := params.normalise) not in sizes:
            raise InputError(f"normalise: {way} cannot be used, since {LACKING[way]}.")
    elif depths is not None and (
        against == "spike-in" or is_few or is_global(shift, amounts.scaled(sizes["sites"]), design, params.fdr)
    ):
        way = against
    return Scaled(way, sizes, shift, against)


def clear_shift(typical: Floats, depths: Floats, design: Design) -> float | None:
    """The groups' difference in the typical site's height, if it is notable and the replicates agree on it."""
    fit = heights_fit(typical, depths, design)
    shift = float(fit.effect[0])
    if not design.freedom:
        return shift if abs(shift) >= PLAIN_SHIFT else None
    p = special.fdtrc(1, design.freedom, fit.gain[0] * design.freedom / (fit.residual[0] + 1e-12))
    return shift if abs(shift) >= NOTABLE_SHIFT and p < 0.05 else None


def is_global(shift: float | None, study: Study, design: Design, rate: float) -> bool:
    """Whether a shift is too large to be the IP's doing, or scaling it away would call just the sites that stayed."""
    if shift is None or not design.freedom:
        return False
    if abs(shift) >= PLAIN_SHIFT:
        return True
    calls = study.calls(design, rate)
    effects = calls.tests.effect[calls.q <= rate]
    return len(effects) >= 0.02 * len(calls.q) and bool(np.median(np.abs(effects + shift)) < abs(shift) / 2)
