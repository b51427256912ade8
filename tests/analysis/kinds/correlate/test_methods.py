"""Ranks, controls, uncertainty, overlap, the checks of r, and many tracks."""

from dataclasses import replace

import numpy as np
import polars as pl
import pybedtools
import pytest
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from analysis.methods.simulation import smooth_noise
from analysis.pages.render import page_of
from analysis.pages.sections import FollowUp
from analysis.stats import uncertainty
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.meaning import Meaning
from tests.support.pairs import rows_of, touching, tracks_of
from tests.support.running import analyse, pages_of, write_rows


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def correlate(tmp_path):
    return lambda tracks, **options: analyse(tmp_path, "correlate", tracks=tracks, **options)


def uneven(rng, name, values):
    """A track of rows 1 to 9 bases long on three chromosomes of 3,000, and its value at each base."""
    starts = np.unique([0, 3000, 6000, *rng.choice(9000, 2500)])
    lengths = np.diff(starts, append=9000)
    rows = {"chrom": [f"chr{start // 3000 + 1}" for start in starts], "start": starts % 3000}
    rows |= {"end": starts % 3000 + lengths, "value": values[starts]}
    return from_frame(name, pl.DataFrame(rows), None, "missing"), np.repeat(values[starts], lengths)


def test_spearman_in_bins_keeps_the_ties_of_sparse_counts(tmp_path, rng):
    rows, rates = rows_of(np.full(30_000, 100)), rng.gamma(0.5, 1, 30_000)
    counts = rng.poisson(rates, (2, 30_000))
    tracks = [from_frame(name, rows.with_columns(value=one), None) for name, one in zip("ab", counts, strict=True)]
    result = analyse(tmp_path, "correlate", tracks=tracks, bin_size=500, method="spearman", windows="no")
    assert result.summary["r"] == pytest.approx(stats.spearmanr(*counts.reshape(2, -1, 5).sum(2)).statistic, abs=1e-12)


def test_spearman_matches_scipy_over_the_genome_chromosomes_and_windows(correlate, rng):
    shared = smooth_noise(9000, 20, rng)
    (a, x), (b, y) = (uneven(rng, name, np.exp(shared + rng.standard_normal(9000)).round()) for name in "ab")
    result = correlate([a, b], method="spearman", window_sizes=[333])
    assert result.summary["r"] == pytest.approx(stats.spearmanr(x, y).statistic, abs=1e-12)
    expected = [stats.spearmanr(*pair).statistic for pair in zip(x.reshape(3, -1), y.reshape(3, -1), strict=True)]
    assert result.table("chromosomes").collect()["r"].to_list() == pytest.approx(expected, abs=1e-12)
    windows = result.table("windows").filter(chrom="chr1").select("start", "end", "r").collect()
    expected = [stats.spearmanr(x[start:end], y[start:end]).statistic for start, end, _ in windows.iter_rows()]
    assert len(expected) > 15 and windows["r"].to_list() == pytest.approx(expected, abs=1e-12)
    firsts = np.unique(
        np.concatenate(
            [track.frame().select(pl.col("start") + 3000 * pl.col("chrom").rle_id())["start"] for track in (a, b)]
        )
    )
    by_piece = correlate([a, b], method="spearman", weighting="piece").summary["r"]
    assert by_piece == pytest.approx(stats.spearmanr(x[firsts], y[firsts]).statistic, abs=1e-12)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
