"""Two samples or groups: switches have a direction, ties are ties, and no order matters."""

import subprocess
from collections import Counter

import numpy as np
import polars as pl
import pytest

from analysis.kinds.integrate import switches
from analysis.pages.render import page_of
from attributes.errors import InputError
from tests.support.running import analyse, pages_of, write_rows


def maps(folder, **samples):
    return [
        write_rows(folder / f"{name}.bed", [("chr1", 200 * i, 200 * i + 200, state) for i, state in enumerate(states)])
        for name, states in samples.items()
    ]


def counts(result):
    return {row[:2]: row[2] for row in result.table("switches").collect().rows() if row[2]}


def test_switches_equal_bedtools_in_both_directions(tmp_path, data, bedtools):
    paths = sorted((data / "roadmap-18state-hg19-chr22").glob("*.bed.gz"))[::11]
    for first, second in (paths, paths[::-1]):
        shared = subprocess.check_output([bedtools, "intersect", "-wo", "-a", first, "-b", second])
        rows = pl.read_csv(shared, separator="\t", has_header=False).group_by(pl.nth(3, 7)).agg(pl.nth(8).sum() // 200)
        groups = [first.name[:4], second.name[:4]]
        result = analyse(tmp_path, "integrate", segmentations=paths, groups=groups, keep_long_zeros=True)
        assert counts(result) == {row[:2]: row[2] for row in rows.rows()}
        listed = result.table("switched").group_by("from", "to").agg(pl.sum("length") // 200).collect().rows()
        assert {row[:2]: row[2] for row in listed} == {
            pair: n for pair, n in counts(result).items() if len(set(pair)) > 1
        }


def test_a_group_has_the_state_of_its_majority_and_a_cell_opens_its_regions(tmp_path):
    paths = maps(tmp_path, wt_1="AAABC", wt_2="AABBC", wt_3="AACCC", ko_1="BBBAC", ko_2="BBBAC")
    result = analyse(tmp_path, "integrate", segmentations=paths, groups=["wt", "ko"])
    assert result.table("switched").select("start", "from", "to").collect().rows() == [(0, "A", "B"), (600, "B", "A")]
    assert (
        "From wt to ko, the commonest switch is A to B (2 bins between two samples, against 1"
        in result.report["headline"]
    )
    table = page_of(result, {"view": "switch", "from": "0", "to": "1"}).sections[1]
    assert table.rows.collect().rows() == [("chr1", 0, 400, "A", "B", 400)]
    assert any("view=switch&" in address or address.endswith("view=switch") for address in pages_of(result, 1))
    with pytest.raises(InputError, match="do not say which"):
        analyse(tmp_path, "integrate", segmentations=paths, groups=["wt", "mutant"])


def test_groups_get_the_mean_of_their_pairs_and_so_no_direction_from_their_sizes(tmp_path, monkeypatch):
    monkeypatch.setattr(switches, "WINDOW_COUNTS", 999)
    rng = np.random.default_rng(1)
    noisy = np.where(rng.random((6, 5000)) < 0.2, rng.choice(list("BC"), (6, 5000)), "A")
    paths = maps(tmp_path, a_1=noisy[0], **{f"b_{i}": noisy[i, : 5000 - 400 * i] for i in range(1, 6)})
    found = counts(analyse(tmp_path, "integrate", segmentations=paths, groups=["a", "b"]))
    expected = Counter()
    for place, state in enumerate(noisy[0]):
        others = [noisy[i, place] for i in range(1, 6) if place < 5000 - 400 * i]
        for other in others:
            expected[state, other] += 1 / len(others)
    assert found == pytest.approx(dict(expected), abs=0.51)
    assert found["B", "A"] == pytest.approx(found["A", "B"], rel=0.15)


def headline_of(folder, *runs):
    """Each run is a state of WT, one of KO, and a number of bins."""
    wt, ko, bins = zip(*runs, strict=True)
    paths = maps(folder, WT=np.repeat(wt, bins), KO=np.repeat(ko, bins))
    return analyse(folder, "integrate", segmentations=paths, groups=["WT", "KO"], trust_labels=True).report["headline"]


def test_a_switch_between_states_of_one_name_does_not_lead(tmp_path):
    alike = ("3_Quiescent", "2_Quiescent", 60)
    found = headline_of(tmp_path, alike, ("1_Promoter", "2_Quiescent", 5))
    assert "of different names is 1_Promoter to 2_Quiescent (5 bins" in found
    assert "only between states of one name" in headline_of(tmp_path, alike)


@pytest.mark.parametrize("states", [("1_Enh", "2_Tx", "3_Het", "4_Quies"), ("E1", "E2", "E3", "E4")])
def test_a_loss_of_all_marked_states_may_be_depth_and_that_of_one_is_a_finding(tmp_path, states):
    *marked, none = states

    def headline(lost, gained):
        losses = [(state, none, bins) for state, bins in zip(marked, lost, strict=True)]
        gains = [(none, state, bins) for state, bins in zip(marked, gained, strict=True)]
        return headline_of(tmp_path, (none, none, 2_000), *losses, *gains)

    assert f"give way to {none} in KO (300 bins, against 9 " in headline((50, 200, 50), (3, 3, 3))
    assert f"give way to {none} in WT" in headline((3, 3, 3), (50, 200, 50))
    assert "Take care" not in headline((20, 400, 19), (22, 3, 20)) + headline((60, 60, 60), (50, 50, 50))


def test_a_bin_of_one_sample_is_not_a_stable_one(tmp_path):
    result = analyse(tmp_path, "integrate", segmentations=maps(tmp_path, a="ABAAAAAB", b="BB"))
    assert result.table("variability").collect().rows() == [(1, 1), (2, 1)]
    assert (result.summary["mean_variability"], result.summary["units"]) == (1.5, 8)


def test_no_result_depends_on_the_order_of_samples_or_states(tmp_path):
    rng = np.random.default_rng(0)
    a, b = (rng.choice(list("ABCD"), 300, p=[0.1, 0.2, 0.3, 0.4]).repeat(rng.integers(1, 9, 300))[:900] for _ in "ab")
    found = []
    for step, names in ((1, "ABCD"), (-1, "ZYXW")):
        new, old = dict(zip("ABCD", names, strict=True)), dict(zip(names, "ABCD", strict=True))
        paths = maps(tmp_path, a=map(new.get, a), b=map(new.get, b))[::step]
        result = analyse(tmp_path, "integrate", segmentations=paths, bin_size=400)
        tables = [result.table(name).collect() for name in ("extremes", "switched")]
        tables.append(result.table("units").select("start", "dominant").collect())
        found.append([table.with_columns(pl.col(pl.String).replace(old)).rows() for table in tables])
    assert found[0] == found[1] and "Tie" in dict(found[0][2]).values()
    earlier = analyse(tmp_path, "integrate", segmentations=maps(tmp_path, a=a, b=b), ties="lowest")
    assert earlier.table("units").collect()["dominant"].to_list() == list(map(min, a, b))


def test_long_stretches_of_unlike_states_come_first(tmp_path):
    """A borders on B and C on D, so A against D is the more telling difference."""
    shared = "AB" * 20 + "CD" * 20
    paths = maps(tmp_path, a=f"{shared}AAAABAABAAAAB", b=f"{shared}BBBBBDDBDDDDB")
    variable = analyse(tmp_path, "integrate", segmentations=paths).table("extremes").filter(kind="variable").collect()
    assert (variable["start"] // 200 - len(shared)).to_list() == [8, 5, 0]
