"""Choose each state's stable and variable units, test their chains, and score the genome with one state's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work
from analysis.kinds.markov import Params, evaluate
from analysis.kinds.markov.evaluate import BATCHES, VERDICTS
from analysis.kinds.markov.examples import Examples, choose
from analysis.kinds.markov.scan import Scanner
from analysis.methods.segmentations.cohort import Cohort, check_crowd
from analysis.methods.segmentations.compatible import NUMBERED
from analysis.methods.segmentations.tracks import attribute_of
from analysis.stats import markov, roc
from analysis.stats.folds import Folds, make_folds
from analysis.text import words
from attributes.attribute import Attribute
from attributes.errors import InputError, counted, listed, shown
from attributes.track import Floats

__all__ = ["check_crowd", "run"]

LEAST_UNITS = 100
CONFIDENT = 25
HISTOGRAM_BINS = 40


@dataclass
class Tested:
    label: str
    folds: Folds
    weights: Floats
    tables: dict[str, pl.DataFrame]
    """This state's rows of each table."""


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    sequence = inputs.one(params.sequence)
    cohort = Cohort(params, inputs.many(params.segmentations), work, sequence)
    wanted = params.state and state_named(params.state, cohort.labels)
    generators = dict(
        zip((block.chroms[0] for block in cohort.blocks), work.rng.spawn(len(cohort.blocks)), strict=True)
    )
    chosen = cohort.each_block(
        lambda block: choose(block, cohort, sequence, params.units, generators[block.chroms[0]]),
        "Choosing units",
        0.1,
        0.4,
    )
    parts = [part for part in chosen if part]
    examples = pl.concat(part.rows for part in parts)
    per_class = np.bincount(examples["state"].to_numpy(), minlength=len(cohort.labels)) // 2
    supply = pl.DataFrame(
        {"state": cohort.labels, "usable": sum(part.usable for part in parts), "per_class": per_class}
    )
    require_enough(supply, wanted, sequence, params)
    states = np.flatnonzero(per_class >= LEAST_UNITS).tolist()

    def test(state: int) -> Tested:
        work.progress(0.4 + 0.4 * states.index(state) / len(states), f"Fitting {cohort.labels[state]}")
        rows = examples.filter(state=state).drop("state")
        return test_state(cohort.labels[state], rows, sequence, params, len(states))

    tested = {one.label: one for one in work.map(test, states)}
    tables = {
        name: pl.concat(
            one.tables[name].select(pl.lit(label).alias("state"), pl.all()) for label, one in tested.items()
        )
        for name in next(iter(tested.values())).tables
    }
    for name in ("predictions", "extremes"):
        tables[name] = tables[name].select("chrom", "start", "end", pl.exclude("chrom", "start", "end"))
    tables["skipped"] = supply.filter(pl.col("per_class") < LEAST_UNITS)
    best = tables["evaluation"].sort(pl.col("verdict") != VERDICTS[0], "auc", descending=True, maintain_order=True)
    scoring = tested[wanted or best["state"][0]]
    number = cohort.labels.index(scoring.label)
    change = (1 + sum(int(part.changes[number]) for part in parts)) / (2 + sum(int(p.steps[number]) for p in parts))
    scanner = Scanner(cohort, sequence, scoring.tables["predictions"], scoring.weights, params.order, change)
    tracks, cells = scored_genome(scanner, scoring.label)
    summary = {
        "samples": len(cohort.samples),
        "states": cohort.labels,
        "bin_size": cohort.size,
        "order": params.order,
        "tested": len(tested),
        "better_than_chance": int((best["verdict"] != VERDICTS[0]).sum()),
        "better_than_gc": int((best["verdict"] == VERDICTS[2]).sum()),
        "best_state": best["state"][0],
        "best_auc": best["auc"][0],
        "scored_state": scoring.label,
        "change_probability": change,
    }
    return Result(
        headline=headline(summary, best.row(0, named=True)),
        methods=methods(params, summary, list(tested.values())),
        summary=summary,
        tables={**tables, "_cells": cells, "_inputs": cohort.input_table()},
        tracks=tracks,
        notes=notes(parts, tables["skipped"], list(tested.values()), scoring, sequence) + cohort.notes(),
    )


