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
from analysis.kinds.integrate.wording import commonest_switch, headline, methods, notes
from analysis.methods.segmentations.cohort import Cohort, check_crowd
from analysis.methods.segmentations.tracks import attribute_of
from analysis.stats.units import Agreement
from attributes.errors import InputError
from attributes.track import Ints

__all__ = ["check_crowd", "run"]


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
    consensus, variability = work.both(
        lambda: attribute_of(
            f"Consensus of {len(names)} samples",
            [one.consensus for one in tallies],
            cohort,
            dominants if spread[-1].any() else labels,
        ),
        lambda: attribute_of(f"Variability of {len(names)} samples", [one.variability for one in tallies], cohort),
    )
    summary = summary_of(cohort, tallies, spread, [side.name for side in sides])
    switched = ""
    if sides:
        found_between = switches.switch_tables(cohort, sides)
        tables |= found_between
        switched = commonest_switch(found_between["switches"], summary)
    return Result(
        headline=headline(summary, states) + switched,
        methods=methods(params, summary),
        summary=summary,
        tables=tables,
        tracks={"consensus.bed": consensus, "variability.bw": variability},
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


def summary_of(cohort: Cohort, tallies: list[Tally], spread: Ints, sides: list[str]) -> Summary:
    compared = int(spread.sum())
    return {
        "samples": len(cohort.samples),
        "states": cohort.labels,
        "commonest_state": cohort.labels[cohort.shares.argmax()],
        "bin_size": cohort.size,
        "cell_size": cohort.cell_size,
        "units": sum(one.covered for one in tallies),
        "compared_units": compared,
        "calls": int(cohort.calls.sum()),
        "unanimous_units": sum(int(one.unanimous.sum()) for one in tallies),
        "tied_units": int(spread[-1].sum()),
        "sides": sides,
        "mean_variability": float(spread.sum(axis=0) @ np.arange(spread.shape[1])) / compared,
        "mean_entropy": sum(float(one.cells["entropy"].to_numpy().sum()) for one in tallies) / compared,
    }
