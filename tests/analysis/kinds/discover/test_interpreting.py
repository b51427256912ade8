"""Names, controls, artefacts, start sites and the number of states."""

import numpy as np
import polars as pl
import pytest

from attributes.errors import InputError
from attributes.states import state_colours
from tests.support.running import analyse, pages_of, write_rows

MARKS = ("H3K4me3", "H3K4me1", "H3K27ac", "H3K36me3", "H3K27me3", "WCE")
STATES = {
    "Promoter": (0.9, 0.2, 0.8, 0, 0, 0),
    "Enhancer": (0, 0.9, 0.8, 0, 0, 0),
    "Transcribed": (0, 0, 0, 0.7, 0, 0),
    "Polycomb": (0, 0, 0, 0, 0.3, 0),
    "Quiescent": (0, 0, 0, 0, 0, 0),
    "artefact": (0, 0.9, 0, 0.9, 0.9, 0.7),
}
FIVE = set(list(STATES)[:5])
PATH = np.tile(np.repeat([4, 0, 2, 4, 1, 4, 3, 4, 5], [40, 6, 30, 30, 8, 30, 40, 10, 6]), 30)


@pytest.fixture(scope="module")
def calls():
    return np.random.default_rng(0).random((len(PATH), len(MARKS))) < np.array(list(STATES.values()))[PATH] + 0.002


@pytest.fixture(scope="module")
def binary(tmp_path_factory, calls):
    rows = [("A", "chr1"), MARKS, *calls.astype(int).tolist()]
    return write_rows(tmp_path_factory.mktemp("named") / "A_chr1_binary.txt", rows)


@pytest.fixture(scope="module")
def learned(binary):
    # Half of the genes start in a promoter and run right; the others start in an enhancer and run left.
    genes = [("chr1", at + 8_600, at + 15_000, f"f{at}", 0, "+") for at in range(0, 1_200_000, 40_000)]
    genes += [("chr1", at + 18_000, at + 22_000, f"r{at}", 0, "-") for at in range(0, 1_200_000, 40_000)]
    genes += [("chr1", at, at + 900, f"beyond{at}", 0, "-") for at in range(2_000_000, 2_200_000, 1000)]
    annotation = write_rows(binary.with_name("genes.bed"), genes)
    return analyse(binary.parent, "discover", tracks=[binary], states=6, annotation=annotation)


def test_states_get_their_names_and_colours_and_the_control_flags_an_artefact(learned):
    states = learned.table("states").collect()
    sound = states.filter(pl.col("artefact").is_null())
    assert sorted(sound["proposed"]) == sorted(FIVE) and learned.summary["marks"] == list(MARKS[:5])
    assert "control is high" in states["artefact"].drop_nulls().item()
    colours = dict(zip(states["proposed"], state_colours(learned.track("A_segments.bed").labels), strict=True))
    assert (colours["Promoter"], colours["Polycomb"]) == ("#ff0000", "#808080")
    assert "start sites" in sound.filter(proposed="Promoter")["evidence"].item()


def test_states_around_start_sites_follow_the_strand(learned):
    row = learned.table("start_sites").filter(pl.col("state").str.ends_with("Transcribed")).collect()
    assert row["3000"].item() == pytest.approx(0.5 / 0.15, rel=0.1) and row["-3000"].item() == 0
    assert "Around start sites" in pages_of(learned, 1)["?"]


def test_too_few_and_too_many_states_are_pointed_out(tmp_path, binary, learned):
    assert learned.summary["advice"].startswith("No two states")
    assert "More states" in analyse(tmp_path, "discover", tracks=[binary], states=2).summary["advice"]
    assert "Fewer states" in analyse(tmp_path, "discover", tracks=[binary], states=12).summary["advice"]


def test_a_model_applies_to_other_names_and_labels_keep_their_spaces(tmp_path, calls):
    def peaks(pattern):
        rows = ([("chr1", 200 * at, 200 * at + 200) for at in np.flatnonzero(column)] for column in calls.T[:3])
        return [write_rows(tmp_path / pattern.format(mark), some) for mark, some in zip(MARKS, rows, strict=False)]

    first = analyse(tmp_path, "discover", tracks=peaks("K562-{}.rep1.bed"), states=3)
    names = ["Active promoter", "Strong enhancer", "No signal"]
    other = analyse(
        tmp_path, "discover", tracks=peaks("E116.{}.bed"), trained=first.file("model.txt"), state_names=names
    )
    assert other.track("sample_segments.bed").labels == ("1_Active promoter", "2_Strong enhancer", "3_No signal")
    assert other.summary["log_likelihood"] == pytest.approx(first.summary["log_likelihood"])


def test_the_earlier_procedure_is_still_there(tmp_path, binary):
    result = analyse(tmp_path, "discover", tracks=[binary], states=2, controls_as_marks=True, numbered=True)
    assert result.summary["marks"] == list(MARKS) and result.track("A_segments.bed").labels == ("E1", "E2")
    assert analyse(tmp_path, "discover", tracks=[binary], trained=result.file("model.txt")).summary["marks"] == [*MARKS]


@pytest.mark.parametrize("pattern", ["debian-chromhmm/*_binary.txt.gz", "roadmap-marks-hg19-pilot/*.gz"])
def test_real_models_have_the_five_classic_states(tmp_path, data, pattern):
    result = analyse(tmp_path, "discover", tracks=sorted(data.glob(pattern)))
    assert set(result.table("states").collect()["proposed"]) >= FIVE
    assert set(result.table("marks").collect()["rule"]) == {"control" if "roadmap" in pattern else "overlap"}


def test_a_mark_that_never_rises_above_its_control_is_refused_by_name(tmp_path):
    counts = np.random.default_rng(0).poisson(5, 500)
    rows = [("chr1", 200 * at, 200 * at + 200, count) for at, count in enumerate(counts.tolist())]
    tracks = [f"{write_rows(tmp_path / f'{mark}.bedGraph', rows)}::type=coverage" for mark in ("H3K4me3", "Input")]
    with pytest.raises(InputError, match=r"H3K4me3 is empty.*change p_value"):
        analyse(tmp_path, "discover", tracks=tracks, states=2)
