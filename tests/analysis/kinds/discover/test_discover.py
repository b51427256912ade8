import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.stats import poisson

from analysis.kinds.discover import learn
from analysis.kinds.discover.cutoffs import poisson_cutoff
from analysis.kinds.discover.samples import from_names
from analysis.pages.render import page_html, page_of
from attributes.errors import InputError
from tests.support import needs
from tests.support.running import analyse, pages_of, write_rows

MARKS = ["H3K4me3", "H3K27ac", "H3K36me3", "H3K27me3"]
EMISSIONS = np.array([[0.9, 0.8, 0.02, 0.02], [0.05, 0.8, 0.1, 0.01], [0.01, 0.02, 0.7, 0.3], [0.004] * 4])
STAY = np.array([0.9, 0.88, 0.95, 0.99])
BINS = 20_000


def simulate(seed, bins=BINS):
    rng = np.random.default_rng(seed)
    runs = np.cumsum(rng.integers(1, 4, bins)) % 4
    states = np.repeat(runs, rng.geometric(1 - STAY[runs]))[:bins]
    return (rng.random((bins, 4)) < EMISSIONS[states]).astype(int), states


def binary(folder, sample, calls, marks=MARKS, chrom="chr1"):
    return write_rows(folder / f"{sample}_{chrom}_binary.txt", [(sample, chrom), marks, *calls.tolist()])


