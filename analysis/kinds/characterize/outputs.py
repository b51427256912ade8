"""The summary, tables and files of a result."""

from typing import NotRequired, TypedDict

from analysis.engine.outputs import GENE, PLACE, Column, Output, always

MORE, LESS, EXPLAINED, NO_DIFFERENCE = "higher", "lower", "explained by matching", "no clear difference"
"""The verdicts on a feature."""
OVERLAPS = ("regions", "state")
"""The types of feature that a place overlaps or not."""
COVERAGE = "coverage"
"""Their type where the regions are wide, and are measured by the share of their bases."""


class Summary(TypedDict):
    regions: int
    """Those with a control."""
    unmatched: int
    controls: int
    matched_on: list[str]
    features: int
    """Those that could be tested."""
    higher: int
    lower: int
    explained: int
    shown: list[str]
    """The features that have a distribution, a profile and a column in `regions`."""
    auc: float | None
    baseline_auc: float | None
    cross_validation: str | None
    by_bases: NotRequired[bool]
    """Whether the regions are wide, so that common sets and states, and the context, are shares of their bases."""


FEATURE = Column("feature", "A track, one of its states, or a measure of the DNA.")
NAME = Column("name", "From your file.")
ABOUT = [column.name for column in (*PLACE, NAME, *GENE)]
"""The columns of `regions` that are no feature."""
EFFECT = (
    "Positive if there is more in the regions. For region sets and states, log2 of the ratio of the shares that "
    "overlap, or for coverage of the shares of bases, each with half an overlap added; for the others, the "
    "difference in standard deviations."
)
UNMATCHED = "controls that are not matched for genes or GC"
VALUES = "each feature's values in and around the regions"

OUTPUTS = [
    Output(
        "features",
        "each feature's effect",
        always,
        [
            FEATURE,
            Column("effect", EFFECT),
            Column("low", "The lower end of the effect's 95% interval.", "95% from"),
            Column("high", "Its upper end.", "95% to"),
            Column("auc", "The chance that a region has more of it than a control; a tie counts half.", "AUC"),
            Column("p", "Two-sided. It allows for neighbouring regions being alike.", "p-value"),
            Column("q", "The least false discovery rate at which it is called.", "false discovery rate"),
            Column("verdict", "Higher or lower in the regions, explained by matching, or no clear difference."),
            Column("type", "Regions, state, signal, methylation, DNA, or coverage: a common set in wide regions."),
            Column("in_regions", "The share of the regions that overlap it, or its mean in them.", private=True),
            Column("in_controls", "The same of the controls, of which one region's together count once.", private=True),
            Column("effect_unmatched", f"The effect against {UNMATCHED}.", "before matching"),
            Column("q_unmatched", f"The false discovery rate against {UNMATCHED}."),
            Column("regions", "How many were compared: those where it has data, and at one of their controls."),
            Column("controls", "How many of their controls were."),
            Column("regions_overlapping", "How many of those regions share a base with it."),
            Column("controls_overlapping", "How many of those controls do."),
            Column("track", "The input that it is from."),
            Column("problem", "Why it was not tested."),
            Column(
                "group", "Of the stronger calls that lead a group, the one most like it (|r| ≥ 0.5); or else itself."
            ),
            Column("group_size", "How many features that group has."),
            Column(
                "adds",
                "Whether it is among the few called features that each add to the rest of those.",
                "adds something",
            ),
            Column(
                "p_given_others",
                "Its p-value once the other features that add something are allowed for.",
                "p-value given the others",
            ),
        ],
    ),
    Output(
        "evaluation",
        "held-out performance",
        always,
        [
            Column("method", "What the trees learnt from. All had the matching variables.", "learnt from"),
            Column("auc", "The chance that a held-out region scores above a held-out control.", "AUC"),
            Column("low", "The lower end of its 95% interval.", "95% from"),
            Column("high", "Its upper end.", "95% to"),
            Column("regions", "How many were judged. A type of feature is judged where it has data."),
        ],
    ),
    Output(
        "balance",
        "how well the controls match",
        always,
        [
            Column("variable", "What controls can be matched on.", "property"),
            Column("matched", "Whether they were."),
            Column("unknown", "The regions for which the genes or the DNA do not tell it."),
            Column(
                "regions",
                "Its mean in the regions; geometric for lengths, and for "
                "distances and counts with 200 and 1 added and taken off again.",
            ),
            Column("controls", "The same of the controls."),
            Column("unmatched", f"The same of {UNMATCHED}.", "before matching"),
            Column("difference", "Regions less controls, in standard deviations. Within 0.1 is a good match."),
            Column("difference_unmatched", f"The same against {UNMATCHED}.", "difference before"),
        ],
    ),
    Output(
        "context",
        "where in genes the regions and controls lie",
        always,
        [
            Column("context", "The first that a place overlaps: promoter, exon, intron, gene body, or intergenic."),
            Column("regions", "The share of the regions; of wide ones, the mean share of their bases."),
            Column("controls", "The share of the controls."),
            Column("unmatched", f"The share of {UNMATCHED}.", "before matching"),
        ],
    ),
    Output(
        "regions",
        "the regions with their features",
        genes=True,
        columns=[
            *PLACE,
            NAME,
            Column("*", "A feature's value in the region; 1 for an overlap and 0 for none, or the share covered."),
        ],
    ),
    Output("unmatched", "the regions without a control", genes=True, columns=PLACE),
    Output(
        "candidates",
        "the candidates with their scores",
        genes=True,
        columns=[
            *PLACE,
            NAME,
            Column("score", "From 0, like a control, to 1, like a region; by trees that never saw this stretch."),
            Column("in_regions", "Whether it overlaps one of the regions."),
            Column("rank", "1 is the most like the regions."),
        ],
    ),
    Output(
        "distributions",
        VALUES,
        columns=[
            FEATURE,
            Column("low", "Where a bin of its values begins. The first also holds the few below."),
            Column("high", "Where it ends. The last also holds the few above."),
            Column("regions", "The share of the regions in the bin."),
            Column("controls", "The share of the controls."),
        ],
    ),
    Output(
        "profiles",
        VALUES,
        columns=[
            FEATURE,
            Column("group", "Regions or controls."),
            Column("position", "The middle of a bin, in bases from the middle of the place."),
            Column("mean", "The feature's mean there; for a set or a state, the share of bases in it."),
            Column("low", "The lower end of its 95% band.", "95% from"),
            Column("high", "Its upper end.", "95% to"),
            Column("n", "The places with data."),
        ],
    ),
    Output("_roc", "the ROC curves"),
    Output("controls.bed", "the controls"),
    Output("candidates.bed", "the candidates with their scores"),
]
