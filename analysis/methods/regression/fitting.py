"""Cross-validation: every method fitted without each fold, and its predictions for that fold."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from analysis.engine.work import Progress, Work, between, in_batches, in_turn
from analysis.methods.regression.data import Data
from analysis.methods.regression.matrix import FeatureMatrix
from analysis.methods.regression.params import BASELINES, LINEAR, RegressionParams
from analysis.stats.boosting import fit_trees
from analysis.stats.folds import Folds, make_folds
from analysis.stats.linear import Gram, LinearModel, Problem
from analysis.stats.linear_folds import LinearFolds, grams_by_group, groups_of
from analysis.stats.scaling import Model
from analysis.stats.svr import fit_svr
from attributes.attribute import Attribute
from attributes.errors import InputError, too_large
from attributes.track import Floats, Ints

EXACT_ROWS = 5_000
"""Exact SVR takes time as the square of the rows, or worse."""
MANY_ROWS = 200_000
LANDMARKS, LANDMARKS_FOR_MANY = 3_000, 1_000
"""Predicting a row costs as much as there are landmarks, so many rows get fewer."""
SVR_CELLS = 60_000_000
TREE_ROWS, SAMPLE_CELLS = 250_000, 10_000_000
SCORED_ROWS = 5_000
FITS_AT_ONCE = 4
THREADED_COLUMNS = 50
"""Narrower linear models spend their time in Python, where threads only get in each other's way."""
LARGEST = 1e100