def state_named(text: str, labels: list[str]) -> str:
    """7_Enh may also be called 7 or Enh."""
    matches = [match for match in map(NUMBERED.fullmatch, labels) if match]
    fitting = [text] if text in labels else [match[0] for match in matches if text in (match[2], match[3])]
    if len(fitting) != 1:
        raise InputError(f"state: {shown(text)} does not name one state. Choose from {listed(labels, 30)}.")
    return fitting[0]


def require_enough(supply: pl.DataFrame, wanted: str | None, sequence: Attribute, params: Params) -> None:
    if not supply["usable"].sum():
        raise InputError(
            f"{sequence.name} has no DNA free of N in any unit that two samples cover. It has "
            f"{listed(list(sequence.spans))}; each sequence needs its chromosome's name and coordinates."
        )
    rows = supply.filter(state=wanted) if wanted else supply
    label, _, most = rows.row(int(rows["per_class"].to_numpy().argmax()))
    if most < LEAST_UNITS:
        problem = f"state: {label} has {most}" if wanted else f"No state has enough units: {label} has the most, {most}"
        remedy = "Raise units, or add" if params.units < LEAST_UNITS else "Add"
        raise InputError(
            f"{problem} stable and {most} variable units, and {LEAST_UNITS} of each are needed. {remedy} more DNA or "
            f"samples that differ{', or choose another state' * bool(wanted)}."
        )


def test_state(label: str, rows: pl.DataFrame, sequence: Attribute, params: Params, tests: int) -> Tested:
    assert sequence.dna is not None
    chroms, starts, ends = (column.to_numpy() for column in (rows["chrom"].rle_id(), rows["start"], rows["end"]))
    folds = make_folds(
        chroms.astype(np.int64), starts, ends, "chromosome", params.folds, np.random.default_rng(params.seed)
    )
    dna = markov.Stretches(sequence.dna, rows["offset"].to_numpy(writable=True), params.bin_size)
    stable, gc = rows["stable"].to_numpy(), markov.gc_content(dna)
    fits = [evaluate.fit(dna, stable, folds, order) for order in params.orders]
    fitted, by_gc = fits[params.order], evaluate.gc_scores(gc, stable, folds)
    verdict = evaluate.judged(fitted.log_odds, by_gc, stable, tests)
    classes = {
        f"{side}_{name}": float(values[which].mean())
        for name, values in (("variability", rows["variability"].to_numpy()), ("gc", gc))
        for side, which in (("stable", stable), ("variable", ~stable))
    }
    predictions = rows.drop("offset").with_columns(fold=folds.of, gc=gc, log_odds=fitted.log_odds)
    ranked = predictions.sort("log_odds", descending=True, maintain_order=True).drop("fold")
    edges = np.histogram_bin_edges(fitted.log_odds, HISTOGRAM_BINS)
    histogram = {
        side: np.histogram(fitted.log_odds[which], edges)[0]
        for side, which in (("stable", stable), ("variable", ~stable))
    }
    curves = [
        pl.DataFrame(roc.curve(scores, stable)._asdict()).with_columns(method=pl.lit(method))
        for method, scores in (("chains", fitted.log_odds), ("gc", by_gc))
    ]
    tables = {
        "evaluation": pl.DataFrame([verdict | {"held_out": folds.scheme} | classes]),
        "orders": pl.DataFrame({"order": params.orders, "auc": [roc.auc(fit.log_odds, stable) for fit in fits]}),
        "kmers": evaluate.telling_words(fitted, params.order + 1),
        "predictions": predictions,
        "extremes": pl.concat([ranked.head(CONFIDENT), ranked.tail(CONFIDENT)]),
        "_histograms": pl.DataFrame({"low": edges[:-1], "high": edges[1:], **histogram}),
        "_curves": pl.concat(curves),
    }
    return Tested(label, folds, fitted.weights, tables)


