"""Clusters of sites with a similar pattern: k-means on rows that are scaled so that each track counts alike."""

import numpy as np

from analysis.kinds.profile.matrices import row_parts
from analysis.kinds.profile.outputs import Family
from analysis.stats.pooling import pooled_columns
from attributes import mapped
from attributes.errors import InputError, counted
from attributes.track import Floats, Ints

COLUMNS = 20
MOST_FITTED = 20_000
STARTS = 10


def features_of(matrix: np.ndarray, family: Family) -> np.ndarray:
    """A track's rows in a few wide bins, around each bin's mean and with a variance of 1 in all. Missing becomes 0.

    Half precision is enough to tell patterns apart, and those of all tracks are held together.
    """
    step = -(-matrix.shape[1] // COLUMNS)
    values = np.vstack([pooled_columns(matrix[part], step) for part in row_parts(*matrix.shape)])
    mapped.drop_pages(matrix)
    known = ~np.isnan(values)
    if not known.any():
        return np.zeros(values.shape, np.float16)
    if family in ("signal", "signed") and (values[known] != 0).any():
        # Otherwise the few tallest peaks would each get a cluster, and all other sites share one.
        values = np.arcsinh(values / np.median(np.abs(values[known & (values != 0)])))
    values = np.where(
        known, values - (np.nansum(values, 0, np.float64) / np.maximum(known.sum(0), 1)).astype(np.float32), 0
    )
    return (values / (np.sqrt(np.mean(values[known] ** 2)) or 1)).astype(np.float16)


def clusters_of(features: np.ndarray, has_data: np.ndarray, signal: Floats, count: int, seed: int) -> Ints:
    """Each site's cluster, from 1 for the highest mean `signal`; 0 for a site without data."""
    from sklearn.cluster import KMeans  # It takes a second to import.
    from threadpoolctl import threadpool_limits

    rows = np.flatnonzero(has_data)
    fitted = features[np.random.default_rng(seed).permutation(rows)[:MOST_FITTED]].astype(np.float32)
    distinct = len({row.tobytes() for row in fitted})
    if distinct < count:
        raise InputError(
            f"clusters: the sites with data show only {counted(distinct, 'different pattern')}, too few for "
            f"{counted(count, 'cluster')}. Choose fewer."
        )
    # On several threads, the order of its sums would depend on their number.
    with threadpool_limits(1):
        model = KMeans(count, n_init=STARTS, random_state=seed).fit(fitted)
        parts = (features[rows[part]].astype(np.float32) for part in row_parts(len(rows), features.shape[1]))
        labels = np.concatenate([model.predict(part) for part in parts])
    known = ~np.isnan(signal[rows])
    sums, sizes = (np.bincount(labels[known], weights, count) for weights in (signal[rows][known], None))
    ranks = np.argsort(np.argsort(-np.where(sizes > 0, sums / np.maximum(sizes, 1), -np.inf), kind="stable"))
    clusters = np.zeros(len(features), np.int64)
    clusters[rows] = ranks[labels] + 1
    return clusters
