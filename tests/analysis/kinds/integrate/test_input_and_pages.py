"""Inputs that do not fit together, untidy ones that do, and what the pages show."""

import numpy as np
import polars as pl
import pytest

from analysis.kinds.integrate.stretch_views import pooled
from analysis.methods.segmentations import cohort
from analysis.pages.render import keyed, page_of
from analysis.plots.states import distinctive
from attributes.errors import InputError
from tests.support.running import analyse, pages_of, write_rows


def tiled(path, labels, chroms=("chr1",), last=None):
    rows = [[chrom, 200 * i, 200 * (i + 1), label] for chrom in chroms for i, label in enumerate(labels)]
    rows[-1][2] = last or rows[-1][2]
    return write_rows(path, rows)


def numbered(count):
    return [f"E{number}" for number in range(1, count + 1)]


def integrate(folder, *samples, **more):
    paths = [tiled(folder / f"s{i}.bed", labels) for i, labels in enumerate(samples)]
    return analyse(folder, "integrate", segmentations=paths, **more)


@pytest.mark.parametrize(
    ("a", "b", "named"),
    [
        (["1_TssA", "2_TssAFlnk"], ["1_TssA", "2_PromU"], "only s0 has 2_TssAFlnk; only s1 has 2_PromU"),
        (["1_TssA", "15_Quies"], ["1_TssA", "18_Quies"], "only s0 has 15_Quies; only s1 has 18_Quies"),
        (["E1", "E2"], ["3_Tx", "4_Enh"], "only s0 has E1, E2; only s1 has 3_Tx, 4_Enh"),
        (["on", "off"], ["open", "shut"], "only s0 has off, on; only s1 has open, shut"),
        (["Tx", "Enh"] * 40, ["Tx", "EnhA1"] * 40, "only s0 has Enh; only s1 has EnhA1"),
        (numbered(15) * 20, numbered(18) * 20, "only s1 has E16, E17, E18"),
    ],
)
def test_different_models_are_refused_with_the_labels_that_differ(tmp_path, a, b, named):
    with pytest.raises(InputError, match=f"different state models.*{named}"):
        integrate(tmp_path, a, b)
    assert set(integrate(tmp_path, a, b, trust_labels=True).summary["states"]) == {*a, *b}


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (numbered(15) * 20, [*numbered(15) * 20, "E16"]),
        (["E1", "E2", "E4"] * 50, numbered(4) * 50),
        (["1_TssA"], ["15_Quies"]),
        (["Tx", "Quies"] * 50, ["Tx", "Enh", "Quies"] * 50),
    ],
)
def test_a_sample_may_lack_a_state(tmp_path, a, b):
    assert any("states occur in s0" in note for note in integrate(tmp_path, a, b).report["notes"])


def test_real_models_are_told_apart(tmp_path, data):
    paths = [next((data / folder).glob("E0*.gz")) for folder in ("roadmap-18state-hg19-chr22", "roadmap-25state-hg19")]
    with pytest.raises(InputError, match=r"different state models.*E1, E2.*1_TssA"):
        analyse(tmp_path, "integrate", segmentations=paths)


def test_assemblies_are_told_by_where_chromosomes_end(tmp_path):
    hg19, hg38 = (tiled(tmp_path / f"{i}.bed", numbered(3), last=n) for i, n in enumerate((249_250_600, 248_956_400)))
    with pytest.raises(InputError, match=r"different assemblies.*as hg38 does.*as hg19 does"):
        analyse(tmp_path, "integrate", segmentations=[hg19, hg38])
    with pytest.raises(InputError, match=r"as hg38 does, but the genome is hg19"):
        analyse(tmp_path, "integrate", segmentations=[hg38, hg38], genome="hg19")


def test_what_cannot_be_integrated_is_refused(tmp_path):
    one, elsewhere = tiled(tmp_path / "a.bed", numbered(3)), tiled(tmp_path / "b.bed", numbered(3), ["chr2"])
    everything = write_rows(tmp_path / "all.bed", [("chr1", 0, 600)])
    for message, paths, more in (
        ("from 2 to", [one], {}),
        ("cover the same place", [one, elsewhere], {}),
        ("only 2 samples", [one, one], {"min_count": 3}),
        ("No sample has a state", [one, one], {"exclude": everything}),
        ("larger bin_size", [one, one], {"genome": "hg19", "bin_size": 1}),
    ):
        with pytest.raises(InputError, match=message):
            analyse(tmp_path, "integrate", segmentations=paths, **more)


