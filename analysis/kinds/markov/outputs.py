"""The summary, tables and files of a result."""

from typing import NamedTuple, TypedDict

from analysis.engine.outputs import PLACE, Column, Output, always
from analysis.text import words

AT_CHANCE, BEATS_CHANCE, BEATS_GC = "not shown to beat chance", "better than chance", "better than GC content"


class Summary(TypedDict):
    samples: int
    states: list[str]
    bin_size: int
    order: int
    tested: int
    better_than_chance: int
    better_than_gc: int
    best_state: str
    best_auc: float
    scored_state: str
    change_probability: float


class Evaluation(NamedTuple):
    """How one state's chains did: the columns of `evaluation` that follow its label."""

    precision: float
    recall: float
    auc: float
    gc_auc: float
    n: int
    auc_lower: float
    auc_upper: float
    verdict: str


STATE = Column("state", "The commonest state among the bins' samples.")
CHOSEN_UNIT = [
    *PLACE,
    STATE,
    Column("stable", "Whether the bin is of the stable class, going by the samples. If not, it is variable."),
    Column("variability", "The number of states that the samples have here."),
    Column("gc", "The share of its bases that are G or C.", "GC", shown_as=words.percent),
    Column("log_odds", "In bits, by chains that did not learn from it. Above 0, it is called stable.", "score (bits)"),
]

OUTPUTS = [
    Output(
        "evaluation",
        "how well DNA tells stable from variable",
        always,
        [
            STATE,
            Column(
                "precision",
                "Of the held-out bins that were called stable, the share that are.",
                "stable calls that are right",
                shown_as=words.percent,
            ),
            Column(
                "recall",
                "Of the held-out stable bins, the share that were called stable.",
                "stable bins found",
                shown_as=words.percent,
            ),
            Column("auc", "The chance that a held-out stable bin outscores a variable one; 0.5 by guessing.", "AUC"),
            Column("gc_auc", "The AUC of GC content alone.", "AUC of GC"),
            Column("n", "The bins of both classes. Half are stable.", "bins"),
            Column("auc_lower", "The lower end of the AUC's interval: 95% for all tested states at once.", "AUC from"),
            Column("auc_upper", "The upper end of that interval.", "AUC to"),
            Column("verdict", "Whether the chains are shown to beat chance, and GC content too."),
            Column("held_out", "What was held out in turn: chromosomes, or blocks if those were too few."),
            Column("stable_variability", "The mean number of states in a stable bin."),
            Column("variable_variability", "The mean number of states in a variable bin."),
            Column("stable_gc", "The share of G and C in the stable bins."),
            Column("variable_gc", "The share of G and C in the variable bins."),
        ],
    ),
    Output(
        "orders",
        "how well DNA tells stable from variable",
        always,
        [
            STATE,
            Column("order", "How many bases before it each base depends on."),
            Column("auc", "The held-out AUC of chains of this order.", "AUC"),
        ],
    ),
    Output(
        "skipped",
        "how well DNA tells stable from variable",
        always,
        [
            STATE,
            Column("usable", "Its bins that have whole, unmasked DNA free of N, and a state in enough samples."),
            Column("per_class", "The stable bins that could be taken from those, and as many variable ones."),
        ],
    ),
    Output("_histograms", "how well DNA tells stable from variable", always),
    Output("_curves", "how well DNA tells stable from variable", always),
    Output(
        "kmers",
        "the most telling DNA words",
        always,
        [
            STATE,
            Column("kmer", "A word of order + 1 bases.", "word"),
            Column("reverse_complement", "The same word on the other strand. The two are counted together."),
            Column("stable", "How often it occurs in the stable bins."),
            Column("variable", "How often it occurs in the variable bins."),
            Column("log2_ratio", "log2(p / q), where p and q are its frequencies in the stable and variable bins."),
            Column("divergence", "(p − q) log2(p / q): what it adds to the difference between the classes, in bits."),
        ],
    ),
    Output(
        "predictions",
        "the bins' states and scores",
        columns=[*CHOSEN_UNIT, Column("fold", "The group with which it was held out, from 0.")],
        parquet=True,
    ),
    Output("extremes", "the bins' states and scores", columns=CHOSEN_UNIT, genes=True),
    Output("_inputs", "the bins' states and scores"),
    # Good chains say where a state is stable, and those of order 0 give each unit's GC content.
    Output("log_odds.bw", "the scores along the genome"),
    Output("posterior.bw", "the scores along the genome"),
    Output(
        "_cells",
        "the scores along the genome",
        columns=[
            Column("chromosome", "Click it to see its scores."),
            Column("units", "The bins that were scored: those with whole, unmasked DNA free of N.", "bins"),
            Column(
                "mean_log_odds", "Their mean score, in bits. Above 0 is more like stable bins.", "mean score (bits)"
            ),
        ],
    ),
]
