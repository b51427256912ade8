"""The summary, tables and files of a result."""

from typing import NamedTuple, NotRequired, TypedDict

from analysis.engine.outputs import PLACE, Column, Output, always
from analysis.text import words


class Summary(TypedDict):
    p_value: float
    has_signal: bool
    beats_score: bool | None
    auc: float
    score_auc: float | None
    chance_auc: NotRequired[float | None]
    """What chance overlap alone gives, where the labels owe something to it."""
    auc_gain: dict[str, float] | None
    """The fields of `roc.Interval`."""
    regions: int
    positives: int
    negatives: int
    untested: int
    features: list[str]
    score_source: str | None
    cross_validation: str
    permutations: int
    leaf_size: dict[str, int]
    """The fields of `trees.Leaves`."""


class Node(NamedTuple):
    """A row of the table `tree`."""

    node: int
    parent: int | None
    feature: str | None
    side: str | None
    cutoff: float | None
    with_missing: bool | None
    regions: int
    positives: int
    leaf: bool


FEATURE = Column("feature", "What the trees learn from: score is the enrichment score.")
TESTED = Column("tested", "What you said of it: positive, negative or untested.")
# The user's columns come first, so theirs keeps the plain name.
UNLESS_YOURS = " If your file has a column of this name, this is yours, and ours is numbered."

OUTPUTS = [
    Output(
        "evaluation",
        "held-out performance",
        always,
        [
            Column("method", "One tree, all trees together (forest) that give the ranking, or the enrichment score."),
            Column(
                "auc",
                "The chance that a positive ranks above a negative: held out for trees, and for the score in its "
                "better direction.",
                "AUC",
            ),
            Column("accuracy", "The share of held-out regions called rightly. The score's cutoff is set in training."),
        ],
    ),
    Output(
        "subsets",
        "held-out performance",
        always,
        [
            Column("features", "The only ones that these models had."),
            Column("tree_accuracy", "The share of held-out regions that one tree calls rightly.", "one tree"),
            Column("forest_accuracy", "The share that all trees together call rightly.", "all trees"),
        ],
    ),
    Output(
        "importance",
        "which features matter",
        always,
        [
            FEATURE,
            Column("importance", "The rise in the trees' squared error on unseen regions when it is shuffled."),
            Column("auc", "Of this feature alone, in its better direction, on labelled regions that have it.", "AUC"),
            Column(
                "direction",
                "Whether the positives have high or low values of it.",
                "positives have",
                shown_as=words.spelt({"high": "higher values", "low": "lower values"}),
            ),
            Column("chance", "An importance up to this could be chance, or is too small to matter."),
            Column(
                "verdict",
                "Matters: it helps beyond chance. Only with others: it helps, but is alike in positives and negatives, "
                "as a matched feature is. Not shown: it could be chance, or the labels show no signal.",
            ),
            Column("rank", "Among the features that matter; 1 is the most important."),
        ],
    ),
    Output(
        "ranking",
        "the candidates with their ranks, labels and features",
        genes=True,
        columns=[
            *PLACE,
            Column("probability", "That it is positive. For a labelled region, by trees that never saw its label."),
            Column("rank", "1 is the most probable. Ties go by the enrichment score, and then by position."),
            TESTED,
            Column(
                "*",
                "A column of your file, or a feature's value in the region. Where two share a name, the later one "
                "gets a number, as in rank (2).",
            ),
            Column("tss_distance", f"The bases to the nearest start site; 0 if they touch.{UNLESS_YOURS}"),
            Column("tss_score", f"From 0 (near) to 5: log10(1 + that distance), rounded down.{UNLESS_YOURS}"),
            Column("histone_coverage", f"(length mod 147) / 147, the part of a nucleosome left over.{UNLESS_YOURS}"),
            Column("length", f"In bases.{UNLESS_YOURS}"),
        ],
    ),
    Output("ranking.bed", "the candidates with their ranks, labels and features"),
    Output("_numbers", "the candidates with their ranks, labels and features"),
    Output(
        "_points",
        "the candidates with their ranks, labels and features",
        columns=[TESTED, Column("*", "The feature's value in the region.")],
    ),
    # A curve steps through the labels in the order of a feature, which a reader may know, such as length.
    Output(
        "roc",
        "the ROC curves",
        columns=[
            FEATURE,
            Column("false_positive_rate", "The share of negatives that pass a cutoff, in its better direction."),
            Column("true_positive_rate", "The share of positives that pass the same cutoff."),
        ],
    ),
    Output("_model_roc", "the ROC curves"),
    Output(
        "tree",
        "the decision tree",
        columns=[
            Column("node", "Its number; 0 is the root."),
            Column("parent", "The node that it branches from."),
            Column("feature", "The feature on which its parent splits."),
            Column("side", "Low if it takes the values up to the cutoff, and high if those above."),
            Column("cutoff", "In the feature's units. Empty where regions with a value part from those without."),
            Column("with_missing", "Whether labelled regions that lack the feature go this way."),
            Column("regions", "The labelled regions that reach it."),
            Column("positives", "How many of those are positive."),
            Column("leaf", "Whether it splits no further."),
        ],
    ),
]
