"""What a run gives, for simulated inputs whose truth is known."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from analysis.kinds.characterize.feature_views import features_of
from attributes import sequence
from attributes.build import from_frame
from attributes.errors import InputError
from tests.support.places import World
from tests.support.running import analyse, pages_of, write_rows


@pytest.fixture
def world():
    return World(0, 4, 1_000_000)


def run(folder, regions, *features, **values):
    return analyse(folder, "characterize", regions=regions, features=list(features), **values)


def rows_of(result):
    return {row["feature"]: row for row in result.table("features").collect().iter_rows(named=True)}


def notes_of(result):
    return " ".join(result.report["notes"])


def test_a_plain_overlap_at_one_locus_is_not_said_to_be_no_difference(world, tmp_path):
    middles = 500_000 + np.arange(30) * 1_000
    bound = world.peaks("bound", np.append(middles + 50, world.scattered(200)))
    headline = run(tmp_path, world.peaks("mine", middles), bound).report["headline"]
    assert headline.startswith("These data cannot tell") and "bound (100% against" in headline
    assert "too close together" in headline
    assert "none differs" in run(tmp_path, world.peaks("mine", world.scattered(300)), bound).report["headline"]


def test_the_demo_finds_what_was_planted(tmp_path):
    _, params = write_demo(all_kinds()["characterize"], tmp_path)
    result = analyse(tmp_path, "characterize", **params)
    found = {name.removeprefix("simulated_library_"): row for name, row in rows_of(result).items()}
    assert {name: (row["verdict"], row["adds"]) for name, row in found.items()} == {
        "partner": ("higher", True),
        "active_mark": ("higher", True),
        "partner_repeat": ("higher", False),
        "promoter_factor": ("explained by matching", None),
        "unrelated_factor": ("no clear difference", None),
        "unrelated_mark": ("no clear difference", None),
    }
    assert found["partner_repeat"]["group"] == "simulated_library_partner"
    headline = result.report["headline"]
    assert "more often overlap simulated_library_partner (" in headline and "repeat" not in headline
    assert result.summary["auc"] > 0.8 and abs(result.summary["baseline_auc"] - 0.5) < 0.08
    assert result.table("balance").collect()["difference"].abs().max() < 0.02
    promoter = result.table("context").collect().row(0, named=True)
    assert promoter["regions"] == pytest.approx(promoter["controls"], abs=0.03) and promoter["unmatched"] < 0.2
    profile = result.table("profiles").collect().filter(feature="simulated_library_partner", group="regions")
    assert abs(profile["position"][profile["mean"].arg_max()]) <= 50
    pages = pages_of(result)
    assert any("Around the regions" in page for page in pages.values())
    assert any("feature=" in address and "locus=" in address for address in pages)


def test_overlap_counts_equal_those_of_bedtools(tmp_path, world, bedtools):
    def bed(stem, count, longest, **columns):
        rows = world.frame(world.scattered(count), world.rng.integers(1, longest, count), **columns)
        return write_rows(tmp_path / f"{stem}.bed", rows)

    regions, tiles = bed("regions", 400, 2_000), world.frame(np.arange(4_000) * 1_000 + 500, 1_000)
    edges = pl.read_csv(regions, separator="\t", has_header=False, new_columns=["chrom", "start", "end"])
    sets = [
        bed("points", 3_000, 2),
        bed("overlapping", 600, 9_000),
        bed("scored", 900, 500, name=pl.repeat("x", 900, eager=True), score=range(900)),
    ]
    sets.append(
        write_rows(
            tmp_path / "touching.bed",
            edges.select("chrom", start="end", end=pl.col("end") + 50).filter(pl.col("end") < world.size),
        )
    )
    states = tiles.with_columns(label=world.rng.choice(["A", "B", "C"], 4_000))
    result = run(tmp_path, regions, *sets, from_frame("map", states, world.genome))
    sets.append(write_rows(tmp_path / "map B.bed", states.filter(label="B")))
    for path in sets:
        row = rows_of(result)[path.stem]
        for places, column in ((regions, "regions"), (result.file("controls.bed"), "controls")):
            hits = subprocess.check_output([bedtools, "intersect", "-u", "-a", places, "-b", path]).count(b"\n")
            assert row[f"{column}_overlapping"] == hits > 0
        assert row["effect"] == pytest.approx(
            np.log2((row["in_regions"] * 400 + 0.5) / (row["in_controls"] * 400 + 0.5))
        )


def test_dna_is_matched_and_its_words_are_tested(tmp_path):
    world = World(0, 3, 300_000)
    (dna, _), middles = world.dna(), np.arange(100) * 9_000 + 4_000
    for middle in middles:
        dna.dna[middle - 60 : middle + 60] = np.tile([0, 1, 1, 0, 2, 3], 20)  # ACCAGT
    regions = world.peaks("mine", middles)
    result = run(tmp_path, regions, sequence=dna, controls=3)
    found = rows_of(result)
    assert len(found) == 35 and found["k-mer CCA/TGG"]["verdict"] == "higher" and found["GC content"]["p"] > 0.5
    assert found["repeat content"]["problem"] == "the same everywhere"
    texts = ["".join("ACGT"[code] for code in sequence.bases_of(dna, c)[s:e]) for c, s, e, _ in regions.frame().rows()]
    shares = [(text.count("CCA") + text.count("TGG")) / 2 / 398 for text in texts]
    assert found["k-mer CCA/TGG"]["in_regions"] == pytest.approx(np.mean(shares), rel=1e-5)
    alone = run(tmp_path, regions, replace(dna, measure="pattern:ACCAGT"), match=["none"], controls=1)
    assert list(rows_of(alone)) == ["pattern ACCAGT"] and alone.summary["matched_on"] == ["chromosome", "length"]


def test_a_background_shows_what_separates_two_sets(tmp_path, world):
    gained, lost = np.split(world.rng.permutation(600) * 6_000 + 3_000, 2)
    both, theirs = (
        world.peaks("open", np.r_[gained[:200], lost[:200], world.scattered(300)]),
        world.peaks("x", lost[:150]),
    )
    sets = {"regions": world.peaks("gained", gained), "background": world.peaks("lost", lost)}
    result = analyse(tmp_path, "characterize", features=[both, theirs, sets["background"]], **sets)
    assert {name: row["verdict"] for name, row in rows_of(result).items()} == {
        "x": "lower",
        "open": "no clear difference",
    }
    assert "controls from lost" in result.report["headline"] and "or the background: lost" in notes_of(result)


def test_a_feature_on_some_chromosomes_is_tested_on_those(tmp_path, world):
    middles = world.scattered(400)
    partial = world.peaks("partial", world.rng.integers(0, 1_000_000, 800))
    sites = world.frame(world.rng.integers(0, 1_000_000, 2_000), 2, value=world.rng.random(2_000)).unique("start")
    elsewhere = world.peaks("elsewhere", [3_500_000])
    regions = world.peaks("mine", middles[middles < 3_000_000])
    result = run(tmp_path, regions, partial, elsewhere, from_frame("sites", sites, world.genome, "missing"))
    found, here = rows_of(result), int((middles < 1_000_000).sum())
    assert (found["partial"]["regions"], found["partial"]["controls"]) == (here, 10 * here)
    assert 10 < found["sites"]["regions"] < here and found["elsewhere"]["p"] is None
    assert not result.summary["higher"] + result.summary["lower"] and f"partial ({here} regions)" in notes_of(result)
    assert "It was not tested" in "".join(pages_of(result, 3).values())
    with pytest.raises(InputError, match=r"No feature can be tested. elsewhere: fewer than 10"):
        run(tmp_path, regions, elsewhere)


def test_the_regions_are_not_their_own_feature(tmp_path, world):
    middles = np.arange(100) * 30_000 + 9_000
    regions, parent = world.peaks("mine", middles), world.peaks("parent", np.append(middles, middles + 9_000))
    partner = world.peaks("partner", np.append(middles[:70] + 100, world.scattered(100)))
    scored = from_frame("scored", world.frame(middles + 1, value=np.arange(100) + 2.0), world.genome, "missing")
    result = run(tmp_path, regions, regions, world.peaks("copy", middles), scored, parent, partner)
    assert list(rows_of(result)) == ["partner"] and "overlap partner (" in result.report["headline"]
    assert "the regions themselves: mine, copy, scored" in notes_of(result) and "taken from it: parent" in notes_of(
        result
    )
    with pytest.raises(InputError, match="nothing else to test"):
        run(tmp_path, regions, regions)


def test_the_headline_names_what_adds_to_its_group_before_a_weaker_group(tmp_path, world):
    middles = world.rng.permutation(1_000) * 4_000 + 2_000
    parts = {"first": middles[:350], "second": middles[100:400], "weak": middles[:500:8]}
    result = run(tmp_path, world.peaks("mine", middles[:500]), *(world.peaks(*part) for part in parts.items()))
    assert rows_of(result)["second"]["group"] == "first" and rows_of(result)["second"]["adds"]
    assert result.report["headline"].index("second (") < result.report["headline"].index("weak (")


def test_wide_regions_are_measured_by_the_share_of_their_bases(tmp_path):
    """Every region and control overlaps both sets, and a promoter."""
    world, sites = World(0, 4, 10_000_000), np.arange(8_000) * 5_000 + 2_500
    domains = world.rng.permutation(400)[:60]
    is_kept = ~np.isin(sites // 100_000, domains) | (np.arange(8_000) % 2 == 0)
    tiles = world.frame(sites, 5_000, label=np.where(is_kept, "A", "B"))
    features = [world.peaks("halved", sites[is_kept]), world.peaks("even", world.scattered(8_000))]
    regions = world.peaks("mine", domains * 100_000 + 50_000, 100_000)
    states = from_frame("map", tiles, world.genome)
    result = run(tmp_path, regions, *features, states, annotation=world.genes(sites[::4]), match=["length"])
    found = rows_of(result)
    assert (found["halved"]["in_regions"], found["halved"]["in_controls"]) == pytest.approx((0.04, 0.08), rel=0.01)
    assert found["halved"]["low"] < -1 < found["halved"]["high"] and found["halved"]["verdict"] == "lower"
    assert found["halved"]["effect"] == pytest.approx(-1, abs=0.03) and found["map B"]["in_regions"] == 0.5
    assert found["even"]["verdict"] == "no clear difference" and "times as much of the" in result.report["headline"]
    context = dict(result.table("context").select("context", "regions").collect().iter_rows())
    assert context == pytest.approx({"promoter": 5 * 2_001 / 100_000, "intergenic": 1 - 5 * 2_001 / 100_000})
    assert any("Share of bases in halved" in page for page in pages_of(result).values())
    assert pages_of(replace(result, reveal=False))


def test_genes_with_a_rare_peak_are_still_told_by_overlap(tmp_path):
    world, middles = World(0, 4, 10_000_000), np.arange(100) * 400_000 + 50_000
    peaks = world.peaks("factor", np.append(middles[::3], world.scattered(100)))
    found = rows_of(run(tmp_path, world.peaks("genes", middles, 30_000), peaks, match=["length"]))["factor"]
    assert (found["type"], found["verdict"]) == ("regions", "higher") and found["in_regions"] > 1 / 3


def test_what_cannot_be_done_is_refused_with_its_cause(tmp_path, world):
    feature, sites = world.peaks("feature", world.scattered(500)), np.arange(100) * 40_000 + 20_000
    promoters = world.peaks("promoters", sites, 2_000)
    with pytest.raises(InputError, match=r"has 5 regions. That is too few"):
        run(tmp_path, world.peaks("few", world.scattered(5)), feature)
    with pytest.raises(InputError, match=r"has 12 different regions. That is too few"):
        run(tmp_path, world.peaks("twice", np.repeat(sites[:12], 2)), feature)
    with pytest.raises(InputError, match="nothing to test"):
        run(tmp_path, promoters)
    with pytest.raises(InputError, match=r"Controls cannot be matched: 0 of the 100.*distance to a start site"):
        run(tmp_path, promoters, feature, annotation=world.genes(sites))
    with pytest.raises(InputError, match=r"Controls cannot be matched.*The background few"):
        run(tmp_path, promoters, feature, background=world.peaks("few", sites[:5] + 9_000, 2_000))
    with pytest.raises(InputError, match=r"no strand.*leave tss out of match"):
        run(tmp_path, promoters, feature, annotation=feature)


def test_regions_without_a_match_are_left_out_and_listed(tmp_path, world):
    sites = np.arange(40) * 100_000 + 50_000
    regions = world.peaks("mine", np.r_[sites, sites + 20_000, sites - 30_000], 2_000)
    result = run(tmp_path, regions, world.peaks("feature", world.scattered(500)), annotation=world.genes(sites))
    assert (result.summary["regions"], result.summary["unmatched"]) == (80, 40)
    assert "(40 could not)" in result.report["headline"]
    assert result.table("unmatched").collect()["tss_distance"].to_list() == [0] * 40


def test_the_model_scores_other_candidates(tmp_path, world):
    ours, alike, others = np.split(world.rng.permutation(450) * 8_000 + 4_000, 3)
    feature = world.peaks("feature", np.append(ours[:120], alike))
    candidates = world.peaks("candidates", np.append(alike, others))
    result = run(tmp_path, world.peaks("mine", ours), feature, candidates=candidates)
    table = result.table("candidates").collect()
    assert set(table.head(150).select("chrom", "start").rows()) == set(
        world.frame(alike).select("chrom", "start").rows()
    )
    assert table["score"][149] > 0.7 > 0.4 > table["score"][150] and not table["in_regions"].any()


def test_on_one_chromosome_the_matching_variables_predict_nothing(tmp_path):
    """A region's control may lie in another block, and has just its length."""
    world = World(0, 1, 10_000_000)
    regions = world.peaks("mine", world.scattered(300), world.rng.integers(200, 3_000, 300))
    result = run(tmp_path, regions, world.peaks("feature", world.scattered(900)))
    assert "blocks" in result.summary["cross_validation"] and abs(result.summary["baseline_auc"] - 0.5) < 0.07


