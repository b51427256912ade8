"""Learn from the labelled candidates, judge what was learnt, and rank them all."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.special import ndtri

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Mapper, Work, in_turn
from analysis.kinds.prioritize import HISTONE_COVERAGE, LENGTH, LEVEL, SCORE, TSS_SCORE, Params, tables
from analysis.kinds.prioritize.candidates import Described, candidate_rows, describe
from analysis.kinds.prioritize.chance import chances_of
from analysis.kinds.prioritize.labels import Labels, read_labels
from analysis.kinds.prioritize.outputs import Summary
from analysis.kinds.prioritize.tree_table import tree_table
from analysis.kinds.prioritize.verdict import Verdict
from analysis.kinds.prioritize.wording import cautions, headline, methods
from analysis.methods.classification import held_out
from analysis.methods.classification.beyond_chance import BeyondChance, beyond_chance
from analysis.methods.classification.importance import importances
from analysis.methods.classification.significance import permutation_test
from analysis.stats import roc, trees
from analysis.text.tables import ranked_bed
from attributes.track import Floats

FINAL_TREES = 300
THREADED_FROM = 1_000
"""Labels. Smaller trees spend their time in Python, where threads only get in each other's way."""
ROWS_PER_TASK = 20_000


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    notes: list[str] = []
    rows = candidate_rows(params, inputs, work, notes)
    labels = read_labels(params, inputs, rows, notes)
    work.progress(0.05, "Describing the regions")
    features = describe(params, inputs, work, rows, labels, notes)
    if SCORE in features.names:
        labels = replace(labels, score=features.column(SCORE))
    ranks = trees.as_ranks(features.values)
    values, x, y = features.values[labels.counted], ranks[labels.counted], labels.y
    for_plan, for_evaluation, for_test, for_model, for_importance, for_overlap = work.rng.spawn(6)
    spread: Mapper = work.map if len(y) >= THREADED_FROM else in_turn

    work.progress(0.1, "Holding out labelled regions")
    plan = held_out.choose_plan(labels.places[labels.counted], y, for_plan)
    subsets = subsets_of(features.names)
    unseen = held_out.evaluate(x, y, plan, subsets, for_evaluation, spread)
    test = permutation_test(
        x, y, params.permutations, for_test, spread, lambda done: work.progress(0.6 + done / 4, "Shuffling labels")
    )

    work.progress(0.85, "Ranking the regions")
    leaves = trees.tune(x, y, for_model)
    model = held_out.fit(x, y, leaves, FINAL_TREES, for_model)
    parts = np.array_split(ranks, -(-len(ranks) // ROWS_PER_TASK))
    probability = np.concatenate(work.map(model.forest.predict, parts))
    stand_ins = np.searchsorted(labels.counted, labels.stand_ins)
    probability[labels.known] = held_out.probabilities(unseen.trials, ranks[labels.known], stand_ins)
    score = values[:, 0] if SCORE in features.names else None
    overlap = against_overlap(labels, features, probability, params.permutations, for_overlap)
    verdict = Verdict(test, *held_out.against_score(unseen.placements[1], score, y), overlap)

    # Rounding keeps the order of a sum from deciding between equals.
    ranking = tables.ranking_table(rows, labels, features, probability.round(6), verdict.direction)
    rises = importances(unseen.trials, x, y, LEVEL, for_importance, spread)
    signal = np.full(len(features.names), verdict.has_signal)
    if overlap:
        at = features.names.index(LENGTH)
        signal[at] &= overlap.z[at] * np.sign(roc.auc(values[:, at], y) - 0.5) > ndtri(1 - LEVEL / 2)
    importance = tables.importance_table(features.names, rises, signal, values, y)
    frames: dict[str, pl.DataFrame | pl.LazyFrame] = {
        "ranking": ranking,
        "evaluation": tables.evaluation_table(unseen, plan, score, y),
        "importance": importance,
        "subsets": tables.subsets_table(features.names, subsets, unseen.accuracies),
        "roc": tables.roc_table(features.names, values, y),
        "tree": tree_table(model.tree, features.names, values, x, y),
        "_numbers": tables.number_columns(ranking),
        "_points": tables.points_table(labels, values, for_model),
    }
    if plan.by_place:
        frames["_model_roc"] = roc.curve_table(probability[labels.counted], y)
    summary: Summary = {
        "p_value": verdict.p,
        "has_signal": verdict.has_signal,
        "beats_score": verdict.beats_score,
        "auc": verdict.auc,
        "score_auc": verdict.score_auc,
        "chance_auc": overlap.auc if overlap else None,
        "auc_gain": verdict.gain._asdict() if verdict.gain else None,
        "regions": rows.height,
        "positives": int(y.sum()),
        "negatives": int((~y).sum()),
        "untested": rows.height - len(labels.known),
        "features": features.names,
        "score_source": features.score_source,
        "cross_validation": plan.scheme,
        "permutations": test.shuffles,
        "leaf_size": leaves._asdict(),
    }
    return Result(
        headline=headline(verdict, len(y)),
        methods=methods(verdict, labels, features, plan, FINAL_TREES),
        summary=summary,
        tables=frames,
        files={"ranking.bed": ranked_bed(ranking)},
        notes=[*cautions(verdict, plan, y), *notes],
    )


def against_overlap(
    labels: Labels, features: Described, probability: Floats, flips: int, rng: Generator
) -> BeyondChance | None:
    """On all labelled rows, since which of them count depends on their labels."""
    if (chances := chances_of(labels, rng)) is None:
        return None
    x, y = features.values[labels.known], labels.values[labels.known] == 1
    score = held_out.at_its_best(x[:, 0], y) if SCORE in features.names else None
    return beyond_chance(x, y, chances, probability[labels.known], score, flips, rng)


def subsets_of(names: list[str]) -> list[list[int]]:
    """The subsets of the features to try: all but the score, and every choice among the paper's three."""
    papers = [names.index(name) for name in (SCORE, TSS_SCORE, HISTONE_COVERAGE) if name in names]
    choices = [list(some) for size in range(len(papers), 0, -1) for some in combinations(papers, size)]
    return [list(range(1, len(names))), *choices] if SCORE in names else choices
