"""Differences in how the groups' files were made, which no scaling of ours mends and which would pass for findings."""

import numpy as np

from analysis.kinds.compare.groups import Groups
from analysis.methods.differences.windows import Grid
from attributes.errors import InputError, listed

MOST_WINDOWS = 500_000
PEAK_DEVIATIONS, LEAST_PEAKS = 4, 20
NOTABLE_SCALE = 1.3
NOISE_POWER = 0.35
"""Noise grows as the root of the depth, and in step with a unit. A real change in the peaks leaves it alone."""


def require_one_read_type(groups: Groups, grid: Grid) -> None:
    """Single reads lie on both sides of a site, and whole fragments on it. Windows would tell the two shapes apart."""
    libraries = [track.fragments for track in groups.tracks if track.fragments]
    are_single, in_first = (
        np.array([2 * one.singles > one.library_size for one in libraries]),
        np.array(groups.in_first),
    )
    if abs(are_single[in_first].mean() - are_single[~in_first].mean()) <= 0.5:
        return
    lengths = np.array([library.mean_length(grid.layout.sizes) for library in libraries])
    if (length := lengths[~are_single].mean()) > 1.25 * lengths[are_single].mean():
        names = np.array([track.name for track in groups.tracks])
        raise InputError(
            f"{listed(names[are_single].tolist(), 3)} hold single reads, and {listed(names[~are_single].tolist(), 3)} "
            f"whole fragments of about {length:.0f} bases. That alone would be called as differences. Read the single "
            f"ones with the read option extend={length:.0f}, or give the peaks to test."
        )


def require_one_scale(groups: Groups, grid: Grid) -> None:
    """Tracks with negative values are not scaled. If peaks and noise are both larger in one group, they had to be."""
    stride = int(grid.firsts[-1]) // MOST_WINDOWS + 1
    values = np.array([grid.means(track)[::stride].copy() for track in groups.tracks])
    values = values[:, np.isfinite(values).all(0)]
    if values.shape[1] < LEAST_PEAKS:
        return
    values -= np.median(values, 1, keepdims=True)
    noise = 1.4826 * np.median(np.abs(values), 1)
    peaks = values[:, (values > PEAK_DEVIATIONS * noise[:, None]).all(0)]
    if peaks.shape[1] < LEAST_PEAKS or not noise.all():
        return
    in_first = np.array(groups.in_first)
    logs = np.array([np.median(np.log(peaks), 1), np.log(noise)])
    height, scatter = logs[:, in_first].mean(1) - logs[:, ~in_first].mean(1)
    if abs(height) >= np.log(NOTABLE_SCALE) and scatter / height >= NOISE_POWER:
        raise InputError(
            f"The tracks seem to be on different scales: in {groups.names[bool(height < 0)]}, the peaks are "
            f"{np.exp(abs(height)):.1f} times as high and the noise {np.exp(abs(scatter)):.1f} times as large, as when "
            "an input is subtracted from samples of unequal depth. Give the reads, log ratios, or tracks scaled to one "
            "depth. To compare these as they are, set normalise=none."
        )