def test_one_crowded_spot_does_not_hide_what_scattered_regions_share(tmp_path, world):
    scattered = world.scattered(300)
    feature = world.peaks("feature", np.append(scattered[:60], world.scattered(500)))
    regions = world.peaks("mine", np.append(scattered, 1_000 + 500 * np.arange(30)), 50)
    result = run(tmp_path, regions, feature)
    assert rows_of(result)["feature"]["p"] < 1e-6 and "stretches" not in notes_of(result)


def test_one_clump_of_regions_counts_as_little_more_than_one(tmp_path, world):
    middles = world.rng.integers(1_000, 15_000, 40)
    result = run(
        tmp_path, world.peaks("mine", middles, 50), world.peaks("feature", np.append(middles, world.scattered(99)))
    )
    assert rows_of(result)["feature"]["p"] > 0.01 and result.summary["auc"] is None
    assert "fewer than 10 stretches" in notes_of(result)
    assert "no model was fitted" in notes_of(result) and "predict" not in pages_of(result)["?"]


def test_a_command_takes_a_folder(tmp_path, world, cli):
    (library := tmp_path / "library" / "deeper").mkdir(parents=True)
    regions = write_rows(tmp_path / "mine.bed", world.frame(world.scattered(100)))
    for path in (library / "a.bed", library.parent / "b.bed.txt", tmp_path / "c.bed"):
        write_rows(path, world.frame(world.scattered(500)))
    cli("import", tmp_path / "c.bed", "--out", library / "c")
    (library / "README.txt").write_text("Peaks of ours.\n")
    said = cli("characterize", "--regions", regions, "--features", library.parent, "--out", tmp_path / "out")
    assert "passed over: README.txt" in said
    assert json.loads((tmp_path / "out/report.json").read_text())["parameters"]["features"] == ["b", "a", "c"]
    (tmp_path / "empty").mkdir()
    words = ["--regions", regions, "--features", tmp_path / "empty", "--out", tmp_path / "none"]
    assert "holds no file named like a track" in cli("characterize", *words, fails=True)


