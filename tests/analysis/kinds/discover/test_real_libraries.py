"""Marks as experiments give them: of unequal depth, with spike-ins, as coverage, and with few peaks."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from analysis.engine.repeat import settings_of
from analysis.kinds.discover.bin_values import thinned
from analysis.kinds.discover.cutoffs import above_noise
from analysis.kinds.discover.naming import named, proposals
from analysis.pages.render import page_html, page_of
from attributes.build import from_frame
from attributes.meaning import Meaning
from tests.support.running import analyse

BINS = 6_000
RATES = {
    "H3K4me3": np.where(np.arange(BINS) % 300 < 10, 30, 1),
    "H3K27me3": np.where(np.arange(BINS) % 300 > 260, 6, 1),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rows_of(values, chrom="chr1"):
    starts = np.arange(len(values)) * 200
    return pl.DataFrame({"chrom": chrom, "start": starts, "end": starts + 200, "value": values * 1.0})


def counts(rng, sample, depth, *more):
    tracks = ((mark, pl.concat([rows_of(rng.poisson(depth * rate)), *more])) for mark, rate in RATES.items())
    return [from_frame(f"{sample}_{mark}", rows, None, "zero") for mark, rows in tracks]


def marks_of(result, mark):
    return result.table("marks").collect().filter(mark=mark).sort("sample")


def test_unequal_depth_is_named_and_can_be_evened_out(tmp_path, rng):
    tracks = counts(rng, "deep", 6) + counts(rng, "thin", 1.2)
    plain, even = (analyse(tmp_path, "discover", tracks=tracks, equal_depth=equal) for equal in (False, True))
    assert "H3K27me3 of thin will show less" in plain.report["headline"] and "Take care" not in even.report["headline"]
    assert "set “Even out sequencing depth”." in page_html(plain, page_of(plain, {}), {})
    (deep, thin), (thinned, same) = (marks_of(result, "H3K27me3")["present"] for result in (plain, even))
    assert deep > 2 * thin and same == thin and thinned == pytest.approx(thin, rel=0.25)


def test_depth_is_no_switch_by_default_also_under_a_saved_model(tmp_path, rng):
    tracks = counts(rng, "WT", 2) + counts(rng, "KO", 1.1)
    learned = analyse(tmp_path, "discover", tracks=tracks, states=3)
    applied = analyse(tmp_path, "discover", tracks=tracks, trained=learned.file("model.txt"))
    shallow, deep = marks_of(learned, "H3K27me3").rows(named=True)
    assert deep["present"] == pytest.approx(shallow["present"], rel=0.2)
    assert (shallow["kept"], deep["kept"]) == pytest.approx((1, 0.55), abs=0.02)
    assert "thinned to equal depth" in learned.report["headline"] and "thinned" in learned.report["methods"]
    assert applied.file("WT_segments.bed").read_text() == learned.file("WT_segments.bed").read_text()


def test_an_earlier_result_reruns_with_every_read_and_a_tenth_fewer_is_named(tmp_path, rng):
    earlier = settings_of({"analysis": "discover", "parameters": {"equal_depth": False}})
    result = analyse(tmp_path, "discover", tracks=counts(rng, "a", 2) + counts(rng, "b", 1.8), **earlier)
    assert set(result.table("marks").collect()["kept"]) == {1} and "thinned" not in result.report["methods"]
    assert "H3K27me3 of b will show less" in result.report["headline"]


@pytest.mark.parametrize(
    ("depths", "options", "common"),
    [
        ([0.3, 2, 3, 3], {}, 2),
        ([0.3, 2, 3, 3], {"thin_to_shallowest": True}, 0.3),
        ([0.3, 2, 3, 3], {"equal_depth": True}, 2),
        ([0.9, 0.9, 3, 3, 3], {}, 0.9),
    ],
    ids=["one", "asked for", "as by default", "a group"],
)
def test_many_samples_are_not_thinned_to_one_far_shallower(tmp_path, rng, depths, options, common):
    tracks = [track for sample, depth in zip("abcde", depths, strict=False) for track in counts(rng, sample, depth)]
    result = analyse(tmp_path, "discover", tracks=tracks, states=3, starts=1, **options)
    found = marks_of(result, "H3K4me3")["depth"] / RATES["H3K4me3"].mean()
    np.testing.assert_allclose(found, np.minimum(depths, common), rtol=0.06)
    assert ("of a will show less" in result.report["headline"]) == (common > depths[0])
    assert ("hides weak states" in result.report["headline"]) == (common < 1.5)


def test_a_control_that_only_one_sample_has_is_named_for_what_it_is(tmp_path, rng):
    control = from_frame("a_input", rows_of(rng.poisson(3, BINS)), None, "zero")
    headline = analyse(tmp_path, "discover", tracks=[*counts(rng, "a", 3), control, *counts(rng, "b", 3)]).report[
        "headline"
    ]
    assert "Only some samples have a control for H3K4me3" in headline and "different kinds" not in headline


def test_a_mark_that_passes_for_background_is_not_taken_for_absent(tmp_path, rng):
    domains = rows_of(rng.poisson(np.where(np.arange(BINS) % 400 < 300, 20, 2)))
    tracks = [*counts(rng, "a", 3), from_frame("a_H3K9me2", domains, None, "zero")]
    headline = analyse(tmp_path, "discover", tracks=tracks, states=3, background="mean").report["headline"]
    assert "set background=domains" in headline
    assert "no state has a_H3K9me2, which does not show absence" in headline


def scaled(tracks, factor=0.0317):
    return [from_frame(one.name, one.frame().with_columns(pl.col("value") * factor), None, "zero") for one in tracks]


def test_scaled_coverage_is_called_as_its_counts_are_and_its_noise_is_not(tmp_path, rng):
    noise = from_frame("a_H3K9me3", rows_of(np.append(rng.poisson(3, BINS - 1), 40)), None, "zero")
    tracks = [*counts(rng, "a", 3), noise]
    plain, other = (analyse(tmp_path, "discover", tracks=given, states=3) for given in (tracks, scaled(tracks)))
    ours, theirs = (result.table("marks").collect()["present"] for result in (other, plain))
    np.testing.assert_allclose(ours[:2], theirs[:2], rtol=0.1)
    assert ours[2] < 5
    applied = analyse(tmp_path, "discover", tracks=scaled(tracks), trained=plain.file("model.txt"))
    assert "not learned from scaled signals" in applied.report["headline"]
    assert "not learned from" not in other.report["headline"]


def test_the_noise_of_a_log_ratio_is_not_called(tmp_path, rng):
    tracks = [from_frame(mark, rows_of(rng.normal(5 * (rate > 1), 1)), None) for mark, rate in RATES.items()]
    present = analyse(tmp_path, "discover", tracks=tracks, states=3).table("marks").collect()["present"]
    assert 0.7 * 200 < present[0] < 205


def calls_of(values):
    return np.count_nonzero(values >= above_noise(values, 1e-4))


@pytest.mark.parametrize("mark", ["H3K4me1", "H3K36me3", "Input"])
def test_logs_of_real_counts_get_the_counts_calls(data, mark):
    path = data / f"roadmap-marks-hg19-pilot/E116_{mark}.bedGraph.gz"
    reads = pl.read_csv(path, separator="\t", has_header=False)[:, 3].to_numpy()
    assert calls_of(np.log2(reads + 1)) == pytest.approx(calls_of(reads * 1.01), rel=0.25, abs=2)


@pytest.mark.parametrize("against", [np.subtract, np.divide, lambda a, b: np.log2(a / b)])
def test_single_reads_against_a_sparse_input_are_not_called(rng, against):
    assert calls_of(against(*rng.poisson(0.1, (2, 50_000)) + 1.0)) < 500


def test_what_scaled_coverage_cannot_do_is_said(tmp_path, rng):
    tracks = scaled([*counts(rng, "a", 3), from_frame("a_input", rows_of(rng.poisson(3, BINS)), None, "zero")])
    report = analyse(tmp_path, "discover", tracks=tracks, states=3, thin_to_shallowest=True).report
    assert "The control corrects nothing in" in report["headline"]
    assert "thinned" not in report["methods"] and "can thin only reads" in " ".join(report["notes"])


def test_a_sequence_full_of_reads_changes_nothing_elsewhere(tmp_path):
    def run(*more):
        return analyse(tmp_path, "discover", tracks=counts(np.random.default_rng(0), "A", 3, *more))

    spiked = run(rows_of(np.full(300, 200), "chrEBV"))
    assert spiked.table("marks").collect().equals(run().table("marks").collect())
    assert "chrEBV left out as a spike-in" in " ".join(spiked.report["notes"])
    assert run(rows_of(np.full(300, 200), "chrX")).summary["bins"] == BINS + 300


@pytest.mark.parametrize("step", [10, 50])
def test_coverage_in_finer_rows_finds_most_of_what_its_counts_do(tmp_path, rng, step):
    starts = np.repeat(np.arange(BINS) * 200, rng.poisson(3 * RATES["H3K27me3"]))
    starts = (starts + rng.integers(200, size=len(starts)) - 75).clip(0)

    def present(size):
        edges = np.arange(0, BINS * 200, size)
        touching = np.searchsorted(np.sort(starts), edges + size) - np.searchsorted(
            np.sort(starts) + 150, edges, "right"
        )
        rows = pl.DataFrame({"chrom": "chr1", "start": edges, "end": edges + size, "value": touching * 1.0})
        tracks = [from_frame("H3K27me3", rows, None, "zero"), counts(rng, "sample", 3)[0]]
        return marks_of(analyse(tmp_path, "discover", tracks=tracks), "H3K27me3")["present"].item()

    assert 0.8 < present(step) / present(200) < 1.1


def test_a_chromosome_without_a_peak_has_none_of_the_mark(tmp_path):
    def peaks(name, rates, chroms):
        rows = pl.concat(rows_of(rates, chrom).filter(pl.col("value") > 1) for chrom in chroms)
        return from_frame(name, rows.drop("value"), None)

    tracks = [peaks("H3K4me3", RATES["H3K4me3"], ["chr1", "chr2"]), peaks("H3K27me3", RATES["H3K27me3"], ["chr1"])]
    result = analyse(tmp_path, "discover", tracks=tracks)
    assert result.table("marks").collect()["bins"].n_unique() == 1
    assert "H3K27me3 of sample has no peak on chr2" in " ".join(result.report["notes"])


def test_a_few_extreme_bins_do_not_raise_the_threshold(tmp_path, rng):
    def present(values):
        tracks = [from_frame(mark, rows_of(values), None) for mark in RATES]
        return marks_of(analyse(tmp_path, "discover", tracks=tracks), "H3K4me3")["present"].item()

    values = rng.poisson(3 * np.maximum(RATES["H3K4me3"], 9 * (np.arange(BINS) % 300 > 290))) * 0.37
    assert present(np.where(np.arange(BINS) % 2_000 == 100, 1e5, values)) == pytest.approx(present(values), rel=0.1)


@pytest.mark.parametrize(("background", "name"), [(0.001, "Polycomb"), (0.05, "Quiescent")])
def test_a_faint_mark_names_a_state_if_it_stands_out(background, name):
    found = proposals(list(RATES), np.array([[0.9, 0], [0, 0.08], [0, background]]))
    assert [one.name for one in found] == ["Promoter", name, "Quiescent"]


def test_a_state_that_is_mostly_active_is_not_bivalent():
    assert named({"h3k4me3": 1, "h3k27ac": 0.57, "h3k27me3": 0.31})[0] == "Promoter"
    assert named({"h3k4me3": 1, "h3k27ac": 0.35, "h3k27me3": 0.8})[0] == "Bivalent"


@pytest.mark.parametrize(("length", "unit"), [(2500, 1), (1000, 0.0317)], ids=["counts", "per million"])
def test_rows_that_are_longer_than_the_bins_do_not_hide_their_noise(tmp_path, rng, length, unit):
    starts, is_marked = np.arange(4000) * length, np.arange(4000) % 100 == 0
    values = rng.poisson(np.where(is_marked, 60, 5)) * float(unit)
    rows = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + length, "value": values})
    result = analyse(tmp_path, "discover", tracks=[from_frame("H3K4me3", rows, None, "zero")], states=2)
    assert marks_of(result, "H3K4me3")["share"][0] == pytest.approx(0.01, rel=0.15)


def test_methylation_is_present_where_most_reads_have_it(tmp_path, rng):
    is_island = np.arange(BINS) % 100 < 5
    track = from_frame("mCG", rows_of(rng.binomial(60, np.where(is_island, 0.05, 0.8)) / 60), None)
    track = replace(track, meaning=Meaning("methylation", "fraction", "simulated"))
    result = analyse(tmp_path, "discover", tracks=[track], states=2)
    assert marks_of(result, "mCG")["present"][0] == (~is_island).sum()
    assert "methylation counted from 50%" in result.report["methods"]


def test_genotypes_are_not_pooled_as_replicates_of_their_cell_type(tmp_path, rng):
    tracks = [
        replace(track, sample=track.name, fields={"mark": mark, "cell_type": "ESC", "genotype": genotype})
        for genotype in ("WT", "KO")
        for track, mark in zip(counts(rng, genotype, 2), RATES, strict=True)
    ]
    assert sorted(analyse(tmp_path, "discover", tracks=tracks, states=3).summary["samples"]) == ["KO", "WT"]


def test_thinning_adds_nothing_and_keeps_the_bins_of_a_row_alike(rng):
    means = rng.gamma(9, 1, 5000)
    assert thinned(means, 0.999999, 1, rng) == pytest.approx(means, abs=1e-5)
    rows = thinned(np.repeat(rng.poisson(9, 5000), 5) * 1.0, 0.5, 5, rng).reshape(-1, 5)
    assert (rows[:, 0] == rows.T).all() and (rows.mean(), rows.var()) == pytest.approx((4.5, 4.5), rel=0.07)


def test_the_order_of_the_tracks_does_not_change_what_thinning_leaves(tmp_path, rng):
    tracks = [*counts(rng, "a", 3), *counts(rng, "b", 2), *counts(rng, "c", 1.5)]
    one, other = (analyse(tmp_path, "discover", tracks=order, states=3) for order in (tracks, tracks[::-1]))
    assert all(marks_of(one, mark).equals(marks_of(other, mark)) for mark in RATES)
