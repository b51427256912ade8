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