@dataclass(frozen=True)
class Effort:
    """How much the slow methods take on. One matrix has one effort, so that a result can say what ran."""

    landmarks: int | None
    """None for exact SVR."""
    rows: dict[str, int]
    """The most that one model of a method is trained on."""

    @classmethod
    def suiting(cls, rows: int, columns: int) -> "Effort":
        landmarks = None if rows <= EXACT_ROWS else LANDMARKS if rows <= MANY_ROWS else LANDMARKS_FOR_MANY
        most = min(TREE_ROWS, SAMPLE_CELLS // columns)
        return cls(landmarks, {"svr": min(SVR_CELLS // (landmarks or 1), most), "trees": most})


@dataclass
class Stratum:
    """Rows that share their models: the whole genome, or one chromosome."""

    chrom: str | None
    rows: slice
    folds: Folds
    linear: LinearFolds
    models: dict[str, list[Model]] = field(default_factory=dict)
    """By method, one for each fold."""
    final: dict[str, LinearModel] = field(default_factory=dict)
    """The linear models of all its rows."""
    training_error: dict[str, list[float]] = field(default_factory=dict)
    """By method and fold: the RSS on the training rows, as a share of that of their mean."""
    sampled: dict[str, int] = field(default_factory=dict)
    """By method that took a sample of its training rows: the most that a model learned from."""

    def within(self, run: slice) -> slice:
        return slice(run.start - self.rows.start, run.stop - self.rows.start)


class Validation:
    def __init__(self, data: Data, params: RegressionParams, work: Work) -> None:
        self.data, self.matrix, self.params, self.work = data, data.matrix, params, work
        matrix = self.matrix
        if not np.abs(matrix.y).max() < LARGEST:
            raise InputError(too_large(data.target.name))
        if matrix.y.min() == matrix.y.max():
            raise InputError(
                f"{data.target.name} is constant wherever the features have data, so there is nothing to predict."
                + zero_gaps_advice([data.target])
            )
        names = work.layout.chroms
        spans: dict[str | None, slice] = {None: slice(0, matrix.rows)}
        if params.scope == "chromosome":
            spans = {names[number]: rows for number, rows in matrix.spans.items()}
        self.effort = Effort.suiting(max(rows.stop - rows.start for rows in spans.values()), len(matrix.columns.names))
        self.strata = [self.read_stratum(chrom, rows) for chrom, rows in spans.items()]
        self.whole = Gram.pooled(stratum.linear.whole.gram for stratum in self.strata)
        self.whole_problem = Problem(self.whole)
        self.require_features()
        self.predictions = {method: np.empty(matrix.rows) for method in [*params.chosen_methods, *BASELINES]}

    @property
    def fold_of(self) -> Ints:
        """Each row's fold, from 0."""
        return np.concatenate([stratum.folds.of.astype(np.int16) for stratum in self.strata])

    def read_stratum(self, chrom: str | None, rows: slice) -> Stratum:
        """A stratum with its folds, from the one pass over its rows that the linear models need."""
        matrix, params = self.matrix, self.params
        scheme = params.scheme(elsewhere := matrix.columns.features.fills_chromosomes)
        # A model cannot learn the level of a chromosome that it has never seen.
        scheme = "block" if scheme == "chromosome" and "chrom" in params.region_features else scheme
        places = matrix.chroms[rows], matrix.starts[rows], matrix.ends[rows]
        folds = make_folds(*places, scheme, params.folds, self.work.rng, self.data.gap, elsewhere)
        if any(np.count_nonzero(folds.of != k) - len(folds.buffers[k]) < 2 for k in range(folds.count)):
            raise InputError(
                "The data points overlap so much, or are so few, that a fold leaves none to train on. Use more folds, "
                "or regions that lie apart."
            )
        groups = groups_of(folds)

        def on_run(run: slice) -> dict[int, Gram]:
            x = matrix.read(run)
            if (large := np.maximum(x.max(0), -x.min(0)) >= LARGEST).any():
                name = matrix.columns.names[large.argmax()]
                raise InputError(too_large(name))
            return grams_by_group(x, matrix.y[run], groups[run.start - rows.start : run.stop - rows.start])

        runs = in_batches(on_run, matrix.runs(rows), self.work, 8)
        return Stratum(chrom, rows, folds, LinearFolds(folds.count, runs))

    def require_features(self) -> None:
        if not self.whole.spread[:-1].any():
            raise InputError(
                f"Every feature is constant wherever {self.data.target.name} has data, so none can predict it. Choose "
                f"other features.{zero_gaps_advice(self.matrix.columns.features.attributes)}"
            )

    def run(self, stratum: Stratum, report: Progress) -> None:
        report(0, "Fitting the linear models")
        self.fit_linear(stratum)
        slow = [method for method in self.params.chosen_methods if method not in LINEAR]
        if slow:
            pool = TrainingPool(self.matrix, stratum, self.effort, self.work)
            for number, method in enumerate(slow):
                first, last = (0.05 + 0.6 * done / len(slow) for done in (number, number + 1))
                self.fit_slow(stratum, pool, method, between(report, first, last))
        runs = self.matrix.runs(stratum.rows)
        predict, stage = partial(self.predict, stratum), "Predicting the held-out rows"
        list(in_batches(predict, runs, self.work, 16, lambda done: report(0.65 + 0.35 * done, stage)))

    def fit_slow(self, stratum: Stratum, pool: "TrainingPool", method: str, report: Progress) -> None:
        seeds = list(enumerate(self.work.rng.spawn(stratum.folds.count)))
        fit = partial(pool.fit_and_score, method)
        fits = in_batches(fit, seeds, self.work, FITS_AT_ONCE, lambda done: report(done, f"Fitting {method}"))
        stratum.models[method], stratum.training_error[method] = map(list, zip(*fits, strict=True))
        offered, pooled = (
            max(len(folds.training(fold)) for fold in range(folds.count)) for folds in (stratum.folds, pool.folds)
        )
        if (used := min(pooled, self.effort.rows[method])) < offered:
            stratum.sampled[method] = used

    def fit_linear(self, stratum: Stratum) -> None:
        linear = stratum.linear
        trained_on = [linear.pooled(linear.training(fold)) for fold in range(linear.count)]
        methods = [method for method in self.predictions if method in (*LINEAR, *BASELINES)]
        spread = self.work.map if len(self.matrix.columns.names) >= THREADED_COLUMNS else in_turn
        for method, (*models, final) in linear.fit(methods, spread).items():
            stratum.models[method], stratum.final[method] = list(models), final
            stratum.training_error[method] = [
                share(float(gram.rss(model)), gram.scatter[-1, -1])
                for gram, model in zip(trained_on, models, strict=True)
            ]

    def predict(self, stratum: Stratum, run: slice) -> None:
        x, folds = self.matrix.read(run), stratum.folds.of[stratum.within(run)]
        for fold in np.flatnonzero(np.bincount(folds)):
            held_out = folds == fold
            features = x if held_out.all() else x[held_out]
            for method, models in stratum.models.items():
                self.predictions[method][run][held_out] = models[fold].predict(features)

    def final_model(self, stratum: Stratum, method: str) -> Model:
        """The model of all rows, or of a sample of all where the method takes one."""
        if method in stratum.final:
            return stratum.final[method]
        pool = TrainingPool(self.matrix, stratum, self.effort, self.work)
        return pool.fit(method, np.arange(len(pool.y)), self.work.rng)[0]


class TrainingPool:
    """The rows that the slow methods train on: all of a stratum's, or as many as they can take."""

    def __init__(self, matrix: FeatureMatrix, stratum: Stratum, effort: Effort, work: Work) -> None:
        rows = some_of(len(stratum.folds.of), 3 * max(effort.rows.values()) // 2, work.rng)
        self.effort, self.folds = effort, stratum.folds.take(rows)
        parts = work.map(matrix.read, np.array_split(rows + stratum.rows.start, FITS_AT_ONCE))
        self.columns, self.y = np.hstack([part.T for part in parts]), matrix.y[stratum.rows][rows]

    def fit(self, method: str, rows: Ints, rng: np.random.Generator) -> tuple[Model, Ints]:
        rows = rows[some_of(len(rows), self.effort.rows[method], rng)]
        x, y = self.columns.take(rows, axis=1).T, self.y[rows]
        if method == "trees":
            return fit_trees(x, y), rows
        return fit_svr(x, y, rng, self.effort.landmarks), rows

    def fit_and_score(self, method: str, seeded: tuple[int, np.random.Generator]) -> tuple[Model, float]:
        fold, rng = seeded
        model, rows = self.fit(method, self.folds.training(fold), rng)
        rows = rows[some_of(len(rows), SCORED_ROWS, rng)]
        y: Floats = self.y[rows]
        return model, share(np.square(model.predict(self.columns[:, rows].T) - y).sum(), np.square(y - y.mean()).sum())


def some_of(count: int, most: int, rng: np.random.Generator) -> Ints:
    """Numbers below `count` in order: all of them, or a random choice."""
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))


def share(rss: float, total: float) -> float:
    return float(rss / total) if total > 0 else np.nan


def zero_gaps_advice(tracks: list[Attribute]) -> str:
    """A sentence to add, if one of these may be peaks whose gaps were read as missing."""
    unsure = [track for track in tracks if track.kind == "signal" and track.gaps == "missing" and not track.is_of_sites]
    return f" If {unsure[0].name} holds peaks or regions, read it with gaps=zero." if unsure else ""
