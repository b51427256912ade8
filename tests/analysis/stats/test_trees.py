import numpy as np
import pytest
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

from analysis.stats import roc, trees


def sample(rows, seed=0, share=0.5):
    """Only the first of three features matters."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < share
    values = rng.normal(size=(rows, 3))
    values[:, 0] += 1.5 * y
    return trees.as_ranks(values), y, rng


def test_a_tree_has_the_leaves_of_scikit_learns_classifier_with_one_more_row_in_each():
    x, y, rng = sample(400)
    theirs = DecisionTreeClassifier(min_samples_leaf=60, random_state=0).fit(x, y)
    leaves = theirs.apply(x)
    expected = [(y[leaves == leaf].sum() + y.mean()) / ((leaves == leaf).sum() + 1) for leaf in leaves]
    np.testing.assert_allclose(trees.single(x, y, 60, rng).predict(x), expected)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("missing", [0, 0.2])
def test_predictions_and_forks_follow_scikit_learns_public_classifier(missing, seed):
    x, y, rng = sample(1000, seed)
    x[:, 1] //= 100
    x[rng.random(x.shape) < missing] = np.nan
    leaves = DecisionTreeClassifier(min_samples_leaf=60, random_state=0).fit(x, y).apply(x)
    tree = trees.single(x, y, 60, rng)
    used = set()

    def leaf_of(row, node=0):
        while fork := tree.fork(node):
            used.add(fork.feature)
            value = row[fork.feature]
            node = fork.missing if np.isnan(value) else fork.low if value <= fork.threshold else fork.high
        return node

    walked = [leaf_of(row) for row in x]
    assert len(set(zip(walked, leaves, strict=True))) == len(set(walked)) == len(set(leaves)) > 5
    np.testing.assert_array_equal(tree.predict(x), tree.probabilities[walked])
    assert set(tree.features()) == used


def test_a_bag_agrees_with_scikit_learns():
    x, y, rng = sample(600)
    theirs = BaggingClassifier(DecisionTreeClassifier(min_samples_leaf=25), 100, oob_score=True, random_state=0).fit(
        x, y
    )
    # Their leaf size counts distinct rows, which are 63% of the draws that ours counts.
    ours = trees.bag(x, y, 40, 100, rng).votes(x, np.arange(len(y))).mean(axis=0)
    assert np.abs(ours - theirs.oob_decision_function_[:, 1]).mean() < 0.03


def test_votes_out_of_bag_know_nothing_of_random_labels():
    x, y, rng = sample(1000)
    y = rng.permutation(y)
    forest = trees.bag(x, y, 1, 30, rng)
    assert roc.auc(forest.predict(x), y) > 0.95
    assert roc.auc(forest.votes(x, np.arange(len(y))).mean(axis=0).filled(np.nan), y) == pytest.approx(0.5, abs=0.06)


def test_a_rare_class_keeps_its_true_probability_when_the_other_is_sampled():
    x, y, rng = sample(40_000, share=0.01)
    assert trees.bag(x, y, 100, 20, rng).predict(x).mean() == pytest.approx(y.mean(), rel=0.15)


@pytest.mark.parametrize("values", [10.0 ** -np.arange(100, 120), 1e12 + np.arange(20), [-np.inf] * 10 + [np.inf] * 10])
def test_values_that_single_precision_cannot_hold_still_split(values):
    x, y = trees.as_ranks(np.array(values)[:, None]), np.arange(20) < 10
    assert roc.auc(trees.single(x, y, 2, np.random.default_rng(0)).predict(x), y) == 1


def test_a_value_that_no_label_lacked_gives_no_certainty_where_it_is_missing():
    x, y = np.arange(200, dtype=np.float32)[:, None], np.arange(200) >= 140
    forest = trees.bag(x, y, 5, 20, np.random.default_rng(0))
    assert forest.predict(np.array([[0], [np.nan], [199]])) == pytest.approx([0, 0.3, 1], abs=0.02)


def test_missing_is_neither_low_nor_high():
    x = trees.as_ranks(np.array([*range(20), *[np.nan] * 10])[:, None])
    y = np.isnan(x[:, 0])
    assert roc.auc(trees.single(x, y, 2, np.random.default_rng(0)).predict(x), y) == 1


def test_tuning_gives_noise_large_leaves_and_fine_structure_small_ones():
    x, y, rng = sample(600)
    stripes = x[:, 0] // 30 % 2 == 0
    assert trees.tune(x, rng.permutation(y), rng).forest >= 50
    assert trees.tune(x[:, :1], stripes, rng).forest <= 10


def test_swapping_one_feature_predicts_as_a_copy_with_that_column_does():
    x, y, rng = sample(600)
    forest = trees.bag(x, y, 20, 10, rng)
    before, after = forest.swapped(x, x[::-1])
    assert np.allclose(before, forest.predict(x))
    for feature in range(3):
        assert np.allclose(after[feature], forest.predict(np.where(np.arange(3) == feature, x[::-1], x)))
