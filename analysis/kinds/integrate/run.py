"""Count the samples in each state, unit by unit, and sum up the blocks."""

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work
from analysis.kinds.integrate import Params, similarity, switches
from analysis.kinds.integrate.extremes import extremes_table
from analysis.kinds.integrate.outputs import Summary
from analysis.kinds.integrate.similarity import ratio
from analysis.kinds.integrate.tally import Tally, tally
from analysis.methods.segmentations.cohort import Cohort, check_crowd
from analysis.methods.segmentations.tracks import attribute_of
from analysis.stats.units import Agreement
from analysis.text import words
from attributes.errors import InputError, counted, listed
from attributes.track import Ints

__all__ = ["check_crowd", "run"]

COMMON_SHARE = 0.001
"""A state that is rarer than this is too uncertain for the headline."""


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    cohort = Cohort(params, inputs.many(params.segmentations), work, lowest_wins=params.ties == "lowest")
    sides = switches.sides_of(cohort, params.groups)
    names, labels = [sample.name for sample in cohort.samples], cohort.labels
    if params.min_count > len(names):
        raise InputError(f"min_count: there are only {len(names)} samples, so choose at most {len(names)}.")
    found = cohort.each_block(lambda block: tally(block, cohort, params.min_count), "Counting states", 0.1, 0.8)
    tallies = [one for one in found if one]

    def total(part: str) -> Ints:
        return np.sum([getattr(one, part) for one in tallies], axis=0)

    def joined(part: str) -> pl.DataFrame:
        return pl.concat([getattr(one, part) for one in tallies])

    spread, pairs, agreement = total("spread"), total("pairs"), Agreement(*total("agreement"))
    if not pairs.any():
        raise InputError("No two of these segmentations cover the same place. Check the files and their chromosomes.")
    states = state_table(cohort, spread[:-1], total("unanimous"), pairs)
    samples = similarity.sample_table(agreement, names, cohort.off_grid)
    levels = np.flatnonzero(spread.sum(axis=0))
    levels = np.arange(min(levels[0], 1), levels[-1] + 1)
    dominants = cohort.dominant_labels
    dominant, level = np.nonzero(spread)
    tables: dict[str, pl.DataFrame | pl.LazyFrame] = {
        "units": pl.concat([table for one in tallies for table in one.units]),
        "variability": pl.DataFrame({"variability": levels, "units": spread.sum(axis=0)[levels]}),
        "variability_by_state": pl.DataFrame(
            {"state": pl.Series(dominants).gather(dominant), "variability": level, "units": spread[dominant, level]}
        ),
        "states": states,
        "trades": similarity.trade_table(pairs, cohort.shares, labels),
        "similarity": similarity.similarity_table(agreement, names),
        "samples": samples,
        "extremes": extremes_table(joined("stable"), joined("variable"), dominants),
        "_cells": joined("cells"),
        "_inputs": samples.select("sample").join(cohort.input_table(), "sample", maintain_order="left_right"),
    }
    consensus, variability = [one.consensus for one in tallies], [one.variability for one in tallies]
    tracks = {
        "consensus.bed": attribute_of(
            f"Consensus of {len(names)} samples", consensus, cohort, dominants if spread[-1].any() else labels
        ),
        "variability.bw": attribute_of(f"Variability of {len(names)} samples", variability, cohort),
    }
    summary = summary_of(cohort, tallies, spread)
    summary["sides"], switched = [side.name for side in sides], ""
    if sides:
        found_between = switches.switch_tables(cohort, sides)
        tables |= found_between
        switched = switches.commonest(found_between["switches"], sides)
    return Result(
        headline=headline(summary, states) + switched,
        methods=methods(params, summary),
        summary=summary,
        tables=tables,
        tracks=tracks,
        notes=cohort.notes() + notes(params, names, spread, agreement),
    )


def state_table(cohort: Cohort, spread: Ints, unanimous: Ints, pairs: Ints) -> pl.DataFrame:
    others = pairs - np.diag(pairs.diagonal())
    partners = [" or ".join(sorted(np.array(cohort.labels)[row == row.max()])) if row.any() else None for row in others]
    return pl.DataFrame(
        {
            "state": cohort.labels,
            "share": cohort.shares,
            "dominant_units": spread.sum(axis=1),
            "unanimous_units": unanimous,
            "mean_variability": ratio(spread @ np.arange(spread.shape[1]), spread.sum(axis=1)),
            "consistency": ratio(pairs.diagonal(), pairs.sum(axis=1)),
            "main_partner": pl.Series(partners, dtype=pl.String),
        }
    )


