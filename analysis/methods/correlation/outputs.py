"""The tables and files of a pair's windows."""

from analysis.engine.outputs import BACKGROUND, PLACE, Column, Output, Report, always, for_signals
from analysis.text import words

MOST_WINDOWS_PER_BASE = 30


def for_few_windows(report: Report) -> bool:
    """Whether a share link may show each window's r.

    Local r is highest at shared peaks. And enough correlations with known tracks would determine an unknown one.
    """
    if any(row.get("has_peaks", True) for row in report["provenance"]["inputs"] if row["role"] not in BACKGROUND):
        return False
    parameters = report["parameters"]
    partners = len(parameters["tracks"]) - 1 if "tracks" in parameters else len(parameters["methods"])
    windows = len(parameters["window_sizes"] or range(5)) / (1 - parameters["overlap"])
    return for_signals(report) and partners * windows <= MOST_WINDOWS_PER_BASE


PAIR = (
    Column("a", "The first track of the pair.", "first track"),
    Column("b", "The second track of the pair.", "second track"),
)
CHROM = Column("chrom", "The chromosome.", "chromosome")
SIZE = Column("size", "The length of a window, in bases.", "window size", shown_as=words.bases)
BEST_SIZE = Column(
    "size",
    "The length in bases of the strongest window here, whose numbers these are.",
    "window size",
    shown_as=words.bases,
)
R = Column("r", "The correlation of the two tracks within the window, from -1 to 1.")
Z = Column(
    "z",
    "How far r is from the mean of this size on this chromosome, in standard deviations. It is no test.",
    "standard deviations from the mean",
)
SCORE = Column(
    "score",
    "The test's result, as a standard normal score: below 0 if the tracks agree less than in windows with as much "
    "signal. Empty if the window was not tested.",
)
TEST = (
    Column("tested_r", "The r that was tested: with extreme values drawn in, or of the fine detail if that says more."),
    Column("expected_r", "What tested_r usually is in windows with as much signal."),
    SCORE,
)
Q = Column(
    "q",
    "The share of false calls to expect among this pair's calls that are at least as strong. Only a test gives one.",
    "false discovery rate",
)
AGREEMENT = Column(
    "direction",
    "high if the tracks agree more here than is usual, low if less.",
    "agreement",
    shown_as=words.spelt({"high": "more than usual", "low": "less than usual"}),
)
LOG2_RATIO = Column(
    "log2_ratio",
    "For tracks without negative values: log2 of the two means beside it, or ±10 if one is zero.",
)
HIGHER = Column("direction", "high if the first track is the higher one, low if the second is.", "higher in")
MEANS = (
    Column(
        "mean_a",
        "The first track's mean over the region. Reads give their count, and tracks with negative values a standard "
        "score.",
        "mean of first",
    ),
    Column("mean_b", "The second track's, scaled to the first one's depth.", "mean of second"),
)
LEVELS = (
    Column("size", "The length in bases of the strongest window, or run of CpGs, here.", "window size"),
    *MEANS,
    Column(
        "difference",
        "First minus second: in percentage points for methylation, and in standard deviations for tracks with "
        "negative values.",
    ),
)

CHROMOSOMES = Output(
    "chromosomes",
    "r by chromosome",
    always,
    [
        *PAIR,
        CHROM,
        Column("r", "The correlation on this chromosome. Empty with under 3 data points, or if a track is constant."),
        Column("n", "The stretches, bins or regions that were compared.", "data points"),
    ],
)
WINDOW_OUTPUTS = [
    Output(
        "distributions",
        "the mean r of each chromosome's windows",
        always,
        [
            *PAIR,
            SIZE,
            CHROM,
            Column("count", "The windows of this size on this chromosome that have an r.", "windows"),
            Column("mean", "The mean of their r.", "mean r"),
            Column("sd", "The standard deviation of their r.", "standard deviation"),
            Column("skewness", "Below 0 if their r has a tail of low values, above 0 if of high ones."),
            Column("kurtosis", "Excess kurtosis: 0 for a normal distribution, and more if extreme windows are common."),
        ],
    ),
    Output(
        "windows",
        "r in each window",
        for_few_windows,
        [*PAIR, SIZE, *PLACE, R, Column("n", "The data points in it.", private=True), Z, SCORE],
        parquet=True,
    ),
    Output(
        "regions",
        "the regions of unusual agreement",
        for_signals,
        [*PAIR, BEST_SIZE, *PLACE, R, Q, AGREEMENT, Z, *TEST, Column("windows", "How many were merged into it.")],
        genes=True,
    ),
    Output("regions.bed", "the regions of unusual agreement", for_signals),
    Output(
        "extreme_windows",
        "the regions of unusual agreement",
        for_signals,
        [*PAIR, SIZE, *PLACE, R, AGREEMENT, Z, *TEST],
        genes=True,
    ),
]
LEVEL_OUTPUTS = [
    Output(
        "differences",
        "the places where one track is higher",
        columns=[*PAIR, *PLACE, LOG2_RATIO, Q, HIGHER, *LEVELS],
        genes=True,
    ),
    Output("differences.bed", "the places where one track is higher"),
    Output(
        "largest_changes",
        "the places where one track is higher",
        columns=[*PAIR, *PLACE, LOG2_RATIO, HIGHER, *LEVELS],
        genes=True,
    ),
]
PAIR_OUTPUTS = [CHROMOSOMES, *WINDOW_OUTPUTS, *LEVEL_OUTPUTS]
