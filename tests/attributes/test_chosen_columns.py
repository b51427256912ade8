"""A chosen column is read as what it is, whatever the format's own value would have been."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import epigraph
from analysis.engine.sources import Paths
from attributes.options import ReadOptions
from attributes.read import read
from tests.support.running import analyse

ROWS = range(1, 201)
MACS = "chr start end length abs_summit pileup -log10(pvalue) fold_enrichment -log10(qvalue) name"
DIFFBIND = "seqnames start end width strand Conc Fold p.value FDR"
HOMER = "PeakID Chr Start End Strand Peak_Score"
COUNTED = {
    "featureCounts": ("Geneid Chr Start End Strand Length a b", "p{n} chr1 {first} {end} . 300"),
    "multicov": ("", "chr1 {start} {end}"),
    "multicov with names": ("", "chr1 {start} {end} p{n}"),
    "multicov of BED6": ("", "chr1 {start} {end} p{n} {n} +"),
    "multicov of broadPeak": ("", "chr1 {start} {end} p{n} {n} . {n}.5 3.5 2.5"),
    "multicov of narrowPeak": ("", "chr1 {start} {end} p{n} {n} . {n}.5 3.5 2.5 150"),
    "annotatePeaks": (f"{HOMER} a_Tag_Count_in_given_bp b_Tag_Count_in_given_bp", "p{n} chr1 {first} {end} + {n}.5"),
}


@pytest.fixture
def table(tmp_path):
    def saved(header, row, *columns, separator="\t"):
        lines = [header] if header else []
        for n, *more in zip(ROWS, *columns, strict=True):
            cells = row.format(n=n, start=5000 * n, first=5000 * n + 1, end=5000 * n + 300)
            lines.append(" ".join([cells, *map(str, more)]))
        (path := tmp_path / "a.txt").write_text("\n".join(lines).replace(" ", separator) + "\n")
        return path

    return saved


@pytest.mark.parametrize("layout", COUNTED)
def test_samples_counts_do_not_correlate_for_sharing_their_rows(layout, table):
    a, b = np.random.default_rng(0).poisson(20, (2, len(ROWS)))
    path, before = table(*COUNTED[layout], a, b), len(COUNTED[layout][1].split())
    tracks = [epigraph.read(path, column=str(before + number)) for number in (1, 2)]
    if layout != "multicov with names":  # which may be a score and a summit
        assert {(track.facts["type"], track.facts["gaps"]) for track in tracks} == {("counts", "missing")}
    assert epigraph.correlate(tracks=tracks, windows="no").summary["r"] == pytest.approx(np.corrcoef(a, b)[0, 1])


@pytest.mark.parametrize("samples", range(2, 8))
@pytest.mark.parametrize("layout", [name for name in COUNTED if name != "annotatePeaks"])
def test_a_star_takes_every_sample_and_nothing_else(layout, samples, table):
    counts = np.random.default_rng(0).poisson(np.arange(1, samples + 1) * 20, (len(ROWS), samples)).T
    header, row = COUNTED[layout]
    path = table(header and " ".join([header, *"cdefg"[: samples - 2]]), row, *counts)
    found = read(path, ReadOptions(column="*"))
    assert [track.track.values.tolist() for track in found] == counts.tolist()
    assert {(track.type, track.gaps) for track in found} == {("counts", "missing")}


def test_means_that_were_mapped_to_peaks_do_not_correlate_for_sharing_their_rows(table):
    a, b = np.random.default_rng(0).uniform(1, 99, (2, len(ROWS)))
    path = table(*COUNTED["multicov of narrowPeak"], a, b)
    for gaps, r in (("", np.corrcoef(a, b)[0, 1]), (",gaps=missing", np.corrcoef(a, b)[0, 1]), (",gaps=zero", 0.75)):
        result = epigraph.correlate(tracks=[f"{path}::column={number}{gaps}" for number in (11, 12)], windows="no")
        assert result.summary["r"] == pytest.approx(r, abs=0.05 if "zero" in gaps else 1e-9)
        assert ("jaccard" in result.summary) == ("zero" in gaps) != any("same rows" in note for note in result.notes)


def test_a_results_pages_take_such_tracks_as_the_analysis_did(table, tmp_path):
    path = table(*COUNTED["multicov of narrowPeak"], *np.random.default_rng(0).uniform(1, 99, (2, len(ROWS))))
    result = analyse(tmp_path, "correlate", tracks=[f"{path}::column={number},name={number}" for number in (11, 12)])
    reopened = replace(result, open_reference=lambda reference: Paths().attribute(reference, None))
    assert reopened.open_input("11").gaps == "missing"


def test_one_filtered_row_does_not_make_peaks_of_them_again():
    starts, rng = np.arange(1000) * 5000, np.random.default_rng(0)
    rows = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 300, "name": "p"})
    a, b = (rows.with_columns(score=rng.uniform(1, 99, 1000)) for _ in "ab")
    assert abs(epigraph.correlate(tracks={"a": a, "b": b[1:]}, windows="no").summary["r"]) < 0.1
    assert epigraph.correlate(tracks={"a": a, "b": b[::2]}, windows="no").summary["r"] > 0.4


def test_a_callers_other_scores_are_still_peaks(table):
    macs = table(MACS, "chr1 {first} {end} 300 {end} {n} 5.5 {n}.5 3.3 p{n}")
    assert epigraph.read(macs, column="pileup").facts["gaps"] == "zero"
    assert epigraph.read(table(*COUNTED["multicov of narrowPeak"], ROWS, ROWS), column="5").facts["gaps"] == "zero"
    assert epigraph.read(table("", "chr1 {start} {end} p{n} {n} 150"), column="5").facts["gaps"] == "zero"


@pytest.mark.parametrize("header", ["", "chrom start end a b"])
def test_the_columns_of_unionbedg_are_coverage(header, table):
    edges = np.cumsum(np.random.default_rng(0).integers(1, 99, len(ROWS) + 1))
    assert (
        epigraph.read(table(header, "chr1", edges[:-1], edges[1:], ROWS, ROWS), column="4").facts["type"] == "coverage"
    )


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (HOMER, "p{n} chr1 {first} {end} + {n}.5"),
        ("chrom start end signalValue", "chr1 {start} {end} {n}.5"),
        ("chrom start end state", "chr1 {start} {end} Enh"),
    ],
)
def test_fold_changes_beside_another_measurement_keep_their_values(header, row, table):
    changes = [-n / 4 for n in ROWS]
    track = epigraph.read(table(f"{header} log2FC", row, changes), column="log2FC")
    assert track.facts["gaps"] == "missing" and track.to_polars()["value"].to_list() == changes


@pytest.mark.parametrize("gene", ["#N/A", '"#N/A"', "#REF!", "#NV", "#BEZUG!"])
@pytest.mark.parametrize("separator", ["\t", ","])
def test_a_failed_lookup_is_no_comment(gene, separator, table):
    genes = [gene if n % 3 else f"G{n}" for n in ROWS]
    starts = [5000 * n for n in ROWS]
    path = table("gene chr start end", "", genes, ["chr1"] * len(genes), starts, np.add(starts, 9), separator=separator)
    path.write_text(path.read_text().replace(f"\n{separator}", "\n") + '# a "comment\n')
    assert epigraph.read(path).to_polars()["start"].to_list() == starts


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (MACS, "chr1 {first} {end} 300 {end} 9 5.5 {n}.5 3.3 p{n}"),
        (DIFFBIND, "chr1 {first} {end} 300 * 5.5 {n}.5 0.01 0.02"),
        (HOMER, "p{n} chr1 {first} {end} + {n}.5"),
    ],
)
def test_a_tracks_own_frame_stays_in_place(header, row, table):
    frame = epigraph.read(table(header, row)).to_polars()
    assert frame["start"][0] == 5000 and epigraph.read(frame).to_polars()[:, :3].equals(frame[:, :3])


def test_the_options_for_places_decide_which_column_is_left_for_the_value(table):
    sites = epigraph.read(table("ctg site beta", "chr1 {first} 0.{n}"), chrom_column="ctg", start_column="site")
    assert sites.to_polars().row(0)[:4] == ("chr1", 5000, 5001, 0.1)
    path = table("id lfc ctg from to", "g{n} -0.{n} chr1 {start} {end}")
    regions = epigraph.read(path, chrom_column="ctg", start_column="from", end_column="to")
    assert regions.to_polars().row(0)[:4] == ("chr1", 5000, 5300, -0.1)
