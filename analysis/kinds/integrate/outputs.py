"""The summary, tables and files of a result."""

from typing import TypedDict

from analysis.engine.outputs import PLACE, Column, Output, always
from analysis.text import words


class Summary(TypedDict):
    samples: int
    states: list[str]
    commonest_state: str
    bin_size: int
    cell_size: int
    units: int
    compared_units: int
    """Those in which two or more samples have a state. Format version 1 lacks it."""
    calls: int
    unanimous_units: int
    tied_units: int
    sides: list[str]
    """The samples or groups that switches are from and to, if any. Results of 0.2.0 and earlier lack these two."""
    mean_variability: float
    mean_entropy: float


VARIABILITY = Column("variability", "The number of states that enough samples (min_count) have in a bin.")
FOREGROUND = Column(
    "foreground_agreement",
    "The agreement without the bins in which both samples are in the commonest state.",
    "without the commonest state",
    shown_as=words.percent,
)

SWITCH = [
    Column("from", "The state in the first sample or group."),
    Column("to", "The state in the second."),
]

OUTPUTS = [
    Output(
        "variability",
        "how variable each state is",
        always,
        [VARIABILITY, Column("units", "How many bins of two or more samples have this variability.", "bins")],
    ),
    Output(
        "variability_by_state",
        "how variable each state is",
        always,
        [
            Column("state", "The dominant state: the commonest among a bin's samples."),
            VARIABILITY,
            Column("units", "How many bins have this dominant state and this variability.", "bins"),
        ],
    ),
    Output(
        "states",
        "how variable each state is",
        always,
        [
            Column("state", "Its label in the segmentations."),
            Column("share", "Its share of all calls. A call is one sample's state in one bin.", shown_as=words.percent),
            Column(
                "dominant_units",
                "The bins of two or more samples in which it is the commonest state.",
                "bins where commonest",
            ),
            Column(
                "unanimous_units",
                "The bins in which two or more samples have a state, and all have this one.",
                "bins where all agree",
            ),
            Column("mean_variability", "The mean variability of the bins in which it is the commonest state."),
            Column(
                "consistency",
                "Where one sample has this state, the chance that a second has it too.",
                shown_as=words.percent,
            ),
            Column("main_partner", "The state that a second sample most often has instead.", "most often replaced by"),
        ],
    ),
    Output(
        "trades",
        "which states replace each other",
        always,
        [
            Column("state", "The state of one sample."),
            Column("other", "The state of another sample in the same bin.", "other state"),
            Column("pairs", "The pairs of samples with these two states, summed over all bins.", "pairs of samples"),
            Column(
                "share",
                "Where one sample has the state and another does not, how often that one has the other.",
                shown_as=words.percent,
            ),
            Column(
                "enrichment",
                "That share, divided by the other state's share of the calls outside the first state. Above 1, it "
                "takes the first one's place more often than its abundance explains.",
            ),
        ],
    ),
    Output(
        "similarity",
        "the agreement between samples",
        always,
        [
            Column("a", "One sample.", "sample"),
            Column("b", "The other sample.", "other sample"),
            Column("units", "The bins in which both have a state.", "bins"),
            Column("agreement", "The share of those bins in which they have the same state.", shown_as=words.percent),
            FOREGROUND,
        ],
    ),
    Output(
        "samples",
        "the agreement between samples",
        always,
        [
            Column("sample", "Its name."),
            Column("units", "The bins in which it has a state.", "bins"),
            Column(
                "agreement",
                "How often another sample has the same state, pooled over all others and all bins.",
                shown_as=words.percent,
            ),
            FOREGROUND,
            Column("closest", "The sample with which it has the highest agreement without the commonest state."),
            Column(
                "off_grid",
                "Its segments that start or end inside a bin, except at a chromosome's end.",
                "edges within a bin",
            ),
        ],
    ),
    Output(
        "units",
        "the states along the genome",
        parquet=True,
        columns=[
            *PLACE,
            Column(
                "*",
                "One column for each state: the samples that have it in this bin. A label that is another column's "
                'name, or looks like a pattern, gets "state " in front.',
            ),
            VARIABILITY,
            Column(
                "dominant", "The commonest state; Tie if there are several, unless ties is lowest.", "commonest state"
            ),
            Column("entropy", "How evenly the samples are spread over states, in bits; 0 if all agree."),
            Column("epilogos", "How unlike the whole genome's mix of states this bin's is, in bits."),
            Column("samples", "The samples that have a state here. Bins without any have no row."),
            Column("agreeing", "The samples that have the dominant state.", "samples with it"),
        ],
    ),
    Output("consensus.bed", "the states along the genome"),
    Output(
        "_cells",
        "the states along the genome",
        columns=[
            Column("chromosome", "Click it to see its states."),
            Column("units", "The bins in which two or more samples have a state.", "bins"),
            Column("mean_variability", "The mean over those bins."),
        ],
    ),
    Output("_inputs", "the states along the genome"),
    # Whoever has one of the samples would learn the others' states wherever nothing varies.
    Output("variability.bw", "where the samples agree and differ"),
    Output(
        "extremes",
        "where the samples agree and differ",
        genes=True,
        columns=[
            *PLACE,
            Column("kind", "Stable or variable."),
            Column("length", "In bases.", shown_as=words.bases),
            Column(
                "dominant",
                "The commonest state: all along a stable region, or at a variable one's peak.",
                "commonest state",
            ),
            Column("agreeing", "The samples that have that state there.", "samples with it"),
            Column("samples", "The samples with any state: in a stable region's first bin, or a variable one's peak."),
            Column("variability", "At a variable region's peak: the states that enough samples (min_count) have."),
            Column("entropy", "At that peak: how evenly the samples are spread over states, in bits."),
            Column(
                "unlikeness",
                "How unlike two samples' states are, in bits, on average over a variable region and all "
                "pairs of samples. A pair that agrees counts as 0.",
            ),
            Column("score", "Its unlikeness times log2(1 + its bins), by which variable regions are ranked."),
        ],
    ),
    Output(
        "switches",
        "which states replace each other",
        always,
        [
            *SWITCH,
            Column(
                "units",
                "The bins that have these two states. For groups, the mean over all pairs of one sample from each.",
                "bins",
            ),
            Column("regions", "The unbroken stretches in which more than half of each group has its state."),
            Column("share", "The bins' share of those that have the first state.", shown_as=words.percent),
        ],
    ),
    Output(
        "switched",
        "the states along the genome",
        columns=[*PLACE, *SWITCH, Column("length", "In bases.", shown_as=words.bases)],
        parquet=True,
        genes=True,
    ),
]