def per_bin(result, sample, chrom="chr1", bins=BINS):
    states = np.full(bins, -1)
    for start, end, state in zip(*result.track(f"{sample}_segments.bed").on(chrom), strict=True):
        states[start // 200 : -(-end // 200)] = state
    return states


def values(result, table):
    return result.table(table).collect()[:, 1:].to_numpy()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("binary")
    return [binary(folder, sample, simulate(seed)[0]) for seed, sample in enumerate("AB")]


@pytest.fixture(scope="module")
def learned(tmp_path_factory, files):
    folder = tmp_path_factory.mktemp("learned")
    promoters = [("chr1", 200 * at, 200 * at + 150) for at in np.flatnonzero(simulate(0)[1] == 0)]
    return analyse(folder, "discover", tracks=files, states=4, annotations=[write_rows(folder / "tss.bed", promoters)])


def test_a_simulated_model_is_recovered(learned):
    _, ours = linear_sum_assignment(np.abs(EMISSIONS[:, None] - values(learned, "emissions")).sum(axis=2))
    np.testing.assert_allclose(values(learned, "emissions")[ours], EMISSIONS, atol=0.03)
    np.testing.assert_allclose(np.diag(values(learned, "transitions"))[ours], STAY, atol=0.02)
    for seed, sample in enumerate("AB"):
        assert np.mean(per_bin(learned, sample) == ours[simulate(seed)[1]]) > 0.97
    history = values(learned, "training")[:, 0]
    assert learned.summary["converged"] and np.diff(history).min() > -1e-6
    assert history[-1] == pytest.approx(learned.summary["log_likelihood"], rel=1e-10)


def test_shares_and_enrichment_match_a_count_of_bins(learned):
    states = np.concatenate([per_bin(learned, sample) for sample in "AB"])
    annotated = np.tile(simulate(0)[1] == 0, 2)
    np.testing.assert_allclose(learned.table("states").collect()["share"], np.bincount(states) / len(states))
    np.testing.assert_allclose(values(learned, "shares")[:, 1], np.bincount(states[BINS:]) / BINS)
    folds = [annotated[states == state].mean() / annotated.mean() for state in range(4)]
    np.testing.assert_allclose(values(learned, "enrichment")[:, 0], folds)


def test_a_rerun_on_one_thread_is_identical(tmp_path, learned, files):
    again = analyse(tmp_path, "discover", tracks=files, states=4, threads=1)
    assert all(again.file(name).read_bytes() == learned.file(name).read_bytes() for name in learned.report["files"])


def test_trials_on_part_of_the_data_reach_the_same_top(tmp_path, learned, files, monkeypatch):
    monkeypatch.setattr(learn, "TRIAL_STEPS", 10)
    result = analyse(tmp_path, "discover", tracks=files, states=4)
    assert result.summary["log_likelihood"] == pytest.approx(learned.summary["log_likelihood"], rel=1e-4)


def test_running_out_of_iterations_is_not_convergence(tmp_path, files):
    result = analyse(tmp_path, "discover", tracks=files, states=4, max_iterations=3)
    assert result.summary["converged"] is False and "had not converged after 3" in result.report["headline"]


def test_naming_keeps_the_model(tmp_path, learned, files):
    names = ["TssA", "2_Enh", "a <b>", "Quies"]
    named = analyse(tmp_path, "discover", tracks=files, trained=learned.file("model.txt"), state_names=names)
    assert named.track("B_segments.bed").labels == ("1_TssA", "2_Enh", "3_a <b>", "4_Quies")
    np.testing.assert_array_equal(per_bin(named, "B"), per_bin(learned, "B"))
    assert named.file("model.txt").read_text() == learned.file("model.txt").read_text()


def test_chromhmm_and_we_read_each_others_models(tmp_path, learned, files):
    def chromhmm(*words):
        subprocess.run([needs.program("ChromHMM"), *words], cwd=tmp_path, check=True, capture_output=True)

    def agreement(result, name):
        rows = pl.read_csv(tmp_path / name, separator="\t", has_header=False).iter_rows()
        theirs = np.concatenate([[int(label[1:]) - 1] * ((end - start) // 200) for _, start, end, label in rows])
        return np.mean(theirs == per_bin(result, "B"))

    chromhmm("MakeSegmentation", learned.file("model.txt"), files[0].parent, "ours")
    assert agreement(learned, "ours/B_4_segments.bed") >= 0.99
    quiet = ["-r", "5", "-noenrich", "-nobrowser", "-noimage", "-noautoopen"]
    chromhmm("LearnModel", *quiet, files[0].parent, "theirs", "4", "hg19")
    applied = analyse(tmp_path, "discover", tracks=files, trained=tmp_path / "theirs/model_4.txt")
    assert agreement(applied, "theirs/B_4_segments.bed") >= 0.99


def test_a_missing_mark_is_not_absent(tmp_path, learned, files):
    calls = simulate(1)[0]
    without = binary(tmp_path, "B", calls[:, 1:], MARKS[1:])
    with pytest.raises(InputError, match="different marks: B lacks H3K4me3"):
        analyse(tmp_path, "discover", tracks=[files[0], without], states=4)
    lacking = analyse(tmp_path, "discover", tracks=[files[0], without], states=4, allow_missing_marks=True)
    calls[:, 0] = 2
    unknown = analyse(tmp_path, "discover", tracks=[files[0], binary(tmp_path, "B", calls)], states=4)
    assert lacking.summary["log_likelihood"] == pytest.approx(unknown.summary["log_likelihood"])
    assert values(lacking, "emissions")[:, 0].max() == pytest.approx(0.9, abs=0.04)


def test_bins_without_data_or_excluded_get_no_state(tmp_path, learned):
    calls = simulate(0)[0]
    calls[:10] = calls[100:103] = calls[5000:6000] = 2
    exclude = write_rows(tmp_path / "exclude.bed", [("chr1", 200 * 9000, 200 * 9100)])
    result = analyse(
        tmp_path, "discover", tracks=[binary(tmp_path, "A", calls)], trained=learned.file("model.txt"), exclude=exclude
    )
    states = per_bin(result, "A")
    assert np.flatnonzero(states < 0).tolist() == [*range(10), *range(100, 103), *range(5000, 6000), *range(9000, 9100)]
    assert np.mean((states == per_bin(learned, "A"))[states >= 0]) > 0.999


def test_one_file_per_chromosome_is_one_sample(tmp_path, learned):
    tracks = [binary(tmp_path, "A", simulate(seed)[0], chrom=f"chr{seed + 1}") for seed in (0, 1)]
    result = analyse(tmp_path, "discover", tracks=tracks, trained=learned.file("model.txt"))
    assert result.summary["log_likelihood"] == pytest.approx(learned.summary["log_likelihood"])
    np.testing.assert_array_equal(per_bin(result, "A", "chr2"), per_bin(learned, "B"))


def test_peaks_counts_and_other_signals_give_the_same_calls(tmp_path, learned):
    calls, rng = simulate(0)[0], np.random.default_rng(0)
    starts = 200 * np.arange(BINS)
    levels = {
        1: calls[:, 1] * 40 + rng.integers(4, size=BINS),
        2: calls[:, 2] * 5 + rng.uniform(-1, 1, BINS),
        3: calls[:, 3],
    }
    peaks = [
        ("chr1", start + 199, start + 200, "p", 0, ".", 1 + start % 7, 1, 1, 0) for start in starts[calls[:, 0] == 1]
    ]
    tracks = [write_rows(tmp_path / "H3K4me3_peaks.narrowPeak", peaks)] + [
        write_rows(tmp_path / f"{MARKS[mark]}.bedGraph", zip(["chr1"] * BINS, starts, starts + 200, level, strict=True))
        for mark, level in levels.items()
    ]
    result = analyse(tmp_path, "discover", tracks=tracks, trained=learned.file("model.txt"))
    marks = result.table("marks").collect()
    assert marks["rule"].to_list() == ["overlap", "Poisson", "threshold", "overlap"]
    assert marks["present"].to_list() == calls.sum(axis=0).tolist()
    assert marks["cutoff"][1] == poisson.isf(1e-4, levels[1].mean()) + 1
    np.testing.assert_array_equal(per_bin(result, "sample"), per_bin(learned, "A"))


@pytest.mark.parametrize("mean", [1e-6, 0.3, 2, 57.5, 1e6])
def test_the_poisson_cutoff_matches_scipy(mean):
    assert poisson_cutoff(mean, 1e-4) == poisson.isf(1e-4, mean) + 1


@pytest.mark.parametrize(
    "names, samples",
    [
        ("E1_H3K4me3 E1_Input E2_H3K4me3 E2_Input", {"E1", "E2"}),
        ("H3K4me3-liver CTCF-liver H3K4me3-lung CTCF-lung", {"liver", "lung"}),
        ("HeLa-S3_H3K4me3 HeLa-S3_H2A.Z K562_H3K4me3 K562_H2A.Z", {"HeLa-S3", "K562"}),
        ("K562_H3K4me3 K562_CTCF", set()),
        ("H3K4me3_peaks CTCF_signal", set()),
    ],
)
def test_samples_are_read_from_names_only_where_that_is_clear(names, samples):
    assert {sample for sample, _ in from_names(names.split())} == samples


def test_a_grid_of_unknown_words_is_not_taken_for_one_sample():
    with pytest.raises(InputError, match="do not say which word is the mark"):
        from_names(["a_1", "a_2", "b_1", "b_2"])


@pytest.mark.parametrize("reveal", [True, False])
def test_states_lead_to_their_places_only_where_those_are_shown(learned, reveal):
    result = replace(learned, reveal=reveal)
    html = page_html(result, page_of(result, {}), {})
    assert ("Click a state" in html) == ("view=genome" in html) == reveal


def test_any_text_can_name_a_mark_or_a_sample(tmp_path):
    marks = ["state", "^.*$", "<script>", "=1+1"]
    path = binary(tmp_path, "A", simulate(0, 3000)[0], marks)
    tracks = [f"{path}::sample={sample}" for sample in ("../x", "x", "^.*$")]
    result = analyse(tmp_path, "discover", tracks=tracks, states=3)
    assert len(result.report["tracks"]) == 3 and values(result, "emissions").shape == (3, 4)
    for reveal in (True, False):
        pages = pages_of(replace(result, reveal=reveal), 1)
        assert "Marks of each state" in pages["?"] and not any("<script>" in page for page in pages.values())
    again = analyse(tmp_path, "discover", tracks=tracks, trained=result.file("model.txt"))
    assert again.summary["log_likelihood"] == result.summary["log_likelihood"]


@pytest.mark.parametrize(
    "fill, options, message",
    [
        (0, {}, "H3K27ac is empty"),
        (1, {}, "H3K27ac is everywhere"),
        (None, {"states": 17}, "cannot support 17 states.*combinations"),
        (None, {"states": 3, "state_names": ["a", "b"]}, "there are 2, but the model has 3"),
        (None, {"bin_size": 50_000, "states": 2}, "everywhere"),
    ],
)
def test_bad_input(tmp_path, fill, options, message):
    calls = simulate(0, 3000)[0]
    calls[:, 1] = calls[:, 1] if fill is None else fill
    with pytest.raises(InputError, match=message):
        analyse(tmp_path, "discover", tracks=[binary(tmp_path, "A", calls)], **options)


def test_bad_sets_of_tracks(tmp_path, learned, files):
    few = binary(tmp_path, "A", np.random.default_rng(0).integers(2, size=(40, 4)))
    for options, message in (
        ({"tracks": [few], "states": 8}, "88 parameters for 40 bins"),
        ({"tracks": [files[0]] * 2}, "Two tracks are the mark H3K4me3 of A"),
        ({"tracks": [files[0], write_rows(tmp_path / "x.bed", [("chr1", 0, 9)])]}, "but not x"),
        ({"tracks": [tmp_path / "x.bed"], "trained": learned.file("model.txt")}, "x is not.*model's marks"),
        ({"tracks": files, "trained": learned.file("model.txt"), "states": 5}, "has 4 states"),
    ):
        with pytest.raises(InputError, match=message):
            analyse(tmp_path, "discover", **options)


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda lines: ["\x00{}"], "does not begin as a model"),
        (lambda lines: ["99999\t4\tE"], "up to 100 states"),
        (lambda lines: lines[:-1], "cut off"),
        (lambda lines: [*lines, lines[1]], "line 54"),
        (lambda lines: [lines[0], "probinit\t0\t1", *lines[2:]], "line 2"),
        (lambda lines: [lines[0], "probinit\t1\tnan", *lines[2:]], "line 2"),
        (lambda lines: [*lines[:5], "transitionprobs\t1\t1\t0.1", *lines[6:]], "do not sum to 1"),
    ],
)
def test_bad_model_files(tmp_path, learned, files, damage, message):
    (path := tmp_path / "model.txt").write_text("\n".join(damage(learned.file("model.txt").read_text().splitlines())))
    with pytest.raises(InputError, match=message):
        analyse(tmp_path, "discover", tracks=files, trained=path)


def test_real_read_counts_give_a_promoter_state(tmp_path, data):
    tracks = sorted((data / "roadmap-marks-hg19-pilot").glob("*_H3*"))
    starts = data / "debian-chromhmm/RefSeqTSS.hg19.bed.gz"
    result = analyse(tmp_path, "discover", tracks=tracks, annotations=[starts], states=6, genome="hg19")
    assert result.summary["samples"] == ["E116", "E123"] and result.summary["bins"] == 2 * 8030
    promoter = values(result, "enrichment")[:, 0].argmax()
    assert (
        values(result, "enrichment")[promoter, 0] > 5
        and result.table("emissions").collect()["H3K4me3"][int(promoter)] > 0.5
    )
