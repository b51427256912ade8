"""How well each model does on regions that it has not seen."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from analysis.engine.work import Mapper
from analysis.stats import roc, trees
from analysis.stats.folds import make_folds
from attributes.track import Floats, Ints

ONE_AT_A_TIME = 50
"""Up to this many labels, each is left out in turn."""
FEW = 100
"""Up to this many labels are taken to be scattered; more are held out by their place in the genome."""
LEAST_PER_CLASS_BY_PLACE = 20
FOLDS = 5
MOST_ROUNDS = 10
TREES = 100
QUICK_TREES = 25
"""For AUCs that are averaged over rounds, and for subsets of the features."""


class Split(NamedTuple):
    train: Ints
    test: Ints


@dataclass(frozen=True)
class Plan:
    """Which regions are held out together."""

    scheme: Literal["leave-one-out", "stratified", "chromosome", "block"]
    description: str
    splits: list[Split]
    """For probabilities and accuracy. Every row is held out equally often."""
    for_auc: list[Split]
    """Where these are given, AUC comes from them instead."""

    @property
    def by_place(self) -> bool:
        return self.scheme in ("chromosome", "block")


def places_of(rows: pl.DataFrame) -> tuple[Ints, Ints, Ints]:
    """The first three arguments of `make_folds`, for a table in genome order."""
    chroms, starts, ends = rows["chrom"].rle_id(), rows["start"], rows["end"]
    return chroms.to_numpy().astype(np.int64), starts.to_numpy().astype(np.int64), ends.to_numpy().astype(np.int64)


def are_many(y: np.ndarray) -> bool:
    return bool(len(y) > FEW and min(y.sum(), (~y).sum()) >= LEAST_PER_CLASS_BY_PLACE)


def choose_plan(places: pl.DataFrame, y: np.ndarray, rng: Generator) -> Plan:
    """The splits that suit these labels. `places` has their chrom, start and end, in genome order."""
    rarer = int(min(y.sum(), (~y).sum()))
    if are_many(y):
        for scheme in ("chromosome", "block"):
            folds = make_folds(*places_of(places), scheme, FOLDS, rng)
            splits = [Split(folds.training(fold), folds.held_out(fold)) for fold in range(folds.count)]
            if all(min(y[train].sum(), (~y[train]).sum()) >= rarer / 10 for train, _ in splits):
                return Plan("chromosome" if folds.scheme == "chromosome" else "block", folds.description, splits, [])
    count, rounds = min(FOLDS, rarer), int(np.clip(300 // len(y), 2, MOST_ROUNDS))
    stratified = [split for _ in range(rounds) for split in stratified_splits(y, count, rng)]
    description = f"{rounds} rounds of {count} stratified random folds"
    if len(y) > ONE_AT_A_TIME:
        return Plan("stratified", description, stratified, [])
    # Leaving out a positive leaves fewer to learn from, so pooled leave-one-out predictions bias AUC downward.
    everyone = np.arange(len(y))
    splits = [Split(np.delete(everyone, row), np.array([row])) for row in everyone]
    return Plan("leave-one-out", description, splits, stratified)


def stratified_splits(y: np.ndarray, count: int, rng: Generator) -> list[Split]:
    folds = np.empty(len(y), np.int64)
    folds[np.lexsort((rng.random(len(y)), y))] = np.arange(len(y)) % count
    return [Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(count)]


class Models(NamedTuple):
    tree: trees.Tree
    forest: trees.Bag

    def predict(self, x: np.ndarray) -> Floats:
        """Shape (2, rows)."""
        return np.array([self.tree.predict(x), self.forest.predict(x)])


def fit(x: np.ndarray, y: np.ndarray, leaves: trees.Leaves, count: int, rng: Generator) -> Models:
    return Models(trees.single(x, y, leaves.tree, rng), trees.bag(x, y, leaves.forest, count, rng))


class Trial(NamedTuple):
    """One split's models, and what they said of its held-out rows."""

    split: Split
    forest: trees.Bag
    predictions: Floats
    """Shape (subsets, 2, rows): the tree's and the forest's, with all features first."""


def trials(
    x: np.ndarray,
    y: np.ndarray,
    splits: list[Split],
    subsets: list[list[int]],
    count: int,
    rng: Generator,
    spread: Mapper,
) -> list[Trial]:
    """Models tuned and fitted on each training part. Subsets of the features use the leaf sizes tuned for all."""

    def attempt(item: tuple[Split, Generator]) -> Trial:
        split, stream = item
        known, truth, unseen = x[split.train], y[split.train], x[split.test]
        leaves = trees.tune(known, truth, stream)
        models = fit(known, truth, leaves, count, stream)
        others = [fit(known[:, some], truth, leaves, QUICK_TREES, stream).predict(unseen[:, some]) for some in subsets]
        return Trial(split, models.forest, np.array([models.predict(unseen), *others]))

    return spread(attempt, zip(splits, rng.spawn(len(splits)), strict=True))


