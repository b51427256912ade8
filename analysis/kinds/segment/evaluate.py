"""How well the HMM and the threshold call labels that neither was trained on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.engine.work import Work
from analysis.kinds.segment.labels import ACTIVE, INACTIVE, UNKNOWN, tally
from analysis.kinds.segment.learn import Examples, Learner
from analysis.kinds.segment.model import Threshold, Trained
from analysis.kinds.segment.places import held_out_by_place
from analysis.kinds.segment.rival import Grid, Setting, best_setting
from analysis.kinds.segment.scores import Score, by_level, rates_of
from analysis.kinds.segment.tuning import Tuner
from analysis.stats.folds import Folds, make_folds
from analysis.stats.schemes import Scheme
from attributes.errors import InputError
from attributes.intervals import CHROMOSOME_STEP, union
from attributes.track import Ints, ranges

FOLDS = 5
MARGIN = 200
"""Unlabelled observations on each side of labelled ones that both methods get to see."""
MOST_TESTED = 3_000_000
STRETCHES = 256
SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)


class Trial(NamedTuple):
    """A point of the learning curve."""

    share: float
    repeat: int
    observations: int
    youden: float


class Round(NamedTuple):
    """What the labels of one round of validation, and of all before it, teach."""

    round: int
    labels: str
    observations: int
    youden: float


@dataclass
class Evaluation:
    scores: list[Score] = field(default_factory=list)
    learning: list[Trial] = field(default_factory=list)
    folds: str = ""
    """How labels were held out; empty if they were not."""
    rounds: list[Round] = field(default_factory=list)


def surroundings(examples: Examples, rows: Ints) -> tuple[Examples, Ints]:
    """These observations with their labels and their neighbours without, and where among them these are."""
    starts = examples.series.starts
    firsts, lasts = rows[np.diff(rows, prepend=-2) > 1], rows[np.diff(rows, append=len(starts) + 1) > 1]
    # Other chromosomes are no neighbours. Among small scaffolds, they would be most of the work.
    lowest = np.searchsorted(starts, starts[firsts] // CHROMOSOME_STEP * CHROMOSOME_STEP)
    stops = np.searchsorted(starts, (starts[lasts] // CHROMOSOME_STEP + 1) * CHROMOSOME_STEP)
    around = union(np.maximum(firsts - MARGIN, lowest), np.minimum(lasts + MARGIN + 1, stops))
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


def hmm_score(method: str, model: Trained, fold: int, near: Examples, places: Ints, cutoff: float | None) -> Score:
    labels = near.labels[places]
    model, cutoff = model.caller(cutoff)
    posterior = model.posterior(near.series, near.symbols)[0][places]
    calls = posterior >= cutoff if cutoff else model.path(near.series, near.symbols)[places]
    return Score(method, fold, tally(labels), tally(labels[calls]), by_level(posterior, labels))


def hmm_scores(model: Trained, fold: int, near: Examples, places: Ints, cutoff: float | None) -> list[Score]:
    scores = [hmm_score("hmm", model, fold, near, places, cutoff)]
    if model.tuned_cutoff:
        scores.append(hmm_score("hmm_tuned", model.changed(is_tuned=True), fold, near, places, None))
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


def reach_of_luck(examples: Examples, youden: float | None, specificity: float | None) -> float:
    """Two standard errors of J, if as much were called without regard to the labels.

    Neighbours are called alike, so each active region counts once, and so does each inactive stretch of their length.
    """
    if youden is None or specificity is None:
        return 0.0
    inactive, active = tally(examples.labels).tolist()
    stretches, regions = (len(examples.series.runs(examples.labels == label)[0]) for label in (INACTIVE, ACTIVE))
    stretches = max(stretches, inactive * regions // active)
    called = 1 - specificity + youden * regions / (regions + stretches)
    return 2 * float(np.sqrt(max(called * (1 - called), 0) * (1 / regions + 1 / stretches)))


class CrossValidation:
    def __init__(self, learner: Learner, examples: Examples, work: Work) -> None:
        self.learner, self.work, self.whole = learner, work, examples
        self.tested = tested_rows(examples.labels, work.rng)
        self.examples, self.rows = surroundings(examples, self.tested)
        self.labels = self.examples.labels[self.rows]
        self.tuner = Tuner(learner, self.examples, self.rows, self.labels)
        self.folds = self.folds_by("chromosome")
        self.models = self.fold_models()
        if len(self.models) < self.folds.count and self.folds.scheme == "chromosome":
            self.folds = self.folds_by("block")
            self.models = self.fold_models()
        self.held_out = {fold: self.near(self.folds.held_out(fold)) for fold in self.models}

    def folds_by(self, scheme: Scheme) -> Folds:
        starts, ends = self.examples.series.starts[self.rows], self.examples.series.ends[self.rows]
        chroms = starts // CHROMOSOME_STEP
        return held_out_by_place(make_folds(chroms, starts, ends, scheme, FOLDS, self.work.rng), chroms, self.labels)

    def fold_models(self) -> dict[int, Trained]:
        """A model for each fold without which the labels still support one."""
        models = self.work.map(lambda fold: self.fit(self.folds.training(fold)), range(self.folds.count))
        return {fold: model for fold, model in enumerate(models) if model}

    def near(self, some: Ints) -> tuple[Examples, Ints]:
        """The `surroundings` of some labelled rows. Here and below, `some` are indices into those rows."""
        return surroundings(self.examples, self.rows[some])

    def fit(self, some: Ints, spacing: str | None = None) -> Trained | None:
        learner = self.learner.with_spacing(spacing) if spacing else self.learner
        try:
            return learner.fit(self.examples.take(self.rows[some]))
        except InputError:
            return None

    def evaluate(self, final: Trained, rounds: dict[str, np.ndarray]) -> tuple[Evaluation, Trained]:
        """The test, and the final model as all labels choose and tune it. `rounds` has each one's observations."""
        evaluation = Evaluation(folds=self.folds.description if self.models else "")
        cutoff = self.learner.params.cutoff
        self.work.progress(0.2, "Testing on held-out labels")
        if self.learner.from_negatives:
            for fold, model in self.models.items():
                evaluation.scores += hmm_scores(model, fold, *self.held_out[fold], cutoff)
            return evaluation, final
        by_fold = self.work.map(lambda item: self.fold_scores(*item), self.models.items())
        self.models = {fold: model for fold, (model, _) in zip(self.models, by_fold, strict=True)}
        starts, everything = [final], np.arange(len(self.rows))
        if self.learner.params.spacing == "auto" and self.learner.uneven:
            starts.append(self.learner.with_spacing("evidence").fit(self.whole.labelled()))
        final = self.tuner.chosen(self.work.map(lambda model: self.tuner.tuned(model, everything), starts), everything)
        self.work.progress(0.35, "Tuning the threshold")
        scores, threshold = self.threshold_scores()
        evaluation.scores = [score for _, found in by_fold for score in found] + scores
        self.work.progress(0.55, "Drawing the learning curve")
        if self.models:
            evaluation.learning, evaluation.rounds = self.learning_curve(), self.gains(rounds)
        return evaluation, final.changed(threshold=threshold)

    def fold_scores(self, fold: int, plain: Trained) -> tuple[Trained, list[Score]]:
        """The variant that a fold's training labels choose, and the held-out scores of it and of the others."""
        some, held_out = self.folds.training(fold), self.held_out[fold]
        known = self.examples.take(self.rows[some])
        others = [self.learner.with_spacing(way).fit(known) for way in self.tuner.other_spacings()]
        tuned = [self.tuner.tuned(model, some) for model in (plain, *others)]
        model = self.tuner.chosen(tuned, some)
        rivals = {"hmm_viterbi": plain}
        if others:
            rivals |= {f"hmm_tuned_{variant.model.use_of_spacing}": variant.model for variant in tuned}
        scores = hmm_scores(model, fold, *held_out, self.learner.params.cutoff)
        return model, scores + [hmm_score(name, rival, fold, *held_out, None) for name, rival in rivals.items()]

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

    def taught_by(self, training: dict[int, Ints]) -> float:
        """Held-out J if each fold learns from only these rows. It keeps the variant and cutoff that it has chosen."""
        totals, called = np.zeros(2, np.int64), np.zeros(2, np.int64)
        for fold, (near, _) in self.held_out.items():
            totals += tally(near.labels)
            chosen = self.models[fold]
            # Labels of one class give no model, which calls nothing.
            if model := self.fit(training[fold], chosen.use_of_spacing):
                model = model.changed(**chosen.model_dump(include={"is_tuned", "tuned_weight", "tuned_cutoff"}))
                called += tally(near.labels[model.calls(near.series, near.symbols, self.learner.params.cutoff)])
        return rates_of(totals, called).youden

    def gains(self, rounds: dict[str, np.ndarray]) -> list[Round]:
        """Held-out J after each round. All are tested on the same labels, so that they can be compared."""
        training = {fold: self.folds.training(fold) for fold in self.models}
        found = []
        for number, (name, known) in enumerate(rounds.items(), 1):
            usable = known[self.tested]
            youden = self.taught_by({fold: some[usable[some]] for fold, some in training.items()})
            found.append(Round(number, name, int(known.sum()), youden))
        return found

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
            drawn = {
                fold: some[(rng.permutation(count) < share * count)[stretches[fold]]] for fold, some in training.items()
            }
            return Trial(
                share, repeat + 1, round(np.mean([len(some) for some in drawn.values()])), self.taught_by(drawn)
            )

        return self.work.map(point, zip(trials, self.work.rng.spawn(len(trials)), strict=True))
