"""Linear models for every fold, with each penalty tuned inside that fold's training rows.

Rows that play the same part in every round form a group. A training set is a union of groups, so its Gram matrix is
a sum of theirs, and no round goes back to the rows.
"""

from collections.abc import Callable, Iterable
from itertools import combinations

import numpy as np

from analysis.stats.folds import Folds
from analysis.stats.linear import Gram, LinearModel, Problem
from attributes.track import Floats, Ints

PART_BITS = 6
PATHS = {"ridge": Problem.ridge_path, "lasso": Problem.lasso_path}
TUNED = {"ridge": Problem.ridge, "lasso": Problem.lasso}
UNTUNED = {"mean": Problem.mean, "best_feature": Problem.best_feature, "linear": Problem.least_squares}


def groups_of(folds: Folds) -> Ints:
    """Each row's group: its part in the low bits, and above them the folds in whose buffer it lies.

    A part is a fold. With only two, the one training fold must itself be split for tuning, so a part is half of one.
    """
    groups = folds.of.copy()
    if folds.count == 2:
        for fold in range(2):
            rows = folds.held_out(fold)
            groups[rows[len(rows) // 2 :]] += 2
    for fold, buffer in enumerate(folds.buffers):
        groups[buffer] |= 1 << (PART_BITS + fold)
    return groups


def grams_by_group(x: Floats, y: Floats, groups: Ints) -> dict[int, Gram]:
    """The Gram matrix of each group in a run of rows. `LinearFolds` takes the answers for all runs."""
    grams = {}
    for group in np.unique(groups[np.append(True, groups[1:] != groups[:-1])]).tolist():
        rows = np.flatnonzero(groups == group)
        unbroken = rows[-1] - rows[0] + 1 == len(rows)
        chosen = slice(rows[0], rows[-1] + 1) if unbroken else rows
        grams[group] = Gram.of(x[chosen], y[chosen])
    return grams


class LinearFolds:
    def __init__(self, count: int, runs: Iterable[dict[int, Gram]]) -> None:
        self.count = count
        self.grams: dict[int, Gram] = {}
        for run in runs:
            for group, gram in run.items():
                self.grams[group] = Gram.pooled([self.grams[group], gram]) if group in self.grams else gram
        self.whole = Problem(Gram.pooled(self.grams.values()))

    def training(self, *held_out: int) -> set[int]:
        return {
            group
            for group in self.grams
            if not any(part_of(group) % self.count == fold or group >> (PART_BITS + fold) & 1 for fold in held_out)
        }

    def within(self, part: int) -> set[int]:
        return {group for group in self.grams if part_of(group) == part}

    def pooled(self, groups: set[int]) -> Gram:
        return Gram.pooled(self.grams[group] for group in sorted(groups))

    def rounds(self) -> list[tuple[set[int], dict[int, set[int]]]]:
        """For each round of tuning: the groups to fit to, and by model that it helps to tune, those to score it on.

        A model goes by its fold, and the model of all rows by `count`.
        """
        folds = range(self.count)
        rounds = [(self.training(fold), {self.count: self.held_out(fold)}) for fold in folds]
        if self.count == 2:
            for fold in folds:
                halves = [self.within(part) & self.training(fold) for part in (1 - fold, 3 - fold)]
                rounds += [(halves[0], {fold: halves[1]}), (halves[1], {fold: halves[0]})]
            return rounds
        # The fit without folds a and b serves both: a's is scored on b, and b's on a.
        for a, b in combinations(folds, 2):
            scored = {a: self.held_out(b) & self.training(a), b: self.held_out(a) & self.training(b)}
            rounds.append((self.training(a, b), scored))
        return rounds

    def held_out(self, fold: int) -> set[int]:
        return {group for group in self.grams if part_of(group) % self.count == fold}

    def fit(self, methods: list[str], spread: Callable[..., Iterable] = map) -> dict[str, list[LinearModel]]:
        """For each method, one model per fold and then the model of all rows. `spread` may map on threads."""
        tuned = [method for method in methods if method in TUNED]

        def tried(one: tuple[set[int], dict[int, set[int]]]) -> dict[tuple[str, int], Floats]:
            fitted, scored = one
            problem = Problem(self.pooled(fitted))
            tests = {model: self.pooled(groups) for model, groups in scored.items() if groups}
            paths = {method: PATHS[method](problem) for method in tuned}
            return {(method, model): gram.rss(path) for method, path in paths.items() for model, gram in tests.items()}

        errors: dict[tuple[str, int], Floats] = {}
        for found in spread(tried, [one for one in self.rounds() if tuned and one[0]]):
            errors |= {key: errors.get(key, 0) + rss for key, rss in found.items()}

        def models(fold: int) -> list[LinearModel]:
            problem = self.whole if fold == self.count else Problem(self.pooled(self.training(fold)))
            # Paths start at the strongest penalty, which therefore wins a tie.
            steps = {method: int(np.argmin(errors.get((method, fold), 0))) for method in tuned}
            return [TUNED[name](problem, steps[name]) if name in steps else UNTUNED[name](problem) for name in methods]

        by_fold = list(spread(models, range(self.count + 1)))
        return {method: [found[at] for found in by_fold] for at, method in enumerate(methods)}


def part_of(group: int) -> int:
    return group & (2**PART_BITS - 1)
