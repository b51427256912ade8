"""How well bagged trees tell the regions from their controls on chromosomes that they have not seen."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from analysis.engine.work import Work
from analysis.kinds.characterize.effects import Feature
from analysis.kinds.characterize.features import Places
from analysis.kinds.characterize.redundancy import values_of
from analysis.kinds.characterize.sample import Paired, Sample
from analysis.methods.classification.held_out import FOLDS, places_of
from analysis.stats import ranks, roc, trees
from analysis.stats.folds import Folds, make_folds
from attributes import intervals
from attributes.attribute import PLACE, Attribute
from attributes.errors import InputError
from attributes.track import Floats, Ints

MOST_PAIRS, SCREENED, TREES, ROWS_PER_TREE = 2_500, 30, 40, 500
LEAST_TO_LEARN_FROM, LEAST_STRETCHES = 5, 3
MOST_CANDIDATES = 500_000
ALL, BASELINE = "all features", "matching variables alone"
FAMILIES = {
    "regions": "region sets",
    "state": "chromatin states",
    "signal": "signals",
    "methylation": "methylation",
    "DNA": "DNA",
}


def training_places(paired: Paired, rng: Generator) -> Ints:
    """Some regions with one control each, in genome order. A background's row is there once at the most."""
    rows = paired.rows.with_row_index()[rng.permutation(paired.rows.height)]
    pairs = rows.filter(~pl.col("is_region")).unique(PLACE, keep="first", maintain_order=True)
    pairs = pairs.unique("of", keep="first", maintain_order=True).head(MOST_PAIRS)
    regions = rows.filter("is_region", pl.col("of").is_in(pairs["of"].implode()))
    return np.sort(np.append(regions["index"], pairs["index"])).astype(np.int64)


@dataclass(frozen=True)
class Model:
    columns: Ints
    forest: trees.Bag


@dataclass(frozen=True)
class Learned:
    rows: pl.DataFrame
    folds: Folds
    values: np.ndarray
    """Shape (columns, rows): the features, and after them the matching variables."""
    models: list[Model]
    """With all features, by the fold that each has not seen."""
    evaluation: pl.DataFrame
    curves: pl.DataFrame