def test_a_missing_chromosome_and_segments_off_the_grid_are_reported(tmp_path):
    male = tiled(tmp_path / "male.bed", ["E1", "E2"], ["chr1", "chrY"])
    female = write_rows(tmp_path / "female.bed", [("chr1", 0, 90, "E1"), ("chr1", 90, 400, "E2")])
    result = analyse(tmp_path, "integrate", segmentations=[male, female])
    units = result.table("units").select("E1", "E2", "samples", "dominant").collect()
    assert units.rows() == [(1, 1, 2, "Tie"), (0, 2, 2, "E2"), (1, 0, 1, "E1"), (0, 1, 1, "E2")]
    notes = " ".join(result.report["notes"])
    assert "chrY: no data in 1 of the 2 samples (female)" in notes and "2 segments in female" in notes
    assert result.summary["unanimous_units"] == 1


def test_one_file_per_chromosome_makes_one_sample(tmp_path):
    paths = []
    for sample, states in (("liver", "1\n1\n2\n"), ("lung", "1\n2\n2\n")):
        for chrom in ("chr2", "chr1"):
            paths.append(tmp_path / f"{sample}_{chrom}_statebyline.txt")
            paths[-1].write_text(f"{sample}\t{chrom}\nMaxState E\n{states}")
    result = analyse(tmp_path, "integrate", segmentations=paths)
    assert result.table("similarity").select("a", "b", "units", "agreement").collect().rows() == [
        ("liver", "lung", 6, pytest.approx(2 / 3))
    ]
    assert keyed(page_of(result, {"locus": "chr2"}))["each_sample"].data[0]["z"].tolist() == [[1, 1, 2], [1, 2, 2]]


@pytest.mark.parametrize(
    "labels", [["start", "state_start", "^.*$", "*", "<script>", "=1+1", "entropy"], [3, 7], ["E1"]]
)
def test_odd_labels_break_no_page(tmp_path, labels):
    result = integrate(tmp_path, labels * 3, labels[::-1] * 3)
    counts = result.table("units").select(pl.nth(range(3, 3 + len(labels)))).collect()
    assert counts.to_numpy().sum(axis=0).tolist() == [6] * len(labels)
    assert not any("<script>" in page for page in pages_of(result, 1).values())


def test_the_stacked_plot_pools_units_and_cells_alike(tmp_path, monkeypatch):
    monkeypatch.setattr(cohort, "CELLS", 500)
    rng = np.random.default_rng(0)
    result = integrate(tmp_path, *(rng.choice(["1_TssA", "7_Enh", "15_Quies"], 2001) for _ in range(3)))
    units = result.table("units").collect()
    for start, end in ((0, 400_200), (1_234, 399_000), (50_050, 51_000)):
        edges, counts = pooled(result, "chr1", start, end)
        expected = [np.histogram(units["start"], edges - 0.5, weights=units[s])[0] for s in result.summary["states"]]
        assert edges[0] <= start and edges[-1] >= end
        np.testing.assert_array_equal(counts, expected)
    traces = keyed(page_of(result, {"locus": "chr1"}))["states_stacked"].data
    assert [trace["marker"]["color"] for trace in traces] == ["#ff0000", "#ffff00", "#ffffff"]
    traces = keyed(page_of(result, {"locus": "chr1:1-200", "stack": "epilogos"}))["states_stacked"].data
    assert sum(trace["y"].sum() for trace in traces) == pytest.approx(units["epilogos"][0], abs=1e-3)


def test_a_link_without_values_shows_no_place_s_state(tmp_path):
    result = integrate(tmp_path, ["1_TssA", "7_Enh"], ["1_TssA", "1_TssA"])
    result.reveal = False
    assert result.offered("files") == []
    assert not {"units", "extremes"} & set(result.offered("tables"))
    assert not any("chr1:" in page for page in pages_of(result).values())


def test_long_names_lose_what_they_share():
    assert distinctive(["E003_15_coreMarks_dense", "E116_15_coreMarks_dense"]) == ["E003", "E116"]
    assert distinctive(["a_long_name_of_a_sample", "a_long_name_of_a_sample (2)"])[0] == "a_long_name_of_a_sample"


def test_a_least_count_does_not_hide_where_all_samples_differ(tmp_path):
    paths = [
        write_rows(tmp_path / f"{n}.bed", [("chr1", 0, 4000, "E1"), ("chr1", 4000, 6000, f"E{n + 2}")])
        for n in range(3)
    ]
    result = analyse(tmp_path, "integrate", segmentations=paths, min_count=2, trust_labels=True)
    assert (4000, 6000) in result.table("extremes").collect().select("start", "end").rows()