def summary_of(cohort: Cohort, tallies: list[Tally], spread: Ints) -> Summary:
    units = int(spread.sum())
    return {
        "samples": len(cohort.samples),
        "states": cohort.labels,
        "commonest_state": cohort.labels[cohort.shares.argmax()],
        "bin_size": cohort.size,
        "cell_size": cohort.cell_size,
        "units": units,
        "compared_units": sum(one.compared for one in tallies),
        "calls": int(cohort.calls.sum()),
        "unanimous_units": sum(int(one.unanimous.sum()) for one in tallies),
        "tied_units": int(spread[-1].sum()),
        "sides": [],
        "mean_variability": float(spread.sum(axis=0) @ np.arange(spread.shape[1])) / units,
        "mean_entropy": sum(float(one.cells["entropy"].to_numpy().sum()) for one in tallies) / units,
    }


def headline(summary: Summary, states: pl.DataFrame) -> str:
    where = f"{counted(summary['compared_units'], 'bin')} of {words.bases(summary['bin_size'])}"
    common = states.drop_nans("consistency").filter(pl.col("share") >= COMMON_SHARE).sort("consistency", "state")
    if states["main_partner"].is_null().all():
        return f"The {summary['samples']} samples never differ in state, in {where}."
    same = summary["unanimous_units"]
    share = same / summary["compared_units"]
    agree = f"Across {summary['samples']} samples, the state never changes in {same:,} of {where} ({share:.1%})."
    if common.height < 2:
        return agree
    most, least = common.row(-1, named=True), common.row(0, named=True)
    return (
        f"{agree} {most['state']} is the most consistent state (a second sample shares it {most['consistency']:.0%} "
        f"of the time) and {least['state']} the least ({least['consistency']:.0%})."
    )


def notes(params: Params, names: list[str], spread: Ints, agreement: Agreement) -> list[str]:
    found = []
    if none := int(spread[:, 0].sum()):
        found.append(
            f"In {counted(none, 'bin')}, no state is seen in {params.min_count} samples. Their variability is 0, "
            "which does not mean that they are stable."
        )
    if tied := int(spread[-1].sum()):
        found.append(f"In {counted(tied, 'bin')}, no one state is the commonest. The consensus marks them as ties.")
    covered = agreement.shared.diagonal()
    if empty := [name for name, units in zip(names, covered, strict=True) if not units]:
        found.append(f"No state in the part of the genome that was used: {listed(empty)}.")
    identical = (agreement.same == covered) & (covered == covered[:, None]) & (covered > 0)
    if twins := [name for name, row in zip(names, identical, strict=True) if row.sum() > 1]:
        found.append(f"Identical to another sample, and counted all the same: {listed(twins)}.")
    return found


def methods(params: Params, summary: Summary) -> str:
    tie = "the lowest-numbered on a tie" if params.ties == "lowest" else "with ties marked as such"
    between = " A group's state in a bin is that of more than half of its samples." if params.groups else ""
    return (
        f"{summary['samples']} segmentations with {counted(len(summary['states']), 'state')} were cut into bins of "
        f"{words.bases(params.bin_size)}, following Park (Genomics & Informatics, 2018). In each bin a sample took "
        "the state that covers most of it; samples without a state there were not counted. A bin's variability is "
        f"the number of states seen in at least {counted(params.min_count, 'sample')}, and its dominant state is the "
        f"commonest, {tie}. With p a state's share of the samples in the bin and q its share "
        "of all calls, entropy is the sum of -p log2(p) and the epilogos score the sum of p log2(p / q). Two samples' "
        "agreement is the share of their common bins in which they have the same state; foreground agreement leaves "
        f"out bins in which both are in the commonest state, {summary['commonest_state']}. Variable regions "
        "are runs of bins in which at least half of the pairs of samples differ, ranked by log2(1 + bins) times the "
        f"mean unlikeness of their states: -log2 of how often two states border on each other.{between}"
    )
