"""The structure of a correlation matrix: a tree of its tracks, and their principal components."""

import numpy as np

from attributes.track import Floats


def average_linkage(distances: Floats) -> list[tuple[int, int, float]]:
    """The two clusters and the distance of each merge. Merge k makes cluster `len(distances) + k`.

    The cluster with the earlier track comes first, so the leaves keep the given order where they can.
    """
    earliest, merges = list(range(len(distances))), []
    for *clusters, distance, _ in linked(distances).tolist():
        first, second = sorted(map(int, clusters), key=earliest.__getitem__)
        merges.append((first, second, distance))
        earliest.append(earliest[first])
    return merges


def linked(distances: Floats, *, optimal_order: bool = False) -> Floats:
    """SciPy's average linkage of a square matrix."""
    from scipy.cluster.hierarchy import linkage  # A quarter of a second, which a single pair is spared.

    return linkage(distances[np.triu_indices(len(distances), 1)], "average", optimal_ordering=optimal_order)


def leaves(merges: list[tuple[int, int, float]]) -> list[int]:
    """The tracks from one side of the tree to the other: SciPy's `leaves_list`, without the time to import it."""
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
