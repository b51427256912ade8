"""Bands, backgrounds, findings and warnings say what is true of planted and of real data."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from analysis.engine.export import exported_report
from analysis.kinds.profile.findings import difference_of, dominant_sites, finding_of, lifts_of, stretches_of
from analysis.methods.profiles import Bins, mean_curves, middles_of
from analysis.stats.pooling import row_facts
from attributes.build import from_frame
from tests.support.profiles import GENOME, PLACES, STARTS, bumps, matrices, signal, sites, table
from tests.support.running import analyse, pages_of, write_rows

BINS = Bins("start", 1000, 1000, 50)


def mean_curve(matrix, places, bins, seed=0):
    [curve] = mean_curves(matrix, middles_of(places, bins), np.zeros(places.height, np.int64), bins, seed)
    return curve.with_columns(position=bins.positions)


def places_at(starts):
    return pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 1})


def smooth_rows(rng, count):
    return np.cumsum(rng.standard_normal((count, BINS.count + 8)), 1)[:, 8:] / 4


@pytest.mark.parametrize(("loci", "each"), [(8, 1), (40, 12), (300, 1)])
def test_bands_hold_the_true_mean_although_neighbours_are_alike(loci, each):
    rng, held = np.random.default_rng(loci), []
    places = places_at(np.repeat(np.arange(loci) * 500_000 + 50_000, each) + np.tile(np.arange(each) * 700, loci))
    for seed in range(40):
        matrix = np.repeat(rng.standard_normal((loci, BINS.count)), each, 0) + rng.normal(
            0, 0.3, (loci * each, BINS.count)
        )
        curve = mean_curve(matrix.astype(np.float32), places, BINS, seed % 4)
        held.append(((curve["low"] <= 0) & (curve["high"] >= 0)).mean())
    assert 0.925 < np.mean(held) < 0.97


@pytest.mark.slow
@pytest.mark.parametrize("count", [12, 300])
@pytest.mark.parametrize("noise", ["white", "smooth", "skewed"])
def test_noise_is_seldom_a_peak_or_made_by_few(noise, count):
    rng, places, called, warned = np.random.default_rng(count), places_at(np.arange(count) * 200_000), 0, 0
    for _ in range(200):
        rows = rng.standard_normal((count, BINS.count)) if noise == "white" else smooth_rows(rng, count)
        if noise == "skewed":
            rows = rng.poisson(np.exp(rng.normal(0, 0.7, (count, 1))), (count, BINS.count))
        matrix = rows.astype(np.float32)
        curve = mean_curve(matrix, places, BINS)
        [lift] = mean_curves(lifts_of(matrix, BINS), middles_of(places, BINS), np.zeros(count, int), BINS)
        called += finding_of(curve, lift, None, BINS).pattern != "flat"
        warned += bool(dominant_sites(matrix, np.arange(count), row_facts(matrix)[:, 1:], curve))
    assert called <= 8 and warned <= 8


def test_no_ratio_is_given_to_nearly_nothing(tmp_path):
    rng = np.random.default_rng(0)
    sparse = signal("sparse", bumps(20).round() + 20_000 * np.isin(STARTS, PLACES[[7, 60]] + 10_000))
    dense = signal("dense", rng.poisson(5 + bumps(20)))
    headline = analyse(tmp_path, "profile", tracks=[sparse, dense], regions=[sites()], bin_size=100).report["headline"]
    first, second = headline.split(";")
    assert "too unsure for a ratio" in first and "times the level at control sites" in second


def test_each_pattern_is_named_and_the_background_is_level(tmp_path):
    rng, phase = np.random.default_rng(0), (STARTS - PLACES[0] + 10_000) % 20_000 - 10_000
    planted = {
        "peak": 5 + bumps(20, offset=600),
        "dip": 30 - bumps(25),
        "slope": 5 + 10 * (phase >= 0),
        "higher": 5 + 10 * (np.abs(phase) < 4000),
        "flat": 5 + 0 * phase,
    }
    tracks = [signal(name, rng.poisson(level)) for name, level in planted.items()]
    result = analyse(tmp_path, "profile", tracks=tracks, regions=[sites()], bin_size=100)
    found = table(result, "findings")
    assert found["pattern"].to_list() == list(planted) and abs(found["position"][0] - 550) <= 100
    assert (
        "bp downstream of the start" in result.report["headline"]
        and "dip dips at the start" in result.report["headline"]
    )
    background = table(result, "profile", track="peak", group="background")
    assert background["n"].max() == 5000 and background["mean"].mean() == pytest.approx(planted["peak"].mean(), rel=0.1)
    assert background["mean"].max() < 8 and table(result, "dominant").is_empty()


@pytest.mark.parametrize(("width", "height"), [(200, 3000), (10**6, 900), (200, -3000)])
def test_a_few_sites_that_make_the_curve_are_named(width, height, tmp_path):
    values = np.random.default_rng(0).poisson(3 + bumps(2)) + bumps(height, PLACES[[7, 60]], -1000, width)
    result = analyse(tmp_path, "profile", tracks=[signal("a", values)], regions=[sites()])
    names = {f"s{place}" for place in PLACES[[7, 60]]}
    assert (
        set(table(result, "dominant")["name"]) == names and "a few sites make a curve of a" in result.report["headline"]
    )
    warning = pages_of(result, 1)["?"].partition("Much of the curve")[2].partition("</p>")[0]
    assert all(name in warning for name in names)
    assert not any(name in " ".join([result.report["headline"], *result.report["notes"]]) for name in names)


def test_replicates_are_averaged_after_their_controls(tmp_path):
    rng = np.random.default_rng(0)
    values = {
        name: rng.poisson(depth * (2 + bumps(9 * (name != "input")))) * 1.0
        for name, depth in (("r1", 1), ("r2", 2), ("input", 5), ("other", 1))
    }
    values["r2"][PLACES[0] // 100] = np.nan
    tracks = [
        signal("r1", values["r1"], "K", mark="ac", control="input"),
        signal("r2", values["r2"], "K", mark="ac", control="input"),
        signal("other", values["other"], "K", mark="me", control="input"),
        signal("input", values["input"], "input", mark="Input"),
    ]
    cells = {name: track[PLACES[:, None] // 100 + np.arange(-5, 5)] for name, track in values.items()}
    means = {name: np.nanmean(track) for name, track in values.items()}
    control = cells["input"] / means["input"]
    expected = {
        ("no", "auto"): lambda name: cells[name],
        ("no", "equal"): lambda name: cells[name] / means[name],
        ("subtract", "as-is"): lambda name: cells[name] - cells["input"],
        ("subtract", "auto"): lambda name: cells[name] - control * means[name],
        ("divide", "auto"): lambda name: np.log2((cells[name] / means[name] + 1) / (control + 1)),
    }
    for (versus, depth), of in expected.items():
        options = {"versus_control": versus, "depth": depth, "average_by": ["sample"], "sort_by": "position"}
        result = analyse(tmp_path, "profile", tracks=tracks, regions=[sites()], flank=500, bin_size=100, **options)
        found = matrices(result)
        assert list(found) == ["K ac", "K me", "input Input"][: 3 if versus == "no" else 2]
        np.testing.assert_allclose(found["K ac"], np.nanmean([of("r1"), of("r2")], 0), atol=1e-4)
        np.testing.assert_allclose(found["K me"], of("other"), atol=1e-4)


def test_libraries_of_reads_are_scaled_to_one_depth_and_other_tracks_get_a_note(tmp_path):
    starts = np.random.default_rng(0).integers(0, 200_000, 3000)
    reads = [("chr1", start, start + 50, "N", 1000, "+") for start in starts.tolist()]
    files = [write_rows(tmp_path / f"{name}.tagAlign", reads * times) for name, times in (("shallow", 1), ("deep", 3))]
    result = analyse(tmp_path, "profile", tracks=files, regions=[sites(places=PLACES[:9])])
    np.testing.assert_allclose(matrices(result)["shallow"], matrices(result)["deep"], rtol=1e-6)
    factors = table(result, "scaling")["factor"]
    assert factors[0] == pytest.approx(3 * factors[1]) and "divided by its mean" in result.report["methods"]
    result = analyse(tmp_path, "profile", tracks=[signal("a", 2), signal("b", 6)], regions=[sites()])
    assert (matrices(result)["b"] == 6).all() and "b is 3.0 times as high as a" in " ".join(result.report["notes"])


def test_a_spike_in_keeps_a_loss_at_all_sites(tmp_path):
    reads = [("chr1", start, start + 50, "N", 1000, "+") for start in range(0, 200_000, 30)]
    files = [
        f"{write_rows(tmp_path / f'{name}.tagAlign', reads * times)}::field.spike_in={spike}"
        for name, times, spike in (("WT", 1, 1000), ("KO", 2, 8000))
    ]
    result = analyse(tmp_path, "profile", tracks=files, regions=[sites(places=PLACES[:9])])
    np.testing.assert_allclose(matrices(result)["WT"], 4 * matrices(result)["KO"], rtol=1e-6)
    assert "per spike-in read" in result.report["methods"]
    control = write_rows(tmp_path / "input.tagAlign", reads)
    files = [*(f"{file},field.control=input" for file in files), control]
    ratios = matrices(
        analyse(tmp_path, "profile", tracks=files, regions=[sites(places=PLACES[:9])], versus_control="divide")
    )
    assert (ratios["WT"] > 0).all() and (ratios["KO"] < 0).all()


@pytest.mark.parametrize("depth", ["auto", "equal", "as-is"])
def test_a_track_with_a_factor_takes_its_control_along(depth, tmp_path):
    tracks = [signal("a", 20, control="plain"), signal("b", 80, control="plain"), signal("plain", 20)]
    options = {"factors": ["a=1", "b=0.25"], "versus_control": "subtract", "depth": depth}
    result = analyse(tmp_path, "profile", tracks=tracks, regions=[sites()], **options)
    np.testing.assert_allclose(list(matrices(result).values()), 0, atol=1e-6)
    assert "scaled to the same mean coverage" in result.report["methods"]


def test_neither_controls_nor_other_marks_are_averaged_in_for_want_of_a_column(tmp_path):
    tracks = [
        signal("one_H3K27ac", 2, condition="KO", control="plain"),
        signal("two_H3K27ac", 4, condition="KO", control="plain"),
        signal("one_H3K27me3", 10, condition="KO", control="plain"),
        signal("plain", 1, condition="KO"),
        signal("unnamed", 7, condition="KO", control="plain"),
    ]
    found = matrices(analyse(tmp_path, "profile", tracks=tracks, regions=[sites()], average_by=["condition"]))
    levels = {name: matrix.mean() for name, matrix in found.items()}
    assert levels == {"KO H3K27ac": 3, "KO H3K27me3": 10, "KO control": 1, "KO": 7}


def test_fractions_meet_percentages_as_percent(tmp_path):
    starts = np.arange(0, 100_000, 37)
    rows = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 1, "value": starts % 11 / 10})
    tracks = [
        from_frame("fraction", rows, GENOME),
        from_frame("percent", rows.with_columns(pl.col("value") * 100), GENOME),
    ]
    found = matrices(analyse(tmp_path, "profile", tracks=tracks, regions=[sites(places=PLACES[:4])]))
    np.testing.assert_allclose(found["fraction"], found["percent"], rtol=1e-6)


@pytest.mark.parametrize(
    ("track", "regions", "pattern", "reach", "ratio"),
    [
        ("roadmap-marks-hg19-pilot/E116_H3K4me3*", "debian-chromhmm/RefSeqTSS.hg19*", "peak", 1000, 5),
        ("roadmap-marks-hg19-pilot/E116_H3K4me3*", "genes-and-blacklists/hg19.protein*", "peak", 1000, 5),
        ("encode-h1-hg19/H1.Bisulfite*", "encode-h1-hg19/chr21.CpGi*", "dip", 100, 2),
        ("macs-ctcf-chr22/*treat_pileup*", "macs-ctcf-chr22/*.narrowPeak", "peak", 0, 50),
    ],
)
def test_known_biology(track, regions, pattern, reach, ratio, data, tmp_path):
    result = analyse(
        tmp_path, "profile", tracks=list(data.glob(track)), regions=list(data.glob(regions)), genome="hg19"
    )
    found = table(result, "findings").row(0, named=True)
    assert found["pattern"] == pattern and abs(found["position"]) <= reach and not result.summary["made_by_few"]
    assert (found["value"] / found["background"]) ** (1 if pattern == "peak" else -1) > ratio


def test_the_headline_keeps_opposite_sets_apart(tmp_path):
    sets = [sites(name, PLACES[first::3]) for first, name in enumerate(["gained", "lost", "same"])]
    track = signal("change", bumps(np.tile([2, -2, 0], 33)) + np.random.default_rng(0).normal(0, 0.1, len(STARTS)))
    headline = analyse(tmp_path, "profile", tracks=[track], regions=sets).report["headline"]
    assert "gained: change peaks" in headline and "lost: change dips" in headline


def tag_align(path, **starts):
    return write_rows(path, [(chrom, at, at + 50, "N", 1000, "+") for chrom, some in starts.items() for at in some])


def test_as_many_reads_are_scaled_alike_wherever_they_lie(tmp_path):
    rng, places = np.random.default_rng(0), np.arange(20) * 2_000_000 + 1_000_000
    clean = tag_align(tmp_path / "clean.tagAlign", chr1=np.repeat(places[:10], 400))
    noise = {chrom: rng.integers(0, 45_000_000, 1000) for chrom in ("chr1", "chr2", "chr3")}
    noisy = tag_align(tmp_path / "noisy.tagAlign", **noise | {"chr1": np.r_[noise["chr1"], np.repeat(places, 50)]})
    regions = write_rows(tmp_path / "sites.bed", [("chr1", at, at + 50) for at in places])
    result = analyse(tmp_path, "profile", tracks=[clean, noisy], regions=[regions], genome="hg19", bin_size=25)
    first, second = table(result, "scaling")["factor"]
    assert first == pytest.approx(second)
    # The sites at which the clean library has no read count too.
    heights = table(result, "profile", group="sites", position=0)
    assert heights["n"].to_list() == [20, 20] and heights["mean"][0] == pytest.approx(4 * heights["mean"][1], rel=0.01)


def test_a_file_that_was_cut_to_one_chromosome_keeps_its_depth(tmp_path):
    reads = dict.fromkeys(("chr1", "chr2", "chr3"), range(0, 200_000, 100))
    files = [tag_align(tmp_path / "whole.tagAlign", **reads), tag_align(tmp_path / "cut.tagAlign", chr1=reads["chr1"])]
    regions = write_rows(tmp_path / "sites.bed", [("chr1", at, at + 50) for at in PLACES[:9]])
    found = matrices(analyse(tmp_path, "profile", tracks=files, regions=[regions]))
    np.testing.assert_allclose(found["whole"], found["cut"], rtol=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_trough_between_twin_peaks_is_not_the_finding(sign, tmp_path):
    twins = bumps(20, offset=-400, width=200) + bumps(22, offset=400, width=200)
    track = signal("twins", 30 + sign * twins + np.random.default_rng(0).normal(0, 1, len(STARTS)))
    wide, narrow = (
        analyse(tmp_path, "profile", tracks=[track], regions=[sites()], flank=flank, bin_size=100)
        for flank in (600, 400)
    )
    assert table(wide, "findings").select("pattern", "position").row(0) == ("peak" if sign > 0 else "dip", 400)
    level = "high" if sign > 0 else "low"
    assert f"is {level} throughout, and least so at the start" in narrow.report["headline"]


@pytest.mark.parametrize("control_sites", [True, False])
def test_the_body_of_scaled_genes_is_no_dip_for_being_below_their_start(control_sites, tmp_path):
    rng = np.random.default_rng(0)
    values = 2 + bumps(20, width=600) + bumps(16, PLACES + 9000, width=500) + rng.normal(0, 0.5, len(STARTS))
    options = {"anchor": "scale", "flank": 500, "scaled_length": 5000, "control_sites": control_sites}
    result = analyse(tmp_path, "profile", tracks=[signal("a", values)], regions=[sites(length=8500)], **options)
    found = table(result, "findings").row(0, named=True)
    assert found["pattern"] == "peak" and abs(found["position"]) <= 200


@pytest.mark.parametrize(("flank", "length"), [(1000, 2000), (3000, 5000)])
def test_h3k4me1_peaks_before_real_genes_and_does_not_dip_in_them(flank, length, data, tmp_path):
    tracks, genes = data.glob("roadmap-marks-hg19-pilot/E116_H3K4me1*"), data.glob("genes-and-blacklists/hg19.protein*")
    options = {"anchor": "scale", "flank": flank, "scaled_length": length, "genome": "hg19"}
    found = table(analyse(tmp_path, "profile", tracks=list(tracks), regions=list(genes), **options), "findings")
    assert found["pattern"][0] == "peak" and -1000 < found["position"][0] < 0


def test_the_headline_answers_for_each_value_of_a_column_without_naming_it(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, len(STARTS))
    tracks = [signal("change", bumps(np.resize([2, -2], 99)) + noise), signal("same", bumps(2) + noise)]
    regions = sites(kind=pl.Series(np.resize(["SECRET_a", "SECRET_b"], 99)))
    result = analyse(tmp_path, "profile", tracks=tracks, regions=[regions], split_by="kind")
    headline = result.report["headline"]
    assert "differ in change (most clearly where group 1 is above group 2), but not clearly in same" in headline
    assert "group 1: change peaks" in headline and "group 2: change dips" in headline
    assert "group 2 is “SECRET_b”" in pages_of(result, 1)["?"]
    hidden = replace(result, reveal=False)
    assert "SECRET" not in str(exported_report(hidden)) + pages_of(hidden)["?"]


@pytest.mark.parametrize("sizes", [[12, 288], [25] * 4])
def test_groups_of_like_sites_seldom_differ(sizes):
    rng, called, count = np.random.default_rng(0), 0, sum(sizes)
    groups, middles = np.repeat(np.arange(len(sizes)), sizes), middles_of(places_at(np.arange(count) * 200_000), BINS)
    for _ in range(200):
        rows = rng.poisson(1 + 10 * np.exp(-0.5 * (BINS.positions / 200) ** 2) * rng.lognormal(0, 1, (count, 1)))
        means = mean_curves(stretches_of(rows.astype(np.float32), BINS), middles, groups, BINS)
        called += difference_of(means).pair is not None
    assert called <= 5


@pytest.mark.parametrize("copies", [1, 10])
@pytest.mark.parametrize(("shelf", "said"), [(0, "a has"), (30, "control sites), but has")])
def test_a_few_sites_do_not_rule_a_peak_out(shelf, said, copies, tmp_path):
    places = PLACES[::13]
    near = (np.abs(STARTS[:, None] - places) < 4000).any(1)
    values = np.random.default_rng(0).poisson(2 + shelf * near + bumps([0, 0, 0, 0, 0, 60, 90, 200], places))
    alternatives = (places[:, None] + np.arange(copies) * 7).ravel()
    result = analyse(tmp_path, "profile", tracks=[signal("a", values)], regions=[sites(places=alternatives)])
    assert f"{said} too few sites to tell whether it peaks or dips" in result.report["headline"]
    assert table(result, "findings")["pattern"][0] == ("higher" if shelf else "unclear")


@pytest.mark.parametrize("name", ["{condition}_rep{number}", "{condition}{number}_H3K27ac", "GSM10{at}"])
def test_the_headline_describes_each_condition(name, tmp_path):
    rng, tracks = np.random.default_rng(0), []
    for at, condition in enumerate(["KO"] * 3 + ["WT"] * 3):
        fields = {} if "condition" in name else {"condition": condition}
        values = rng.poisson(5 + bumps(20 * (condition == "WT")))
        tracks.append(signal(name.format(condition=condition, number=at % 3 + 1, at=at), values, **fields))
    headline = analyse(tmp_path, "profile", tracks=tracks, regions=[sites()]).report["headline"]
    assert f"{tracks[0].name} shows no clear peak or dip; {tracks[3].name} peaks" in headline
    assert "4 more tracks" in headline
