"""How well the HMM and the threshold call labels that neither was trained on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypedDict

import numpy as np

from analysis.engine.work import Work
from analysis.kinds.segment.labels import UNKNOWN, tally
from analysis.kinds.segment.learn import Examples, Learner
from analysis.kinds.segment.model import Threshold, Trained
from analysis.kinds.segment.rival import Grid, Setting, best_setting
from analysis.kinds.segment.scores import Score, best_cutoff, by_level, rates_of
from analysis.stats.folds import Folds, Scheme, make_folds
from attributes.errors import InputError
from attributes.intervals import CHROMOSOME_STEP, union
from attributes.track import Ints, ranges

FOLDS = 5
MARGIN = 200
"""Unlabelled observations on each side of labelled ones that both methods get to see."""
MOST_TESTED = 3_000_000
STRETCHES = 256
SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
WEIGHTS = (1.0, 0.3, 0.1, 0.03, 0.01)
LEAST_GAIN = 0.002


class Trial(NamedTuple):
    """A point of the learning curve."""

    share: float
    repeat: int
    observations: int
    youden: float


class Tuned(TypedDict, total=False):
    """The fields of a model that are tuned on its labels."""

    tuned_weight: float
    tuned_cutoff: float
    threshold: Threshold


@dataclass
class Evaluation:
    scores: list[Score] = field(default_factory=list)
    learning: list[Trial] = field(default_factory=list)
    folds: str = ""
    """How labels were held out; empty if they were not."""
    tuned: Tuned = field(default_factory=Tuned)
    """For the final model."""


def surroundings(examples: Examples, rows: Ints) -> tuple[Examples, Ints]:
    """These observations with their labels and their neighbours without, and where among them these are."""
    around = union(np.maximum(rows - MARGIN, 0), np.minimum(rows + MARGIN + 1, len(examples.labels)))
    kept = ranges(around.starts, around.ends - around.starts)
    places, labels = np.searchsorted(kept, rows), np.full(len(kept), UNKNOWN, np.int8)
    labels[places] = examples.labels[rows]
    return Examples(examples.series.take(kept), examples.symbols[kept], labels), places


def stretches_of(count: int, stretches: int) -> Ints:
    """For each of `count` rows, which of so many equal stretches it is in."""
    return np.arange(count) * min(stretches, count) // count


def tested_rows(labels: np.ndarray, rng: np.random.Generator) -> Ints:
    """All labelled observations, or long random stretches of them where there are more than a test needs."""
    rows = np.flatnonzero(labels != UNKNOWN)
    if len(rows) <= MOST_TESTED:
        return rows
    chosen = rng.permutation(4 * STRETCHES) < 4 * STRETCHES * MOST_TESTED / len(rows)
    fewer = rows[chosen[stretches_of(len(rows), 4 * STRETCHES)]]
    return fewer if tally(labels[fewer]).min() >= min(1_000, tally(labels[rows]).min()) else rows


def threshold_score(fold: int, called: Ints, totals: Ints, setting: Setting) -> Score:
    """The threshold's score, whose ROC curve varies the cutoff at the tuned direction, maxgap and minrun."""
    low, cutoff, gap, run = setting
    reached = np.vstack([totals, called[low, :, gap, run], [0, 0]])
    return Score("threshold", fold, totals, called[low, cutoff, gap, run], -np.diff(reached, axis=0))


def hmm_scores(model: Trained, fold: int, near: Examples, places: Ints, cutoff: float | None) -> list[Score]:
    labels = near.labels[places]
    posterior = model.posterior(near.series, near.symbols)[0][places]
    calls = posterior >= cutoff if cutoff else model.path(near.series, near.symbols)[places]
    scores = [Score("hmm", fold, tally(labels), tally(labels[calls]), by_level(posterior, labels))]
    if model.tuned_cutoff:
        if model.tuned_weight != model.weight:
            posterior = model.changed(weight=model.tuned_weight).posterior(near.series, near.symbols)[0][places]
        called = tally(labels[posterior >= model.tuned_cutoff])
        scores.append(Score("hmm_tuned", fold, tally(labels), called, by_level(posterior, labels)))
    return scores


def evaluate_saved(model: Trained, examples: Examples, cutoff: float | None, work: Work) -> Evaluation:
    """A saved model's scores. Nothing is learned or tuned here, so nothing needs holding out."""
    near, places = surroundings(examples, tested_rows(examples.labels, work.rng))
    scores = hmm_scores(model, 0, near, places, cutoff)
    if model.threshold and scores[0].totals.all():
        grid = Grid.around(near, model.threshold)
        called = np.array([grid.called(near, low) for low in (False, True)])
        scores.append(threshold_score(0, called, scores[0].totals, grid.setting(model.threshold)))
    return Evaluation(scores)


