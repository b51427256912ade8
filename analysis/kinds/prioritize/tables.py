"""The ranking, and the tables that say how far to trust it."""

import re

import numpy as np
import polars as pl

from analysis.kinds.prioritize import CHANCE, MATTERS, MODIFIES, NEGATIVE, POSITIVE, SCORE, UNTESTED
from analysis.kinds.prioritize.candidates import Described, user_columns
from analysis.kinds.prioritize.labels import Labels
from analysis.methods.classification import held_out
from analysis.methods.classification.held_out import HeldOut, Plan, direction_of, turned
from analysis.methods.classification.importance import Importances
from analysis.methods.observations import distinct
from analysis.stats import roc, trees
from attributes.attribute import PLACE
from attributes.track import Floats

POINTS_PER_CLASS = 1_000
# Neither 007 nor a long code, which would not survive as a number.
PLAIN_NUMBER = r"^(-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,3})?|NA|)$"
IDENTIFIER = re.compile(r"(^|[^a-z]|gene|peak|entrez)(name|id)$", re.I)


def subsets_table(names: list[str], subsets: list[list[int]], accuracies: Floats) -> pl.DataFrame:
    # Only the subset without the score has the last feature, which is never one of the paper's.
    titles = ["all but score" if len(names) - 1 in some else ", ".join(names[at] for at in some) for some in subsets]
    columns = {"features": ["all", *titles], "tree_accuracy": accuracies[:, 0], "forest_accuracy": accuracies[:, 1]}
    return pl.DataFrame(columns)


def ranking_table(
    rows: pl.DataFrame, labels: Labels, features: Described, probability: Floats, direction: str | None
) -> pl.DataFrame:
    """The candidates, best first. Equal probabilities go by the score, and then by position."""
    score = turned(features.column(SCORE), direction) if direction else np.zeros(rows.height)
    order = np.lexsort((-score, -probability))
    status = np.select([labels.values == 1, labels.values == 0], [POSITIVE, NEGATIVE], UNTESTED)
    columns = [
        *rows.select(PLACE),
        pl.Series("probability", probability),
        pl.Series("rank", np.argsort(order) + 1),
        pl.Series("tested", status),
        *(rows[name].replace("", None) for name in user_columns(rows)),
        *features.shown,
    ]
    names = distinct([column.name for column in columns])
    return pl.DataFrame(dict(zip(names, columns, strict=True)))[order]


def number_columns(ranking: pl.DataFrame) -> pl.DataFrame:
    """The user's columns that a page should sort as numbers. In the ranking they stay text."""
    found = [
        (column.name, not column.str.contains(r"[.eE]").any())
        for column in ranking
        if column.dtype == pl.String and not IDENTIFIER.search(column.name) and column.str.contains(PLAIN_NUMBER).all()
    ]
    return pl.DataFrame(found, {"column": pl.String, "whole": pl.Boolean}, orient="row")


def evaluation_table(unseen: HeldOut, plan: Plan, score: Floats | None, y: np.ndarray) -> pl.DataFrame:
    areas = unseen.placements[:, y].mean(axis=1)
    found: list[tuple] = [("tree", areas[0], unseen.accuracies[0, 0]), ("forest", areas[1], unseen.accuracies[0, 1])]
    if score is None:
        found.append((SCORE, None, None))
    else:
        area = roc.auc(held_out.at_its_best(score, y), y)
        found.append((SCORE, area, held_out.score_accuracy(score, y, plan.splits)))
    return pl.DataFrame(found, {"method": pl.String, "auc": pl.Float64, "accuracy": pl.Float64}, orient="row")


def importance_table(
    names: list[str], found: Importances, signal: np.ndarray | bool, values: Floats, y: np.ndarray
) -> pl.DataFrame:
    """The features by importance. Only those that matter get a rank, and none does without a `signal`, or its own."""
    areas = np.array([roc.auc(column, y) for column in values.T])
    table = pl.DataFrame({"feature": names, "importance": found.rises, "auc": np.maximum(areas, 1 - areas)})
    directions = ["high" if area > 0.5 else "low" if area < 0.5 else None for area in areas]
    verdicts = np.where((found.rises > found.chance) & signal, np.where(found.differs, MATTERS, MODIFIES), CHANCE)
    table = table.with_columns(direction=pl.Series(directions, dtype=pl.String), chance=found.chance, verdict=verdicts)
    matters = pl.col("verdict") == MATTERS
    table = table.sort(matters, pl.col("verdict") == MODIFIES, "importance", descending=True, maintain_order=True)
    return table.with_columns(rank=pl.when(matters).then(pl.int_range(1, pl.len() + 1)))


def roc_table(names: list[str], values: Floats, y: np.ndarray) -> pl.DataFrame:
    """Each feature's curve in its better direction."""
    curves = []
    for name, column in zip(names, values.T, strict=True):
        curve = roc.curve_table(-column if direction_of(column, y) == "low" else column, y)
        curves.append(curve.with_columns(feature=pl.lit(name)))
    return pl.concat(curves).select("feature", pl.exclude("feature"))


def points_table(labels: Labels, values: Floats, rng: np.random.Generator) -> pl.DataFrame:
    """As many labelled regions as a scatter can show. A feature's column is named by its number."""
    rows = np.sort(trees.draw(labels.y, POINTS_PER_CLASS, rng))
    features = {str(number): column for number, column in enumerate(values[rows].T)}
    return labels.places[labels.counted[rows]].hstack(pl.DataFrame({"positive": labels.y[rows], **features}))
