"""The two questions that a result answers: is there a signal, and does the model beat the score?"""

from dataclasses import dataclass

from analysis.kinds.prioritize import LEVEL
from analysis.methods.classification.significance import Significance
from analysis.stats.roc import Interval


@dataclass(frozen=True)
class Verdict:
    test: Significance
    auc: float
    """Of the bagged trees, held out."""
    gain: Interval | None
    """That less the score's AUC, if there is a score."""
    direction: str | None

    @property
    def has_signal(self) -> bool:
        return self.test.p <= LEVEL

    @property
    def beats_score(self) -> bool | None:
        return None if self.gain is None else self.has_signal and self.gain.lower > 0

    @property
    def score_auc(self) -> float | None:
        return None if self.gain is None else self.auc - self.gain.estimate
