"""Signs that the gaps are unlike the measured places, so that no held-out score applies to them."""

import numpy as np

from analysis.methods.regression.matrix import FeatureMatrix
from attributes.intervals import CHROMOSOME_STEP
from attributes.track import Floats, Ints

SAMPLED = 50_000
AROUND, SPARSEST, MOST_UNLIKE = 5, 0.95, 0.6
OUTER, LEAST_GAPS = 0.1, 50
LEAST_LEAN, CHANCE = 0.025, 4
"""How far the mean rank beside the gaps must be from the middle: as a share of all ranks, and in standard errors."""


def places_of(rows: FeatureMatrix) -> Ints:
    return rows.chroms.astype(np.int64) * CHROMOSOME_STEP + rows.starts


def are_sparser(gaps: FeatureMatrix, measured: FeatureMatrix) -> bool:
    """Whether most gaps lie where sites are sparser than at nearly all measured ones, as beside a panel of islands."""
    places = [places_of(gaps), places_of(measured)]
    every = np.sort(np.concatenate(places), kind="stable")
    at = (np.searchsorted(every, some[:: len(some) // SAMPLED + 1]) for some in places)
    of_gaps, of_measured = (every.take(i + AROUND, mode="clip") - every.take(i - AROUND, mode="clip") for i in at)
    return bool(np.mean(of_gaps > np.quantile(of_measured, SPARSEST)) > MOST_UNLIKE)


def are_extreme(in_gaps: Floats, held_out: Floats) -> bool:
    """Whether most gaps are predicted higher, or most lower, than nearly all measured sites, as masked peaks are."""
    if len(in_gaps) < LEAST_GAPS:
        return False
    low, high = np.nanquantile(held_out, [OUTER, 1 - OUTER])
    return bool(max(np.mean(in_gaps < low), np.mean(in_gaps > high)) > MOST_UNLIKE)


def are_cut_off(gaps: FeatureMatrix, measured: FeatureMatrix, limits: tuple[float, float]) -> bool:
    """Whether the values beside the gaps lean low, or high, and no measured value reaches the limit on that side.

    That is what dropping the values past a threshold leaves. Predictions hardly show it, as they never saw such values.
    """
    y, after = measured.y, np.searchsorted(places_of(measured), places_of(gaps))
    after = after[np.diff(after, prepend=-1) > 0]
    after, usual = after[:: len(after) // SAMPLED + 1], np.sort(y[:: len(y) // SAMPLED + 1])

    def ranks(values: Floats) -> Floats:
        return (np.searchsorted(usual, values) + np.searchsorted(usual, values, "right")) / (2 * len(usual))

    lean = ranks(y.take([after - 1, after], mode="clip")).mean() - 0.5
    is_plain = abs(lean) > max(LEAST_LEAN, CHANCE * ranks(usual).std() / np.sqrt(len(after)))
    return bool(is_plain and (y.min() > limits[0] if lean < 0 else y.max() < limits[1]))
