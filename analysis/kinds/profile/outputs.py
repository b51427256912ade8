"""The summary, tables and files of a result."""

from typing import Literal, TypedDict

from analysis.engine.outputs import PLACE, Column, Output, always
from analysis.methods.params import Anchor

MATRIX = "matrix.npz"
DEEPTOOLS = "deeptools_matrix.gz"
BACKGROUND = "background"
Family = Literal["signal", "signed", "methylation", "regions", "dna"]


class PanelFacts(TypedDict):
    name: str
    unit: str
    """Panels with one unit share their colours and their curves' axis."""
    family: Family
    averaged: int
    """How many tracks it is the mean of."""


class Counts(TypedDict):
    """Sites that needed a rule."""

    without_strand: int
    off_the_end: int
    shorter_than_bins: int
    unknown_chromosome: int
    without_data: int
    without_cluster: int


class Summary(TypedDict):
    sites: int
    control_sites: int
    anchor: Anchor
    upstream: int
    downstream: int
    scaled_length: int
    bin_size: int
    bins: int
    groups: int
    clusters: int
    tracks: list[PanelFacts]
    counts: Counts
    made_by_few: list[str]
    """The tracks with a curve that a few sites make."""


TRACK = Column("track", "The track, or the average of several.")
NAME = Column("name", "The site's name in its file.")
GROUP = Column("group", "The site's region set, or its value in the column split_by.")
SITE = [
    *PLACE,
    NAME,
    Column("strand", "Sites on - are turned. A dot is no strand, and is drawn like +."),
    GROUP,
    Column("cluster", "From 1, for the highest signal. Empty without clusters, or without data."),
    Column("anchor", "Where the site is lined up, from 0: position 0 begins here, or on - ends here."),
    Column("mean *", "The track's mean over the site's bins."),
]

# A mean over few sites is an input's value, and a column's values name groups. So only `_shapes` is public.
OUTPUTS = [
    Output(
        "profile",
        "the mean curves in the tracks' own units",
        columns=[
            TRACK,
            Column(
                "group",
                "A group of sites; cluster 1 and so on; background for all control sites; or background of a group.",
            ),
            Column(
                "position",
                "The bin's first base, negative upstream. With scale, the regions begin at 0.",
                "position (bases)",
            ),
            Column("mean", "Over the sites that have data in this bin."),
            Column("low", "The lower end of the mean's 95% interval. Empty if fewer than five loci have data."),
            Column("high", "Its upper end."),
            Column("n", "The sites that have data in this bin."),
        ],
    ),
    Output(
        "findings",
        "the height of each curve",
        columns=[
            TRACK,
            Column("group", "A group or cluster of sites."),
            Column("sites", "How many of them have data."),
            Column(
                "pattern",
                "A peak or dip against the curve's own ends; a slope; higher or lower throughout than at the control "
                "sites; flat; or unclear for want of data.",
            ),
            Column(
                "position",
                "The first base of the bin at the middle of the peak or dip, at the top of the slope, or where a curve "
                "that is higher or lower throughout is clearly least so. Negative is upstream. The headline gives "
                "both ends of that bin.",
                "position (bases)",
            ),
            Column("value", "The curve there; or its mean, if there is no position."),
            Column("ends", "The mean of the curve's outer tenths.", "at the ends"),
            Column("background", "The mean at the random control sites.", "at control sites"),
        ],
    ),
    Output("sites", "the sites, in the order of the matrix", columns=SITE, genes=True),
    Output(
        "dominant",
        "the few sites that make a curve",
        genes=True,
        columns=[
            *PLACE,
            NAME,
            TRACK,
            Column("group", "The group or cluster whose curve it makes."),
            Column("value", "The site's most extreme bin."),
            Column("typical", "The same for the group's median site.", "typical site"),
        ],
    ),
    Output(
        "scaling",
        "how each track was scaled",
        columns=[
            TRACK,
            Column("input", "One of the inputs that it was made from."),
            Column("role", "signal or control."),
            Column("factor", "What the input's values were multiplied by."),
            Column("pseudocount", "What was added to both sides of a ratio."),
        ],
    ),
    Output(MATRIX, "the matrix of sites by bins"),
    Output(DEEPTOOLS, "the matrix of sites by bins"),
    Output("cluster_*.bed", "the sites of each cluster"),
    Output("group_*.bed", "the sites of each group"),
    Output("_keys", "the sites, in the order of the matrix"),
    Output("_parts", "the names of the groups"),
    Output("_limits", "the range of each track"),
    Output("_shapes", "the shape of each track's mean curve, without its units", always),
]
