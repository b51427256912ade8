"""What a result claims must be so. benchmarks/prioritize_claims.py measures the same rates over more seeds."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from analysis.engine.work import in_turn
from analysis.kinds.prioritize import LEVEL
from analysis.kinds.prioritize.tables import importance_table
from analysis.kinds.prioritize.verdict import Verdict
from analysis.kinds.prioritize.wording import headline
from analysis.methods.classification import held_out, significance
from analysis.methods.classification.importance import importances
from analysis.stats import roc, trees


def places(count):
    rows = np.arange(count)
    return pl.DataFrame({"chrom": (rows * 5 // count).astype(str), "start": rows * 1000, "end": rows * 1000 + 300})


def p_value(values, y, rng, most=19):
    return significance.permutation_test(trees.as_ranks(values), y, most, rng, in_turn, lambda _: None).p


def evaluated(values, y, rng):
    plan = held_out.choose_plan(places(len(y)), y, rng)
    return held_out.evaluate(trees.as_ranks(values), y, plan, [], rng, in_turn)


def at_most_level(claims):
    return sum(claims) <= stats.binom.ppf(0.995, len(claims), LEVEL)


def test_random_labels_on_25_regions_show_a_signal_no_more_often_than_the_level(monkeypatch):
    # The level holds for any number of trees, and a small one allows more seeds.
    monkeypatch.setattr(significance, "TREES", 2)
    rng = np.random.default_rng(0)
    found = np.array([p_value(rng.normal(size=(25, 4)), rng.permutation(25) < 11, rng, 39) for _ in range(300)])
    assert at_most_level(found <= LEVEL)
    assert np.mean(found <= 0.5) == pytest.approx(0.5, abs=0.09)


def test_unrelated_labels_and_features_that_both_cluster_show_no_signal(monkeypatch):
    monkeypatch.setattr(significance, "TREES", 2)
    rng = np.random.default_rng(0)
    clustered = [rng.normal(size=(60, 3)).repeat(5, axis=0) for _ in range(100)]
    assert at_most_level([p_value(rows[:, 1:], rows[:, 0] > 0, rng) <= LEVEL for rows in clustered])


@pytest.mark.parametrize("count", [60, 200])
def test_loci_of_uneven_size_count_once_each(monkeypatch, count):
    """Plain shuffles claim a signal in most runs with 60 labels, and in a third with 200."""
    monkeypatch.setattr(significance, "TREES", 2)
    rng = np.random.default_rng(0)
    loci = [rng.normal(size=(count, 4))[np.cumsum(rng.random(count) < 0.2)] for _ in range(30)]
    assert at_most_level([p_value(rows[:, 1:], rows[:, 0] > np.median(rows[:, 0]), rng) <= LEVEL for rows in loci])


def test_labels_form_runs_if_they_plainly_cluster_or_a_feature_does_too():
    rows = np.arange(24)
    drifting, jumping = (significance.centred_columns(values[:, None]) for values in (rows, rows % 2))
    assert significance.label_runs(rows // 6 % 2 == 0, jumping).tolist() == [0, 6, 12, 18]
    assert significance.label_runs(rows // 3 % 2 == 0, drifting).tolist() == [*range(0, 24, 3)]
    assert significance.label_runs(rows // 3 % 2 == 0, jumping) is None
    assert significance.label_runs(rows // 2 % 2 == 0, drifting) is None


def test_neither_a_matched_feature_nor_one_that_names_the_locus_is_important(few_trees, monkeypatch):
    monkeypatch.setattr(held_out, "TREES", 20)
    rng = np.random.default_rng(0)
    y = (rng.permutation(120) < 60).repeat(5)
    matched = np.empty(600)
    matched[y] = matched[~y] = rng.normal(size=300)
    values = np.column_stack([rng.normal(2 * y) + matched, matched, rng.normal(size=120).repeat(5)])
    found = importances(evaluated(values, y, rng).trials, trees.as_ranks(values), y, LEVEL, rng, in_turn)
    names = ["real", "matched", "locus"]
    assert importance_table(names, found, True, values, y)["feature", "rank"].drop_nulls().rows() == [("real", 1)]
    assert importance_table(names, found, True, values, y)["verdict"].to_list()[1:] == ["only with others", "not shown"]
    assert importance_table(names, found, False, values, y)["rank"].is_null().all()


@pytest.mark.slow
@pytest.mark.parametrize(("count", "alike_over", "seeds"), [(25, 1, 2500), (300, 1, 600), (300, 5, 600)])
def test_unrelated_labels_keep_the_level_over_many_seeds(monkeypatch, count, alike_over, seeds):
    monkeypatch.setattr(significance, "TREES", 2)

    def claims(rng):
        distinct = count // alike_over
        values, y = rng.normal(size=(distinct, 2)), rng.permutation(distinct) < distinct // 2
        return p_value(values.repeat(alike_over, axis=0), y.repeat(alike_over), rng) <= LEVEL

    assert at_most_level([claims(np.random.default_rng(seed)) for seed in range(seeds)])


@pytest.mark.slow
@pytest.mark.parametrize("count", [25, 200])
def test_the_best_possible_score_is_beaten_no_more_often_than_the_interval_allows(few_trees, count):
    def beats(rng):
        y, values = rng.permutation(count) < count // 2, rng.normal(size=(count, 4))
        values[:, 0] += 0.5 * y
        return held_out.against_score(evaluated(values, y, rng).placements[1], values[:, 0], y)[1].lower > 0

    seeds = 150
    assert sum(beats(np.random.default_rng(seed)) for seed in range(seeds)) <= stats.binom.ppf(0.995, seeds, 0.025)


def test_an_effect_that_no_auc_of_one_feature_shows_is_found():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 2))
    assert p_value(values, (values[:, 0] > 0) ^ (values[:, 1] > 0), rng) <= LEVEL


@pytest.mark.parametrize(("count", "sign"), [(25, 1), (80, -1), (400, 1)])
def test_a_score_that_is_all_there_is_to_know_is_not_beaten(count, sign):
    rng = np.random.default_rng([count, sign + 1])
    y = rng.permutation(count) < count // 2
    values = rng.normal(size=(count, 4))
    values[:, 0] += 1.5 * sign * y
    _, gain, direction = held_out.against_score(evaluated(values, y, rng).placements[1], values[:, 0], y)
    assert gain.lower < 0
    assert direction == ("high" if sign > 0 else "low")


def test_a_model_that_knows_only_the_class_shares_has_an_auc_of_a_half():
    """Pooled leave-one-out predictions would give it 0."""
    y = np.arange(13) < 6
    assert evaluated(np.ones((13, 2)), y, np.random.default_rng(0)).placements[:, y].mean() == 0.5


@pytest.mark.parametrize("count", [12, 150])
def test_a_held_out_probability_does_not_depend_on_its_own_label(count):
    rng = np.random.default_rng(0)
    values, y = rng.normal(size=(count, 3)), rng.permutation(count) < count // 2
    x, rows = trees.as_ranks(values), np.arange(count)
    before, after = (
        held_out.probabilities(evaluated(values, labels, np.random.default_rng(1)).trials, x, rows)
        for labels in (y, y ^ (rows == 3))
    )
    assert before[3] == after[3]
    assert (before != after).mean() > 0.5


def test_the_scores_cutoff_is_chosen_without_the_held_out_region():
    score, y = np.array([1, 2, 3, 4, 11, 12, 13, 14, 0.0]), np.arange(9) >= 4
    rows = np.arange(9)
    splits = [held_out.Split(np.delete(rows, row), rows[row : row + 1]) for row in rows]
    assert held_out.score_accuracy(score, y, splits) == held_out.score_accuracy(-score, y, splits) == 8 / 9


@pytest.mark.parametrize(
    ("p", "gain", "beats", "words"),
    [
        (0.2, (0.3, 0.1, 0.5), False, "No signal was found"),
        (0.01, (0.3, 0.1, 0.5), True, "the model beats"),
        (0.01, (0.1, -0.1, 0.3), False, "not shown to beat"),
        (0.01, (-0.1, -0.15, -0.05), False, "go by the score"),
        (0.01, None, None, "no score to compare"),
    ],
)
def test_the_headline_answers_both_questions(p, gain, beats, words):
    verdict = Verdict(significance.Significance(p, 199), 0.8, gain and roc.Interval(*gain), "high")
    assert verdict.beats_score is beats
    assert words in headline(verdict, 25)


def test_a_few_runs_of_labels_cannot_tell_that_there_is_no_signal():
    values, y = np.linspace(0, 1, 30)[:, None], np.arange(30) >= 3
    test = significance.permutation_test(values, y, 19, np.random.default_rng(0), in_turn, lambda _: None)
    said = headline(Verdict(test, 0.9, roc.Interval(-0.1, -0.3, 0.1), "high"), 30)
    assert "cannot tell" in said and "only 2 runs" in said and "score's 1.00" in said


def test_missing_scores_are_put_where_they_suit_the_score_best():
    rng = np.random.default_rng(0)
    for sign in (1, -1) * 10:
        y = rng.permutation(60) < 25
        score = np.where(rng.random(60) < 0.2, np.nan, np.round(rng.normal(size=60) + 2 * y, 1))
        places = np.unique(score[~np.isnan(score)])
        best = max(roc.auc(np.nan_to_num(score, nan=at), y) for at in [places[0] - 1, *(places + 0.01)])
        assert roc.auc(held_out.at_its_best(sign * score, y), y) == pytest.approx(best)
