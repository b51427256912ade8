"""Cross-validation: every method fitted without each fold, and its predictions for that fold."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from analysis.engine.work import Progress, Work
from analysis.methods.regression.data import Data
from analysis.methods.regression.design import Design, in_batches
from analysis.methods.regression.params import BASELINES, LINEAR, RegressionParams
from analysis.stats.folds import Folds, make_folds
from analysis.stats.linear import Gram, LinearModel, Problem
from analysis.stats.linear_folds import LinearFolds, grams_by_group, groups_of
from analysis.stats.scaling import Model
from attributes.attribute import Attribute
from attributes.errors import InputError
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
LARGEST = 1e100


@dataclass(frozen=True)
class Effort:
    """How much the slow methods take on. One design has one effort, so that a result can say what ran."""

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
class Scope:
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

    def within(self, run: slice) -> slice:
        return slice(run.start - self.rows.start, run.stop - self.rows.start)


class Validation:
    def __init__(self, data: Data, params: RegressionParams, work: Work) -> None:
        self.data, self.design, self.params, self.work = data, data.design, params, work
        design = self.design
        if not np.abs(design.y).max() < LARGEST:
            raise InputError(f"{data.target.name} has values too large to square. Rescale it with a formula.")
        if design.y.min() == design.y.max():
            raise InputError(
                f"{data.target.name} is constant wherever the features have data, so there is nothing to predict."
                + zero_gaps_advice([data.target])
            )
        names = work.layout.chroms
        spans: dict[str | None, slice] = {None: slice(0, design.rows)}
        if params.scope == "chromosome":
            spans = {names[number]: rows for number, rows in design.spans.items()}
        self.effort = Effort.suiting(max(rows.stop - rows.start for rows in spans.values()), len(design.columns.names))
        self.scopes = [self.read_scope(chrom, rows) for chrom, rows in spans.items()]
        self.whole = Gram.pooled(scope.linear.whole.gram for scope in self.scopes)
        self.whole_problem = Problem(self.whole)
        self.require_features()
        self.predictions = {method: np.empty(design.rows) for method in [*params.chosen_methods, *BASELINES]}

    def read_scope(self, chrom: str | None, rows: slice) -> Scope:
        """The one pass over the rows that the linear models need."""
        design, params = self.design, self.params
        # A model cannot learn the level of a chromosome that it has never seen.
        scheme = "block" if params.cv == "chromosome" and "chrom" in params.region_features else params.cv
        places = design.chroms[rows], design.starts[rows], design.ends[rows]
        folds = make_folds(*places, scheme, params.folds, self.work.rng)
        if any(np.count_nonzero(folds.of != k) - len(folds.buffers[k]) < 2 for k in range(folds.count)):
            raise InputError(
                "The observations overlap so much, or are so few, that a fold leaves none to train on. Use more folds, "
                "or regions that lie apart."
            )
        groups = groups_of(folds)

        def on_run(run: slice) -> dict[int, Gram]:
            x = design.read(run)
            if (large := np.maximum(x.max(0), -x.min(0)) >= LARGEST).any():
                name = design.columns.names[large.argmax()]
                raise InputError(f"{name} has values too large to square. Rescale it with a formula.")
            return grams_by_group(x, design.y[run], groups[run.start - rows.start : run.stop - rows.start])

        runs = in_batches(on_run, design.runs(rows), self.work, 8)
        return Scope(chrom, rows, folds, LinearFolds(folds.count, runs))

    def require_features(self) -> None:
        if not self.whole.spread[:-1].any():
            raise InputError(
                f"Every feature is constant wherever {self.data.target.name} has data, so none can predict it. Choose "
                f"other features.{zero_gaps_advice(self.design.columns.features.attributes)}"
            )

    def run(self, scope: Scope, report: Progress) -> None:
        report(0, "Fitting the linear models")
        self.fit_linear(scope)
        slow = [method for method in self.params.chosen_methods if method not in LINEAR]
        sample = Sample(self.design, scope, self.effort, self.work.rng) if slow else None
        for number, method in enumerate(slow):
            assert sample
            seeds = list(enumerate(self.work.rng.spawn(scope.folds.count)))
            stage = f"Fitting {method}"
            fits = in_batches(
                partial(sample.fit_and_score, method), seeds, self.work, FITS_AT_ONCE,
                lambda done: report(0.05 + 0.6 * (number + done) / len(slow), stage),  # noqa: B023
            )  # fmt: skip
            scope.models[method], scope.training_error[method] = map(list, zip(*fits, strict=True))
        runs = self.design.runs(scope.rows)
        stage = "Predicting the held-out rows"
        list(in_batches(partial(self.predict, scope), runs, self.work, 16, lambda x: report(0.65 + 0.35 * x, stage)))

    def fit_linear(self, scope: Scope) -> None:
        linear = scope.linear
        trained_on = [linear.pooled(linear.training(fold)) for fold in range(linear.count)]
        methods = [method for method in self.predictions if method in (*LINEAR, *BASELINES)]
        for method, (*models, final) in linear.fit(methods).items():
            scope.models[method], scope.final[method] = list(models), final
            scope.training_error[method] = [
                share(float(gram.rss(model)), gram.scatter[-1, -1])
                for gram, model in zip(trained_on, models, strict=True)
            ]

    def predict(self, scope: Scope, run: slice) -> None:
        x, folds = self.design.read(run), scope.folds.of[scope.within(run)]
        for fold in np.flatnonzero(np.bincount(folds)):
            held_out = folds == fold
            own = x if held_out.all() else x[held_out]
            for method, models in scope.models.items():
                self.predictions[method][run][held_out] = models[fold].predict(own)

    def final_model(self, scope: Scope, method: str) -> Model:
        """Fitted to all rows, or to a sample of all where the method takes one."""
        if method in scope.final:
            return scope.final[method]
        sample = Sample(self.design, scope, self.effort, self.work.rng)
        return sample.fit(method, np.arange(len(sample.y)), self.work.rng)[0]


class Sample:
    """The rows that the slow methods train on: all of a scope's, or as many as they can take."""

    def __init__(self, design: Design, scope: Scope, effort: Effort, rng: np.random.Generator) -> None:
        rows = some_of(len(scope.folds.of), 3 * max(effort.rows.values()) // 2, rng)
        self.effort, self.folds = effort, scope.folds.take(rows)
        self.x, self.y = design.read(rows + scope.rows.start), design.y[scope.rows][rows]

    def fit(self, method: str, rows: Ints, rng: np.random.Generator) -> tuple[Model, Ints]:
        # scikit-learn takes seconds to load, and the linear methods do without it.
        from analysis.stats.boosting import fit_trees
        from analysis.stats.svr import fit_svr

        rows = rows[some_of(len(rows), self.effort.rows[method], rng)]
        x, y = self.x[rows], self.y[rows]
        return fit_trees(x, y, rng) if method == "trees" else fit_svr(x, y, rng, self.effort.landmarks), rows

    def fit_and_score(self, method: str, seeded: tuple[int, np.random.Generator]) -> tuple[Model, float]:
        fold, rng = seeded
        model, rows = self.fit(method, self.folds.training(fold), rng)
        rows = rows[some_of(len(rows), SCORED_ROWS, rng)]
        y: Floats = self.y[rows]
        return model, share(np.square(model.predict(self.x[rows]) - y).sum(), np.square(y - y.mean()).sum())


def some_of(count: int, most: int, rng: np.random.Generator) -> Ints:
    """Numbers below `count` in order: all of them, or a random choice."""
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))


def share(rss: float, total: float) -> float:
    return float(rss / total) if total > 0 else np.nan


def zero_gaps_advice(tracks: list[Attribute]) -> str:
    """A sentence to add, if one of these may be peaks whose gaps were read as missing."""
    unsure = [track for track in tracks if track.kind == "signal" and track.gaps == "missing" and not track.is_of_sites]
    return f" If {unsure[0].name} holds peaks or regions, read it with gaps=zero." if unsure else ""
