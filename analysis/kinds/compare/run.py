"""From the samples to the regions that differ, and the checks of both."""

from dataclasses import replace

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work
from analysis.kinds.compare import MOST_SAMPLES, Params, artefacts, sample_checks, stability, tables, wording
from analysis.kinds.compare.groups import Groups, are_public, groups_of, misnamed
from analysis.kinds.compare.outputs import TRACKS, UNCHANGED, Summary
from analysis.kinds.compare.overlooked import overlooked
from analysis.kinds.compare.replicates import replicates_of
from analysis.kinds.compare.signed_scales import scale_sentence
from analysis.kinds.compare.sites import one_assay, prepared
from analysis.kinds.compare.verdict import verdict
from analysis.methods.differences.assays import ASSAY_WORDS, with_zeros
from analysis.methods.differences.facts import Assay
from analysis.methods.differences.survey import Surveyor
from analysis.methods.differences.windows import Grid, default_size
from analysis.methods.sample_fields import has_spike_in
from analysis.text.tables import bed_text
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.errors import InputError, counted, listed

LEAST_COVERED = 0.9
SITES_OF_SIGNAL = ("given", "peaks", "windows", "whole peaks")
"""Only these could have been called, so the calls are special only if they are unlike the rest of them."""


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    if len(tracks := inputs.many(params.tracks)) > MOST_SAMPLES:
        raise InputError(f"tracks: these files hold {len(tracks):,} tracks, and at most {MOST_SAMPLES} are allowed.")
    groups = groups_of(tracks, params)
    assay, replicates = one_assay(groups.tracks), replicates_of(groups, params)
    design, notes = replicates.design, list[str]()
    if assay == "coverage":
        groups = with_zero_gaps(groups, notes)
    notes += [*spike_in_notes(groups.tracks[0], assay), *sample_notes(groups, work)]
    surveyor = Surveyor(Grid(work.layout, params.bin_size or default_size(groups.tracks, work.layout)))
    if not (design.freedom or params.bin_size or assay in ("methylation", "table")):
        surveyor = surveyor.for_pair(groups.tracks)

    work.progress(0.1, "Measuring the samples")
    shift = None
    if assay == "signed" and design.freedom:
        shift = scale_sentence(groups, surveyor.grid, may_refuse=params.normalise == "auto")
    ready = prepared(groups, assay, design, surveyor, params, inputs, work)
    study = ready.study
    work.progress(0.5, "Testing")
    calls = study.calls(design, params.fdr)
    found = study.regions(calls, params.fdr)
    regions, levels = tables.regions_of(study, calls, found, design, groups)
    if controls := [*groups.controls, *inputs.many(params.controls)]:
        regions = regions.hstack([artefacts.flags(regions, groups, controls, surveyor, work)])

    work.progress(0.7, "Checking the samples and the calls")
    alike = sample_checks.likeness(study, design, surveyor.grid.size)
    samples = tables.samples_of(groups, assay, ready, alike, work.layout)
    odd_first = np.argsort(design.pooled(np.nan_to_num(alike.r).mean(0)) / design.members.sum(0), kind="stable")
    trials = stability.trials_of(study, calls, ready.others, replicates, odd_first, work)
    stable = stability.stability(study, design, calls, found, trials, params.fdr, work)
    regions = regions.with_columns(doubt=pl.Series(stable.doubts, dtype=pl.String))
    higher = {name: regions.filter(higher=name).height for name in groups.names}
    tilted, called = stability.is_tilted(study, calls), int(np.count_nonzero(calls.q <= params.fdr))
    odd = stability.least_typical(replicates, odd_first)
    said, in_doubt = verdict(stable.trials, higher, tilted=tilted, runs=called if study.chance else None, odd=odd)

    warnings = warnings_of(samples, groups, sample_checks.differ_in_sex(groups, study.sites, calls.q <= params.fdr))
    advice = [field.sentence] if (field := overlooked(groups, design, alike.products)) else []

    tested = tables.tested_of(study, calls)
    sides = zip(TRACKS, groups.names, strict=True)
    sets = {file: (f"Higher in {name}", regions.filter(higher=name)) for file, name in sides}
    if study.kind in SITES_OF_SIGNAL:
        name = f"Unchanged between {' and '.join(groups.names)}"
        sets[UNCHANGED] = name, tables.unchanged_of(tested, regions, work.layout)
    summary = Summary(
        groups=list(groups.names),
        samples=[int(side.sum()) for side in design.sides],
        replicates=[int(design.in_first.sum()), int((~design.in_first).sum())],
        groups_are_public=are_public(groups, params),
        assay=assay,
        sites=study.kind,
        tested=tested.height,
        regions=regions.height,
        higher=list(higher.values()),
        domains=regions.filter(kind="domain").height,
        artefacts=regions["artefact"].count() if controls else None,
        candidates=not design.freedom,
        normalisation=ready.scaled.way if ready.scaled else None,
        shift=ready.scaled.shift if ready.scaled else None,
        components=alike.shares.round(6).tolist(),
        warnings=warnings + advice,
        unchecked=alike.unchecked,
        verdict=said,
        in_doubt=in_doubt,
    )
    share_called = called / max(tested.height, 1)
    shift = wording.shift_sentence(summary, ready.scaled, share_called) if ready.scaled else shift
    is_mixed_up = alike.swapped.any() or alike.outlying.any() or misnamed(groups)
    caution = "Check the samples first: one may be swapped, or an outlier." if is_mixed_up else None
    basis, doubt = wording.basis_sentence(replicates), said if in_doubt and design.freedom else None
    lanes = None if params.subject else wording.pooling_sentence(summary, params)
    sentences = [wording.headline(summary, params.fdr, ready.scaled), lanes, basis, shift, *advice, caution, doubt]
    return Result(
        headline=" ".join(filter(None, [*sentences, wording.shape_sentence(summary)])),
        methods=wording.methods(summary, replicates, params, surveyor.grid.size),
        summary=summary,
        tables={
            "regions": regions,
            "tested": tested,
            "levels": levels,
            "samples": samples,
            "correlations": tables.correlations_of(groups, alike),
            "checks": stable.trials,
            "_points": tables.points_of(tested, params.fdr),
        },
        tracks={file: as_track(name, rows, work) for file, (name, rows) in sets.items()},
        # As a BED file's name, 0 would be read back as a signal's value, and E14 as a state.
        files={"regions.bed": bed_text(regions, pl.col("higher").str.replace(r"^[-+.EU]?\d", "group_$0"))},
        notes=[*notes, *untested_note(ready.offered, tested.height), *summary["warnings"]],
        gaps={track.name: track.gaps for track in groups.tracks},
    )