def test_polycomb_peaks_go_with_suz12_and_islands_and_not_with_the_androgen_receptor(tmp_path, data):
    [regions], [suz12] = data.glob("geo-peaks-hg19/*CBX7*"), data.glob("encode-h1-hg19/*Suz12*")
    features = [suz12, data / "debian-chromhmm/CpGIsland.hg19.bed.gz", *data.glob("geo-peaks-hg19/*ARmo*")]
    genes = data / "genes-and-blacklists/hg19.protein-coding-genes.bed.gz"
    for annotation in (genes, None):
        table = run(tmp_path, regions, *features, genome="hg19", annotation=annotation).table("features").collect()
        is_receptor = pl.col("feature").str.contains("ARmo")
        assert table.filter(is_receptor)["verdict"].to_list() == ["no clear difference"] * 3
        assert table.filter(~is_receptor, pl.col("low") > 0.5, pl.col("q") < 1e-10).height == 2
        assert table.filter(pl.col("feature").str.contains("Suz12"))["in_regions"].item() == pytest.approx(
            0.81, abs=0.005
        )


def test_a_link_shows_the_owner_s_shares_although_regions_have_unequal_controls(world, tmp_path):
    middles, others = world.scattered(300), world.scattered(700)
    background = world.peaks("background", others[others < 3_030_000])
    feature = world.peaks("feature", np.r_[middles[:100], world.scattered(1500)])
    result = run(tmp_path, world.peaks("regions", middles), feature, background=background)
    own, linked = (features_of(replace(result, reveal=reveal)).row(0, named=True) for reveal in (True, False))
    assert own["in_controls"] != pytest.approx(own["controls_overlapping"] / own["controls"])
    for share in ("in_regions", "in_controls"):
        assert linked[share] == pytest.approx(own[share], abs=1e-9)
