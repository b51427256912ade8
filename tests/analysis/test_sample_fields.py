"""correlate and discover take their groups from the tracks' fields."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from analysis.kinds.correlate.groups import misplaced
from analysis.methods.sample_groups import by_groups
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.sample_files import references_in
from tests.support import needs
from tests.support.running import analyse, pages_of, write_rows


def binned(path, values):
    return write_rows(
        path, [("chr1", 200 * index, 200 * index + 200, value) for index, value in enumerate(values)]
    ).name


def sheet_of(folder, header, rows):
    (folder / "sheet.tsv").write_text("\n".join("\t".join(map(str, row)) for row in [header.split(), *rows]))
    return folder / "sheet.tsv"


def replicated(folder, marks):
    rng = np.random.default_rng(0)
    profiles = rng.gamma(2, 2, (2, 2000))
    files = [binned(folder / f"{n}.bedGraph", rng.poisson(profiles[n // 3])) for n in range(6)]
    rows = [(f"s{n}", file, mark, f"SECRET{n % 2}") for n, (file, mark) in enumerate(zip(files, marks, strict=True))]
    return sheet_of(folder, "sample file mark donor", rows)


def test_correlate_takes_a_sheet_and_names_a_swapped_sample(cli, tmp_path):
    said = cli("correlate", "--samples", replicated(tmp_path, "AAABBB"), "--windows", "no", "--out", tmp_path / "a")
    assert said.startswith("Tracks of one mark agree best with each other. Of 6")
    same = pl.read_csv(tmp_path / "a/pairs.tsv", separator="\t").filter(a="s0")["same"]
    assert same.to_list() == ["mark", "mark, donor", None, "donor", None]
    said = cli("correlate", "--samples", replicated(tmp_path, "AABBBB"), "--windows", "no", "--out", tmp_path / "b")
    assert "agree best with each other, except" in said and "s2" in said.partition(". ")[0]


def test_a_swap_between_conditions_is_named_although_the_marks_are_in_order(cli, tmp_path):
    rng, rows = np.random.default_rng(0), []
    for mark in ("A", "B"):
        shared = rng.gamma(2, 4, 2000)
        for condition in ("WT", "KO"):
            rates = shared + rng.gamma(2, 3, 2000)
            for name in (f"{mark}{condition}{n}" for n in range(3)):
                rows.append([name, binned(tmp_path / f"{name}.bedGraph", rng.poisson(rates)), mark, condition])

    def said():
        return cli(
            "correlate", "--samples", sheet_of(tmp_path, "sample file mark condition", rows), "--out", tmp_path / "o"
        )

    assert "not a replicate" not in said()
    rows[2][3], rows[5][3] = "KO", "WT"
    assert "But the closest track to AWT2, AKO2 is not a replicate" in said()


def test_a_noisy_replicate_does_not_make_the_other_one_swapped():
    r = np.full((4, 4), 0.95)
    r[1], r[:, 1] = 0.9, 0.9
    np.fill_diagonal(r, -np.inf)
    assert misplaced(r, {"condition": ["KO", "KO", "WT", "WT"]}) == []


def test_a_link_without_values_shows_no_field(tmp_path):
    tracks = references_in(replicated(tmp_path, "AAABBB"), [], controls=False)
    result = analyse(tmp_path, "correlate", tracks=tracks, windows="no")
    assert "SECRET1" in pages_of(result, 2)["?field=donor"] and "SECRET" in result.report["provenance"]["command"]
    hidden = replace(result, reveal=False)
    assert "SECRET" not in json.dumps([hidden.report, pages_of(hidden, 1)])


def test_discover_pools_replicates_and_calls_against_the_control_as_chromhmm_does(tmp_path):
    rng = np.random.default_rng(1)
    copies = np.where(np.arange(20_000) // 1000 % 5 == 0, 6, 1)
    peaks = np.where(rng.random((2, 20_000)) < 0.02, 12, 1)
    first, second, other, control = rng.poisson(
        [copies * peaks[0], copies * peaks[0], 2 * copies * peaks[1], 3 * copies]
    )
    binned(tmp_path / "input.bedGraph", control)
    rows = [("K_a1", "A", 1, first), ("K_a2", "A", 2, second), ("K_b", "B", 1, other)]
    rows = [
        (name, binned(tmp_path / f"{name}.bedGraph", reads), mark, number, "K562", "input.bedGraph")
        for name, mark, number, reads in rows
    ]
    sheet = sheet_of(tmp_path, "sample file mark replicate tissue control", rows)
    tracks = references_in(sheet, [], controls=True)
    marks = analyse(tmp_path, "discover", tracks=tracks, states=3).table("marks").collect()
    assert marks.select("sample", "mark", "rule").rows() == [("K562", "A", "control"), ("K562", "B", "control")]
    np.testing.assert_allclose(marks["present"], (peaks > 1).sum(axis=1), rtol=0.1)
    with pytest.raises(InputError, match="not among them"):
        analyse(tmp_path, "discover", tracks=tracks[:-1])

    for folder, kind, header, columns in (
        ("in", "signal", "A\tB", [first + second, other]),
        ("control", "controlsignal", "A\tB", [control] * 2),
    ):
        (tmp_path / folder).mkdir()
        np.savetxt(
            tmp_path / folder / f"K_chr1_{kind}.txt",
            np.transpose(columns),
            "%d",
            "\t",
            header=f"K\tchr1\n{header}",
            comments="",
        )
    command = [needs.program("ChromHMM"), "BinarizeSignal", "-c", "control", "in", "theirs"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    theirs = np.loadtxt(tmp_path / "theirs/K_chr1_binary.txt", skiprows=2).sum(axis=0)
    np.testing.assert_allclose(marks["present"], theirs, rtol=0.01)


def test_discover_takes_no_replicate_for_a_mark(tmp_path):
    rng = np.random.default_rng(2)
    files = [binned(tmp_path / f"{n}.bedGraph", rng.poisson(np.where(rng.random(2000) < 0.1, 20, 1))) for n in range(4)]

    def discovered(*samples):
        rows = [(samples[n // 2], file, n % 2 + 1) for n, file in enumerate(files)]
        tracks = references_in(sheet_of(tmp_path, "sample file replicate", rows), [], controls=True)
        return analyse(tmp_path, "discover", tracks=tracks, states=2).summary

    assert discovered("h3k27me3", "h3k4me3")["marks"] == ["H3K27me3", "H3K4me3"]
    with pytest.raises(InputError, match="which mark"):
        discovered("untreated", "treated")


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["EedKO", "WT"], ["KO", "WT"]),
        (["KO", "ctrl"], ["KO", "WT"]),
        (["a", "KO"], ["WT", "KO"]),
        ("ab", ["WT", "KO"]),
    ],
)
def test_of_two_tracks_one_name_is_enough_to_tell_the_groups(names, labels):
    rows = pl.DataFrame({"chrom": ["chr1"], "start": 0, "end": 9})
    assert by_groups([from_frame(name, rows, None) for name in names], ["WT", "KO"])[1] == labels


def named(names):
    return [from_frame(name, pl.DataFrame({"chrom": ["chr1"], "start": 0, "end": 9}), None) for name in names]


@pytest.mark.parametrize("in_field", [False, True])
@pytest.mark.parametrize(
    "doses",
    [
        "Dex Dex_5",
        "Dex Dex_5 Dex_50",
        "Dex Dex Dex_2 Dex_2",
        "Dex_5 Dex_50",
        "Dex_0 Dex_1 Dex_2",
        "Dex_1 Dex_2 Dex_4 Dex_8",
        "Dex_0.5 Dex_1",
        "Dex_1h Dex_2h",
        "Dex_rep1 Dex_2_rep1",
        "Dex_1 Dex_2 Dex_3 Dex_5_1 Dex_5_2",
    ],
)
def test_doses_and_times_are_not_pooled_as_replicates(doses, in_field):
    values = ["Veh", *doses.split()]
    tracks = named([f"{number}_{value[:3]}" for number, value in enumerate(values)] if in_field else values)
    if in_field:
        tracks = [replace(track, sample=value) for track, value in zip(tracks, values, strict=True)]
    with pytest.raises(InputError, match="give one group for each track"):
        by_groups(tracks, ["Dex", "Veh"])
    labels = [value[:3] for value in values]
    assert by_groups(tracks, labels)[1] == labels


@pytest.mark.parametrize(
    "names",
    [
        "Veh_1 Veh_3 Dex_1 Dex_2 Dex_4",
        "Veh Veh_2 Dex Dex_2 Dex_3",
        "Veh1 Veh3 Veh5 Dex2 Dex4 Dex6",
        "Veh_01 Veh_02 Dex_11 Dex_12",
        "Veh_rep1 Veh_rep7 Dex_50_rep1 Dex_50_rep7",
        "Veh_1_1_val_1 Veh_2_1_val_1 Dex_20240105 Dex_20240311",
    ],
)
def test_replicates_are_numbered_in_a_run(names):
    assert by_groups(named(names.split()), ["Dex", "Veh"])[1] == [name[:3] for name in names.split()]


def test_a_field_of_just_the_two_groups_settles_what_numbers_mean():
    tracks = [replace(track, fields={"genotype": track.name[:2]}) for track in named(["KO_17", "KO_412", "WT_88"])]
    assert by_groups(tracks, ["KO", "WT"])[1] == ["KO", "KO", "WT"]
