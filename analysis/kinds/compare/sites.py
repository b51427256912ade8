"""What is tested, by which model: it follows from the tracks' type and from the regions or peaks that are given."""

from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.work import Work
from analysis.kinds.compare import Params
from analysis.kinds.compare.groups import Groups
from analysis.kinds.compare.normalise import Scaled, scaled
from analysis.methods.differences.amounts import Amounts
from analysis.methods.differences.assays import ASSAY_WORDS, assay_of, distinct_marks, shared_assay
from analysis.methods.differences.choice import given_sites, modelled
from analysis.methods.differences.design import Design
from analysis.methods.differences.facts import Assay
from analysis.methods.differences.measuring import NothingToTest
from analysis.methods.differences.shifts import PLAIN_SHIFT
from analysis.methods.differences.study import Study
from analysis.methods.differences.survey import Surveyor
from analysis.methods.differences.windows import WINDOW_COST
from analysis.methods.sample_fields import has_spike_in
from analysis.methods.sample_groups import fields_of
from attributes import intervals
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.layout import Layout
from attributes.track import concatenate


@dataclass(frozen=True)
class Prepared:
    study: Study
    scaled: Scaled | None = None
    others: dict[str, Study] = field(default_factory=dict)
    """The same study under each other way of scaling."""
    offered: int = 0
    """How many regions were given, as such or as a table's rows."""


def one_assay(tracks: list[Attribute]) -> Assay:
    assays = [assay_of(track) for track in tracks]
    for track, assay in zip(tracks, assays, strict=True):
        if track.type != "methylation" and not np.nan_to_num(track.track.values[:1000]).any():
            require_signal(track.name, track.track.values)
        if not assay:
            raise InputError(
                f"{track.name} holds regions, peaks or DNA, which have no level to compare. Give the samples' reads, "
                "counts or coverage as tracks, and their peaks as peaks."
            )
    if not (shared := shared_assay(tracks)):
        examples = {assay: track.name for track, assay in zip(tracks, assays, strict=True) if assay}
        found = " and ".join(f"{name} is {ASSAY_WORDS[assay]}" for assay, name in examples.items())
        raise InputError(
            f"The tracks are of mixed types: {found}. Compare tracks of one type, or correct the read option type."
        )
    if len(marks := distinct_marks(tracks)) > 1:
        raise InputError(
            f"The tracks are of several marks ({listed(marks)}). Compare one at a time; or if that is meant, give all "
            "the same field mark."
        )
    return shared


def require_signal(name: str, values: np.ndarray) -> None:
    if not np.nan_to_num(values).any():
        raise InputError(f"The sample {name} is empty where the others have data. Check its file, or leave it out.")


def consensus(peaks: list[Attribute], groups: Groups, design: Design, layout: Layout) -> pl.DataFrame:
    """The merged peaks that two files have. One is enough if a whole group could have only one file."""
    is_one_each = len(peaks) >= len(groups.tracks) + len(groups.left_out)
    least = 2 if is_one_each and min(side.sum() for side in design.sides) > 1 else 1
    # The peaks of a third condition are mere background in these two, and could set their scale.
    peaks = [one for one in peaks if describes(one, groups.tracks) or not describes(one, groups.left_out)]
    if not peaks:
        raise InputError("peaks: all are of samples in neither group. Give the peaks of the groups that are compared.")
    parts = []
    for block in layout.blocks:
        sets = [block.covered(track) for track in peaks]
        merged = intervals.union(*concatenate(sets)[:2])
        having = sum(intervals.overlaps(merged.starts, merged.ends, rows).astype(int) for rows in sets)
        parts.append(block.frame(*merged.take(np.asarray(having) >= least)[:2]))
    return pl.concat(parts)


def describes(peaks: Attribute, tracks: list[Attribute]) -> bool:
    """Whether all that is known of a file's sample is true of one of the tracks."""
    return any(fields_of(peaks).items() <= fields_of(track).items() for track in tracks)


def prepared(
    groups: Groups, assay: Assay, design: Design, surveyor: Surveyor, params: Params, inputs: Inputs, work: Work
) -> Prepared:
    tracks, given = groups.tracks, None
    if regions := inputs.optional(params.regions):
        given = given_sites(regions)
    elif params.peaks:
        given = consensus(inputs.many(params.peaks), groups, design, work.layout)
    if assay == "table" and params.bin_size:
        raise InputError("bin_size: a count table is tested at its own rows. Remove it, or give the reads.")
    if params.bin_size:
        work.layout.require_room(None, params.bin_size, WINDOW_COST._replace(kept=80 + 40 * len(tracks)), work.threads)
    if assay in ("methylation", "signed") and params.normalise not in ("auto", "none"):
        raise InputError(f"normalise: {ASSAY_WORDS[assay]} is not scaled. Remove that option.")
    if assay == "signed" and params.normalise == "auto" and has_spike_in(tracks[0]):
        raise InputError(
            f"The spike-in cannot be applied, since {ASSAY_WORDS[assay]} is not scaled. Give the reads or their "
            "counts. To compare these without it, which hides a global shift, set normalise=none."
        )
    made = modelled(
        tracks, assay, given, design, surveyor, work.rng, work.map, params.bin_size, keep_windows=params.keep_windows
    )
    found = with_scaling(made, tracks, assay, design, params) if isinstance(made, Amounts) else Prepared(made)
    if found.study.sites.is_empty() and found.study.kind != "runs":
        raise NothingToTest
    require_distinct(tracks, found.study, design)
    study = replace(found.study, kind="peaks") if params.peaks else found.study
    if assay == "table":
        return replace(found, study=study, offered=tracks[0].source_rows if given is None else 0)
    return replace(found, study=study, offered=0 if given is None else given.height)


def with_scaling(amounts: Amounts, tracks: list[Attribute], assay: Assay, design: Design, params: Params) -> Prepared:
    for track, counts in zip(tracks, amounts.study.model.counts.T, strict=True):
        require_signal(track.name, counts if len(counts) >= 100 or assay == "table" else track.track.values)
    chosen = scaled(tracks, amounts, assay, design, params)
    # Unscaled counts are no alternative, since depth always differs.
    studies = {way: amounts.scaled(sizes) for way, sizes in chosen.sizes.items() if way == chosen.way or way != "none"}
    study = studies.pop(chosen.way)
    # Nor is any other scaling, where a spike-in shows a shift that it could not have seen.
    is_settled = chosen.way == "spike-in" and abs(chosen.shift or 0) >= PLAIN_SHIFT
    return Prepared(study, chosen, {} if is_settled else studies)


def require_distinct(tracks: list[Attribute], study: Study, design: Design) -> None:
    """Copies of one sample would pass for replicates that agree perfectly, and everything would be called."""
    levels = (getattr(study.model, "typical", None) or study.model).levels[:5000]
    replicate, in_first = design.members.argmax(1), design.sides[0]
    for a, b in combinations(range(len(tracks)), 2) if len(levels) >= 20 else ():
        are_replicates = in_first[a] == in_first[b] and replicate[a] != replicate[b]
        if are_replicates and all(
            np.allclose(rows[:, a], rows[:, b], 1e-6, 0, equal_nan=True) for rows in (levels[:20], levels)
        ):
            raise InputError(
                f"{tracks[a].name} and {tracks[b].name} hold the same data, so they are not replicates. Leave one out."
            )
