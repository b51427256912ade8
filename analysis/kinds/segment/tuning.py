"""Which variant of a model makes the calls: the Viterbi path or a tuned cutoff, and with which use of spacing."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.kinds.segment.labels import ACTIVE, tally
from analysis.kinds.segment.learn import Examples, Learner
from analysis.kinds.segment.model import Trained
from analysis.kinds.segment.scores import best_cutoff, by_level, rates_of
from attributes.track import Ints

WEIGHTS = (1.0, 0.3, 0.1, 0.03, 0.01)
LEAST_GAIN = 0.002
LEAST_CHOSEN_GAIN = 0.02


class Variant(NamedTuple):
    model: Trained
    youden: float
    """On the labels that it was learned from."""


@dataclass(frozen=True)
class Tuner:
    """Its methods judge by `some` of the labelled observations, which are indices into `rows`."""

    learner: Learner
    examples: Examples
    rows: Ints
    """Where the labelled ones are among the examples."""
    labels: np.ndarray

    def tuned(self, model: Trained, some: Ints) -> Variant:
        """The model at the posterior cutoff with the highest J, and the weight below which that J stops rising."""
        best = Variant(model, -np.inf)
        for weight in WEIGHTS:
            posterior = model.changed(weight=weight).posterior(self.examples.series, self.examples.symbols)[0]
            cutoff, youden = best_cutoff(by_level(posterior[self.rows[some]], self.labels[some]))
            if youden < best.youden + LEAST_GAIN:
                break
            best = Variant(model.changed(tuned_weight=weight, tuned_cutoff=cutoff, is_tuned=True), youden)
        return best

    def untuned(self, model: Trained, some: Ints) -> Variant:
        model, labels = model.changed(is_tuned=False), self.labels[some]
        calls = model.calls(self.examples.series, self.examples.symbols, self.learner.params.cutoff)
        return Variant(model, rates_of(tally(labels), tally(labels[calls[self.rows[some]]])).youden)

    def chosen(self, tuned: list[Variant], some: Ints) -> Trained:
        """Of the variants that the options leave open, the plainest, unless another calls these labels clearly better.

        Clearly is by the largest standard error of a sensitivity that rests on this many active regions.
        """
        params = self.learner.params
        if params.spacing == "auto":
            tuned = tuned[:1] + [variant for variant in tuned[1:] if variant.model.gap_emissions]
        else:
            tuned = tuned[:1]
        variants = [] if params.tuned else [self.untuned(variant.model, some) for variant in tuned]
        variants += [] if params.viterbi or params.cutoff else tuned
        regions = len(self.examples.series.take(self.rows[some]).runs(self.labels[some] == ACTIVE)[0])
        best = max(variants, key=lambda variant: variant.youden)
        is_clear = best.youden - variants[0].youden > max(0.5 / np.sqrt(regions), LEAST_CHOSEN_GAIN)
        return (best if is_clear else variants[0]).model

    def other_spacings(self) -> list[str]:
        """Where rows are uneven, the ways of using their distances besides the one that models start from."""
        params = self.learner.params
        has_transitions = self.learner.sees_boundaries and params.model != "duration"
        ways = ["transitions", "ignore", "evidence"] if has_transitions else ["ignore", "evidence"]
        ways.remove(params.spacing if params.spacing in ways else ways[0])
        return ways if self.learner.uneven else []
