"""Whether tracks with negative values are on one scale. They are not scaled, so another would pass for findings."""

import numpy as np

from analysis.kinds.compare.groups import Groups
from analysis.methods.differences.signed import noise_in
from analysis.methods.differences.windows import Grid
from attributes.errors import InputError

MOST_WINDOWS = 500_000
PEAK_DEVIATIONS, LEAST_PEAKS = 4, 20
NOTABLE_SCALE, PLAIN_SCALE = 1.1, 1.2
NOISE_POWER = 0.35
"""Noise grows as the root of the depth, and in step with a unit. A real change in the peaks leaves it alone."""


def scale_sentence(groups: Groups, grid: Grid, *, may_refuse: bool) -> str | None:
    """Said if the peaks that all samples have are higher in one group. If its noise is larger too, that is an error."""
    stride = int(grid.firsts[-1]) // MOST_WINDOWS + 1
    values = np.array([grid.means(track)[::stride].copy() for track in groups.tracks])
    values = values[:, np.isfinite(values).all(0)]
    if values.shape[1] < LEAST_PEAKS:
        return None
    values -= np.median(values, 1, keepdims=True)
    noise = np.array([noise_in(row) for row in values])
    peaks = values[:, (values > PEAK_DEVIATIONS * noise[:, None]).all(0)]
    if peaks.shape[1] < LEAST_PEAKS or not noise.all():
        return None
    logs, in_first = np.array([np.median(np.log(peaks), 1), np.log(noise)]), np.array(groups.in_first)
    height, scatter = logs[:, in_first].mean(1) - logs[:, ~in_first].mean(1)
    higher = in_first == (height > 0)
    if abs(height) < np.log(NOTABLE_SCALE) or logs[0, higher].min() <= logs[0, ~higher].max():
        return None
    found = f"the shared peaks are {np.exp(abs(height)):.2f} times as high in {groups.names[bool(height < 0)]}"
    if may_refuse and abs(height) >= np.log(PLAIN_SCALE) and scatter / height >= NOISE_POWER:
        raise InputError(
            f"The tracks seem to be on different scales: {found}, and its noise is {np.exp(abs(scatter)):.2f} times as "
            "large, as when an input is subtracted from samples of unequal depth. Give the reads, log ratios, or "
            "tracks scaled to one depth. To compare these as they are, set normalise=none."
        )
    return (
        f"There is a global shift: {found}. Tracks with negative values are not scaled, so more depth or better IPs "
        "there would give such calls too; the reads can tell."
    )
