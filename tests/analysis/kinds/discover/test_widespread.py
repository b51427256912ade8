"""Marks on much of the genome, what only looks like them, and knock-outs."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import poisson

from analysis.kinds.discover import domains
from attributes.build import from_frame
from tests.support.running import analyse

CHROMS = ("chr1", "chr2", "chrX")
BINS = 30_000
PLACE = np.arange(BINS)
PEAKS = np.where(PLACE % 300 < 6, 25, 1)
HAPLOID_X = np.where(PLACE >= 20_000, 0.5, 1)
REPEATS = PLACE % 700 < 170


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def track(name, values):
    starts = np.tile(np.arange(BINS // 3) * 200, 3)
    rows = {"chrom": np.repeat(CHROMS, BINS // 3), "start": starts, "end": starts + 200, "value": values * 1.0}
    return from_frame(name, pl.DataFrame(rows), None, "zero")


def covering(share):
    return share * 1_111 > PLACE % 1_111


def sample(rng, rates, dna=1, control=False, unit=1):
    """H3K9me2 at these rates, with one high bin so that it is never empty; a focal mark; perhaps a control."""
    each = {"H3K9me2": rates + 999 * (PLACE == 300), "H3K4me3": 3 * PEAKS} | (
        {"Input": np.full(BINS, 3)} if control else {}
    )
    return [track(name, unit * rng.poisson(rate * dna)) for name, rate in each.items()]


def discover(folder, tracks, **options):
    return analyse(folder, "discover", tracks=tracks, **{"states": 3, "starts": 2} | options)


def row_of(result, mark="H3K9me2", **where):
    return result.table("marks").collect().filter(mark=mark, **where).row(0, named=True)


@pytest.mark.parametrize("how", [{}, {"control": True}, {"unit": 0.0317}])
@pytest.mark.parametrize("share", [0.3, 0.76, 0.9])
def test_a_widespread_mark_is_called_as_against_its_true_background(tmp_path, rng, share, how):
    result = discover(tmp_path, sample(rng, np.where(covering(share), 20, 5), **how))
    best = poisson.sf(poisson.isf(1e-4, 5), 20)
    assert row_of(result)["share"] == pytest.approx(share * best, rel=0.08)
    states = result.table("states").collect().filter(pl.col("marks").str.contains("H3K9me2"))
    assert states["share"].sum() == pytest.approx(share, abs=0.03)
    assert "Take care" not in result.report["headline"] and "level between them" in result.report["methods"]


def test_it_is_found_among_repeats_and_lost_copies(tmp_path, rng):
    dna = HAPLOID_X * np.where(PLACE % 2_300 < 200, 0.1, 1)
    tracks = sample(rng, np.where(covering(0.76), 20, 5), dna, control=True)
    result, by_mean = discover(tmp_path, tracks), discover(tmp_path, tracks, background="mean")
    assert row_of(result)["background"] == pytest.approx(5 / (5 + 15 * 0.76), rel=0.3)
    assert 20 * row_of(by_mean)["share"] < row_of(result)["share"] < 0.76


NULLS = {
    "flat": 1,
    "empty": ~REPEATS,
    "unmappable": np.where(REPEATS, 0.1, 1),
    "half mappable": np.where(REPEATS, 0.5, 1),
    "haploid": HAPLOID_X,
    "copies": np.array([1, 0.5, 1.5, 0.5, 2])[PLACE // 400 % 5],
    "wave": 1 + 0.3 * np.sin(PLACE / 100),
}


@pytest.mark.parametrize("control", [False, True])
@pytest.mark.parametrize("dna", NULLS)
def test_less_dna_is_no_background(tmp_path, rng, dna, control):
    assert row_of(discover(tmp_path, sample(rng, np.full(BINS, 8), NULLS[dna], control)))["background"] == 1


@pytest.mark.parametrize("dna", ["empty", "haploid", "wave"])
def test_nor_where_the_other_tracks_do_not_share_it(tmp_path, rng, dna):
    assert row_of(discover(tmp_path, sample(rng, 8.0 * NULLS[dna])))["background"] == 1


@pytest.mark.parametrize("mark", ["ATAC", "DNaseI", "H3K27ac", "CTCF"])
def test_a_focal_mark_keeps_its_mean_where_its_background_has_two_levels(tmp_path, rng, mark):
    """As in open and closed compartments, or where the control does not show a lost copy."""
    peaks = np.roll(PEAKS, 99)
    each = {mark: np.where(covering(0.6), 9, 3) * peaks, "H3K4me3": 3 * PEAKS, "Input": np.full(BINS, 3)}
    result = discover(tmp_path, [track(name, rng.poisson(rate)) for name, rate in each.items()])
    assert row_of(result, mark)["share"] == pytest.approx(np.mean(peaks > 1), rel=0.1)
    assert "widespread" not in result.report["headline"]


def test_alone_it_cannot_be_told_from_unmappable_dna_and_that_is_said(tmp_path, rng):
    tracks = [sample(rng, np.where(covering(0.76), 20, 5))[0], track("H3K4me3", PEAKS > 1)]
    result = discover(tmp_path, tracks)
    assert row_of(result)["background"] == 1 and "set background=domains" in result.report["headline"]
    assert row_of(discover(tmp_path, tracks, background="domains"))["share"] > 0.6


def test_an_unknown_mark_is_widespread_only_on_the_users_word(tmp_path, rng):
    first, *others = sample(rng, np.where(covering(0.76), 20, 5), control=True)
    tracks = [replace(first, name="p300"), *others]
    result = discover(tmp_path, tracks)
    assert row_of(result, "p300")["background"] == 1 and "set background=domains" in result.report["headline"]
    assert row_of(discover(tmp_path, tracks, background="domains"), "p300")["share"] > 0.6


def test_the_mean_is_there_for_chromhmms_calls_and_for_models_that_were_learned_so(tmp_path, rng):
    tracks = sample(rng, np.where(covering(0.76), 20, 5))
    by_mean, auto = discover(tmp_path, tracks, background="mean"), discover(tmp_path, tracks)
    assert row_of(by_mean)["cutoff"] == poisson.isf(1e-4, row_of(by_mean)["depth"]) + 1
    earlier = tmp_path / "earlier.txt"
    earlier.write_text(by_mean.file("model.txt").read_text().replace("\tbackground=mean", ""))
    for model, learned in ((earlier, by_mean), (auto.file("model.txt"), auto)):
        assert row_of(discover(tmp_path, tracks, trained=model)) == row_of(learned)


@pytest.mark.parametrize("pattern", ["roadmap-marks-hg19-pilot/*.gz", "roadmap-marks-hg19-pilot/*_H3*.gz"])
def test_real_marks_keep_their_mean(tmp_path, data, pattern, monkeypatch):
    monkeypatch.setattr(domains, "FOCAL", ())
    monkeypatch.setattr(domains, "BROAD", ("",))
    assert set(discover(tmp_path, sorted(data.glob(pattern))).table("marks").collect()["background"]) == {1}


def test_a_real_dip_that_two_libraries_show_unequally_is_no_background(tmp_path, data, monkeypatch):
    """Around chr21:29.3 Mb, CTCF falls to a fifth and H3K27ac only to two thirds. A genome has many such places."""
    monkeypatch.setattr(domains, "FOCAL", ())
    monkeypatch.setattr(domains, "BROAD", ("",))
    monkeypatch.setattr(domains, "LEAST_GAPS", 1)
    result = discover(tmp_path, sorted(data.glob("chip-hg19-chr21-2mb/*.gz")))
    assert set(result.table("marks").collect()["background"]) == {1}


@pytest.mark.parametrize(
    "rates", [3 * np.roll(PEAKS, 99) ** 1.3, np.where(covering(0.76), 20, 5)], ids=["focal", "broad"]
)
def test_a_knock_out_is_not_taken_for_a_shallow_sample(tmp_path, rng, rates):
    def run(other, **options):
        each = {"wt_H3K9me3": rates, "other_H3K9me3": other, "wt_H3K4me3": PEAKS, "other_H3K4me3": PEAKS}
        return discover(tmp_path, [track(name, rng.poisson(rate)) for name, rate in each.items()], **options)

    shallow, knock_out = (
        run(other, equal_depth=False).report["headline"] for other in (rates / 4, np.full(BINS, rates.mean() / 4))
    )
    assert "set equal_depth" in shallow and "knock-out" not in shallow
    assert "no enrichment in H3K9me3 of other, as after a knock-out" in knock_out and "equal_depth" not in knock_out
    for options in ({}, {"equal_depth": True}):
        evened = run(np.full(BINS, rates.mean() / 4), **options)
        assert row_of(evened, "H3K9me3", sample="wt")["depth"] == pytest.approx(rates.mean(), rel=0.02)
