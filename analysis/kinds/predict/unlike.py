"""Signs that the gaps are unlike the measured places, so that no held-out score applies to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.kinds.predict.surroundings import Surroundings, drawn_near
from analysis.methods.observations import Features
from analysis.methods.regression.matrix import FeatureMatrix
from analysis.stats.ranks import share_below
from attributes.intervals import CHROMOSOME_STEP
from attributes.track import Floats, Ints

SAMPLED, SAMPLED_ROWS = 50_000, 5_000
"""Of single values, and of rows with all their features."""
AROUND, SPARSEST, MOST_UNLIKE = 5, 0.95, 0.6
OUTER, LEAST_GAPS = 0.1, 50
LEAST_LEAN, CHANCE = 0.3, 4
"""How far the gaps' mean rank must be from the middle: in standard deviations of the ranks, and in standard errors."""
LEAST_SPREAD = 0.1
"""A feature that is nearly constant counts as having ranks of this standard deviation."""
SHIFTS = 100
LONG_GAP, LITTLE_R2 = 10, 0.1


@dataclass(frozen=True)
class Comparison:
    gaps: FeatureMatrix
    measured: FeatureMatrix

    @cached_property
    def after(self) -> Ints:
        """For each missing site, the next measured row."""
        return np.searchsorted(places_of(self.measured), places_of(self.gaps))

    @cached_property
    def spacings(self) -> list[Ints]:
        """The bases that the sites around each missing one span, and around each measured one."""
        places = [places_of(self.gaps), places_of(self.measured)]
        every = np.sort(np.concatenate(places), kind="stable")
        at = (np.searchsorted(every, some) for some in places)
        return [every.take(i + AROUND, mode="clip") - every.take(i - AROUND, mode="clip") for i in at]

    def as_crowded(self, spacings: Ints, count: int) -> Ints:
        """Measured rows with such spacings, in order. The models see spacing, so a lean that it explains is no harm."""
        rows = sample(np.arange(self.measured.rows), SAMPLED)
        rows = rows[np.argsort(self.spacings[1][rows], kind="stable")]
        return np.sort(rows[drawn_near(np.resize(spacings, count), self.spacings[1][rows], np.random.default_rng(0))])

    def are_sparser(self) -> bool:
        """Whether most gaps lie where sites are sparser than at nearly all measured ones, as beside CpG islands."""
        of_gaps, of_measured = (sample(spacings, SAMPLED) for spacings in self.spacings)
        return bool(np.mean(of_gaps > np.quantile(of_measured, SPARSEST)) > MOST_UNLIKE)

    def flanks_lean(self) -> bool:
        """Whether the values beside the gaps lean as they would if the missing ones were clearly high, or low.

        Predictions hardly show that, as they never saw such values. A neighbour shows as much of a value's lean as
        the two are correlated.
        """
        y, after = self.measured.y, sample(self.after[np.diff(self.after, prepend=-1) > 0], SAMPLED // 2)
        flanks = np.append(after - 1, after).clip(0, len(y) - 1)
        rows = self.as_crowded(self.spacings[1][flanks], SAMPLED)
        usual = np.sort(y[rows])
        own, beside = ranks(y[rows], usual), ranks(y.take(rows + 1, mode="wrap"), usual)
        if not (spread := own.std()):
            return False
        least = max(LEAST_LEAN * np.mean(own * beside) / spread**2, CHANCE / np.sqrt(len(after)))
        return bool(abs(ranks(y[flanks], usual).mean()) > least * spread)

    def features_lean(self) -> bool:
        """Whether a feature is clearly higher or lower in the gaps, and more so than if they are moved elsewhere."""
        rows, count = sample(np.arange(self.gaps.rows), SAMPLED_ROWS), self.measured.rows
        usual = features_at(self.measured, self.as_crowded(self.spacings[0][rows], SAMPLED_ROWS))
        leans = {
            column: lean
            for column, (here, there) in enumerate(zip(usual, features_at(self.gaps, rows), strict=True))
            if min(len(here), len(there)) >= LEAST_GAPS
            and (lean := abs(ranks(there, here).mean())) > LEAST_LEAN * max(ranks(here, here).std(), LEAST_SPREAD)
        }
        if not leans:
            return False
        elsewhere = []
        for shift in np.arange(SHIFTS) * count // SHIFTS:
            x = features_at(self.measured, np.sort((self.after[rows] + rows + shift) % count))
            elsewhere.append([ranks(x[column], usual[column]).sum() / max(len(x[column]), 1) for column in leans])
        return bool((list(leans.values()) > CHANCE * np.std(elsewhere, axis=0)).any())


def are_extreme(in_gaps: Floats, held_out: Floats) -> bool:
    """Whether most gaps are predicted higher, or most lower, than nearly all measured sites, as masked peaks are."""
    if len(in_gaps) < LEAST_GAPS:
        return False
    low, high = np.nanquantile(held_out, [OUTER, 1 - OUTER])
    return bool(max(np.mean(in_gaps < low), np.mean(in_gaps > high)) > MOST_UNLIKE)


def are_unseen(features: Features, r2: float) -> bool:
    """Whether nothing looks into the gaps. R² then rests on their mean being the usual one, which cannot be checked."""
    if features.attributes or not isinstance(features, Surroundings) or not r2 < LITTLE_R2:
        return False
    return bool(np.median(features.gap_sizes.sum(axis=1)) >= LONG_GAP)


def places_of(rows: FeatureMatrix) -> Ints:
    return rows.chroms.astype(np.int64) * CHROMOSOME_STEP + rows.starts


def sample(values: Ints, most: int) -> Ints:
    return values[:: len(values) // most + 1]


def ranks(values: Floats, ordered: Floats) -> Floats:
    """From -0.5, below all of `ordered`, to 0.5."""
    return share_below(values, ordered) - 0.5


def features_at(matrix: FeatureMatrix, rows: Ints) -> list[Floats]:
    """The values of each column that a feature gives, sorted, without the means that stand in for missing ones."""
    features, columns = matrix.columns.features, matrix.read(rows).T
    means = np.full(len(features.names), np.nan)
    if isinstance(features, Surroundings):
        means = np.where(np.isin(features.plain.owners, features.marked), features.means, np.nan)
    return [np.sort(column[column != mean]) for column, mean in zip(columns, means, strict=False)]
