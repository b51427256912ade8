"""The summary, tables and files of a result."""

from typing import TypedDict

from analysis.engine.outputs import PLACE, Column, Output, always
from analysis.text import words


class Contest(TypedDict):
    """The held-out J of the three main methods, and the HMM's specificity. None is for untested."""

    youden: float | None
    youden_tuned: float | None
    youden_threshold: float | None
    winner: str | None
    specificity: float | None


class Summary(Contest):
    observations: int
    unit: str
    bin_size: int | None
    max_gap: int
    chains: int
    model: str
    states: int
    direction: str
    labelled_active: int
    labelled_inactive: int
    segments: int
    active_bases: int
    active_share: float
    log_likelihood: float
    calls: str
    """viterbi, tuned or cutoff. Results of 0.2.0 and earlier lack this and the next."""
    spacing: str
    tuned_cutoff: float | None
    tuned_weight: float
    folds: str


TEST, RUNS = "how well the labels are called", "how long active and inactive runs are"
SEGMENTS, MODEL = "the active segments", "the model, with the signal's distribution"
METHOD = Column(
    "method",
    "How data points were called: hmm is the model as it called the segments; then come its variants, and a threshold.",
)
SENSITIVITY = Column(
    "sensitivity",
    "The share of the data points labelled active that are called active.",
    "active found",
    shown_as=words.percent,
)
YOUDEN = Column("youden", "Youden's J, or sensitivity + specificity − 1: 0 for chance, 1 for no mistake.", "score (J)")
RATES = [
    SENSITIVITY,
    Column(
        "specificity",
        "The share of the data points labelled inactive that are called inactive.",
        "inactive left alone",
        shown_as=words.percent,
    ),
    YOUDEN,
    Column(
        "precision",
        "Of the tested data points that are called active, the share labelled so. With negatives that were chosen "
        "apart, it depends on how many were, and does not hold for the genome.",
        "calls that are right",
        shown_as=words.percent,
    ),
    Column("f1", "The harmonic mean of precision and sensitivity.", "F1"),
]
COUNTS = [Column(label, f"The tested data points that are labelled {label}.") for label in ("active", "inactive")]
POOLED = [
    METHOD,
    *RATES,
    Column("auc", "The area under the ROC curve: 0.5 for chance, 1 for no mistake.", "AUC"),
    Column("youden_min", "The lowest J of a round of testing. The other figures pool the rounds' counts."),
    Column("youden_max", "The highest J of a round."),
    *COUNTS,
]

OUTPUTS = [
    Output("evaluation", TEST, always, POOLED),
    Output(
        "_evaluation", TEST, always, [*POOLED, Column("range", "From the lowest to the highest.", "score by round")]
    ),
    Output(
        "folds",
        TEST,
        always,
        [METHOD, Column("fold", "The held-out part of the labels, from 1.", "round"), *RATES, *COUNTS],
    ),
    Output(
        "roc",
        TEST,
        always,
        [METHOD, Column("false_positive_rate", "1 − specificity, at one of the method's cutoffs."), SENSITIVITY],
    ),
    Output(
        "learning_curve",
        TEST,
        always,
        [
            Column("share", "How much of the training labels the HMM learned from, from 1/16 to all."),
            Column("repeat", "The number of the random draw of that share. There are up to 8."),
            Column(
                "observations",
                "The labelled data points that it learned from, on average over the rounds.",
                "data points",
            ),
            YOUDEN,
        ],
    ),
    Output(
        "rounds",
        TEST,
        always,
        [
            Column("round", "Each set of labelled regions is one round of validation, in the order given."),
            Column("labels", "The regions that were examined in it."),
            Column("observations", "The data points that were labelled by the end of it.", "data points"),
            Column(
                "youden",
                "Held-out J after learning from the rounds so far. All are tested on the same labels.",
                "score (J)",
            ),
            Column("gain", "What this round added to J."),
        ],
    ),
    Output(
        "transitions",
        RUNS,
        always,
        [
            Column("from", "The state of one data point."),
            Column("*", "For each state, the chance that it comes next, over all distances and run lengths."),
        ],
    ),
    Output(
        "lengths",
        RUNS,
        always,
        [
            Column("observations", "The length of a run. Only the duration model has this table.", "data points"),
            Column("inactive", "The chance that an inactive run has this length."),
            Column("active", "The chance that an active run has this length."),
        ],
    ),
    # Segments are the signal's peaks, and within the labelled regions they are the positives.
    Output(
        "segments",
        SEGMENTS,
        genes=True,
        columns=[
            *PLACE,
            Column("rank", "By log odds, the highest first."),
            Column(
                "log_odds",
                "How much likelier the values of its strongest stretch are if active than if not, as a natural log.",
                "evidence (log odds)",
            ),
            Column(
                "posterior",
                "The mean chance that its data points are active. Smooth signals make this too sure.",
                "chance of being active",
                shown_as=words.percent,
            ),
            Column("observations", "The rows or bins of the signal in it.", "data points"),
        ],
    ),
    Output("segments.bed", SEGMENTS),
    Output("_cells", SEGMENTS),
    Output("posterior.bw", SEGMENTS),
    Output(
        "emissions",
        MODEL,
        columns=[
            Column("lower", "The lower end of a range of the signal's values."),
            Column("upper", "Its upper end. Ranges differ in width."),
            Column("*", "For each state, the chance of a value in this range."),
        ],
    ),
    Output(
        "threshold",
        MODEL,
        columns=[
            Column(
                "direction",
                "Whether high or low values are called active.",
                "active values are",
                shown_as=words.spelt({"high": "above", "low": "below"}),
            ),
            Column("cutoff", "Values at or past this are called."),
            Column(
                "maxgap",
                "Calls up to this many bases apart are joined, with all that lies between them.",
                "joins gaps up to",
                shown_as=words.bases,
            ),
            Column(
                "minrun",
                "Joined calls shorter than this many bases are dropped.",
                "shortest call",
                shown_as=words.bases,
            ),
        ],
    ),
    Output("model.json", MODEL),
]