@pytest.mark.parametrize("bin_size", [None, 10])
def test_partial_correlation_matches_a_residual_regression(correlate, rng, method, bin_size):
    first, second, noise_x, noise_y = (smooth_noise(9000, 20, rng) for _ in range(4))
    profiles = {"a": first + second + noise_x, "b": 2 * first + noise_y, "c": 1e6 + first, "d": 1e-6 * second}
    tracks, columns = zip(*(uneven(rng, *item) for item in profiles.items()), strict=True)
    columns = np.reshape(columns, (4, -1, bin_size or 1)).mean(2)
    columns = stats.zscore(stats.rankdata(columns, axis=1) if method == "spearman" else columns, 1).T
    residuals = columns[:, :2] - columns[:, 2:] @ np.linalg.lstsq(columns[:, 2:], columns[:, :2])[0]
    result = correlate(list(tracks[:2]), control=list(tracks[2:]), method=method, bin_size=bin_size)
    assert result.summary["r"] == pytest.approx(np.corrcoef(residuals.T)[0, 1], abs=1e-6)
    on_chr1 = np.corrcoef(residuals[: len(residuals) // 3].T)[0, 1]
    assert result.table("chromosomes").collect()["r"][0] == pytest.approx(on_chr1, abs=1e-6)
    assert "partial" in result.report["headline"]


def test_controls_that_explain_everything_or_nothing(correlate, rng):
    x, noise = rng.standard_normal((2, 600))
    a, b, copy, constant = tracks_of(rows_of(np.full(600, 10)), x, x + noise, 3 * x + 1, np.full(600, 0.1))
    with pytest.raises(InputError, match="wholly explained by the controls"):
        correlate([a, b], control=[copy])
    with pytest.raises(InputError, match="its own control"):
        correlate([a, b], control=[a])
    assert correlate([a, b], control=[constant]).summary["r"] == pytest.approx(np.corrcoef(x, x + noise)[0, 1])


def test_gc_content_can_be_a_control_over_bins(correlate, rng, tmp_path):
    strong = rng.random((300, 100)) < rng.uniform(0.2, 0.8, (300, 1))
    (dna := tmp_path / "dna.fa").write_text(">chr1\n" + "".join(np.where(strong, "G", "A").ravel()) + "\n")
    rows = pl.DataFrame({"chrom": "chr1", "start": np.arange(300) * 100, "end": np.arange(1, 301) * 100})
    tracks = tracks_of(rows, *(strong.mean(1) + 0.03 * rng.random((2, 300))))
    result = correlate(tracks, control=[f"{dna}::measure=gc"], bin_size=100)
    assert abs(result.summary["r"]) < 0.15
    assert result.table("checks").filter(check="no_controls").collect()["r"].item() > 0.99
    with pytest.raises(InputError, match="Set bin_size"):
        correlate(tracks, control=[f"{dna}::measure=gc"])


def test_interval_and_p_value_allow_for_autocorrelation(rng):
    covered, p_values = [], []
    for seed in range(200):
        x, noise = (smooth_noise(4000, 8, rng) for _ in range(2))
        related, unrelated = (
            np.array([np.ones(4000), x, y, x * x, y * y, x * y]) for y in (0.6 * x + 0.8 * noise, noise)
        )
        low, high = uncertainty.interval(related, 4000, seed % 4)
        covered.append(low < 0.6 < high)
        p_values.append(uncertainty.shift_p(unrelated)[0])
    assert 0.88 <= np.mean(covered) <= 0.99
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_the_interval_of_few_blocks_keeps_its_level(rng):
    samples, missed = 1500, 0
    for seed in range(samples):
        x, noise = rng.standard_normal((2, 200))
        y = 0.6 * x + 0.8 * noise
        low, high = uncertainty.interval(np.array([np.ones(200), x, y, x * x, y * y, x * y]), 200, seed % 8)
        missed += not low < 0.6 < high
    assert stats.binom.ppf(0.0005, samples, 0.05) <= missed <= stats.binom.ppf(0.9995, samples, 0.05)


@pytest.mark.slow
def test_over_many_genomes_the_interval_and_the_p_value_keep_their_levels():
    genomes, missed, significant = 2000, 0, 0
    for seed in range(genomes):
        rng = np.random.default_rng(seed)
        x, noise = (smooth_noise(40_000, 8, rng) for _ in range(2))
        related, unrelated = (
            np.array([np.ones(40_000), x, y, x * x, y * y, x * y]).reshape(6, 4000, 10).sum(2)
            for y in (0.6 * x + 0.8 * noise, noise)
        )
        low, high = uncertainty.interval(related, 40_000, seed)
        missed += not low < 0.6 < high
        significant += uncertainty.shift_p(unrelated)[0] <= 0.05
    for count in (missed, significant):
        assert stats.binom.ppf(0.0005, genomes, 0.05) <= count <= stats.binom.ppf(0.9995, genomes, 0.05)


def test_the_interval_of_independent_values_is_fishers(correlate, rng):
    x, noise = rng.standard_normal((2, 9000))
    found = correlate(tracks_of(rows_of(np.full(9000, 7)), x, x + noise), windows="no").summary
    low, high = stats.pearsonr(x, x + noise).confidence_interval()
    assert (found["ci_low"], found["ci_high"]) == pytest.approx((low, high), abs=0.003)
    assert found["p_shift"] == found["p_floor"] == 1 / 4096


def test_two_peak_sets_lead_with_the_overlap_that_bedtools_finds(correlate, rng, tmp_path, bedtools):
    starts = np.sort(rng.choice(990_000, 300))
    moved = np.sort(np.append(starts[::2] + 100, rng.choice(990_000, 100)))
    paths = [
        write_rows(tmp_path / f"{n}.bed", [("chr1", s, s + 300) for s in firsts])
        for n, firsts in (("a", starts), ("b", moved))
    ]
    result = correlate(paths, genome=write_rows(tmp_path / "g.sizes", [("chr1", 1_000_000)]))
    a, b = (pybedtools.BedTool(path).merge() for path in paths)
    expected = a.jaccard(b)
    assert result.summary["jaccard"] == pytest.approx(expected["jaccard"], rel=1e-5)
    chance = a.total_coverage() * b.total_coverage() / 1_000_000
    assert result.summary["enrichment"] == pytest.approx(expected["intersection"] / chance)
    assert "times what chance would give" in result.report["headline"].split(". ")[0]
    assert "Fold enrichment" in pages_of(result)["?"]


@pytest.mark.parametrize("scale", ["points", "standard"])
def test_methylation_and_signed_tracks_differ_in_their_own_units(correlate, rng, scale):
    rows = rows_of(np.full(30_000, 100))
    level = 0.7 + 0.1 * smooth_noise(30_000, 100, rng)
    x, y = (level + 0.05 * rng.standard_normal((2, 30_000))).clip(0, 1)
    y[5000:5100] = (y[5000:5100] - 0.4).clip(0)
    if scale == "points":
        tracks = [
            replace(track, meaning=Meaning("methylation", "percent", "")) for track in tracks_of(rows, 100 * x, 100 * y)
        ]
    else:
        tracks = tracks_of(rows, x - 0.7, y - 0.7)
    (found,) = correlate(tracks, checks="no").table("differences").collect().iter_rows(named=True)
    assert touching(pl.DataFrame([found]), rows[5050]).all() and found["direction"] == "high"
    assert found["log2_ratio"] is None and (
        35 < found["difference"] < 48 if scale == "points" else found["difference"] > 2
    )


def test_each_check_matches_numpy(correlate, rng):
    shared = smooth_noise(9000, 10, rng)
    x, y = np.exp(shared + 0.5 * rng.standard_normal((2, 9000))) * (rng.random((2, 9000)) < 0.7)
    x[1:-1][rng.random(8998) < 0.1] = np.nan
    x[[2999, 5999]] = 1
    result = correlate(tracks_of(rows_of(np.full(9000, 100)), x, y))
    found = {
        (check, bases): r for check, bases, r in result.table("checks").select("check", "bases", "r").collect().rows()
    }

    def pearson(x, y, kept=True):
        kept = kept & np.isfinite(x + y)
        return np.corrcoef(x[kept], y[kept])[0, 1]

    both = np.isfinite(x)
    shifted = np.where(both, y, np.nan).reshape(3, -1)  # What moves is the data that the reported r rests on.
    tops = [np.quantile(values[both], 0.999, method="inverted_cdf") for values in (x, y)]
    expected = {
        ("pearson", 0): pearson(x, y),
        ("spearman", 0): stats.spearmanr(x[both], y[both]).statistic,
        ("no_shared_zeros", 0): pearson(x, y, (x != 0) | (y != 0)),
        ("no_top", 0): pearson(x, y, (x <= tops[0]) & (y <= tops[1])),
        ("gaps_zero", 0): pearson(np.nan_to_num(x), y),
        ("bin_size", 1000): pearson(*(np.nanmean(values.reshape(-1, 10), 1) for values in (x, y))),
        ("shift", 500): pearson(x.reshape(3, -1)[:, 5:], shifted[:, :-5]),
        ("shift", -100): pearson(x.reshape(3, -1)[:, :-1], shifted[:, 1:]),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert result.table("_density").collect()["weight"].sum() == result.summary["bases"]


def test_the_verdict_names_the_one_choice_that_changes_the_answer(correlate, rng):
    rows = rows_of(np.full(9000, 100))
    x, y = 1 + rng.random((2, 9000))
    wave, zeros, spike = smooth_noise(9005, 2, rng), rng.random(9000) < 0.5, 100 * (np.arange(9000) == 4321)
    for columns, phrase in (
        ((x, x + 0.2 * y), "No single choice changes"),
        ((x * zeros, y * zeros), "without the places where both are zero"),
        ((wave[:-5], wave[5:]), "with the second track moved by 500 bp"),
        ((x + spike, y + spike), "One choice changes the answer: r is 0.93"),
    ):
        result = correlate(tracks_of(rows, *columns))
        for reader in (result, replace(result, reveal=False)):
            (verdict,) = [part for part in page_of(reader, {}).sections if part.title == "Is this r real?"]
            assert phrase in verdict.text and verdict.warning == (phrase != "No single choice changes")
    locus = result.table("contributors").collect().row(0, named=True)
    assert (locus["chrom"], locus["start"], locus["end"]) == ("chr2", 132_000, 133_000)
    rest = np.r_[:4320, 4330:9000]
    assert locus["r_without"] == pytest.approx(np.corrcoef(x[rest], y[rest])[0, 1])


def test_a_link_without_values_shows_no_levels(correlate, rng):
    x, y = rng.poisson(5, (2, 9000))
    flat = correlate(tracks_of(rows_of(np.full(9000, 100)), x, y))
    assert "Genome overview" in pages_of(replace(flat, reveal=False))["?"]
    x[4000:4020] = 7777
    result = correlate(tracks_of(rows_of(np.full(9000, 100)), x, y))
    assert "7777" in pages_of(result)["?"]
    pages = pages_of(replace(result, reveal=False))
    assert "Unusual regions" in pages["?"]
    # With a peak in a track, each window's r would tell where it is.
    assert "Genome overview" not in pages["?"] and "Candidate differences" not in pages["?"]
    assert "Density of values" not in pages["?view=checks"] and "leaves out: the places where" in pages["?"]
    assert not {"differences", "largest_changes"} & set(replace(result, reveal=False).offered("tables"))


def test_many_tracks_are_clustered_and_leave_windows_to_a_follow_up(correlate, rng):
    values = rng.standard_normal((4, 300))[np.arange(32) % 4] + rng.standard_normal((32, 300))
    rows = rows_of(np.full(300, 100))
    result = correlate(
        [from_frame(f"<t{n}>", rows.with_columns(value=column), None) for n, column in enumerate(values)]
    )
    r = np.corrcoef(values)
    expected = hierarchy.linkage(squareform(1 - r, checks=False), "average")
    tree = result.table("tree").collect().to_numpy()
    np.testing.assert_allclose(np.column_stack([np.sort(tree[:, :2]), tree[:, 2]]), expected[:, :3])
    vectors, singular, _ = np.linalg.svd(stats.zscore(values, 1), full_matrices=False)
    first = result.table("components").filter(component=1).collect()
    np.testing.assert_allclose(first["loading"].abs(), np.abs(vectors[:, 0]) * singular[0] / np.sqrt(300), atol=1e-8)
    assert first["variance_share"][0] == pytest.approx(singular[0] ** 2 / (singular**2).sum())
    assert "windows" not in result.report["tables"] and len(pages_of(result)) > 2
    (button,) = [section for section in page_of(result, {"a": "3", "b": "7"}).sections if isinstance(section, FollowUp)]
    assert button.changes == {"tracks": ["<t3>", "<t7>"], "windows": "yes", "checks": "yes"}


@pytest.mark.parametrize(
    "count, options, searched",
    [(2, {}, True), (4, {}, False), (4, {"window_sizes": [5000]}, True), (4, {"cutoff": 0.1}, True),
     (4, {"windows": "yes"}, True), (4, {"bin_size": 100}, True), (2, {"windows": "no"}, False)],
)  # fmt: skip
def test_a_search_that_was_left_for_later_has_no_tables_to_mistake_for_finding_nothing(
    tmp_path, rng, count, options, searched
):
    tracks = tracks_of(rows_of(np.full(3000, 300)), *rng.standard_normal((count, 3000)))
    result = analyse(tmp_path, "correlate", tracks=tracks, **{"bin_size": 1, "checks": "no"} | options)
    outputs = {*result.report["tables"], *result.report["files"]}
    of_the_search = {"windows", "distributions", "regions", "regions.bed", "differences", "differences.bed"}
    assert outputs & of_the_search == (of_the_search if searched else set())
    assert result.table("pairs").collect()["regions"].is_not_null().all() == searched
    assert ("not looked for" in " ".join(result.report["notes"])) == (count == 4 and not options)


def test_r_may_rest_on_as_many_artefacts_as_a_genome_has(correlate, rng):
    values = rng.gamma(1, 1, (2, 60_000))
    values[:, rng.choice(60_000, 120, replace=False)] = 300
    summary = correlate(tracks_of(rows_of(np.full(60_000, 10_000)), *values), windows="no").summary
    assert summary["r"] > 0.95 and 100 <= summary["loci"] <= 120 and abs(summary["r_without_loci"]) < 0.15