def scored_genome(scanner: Scanner, label: str) -> tuple[dict[str, Attribute], pl.DataFrame]:
    """The tracks, and their means in cells for the overview."""
    cohort = scanner.cohort
    log_odds, posterior, cells = zip(*cohort.each_block(scanner.scan, "Scoring the genome", 0.8, 0.9), strict=True)
    tracks = {
        "log_odds.bw": attribute_of(f"Log-odds of stable {label} (bits)", log_odds, cohort),
        "posterior.bw": attribute_of(f"HMM posterior of stable {label}", posterior, cohort),
    }
    return tracks, pl.concat(cells)


def headline(summary: dict[str, Any], best: dict[str, Any]) -> str:
    tested, found = counted(summary["tested"], "tested state"), summary["better_than_chance"]
    figures = f"{best['state']}, with a held-out AUC of {best['auc']:.2f}"
    chains = f"Markov chains of DNA (order {summary['order']})"
    if not found:
        return (
            f"{chains} were not shown to tell stable units from variable ones, in {tested}. The highest is {figures}, "
            f"whose interval ({best['auc_lower']:.2f} to {best['auc_upper']:.2f}) does not rise above chance."
        )
    return (
        f"{chains} tell stable units from variable ones in {found} of {tested}, and clearly beat GC content in "
        f"{summary['better_than_gc'] or 'none'}. The best is {figures} (GC content alone: {best['gc_auc']:.2f})."
    )


def notes(
    parts: list[Examples], skipped: pl.DataFrame, tested: list[Tested], scoring: Tested, dna: Attribute
) -> list[str]:
    reasons = {
        "without_dna": f"lack their whole length of DNA in {dna.name}, or are partly masked",
        "with_n": "hold an N",
        "sparse": "have a state in only one sample, or in under half of them",
    }
    totals = {reason: sum(getattr(part, key) for part in parts) for key, reason in reasons.items()}
    found = [f"Left out: {counted(total, 'unit')} that {reason}." for reason, total in totals.items() if total]
    if skipped.height:
        found.append(
            f"Skipped for having under {LEAST_UNITS} units in a class: {listed(skipped['state'].to_list(), 25)}."
        )
    if blocked := [one.label for one in tested if one.folds.scheme != "chromosome"]:
        found.append(
            f"The units of {listed(blocked)} lie on fewer than three chromosomes, or mostly on one, so blocks with a "
            "buffer were held out instead of chromosomes."
        )
    if scoring.tables["evaluation"]["verdict"][0] == VERDICTS[0]:
        found.append(f"The tracks come from the model of {scoring.label}, which was not shown to beat chance.")
    return found


def methods(params: Params, summary: dict[str, Any], tested: list[Tested]) -> str:
    blocks = any(one.folds.scheme != "chromosome" for one in tested)
    return (
        f"Following Park (Genomics & Informatics, 2018), {summary['samples']} segmentations were cut into units of "
        f"{words.bases(params.bin_size)}. For each dominant state and chromosome, units free of N were ordered by "
        "their variability (the number of states seen), then by the dominant state's count, then at random. Up to "
        f"{params.units:,} were taken from each end, so that stable units were strictly less variable than equally "
        f"many variable ones. States with under {LEAST_UNITS} units in a class were skipped. A Markov chain of order "
        f"{params.order} was fitted to each class, on both strands, with a pseudocount of 1. Units were classified by "
        f"log-odds, with stable as the positive class, in up to {params.folds} held-out folds of whole chromosomes"
        f"{' (or of buffered blocks, for states on too few chromosomes)' * blocks}. The baseline was GC content, with "
        "its direction learned in training. Intervals are 95% over all tested states (Bonferroni), from DeLong's terms "
        f"summed in {BATCHES} batches along the genome, with the variance doubled for the dependence between folds."
    )
