"""Planted differences, chance, and held-out scores against plain loops and scikit-learn."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from analysis.kinds.markov.demo import fasta
from analysis.kinds.markov.examples import both_ends
from analysis.kinds.markov.outputs import AT_CHANCE
from analysis.methods.simulation import segmentation
from analysis.pages.render import page_of
from analysis.pages.sections import FollowUp
from attributes import layout
from attributes.errors import InputError
from benchmarks.markov_chance import judged_at_random
from tests.reference import markov as reference
from tests.support.running import analyse, pages_of, write_rows


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("markov")
    _, params = write_demo(all_kinds()["markov"], folder)
    return params, analyse(folder, "markov", **params)


def by_state(result):
    return {row["state"]: row for row in result.table("evaluation").collect().to_dicts()}


def random_inputs(folder, chroms, units=300, spoil=lambda dna: None):
    """Random DNA. All units are dominated by E1, and in every second run of three one sample has E2."""
    rows = pl.concat(pl.DataFrame({"chrom": chrom, "start": np.arange(units) * 200}) for chrom in chroms)
    rows = rows.with_columns(end=pl.col("start") + 200)
    dna = np.random.default_rng(0).integers(4, size=(rows.height, 200))
    spoil(dna)
    (folder / "dna.fa").write_text(fasta(rows, dna))
    for name, factor in (("a", 0), ("b", 0), ("c", 1)):
        (folder / f"{name}.bed").write_text(segmentation(rows, ["E1", "E2"], np.arange(rows.height) // 3 % 2 * factor))
    return {"segmentations": [folder / f"{name}.bed" for name in "abc"], "sequence": folder / "dna.fa"}


def test_a_fifth_order_difference_is_found_at_equal_gc_content(demo):
    _, result = demo
    planted, richer, nothing = by_state(result).values()
    assert planted["auc"] > 0.9 and abs(planted["gc_auc"] - 0.5) < 0.05
    lower = result.table("orders").filter(pl.col("order") < 5, state="1_TssA").collect()["auc"]
    assert len(lower) == 5 and (lower - 0.5).abs().max() < 0.08
    assert richer["gc_auc"] > 0.8 and abs(nothing["auc"] - 0.5) < 0.08
    assert (planted["verdict"], nothing["verdict"]) == ("better than GC content", "not shown to beat chance")
    assert richer["verdict"] != planted["verdict"]
    favoured = result.table("kmers").filter(pl.col("log2_ratio") > 0, state="1_TssA").collect()["kmer"]
    assert np.mean([sum(map("ACGT".index, kmer)) % 4 == 1 for kmer in favoured]) > 0.9


def test_held_out_scores_match_a_loop_and_scikit_learn(demo):
    params, result = demo
    with open(params["sequence"]) as file:  # noqa: PTH123
        dna = {lines[0]: "".join(lines[1:]) for lines in map(str.split, file.read().split(">")[1:])}
    units = result.table("predictions").filter(state="1_TssA").collect()
    units = units.with_columns(text=pl.Series([dna[row[0]][row[1] : row[2]] for row in units.rows()]))
    assert units.group_by("chrom").agg(pl.col("fold").n_unique())["fold"].max() == 1
    training, held_out = units.filter(pl.col("chrom") != "chr2"), units.filter(chrom="chr2").head(20)
    seen = [reference.counts(training.filter(stable=side)["text"], 6) for side in (True, False)]
    expected = [
        np.subtract(*(reference.log_likelihood(text, counts, 6) for counts in seen)) for text in held_out["text"]
    ]
    assert held_out["log_odds"].to_list() == pytest.approx(expected)
    row, truth, called = by_state(result)["1_TssA"], units["stable"], units["log_odds"] > 0
    assert (row["precision"], row["recall"], row["auc"], row["n"]) == pytest.approx(
        (
            precision_score(truth, called),
            recall_score(truth, called),
            roc_auc_score(truth, units["log_odds"]),
            len(units),
        )
    )
    words = result.table("kmers").filter(state="1_TssA").select("kmer", "reverse_complement", "stable").collect()
    forward = Counter(text[at : at + 6] for text in units.filter("stable")["text"] for at in range(195))
    assert all(count == sum(forward[word] for word in {kmer, other}) for kmer, other, count in words.rows())


def test_the_track_never_scores_dna_with_a_model_that_saw_it(demo):
    _, result = demo
    units = result.table("predictions").filter(state=result.summary["scored_state"]).collect()
    scores, posterior = (units.join(result.track(name).frame(), ["chrom", "start"]) for name in result.report["tracks"])
    assert result.track("log_odds.bw").track.rows == 3200
    np.testing.assert_allclose(scores["value"], scores["log_odds"])
    assert roc_auc_score(posterior["stable"], posterior["value"]) > 0.9
    assert posterior["value"].is_between(0, 1 + 1e-12).all()


def test_another_state_can_score_the_genome_and_threads_change_nothing(demo, tmp_path, monkeypatch):
    params, first = demo
    (button,) = (section for section in page_of(first, {"state": "1"}).sections if isinstance(section, FollowUp))
    assert button.changes == {"state": "7_Enh"}
    monkeypatch.setattr(layout, "BLOCK_BASES", 1)
    one, two = (analyse(tmp_path, "markov", **params, state="Enh", order=0, threads=threads) for threads in (1, 2))
    assert one.summary == two.summary and one.summary["scored_state"] == "7_Enh"
    assert one.table("predictions").collect().equals(two.table("predictions").collect())
    assert by_state(one)["7_Enh"]["auc"] == pytest.approx(by_state(one)["7_Enh"]["gc_auc"], abs=0.01)
    one.reveal = False
    assert not one.offered("files") and any("locus=" in address for address in pages_of(first, 1))


@pytest.mark.parametrize(("chroms", "scheme"), [(["chr1", "chr2", "chr3", "chr4"], "chromosome"), (["chr1"], "block")])
def test_random_dna_gives_chance(tmp_path, chroms, scheme):
    result = analyse(tmp_path, "markov", **random_inputs(tmp_path, chroms, 1800 // len(chroms)))
    assert (result.table("orders").collect()["auc"] - 0.5).abs().max() < 0.06
    assert by_state(result)["E1"]["held_out"] == scheme
    assert "were not shown" in result.report["headline"]
    assert any("instead of chromosomes" in note for note in result.report["notes"]) == (scheme == "block")


@pytest.mark.slow
@pytest.mark.parametrize(("chromosomes", "alike_over"), [(1, 1), (22, 1), (4, 50)])
def test_random_dna_beats_chance_no_more_often_than_the_interval_allows(chromosomes, alike_over):
    found = [judged_at_random(chromosomes, alike_over, np.random.default_rng(seed)) for seed in range(300)]
    # A 95% interval lies above the truth in 2.5% of runs.
    assert sum(one.verdict != AT_CHANCE for one in found) <= stats.binom.ppf(0.999, len(found), 0.025)


def test_n_masks_and_rare_states_are_left_out_and_reported(tmp_path):
    def spoil(dna):
        dna[10:20], dna[25, 199] = 4, 4

    mask = write_rows(tmp_path / "mask.bed", [("chr2", 199, 401)])
    result = analyse(tmp_path, "markov", **random_inputs(tmp_path, ["chr1", "chr2", "chr3"], spoil=spoil), exclude=mask)
    notes = " ".join(result.report["notes"])
    assert "11 bins that hold an N" in notes and "2 bins that lack" in notes and "in a class: E2" in notes
    gone = {("chr1", 200 * unit) for unit in [*range(10, 20), 25]} | {("chr2", 0), ("chr2", 200), ("chr2", 400)}
    assert not gone & set(result.table("predictions").select("chrom", "start").collect().rows())
    assert result.track("log_odds.bw").track.rows == 900 - len(gone)


def test_what_cannot_be_tested_is_refused(tmp_path):
    inputs = random_inputs(tmp_path, ["chr1"])
    (tmp_path / "other.fa").write_text(">z\nACGT\n")
    for message, changes in (
        ("No state has enough bins.*Raise units", {"units": 10}),
        ("state: E2 has 0", {"state": "E2"}),
        ("Choose from E1, E2", {"state": "Enh"}),
        ("has no DNA.*It has z", {"sequence": tmp_path / "other.fa"}),
        ("needs longer bins", {"bin_size": 5}),
    ):
        with pytest.raises(InputError, match=message):
            analyse(tmp_path, "markov", **inputs | changes)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 4), st.integers(1, 3)), max_size=60), st.integers(1, 12))
def test_the_classes_are_the_two_ends_and_never_meet(units, most):
    groups, variability, agreeing = np.array(units, np.int64).reshape(-1, 3).T
    ends = both_ends(groups, variability, agreeing, most, np.random.default_rng(0))
    for group in range(3):
        ranked = sorted((v, -a) for g, v, a in units if g == group)
        count = max(k for k in range(min(most, len(ranked)) + 1) if not k or ranked[k - 1][0] < ranked[-k][0])
        stable, variable = (sorted((units[i][1], -units[i][2]) for i in end if groups[i] == group) for end in ends)
        assert (stable, variable) == (ranked[:count], ranked[len(ranked) - count :])


def test_real_epigenomes_give_a_modest_answer(tmp_path, data):
    paths = sorted((data / "roadmap-25state-hg19").glob("*.bed.gz"))
    windows = [("chr1", 0, 10**6), ("chr17", 0, 10**6), ("chr20", 10**6, 2 * 10**6), ("chr22", 19_999_800, 21 * 10**6)]
    sequence, include = data / "hg19-sequence/hg19_4windows_Npadded.fa.gz", write_rows(tmp_path / "dna.bed", windows)
    result = analyse(tmp_path, "markov", segmentations=paths, sequence=sequence, include=include, genome="hg19")
    assert result.summary["tested"] + result.table("skipped").collect().height == 25
    assert all(0.4 < row["auc"] < 0.75 for row in by_state(result).values())


def test_a_bin_that_the_differing_sample_lacks_is_not_stable(tmp_path):
    inputs = random_inputs(tmp_path, ["chr1", "chr2"], 600)
    rows = [line.split() for line in (tmp_path / "c.bed").read_text().splitlines()]
    write_rows(tmp_path / "c.bed", [row for row in rows if not 30_000 <= int(row[1]) < 60_000])
    notes = " ".join(analyse(tmp_path, "markov", **inputs).report["notes"])
    assert "300 bins that have a state in only one sample, or in under 90% of them" in notes


def test_tied_bins_are_shared_between_their_states_whatever_their_numbers(tmp_path):
    inputs = random_inputs(tmp_path, ["chr1", "chr2"], 900)
    rows = pl.concat(pl.DataFrame({"chrom": chrom, "start": np.arange(900) * 200}) for chrom in ("chr1", "chr2"))
    rows, thirds = rows.with_columns(end=pl.col("start") + 200), np.arange(1800) // 3 % 3
    for path, codes in zip(inputs["segmentations"], (thirds > 0, thirds > 1), strict=False):
        path.write_text(segmentation(rows, ["E1", "E2"], codes.astype(int)))
    result = analyse(tmp_path, "markov", **inputs | {"segmentations": inputs["segmentations"][:2]})
    assert [row["n"] for row in by_state(result).values()] == [pytest.approx(600, rel=0.15)] * 2
