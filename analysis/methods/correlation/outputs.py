"""The tables and files of a pair's windows."""

from analysis.engine.outputs import BACKGROUND, Column, Output, Report, always, for_signals

MOST_WINDOWS_PER_BASE = 30


def for_few_windows(report: Report) -> bool:
    """Local r is highest at shared peaks. And enough correlations with known tracks would determine an unknown one."""
    if any(row.get("has_peaks", True) for row in report["provenance"]["inputs"] if row["role"] not in BACKGROUND):
        return False
    parameters = report["parameters"]
    partners = len(parameters.get("tracks", "ab")) - 1
    windows = len(parameters["window_sizes"] or range(5)) / (1 - parameters["overlap"])
    return for_signals(report) and partners * windows <= MOST_WINDOWS_PER_BASE


WINDOW_OUTPUTS = [
    Output("distributions", "the mean r of each chromosome's windows", always),
    Output(
        "windows",
        "r in each window",
        for_few_windows,
        parquet=True,
        columns=[Column("n", "The observations in it.", private=True)],
    ),
    Output("regions", "the regions whose r deviates", for_signals, genes=True),
    Output("regions.bed", "the regions whose r deviates", for_signals),
    Output("extreme_windows", "the regions whose r deviates", for_signals, genes=True),
]
