"""Candidates and labels as labs keep them."""

import json
import re
import subprocess

import numpy as np
import openpyxl
import polars as pl
import pytest

from analysis.engine.stored import Stored
from analysis.pages.render import page_html, page_of
from attributes.errors import InputError
from attributes.intervals import rows_overlapping
from tests.support.running import analyse, pages_of, write_rows

pytestmark = pytest.mark.usefixtures("few_trees")

COUNT = 20
LABELS = ["yes", "no"] * 6 + [""] * 8
PLACES = [("chr1", 10_000 * row, 10_000 * row + 200 + 37 * row) for row in range(1, COUNT + 1)]
FOLDS = [round(2.5 + row * 7 % 11, 1) for row in range(COUNT)]


def sheet(folder, places=PLACES, **columns):
    frame = pl.DataFrame(places, ["chrom", "start", "end"], orient="row")
    frame.hstack(pl.DataFrame(columns or {"fold": FOLDS, "qPCR": LABELS})).write_csv(folder / "peaks.csv")
    return folder / "peaks.csv"


def ranking_of(result):
    return result.table("ranking").sort("chrom", "start", "end").collect()


def prioritize(folder, regions=None, **more):
    labels = {} if more.keys() & {"validated", "refuted"} else {"label": "qPCR"}
    return analyse(folder, "prioritize", regions=regions or sheet(folder), **labels | more)


def test_every_spelling_of_a_label_is_read(tmp_path):
    written = ["1", "0", "YES", "No", "True", "FALSE", " y ", "N", "1.0", "0.0", "yes", "no", "NA", "n/a", *[""] * 6]
    found = ranking_of(prioritize(tmp_path, sheet(tmp_path, fold=FOLDS, qPCR=written)))
    assert found["tested"].to_list() == ["positive", "negative"] * 6 + ["untested"] * 8


def test_a_workbook_a_german_csv_and_two_region_sets_give_one_result(tmp_path):
    expected = ranking_of(prioritize(tmp_path))["probability"]
    book = openpyxl.Workbook()
    book.active.append(["ChIP-qPCR, March"])
    book.active.append(["Peak", "Chr", "Start", "End", "Fold enrichment", "Validated?"])
    lines = ["Chr;Start;End;Fold;Validated?"]
    for number, (place, fold, label) in enumerate(zip(PLACES, FOLDS, LABELS, strict=True)):
        book.active.append([f"p{number}", *place, fold, {"yes": True, "no": False}.get(label)])
        lines.append(";".join([*map(str, place), str(fold).replace(".", ","), {"yes": "1", "no": "0"}.get(label, "")]))
    book.save(tmp_path / "lab.xlsx")
    (tmp_path / "lab.csv").write_text("\r\n".join([lines[0], *reversed(lines[1:])]))
    for name in ("lab.xlsx", "lab.csv"):
        assert ranking_of(prioritize(tmp_path, tmp_path / name, label="validated?"))["probability"].equals(expected)
    amplicons = [(chrom, start + 50, start + 150) for chrom, start, _ in PLACES[:12]]
    sets = {
        "validated": write_rows(tmp_path / "v.bed", amplicons[::2]),
        "refuted": write_rows(tmp_path / "r.bed", amplicons[1::2]),
    }
    assert ranking_of(prioritize(tmp_path, **sets))["probability"].equals(expected)


def test_features_follow_their_formulas(tmp_path):
    gaps = [0, 8, 9, 98, 99, 998, 999, 9_999, 99_998, 99_999, 2_000_000]
    places = [(f"chr{number + 1:02}", 1000, 1147 + number) for number in range(12)]
    sites = [(chrom, end + gap, end + gap + 1) for (chrom, _, end), gap in zip(places, gaps, strict=False)]
    mark = write_rows(tmp_path / "mark.bedGraph", [(chrom, 0, 1100, -2.5) for chrom, *_ in places[1:]])
    regions = sheet(tmp_path, places, qPCR=LABELS[:12])
    found = ranking_of(prioritize(tmp_path, regions, tss=write_rows(tmp_path / "tss.bed", sites), features=[mark]))
    assert found["tss_distance"].to_list() == [*gaps, None]
    assert found["tss_score"].to_list() == [0, 0, 1, 1, 2, 2, 3, 4, 4, 5, 5, None]
    assert found["histone_coverage"].to_list() == pytest.approx([number / 147 for number in range(12)])
    assert found["mark"].to_list() == [None, *[-2.5] * 11]


def test_genes_give_their_five_prime_ends_and_need_a_strand(tmp_path):
    genes = [("chr1", 5_000, 9_000, "a", 0, "+"), ("chr1", 15_000, 19_901, "b", 0, "-")]
    found = ranking_of(prioritize(tmp_path, tss=write_rows(tmp_path / "genes.bed", genes)))
    assert found["tss_distance"][:2].to_list() == [4_999, 99]
    with pytest.raises(InputError, match="has no strand"):
        prioritize(tmp_path, tss=write_rows(tmp_path / "bare.bed", [gene[:3] for gene in genes]))


