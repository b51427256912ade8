"""The tables and files of a result."""

from analysis.outputs import Output, Report, always, for_signals

MOST_WINDOWS_PER_BASE = 30


def for_few_windows(report: Report) -> bool:
    """Enough correlations with tracks that the reader has, over the same bases, would determine an unknown one."""
    parameters = report["parameters"]
    partners = len(parameters.get("tracks", "ab")) - 1
    windows = len(parameters["window_sizes"] or range(5)) / (1 - parameters["overlap"])
    return for_signals(report) and partners * windows <= MOST_WINDOWS_PER_BASE


WINDOW_OUTPUTS = [
    Output("distributions", "the mean r of each chromosome's windows", always),
    Output("windows", "r in each window", for_few_windows, parquet=True),
    Output("regions", "the regions whose r deviates", for_signals, genes=True),
    Output("regions.bed", "the regions whose r deviates", for_signals),
    Output("extreme_windows", "the regions whose r deviates", for_signals, genes=True),
]

OUTPUTS = [
    Output("pairs", "each pair's genome-wide r", always),
    Output("chromosomes", "r by chromosome", always),
    *WINDOW_OUTPUTS,
    Output("differences", "the places where one track is higher", genes=True),
    Output("differences.bed", "the places where one track is higher"),
    Output("largest_changes", "the places where one track is higher", genes=True),
    Output("checks", "r under other choices", always),
    Output("contributors", "the loci that contribute most to r", genes=True),
    Output("_density", "the tracks' values against each other"),
    Output("tree", "how the tracks cluster", always),
    Output("components", "how the tracks cluster", always),
]
