"""The tables and files of a result."""

from analysis.engine.outputs import Output, always

OUTPUTS = [
    Output("evaluation", "how well DNA tells stable from variable", always),
    Output("orders", "how well DNA tells stable from variable", always),
    Output("skipped", "how well DNA tells stable from variable", always),
    Output("_histograms", "how well DNA tells stable from variable", always),
    Output("_curves", "how well DNA tells stable from variable", always),
    Output("kmers", "the most telling k-mers", always),
    Output("predictions", "the units' states and scores", parquet=True),
    Output("extremes", "the units' states and scores", genes=True),
    Output("_inputs", "the units' states and scores"),
    # Good chains say where a state is stable, and those of order 0 give each unit's GC content.
    Output("log_odds.bw", "the scores along the genome"),
    Output("posterior.bw", "the scores along the genome"),
    Output("_cells", "the scores along the genome"),
]
