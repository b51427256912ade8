"""The tables and files of a pair's windows."""

from analysis.engine.outputs import Output, Report, always, for_signals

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
