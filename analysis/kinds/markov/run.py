"""Choose each state's stable and variable units, test their chains, and score the genome with one state's."""

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work
from analysis.kinds.markov import Params
from analysis.kinds.markov.evaluate import Tested, assess
from analysis.kinds.markov.examples import LEAST_UNITS, Examples, choose
from analysis.kinds.markov.outputs import AT_CHANCE, BEATS_GC, Summary
from analysis.kinds.markov.scan import Scanner
from analysis.kinds.markov.wording import headline, methods, notes
from analysis.methods.segmentations.cohort import Cohort, check_crowd
from analysis.methods.segmentations.compatible import NUMBERED
from analysis.methods.segmentations.tracks import attribute_of
from attributes.attribute import Attribute
from attributes.errors import InputError, listed, shown
from attributes.layout import Block

__all__ = ["check_crowd", "run"]


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    sequence = inputs.one(params.sequence)
    cohort = Cohort(params, inputs.many(params.segmentations), work, sequence)
    wanted = params.state and state_named(params.state, cohort.labels)
    generators = {block.chroms[0]: work.rng.spawn(1)[0] for block in cohort.blocks}

    def examples_of(block: Block) -> Examples | None:
        return choose(block, cohort, sequence, params.units, generators[block.chroms[0]])

    parts = [part for part in cohort.each_block(examples_of, "Choosing bins", 0.1, 0.4) if part]
    examples = pl.concat(part.rows for part in parts)
    per_class = np.bincount(examples["state"].to_numpy(), minlength=len(cohort.labels)) // 2
    supply = pl.DataFrame(
        {"state": cohort.labels, "usable": sum(part.usable for part in parts), "per_class": per_class}
    )
    require_enough(supply, wanted, sequence, params)
    states = np.flatnonzero(per_class >= LEAST_UNITS).tolist()

    def test(state: int) -> Tested:
        work.progress(0.4 + 0.4 * states.index(state) / len(states), f"Fitting {cohort.labels[state]}")
        assert sequence.dna is not None
        rows = examples.filter(state=state).drop("state")
        return assess(cohort.labels[state], rows, sequence.dna, params, len(states))

    tested = work.map(test, states)
    tables = {
        name: pl.concat(one.tables[name].select(pl.lit(one.label).alias("state"), pl.all()) for one in tested)
        for name in tested[0].tables
    }
    for name in ("predictions", "extremes"):
        tables[name] = tables[name].select("chrom", "start", "end", pl.exclude("chrom", "start", "end"))
    tables["skipped"] = supply.filter(pl.col("per_class") < LEAST_UNITS)
    best = max(tested, key=lambda one: (one.evaluation.verdict != AT_CHANCE, one.evaluation.auc))
    scoring = next((one for one in tested if one.label == wanted), best)
    number = cohort.labels.index(scoring.label)
    change = (1 + sum(int(part.changes[number]) for part in parts)) / (2 + sum(int(p.steps[number]) for p in parts))
    scanner = Scanner(cohort, sequence, scoring.tables["predictions"], scoring.weights, params.order, change)
    tracks, cells = scored_genome(scanner, scoring.label)
    summary: Summary = {
        "samples": len(cohort.samples),
        "states": cohort.labels,
        "bin_size": cohort.size,
        "order": params.order,
        "tested": len(tested),
        "better_than_chance": sum(one.evaluation.verdict != AT_CHANCE for one in tested),
        "better_than_gc": sum(one.evaluation.verdict == BEATS_GC for one in tested),
        "best_state": best.label,
        "best_auc": best.evaluation.auc,
        "scored_state": scoring.label,
        "change_probability": change,
    }
    return Result(
        headline=headline(summary, best.evaluation),
        methods=methods(params, summary, tested),
        summary=summary,
        tables={**tables, "_cells": cells, "_inputs": cohort.input_table()},
        tracks=tracks,
        notes=notes(parts, tables["skipped"], tested, scoring, sequence) + cohort.notes(),
    )


def state_named(text: str, labels: list[str]) -> str:
    """The label that a user means: 7_Enh may also be called 7 or Enh."""
    matches = [match for match in map(NUMBERED.fullmatch, labels) if match]
    fitting = [text] if text in labels else [match[0] for match in matches if text in (match[2], match[3])]
    if len(fitting) != 1:
        raise InputError(f"state: {shown(text)} does not name one state. Choose from {listed(labels, 30)}.")
    return fitting[0]


def require_enough(supply: pl.DataFrame, wanted: str | None, sequence: Attribute, params: Params) -> None:
    if not supply["usable"].sum():
        raise InputError(
            f"{sequence.name} has no DNA free of N in any bin that two samples cover. It has "
            f"{listed(list(sequence.spans))}; each sequence needs its chromosome's name and coordinates."
        )
    rows = supply.filter(state=wanted) if wanted else supply
    label, _, most = rows.row(int(rows["per_class"].to_numpy().argmax()))
    if most < LEAST_UNITS:
        problem = f"state: {label} has {most}" if wanted else f"No state has enough bins: {label} has the most, {most}"
        remedy = "Raise units (the bins to learn from), or add" if params.units < LEAST_UNITS else "Add"
        other_state = ", or choose another state" if wanted else ""
        raise InputError(
            f"{problem} stable and {most} variable bins, and {LEAST_UNITS} of each are needed. {remedy} more DNA or "
            f"samples that differ{other_state}."
        )


def scored_genome(scanner: Scanner, label: str) -> tuple[dict[str, Attribute], pl.DataFrame]:
    """The tracks, and their means in cells for the overview."""
    cohort = scanner.cohort
    log_odds, posterior, cells = zip(*cohort.each_block(scanner.scan, "Scoring the genome", 0.8, 0.9), strict=True)
    tracks = {
        "log_odds.bw": attribute_of(f"Score for stable {label} (bits)", log_odds, cohort),
        "posterior.bw": attribute_of(f"Chance of stable {label}", posterior, cohort),
    }
    return tracks, pl.concat(cells)