class CrossValidation:
    def __init__(self, learner: Learner, examples: Examples, work: Work) -> None:
        self.learner, self.work = learner, work
        self.examples, self.rows = surroundings(examples, tested_rows(examples.labels, work.rng))
        self.labels = self.examples.labels[self.rows]
        self.folds = self.folds_by("chromosome")
        self.models = self.fold_models()
        if len(self.models) < self.folds.count and self.folds.scheme == "chromosome":
            self.folds = self.folds_by("block")
            self.models = self.fold_models()
        self.held_out = {fold: self.near(self.folds.held_out(fold)) for fold in self.models}

    def folds_by(self, scheme: Scheme) -> Folds:
        starts, ends = self.examples.series.starts[self.rows], self.examples.series.ends[self.rows]
        return make_folds(starts // CHROMOSOME_STEP, starts, ends, scheme, FOLDS, self.work.rng)

    def fold_models(self) -> dict[int, Trained]:
        """A model for each fold without which the labels still support one."""
        models = self.work.map(lambda fold: self.fit(self.folds.training(fold)), range(self.folds.count))
        return {fold: model for fold, model in enumerate(models) if model}

    def near(self, some: Ints) -> tuple[Examples, Ints]:
        """The `surroundings` of some labelled rows. Here and below, `some` are indices into those rows."""
        return surroundings(self.examples, self.rows[some])

    def fit(self, some: Ints) -> Trained | None:
        try:
            return self.learner.fit(self.examples.take(self.rows[some]))
        except InputError:
            return None

    def tuned(self, model: Trained, some: Ints) -> Tuned:
        """The posterior cutoff with the highest J, at the weight below which that J stops rising."""
        found, best = Tuned(), -np.inf
        for weight in WEIGHTS:
            posterior = model.changed(weight=weight).posterior(self.examples.series, self.examples.symbols)[0]
            cutoff, youden = best_cutoff(by_level(posterior[self.rows[some]], self.labels[some]))
            if youden < best + LEAST_GAIN:
                break
            found, best = Tuned(tuned_weight=weight, tuned_cutoff=cutoff), youden
        return found

    def evaluate(self, final: Trained) -> Evaluation:
        evaluation = Evaluation(folds=self.folds.description if self.models else "")
        self.work.progress(0.2, "Testing on held-out labels")
        by_fold = self.work.map(lambda item: self.fold_scores(*item), self.models.items())
        evaluation.scores = [score for scores in by_fold for score in scores]
        if self.learner.from_negatives:
            return evaluation
        evaluation.tuned = self.tuned(final, np.arange(len(self.rows)))
        self.work.progress(0.35, "Tuning the threshold")
        scores, evaluation.tuned["threshold"] = self.threshold_scores()
        self.work.progress(0.55, "Drawing the learning curve")
        evaluation.scores += scores + self.other_spacings()
        evaluation.learning = self.learning_curve() if self.models else []
        return evaluation

    def fold_scores(self, fold: int, model: Trained) -> list[Score]:
        if not self.learner.from_negatives:
            model = model.changed(**self.tuned(model, self.folds.training(fold)))
        return hmm_scores(model, fold, *self.held_out[fold], self.learner.params.cutoff)

    def other_spacings(self) -> list[Score]:
        """Where rows are uneven, the tuned HMM under the other ways of using their distances."""
        params = self.learner.params
        has_transitions = self.learner.sees_boundaries and params.model != "duration"
        ways = ["ignore", "transitions", "evidence"] if has_transitions else ["ignore", "evidence"]
        ways.remove(params.spacing if params.spacing in ways else "ignore")

        def score(trial: tuple[str, int]) -> Score:
            way, fold = trial
            learner = replace(self.learner, params=params.model_copy(update={"spacing": way}))
            model = learner.fit(self.examples.take(self.rows[self.folds.training(fold)]))
            return replace(self.fold_scores(fold, model)[-1], method=f"hmm_tuned_{way}")

        return self.work.map(score, product(ways, self.models)) if self.learner.uneven else []

    @cached_property
    def roles(self) -> Ints:
        """Each row's fold in the high bits, and in bit f whether fold f trains on it."""
        roles = self.folds.of << FOLDS
        for fold in range(self.folds.count):
            roles[self.folds.training(fold)] |= 1 << fold
        return roles

    def threshold_scores(self) -> tuple[list[Score], Threshold]:
        """The threshold's score on each fold, and the one that is best on all labels.

        Each observation is called once under every setting; a fold's training and test counts are then sums.
        """
        grid, roles = Grid.around(self.examples), np.flatnonzero(np.bincount(self.roles))

        def called_in(role: int) -> Ints:
            near, _ = self.near(np.flatnonzero(self.roles == role))
            return np.array([grid.called(near, low) for low in (False, True)])

        called = np.array(self.work.map(called_in, roles.tolist()))
        totals = np.array([tally(self.labels[self.roles == role]) for role in roles])
        scores = []
        for fold in self.models:
            training, test = roles >> fold & 1 == 1, roles >> FOLDS == fold
            setting = best_setting(called[training].sum(axis=0), totals[training].sum(axis=0))
            scores.append(threshold_score(fold, called[test].sum(axis=0), totals[test].sum(axis=0), setting))
        return scores, grid.threshold(best_setting(called.sum(axis=0), totals.sum(axis=0)))

    def learning_curve(self) -> list[Trial]:
        """Held-out J after training on random shares of each fold's training labels, taken in contiguous stretches."""
        repeats = int(np.clip(MOST_TESTED // len(self.examples.labels), 2, 8))
        trials = [(share, repeat) for share in SHARES for repeat in range(repeats)] + [(1.0, 0)]
        training = {fold: self.folds.training(fold) for fold in self.models}
        # Stretches of a few observations would show no transitions.
        count = int(np.clip(len(self.rows) // 50, 16, STRETCHES)) // 16 * 16
        stretches = {fold: stretches_of(len(some), count) for fold, some in training.items()}

        def point(trial: tuple[tuple[float, int], np.random.Generator]) -> Trial:
            (share, repeat), rng = trial
            totals, called, used = np.zeros(2, np.int64), np.zeros(2, np.int64), []
            for fold, (near, _) in self.held_out.items():
                some = training[fold][(rng.permutation(count) < share * count)[stretches[fold]]]
                used.append(len(some))
                totals += tally(near.labels)
                # Labels of one class give no model, which calls nothing.
                if model := self.fit(some):
                    called += tally(near.labels[model.calls(near.series, near.symbols, self.learner.params.cutoff)])
            return Trial(share, repeat + 1, round(np.mean(used)), rates_of(totals, called).youden)

        return self.work.map(point, zip(trials, self.work.rng.spawn(len(trials)), strict=True))
