from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from analysis.kinds.suggest.wording import RULES
from analysis.methods.simulation import tiling_array
from attributes.build import from_frame
from attributes.errors import InputError
from tests.support.running import analyse, pages_of, write_rows

ROWS = tiling_array(np.random.default_rng(0))
SIGNAL = from_frame("signal", ROWS.drop("active"), None)


def overlaps(table, other):
    both = table.join(other, "chrom").filter(
        pl.col("start") < pl.col("end_right"), pl.col("start_right") < pl.col("end")
    )
    return both.height


@pytest.mark.parametrize("scheme", RULES)
def test_stretches_have_the_asked_size_and_do_not_overlap(tmp_path, scheme):
    first, again, other = (
        analyse(tmp_path, "suggest", signal=SIGNAL, scheme=scheme, count=31, length=20, seed=seed) for seed in (1, 1, 2)
    )
    table = first.table("suggested").collect()
    assert (table["end"] - table["start"]).to_list() == [20 * 200] * 31 and overlaps(table, table) == 31
    assert first.file("suggested.bed").read_text() == again.file("suggested.bed").read_text()
    assert scheme != "random" or not table.equals(other.table("suggested").collect())


def test_the_answers_train_segment(tmp_path):
    suggestion = analyse(tmp_path, "suggest", signal=SIGNAL)
    positive = from_frame("answers", ROWS.filter("active")[:, :3], None)
    result = analyse(tmp_path, "segment", signal=SIGNAL, positive=positive, labelled=suggestion.file("suggested.bed"))
    assert result.summary["labelled_active"] + result.summary["labelled_inactive"] == 64 * 50
    assert result.summary["labelled_active"] / (64 * 50) > 1.5 * ROWS["active"].mean()
    assert result.summary["youden_tuned"] > 0.75
    assert "Suggested stretches" in pages_of(suggestion, 1)["?"]
    assert "Suggested stretches" not in pages_of(replace(suggestion, reveal=False), 1)["?"]


@pytest.mark.parametrize("option", ["validated", "exclude"])
def test_a_second_round_avoids_the_first(tmp_path, option):
    first = analyse(tmp_path, "suggest", signal=SIGNAL)
    second = analyse(tmp_path, "suggest", signal=SIGNAL, **{option: first.file("suggested.bed")})
    assert overlaps(*(result.table("suggested").collect() for result in (first, second))) == 0


def test_unsequenced_dna_is_never_suggested(tmp_path):
    counts = ROWS.filter(chrom="chr1").select(
        "chrom", "start", "end", pl.col("value").abs().round() * (pl.col("start") >= 1_500_000)
    )
    result = analyse(
        tmp_path, "suggest", signal=write_rows(tmp_path / "reads.bedGraph", counts), scheme="max-min-entropy", count=10
    )
    assert result.table("suggested").collect()["start"].min() >= 1_500_000


def test_too_many_are_reported_and_too_long_refused(tmp_path):
    result = analyse(tmp_path, "suggest", signal=SIGNAL, count=100, length=5000)
    assert any(note.startswith(f"Only {result.summary['suggested']} of 100") for note in result.report["notes"])
    with pytest.raises(InputError, match="has 6,000 data points, not 7,000"):
        analyse(tmp_path, "suggest", signal=SIGNAL, length=7000, chromosomes=["chr4"])
    with pytest.raises(InputError, match="has 0 data points"):
        analyse(tmp_path, "suggest", signal=SIGNAL, validated=SIGNAL)
