"""The summary, tables and files of a result."""

from typing import TypedDict

from analysis.engine.outputs import PLACE, Column, Output, always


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


VARIABILITY = Column("variability", "The number of states that at least min_count samples have in a unit.")
FOREGROUND = Column(
    "foreground_agreement", "The agreement without the units in which both samples are in the commonest state."
)

SWITCH = [
    Column("from", "The state in the first sample, or in more than half of the first group."),
    Column("to", "The state in the second."),
]

OUTPUTS = [
    Output(
        "variability",
        "how variable each state is",
        always,
        [VARIABILITY, Column("units", "How many units have this variability.")],
    ),
    Output(
        "variability_by_state",
        "how variable each state is",
        always,
        [
            Column("state", "The dominant state: the commonest among a unit's samples."),
            VARIABILITY,
            Column("units", "How many units have this dominant state and this variability."),
        ],
    ),
    Output(
        "states",
        "how variable each state is",
        always,
        [
            Column("state", "Its label in the segmentations."),
            Column("share", "Its share of all calls. A call is one sample's state in one unit."),
            Column("dominant_units", "The units in which it is the commonest state."),
            Column("unanimous_units", "The units in which two or more samples have a state, and all have this one."),
            Column("mean_variability", "The mean variability of the units in which it is the commonest state."),
            Column("consistency", "Where one sample has this state, the chance that a second has it too."),
            Column("main_partner", "The state that a second sample most often has instead."),
        ],
    ),
    Output(
        "trades",
        "which states trade places",
        always,
        [
            Column("state", "The state of one sample."),
            Column("other", "The state of another sample in the same unit.", "other state"),
            Column("pairs", "The pairs of samples with these two states, summed over all units."),
            Column("share", "Where one sample has the state and another does not, how often that one has the other."),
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
            Column("units", "The units in which both have a state."),
            Column("agreement", "The share of those units in which they have the same state."),
            FOREGROUND,
        ],
    ),
    Output(
        "samples",
        "the agreement between samples",
        always,
        [
            Column("sample", "Its name."),
            Column("units", "The units in which it has a state."),
            Column("agreement", "How often another sample has the same state, pooled over all others and all units."),
            FOREGROUND,
            Column("closest", "The sample with which it has the highest foreground agreement."),
            Column("off_grid", "Its segments that start or end inside a unit, except at a chromosome's end."),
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
                "One column for each state: the samples that have it in this unit. A label that is another column's "
                'name, or looks like a pattern, gets "state " in front.',
            ),
            VARIABILITY,
            Column("dominant", "The commonest state; Tie if there are several, unless ties is lowest."),
            Column("entropy", "How evenly the samples are spread over states, in bits; 0 if all agree."),
            Column("epilogos", "How unlike the whole genome's mix of states this unit's is, in bits."),
            Column("samples", "The samples that have a state here. Units without any have no row."),
            Column("agreeing", "The samples that have the dominant state."),
        ],
    ),
    Output("consensus.bed", "the states along the genome"),
    Output(
        "_cells",
        "the states along the genome",
        columns=[
            Column("chromosome", "Click it to see its states."),
            Column("units", "The units in which a sample has a state."),
            Column("mean_variability", "The mean over those units."),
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
            Column("length", "In bases."),
            Column("dominant", "The commonest state: all along a stable region, or at a variable one's peak."),
            Column("agreeing", "The samples that have that state there."),
            Column("samples", "The samples with any state: in a stable region's first unit, or a variable one's peak."),
            Column("variability", "At a variable region's peak: the states that at least min_count samples have."),
            Column("entropy", "At that peak: how evenly the samples are spread over states, in bits."),
            Column("unlikeness", "How unlike two samples' states are, in bits, on average over a variable region."),
            Column("score", "Its unlikeness times log2(1 + its units), by which variable regions are ranked."),
        ],
    ),
    Output(
        "switches",
        "which states trade places",
        always,
        [
            *SWITCH,
            Column("units", "The units that have these two states."),
            Column("regions", "The unbroken stretches that those units make."),
            Column("share", "Their share of the units that have the first state."),
        ],
    ),
    Output(
        "switched",
        "the states along the genome",
        columns=[*PLACE, *SWITCH, Column("length", "In bases.")],
        parquet=True,
        genes=True,
    ),
]