def by_row(splits: list[Split], values: list[Floats], rows: int) -> Floats:
    """The mean of what the splits say of each row that they hold out, along the last axis."""
    total, times = np.zeros((*values[0].shape[:-1], rows)), np.zeros(rows)
    for split, said in zip(splits, values, strict=True):
        total[..., split.test] += said
        times[split.test] += 1
    return total / times


@dataclass(frozen=True)
class HeldOut:
    trials: list[Trial]
    accuracies: Floats
    """Shape (subsets, 2): of the tree and the forest, with all features first."""
    placements: Floats
    """Shape (2, rows): see `roc.placements`. Their mean over the positives is the AUC."""


def evaluate(
    x: np.ndarray, y: np.ndarray, plan: Plan, subsets: list[list[int]], rng: Generator, spread: Mapper
) -> HeldOut:
    main = trials(x, y, plan.splits, subsets, TREES, rng, spread)
    if plan.by_place:
        predictions = by_row(plan.splits, [trial.predictions[0] for trial in main], len(y))
        placements = np.array([roc.placements(model, y) for model in predictions])
    else:
        placements = within_folds(trials(x, y, plan.for_auc, [], QUICK_TREES, rng, spread) or main, y)
    return HeldOut(main, accuracy(plan.splits, [trial.predictions > 0.5 for trial in main], y), placements)


def accuracy(splits: list[Split], calls: list[np.ndarray], y: np.ndarray) -> Floats:
    return by_row(splits, [call == y[split.test] for split, call in zip(splits, calls, strict=True)], len(y)).mean(-1)


def within_folds(found: list[Trial], y: np.ndarray) -> Floats:
    """Placements among the rows that were held out together, which gives an AUC of 0.5 to a model of noise."""
    placed = [np.array([roc.placements(row, y[trial.split.test]) for row in trial.predictions[0]]) for trial in found]
    return by_row([trial.split for trial in found], placed, len(y))


def direction_of(values: Floats, y: np.ndarray) -> str:
    """The end of a feature that the positives are at."""
    return "low" if roc.auc(values, y) < 0.5 else "high"


def turned(score: Floats, direction: str) -> Floats:
    """The score turned so that high is good, with a missing one last."""
    return np.where(np.isnan(score), -np.inf, -score if direction == "low" else score)


def at_its_best(score: Floats, y: np.ndarray) -> Floats:
    """Ranks of the score, in the direction and with the missing ones at the place that give the highest AUC."""
    oriented = -score if direction_of(score, y) == "low" else score
    levels, positives, negatives = roc.tallies(oriented, y)
    is_missing = np.isnan(score)
    gains = np.cumsum(positives * (is_missing & ~y).sum() - negatives * (is_missing & y).sum())
    return np.where(is_missing, 0.5 - np.argmax(np.append(0, gains)), -np.searchsorted(-levels, -oriented))


def score_accuracy(score: Floats, y: np.ndarray, splits: list[Split]) -> float:
    """The held-out accuracy of the cutoff on the score that is right most often in training."""
    calls = []
    for train, test in splits:
        oriented = turned(score, direction_of(score[train], y[train]))
        levels, positives, negatives = roc.tallies(oriented[train], y[train])
        called = int(np.argmax(np.append(0, np.cumsum(positives - negatives))))
        if called in (0, len(levels)):
            calls.append(np.full(len(test), called > 0))
        else:
            calls.append(oriented[test] > (levels[called - 1] + levels[called]) / 2)
    return float(accuracy(splits, calls, y))


def probabilities(found: list[Trial], x: np.ndarray, stand_ins: Ints) -> Floats:
    """The forests' probabilities for the rows of `x`, each held out with its row in `stand_ins`."""
    splits = [Split(trial.split.train, np.flatnonzero(np.isin(stand_ins, trial.split.test))) for trial in found]
    values = [trial.forest.predict(x[split.test]) for trial, split in zip(found, splits, strict=True)]
    return by_row(splits, values, len(x))


def against_score(
    placements: Floats, score: Floats | None, y: np.ndarray
) -> tuple[float, roc.Interval | None, str | None]:
    """A model's AUC, its gain over the score's, and the score's direction.

    All labels choose how the score is read, which favours it: a column of p-values is not beaten by turning it round,
    nor one with gaps by filling them.
    """
    area = float(placements[y].mean())
    if score is None:
        return area, None, None
    paired = placements - roc.placements(at_its_best(score, y), y)
    gain, lower, upper = (roc.among_neighbours if are_many(y) else roc.mean_placement)(paired, y)
    return area, roc.Interval(gain, max(lower, -1), min(upper, 1)), direction_of(score, y)
