import json
from dataclasses import replace

import numpy as np
import polars as pl
import pybigtools
import pytest
from hmmlearn.hmm import CategoricalHMM, GaussianHMM
from scipy.stats import ttest_1samp

from analysis.kinds.segment import evaluate
from attributes.build import from_frame
from attributes.errors import InputError
from tests.reference.threshold import threshold_calls
from tests.support.running import analyse, pages_of, write_rows

STEP = 50
TRANSITIONS = np.array([[0.99, 0.01], [0.05, 0.95]])


def chain(seed, count=12_000, shift=2.0, chroms=3, lengths=None):
    rng = np.random.default_rng(seed)
    runs = rng.geometric([TRANSITIONS[0, 1], TRANSITIONS[1, 0]], (count, 2))
    runs[:, 1] = lengths or runs[:, 1]
    active = np.searchsorted(np.cumsum(runs), np.arange(count), "right") % 2 == 1
    chrom, place = np.divmod(np.arange(count), count // chroms)
    columns = {"start": place * STEP, "end": (place + 1) * STEP, "value": rng.normal(shift * active), "active": active}
    return pl.DataFrame({"chrom": [f"chr{number + 1}" for number in chrom], **columns})


def signal(rows, name="signal"):
    return from_frame(name, rows.select("chrom", "start", "end", "value"), None)


def regions(rows, name="regions"):
    return from_frame(name, rows.select("chrom", "start", "end"), None)


def supervised(folder, rows, labelled="all", **more):
    labelled = labelled if isinstance(labelled, str) else regions(rows.filter(labelled), "examined")
    positive = regions(rows.filter("active"), "known")
    return analyse(folder, "segment", signal=signal(rows), positive=positive, labelled=labelled, **more)


def calls(result, rows):
    segments = result.table("segments").select("chrom", "start", until="end").sort("start").collect()
    joined = rows.join_asof(segments, on="start", by="chrom", check_sortedness=False)
    return (joined["start"] < joined["until"]).fill_null(False).to_numpy()


def errors(result, rows):
    return np.mean(calls(result, rows) != rows["active"].to_numpy())


def scores(result):
    return {row["method"]: row for row in result.table("evaluation").collect().iter_rows(named=True)}


def model_of(result):
    return json.loads(result.file("model.json").read_text())


@pytest.fixture(scope="module")
def rows():
    return chain(0)


@pytest.fixture(scope="module")
def learned(tmp_path_factory, rows):
    return supervised(tmp_path_factory.mktemp("learned"), rows)


@pytest.mark.parametrize("model, states", [("kde", 2), ("discrete", 2), ("kde", 4), ("duration", 2), ("duration", 4)])
def test_13000_labels_decode_nearly_as_well_as_the_truth(tmp_path, model, states):
    rows = chain(1, 130_000, shift=1.5, chroms=1)
    result = supervised(tmp_path, rows, pl.col("start") < 13_000 * STEP, model=model, states=states)
    truth = GaussianHMM(2)
    truth.startprob_, truth.transmat_, truth.means_, truth.covars_ = [0.5, 0.5], TRANSITIONS, [[0], [1.5]], [[1], [1]]
    best = np.mean(truth.predict(rows["value"].to_numpy()[:, None]) != rows["active"].to_numpy())
    assert result.summary["labelled_active"] + result.summary["labelled_inactive"] == 13_000
    assert errors(result, rows) <= 1.25 * best


def test_the_saved_model_gives_hmmlearn_the_same_answers(learned, rows):
    model = model_of(learned)
    theirs = CategoricalHMM(2, n_features=len(model["overall"]))
    theirs.startprob_, theirs.transmat_, theirs.emissionprob_ = (
        [0.5, 0.5],
        model["transitions"],
        np.array(model["emissions"]),
    )
    cells, lengths = np.searchsorted(model["edges"][1:-1], rows["value"], "right")[:, None], [4000] * 3
    log_likelihood, posterior = theirs.score_samples(cells, lengths)
    assert learned.summary["log_likelihood"] == pytest.approx(log_likelihood, rel=1e-10)
    np.testing.assert_array_equal(calls(learned, rows), theirs.predict(cells, lengths))
    written = pybigtools.open(str(learned.file("posterior.bw"))).values("chr2", 0, 4000 * STEP, fillna=None)[::STEP]
    np.testing.assert_allclose(written, posterior[4000:8000, 1], atol=6e-5)


def test_transitions_are_counted_within_chains(learned, rows):
    pairs = rows.select("active", before=pl.col("active").shift().over("chrom")).drop_nulls().to_numpy().astype(int)
    counts = np.bincount(2 * pairs[:, 1] + pairs[:, 0]).reshape(2, 2) + 0.5
    np.testing.assert_allclose(model_of(learned)["transitions"], counts / counts.sum(axis=1, keepdims=True))


def test_a_fold_scores_as_a_model_that_never_saw_it(tmp_path, learned, rows):
    """The threshold is checked against a plain loop, with the setting tuned on the other two chromosomes."""
    others, held_out = supervised(tmp_path, rows, pl.col("chrom") != "chr1"), rows.filter(chrom="chr1")
    rule, truth = model_of(others)["threshold"], held_out["active"].to_numpy()
    starts, ends, passes = held_out["start"], held_out["end"], held_out["value"] >= rule["cutoff"]
    theirs = {
        "hmm": calls(others, held_out),
        "threshold": threshold_calls(starts, ends, passes, rule["maxgap"], rule["minrun"]),
    }
    again = analyse(
        tmp_path, "segment", signal=signal(held_out), trained=others.file("model.json"),
        positive=regions(held_out.filter("active")), labelled="all",
    )  # fmt: skip
    for method, called in theirs.items():
        youden = np.mean(np.array(called)[truth]) - np.mean(np.array(called)[~truth])
        assert scores(again)[method]["youden"] == pytest.approx(youden)
        # The grids of cells and cutoffs follow the labelled values, which are not quite the same.
        fold = learned.table("folds").filter(method=method, active=truth.sum()).collect()
        assert fold["youden"].item() == pytest.approx(youden, abs=0.02)


def test_labels_unrelated_to_the_signal_score_as_chance(tmp_path):
    result = supervised(tmp_path, chain(2, 30_000, shift=0))
    assert all(abs(row["youden"]) < 0.07 and abs(row["auc"] - 0.5) < 0.07 for row in scores(result).values())
    assert "chance" in result.report["headline"]


@pytest.mark.slow
def test_held_out_scores_of_unrelated_labels_average_chance_over_many_seeds(tmp_path):
    """Calls on held-out noise are independent of its labels, so J is 0 and AUC 1/2 in expectation, however tuned."""
    runs = [scores(supervised(tmp_path, chain(seed, 6000, shift=0))) for seed in range(60)]
    for method in ("hmm", "hmm_tuned", "threshold"):
        for measure, chance in (("youden", 0), ("auc", 0.5)):
            found = np.array([run[method][measure] for run in runs])
            # Six tests, which together fail by chance once in a thousand times. The Viterbi path may never call noise.
            assert (found == chance).all() or ttest_1samp(found, chance).pvalue > 0.001 / 6, (method, measure)


def test_segments_are_ranked_and_the_curve_has_five_shares(learned):
    segments = learned.table("segments").collect()
    assert segments["log_odds"].is_sorted(descending=True) and segments["log_odds"].n_unique() == segments.height
    best = "\t".join(map(str, segments.row(0)[:3]))
    assert f"{best}\trank_1\n" in learned.file("segments.bed").read_text()
    curve = learned.table("learning_curve").collect()
    assert sorted(set(curve["share"])) == [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1]
    assert curve.filter(share=1)["youden"].item() == pytest.approx(scores(learned)["hmm"]["youden"])


def test_the_duration_model_learns_a_fixed_length(tmp_path):
    rows = chain(3, 18_000, shift=1.3, lengths=10)
    plain, explicit = (supervised(tmp_path, rows, model=model, viterbi=True) for model in ("kde", "duration"))
    assert explicit.table("lengths").collect()["active"].arg_max() + 1 == 10
    assert errors(explicit, rows) < 0.8 * errors(plain, rows)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("options", [{}, {"model": "discrete", "states": 4}, {"model": "duration"}, {"cutoff": 0.9}])
def test_a_wild_value_on_the_active_side_is_active(tmp_path, sign, options):
    rows = chain(4, 3000, shift=2 * sign)
    quiet = rows.with_row_index().filter(pl.col("active").cast(int).rolling_max(21, center=True) == 0, chrom="chr3")
    wild = dict(zip(quiet["index"][::40], np.multiply([30, 1e6, 1e300, -1e300], sign), strict=False))
    rows[list(wild), "value"] = list(wild.values())
    result = supervised(tmp_path, rows, pl.col("chrom") != "chr3", **options)
    assert result.summary["direction"] == ("high" if sign > 0 else "low")
    assert calls(result, rows)[list(wild)].tolist() == [True, True, True, False]
    assert np.isfinite(result.track("posterior.bw").track.values).all() and errors(result, rows) < 0.04


@pytest.mark.parametrize("sign", [1, -1])
def test_negatives_alone_are_enough(tmp_path, sign):
    rows = chain(5, shift=2.5 * sign)
    result = analyse(
        tmp_path, "segment", signal=signal(rows), negative=regions(rows.filter(~pl.col("active"), chrom="chr1"))
    )
    assert errors(result, rows) < 0.015
    assert scores(result)["hmm"]["specificity"] > 0.98 and scores(result)["hmm"]["sensitivity"] is None
    assert len(pages_of(result, 1)) > 3


def test_separate_sites_take_transitions_from_their_length(tmp_path, rows):
    far = pl.col("active").cast(int).rolling_max(11, center=True) == 0
    sites = {
        "positive": regions(rows.filter("active", chrom="chr1")),
        "negative": regions(rows.filter(far, chrom="chr1")),
    }
    result = analyse(tmp_path, "segment", signal=signal(rows), **sites)
    np.testing.assert_allclose(model_of(result)["transitions"], TRANSITIONS, rtol=0.4)
    assert errors(result, rows) < 0.02
    with pytest.raises(InputError, match="labels meet"):
        analyse(tmp_path, "segment", signal=signal(rows), model="duration", **sites)


@pytest.mark.parametrize("form", ["bed", "gtf"])
def test_genes_label_exons_or_interiors(tmp_path, form):
    rows = chain(6, 3000, shift=0, chroms=1)
    exons, others = [(0, 1000), (9000, 10_000)], pl.col("start").is_between(120_000, 135_000, "left")
    in_exon = (pl.col("start") < 100_000) & (pl.col("start") % 20_000 // 1000).is_in([0, 9])
    rows = rows.with_columns(active=in_exon | others).with_columns(pl.col("value") + 3 * pl.col("active"))
    firsts = range(0, 100_000, 20_000)
    bed = [("chr1", at, at + 10_000, f"g{at}", 0, "+", at, at, 0, 2, "1000,1000", "0,9000") for at in firsts]
    gtf = [
        ("chr1", "x", "exon", at + start + 1, at + end, ".", "+", ".", f'gene_id "g{at}"; transcript_id "t{at}";')
        for at in firsts
        for start, end in exons
    ]
    genes = write_rows(tmp_path / f"genes.{form}", bed if form == "bed" else gtf)
    for assay, active in (("transcription", 200), ("binding", 0)):
        result = analyse(tmp_path, "segment", signal=signal(rows), genes=genes, assay=assay)
        assert (result.summary["labelled_active"], result.summary["labelled_inactive"]) == (active, 800)
        assert errors(result, rows) < 0.01


def test_a_segment_never_spans_a_wide_gap(tmp_path, rows):
    cut = rows.filter("active", pl.col("active").shift(5), pl.col("active").shift(-5), chrom="chr1")["start"][0]
    apart = rows.with_columns(pl.col("start", "end") + 5000 * (pl.col("start") >= cut))
    for max_gap, spans in ((None, False), (5000, True)):
        segments = supervised(tmp_path, apart, max_gap=max_gap).table("segments").filter(chrom="chr1").collect()
        assert ((segments["start"] < cut) & (segments["end"] > cut)).any() == spans


def test_narrow_positives_label_their_bins(tmp_path, rows):
    summits = regions(rows.filter("active").with_columns(end=pl.col("start") + 1))
    result = analyse(tmp_path, "segment", signal=signal(rows), positive=summits, labelled="all")
    assert result.summary["labelled_active"] == rows["active"].sum()


def test_cutoffs_change_the_calls_as_the_table_says(tmp_path, learned, rows):
    saved = {"signal": signal(rows), "trained": learned.file("model.json")}
    assert (
        analyse(tmp_path, "segment", **saved).file("segments.bed").read_text()
        == learned.file("segments.bed").read_text()
    )
    labels = {"positive": regions(rows.filter("active")), "labelled": "all"}
    for options, method in (({"cutoff": 0.99}, "hmm"), ({"tuned": True}, "hmm_tuned")):
        result = analyse(tmp_path, "segment", **saved, **labels, **options)
        found = calls(result, rows)[rows["active"].to_numpy()].mean()
        assert scores(result)[method]["sensitivity"] == pytest.approx(found)
        assert (found < scores(learned)["hmm"]["sensitivity"]) == (method == "hmm")


def test_many_labels_are_tested_in_part_and_threads_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluate, "MOST_TESTED", 15_000)
    one, two = (supervised(tmp_path, chain(8, 30_000), threads=threads) for threads in (1, 2))
    assert any("were tested" in note for note in one.report["notes"]) and scores(one)["hmm"]["youden"] > 0.9
    assert one.summary == two.summary and all(
        one.table(n).collect().equals(two.table(n).collect()) for n in one.report["tables"]
    )


@pytest.mark.parametrize("telling", [True, False])
def test_the_labels_choose_spacing_as_evidence_only_where_it_tells(tmp_path, telling):
    rows = chain(9, shift=0.5 if telling else 2)
    gaps = np.random.default_rng(0).geometric(np.where(rows["active"] & telling, 1 / 10, 1 / 100)) + 1
    rows = rows.with_columns(start=gaps).with_columns(pl.col("start").cum_sum().over("chrom"))
    rows = rows.with_columns(end=pl.col("start") + 1)
    result = supervised(tmp_path, rows)
    found = {method: row["youden"] for method, row in scores(result).items()}
    assert result.summary["spacing"] == ("evidence" if telling else "transitions")
    assert found["hmm"] > found["hmm_viterbi"] + 0.1 if telling else found["hmm"] == found["hmm_viterbi"]
    called, truth = calls(result, rows), rows["active"].to_numpy()
    assert called[truth].mean() - called[~truth].mean() == pytest.approx(found["hmm"], abs=0.03)
    again = analyse(tmp_path, "segment", signal=signal(rows), trained=result.file("model.json"))
    assert again.file("segments.bed").read_text() == result.file("segments.bed").read_text()
    fixed = supervised(tmp_path, rows, spacing="transitions", viterbi=True)
    assert scores(fixed)["hmm"]["youden"] == found["hmm_viterbi"]


def test_each_round_of_labels_shows_its_gain(tmp_path):
    rows = chain(10, shift=1.2)
    few = (pl.col("start") - rows.filter("active")["start"][0]).is_between(-10 * STEP, 3 * STEP)
    first, second = rows.filter(few, chrom="chr1"), rows.filter(pl.col("chrom") != "chr1")
    labels = {"positive": regions(rows.filter("active")), "labelled": [regions(first, "one"), regions(second, "two")]}
    result = analyse(tmp_path, "segment", signal=signal(rows), **labels)
    rounds = result.table("rounds").collect()
    assert rounds.select("labels", "observations").rows() == [("one", len(first)), ("two", len(first) + len(second))]
    assert rounds["youden"][1] == pytest.approx(scores(result)["hmm"]["youden"]) and rounds["gain"][1] > 0.05
    assert "Gain per round" in pages_of(replace(result, reveal=False), 1)["?"]


def test_a_share_link_opens_every_page_without_values(learned):
    pages = pages_of(replace(learned, reveal=False), 3)
    assert {"?view=test", "?view=model"} <= pages.keys() and "ROC curves" in pages["?view=test"]
    shared = replace(learned, reveal=False)
    assert not {"emissions", "threshold", "segments"} & set(shared.offered("tables")) and not shared.offered("files")


def test_one_validated_region_gives_a_model_without_a_test(tmp_path, rows):
    first = rows.filter("active")["start"][0]
    result = supervised(
        tmp_path, rows, (pl.col("chrom") == "chr1") & pl.col("start").is_between(first - 3000, first + 150)
    )
    assert result.summary["segments"] and len(pages_of(result, 1)) > 2


@pytest.mark.parametrize(
    "labels, message",
    [
        ({"positive": "active"}, "positive needs labelled or negative"),
        ({"labelled": "active"}, "labelled needs positive"),
        ({}, "Give labels"),
        ({"genes": "active"}, "genes and assay go together"),
        ({"genes": "active", "assay": "transcription"}, "has no exons"),
        ({"positive": "elsewhere", "labelled": "all"}, "misses the signal: it is on chr9"),
        ({"positive": "beyond", "labelled": "all"}, "misses the signal: none of its regions"),
        ({"positive": "active", "labelled": "active"}, "one class only"),
        ({"positive": "active", "labelled": "inactive"}, "one class only"),
        ({"positive": "active", "negative": "everything"}, r"contradict each other.*first at chr1:"),
        ({"negative": "everything"}, "looks like the signal in the negatives"),
        ({"negative": "inactive", "tuned": True}, "no tuned cutoff"),
    ],
)
def test_bad_labels(tmp_path, rows, labels, message):
    given = {
        "active": rows.filter("active"),
        "inactive": rows.filter(~pl.col("active")),
        "everything": rows,
        "elsewhere": rows[:5].with_columns(chrom=pl.lit("chr9")),
        "beyond": rows[:5].with_columns(pl.col("start", "end") + 10**7),
    }
    values = {field: regions(given[name]) if name in given else name for field, name in labels.items()}
    with pytest.raises(InputError, match=message):
        analyse(tmp_path, "segment", signal=signal(rows), **values)


def test_a_flat_signal_is_refused(tmp_path, rows):
    with pytest.raises(InputError, match="one value throughout"):
        supervised(tmp_path, rows.with_columns(value=2.0))


@pytest.mark.parametrize(
    "change, message",
    [
        (b"\xff\x00 not json", "not a segment model"),
        (b"[1]", "not a segment model"),
        (b"{}", "not a segment model"),
        ({"format_version": 2}, "another version"),
        ({"transitions": [[0.5, 0.6], [0.5, 0.5]]}, "damaged.*sum to 1"),
        ({"transitions": [[1], [0.5, 0.5]]}, "damaged"),
        ({"edges": [0, 1]}, "damaged.*shape"),
        ({"model": "duration"}, "damaged.*hazards"),
        ({"hazards": [[0.5]]}, "damaged.*hazards"),
        ({"tuned_cutoff": float("nan")}, "damaged"),
    ],
)
def test_bad_model_files(tmp_path, learned, rows, change, message):
    (path := tmp_path / "model.json").write_bytes(
        change if isinstance(change, bytes) else json.dumps(model_of(learned) | change).encode()
    )
    with pytest.raises(InputError, match=message):
        analyse(tmp_path, "segment", signal=signal(rows), trained=path)


def test_methylation_against_cpg_islands(tmp_path, data):
    folder = data / "encode-h1-hg19"
    inputs = {
        "signal": folder / "H1.Bisulfite-Seq.combined.chr21.bedGraph.gz",
        "positive": folder / "chr21.CpGi.hg19.bed",
    }
    result = analyse(tmp_path, "segment", **inputs, labelled="all")
    youden = {method: row["youden"] for method, row in scores(result).items()}
    assert result.summary["direction"] == "low" and youden["hmm"] >= 0.9 and youden["threshold"] >= 0.75
    earlier = analyse(tmp_path, "segment", **inputs, labelled="all", spacing="transitions", viterbi=True)
    assert scores(earlier)["hmm"]["youden"] == youden["hmm_viterbi"] == pytest.approx(0.741, abs=0.001)


def test_ctcf_against_its_peaks(tmp_path, data):
    stem = f"{data}/macs-ctcf-chr22/run_callpeak_narrow0"
    result = analyse(
        tmp_path, "segment", signal=f"{stem}_treat_pileup.bdg.gz", positive=f"{stem}_peaks.narrowPeak", labelled="all"
    )
    assert scores(result)["hmm"]["youden"] >= scores(result)["threshold"]["youden"] - 0.005 > 0.95


def test_a_background_at_another_level_is_named_or_refused(tmp_path):
    rows = chain(0, 16_000, 3, 4)

    def at_depth(depths):
        rates = rows["chrom"].replace_strict(depths, default=1.0) * np.where(rows["active"], 20, 10)
        return rows.with_columns(value=np.random.default_rng(1).poisson(rates).astype(float))

    even = supervised(tmp_path, at_depth({"chr3": 1.0}), pl.col("chrom") == "chr1")
    uneven = supervised(tmp_path, at_depth({"chr3": 1.5, "chr4": 0.5}), pl.col("chrom") == "chr1")
    assert "Take care" not in even.report["headline"]
    assert "too much may be called on chr3, and too little may be called on chr4" in uneven.report["headline"]
    for depth in (0.55, 1.6):
        other = signal(at_depth(dict.fromkeys(rows["chrom"], depth)))
        with pytest.raises(InputError, match="as on another scale"):
            analyse(tmp_path, "segment", signal=other, trained=even.file("model.json"))


def test_the_headline_says_when_most_calls_are_false(tmp_path):
    rows = chain(0, 60_000).with_columns(active=pl.int_range(pl.len()) % 2_000 < 5)
    rare = supervised(tmp_path, rows.with_columns(value=np.random.default_rng(1).normal(1.2 * rows["active"])))
    assert f"{1 - scores(rare)['hmm']['precision']:.0%} of what it calls is not active" in rare.report["headline"]
    assert "is not active" not in supervised(tmp_path, chain(0)).report["headline"]
