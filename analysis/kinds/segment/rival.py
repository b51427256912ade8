"""The maxgap/minrun threshold over a grid of settings, to be tuned on the same labels as the HMM."""

from dataclasses import dataclass

import numpy as np

from analysis.kinds.segment.labels import ACTIVE, INACTIVE
from analysis.kinds.segment.learn import Examples
from analysis.kinds.segment.model import Threshold
from analysis.stats import densities, maxgap
from attributes.track import Floats, Ints

QUANTILES = 50
Setting = tuple[int, ...]
"""Indices of the direction (high, low), cutoff, maxgap and minrun."""


@dataclass(frozen=True)
class Grid:
    cutoffs: Floats
    maxgaps: Ints
    minruns: Ints

    @classmethod
    def around(cls, examples: Examples, saved: Threshold | None = None) -> "Grid":
        """Cutoffs at the quantiles of each class and evenly over the range. A saved threshold keeps its lengths."""
        classes = [examples.series.values[examples.labels == label] for label in (INACTIVE, ACTIVE)]
        cutoffs = [np.quantile(values, np.linspace(0, 1, QUANTILES + 1), method="nearest") for values in classes]
        seen = np.unique(np.concatenate(classes))
        if len(seen) > 1:
            cutoffs.append(seen[np.searchsorted(seen, densities.cell_edges(np.concatenate(classes), QUANTILES))])
        tried = np.unique(np.concatenate(cutoffs))
        if saved:
            return cls(np.union1d(tried, saved.cutoff), np.array([saved.maxgap]), np.array([0, saved.minrun]))
        spacing = examples.series.spacing
        lengths = (np.minimum(np.array(steps) * spacing, 2**40) for steps in (maxgap.GAP_STEPS, maxgap.RUN_STEPS))
        return cls(tried, *lengths)

    def called(self, examples: Examples, low: bool) -> Ints:
        """The calls by cutoff, maxgap, minrun and label, with cutoffs from the most lenient to the strictest."""
        series, count = examples.series, len(self.cutoffs)
        if low:
            levels = count - np.searchsorted(self.cutoffs, series.values, "left")
        else:
            levels = np.searchsorted(self.cutoffs, series.values, "right")
        return maxgap.called(series.starts, series.ends, levels, examples.labels, count, self.maxgaps, self.minruns)

    def threshold(self, setting: Setting) -> Threshold:
        low, cutoff, gap, run = setting
        return Threshold(
            direction="low" if low else "high",
            cutoff=self.cutoffs[-1 - cutoff if low else cutoff],
            maxgap=int(self.maxgaps[gap]),
            minrun=int(self.minruns[run]),
        )

    def setting(self, saved: Threshold) -> Setting:
        index, low = int(np.searchsorted(self.cutoffs, saved.cutoff)), saved.direction == "low"
        return int(low), len(self.cutoffs) - 1 - index if low else index, 0, 1


def best_setting(called: Ints, totals: Ints) -> Setting:
    """The setting with the highest J. Among equals, the shortest lengths and the middle cutoff, for its margin."""
    youden = called[..., ACTIVE] / totals[ACTIVE] - called[..., INACTIVE] / totals[INACTIVE]
    best = youden == youden.max()
    low, gap, run = np.argwhere(best.any(axis=1))[0]
    cutoffs = np.flatnonzero(best[low, :, gap, run])
    return int(low), int(cutoffs[len(cutoffs) // 2]), int(gap), int(run)