def test_overlaps_are_those_of_bedtools(tmp_path, bedtools):
    rng = np.random.default_rng(0)
    a, b = (
        pl.DataFrame({"chrom": rng.choice(chroms, 200), "start": rng.integers(3000, size=200)}).with_columns(
            end=pl.col("start") + rng.geometric(0.1, 200)
        )
        for chroms in (["x", "y", "z"], ["x", "y"])
    )
    paths = write_rows(tmp_path / "a.bed", a), write_rows(tmp_path / "b.bed", b)
    counts = subprocess.check_output([bedtools, "intersect", "-c", "-a", paths[0], "-b", paths[1]], text=True)
    assert rows_overlapping(a, b).tolist() == [line.split()[-1] != "0" for line in counts.splitlines()]


def test_the_outcome_is_never_taken_for_the_score(tmp_path):
    ones = [{"yes": 1, "no": 0}.get(label) for label in LABELS]
    measured = [None if one is None else 1.5 + 9 * one for one in ones]
    for columns in ({"qPCR": ones}, {"qPCR": LABELS, "qPCR fold": measured}):
        summary = prioritize(tmp_path, sheet(tmp_path, **columns)).summary
        assert summary["beats_score"] is None and "score" not in summary["features"]
    result = prioritize(tmp_path, sheet(tmp_path, qPCR=ones, ddCt=measured, fold=FOLDS))
    assert "The column 'fold' was taken for the enrichment score." in result.report["notes"]
    with pytest.raises(InputError, match="cannot rank untested regions"):
        prioritize(tmp_path, tmp_path / "peaks.csv", score="ddCt")


def test_overlapping_peaks_with_one_label_count_once_and_are_held_out_together(tmp_path):
    once = ranking_of(prioritize(tmp_path))
    twice = prioritize(tmp_path, sheet(tmp_path, PLACES * 2, fold=FOLDS * 2, qPCR=LABELS * 2))
    assert (twice.summary["positives"], twice.summary["negatives"], twice.summary["regions"]) == (6, 6, 40)
    assert ranking_of(twice)["probability"].to_list() == np.repeat(once["probability"], 2).tolist()


def test_a_peak_with_several_summits_is_known_by_its_highest(tmp_path):
    once = prioritize(tmp_path)
    summits = sheet(tmp_path, PLACES * 2, fold=[min(FOLDS) / 2] * COUNT + FOLDS, qPCR=LABELS * 2)
    assert prioritize(tmp_path, summits).summary["score_auc"] == pytest.approx(once.summary["score_auc"])
    assert once.summary["score_auc"] > 0.5


def test_a_candidate_in_both_sets_is_untested_unless_one_lists_it_exactly(tmp_path):
    inside = [(chrom, start + 5, start + 9) for chrom, start, _ in PLACES]
    validated = write_rows(tmp_path / "v.bed", [*PLACES[:6], inside[12]])
    refuted = write_rows(tmp_path / "r.bed", [inside[0], *inside[6:13]])
    found = ranking_of(prioritize(tmp_path, validated=validated, refuted=refuted))
    assert found["tested"].to_list() == ["positive"] * 6 + ["negative"] * 6 + ["untested"] * 8


@pytest.mark.parametrize(("count", "positives"), [(10, 3), (60, 30), (2_000, 3), (120, 60)])
def test_the_fewest_labels_a_rare_class_and_classes_on_separate_chromosomes_are_ranked(tmp_path, count, positives):
    places = [("chr1" if row < positives else "chr2", 1000 * row, 1000 * row + 200 + row % 9) for row in range(count)]
    result = prioritize(tmp_path, sheet(tmp_path, places, qPCR=[row < positives for row in range(count)]))
    probability = ranking_of(result)["probability"]
    assert probability.count() == count and probability.is_between(0, 1, "none").all()
    assert probability.mean() == pytest.approx(positives / count, abs=0.15)
    assert any("too rare" in note for note in result.report["notes"]) == (count == 2_000)


def test_masks_and_chromosomes_choose_the_candidates(tmp_path):
    regions = sheet(tmp_path, [*PLACES[:-1], ("chr2", 5, 500)])
    exclude = write_rows(tmp_path / "out.bed", [PLACES[15], ("chr1", PLACES[16][1], PLACES[16][1] + 5)])
    found = ranking_of(prioritize(tmp_path, regions, chromosomes=["chr1"], exclude=exclude))
    assert found.select("chrom", "start", "end").rows() == PLACES[:15] + PLACES[16:-1]