def as_track(name: str, regions: pl.DataFrame, work: Work) -> Attribute:
    return from_frame(name, regions.select("chrom", "start", "end"), work.layout.genome, "zero")


def with_zero_gaps(groups: Groups, notes: list[str]) -> Groups:
    tracks = with_zeros(groups.tracks)
    if filled := sorted(new.name for new, before in zip(tracks, groups.tracks, strict=True) if new is not before):
        notes.append(
            f"The gaps of {listed(filled)} count as zeros in the comparison: they hold no zero, and lack rows where "
            "other samples have some. The read option gaps=missing leaves such places out."
        )
    return replace(groups, tracks=tracks)


def spike_in_notes(track: Attribute, assay: Assay) -> list[str]:
    columns = [field for field in track.fields if "spike" in field]
    if columns and assay in ("signed", "methylation"):
        return [f"Not used: the column {columns[0]}, since {ASSAY_WORDS[assay]} is not scaled."]
    if columns and not has_spike_in(track):
        return [f"Not used: the column {columns[0]}. For a spike-in, name it spike_in (reads) or spike_in_factor."]
    return []


def sample_notes(groups: Groups, work: Work) -> list[str]:
    notes = []
    if left_out := [track.name for track in groups.left_out]:
        notes.append(f"Left out, as of neither group: {listed(left_out, 10)}.")
    tracks, chroms = groups.tracks, work.layout.chroms
    if tracks[0].type == "methylation":
        having = {(first, chrom) for track, first in zip(tracks, groups.in_first, strict=True) for chrom in track.spans}
        if lacking := [chrom for chrom in chroms if not {(True, chrom), (False, chrom)} <= having]:
            notes.append(f"Not tested, since a group has no CpG there: {listed(lacking)}.")
        return notes
    if lacking := [chrom for chrom in chroms if not all(chrom in track.spans for track in tracks)]:
        notes.append(f"Not tested, since a sample has no row there: {listed(lacking)}.")
    widest = max(track.bases for track in tracks)
    if patchy := [track for track in tracks if track.gaps == "missing" and track.bases < LEAST_COVERED * widest]:
        notes.append(
            f"Only places with data in every sample are tested. Some have data on as little as "
            f"{min(track.bases for track in patchy) / widest:.0%} of the bases that another has: "
            f"{listed(sorted(track.name for track in patchy))}. Is a file cut off? If gaps mean zero, read it with "
            "gaps=zero."
        )
    return notes


def untested_note(offered: int, tested: int) -> list[str]:
    if tested >= offered:
        return []
    return [f"{offered - tested:,} of {offered:,} regions were not tested: they are masked, or lack data or reads."]


def warnings_of(samples: pl.DataFrame, groups: Groups, differ_in_sex: bool) -> list[str]:
    odd = samples.drop_nulls("warning").sort("sample")
    warnings = [f"{name} {problem}." for name, problem in odd.select("sample", "warning").head(6).iter_rows()]
    if odd.height > 6:
        warnings.append(f"The table of samples has {counted(odd.height - 6, 'further warning')}.")
    if differ_in_sex:
        warnings.append("The groups seem to differ in sex, so calls on X and Y need not be due to the condition.")
    if wrong := misnamed(groups):
        warnings.append(f"By name, {listed(wrong)} would be of the other group. Are the groups in the tracks' order?")
    return warnings
