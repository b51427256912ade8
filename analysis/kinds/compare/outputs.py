"""What a comparison writes."""

from typing import TypedDict

from analysis.engine.outputs import PLACE, Column, Output, Report
from analysis.kinds.compare import Scaling
from analysis.methods.differences.facts import Assay, SiteKind
from analysis.text import words


class Summary(TypedDict):
    groups: list[str]
    samples: list[int]
    replicates: list[int]
    """Like `samples` and `higher`, of each group."""
    groups_are_public: bool
    """Whether the samples' names or the command say which is of which group, and not only their fields."""
    assay: Assay
    sites: SiteKind
    tested: int
    regions: int
    higher: list[int]
    domains: int
    artefacts: int | None
    """Without controls, None."""
    candidates: bool
    """Whether there are no replicates."""
    normalisation: Scaling | None
    shift: float | None
    components: list[float]
    """The shares of the variance that the first two explain."""
    warnings: list[str]
    """About the samples."""
    unchecked: str | None
    """Why the samples could not all be checked, if so. Earlier results lack it."""
    verdict: str
    in_doubt: bool


def is_of_amounts(summary: Summary) -> bool:
    """Whether levels are reads or coverage, which compare as ratios."""
    return summary["assay"] not in ("methylation", "signed")


def if_groups_are_public(report: Report) -> bool:
    """For tables that name samples. Even without a column of groups, the order of their rows would tell those."""
    return report["summary"].get("groups_are_public", False)


EFFECT = Column(
    "effect",
    "The first group against the second, allowing for covariates: a log2 ratio; for methylation, percentage points; "
    "for tracks with negative values or on a log scale, a difference.",
)
Q = Column("q", "The share of false calls to expect among those at least as strong.", "false discovery rate")
SAMPLE = Column("sample", "The track's name."), Column("group", "Its group.")
LEVEL = "Scaled counts, coverage or percent methylation"
CALLS = "the regions that differ"
TRACKS = ("gained.bed", "lost.bed")
"""Those that are higher in the first group, and in the second."""
UNCHANGED = "unchanged.bed"

OUTPUTS = [
    Output(
        "regions",
        CALLS,
        columns=[
            *PLACE,
            EFFECT,
            Q,
            Column("higher", "The group in which it is higher.", "higher in"),
            Column("kind", "A domain is 20 kb or longer, and made of several calls.", "region or domain"),
            Column(
                "mean_first",
                f"{LEVEL}: the mean of the first group's samples, weighted as the covariates require. The effect "
                f"also weighs samples by their reads, and so can differ from the two means.",
                "first group",
            ),
            Column("mean_second", "The same for the second group.", "second group"),
            Column("sites", "How many called windows, probes or runs of CpGs were merged into it.", "merged"),
            Column("doubt", "A change of method that takes away over half of the effect.", "fades when"),
            Column("artefact", "What the controls say against it. Only with controls."),
        ],
        genes=True,
    ),
    Output("regions.bed", CALLS),
    *(Output(file, CALLS) for file in TRACKS),
    Output(UNCHANGED, "every site that was tested"),
    Output(
        "tested",
        "every site that was tested",
        columns=[
            *PLACE,
            EFFECT,
            Column(
                "p",
                "The chance of so strong a difference if there is none. For runs of CpGs, it is by swaps.",
                "p-value",
            ),
            Q,
            Column("mean", f"{LEVEL}: the mean of all samples."),
            Column("cpgs", "For runs of CpGs: how many it has.", "CpGs"),
        ],
    ),
    Output(
        "levels",
        "each sample's level in each region",
        columns=[
            *PLACE,
            *SAMPLE,
            Column(
                "level",
                f"{LEVEL}, on one scale for all samples. Methylation is the mean of the "
                f"CpGs, each weighted by its reads, which count for less the more it has and never for over 50. "
                "A sample that lacks some CpGs is adjusted by how the others differ there.",
            ),
        ],
    ),
    Output(
        "samples",
        "the check of the samples",
        if_groups_are_public,
        [
            *SAMPLE,
            Column(
                "depth",
                "The reads on the bases in use; of a table, its library_size or its rows' sum; or reads per CpG.",
            ),
            Column(
                "in_peaks",
                "The share of its fragments that touch a tested site (FRiP), or of its coverage that lies in them. A "
                "fragment that bridges two separate sites counts twice.",
                "share in peaks",
                shown_as=words.percent,
            ),
            Column("methylation", "The mean over its CpGs, in percent.", "mean methylation", private=True),
            Column("factor", "What its values are multiplied by, to share one scale.", "scaled by"),
            Column("pc1", "Its place on the first principal component.", "PC1"),
            Column("pc2", "Its place on the second.", "PC2"),
            Column("warning", "What is odd about it."),
        ],
    ),
    Output(
        "correlations",
        "the check of the samples",
        if_groups_are_public,
        [
            Column("a", "A sample.", "first sample"),
            Column("b", "Another.", "second sample"),
            Column(
                "r",
                "Their correlation: of log counts, per window if sites are windows, at the stronger half of the sites, "
                "or of levels. With runs of CpGs, the levels are those of stretches of 3 to 200 CpGs at random places.",
            ),
        ],
    ),
    Output(
        "checks",
        "how the calls change with the method",
        if_groups_are_public,
        [
            Column("change", "Another scaling, a replicate left out, or swapped labels."),
            Column("detail", "Which scaling, or which replicates."),
            Column(
                "regions",
                "How many are called then. For runs of CpGs with swapped labels, how many runs are as strong as the "
                "weakest real call.",
            ),
            Column("higher_in_first", "Of those, the ones higher in the first group."),
            Column("higher_in_second", "And in the second."),
            Column(
                "first_still_called",
                "The share of the result's regions higher in the first whose strongest site is still called.",
                shown_as=words.percent,
            ),
            Column("second_still_called", "The same for those higher in the second.", shown_as=words.percent),
            Column(
                "half_effect",
                "The share that keep at least half of their effect.",
                "keep half their effect",
                shown_as=words.percent,
            ),
        ],
    ),
    Output("_points", "every site that was tested"),
]
