"""Tables as other programs leave them: on a log scale, of adjoining bins, or cut up as coverage."""

import numpy as np
import polars as pl
import pytest

import epigraph
from tests.support.experiments import counts, peak_rows, sample_names


def compared(rows, values, folder, options=""):
    rows.hstack(pl.DataFrame(values, sample_names(6))).write_csv(folder / "table.csv")
    return epigraph.compare(counts=f"{folder}/table.csv{options}", groups=["A", "B"], progress=False)


@pytest.mark.parametrize(("transform", "assay"), [(lambda x: np.log2(x + 1), "signed"), (lambda x: x / 500, "table")])
def test_effects_are_log_ratios_also_of_a_table_of_logarithms(transform, assay, rng, tmp_path):
    values, effects = counts(rng, sites=3000, level=5.0)
    result = compared(peak_rows(3000), transform(values / values.mean(0) * 300), tmp_path, "::type=coverage")
    assert result.summary["assay"] == assay
    assert np.polyfit(effects, result.tables["tested"]["effect"], 1)[0] == pytest.approx(1, abs=0.1)


def test_a_count_table_is_tested_at_its_rows_also_where_they_adjoin(rng, tmp_path):
    values, _ = counts(rng, sites=3000, level=5.0)
    apart, adjoining = (
        compared(peak_rows(3000).with_columns(end=pl.col("start") + length), values, tmp_path).tables["tested"]["q"]
        for length in (400, 3000)
    )
    as_uploaded = epigraph.compare(tracks=[f"{tmp_path}/table.csv::column=*"], groups=["A", "B"], progress=False)
    assert apart.equals(adjoining) and apart.equals(as_uploaded.tables["tested"]["q"])


def test_the_slivers_of_unionbedg_are_no_counted_regions(rng, tmp_path):
    edges = np.cumsum(rng.integers(1, 20, 20_001))
    rows = pl.DataFrame({"chrom": "chr1", "start": edges[:-1], "end": edges[1:]})
    assert compared(rows, rng.poisson(5, (20_000, 6)), tmp_path).summary["assay"] == "coverage"


def test_a_table_of_like_levels_is_not_taken_for_logarithms(rng, tmp_path):
    values = rng.poisson(rng.lognormal(4, 0.2, (3000, 1)) * np.repeat([2, 1], 3)) / 17
    summary = compared(peak_rows(3000), values, tmp_path, "::type=coverage").summary
    assert summary["assay"] == "table" and summary["regions"] <= 2


@pytest.mark.parametrize("silent", [0, 0.45])
def test_rows_that_stay_are_not_called_when_many_logarithms_fall(silent, rng, tmp_path):
    means = rng.lognormal(6, 1, (3000, 1)) * (rng.random((3000, 1)) >= silent) * np.repeat([2, 1], 3)
    means[:1200, :3] /= 8
    values = np.log2(rng.poisson(means * rng.lognormal(0, 0.15, means.shape)) + 1)
    result = compared(peak_rows(3000), values, tmp_path, "::type=coverage")
    higher, lower = result.summary["higher"]
    assert lower > 0.95 * np.count_nonzero(means[:1200, 0]) and higher < 0.08 * lower
    assert result.tables["regions"]["effect"].median() == pytest.approx(-3, abs=0.15)