def ranks_among(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """As `trees.as_ranks` gives them, but by the `known` values. One that is missing counts as the middle one."""
    known = known[~np.isnan(known)]
    if not len(known):
        return np.zeros(len(values), np.float32)
    filled = np.where(missing, np.median(known), values) if (missing := np.isnan(values)).any() else values
    return np.unique(known).searchsorted(filled).astype(np.float32)


def learn(
    tested: list[Feature], values: np.ndarray, variables: Floats, paired: Paired, training: Ints, work: Work
) -> Learned | None:
    """None if the regions lie too close together for any to be held out."""
    if paired.stretches < LEAST_STRETCHES:
        return None
    rows = paired.rows[training]
    y = rows["is_region"].to_numpy()
    folds = make_folds(*places_of(rows), "chromosome", FOLDS, work.rng)
    trainings = [whole_pairs(folds.training(fold), rows["of"].to_numpy()) for fold in range(folds.count)]
    if min(map(len, trainings)) < 2 * LEAST_TO_LEARN_FROM:
        return None
    values = np.vstack([values, variables.T.astype(np.float32)])
    x = np.array([ranks_among(row, row) for row in values])
    baseline, families = np.arange(len(tested), len(x)), np.array([one.source.family for one in tested])
    offers = {ALL: np.arange(len(tested))}
    if len(set(families)) > 1:
        offers |= {
            label: np.flatnonzero(families == family) for family, label in FAMILIES.items() if family in families
        }
    if len(baseline):
        offers[BASELINE] = np.arange(0)
    # Features are screened within each training part, or the held-out rows would have helped to choose them.
    merits = work.map(lambda train: merit(x[: len(tested)].take(train, 1), y[train]), trainings)

    def fit(item: tuple[tuple[str, int], Generator]) -> Model:
        (method, fold), rng = item
        offered, train = offers[method], trainings[fold]
        columns = np.append(offered[ranks.largest(merits[fold][offered], SCREENED)], baseline)
        leaf = max(2, trees.sample_size(y[train], ROWS_PER_TREE) // 60)
        return Model(columns, trees.bag(x[columns].T[train], y[train], leaf, TREES, rng, ROWS_PER_TREE))

    tasks = [(method, fold) for method in offers for fold in range(folds.count)]
    models = dict(zip(tasks, work.map(fit, zip(tasks, work.rng.spawn(len(tasks)), strict=True)), strict=True))
    scores = {method: np.empty(len(y)) for method in offers}
    for (method, fold), model in models.items():
        unseen = folds.held_out(fold)
        scores[method][unseen] = model.forest.predict(x[model.columns].T[unseen])
    evaluation, curves = [], []
    for method, offered in offers.items():
        # Tracks of a few chromosomes are judged on those.
        judged = np.ones(len(y), bool) if method in (ALL, BASELINE) else ~np.isnan(values[offered]).all(0)
        said, truth = scores[method][judged], y[judged]
        if min(truth.sum(), (~truth).sum()) >= LEAST_TO_LEARN_FROM:
            evaluation.append({"method": method, **area(said, truth), "regions": int(truth.sum())})
            curves.append(roc.curve_table(said, truth).with_columns(method=pl.lit(method)))
    full = [models[ALL, fold] for fold in range(folds.count)]
    return Learned(rows, folds, values, full, pl.DataFrame(evaluation), pl.concat(curves))


def whole_pairs(train: Ints, of: Ints) -> Ints:
    """Those whose partner is there too. A held-out place's twin, of the other class, would teach the wrong answer."""
    return train[np.bincount(of[train])[of[train]] == 2]


def merit(x: np.ndarray, y: np.ndarray) -> Floats:
    """The size of each feature's correlation with the labels, but for a factor."""
    return np.abs(x.compress(y, 1).mean(1) - x.compress(~y, 1).mean(1)) / np.maximum(x.std(1), 1e-9)


def area(scores: Floats, y: np.ndarray) -> dict[str, float]:
    auc, low, high = roc.among_neighbours(roc.placements(scores, y), y)
    return {"auc": auc, "low": max(low, 0), "high": min(high, 1)}


def candidates_table(
    candidates: Attribute, learned: Learned, tested: list[Feature], sample: Sample, work: Work, notes: list[str]
) -> pl.DataFrame:
    """Each candidate with its score, best first, by the trees that never saw its part of the genome."""
    rows = candidates.regions().drop("value")
    if rows.height > MOST_CANDIDATES:
        raise InputError(f"candidates: {candidates.name} has {rows.height:,} rows; at most {MOST_CANDIDATES:,} can be.")
    here, starts, ends = sample.axis.place(rows)
    if not len(here):
        raise InputError(f"candidates: {candidates.name} has no row on the chromosomes in use.")
    if len(here) < rows.height:
        notes.append(
            f"{rows.height - len(here):,} candidates lie on chromosomes that are not in use, and have no score."
        )
    rows = rows[here]
    used = np.unique(np.concatenate([model.columns for model in learned.models]))
    features = [tested[column] for column in used if column < len(tested)]
    measured = values_of(features, Places(starts, ends, work.layout), work)
    values = [*measured, *sample.matcher.variables(rows)[:, sample.matcher.matched].T.astype(np.float32)]
    x = np.array([ranks_among(row, learned.values[column]) for column, row in zip(used, values, strict=True)])
    fold_of = learned.folds.of[intervals.nearest_rows(rows, learned.rows)["index"].fill_null(0).to_numpy()]
    score = np.empty(rows.height)
    for fold, model in enumerate(learned.models):
        if len(mine := np.flatnonzero(fold_of == fold)):
            score[mine] = model.forest.predict(x[used.searchsorted(model.columns)].T[mine])
    names = ["name"] if "name" in rows.columns else []
    is_yours = intervals.rows_overlapping(rows, sample.matcher.regions)
    table = rows.select(*PLACE, *names, score=score.round(6), in_regions=is_yours)
    return table.sort("score", descending=True, maintain_order=True).with_columns(rank=pl.int_range(1, pl.len() + 1))
