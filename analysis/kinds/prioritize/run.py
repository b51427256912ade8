"""Learn from the labelled candidates, judge what was learnt, and rank them all."""

import re
from itertools import combinations

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Mapper, Work, in_turn
from analysis.kinds.prioritize import HISTONE_COVERAGE, NEGATIVE, POSITIVE, SCORE, TSS_SCORE, UNTESTED, Params
from analysis.kinds.prioritize.candidates import Described, candidate_rows, describe, own_columns
from analysis.kinds.prioritize.labels import PLACE, Labels, read_labels
from analysis.kinds.prioritize.tree_table import tree_table
from analysis.kinds.prioritize.verdict import Verdict, cautions, headline, methods
from analysis.methods.classification import held_out
from analysis.methods.classification.held_out import Design, HeldOut, direction_of, turned
from analysis.methods.classification.significance import permutation_test
from analysis.methods.observations import distinct
from analysis.stats import roc, trees
from analysis.text.tables import bed_text
from attributes.track import Floats

FINAL_TREES = 300
THREADED_FROM = 1_000
"""Labels. Smaller trees spend their time in Python, where threads only get in each other's way."""
ROWS_PER_TASK = 20_000
POINTS_PER_CLASS = 1_000
# Neither 007 nor a long code, which would not survive as a number.
PLAIN_NUMBER = r"^(-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,3})?|NA|)$"
IDENTIFIER = re.compile(r"(^|[^a-z]|gene|peak|entrez)(name|id)$", re.I)


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    notes: list[str] = []
    rows = candidate_rows(params, inputs, work, notes)
    labels = read_labels(params, inputs, work, rows, notes)
    work.progress(0.05, "Describing the regions")
    features = describe(params, inputs, work, rows, labels, notes)
    ranks = trees.as_ranks(features.values)
    values, x, y = features.values[labels.counted], ranks[labels.counted], labels.y
    for_design, for_evaluation, for_test, for_model = work.rng.spawn(4)
    spread: Mapper = work.map if len(y) >= THREADED_FROM else in_turn

    work.progress(0.1, "Holding out labelled regions")
    design = held_out.choose_design(labels.places[labels.counted], y, for_design)
    subsets = subsets_of(features.names)
    unseen = held_out.evaluate(x, y, design, subsets, for_evaluation, spread)
    test = permutation_test(
        x, y, params.permutations, for_test, spread, lambda done: work.progress(0.6 + done / 4, "Shuffling labels")
    )
    score = values[:, 0] if SCORE in features.names else None
    verdict = Verdict(test, *held_out.against_score(unseen.placements[1], score, y))

    work.progress(0.85, "Ranking the regions")
    leaves = trees.tune(x, y, for_model)
    model = held_out.fit(x, y, leaves, FINAL_TREES, for_model)
    parts = np.array_split(ranks, -(-len(ranks) // ROWS_PER_TASK))
    probability = np.concatenate(work.map(model.forest.predict, parts))
    sites = np.searchsorted(labels.counted, labels.stand_ins)
    probability[labels.known] = held_out.probabilities(unseen.trials, ranks[labels.known], sites)

    # Rounding keeps the order of a sum from deciding between equals.
    ranking = ranking_table(rows, labels, features, probability.round(6), verdict.direction)
    importance = importance_table(features.names, trees.importances(model.forest, x, y, for_model), values, y)
    tables: dict[str, pl.DataFrame | pl.LazyFrame] = {
        "ranking": ranking,
        "evaluation": evaluation_table(unseen, design, score, y),
        "importance": importance,
        "subsets": subsets_table(features.names, subsets, unseen.accuracies),
        "roc": roc_table(features.names, values, y),
        "tree": tree_table(model.tree, features.names, values, x, y),
        "_numbers": number_columns(ranking),
        "_points": points_table(labels, values, for_model),
    }
    if design.by_place:
        tables["_model_roc"] = curve_table(probability[labels.counted], y)
    summary = {
        "p_value": test.p,
        "has_signal": verdict.has_signal,
        "beats_score": verdict.beats_score,
        "auc": verdict.auc,
        "score_auc": verdict.score_auc,
        "auc_gain": verdict.gain and verdict.gain._asdict(),
        "regions": rows.height,
        "positives": int(y.sum()),
        "negatives": int((~y).sum()),
        "untested": rows.height - len(labels.known),
        "features": features.names,
        "score_source": features.score_source,
        "cross_validation": design.scheme,
        "permutations": test.shuffles,
        "leaf_size": leaves._asdict(),
    }
    return Result(
        headline=headline(verdict, len(y)),
        methods=methods(verdict, labels, features, design, FINAL_TREES),
        summary=summary,
        tables=tables,
        files={"ranking.bed": bed_text(ranking, pl.format("rank_{}", "rank"))},
        notes=[*cautions(verdict, design, y), *notes],
    )


def subsets_of(names: list[str]) -> list[list[int]]:
    """Short of all features: all but the score, and every choice among the paper's three."""
    papers = [names.index(name) for name in (SCORE, TSS_SCORE, HISTONE_COVERAGE) if name in names]
    choices = [list(some) for size in range(len(papers), 0, -1) for some in combinations(papers, size)]
    return [list(range(1, len(names)))] * (SCORE in names) + choices


def subsets_table(names: list[str], subsets: list[list[int]], accuracies: Floats) -> pl.DataFrame:
    # Only the subset without the score has the last feature, which is never one of the paper's.
    titles = ["all but score" if len(names) - 1 in some else ", ".join(names[at] for at in some) for some in subsets]
    columns = {"features": ["all", *titles], "tree_accuracy": accuracies[:, 0], "forest_accuracy": accuracies[:, 1]}
    return pl.DataFrame(columns)


def ranking_table(
    rows: pl.DataFrame, labels: Labels, features: Described, probability: Floats, direction: str | None
) -> pl.DataFrame:
    """Equal probabilities go by the score, and then by position."""
    score = turned(features.column(SCORE), direction) if direction else np.zeros(rows.height)
    order = np.lexsort((-score, -probability))
    status = np.select([labels.values == 1, labels.values == 0], [POSITIVE, NEGATIVE], UNTESTED)
    columns = [
        *rows.select(PLACE),
        pl.Series("probability", probability),
        pl.Series("rank", np.argsort(order) + 1),
        pl.Series("tested", status),
        *(rows[name].replace("", None) for name in own_columns(rows)),
        *features.shown,
    ]
    names = distinct([column.name for column in columns])
    return pl.DataFrame(dict(zip(names, columns, strict=True)))[order]


def number_columns(ranking: pl.DataFrame) -> pl.DataFrame:
    """The user's columns stay text in the ranking. These are the ones that a page should sort as numbers."""
    found = [
        (column.name, not column.str.contains(r"[.eE]").any())
        for column in ranking
        if column.dtype == pl.String and not IDENTIFIER.search(column.name) and column.str.contains(PLAIN_NUMBER).all()
    ]
    return pl.DataFrame(found, {"column": pl.String, "whole": pl.Boolean}, orient="row")


def evaluation_table(unseen: HeldOut, design: Design, score: Floats | None, y: np.ndarray) -> pl.DataFrame:
    areas = unseen.placements[:, y].mean(axis=1)
    found: list[tuple] = [("tree", areas[0], unseen.accuracies[0, 0]), ("forest", areas[1], unseen.accuracies[0, 1])]
    if score is None:
        found.append((SCORE, None, None))
    else:
        area = roc.auc(turned(score, direction_of(score, y)), y)
        found.append((SCORE, area, held_out.score_accuracy(score, y, design.splits)))
    return pl.DataFrame(found, {"method": pl.String, "auc": pl.Float64, "accuracy": pl.Float64}, orient="row")


def importance_table(names: list[str], importances: Floats, values: Floats, y: np.ndarray) -> pl.DataFrame:
    areas = np.array([roc.auc(column, y) for column in values.T])
    table = pl.DataFrame({"feature": names, "importance": importances, "auc": np.maximum(areas, 1 - areas)})
    directions = ["high" if area > 0.5 else "low" if area < 0.5 else None for area in areas]
    table = table.with_columns(direction=pl.Series(directions, dtype=pl.String))
    return table.sort("importance", descending=True, maintain_order=True)


def roc_table(names: list[str], values: Floats, y: np.ndarray) -> pl.DataFrame:
    """Each feature's curve in its better direction."""
    curves = []
    for name, column in zip(names, values.T, strict=True):
        curve = curve_table(-column if direction_of(column, y) == "low" else column, y)
        curves.append(curve.with_columns(feature=pl.lit(name)))
    return pl.concat(curves).select("feature", pl.exclude("feature"))


def curve_table(scores: Floats, y: np.ndarray) -> pl.DataFrame:
    """Thresholds are left out, since they are input values."""
    return pl.DataFrame(roc.curve(scores, y)._asdict()).drop("thresholds")


def points_table(labels: Labels, values: Floats, rng: np.random.Generator) -> pl.DataFrame:
    """As many labelled regions as a scatter can show. A feature's column is named by its number."""
    rows = np.sort(trees.draw(labels.y, POINTS_PER_CLASS, rng))
    features = {str(number): column for number, column in enumerate(values[rows].T)}
    return labels.places[labels.counted[rows]].hstack(pl.DataFrame({"positive": labels.y[rows], **features}))
