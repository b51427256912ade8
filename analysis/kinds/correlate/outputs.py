"""The summary, tables and files of a result."""

from typing import TypedDict

from analysis.engine.outputs import PLACE, Column, Output, always
from analysis.methods.correlation.facts import PairFacts
from analysis.methods.correlation.outputs import PAIR, PAIR_OUTPUTS


class Overall(TypedDict):
    tracks: list[str]
    unit: str
    """What an observation is: a piece, a bin or a region."""
    pairs: int
    windows: bool
    """Whether they were looked at."""


class Summary(Overall, PairFacts):
    """With windows, `regions` and `differences` count those of all pairs. A lone pair adds its main facts."""


PAIR_COLUMNS = [
    *PAIR,
    Column("r", "The correlation over the genome, from -1 to 1."),
    Column("n", "The bins or regions compared, or else the stretches where both tracks are constant.", "data points"),
    Column("bases", "The bases with data that r rests on."),
    Column("ci_low", "The lower end of r's 95% interval. Empty under 200 data points.", "95% from"),
    Column("ci_high", "The upper end of r's 95% interval.", "95% to"),
    Column("p_shift", "The p-value: the share of circular shifts of one track that correlate as strongly."),
    Column("p_floor", "The smallest p-value that so many shifts can give."),
    Column("r_min", "The lowest r of a chromosome with 100 data points, or a tenth as many as the largest has."),
    Column("r_max", "The highest r of such a chromosome."),
    Column("r_without_loci", "r without the few loci that decide it.", "r without them"),
    Column("recommended_size", "The smallest window size that covers 95% as much data as any, in bases."),
    Column("tested", "The windows that were tested, of all sizes."),
    Column("regions", "The regions in which the two agree less, or more, than usual.", "unusual regions"),
    Column("loci", "If leaving out a few loci moves r by 0.2 or more: how many.", "loci that decide r"),
    Column(
        "differences",
        "Candidate places where one track is higher. Empty unless both are of one mark and type.",
        "candidate differences",
    ),
    Column("difference_scale", "How levels were compared: as a ratio, in percentage points, or as standard scores."),
    Column(
        "enrichment_ratio",
        "If one track's peaks stand 2 to 4 times as far above its background, and that was scaled away: a's over b's.",
    ),
    Column("shared_bases", "For two sets of peaks: the bases in both."),
    Column("share_of_a", "The share of the first set's bases that are in both."),
    Column("share_of_b", "The share of the second set's bases that are in both."),
    Column("jaccard", "The bases in both sets, as a share of those in either.", "Jaccard index"),
    Column("enrichment", "The bases in both sets, over what an even spread would give.", "fold enrichment"),
    Column("verdict", "If r was checked: the one other choice of method that moves it most."),
    Column("problem", "Why r is undefined, if it is."),
    Column("same", "The fields in which the two tracks are alike, such as their mark.", private=True),
]
CHECK_OUTPUTS = [
    Output(
        "checks",
        "r under other choices",
        always,
        [
            *PAIR,
            Column("check", "The one choice of method that was changed.", "choice"),
            Column("bases", "The size of the bins, or the shift of the second track; 0 for other choices."),
            Column("r", "The correlation under that choice."),
            Column("n", "The stretches, bins or regions that were compared.", "data points"),
        ],
    ),
    Output(
        "contributors",
        "the loci that contribute most to r",
        columns=[
            *PAIR,
            *PLACE,
            Column("contribution", "What this locus adds to r. Those of all loci add up to r."),
            Column("r_without", "r with this one locus left out.", "r without it"),
        ],
        genes=True,
    ),
    Output(
        "_density",
        "the tracks' values against each other",
        columns=[
            *PAIR,
            *(Column(edge, "An edge of the cell.") for edge in ("x0", "x1", "y0", "y1")),
            Column("weight", "The bases or data points in the cell."),
        ],
    ),
    Output("_verdicts", "r under other choices", always, [*PAIR, Column("robust", "Whether r survives each choice.")]),
]
TRACK = Column("track", "The track's name.")
LOADING = "The track's correlation with the component."

OUTPUTS = [
    Output("pairs", "each pair's genome-wide r", always, PAIR_COLUMNS),
    *PAIR_OUTPUTS,
    *CHECK_OUTPUTS,
    Output(
        "tree",
        "how the tracks cluster",
        always,
        [
            Column("first", "One of the two clusters that merge. Tracks are numbered from 0, and merges follow on."),
            Column("second", "The other cluster."),
            Column("distance", "The mean of 1 − r between the tracks of the two. An undefined r counts as 0."),
        ],
    ),
    Output(
        "components",
        "how the tracks cluster",
        always,
        [
            TRACK,
            Column("component", "The principal component of the matrix of r. The first explains most."),
            Column("loading", LOADING),
            Column("variance_share", "The share of all the tracks' variance that the component explains."),
        ],
    ),
    Output("_fields", "the tracks' fields"),
    # The page's form of components, with a column for each.
    Output("_loadings", "how the tracks cluster", always, [TRACK, Column("component *", LOADING)]),
]
