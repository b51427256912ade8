"""From which value on a mark is present in a bin."""

import math

import numpy as np
from scipy.special import ndtri, pdtrc

from analysis.kinds.discover.bin_values import Rule, bins_per_row
from analysis.kinds.discover.model_file import Binarising
from analysis.methods.differences.windows import Background, background_of
from attributes.attribute import Attribute
from attributes.track import Floats

EXTREME = 3
"""For a threshold, a bin counts as at most so many times as far above the median as the highest thousandth."""
MOST_OVERDISPERSION = 3
"""A background that varies at most so many times as much as its neighbouring bins differ is one of counted reads."""
APART = 2
"""Noise is measured between bins so far apart, since one read may lie in two neighbours."""
LEAST_PAIRS, LARGEST_LOG = 80, 30
HALF_METHYLATED = 50


def cutoff_for(rule: Rule, means: list[Floats], settings: Binarising, parts: list[Attribute]) -> float | None:
    """The least mean at which a mark is present; None for any overlap."""
    if rule in ("overlap", "control"):
        return None
    if rule == "threshold" and settings.threshold is not None:
        return settings.threshold
    values = np.concatenate([of_block[~np.isnan(of_block)] for of_block in means])
    if not len(values):
        return None
    if rule == "Poisson":
        return poisson_cutoff(float(values.mean()), settings.p_value)
    median, high = np.quantile(values, [0.5, 0.999])
    if high > median:  # A few artefacts must not raise the threshold for all other bins.
        values = np.minimum(values, median + EXTREME * (high - median))
    if any(part.type == "methylation" for part in parts):
        return min(by_spread(values), HALF_METHYLATED / parts[0].to_percent)
    return above_noise(values[:: bins_per_row(parts, settings.bin_size)], settings.p_value)


def lowered_cutoff(rule: Rule, background: float, gaps: Floats, p_value: float) -> float:
    """For a mark whose background lies below its mean. `gaps` are the bins between its domains."""
    if rule == "Poisson":
        return poisson_cutoff(background, p_value)
    step = background_of(gaps).step
    return max(step * (poisson_cutoff(background / step, p_value) - 0.5), above_noise(gaps, p_value))


def above_noise(values: Floats, p_value: float) -> float:
    """For a signal in any unit. Its spread alone would call a twentieth of pure noise, which then makes a state."""
    if values.min() < 0:
        return max(by_spread(values), above_even_noise(values, p_value))
    as_it_is = above_counting_noise(values, background := background_of(values), p_value)
    if values.max() < LARGEST_LOG and is_compressed(values, background):
        for base in (2, np.e, 10):
            linear = base**values - 1
            if not is_compressed(linear, background := background_of(linear)):
                return min(as_it_is, math.log(1 + above_counting_noise(linear, background, p_value), base))
    return as_it_is


def above_counting_noise(values: Floats, background: Background, p_value: float) -> float:
    step = background.step
    # The step is estimated, so the cutoff lies halfway between two counts.
    as_if_counted = step * (poisson_cutoff(float(values.mean()) / step, p_value) - 0.5)
    is_counted = 0 < background.deviation**2 <= MOST_OVERDISPERSION * step * background.level
    return max(as_if_counted, above_even_noise(values, p_value) if is_counted else by_spread(values))


def is_compressed(values: Floats, background: Background) -> bool:
    """Whether the highest bins differ much less than counts with such a background would, as on a log scale."""
    if len(values) < 10 * LEAST_PAIRS:
        return False
    sums, steps = values[APART:] + values[:-APART], values[APART:] - values[:-APART]
    highest = sums >= np.quantile(sums, 1 - max(0.01, LEAST_PAIRS / len(sums)))
    return bool(2 * (steps[highest] ** 2).sum() < background.step * sums[highest].sum())


def above_even_noise(values: Floats, p_value: float) -> float:
    """For noise that is as large at any level."""
    noise = 0.0
    if len(steps := np.abs(values[APART:] - values[:-APART]) / np.sqrt(2)):
        # Where reads are sparse, most neighbours are equal, and the median shows no noise.
        noise = np.median(steps) / ndtri(0.75) or np.sqrt(np.mean(steps[steps <= np.quantile(steps, 0.95)] ** 2))
    return float(np.median(values) - ndtri(p_value) * noise)


def by_spread(values: Floats) -> float:
    median, high = np.quantile(values, [0.5, 0.999])
    with np.errstate(over="ignore"):
        usual = values.mean() + 2 * values.std()
    # Where a mark covers much of the genome, two deviations would lie above its own level.
    return float(min(usual, (median + high) / 2) if high > median else usual)


def poisson_cutoff(mean: float, p_value: float) -> float:
    """The smallest count that is reached or passed with a chance of at most `p_value`."""
    lower, upper = 0.0, np.ceil(mean + 10 * np.sqrt(mean) + 40)
    while lower < (middle := (lower + upper) // 2) < upper:
        lower, upper = (lower, middle) if pdtrc(middle - 1, mean) <= p_value else (middle, upper)
    return float(upper)
