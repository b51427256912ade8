"""The structure of a correlation matrix: a tree of its tracks, and their principal components."""

import numpy as np

from attributes.track import Floats


def average_linkage(distances: Floats) -> list[tuple[int, int, float]]:
    """The two clusters and the distance of each merge. Merge k makes cluster `len(distances) + k`.

    The cluster with the earlier track comes first, so the leaves keep the given order where they can.
    """
    # scipy has this, but importing it would take longer than most whole analyses.
    count = len(distances)
    apart = distances + np.diag(np.full(count, np.inf))
    clusters, sizes, merges = list(range(count)), np.ones(count), []
    for step in range(count - 1):
        first, second = sorted(divmod(int(np.argmin(apart)), count))
        merges.append((clusters[first], clusters[second], float(apart[first, second])))
        apart[first] = apart[:, first] = np.average(apart[[first, second]], 0, sizes[[first, second]])
        apart[second] = apart[:, second] = np.inf
        clusters[first], sizes[first] = count + step, sizes[first] + sizes[second]
    return merges


def leaves(merges: list[tuple[int, int, float]]) -> list[int]:
    members = [[leaf] for leaf in range(len(merges) + 1)]
    for first, second, _ in merges:
        members.append(members[first] + members[second])
    return members[-1]


def components(r: Floats, count: int) -> tuple[Floats, Floats]:
    """The first components' shares of the variance, and the tracks' correlations with them: (tracks, count)."""
    variances, vectors = np.linalg.eigh(r)
    # Pairs that rest on different bases can give a matrix with small negative eigenvalues.
    variances, vectors = np.maximum(variances[::-1], 0), vectors[:, ::-1][:, :count]
    signs = np.sign(vectors[np.argmax(np.abs(vectors).round(9), 0), np.arange(vectors.shape[1])])
    return variances[:count] / variances.sum(), vectors * signs * np.sqrt(variances[:count])
