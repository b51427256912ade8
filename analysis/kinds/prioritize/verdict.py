"""The two questions that a result answers: is there a signal, and does the model beat the score?"""

from dataclasses import dataclass

from analysis.kinds.prioritize import LEVEL
from analysis.methods.classification.beyond_chance import BeyondChance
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
    overlap: BeyondChance | None = None
    """If the labels come from overlaps that chance gives more often to long candidates."""

    @property
    def p(self) -> float:
        """A signal must stand out both from shuffled labels and from chance overlap."""
        return max(self.test.p, self.overlap.p) if self.overlap else self.test.p

    @property
    def has_signal(self) -> bool:
        return self.p <= LEVEL

    @property
    def beats_score(self) -> bool | None:
        if self.gain is None:
            return None
        return self.has_signal and self.gain.lower > 0 and (self.overlap is None or self.overlap.gains)

    @property
    def score_auc(self) -> float | None:
        return None if self.gain is None else self.auc - self.gain.estimate
