"""Our tree is SciPy's, with the two sides of each merge in the tracks' order."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from analysis.stats import clustering


@pytest.mark.parametrize("count", [2, 3, 10, 40])
def test_the_tree_and_its_leaves_are_scipys(count):
    distances = pdist(np.random.default_rng(count).random((count, 3)))
    expected = hierarchy.linkage(distances, "average")
    merges = clustering.average_linkage(squareform(distances))
    ours = np.column_stack([merges, expected[:, 3]])
    np.testing.assert_array_equal(np.column_stack([np.sort(ours[:, :2]), ours[:, 2:]]), expected)
    assert clustering.leaves(merges) == hierarchy.leaves_list(ours).tolist()


def test_tracks_keep_their_order_where_the_tree_allows():
    distances = squareform(pdist(np.array([[0.0], [1], [3], [10]])))
    assert clustering.leaves(clustering.average_linkage(distances)) == [0, 1, 2, 3]
