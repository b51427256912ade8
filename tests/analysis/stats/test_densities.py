import numpy as np
import pytest
from scipy.stats import gaussian_kde, norm

from analysis.stats import densities


def test_a_density_on_cells_matches_scipy():
    values = np.random.default_rng(0).normal(250, 30, 2000)
    counts = np.bincount(np.rint(values).astype(int), minlength=512).astype(float)
    width = densities.bandwidth(counts)
    assert width == pytest.approx(0.9 * 30 * 2000**-0.2, rel=0.06)
    theirs = gaussian_kde(values, width / values.std(ddof=1))(np.arange(512))
    np.testing.assert_allclose(densities.kernel_density(counts, width), theirs, atol=3e-5)


@pytest.mark.parametrize("outlier", [5, 1e9, -1e150])
def test_an_outlier_leaves_the_bulk_its_cells(outlier):
    values = np.append(np.random.default_rng(0).normal(size=1000), outlier)
    edges = densities.cell_edges(values, 32)
    assert (edges[0], edges[-1]) == (values.min(), values.max())
    assert len(np.unique(densities.cells_of(values, edges))) >= 30


@pytest.mark.parametrize("values", [[0, 1], [0] * 5000 + [1], [3] * 200 + [3 + 1e-12] * 200])
def test_two_values_get_different_cells(values):
    cells = densities.cells_of(np.array(values, float), densities.cell_edges(np.array(values, float), 16))
    assert cells[0] != cells[-1]


@pytest.mark.parametrize("high", [True, False])
def test_subtraction_recovers_the_active_density(high):
    inactive, active = norm.pdf(np.arange(400), 200, 20), norm.pdf(np.arange(400), 290 if high else 110, 20)
    overall = 0.9 * inactive + 0.1 * active
    assert np.argmax(densities.excesses(1e5 * overall, 1e4 * inactive)) == high
    np.testing.assert_allclose(densities.subtracted(overall, inactive, high), 0.1 * active, atol=2e-6)
    assert densities.mixture_share(overall, inactive, active) == pytest.approx(0.1, abs=1e-4)


@pytest.mark.parametrize("cells", [1, 2, 3, 7, 64, 100])
def test_cells_are_those_of_a_sorted_search(cells):
    rng = np.random.default_rng(cells)
    edges = np.sort(rng.choice(200, cells + 1, replace=False)).astype(float)
    values = np.concatenate([edges, rng.uniform(-10, 210, 500), [-np.inf, np.inf]])
    assert densities.cells_of(values, edges).tolist() == np.searchsorted(edges[1:-1], values, "right").tolist()
