"""Groups, covariates, subjects and sheets; and the designs that must be refused."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from analysis.engine.sources import Paths
from attributes.build import from_frame
from attributes.errors import InputError
from tests.support import experiments
from tests.support.experiments import count_tracks, counts, coverage, peak_rows, power_and_false_share
from tests.support.pairs import rows_of


def outcome(result, effects):
    return power_and_false_share(result.table("tested").collect()["q"].to_numpy() <= 0.05, effects)


def test_swapping_the_groups_turns_only_the_sign(compare, rng):
    tracks = count_tracks(counts(rng, sites=1000)[0])
    one, other = (compare(tracks, groups=list(groups)).table("regions").collect() for groups in ("AB", "BA"))
    assert one.height > 50 and one["start", "higher"].sort("start").equals(other["start", "higher"].sort("start"))
    np.testing.assert_allclose(one.sort("start")["effect"], -other.sort("start")["effect"], atol=1e-3)
    assert ((one["effect"] > 0) == (one["higher"] == "A")).all()
    np.testing.assert_allclose(one["effect"], np.log2(one["mean_first"] / one["mean_second"]), atol=0.5)


@pytest.mark.parametrize("option", [{"covariates": ["donor"]}, {"subject": "donor"}])
def test_pairing_takes_out_what_differs_between_donors(compare, rng, option):
    values, effects = counts(rng, sites=2000, level=6, dispersion="constant")
    values = rng.poisson(values * np.tile(rng.lognormal(0, 0.8, (2000, 3)), 2))
    tracks = count_tracks(values, donor=[1, 2, 3] * 2)
    power, false = outcome(compare(tracks, **option), effects)
    assert power > 0.8 and false < 0.1 and outcome(compare(tracks), effects)[0] < 0.3


def test_a_measured_covariate_is_a_slope(compare, rng):
    values, effects = counts(rng, 4, 2000, 6, "constant")
    ages = np.array([21, 35, 48, 70, 30, 52, 61, 77])
    values = rng.poisson(values * np.exp(rng.normal(0, 0.03, (2000, 1)) * (ages - 50)))
    result = compare(count_tracks(values, age=ages), covariates=["age"])
    assert outcome(result, effects)[0] > 0.8 and "age (as a number)" in result.report["methods"]


def test_repeats_of_one_subject_are_no_replicates(compare, rng):
    values, effects = counts(rng, sites=3000, repeats=3)
    tracks = count_tracks(values, mouse=np.repeat(list("abcdef"), 3))
    pooled = compare(tracks, subject="mouse")
    assert pooled.summary["replicates"] == [3, 3] and outcome(pooled, effects)[1] < 0.1
    assert outcome(compare(tracks), effects)[1] > 0.3


@pytest.mark.parametrize("each", [1, 3])
def test_the_lanes_of_one_library_are_no_replicates(compare, rng, each):
    tracks = count_tracks(counts(rng, each, sites=3000, repeats=2)[0])
    libraries = [f"{track.name[0]}_S{number // 2}" for number, track in enumerate(tracks)]
    lanes = [
        replace(track, name=f"{library}_L00{number % 2 + 1}_R1", fields={"library": library})
        for number, (track, library) in enumerate(zip(tracks, libraries, strict=True))
    ]
    found, told = compare(lanes), compare(lanes, subject="library")
    assert found.table("tested").collect().equals(told.table("tested").collect())
    assert f"lanes of each library were pooled, which left {each} and {each}" in found.report["headline"]


def test_patients_that_are_named_like_lanes_stay_apart(compare, rng):
    tracks = count_tracks(counts(rng, sites=500)[0])
    patients = [replace(track, name=f"{track.name[0]}_L00{number}") for number, track in enumerate(tracks, 1)]
    assert compare(patients).summary["replicates"] == [3, 3]


def test_a_count_table_and_its_sheet_on_the_command_line(cli, tmp_path, rng, compare):
    values, _ = counts(rng, sites=500)
    names = ["7", "2", "wt 3", "bam/KO_1.bam", "k,2", "ko3"]
    table = peak_rows(500).with_columns(pl.Series(name, column) for name, column in zip(names, values.T, strict=True))
    table[:, [0, 1, 2, 8, 3, 5, 4, 7, 6]].with_columns(gc=0.5).write_csv(tmp_path / "counts.tsv", separator="\t")
    sheet = pl.DataFrame({"sample": [*names[:3], "ko_1", *names[4:]], "Condition": ["A"] * 3 + ["B"] * 3})
    sheet.write_csv(tmp_path / "samples.csv")
    command = ["compare", "--counts", tmp_path / "counts.tsv", "--samples", tmp_path / "samples.csv"]
    cli(*command, "--contrast", "condition", "a", "b", "--out", tmp_path / "out")
    tested = pl.read_csv(tmp_path / "out" / "tested.tsv", separator="\t")
    np.testing.assert_allclose(tested["p"], compare(count_tracks(values)).table("tested").collect()["p"])
    sheet.with_columns(pl.col("sample").replace("2", "4")).write_csv(tmp_path / "samples.csv")
    assert "the sample '4' is not in counts.tsv" in cli(*command, "--out", tmp_path / "out", fails=True)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"groups": ["A"] * 6}, "only one group"),
        ({"groups": list("AABBCC")}, "3 groups"),
        ({"groups": list("AAB")}, "3 names for 6 tracks"),
        ({"groups": ["A", "C"]}, "B1, B2, B3 do not say"),
        ({"groups": None}, "Say which two groups"),
        ({"groups": None, "contrast": ["lab", "x", "z"]}, "no sample has the lab 'z'"),
        ({"groups": None, "contrast": ["lab", "x", "X"]}, "only one group"),
        ({"covariates": ["lab"]}, "lab is confounded with the groups"),
        ({"covariates": ["day", "line"]}, "line is confounded"),
        ({"covariates": ["sex"]}, "no column 'sex'. They have day, lab, line"),
        ({"normalise": "spike-in"}, "no column spike_in"),
        ({"bin_size": 100}, "its own rows"),
    ],
)
def test_a_bad_design_is_refused_by_its_cause(compare, rng, params, message):
    tracks = count_tracks(counts(rng, sites=200)[0], lab="xxxyyy", day="112122", line="aabccd")
    with pytest.raises(InputError, match=message):
        compare(tracks, **params)


def test_unfit_samples_are_refused_by_name(compare, rng):
    values, _ = counts(rng, sites=200)
    tracks = count_tracks(values)
    methylome = experiments.methylomes(rng, np.arange(1, 500) * 40, [10, 10])[0][1]
    unfit = {
        "B3 is empty": count_tracks(values * [1, 1, 1, 1, 1, 0])[-1],
        "B2 and B3 hold the same data": replace(tracks[-2], name="B3"),
        "mixed types.*B3 is methylation": replace(methylome, name="B3"),
        "B3 holds regions": from_frame("B3", peak_rows(50), None),
        "counted in different regions": count_tracks(values[:150])[-1],
    }
    for message, last in unfit.items():
        with pytest.raises(InputError, match=message):
            compare([*tracks[:-1], last])
    with pytest.raises(InputError, match="several marks"):
        compare(count_tracks(values, mark=["CTCF", "H3K27ac"] * 3))


def test_two_names_find_their_tracks_in_any_order(compare, rng):
    tracks = count_tracks(counts(rng, sites=200)[0])
    names = ["MCF7r_1", "MCF7r_2", "MCF7r_3", "MCF7_1", "MCF7_2", "MCF7_3"]
    renamed = [replace(track, name=name) for track, name in zip(tracks, names, strict=True)]
    samples = compare(renamed[::-1], groups=["MCF7r", "MCF7"]).table("samples").collect()
    assert samples["group"].to_list() == [name[:-2] for name in samples["sample"]]
    assert compare([tracks[3], tracks[0]]).table("samples").collect()["sample"].to_list() == ["A1", "B1"]
    assert "B1, A3 would be of the other group" in compare(tracks, groups=list("AABABB")).summary["warnings"][-1]


def test_overlapping_and_normalised_rows_keep_their_own_counts(compare, rng, tmp_path):
    values, _ = counts(rng, sites=300)
    rows = peak_rows(300).with_columns(end=pl.when(start=1_000).then(4_200).otherwise("end"))
    table = rows.hstack(pl.DataFrame(values, experiments.sample_names(6)))
    expected = compare(count_tracks(values)).table("tested").collect()

    def tested(table, options):
        table.write_csv(tmp_path / "table.csv")
        return compare([f"{tmp_path / 'table.csv'}::column=*,{options}"]).table("tested").collect()

    np.testing.assert_allclose(tested(table, "type=counts")["p"], expected["p"])
    per_million = tested(table.with_columns(pl.col("^[AB].$") / pl.col("^[AB].$").sum() * 1e6), "type=coverage")
    assert per_million[:, :3].equals(rows) and np.corrcoef(per_million["effect"], expected["effect"])[0, 1] > 0.99
    with pytest.raises(InputError, match="chr1:1,001-4,200 is in several rows"):
        tested(pl.concat([table, table[0].with_columns(pl.col("A1") + 1)]), "type=counts")


def test_rows_that_cannot_be_tested_are_counted(compare, rng):
    values = counts(rng, sites=200, level=6)[0].astype(float)
    values[:3], values[10, 2] = 0, np.nan
    assert any(note.startswith("4 of 200 regions were not") for note in compare(count_tracks(values)).report["notes"])


@pytest.mark.parametrize(
    ("groups", "other"), [(["day1", "day2"], "day14"), (["0h", "2h"], "12h"), (["0h", "5h"], "0.5h")]
)
def test_a_group_is_not_read_into_a_longer_number(compare, rng, groups, other):
    names = [f"{name}_{letter}" for name in (*groups, other) for letter in "ab"]
    tracks = [replace(one, name=name) for one, name in zip(count_tracks(counts(rng, sites=200)[0]), names, strict=True)]
    with pytest.raises(InputError, match=f"{other}_a.* do not say which"):
        compare(tracks, groups=groups)
    assert compare(tracks[:4], groups=groups).summary["samples"] == [2, 2]


def test_subjects_pair_in_any_letter_case(compare, rng):
    tracks = count_tracks(counts(rng, sites=200)[0], mouse=["M1", "M2", "M3", "m1", "m2", "m3"])
    assert "mouse (pairing)" in compare(tracks, subject="mouse").report["methods"]


def test_the_peaks_of_a_third_condition_are_left_out_with_it(compare, rng):
    tracks = coverage(rng, [1] * 6)[0]
    tracks = [replace(one, fields={"condition": group}) for one, group in zip(tracks, "AABBCC", strict=True)]
    places = rows_of(np.full(300, 1000)).gather_every(3)
    peaks = [
        replace(from_frame(f"peaks of {group}", rows, None), fields={"condition": group})
        for group, rows in zip("ABC", (places[:30], places[20:50], places[50:]), strict=True)
    ]
    assert compare(tracks, groups=None, contrast=["condition", "A", "B"], peaks=peaks).summary["tested"] == 50


def test_a_dot_between_words_does_not_hide_two_tracks_groups(compare, rng):
    early, late = count_tracks(counts(rng, 1, sites=200)[0])
    tracks = [replace(early, name="H3K4me3.0h"), replace(late, name="H3K4me3.24h")]
    samples = compare(tracks, groups=["24h", "0h"]).table("samples").collect()
    assert dict(samples["sample", "group"].rows()) == {"H3K4me3.0h": "0h", "H3K4me3.24h": "24h"}


@pytest.mark.parametrize("third", ["A_rescue", "A_100", "A_10"])
def test_a_third_condition_is_not_pooled_by_its_name(compare, rng, third):
    tracks = count_tracks(counts(rng, sites=200)[0], condition=["A", "A", third, "B", "B", "B"])
    with pytest.raises(InputError, match=f"neither A nor B, but {third}"):
        compare(tracks)


def test_unknown_subjects_are_not_one_subject(compare, rng):
    with pytest.raises(InputError, match="no donor for A2, A3"):
        compare(count_tracks(counts(rng, sites=200)[0], donor=list("x--yzw")), subject="donor")


def test_a_covariates_numbers_may_be_written_in_any_way(compare, rng):
    values, quality = counts(rng, sites=300)[0], [7.5, 8.5, 7.5, 9.1, 8.5, 6.8]

    def tested(texts):
        return compare(count_tracks(values, rin=texts), covariates=["rin"]).table("tested").collect()

    plain = tested(quality)
    assert tested([str(one).replace(".", ",") for one in quality]).equals(plain)
    assert tested([f"{one:.2E}" for one in quality]).equals(plain)
    with pytest.raises(InputError, match="rin holds numbers, and also 'low'"):
        tested([*quality[:5], "low"])


def test_regions_of_groups_that_are_numbers_are_all_read_back(compare, rng):
    result = compare(count_tracks(counts(rng, sites=1000)[0]), groups=list("111000"))
    regions = Paths().attribute(str(result.file("regions.bed")), None)
    assert regions.regions().height == result.summary["regions"] > max(result.summary["higher"])


def test_an_age_does_not_recur_by_being_in_two_lanes(compare, rng):
    tracks = count_tracks(counts(rng, sites=300, repeats=2)[0], age=np.repeat([21, 35, 48, 30, 52, 61], 2))
    lanes = [replace(one, name=f"{one.name[0]}_S{at // 2}_L00{at % 2 + 1}") for at, one in enumerate(tracks)]
    assert "age (as a number)" in compare(lanes, covariates=["age"]).report["methods"]


def test_numbered_samples_are_no_third_condition(compare, rng):
    tracks = count_tracks(counts(rng, 2, sites=200)[0], tube=["A", "A_2", "B", "B_2"])
    assert compare(tracks).summary["samples"] == [2, 2]