@pytest.mark.parametrize(
    ("labels", "more", "message"),
    [
        (["yes"] * 12 + [""] * 8, {}, "one class only: all 12 labels are positive"),
        (["yes", "no"] * 4 + [""] * 12, {}, "too few labels: 4 positive and 4 negative"),
        (["yes"] * 18 + ["no"] * 2, {}, "too few labels: 18 positive and 2 negative"),
        ([""] * 20, {}, "No candidate has a label in the column 'qPCR'"),
        ([*LABELS[:-1], "maybe"], {}, "unknown label 'maybe', first at chr1:200,001-200,940"),
        ([*LABELS[:-1], "-"], {}, "unknown label '-'"),
        (LABELS, {"label": "PCR"}, "has no column 'PCR'"),
        (LABELS, {"score": "qPCR"}, "repeats the labels"),
        (LABELS, {"label": None}, "There are no labels"),
        (LABELS, {"permutations": 10**9}, "permutations"),
    ],
)
def test_bad_labels_are_named(tmp_path, labels, more, message):
    with pytest.raises(InputError, match=message):
        prioritize(tmp_path, sheet(tmp_path, fold=FOLDS, qPCR=labels), **more)


def test_bad_region_sets_are_named(tmp_path):
    some, away = write_rows(tmp_path / "some.bed", PLACES[:6]), write_rows(tmp_path / "away.bed", [("chr1", 1, 90)])
    for more, message in [
        ({"validated": away, "refuted": some}, "validated: no region of away overlaps a candidate"),
        ({"validated": some, "refuted": away}, "refuted: no region of away overlaps a candidate"),
        ({"validated": some, "refuted": some}, "overlaps both"),
        ({"validated": some}, "refuted: both classes are needed"),
        ({"validated": some, "refuted": "rest", "features": [some]}, "would predict itself"),
        ({"refuted": "rest", "label": "qPCR"}, "one way"),
    ]:
        with pytest.raises(InputError, match=message):
            prioritize(tmp_path, **more)


def test_several_possible_scores_are_not_guessed_at(tmp_path):
    regions = sheet(tmp_path, fold=FOLDS, reads=list(range(COUNT)), qPCR=LABELS)
    with pytest.raises(InputError, match=r"several columns of numbers \(fold, reads\)"):
        prioritize(tmp_path, regions)
    assert prioritize(tmp_path, regions, score="4", columns=["reads"]).summary["features"][-1] == "reads"


def test_the_users_columns_stay_as_written_and_stay_text(tmp_path):
    columns = {"rank": list(range(COUNT)), "code": ["007"] * COUNT, "<script>": ["=1+1"] * COUNT, "a.*$": FOLDS}
    regions = sheet(tmp_path, **columns, length=FOLDS[::-1], qPCR=LABELS)
    result = prioritize(tmp_path, regions, score="a.*$", columns=["length", "rank"])
    found = ranking_of(result)
    assert sorted(found["rank"]) == list(range(1, COUNT + 1))
    assert found.select("rank (2)", "code", "<script>", "length").row(0) == ("0", "007", "=1+1", str(FOLDS[-1]))
    assert found["length (2)"][0] == 237
    assert not any("<script>" in page for page in pages_of(result).values())
    table = next(section for section in page_of(result, {}).sections if section.title == "Ranking")
    assert table.rows.select("rank (2)", "code").collect_schema().dtypes() == [pl.Int64, pl.String]


def test_a_share_link_shows_no_candidate_score_or_label(tmp_path):
    regions = sheet(tmp_path, fold=[4321.5 + fold for fold in FOLDS], note=["secret"] * COUNT, qPCR=LABELS)
    result = prioritize(tmp_path, regions)
    shared = Stored(result.folder, result.open_reference, reveal=False)
    pages = pages_of(shared)
    pages |= {view: page_html(shared, page_of(shared, {"view": view}), {}) for view in ("ranking", "tree", "scatter")}
    assert "Held-out performance" in pages["?"]
    for text in [*pages.values(), json.dumps(result.summary)]:
        assert not re.findall(r"chr1:|secret|>positive<|>untested<|\b4,?3[23]\d\b", text)
    assert set(shared.offered("tables")) == {"evaluation", "importance", "subsets"} and not shared.offered("files")


def test_a_failed_assay_does_not_make_the_outcome_a_score(tmp_path):
    places = [("chr1", 10_000 * row, 10_000 * row + 200) for row in range(1, 61)]
    labels = ["yes", "no"] * 10 + [""] * 40
    measured = [9.5, 1.5] * 10 + [2.5] + [None] * 39
    assert "score" not in prioritize(tmp_path, sheet(tmp_path, places, qPCR=labels, ddCt=measured)).summary["features"]


@pytest.mark.parametrize(("others", "labelled"), [(10, 110), (100, 100)])
def test_the_rest_is_not_refuted_on_a_chromosome_that_nobody_examined(tmp_path, others, labelled):
    places = [("chr1" if row < 100 else "chr2", 10_000 * row, 10_000 * row + 200) for row in range(100 + others)]
    candidates, known = write_rows(tmp_path / "a.bed", places), write_rows(tmp_path / "b.bed", places[:100:3])
    ranking = ranking_of(prioritize(tmp_path, candidates, validated=known, refuted="rest"))
    assert (ranking["tested"] != "untested").sum() == labelled
