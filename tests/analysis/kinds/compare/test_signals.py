"""Coverage, reads and signed tracks: windows, peaks, domains, and one sample against one."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from analysis.methods.differences import windows
from analysis.methods.differences.count_model import Counts
from analysis.methods.differences.design import Design
from analysis.methods.differences.scaling import typical_sizes
from analysis.methods.differences.shapes import peak_starts, spilling
from analysis.methods.differences.signed import signed_study
from analysis.methods.differences.study import Study
from analysis.pages.render import keyed, page_of
from analysis.stats.gain_bounds import most_gains
from analysis.stats.site_fits import negative_binomial
from attributes import kernels
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.export import write_bigwig
from attributes.genome import Genome
from attributes.intervals import rows_overlapping
from attributes.layout import Layout
from attributes.placement import on_genome
from tests.support.experiments import counts, coverage, peak_rows, recovery, sample_names
from tests.support.pairs import rows_of, stretches, touching
from tests.support.running import analyse, write_rows


def regions_of(result):
    return result.table("regions").collect()


def test_the_demo_shows_what_it_planted(tmp_path):
    _, params = write_demo(all_kinds()["compare"], tmp_path)
    columns = ["chrom", "start", "end", "higher"]
    planted = pl.read_csv(
        tmp_path / "truth_treatment_changes.bed", separator="\t", has_header=False, new_columns=columns
    )
    found = regions_of(analyse(tmp_path, "compare", **params))
    assert found.join(planted, on=columns).height >= 54 and found.height <= 66


def test_sparse_bigwigs_without_their_zeros(compare, rng, tmp_path):
    tracks, changed = coverage(rng, [0.3, 0.6, 0.4, 0.2, 0.5, 0.3], 60, background=0.05, scaled=True)
    genome, paths = Genome("g", {f"chr{number}": 4_000_000 for number in (1, 2, 3)}), []
    for track in tracks:
        write_bigwig(on_genome(track, genome), path := tmp_path / f"{track.name}.bw")
        paths.append(path)
    found, false, _ = recovery(regions_of(compare(paths)), changed)
    assert found >= 50 and false <= 6
    assert compare(paths, groups=list("XYXYXY")).summary["regions"] == 0


def test_broad_enrichment_is_reported_as_domains(compare, rng):
    tracks, planted = coverage(rng, [1] * 6, domains=10)
    regions = regions_of(compare(tracks))
    found, _, jaccard = recovery(regions.filter(kind="domain"), planted)
    assert found >= 9 and jaccard > 0.7 and regions.height <= 20


def test_the_unit_of_a_track_changes_nothing(compare, rng):
    tracks, _ = coverage(rng, [1, 2, 1, 0.5], 40)
    rescaled = [
        replace(one, track=one.track._replace(values=one.track.values * 2.0**n)) for n, one in enumerate(tracks)
    ]
    results = [compare(samples) for samples in (tracks, rescaled)]
    assert "taken as zero in A1" in results[0].report["methods"] and "as missing" not in results[0].report["methods"]
    a, b = (result.table("tested").collect() for result in results)
    assert a[:, :3].equals(b[:, :3])
    np.testing.assert_allclose(a["p"], b["p"], rtol=1e-6)


def test_reads_are_counted_in_the_peaks_that_two_samples_have(cli, rng, tmp_path):
    peaks, lines, totals = peak_rows(300), ["sample,file,condition,peaks"], []
    for number, name in enumerate(sample_names(4)):
        reads = rng.poisson(np.where((np.arange(300) < 20) & (number < 2), 240, 40))
        starts = np.append(np.repeat(peaks["start"].to_numpy(), reads) + 150, rng.integers(2_000, 2_500, 500))
        write_rows(tmp_path / f"{name}.tagAlign", [("chr1", at, at + 50, "N", 1000, "+") for at in np.sort(starts)])
        write_rows(tmp_path / f"{name}.bed", peaks[: 300 if number == 0 else 299])
        lines.append(f"{name},{name}.tagAlign,{name[0]},{name}.bed")
        totals.append(reads)
    (tmp_path / "sheet.csv").write_text("\n".join(lines))
    cli("compare", "--samples", tmp_path / "sheet.csv", "--normalise", "none", "--out", tmp_path / "out")
    tested, regions = (pl.read_csv(tmp_path / "out" / f"{name}.tsv", separator="\t") for name in ("tested", "regions"))
    assert tested[:, :3].equals(peaks[:299]) and touching(peaks[:20], regions.filter(higher="A")).all()
    np.testing.assert_allclose(tested["mean"], np.mean(totals, 0)[:299])


@pytest.mark.parametrize("bin_size", [None, 200])
def test_the_share_in_peaks_counts_a_read_once_however_many_windows_it_touches(compare, rng, tmp_path, bin_size):
    summits, libraries = np.arange(100) * 20_000 + 10_000, {}
    for name in sample_names(4):
        in_peaks = rng.normal(np.repeat(summits, 300), 250).astype(int)
        starts = np.sort(np.append(in_peaks, rng.integers(2_000_000, size=20_000)))
        libraries[name] = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 150})
        write_rows(tmp_path / f"{name}.tagAlign", [(*row, "N", 1000, "+") for row in libraries[name].iter_rows()])
    result = compare([tmp_path / f"{name}.tagAlign" for name in libraries], bin_size=bin_size)
    tested = result.table("tested").collect()
    expected = [rows_overlapping(reads, tested).mean() for reads in libraries.values()]
    np.testing.assert_allclose(result.table("samples").collect()["in_peaks"], expected, atol=0.002)


def libraries(rng, folder, lengths, *, mitochondrial=(0,) * 6, single=(), other="chrM"):
    """Three against three with the same 300 peaks. Those numbered in `single` are reads of 50 bases from either end."""
    summits, paths = np.arange(300) * 10_000 + 5_000 + np.arange(300) * 37 % 500, []
    for number, (name, length) in enumerate(zip(sample_names(6), lengths, strict=True)):
        middles = np.append(rng.normal(np.repeat(summits, 150), 60), rng.integers(500, 3_000_000, 30_000))
        others = rng.integers(500, 16_000, mitochondrial[number])
        starts = np.append(middles, others).astype(int) - length // 2
        rows = pl.DataFrame({"chrom": ["chr1"] * len(middles) + [other] * len(others), "start": starts})
        first, last = (("chrom", at, at + 50) for at in (pl.col("start"), pl.col("start") + length - 50))
        columns = [*first, *last, pl.lit("n"), 60, pl.lit("+"), pl.lit("-")]
        if number in single:
            is_reverse = pl.int_range(pl.len()) % 2
            at = pl.col("start") + is_reverse * (length - 50)
            columns = ["chrom", at, at + 50, pl.lit("N"), 1000, is_reverse.replace_strict({0: "+", 1: "-"})]
        path = folder / f"{name}.{'tagAlign' if number in single else 'bedpe'}"
        paths.append(write_rows(path, rows.select(**{str(n): column for n, column in enumerate(columns)})))
    return paths


def test_mitochondrial_reads_are_no_part_of_the_depth(compare, rng, tmp_path):
    result = compare(libraries(rng, tmp_path, [200] * 6, mitochondrial=[120_000] * 3 + [5_000] * 3))
    assert result.summary["regions"] <= 2 and result.summary["shift"] is None
    assert result.table("samples").collect()["depth"].to_list() == [75_000] * 6


@pytest.mark.parametrize("has_genome", [False, True])
def test_a_spike_ins_reads_are_no_part_of_the_sample(compare, rng, tmp_path, has_genome):
    tracks = libraries(rng, tmp_path, [200] * 6, mitochondrial=[60_000] * 3 + [5_000] * 3, other="Ecoli")
    genome = {"genome": write_rows(tmp_path / "host.sizes", [("chr1", 3_010_000)])} if has_genome else {}
    result = compare(tracks, **genome)
    assert "Ecoli" not in result.table("tested").collect()["chrom"]
    assert result.table("samples").collect()["factor"].to_numpy() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("lengths", "single"), [((320, 180), ()), ((300, 300), (0, 1, 2)), ((300, 150), range(6)), ((200, 200), ())]
)
def test_peaks_of_another_shape_are_no_difference(compare, rng, tmp_path, lengths, single):
    summary = compare(libraries(rng, tmp_path, np.repeat(lengths, 3).tolist(), single=single)).summary
    assert summary["regions"] <= 2 and (summary["sites"] == "windows") == (lengths == (200, 200))


def clusters(rng, widths, changed):
    summits = (np.arange(200)[:, None] * 20_000 + rng.integers(5_000, 5_500, (200, 1)) + np.arange(4) * 700).ravel()
    rows, heights, tracks = rows_of(np.full(81_000, 50)), rng.lognormal(5, 0.7, 800), []
    effects = np.where(rng.random(800) < changed, rng.choice([-1.5, 1.5], 800), 0)
    for name in sample_names(6):
        reads = rng.poisson(heights * rng.lognormal(0, 0.1, 800) * 2 ** (effects * (name[0] == "A")))
        places = rng.normal(np.repeat(summits, reads), widths[name[0] == "A"])
        counts = np.bincount(places.astype(int) // 50, minlength=rows.height) + rng.poisson(0.5, rows.height)
        tracks.append(from_frame(name, rows.with_columns(value=counts * 1.0), None, "zero"))
    return tracks, rows[summits // 50], effects


@pytest.mark.parametrize("widths", [(110, 140), (110, 110)])
def test_wider_peaks_in_clusters_are_no_difference(compare, rng, widths):
    tracks, _, _ = clusters(rng, widths, 0)
    result, differ = compare(tracks), widths[0] != widths[1]
    assert result.summary["regions"] <= 2 and (result.summary["sites"] == "whole peaks") == differ
    assert ("set keep_windows" in result.report["headline"]) == differ
    assert (compare(tracks, keep_windows=True).summary["regions"] > 50) == differ


@pytest.mark.parametrize("widths", [(110, 140), (110, 110)])
def test_a_change_in_a_cluster_is_its_own_peaks(compare, rng, widths):
    tracks, summits, effects = clusters(rng, widths, 0.2)
    result = compare(tracks)
    gained, lost = (touching(summits, regions_of(result).filter(higher=group)) for group in "AB")
    assert gained[effects > 0].mean() > 0.9 and lost[effects < 0].mean() > 0.9
    assert not (gained[effects < 0].any() or lost[effects > 0].any())


def test_a_shallow_valley_parts_peaks_only_where_one_of_them_changes():
    even, spilt, changed = ([[100, 100], [30, 30], [300, second]] for second in (300, 210, 60))
    counts = np.array([*even, *spilt, *changed, [100, 100], [2, 2], [300, 210]], float)
    firsts, follows = np.flatnonzero(np.arange(12) % 3 < 2), np.arange(1, 12) % 3 > 0
    assert spilling(counts, firsts, follows, Design.plain([True, False])).tolist() == [1, 4]


def test_peaks_begin_at_valleys_that_counting_does_not_explain():
    counts = np.array([20, 200, 40, 20, 60, 300, 280, 295, 30, 90, 15, 14, 30, 5.0])
    follows = np.arange(1, 14) != 12
    assert np.flatnonzero(peak_starts(counts, follows)).tolist() == [0, 3, 8, 12]


def test_longer_reads_are_not_drawn_higher_on_the_comparisons_scale(compare, rng, tmp_path):
    factors = compare(libraries(rng, tmp_path, [300] * 3 + [150] * 3)).table("samples").collect()["factor"]
    assert factors[3:].mean() / factors[:3].mean() == pytest.approx(2, rel=0.1)


def test_the_loss_of_a_mark_that_covers_most_of_the_genome_is_no_gain(compare, rng):
    rows, is_marked = rows_of(np.full(30_000, 500)), np.arange(30_000) // 200 % 3 > 0
    levels = [np.where(is_marked, 1.5 if name[0] == "A" else 5, 1) for name in sample_names(6)]
    tracks = [
        from_frame(name, rows.with_columns(value=rng.poisson(20 * level / level.mean()) * 1.0), None, "zero")
        for name, level in zip(sample_names(6), levels, strict=True)
    ]
    regions = regions_of(compare(tracks))
    assert touching(rows, regions.filter(higher="B"))[is_marked].mean() > 0.95
    assert touching(rows, regions.filter(higher="A")).mean() < 0.01


def test_the_unchanged_peaks_are_the_background_of_the_calls(compare, rng):
    result = compare(coverage(rng, [1] * 6, 40)[0])
    unchanged = result.track("unchanged.bed").frame()
    assert 500 < unchanged.height < 620 and not touching(unchanged, regions_of(result)).any()
    buttons = [one for one in keyed(page_of(result, {})).values() if getattr(one, "analysis", "") == "characterize"]
    assert [button.changes["background"] for button in buttons] == ["unchanged.bed"]


def test_the_profile_of_the_calls_is_on_the_comparisons_scale(compare, rng, tmp_path):
    tracks, changed = coverage(rng, [1, 2, 1, 3, 1, 2], 200, fold=8, background=0.05)
    sections = keyed(page_of(result := compare(tracks), {})).values()
    chrom, start, end = changed.row(0)
    values = (
        keyed(page_of(result, {"locus": f"{chrom}:{start + 1}-{end}"}))["values_at_one_position"].rows.lazy().collect()
    )
    np.testing.assert_allclose(values["scaled"], values["value"] * result.table("samples").collect()["factor"])
    [factors] = [one.changes["factors"] for one in sections if getattr(one, "analysis", "") == "profile"]
    options = {"regions": [from_frame("changed", changed, None)], "flank": 200, "factors": factors}
    means = analyse(tmp_path, "profile", tracks=tracks, **options).table("sites").select("^mean .*$").mean().collect()
    assert np.mean(means.row(0)[:3]) / np.mean(means.row(0)[3:]) == pytest.approx(8, rel=0.1)


def test_reads_that_are_drawn_per_million_are_not_scaled_twice(compare, rng, tmp_path):
    paths = libraries(rng, tmp_path, [200] * 6, mitochondrial=[75_000] * 3 + [0] * 3)
    factors = compare([f"{path}::scale=million" for path in paths]).table("samples").collect()["factor"]
    assert factors[0] / factors[5] == pytest.approx(2, rel=0.05)


def test_peaks_that_a_condition_shares_are_tested_however_many_conditions_there_are(compare, rng):
    tracks, changed = coverage(rng, [1] * 6, 20)
    common = peak_rows(200)
    files = [from_frame(f"peaks {n}", pl.concat([common, changed[: 20 * (n == 0)]]), None) for n in range(4)]
    assert touching(changed, regions_of(compare(tracks, peaks=files))).sum() >= 18


def test_spike_in_reads_apply_only_to_unscaled_coverage(compare, rng):
    def spiked(units):
        return [
            replace(one, track=one.track._replace(values=one.track.values * unit), fields={"spike_in": f"{depth}000"})
            for one, depth, unit in zip(tracks, depths, units, strict=True)
        ]

    tracks, _ = coverage(rng, depths := [3, 3, 3, 1, 1, 1])
    assert compare(spiked([1] * 6)).summary["regions"] <= 2
    with pytest.raises(InputError, match="look already scaled"):
        compare(spiked([0.35, 0.31, 0.33, 1, 1, 1]))
    assert compare(spiked([1 / 3] * 3 + [1] * 3), normalise="none").summary["regions"] <= 2


def test_signed_tracks_on_other_scales_are_refused_but_a_loss_is_found(compare, rng):
    rows, peaks = rows_of(np.full(6_000, 500)), np.where(np.arange(6_000) % 20, 0, rng.uniform(10, 30, 6_000))

    def tracks(height, noise):
        values = [peaks * h + rng.normal(0, n, 6_000) for h, n in [(height, noise)] * 3 + [(1, 1)] * 3]
        return [from_frame(n, rows.with_columns(value=v), None) for n, v in zip(sample_names(6), values, strict=True)]

    with pytest.raises(InputError, match=r"2.5\d times as high in A, and its noise is 1.[56]\d times"):
        compare(deeper := tracks(2.5, 2.5**0.5))
    assert compare(deeper, normalise="none").summary["higher"][0] > 250
    loss = compare(tracks(0.5, 1))
    assert loss.summary["higher"][1] > 250 and "times as high in B" in loss.report["headline"]
    assert compare(tracks(1, 1.6)).summary["regions"] <= 5


def test_a_few_given_regions_are_not_scaled_to_each_other(compare, rng):
    tracks, changed = coverage(rng, [1, 2, 1, 1, 0.5, 2], 20)
    result = compare(tracks, regions=from_frame("picked", changed, None))
    assert result.summary["higher"] == [20, 0] and not result.summary["in_doubt"]
    np.testing.assert_allclose(*(one.table("samples").collect()["factor"] for one in (result, compare(tracks))), 0.05)
    without = compare(tracks, exclude=from_frame("mask", changed, None))
    assert not touching(without.table("tested").collect(), changed).any()


def test_one_against_one_takes_neither_scale_nor_noise_from_a_few_given_regions(rng, tmp_path):
    tracks, changed = coverage(rng, [1, 3], 40, fold=10)
    result = analyse(tmp_path, "correlate", tracks=tracks, regions=from_frame("picked", changed, None), checks="no")
    ratios = result.table("differences").collect()["log2_ratio"]
    peak = np.exp(1.8) * np.exp(-0.5 * (np.arange(-5, 6) / 2) ** 2).mean()  # The typical one, on a background of 1.
    assert len(ratios) >= 35 and ratios.median() == pytest.approx(np.log2((1 + 10 * peak) / (1 + peak)), abs=0.3)
    tracks, same = coverage(rng, [1, 3], 60, fold=1)
    result = analyse(tmp_path, "correlate", tracks=tracks, regions=from_frame("picked", same, None), checks="no")
    assert result.table("differences").collect().is_empty()


def test_log_ratios_differ_by_their_difference(compare, rng):
    rows, values = rows_of(np.full(6_000, 500)), rng.normal(0, 0.3, (6, 6_000)) + rng.normal(0, 1, 6_000)
    firsts = np.arange(20) * 290 + 50
    values[:3, (firsts[:, None] + np.arange(6)).ravel()] += 1.5
    tracks = [
        from_frame(name, rows.with_columns(value=v), None) for name, v in zip(sample_names(6), values, strict=True)
    ]
    regions = regions_of(compare(tracks))
    found, false, _ = recovery(regions, stretches(rows, firsts, 6))
    assert found == 20 and false <= 3 and regions["effect"].median() == pytest.approx(1.5, abs=0.15)


@pytest.mark.parametrize("samples", [2, 4])
def test_the_windows_of_log_ratios_are_measured_once(rng, monkeypatch, samples):
    rows, stretches_measured, counted_means = rows_of(np.full(6_000, 500)), [], kernels.counted_means
    tracks = [from_frame(n, rows.with_columns(value=rng.normal(0, 1, 6_000)), None) for n in sample_names(samples)]

    def counting(track, starts, *rest):
        stretches_measured.append(len(starts))
        return counted_means(track, starts, *rest)

    monkeypatch.setattr(kernels, "counted_means", counting)
    monkeypatch.setattr(windows, "KEPT_WINDOWS", 0)  # as on a whole genome
    grid = windows.Grid(Layout(tracks), 500)
    study = signed_study(
        tracks,
        None,
        grid,
        Design.plain([n % 2 == 0 for n in range(samples)]),
        lambda step, items: list(map(step, items)),
    )
    assert sum(stretches_measured) == samples * 6_000
    np.testing.assert_array_equal(study.model.levels, study.measure(study.sites).levels)


def test_log_ratios_may_be_pooled_into_one_against_one(compare, rng):
    rows, values = rows_of(np.full(6_000, 500)), rng.normal(0, 0.3, (4, 6_000)) + rng.normal(0, 1, 6_000)
    values[:2, 100:106] += 4
    tracks = [
        replace(from_frame(name, rows.with_columns(value=v), None), fields={"mouse": name[0]})
        for name, v in zip(sample_names(4), values, strict=True)
    ]
    assert compare(tracks, subject="mouse").summary["higher"] == [1, 0]


@pytest.mark.parametrize("level", [1.5, 4])
@pytest.mark.parametrize("covariates", [0, 1])
def test_the_checks_fit_few_of_many_windows_and_make_the_same_calls(rng, level, covariates):
    values = counts(rng, sites=40_000, level=level, share=0.02)[0] * 1.0
    model = Counts(values, typical_sizes(values), True, np.ones(40_000))
    study, design = Study(peak_rows(40_000), "all windows", model, None), Design.plain([True] * 3 + [False] * 3)
    design = replace(design, covariates=np.array([[0, 1, 0, 1, 0, 1.0]]).T[:, :covariates])
    full, quick = study.calls(design, 0.05), study.calls(design, 0.05, besides=np.arange(10))
    assert study.regions(quick, 0.05).equals(found := study.regions(full, 0.05)) and found.height > 20
    assert np.array_equal(quick.tests.effect[:10], full.tests.effect[:10]) and (quick.tests.p < 1).mean() < 0.3


def test_no_fit_gains_more_than_its_bound(rng):
    design, sizes = Design.plain([True] * 2 + [False] * 3), 2 ** rng.uniform(-3, 3, 5)
    values = rng.poisson(rng.lognormal(1, 2, (20_000, 1)) * rng.lognormal(0, 0.5, (20_000, 5)) * sizes) * 1.0
    dispersions = 10 ** rng.uniform(-3, 0.3, 20_000)
    gains = negative_binomial(design.matrix, values, sizes, dispersions).gain
    assert (gains <= 1.01 * most_gains(design.in_first, values, sizes, dispersions) + 1e-3).all()


def test_correlate_lists_the_comparison_of_one_against_one(compare, rng, tmp_path):
    tracks, changed = coverage(rng, [1, 3], 40, fold=10)
    result = compare(tracks)
    listed = analyse(tmp_path, "correlate", tracks=tracks, checks="no").table("differences").collect()
    found, false, _ = recovery(listed, changed)
    assert "candidate" in result.report["headline"] and found >= 35 and false <= 1
    assert listed["chrom", "start", "end", "q"].equals(regions_of(result)["chrom", "start", "end", "q"])
    np.testing.assert_allclose(listed["log2_ratio"], np.log2(listed["mean_a"] / listed["mean_b"]))
    marked = [replace(track, fields={"mark": mark}) for track, mark in zip(tracks, ("CTCF", "H3K4me3"), strict=True)]
    other = analyse(tmp_path, "correlate", tracks=marked, checks="no")
    assert other.table("differences").collect().is_empty() and other.table("pairs").collect()["differences"][0] is None
