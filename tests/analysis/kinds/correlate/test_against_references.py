"""Correlation against a loop over bases, against bedtools, and on real data."""

import numpy as np
import polars as pl
import pybedtools
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from analysis.stats import correlation
from attributes import kernels
from attributes.layout import Layout
from tests.reference import bases
from tests.support.running import analyse, write_rows
from tests.support.strategies import SIZES, attribute_of, random_rows, signals


def spread_out(signal, chrom):
    return bases.per_base(signal[0][chrom], SIZES[chrom], signal[1])


def cuts_of(chrom, *pair):
    return {0} | {edge for rows, _ in pair for row in rows[chrom] for edge in row[:2]}


@settings(max_examples=30)
@given(
    signals(), signals(), st.integers(20, 400), st.sampled_from([0, 0.3, 0.5, 0.9]), st.sampled_from(["base", "piece"])
)
def test_windows_and_chromosomes_match_a_loop_over_bases(tmp_path, a, b, size, overlap, weighting):
    by_piece = weighting == "piece"
    values = {chrom: (spread_out(a, chrom), spread_out(b, chrom), cuts_of(chrom, a, b)) for chrom in SIZES}
    x, y = (np.concatenate([pair[side] for pair in values.values()]) for side in (0, 1))
    cuts = values["chr1"][2] | {cut + SIZES["chr1"] for cut in values["chr2"][2]}
    whole, n = bases.stretch(x, y, cuts, 0, len(x), by_piece)
    assume(whole is not None and n > 2)
    tracks = [attribute_of("a", a), attribute_of("b", b)]
    result = analyse(tmp_path, "correlate", tracks=tracks, window_sizes=[size], overlap=overlap, weighting=weighting)
    assert result.table("pairs").select("r", "n").collect().row(0) == pytest.approx((whole, n), abs=1e-6)
    for chrom, pair in values.items():
        expected = bases.windows(*pair, size, overlap, by_piece)
        found = result.table("windows").filter(chrom=chrom).select("start", "end", "r", "n").collect()
        np.testing.assert_allclose(found.to_numpy(), np.reshape(expected, (-1, 4)), atol=1e-9)
        r, n = bases.stretch(*pair, 0, SIZES[chrom], by_piece)
        if n > 2:
            assert result.table("chromosomes").filter(chrom=chrom).select("r", "n").collect().row(0) == pytest.approx(
                (r, n), abs=1e-9
            )


@given(signals(), signals(), st.integers(2, 120))
def test_occupancy_counts_windows_as_a_loop_does(a, b, size):
    tracks = [attribute_of("a", a), attribute_of("b", b)]
    (block,) = Layout(tracks).blocks
    observations = correlation.Observations(*kernels.collect(*map(block.track, tracks)))
    with_data = full = 0
    for start, end in zip(*block.bins(size), strict=True):
        weights = np.maximum(np.minimum(observations.ends, end) - np.maximum(observations.starts, start), 0)
        with_data += weights.any()
        full += weights.any() and weights.sum() ** 2 >= 3 * (weights**2).sum()
    assert correlation.occupancy(observations, block.extent, size, True, 3.0) == (with_data, full)


def test_collections_and_region_means_match_bedtools(tmp_path, bedtools, cli):
    rng = np.random.default_rng(0)
    a, b = ([("chr1", *row) for row in random_rows(rng, 5000, missing=0)] for _ in range(2))
    paths = [write_rows(tmp_path / f"{name}.bedGraph", rows) for name, rows in (("a", a), ("b", b))]
    union = pybedtools.BedTool().union_bedgraphs(i=list(map(str, paths)), filler="NA")
    start, end, x, y = np.array([row.fields[1:] for row in union if "NA" not in row.fields], float).T
    covariance = np.cov(x, y, aweights=end - start)
    pair = analyse(tmp_path, "correlate", tracks=[f"{path}::gaps=missing" for path in paths]).table("pairs").collect()
    expected = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]), len(x), (end - start).sum()
    assert pair.select("r", "n", "bases").row(0) == pytest.approx(expected)

    starts = np.sort(rng.choice(4500, 60, replace=False))
    regions = write_rows(tmp_path / "regions.bed", [("chr1", start, start + rng.integers(1, 400)) for start in starts])
    overlaps = np.array(
        [row.fields[1:3] + row.fields[6:] for row in pybedtools.BedTool(regions).intersect(str(paths[0]), wo=True)],
        float,
    )
    means = pl.DataFrame(overlaps, ["start", "end", "value", "bases"]).group_by("start", "end", maintain_order=True)
    means = means.agg((pl.col("value") * pl.col("bases")).sum() / pl.col("bases").sum())
    printed = [
        line.split("\t")[1:] for line in cli("extract", f"{paths[0]}::gaps=missing", "--regions", regions).splitlines()
    ]
    np.testing.assert_allclose(np.array(printed, float), means.to_numpy())


def test_roadmap_marks_give_the_known_correlations(tmp_path, data):
    names = ("E116_H3K4me3", "E116_H3K9ac", "E123_H3K4me3")
    tracks = [data / "roadmap-marks-hg19-pilot" / f"{name}.bedGraph.gz" for name in names]
    pairs = analyse(tmp_path, "correlate", tracks=tracks, genome="hg19").table("pairs").filter(a=names[0]).collect()
    assert dict(pairs.select("b", "r").iter_rows()) == pytest.approx({names[1]: 0.8031, names[2]: 0.7406}, abs=5e-5)


def test_thousands_of_tiny_scaffolds_leave_the_chromosomes_their_windows(tmp_path):
    rng = np.random.default_rng(0)
    places = [("chr1", i * 200) for i in range(4000)] + [(f"scaffold{i // 3}", i % 3 * 200) for i in range(6000)]
    shared = rng.normal(size=len(places))
    tracks = [
        write_rows(
            tmp_path / name,
            [(c, s, s + 200, v) for (c, s), v in zip(places, shared + rng.normal(size=len(places)), strict=True)],
        )
        for name in "ab"
    ]
    pair = analyse(tmp_path, "correlate", tracks=tracks).table("pairs").collect().row(0, named=True)
    assert pair["recommended_size"] == 5000
    assert pair["r_min"] == pair["r_max"] == pytest.approx(0.5, abs=0.05)
