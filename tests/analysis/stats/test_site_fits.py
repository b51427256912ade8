"""The models of single sites, their moderation and the search for runs, against plain references."""

import numpy as np
import pytest
from scipy import stats

from analysis.stats import methylation_runs, moderation, site_fits
from analysis.stats.false_discovery import benjamini_hochberg
from tests.reference import site_fits as reference


def design_of(rng, samples=8):
    return np.column_stack([np.ones(samples), rng.normal(size=samples), np.arange(samples) % 2, np.arange(samples) < 4])


@pytest.mark.parametrize("seed", range(3))
def test_weighted_fits_equal_least_squares_with_missing_values(seed):
    rng = np.random.default_rng(seed)
    design, values = design_of(rng), rng.normal(50, 20, (200, 8))
    weights = rng.gamma(2, 1, values.shape) * (rng.random(values.shape) > 0.3)
    fits = site_fits.linear(design, values, weights)
    expected = np.array([reference.weighted(design, *row) for row in zip(values, weights, strict=True)])
    assert 0 < np.isnan(expected[:, 0]).sum() < 100
    np.testing.assert_allclose(np.column_stack(fits[:4]), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("dispersion", [1e-3, 0.1, 2])
def test_negative_binomial_fits_reach_the_maximum_likelihood(dispersion):
    rng = np.random.default_rng(0)
    design, sizes = design_of(rng), 2 ** rng.uniform(-2, 2, 8)
    counts = rng.poisson(rng.lognormal(2, 2, (25, 1)) * rng.lognormal(0, 1, (25, 8)) * sizes).astype(float)
    counts[:4, :4] = 0
    fits = site_fits.negative_binomial(design, counts, sizes, np.full(len(counts), dispersion))
    expected = [reference.negative_binomial(design, row, sizes, dispersion, site_fits.PRIOR_COUNT) for row in counts]
    np.testing.assert_allclose(np.column_stack(fits[:2]), expected, rtol=1e-3, atol=5e-3)


def test_the_prior_of_the_variances_is_recovered_and_p_is_uniform():
    rng, sites = np.random.default_rng(0), 30_000
    covariate = rng.uniform(0, 2, sites)
    variances = np.exp(covariate) * 6 / rng.chisquare(6, sites)
    design = np.column_stack([np.ones(6), np.arange(6) < 3])
    fits = site_fits.linear(design, rng.normal(0, np.sqrt(variances)[:, None], (sites, 6)), np.ones((sites, 6)))
    prior, at = moderation.from_replicates(fits, [covariate]), np.linspace(0.2, 1.8, 9)
    assert np.median(prior.freedom(at)) == pytest.approx(6, rel=0.2)
    np.testing.assert_allclose(prior.variance([at]), np.exp(at), rtol=0.15)
    assert stats.kstest(prior.p_values(fits, [covariate]), "uniform").statistic < 0.01


def test_benjamini_hochberg_equals_scipy_and_passes_over_missing_tests():
    p = np.random.default_rng(0).random(300) ** 3
    q = benjamini_hochberg(np.append(p, np.nan))
    np.testing.assert_allclose(q[:-1], reference.benjamini_hochberg(p))
    assert np.isnan(q[-1])


def test_a_run_has_the_edges_of_its_cpgs_and_ends_at_a_long_gap():
    differences, positions = np.zeros(100), np.arange(100) * 50
    differences[10:30], differences[50:70], differences[90] = 60, -40, 90
    positions[60:] += 2_000
    firsts, stops = methylation_runs.runs(positions, differences, np.ones(100))
    assert (firsts.tolist(), stops.tolist()) == ([10, 50, 60], [30, 60, 70])


def test_a_level_does_not_depend_on_which_cpgs_a_sample_covers():
    levels, weights = np.array([[10, 10, 0], [90, 90, 90], [50, 0, 0]], np.float32), np.ones((3, 3), np.float32)
    weights[0, 2] = weights[2, 1:] = 0
    means, totals = methylation_runs.levels_over(levels, weights, np.array([0]), np.array([3]))
    assert np.ptp(means) == 0 and totals.tolist() == [[2, 2, 1]]
