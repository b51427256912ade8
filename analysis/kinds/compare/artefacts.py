"""Calls that the controls show too, and that therefore need not come from the IP."""

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.kinds.compare.groups import Groups, group_in
from analysis.methods.differences.assays import assay_of, with_zeros
from analysis.methods.differences.measuring import measured
from analysis.methods.differences.survey import Surveyor
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.track import Floats

PILE_UP, LEAST_READS = 4.0, 10
NARROWEST, AROUND = 500, 20_000
"""A pile-up is looked for in at least the first. Copy number changes over more, where a control has enough reads."""
LEAST_SHIFT, LEAST_SCORE = 0.3, 3.0


def flags(
    regions: pl.DataFrame, groups: Groups, controls: list[Attribute], surveyor: Surveyor, work: Work
) -> pl.Series:
    """For each region with its `effect`: what the controls say against it, if anything."""
    if unfit := [control.name for control in controls if assay_of(control) not in ("reads", "coverage")]:
        raise InputError(f"controls: {unfit[0]} is neither reads nor coverage, so it cannot serve as an input control.")
    controls = with_zeros(controls)
    found = np.full(regions.height, None)
    sides = [[is_control_of(control, groups, first) for control in controls] for first in (True, False)]
    if all(map(any, sides)) and sides[0] != sides[1]:
        reads, expected = reads_and_expected(regions, AROUND, controls, surveyor, work)
        (a, b), (usual_a, usual_b) = ([part[:, side].sum(1) + 1 for side in sides] for part in (reads, expected))
        shift = np.log2(a / usual_a * usual_b / b) * np.sign(regions["effect"].to_numpy())
        least = np.maximum(LEAST_SCORE * np.sqrt(1 / a + 1 / b) / np.log(2), LEAST_SHIFT)
        found[shift >= np.maximum(least, regions["effect"].abs().to_numpy() / 2)] = "differs in the controls too"
    reads, expected = reads_and_expected(regions, NARROWEST, controls, surveyor, work)
    found[((reads >= PILE_UP * expected) & (reads >= expected + LEAST_READS)).any(1)] = "piles up in a control"
    return pl.Series("artefact", found.tolist(), pl.String)


def is_control_of(control: Attribute, groups: Groups, first: bool) -> bool:
    """By the samples' field `control`, or else by the control's own fields or name."""
    named = [track.fields.get("control") for track in groups.tracks]
    if any(named):
        own = {name for name, side in zip(named, groups.in_first, strict=True) if name and side == first}
        return bool(own & {control.name, control.sample})
    return groups.names[not first] in (group_in(control, list(groups.names)), *control.fields.values())


def reads_and_expected(
    regions: pl.DataFrame, least: int, controls: list[Attribute], surveyor: Surveyor, work: Work
) -> tuple[Floats, Floats]:
    """Regions by controls, over at least `least` bases: about how many reads there are, and how many on average."""
    room = ((least - pl.col("end") + pl.col("start")) // 2).clip(0)
    places = regions.select("chrom", (pl.col("start") - room).clip(0), pl.col("end") + room)
    means, bases = measured(controls, places, work.layout, work.map, as_coverage=True)
    backgrounds = [surveyor.survey(control).background for control in controls]
    per_mean = bases[:, None] / surveyor.grid.size / [background.step for background in backgrounds]
    return np.nan_to_num(means) * per_mean, per_mean * [background.mean for background in backgrounds]
