"""What is new in each value of two tracks, given the values before it.

Neighbouring values are alike, so a short window holds few independent ones and its r can be anything. What the values
before it fail to predict is nearly independent, and so is what a few huge values leave once they are drawn in. Both
steps are learned from a sample of the pair. One filter serves both tracks, so that their peaks stay in step.
"""

from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from analysis.stats.logs import arcsinh
from attributes.compiler import kernel
from attributes.track import Floats, Ints

LAGS = 8
CHUNK, CHUNKS, LEAST_CHUNKS = 64, 256, 16
"""The sample is of so many chunks of consecutive values."""
KNEES = 4.0 ** np.arange(2, -6, -1)
"""Where a transform may turn from straight to logarithmic, in mean distances from its origin."""
NOISE_FLOOR = 1e-5
"""A share of the variance that counts as noise, so that rounding errors are never magnified."""
LEAST_PREDICTED = 0.2
MILD_KNEE = 0.1
MOST_TIED = 0.25
"""Where one value is commoner, a window's detail is a few single reads, and its r has long tails."""
LIMIT = 3.0


class Transform(NamedTuple):
    """arcsinh((value - origin) / scale)"""

    origin: float
    scale: float
    knee: float

    @classmethod
    def suiting(cls, sample: Floats, is_signed: bool) -> "Transform":
        """The one that brings a sample nearest to a normal distribution."""
        ordered = np.sort(sample, axis=None)[:: CHUNK // 8].copy()
        origin = float(ordered[len(ordered) // 2]) if is_signed else 0.0
        usual = float(np.abs(ordered - origin).mean()) or 1.0
        curves = np.array([arcsinh(ordered, origin, usual * knee, 0.0) for knee in KNEES])
        fits = curves @ normal_quantiles(len(ordered)) / (curves.std(axis=1) + 1e-300)
        return cls(origin, usual * KNEES[fits.argmax()], KNEES[fits.argmax()])

    def __call__(self, values: Floats, less: float = 0.0) -> Floats:
        return arcsinh(values.ravel(), self.origin, self.scale, less).reshape(values.shape)


@cache
def normal_quantiles(count: int) -> Floats:
    return np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])


class Whitening(NamedTuple):
    transforms: list[Transform]
    weights: Floats
    """Of the values before, the nearest first."""
    means: Floats
    """Of the transformed tracks."""
    limits: Floats
    """For each track: no new part is larger. Else one jump in both, as after a gap, would decide a window's r."""

    @classmethod
    def of(cls, sample: Floats, lowest: Floats) -> "Whitening | None":
        """From a sample of shape (tracks, chunks, `CHUNK`). None if it would not help, or for sparse counts."""
        if sample.shape[1] < LEAST_CHUNKS or any(
            np.unique(chunks, return_counts=True)[1].max() > MOST_TIED * chunks.size for chunks in sample
        ):
            return None
        transforms = [Transform.suiting(chunks, low < 0) for chunks, low in zip(sample, lowest, strict=True)]
        values = [transform(chunks) for transform, chunks in zip(transforms, sample, strict=True)]
        scores = np.vstack([(chunks - chunks.mean()) / chunks.std() for chunks in values])
        lagged = np.array([scores[:, LAGS - lag : CHUNK - lag].ravel() for lag in range(LAGS + 1)])
        products = lagged @ lagged.T / lagged.shape[1]
        weights = np.linalg.solve(products[1:, 1:] + NOISE_FLOOR * np.eye(LAGS), products[1:, 0])
        if weights @ products[1:, 0] < LEAST_PREDICTED and min(one.knee for one in transforms) > MILD_KNEE:
            return None
        sizes = (lagged[0] - weights @ lagged[1:]).reshape(2, -1).std(axis=1)
        return cls(transforms, weights, np.mean(values, axis=(1, 2)), LIMIT * sizes * np.std(values, axis=(1, 2)))

    def __call__(self, track: int, values: Floats, begins: np.ndarray, firsts: Ints) -> Floats:
        """A track's new parts. A run of equal observations, from one of `begins` to the next, counts as one value."""
        centred = self.transforms[track](values, self.means[track])
        return unpredicted(centred, begins, firsts, self.weights, self.limits[track])


@kernel
def unpredicted(values: Floats, begins: np.ndarray, firsts: Ints, weights: Floats, limit: float) -> Floats:
    """Each value less its prediction, within the limit. It is 0 where too few have passed since one of `firsts`."""
    out, distinct = np.empty(len(values)), np.empty(len(values) + 1)
    for chain, first in enumerate(firsts):
        stop = firsts[chain + 1] if chain + 1 < len(firsts) else len(values)
        # Three plain loops, since the processor takes the middle one several values at a time.
        runs = np.uint64(0)
        for i in range(np.uint64(first), np.uint64(stop)):
            distinct[runs] = values[i]
            runs += np.uint64(begins[i])
        new = out[first:stop]
        new[:LAGS] = 0.0
        for run in range(np.int64(runs) - LAGS):
            rest = distinct[run + LAGS]
            for lag in range(LAGS):
                rest -= weights[lag] * distinct[run + LAGS - 1 - lag]
            new[run + LAGS] = min(max(rest, -limit), limit)
        if runs < len(new):
            last = np.int64(runs) - 1
            for i in range(len(new) - 1, -1, -1):
                new[i] = new[last]
                last -= begins[first + i]
    return out


def sampled(x: Floats, y: Floats, begins: np.ndarray, firsts: Ints, salts: Ints) -> tuple[Ints, Floats]:
    """Chunks of consecutive runs, each with a lot. The lowest lots make the sample, however the genome is split up.

    `firsts` are the first observations of the chromosomes, and `salts` tell those apart.
    """
    runs = np.flatnonzero(begins)
    edges = np.searchsorted(runs, firsts)
    counts = np.diff(edges, append=len(runs)) // CHUNK
    chroms = np.repeat(np.arange(len(counts)), counts)
    numbers = np.arange(len(chroms)) - np.repeat(np.cumsum(counts) - counts, counts)
    lots = (numbers + salts[chroms]) * 2654435761 % 2**32
    drawn = np.argsort(lots, kind="stable")[:CHUNKS]
    rows = runs[(edges[chroms] + CHUNK * numbers)[drawn, None] + np.arange(CHUNK)]
    return lots[drawn], np.array([x[rows], y[rows]])
